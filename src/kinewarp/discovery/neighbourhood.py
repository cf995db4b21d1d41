"""A map of the segments, in time and memory linear in their number."""

from dataclasses import dataclass

import numpy as np

from kinewarp.core.typing import Array

_PERPLEXITY = 30  # neighbours, in effect; t-SNE's usual
_PHASES = (12, 0.5, 100), (1, 0.8, 200)  # exaggeration, momentum and steps, as is usual too


@dataclass(frozen=True)
class Neighbourhood:
    """A sample of the segments, the *landmarks*, and every segment's nearest ones."""

    similarity: Array
    """``(landmarks, landmarks)``, with ones on the diagonal."""
    nearest: Array
    """``(segments, few)`` numbers of landmarks."""

    def map(self) -> Array:
        """``(segments, 2)`` positions that keep like segments together, by t-SNE."""
        if len(self.similarity) < 4:
            return np.eye(3, 2)[self.nearest[:, 0]]
        return _tsne(self.similarity)[self.nearest].mean(axis=1)


def _tsne(similarity: Array) -> Array:
    """Exact t-SNE from the kernel's principal components.

    For some hundred points this is several times faster than scikit-learn's, with its import.
    """
    centred = similarity - similarity.mean(axis=0)
    start = np.linalg.eigh(centred - centred.mean(axis=1, keepdims=True))[1][:, -2:]
    points, velocity = (1e-4 * start / start.std()).astype(np.float32), np.float32(0)
    affinities = _affinities((1 - similarity).astype(np.float32))
    for exaggeration, momentum, steps in _PHASES:
        wanted, rate = exaggeration * affinities, len(points) / exaggeration
        for _ in range(steps):
            squares, ones = np.square(points).sum(axis=1), np.ones(len(points), np.float32)
            kernel = 1 / (np.c_[-2 * points, squares + 1, ones] @ np.c_[points, ones, squares].T)
            np.fill_diagonal(kernel, 0)
            forces = (wanted - kernel / kernel.sum()) * kernel
            velocity = momentum * velocity + rate * (
                forces @ points - (forces @ ones)[:, None] * points
            )
            points += velocity
    return points.astype(np.float64)


def _affinities(squares: Array) -> Array:
    """Joint probabilities from squared distances. Each row's bandwidth is found by bisection."""
    squares = squares + 1e3 * np.eye(len(squares), dtype=np.float32)  # none is its own neighbour
    squares -= squares.min(axis=1, keepdims=True)
    entropy, log_precisions = np.log(min(_PERPLEXITY, len(squares) / 4)), np.full(len(squares), 6)
    for step in 4 * 0.5 ** np.arange(12):
        exponents = (squares * np.exp(log_precisions, dtype=np.float32)[:, None]).clip(max=30)
        totals = (weights := np.exp(-exponents)).sum(axis=1)
        entropies = np.log(totals) + np.vecdot(weights, exponents) / totals
        log_precisions = log_precisions + step * np.sign(entropies - entropy)
    weights /= 2 * len(squares) * totals[:, None]
    return weights + weights.T
