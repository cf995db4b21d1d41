"""Hypo subspaces from more TE features than can be listed: a whole class's, or all there are."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from kinewarp.core.typing import Array
from kinewarp.rtw.draws import position_probabilities, selection_matrix
from kinewarp.rtw.subspaces import kept_directions

_DENSE_SIZE = 300  # up to this size a full eigendecomposition beats Lanczos iteration

_Moments = Callable[[Array], Array]


def pooled_subspace(
    clips: Sequence[Array],
    blocks: int,
    draws: Sequence[Array] | None,
    dimension: int | None = None,
    energy: float | None = None,
) -> Array:
    """Orthonormal rows spanning the leading eigenvectors of A = Σ s sᵀ over all the clips.

    ``draws`` gives each clip's frame numbers; None takes every possible feature, which is
    R → ∞. A is only ever applied to vectors, so the cost is linear in the number of frames.
    """
    frames = np.concatenate(clips, dtype=np.float64)
    lengths = [len(clip) for clip in clips]
    moments, uses = _exact(lengths, blocks) if draws is None else _listed(lengths, draws)
    size = blocks * frames.shape[1]
    total = float(uses @ np.square(frames).sum(axis=1))

    def apply(vectors: Array) -> Array:
        scores = frames @ vectors.reshape(blocks, frames.shape[1], -1)
        return (frames.T @ moments(scores)).reshape(size, -1)

    if not total:
        return np.zeros((1, size))
    count = min(dimension or 16, size)
    while True:
        values, vectors = _leading(apply, size, count)
        if dimension or len(values) == size or (energy and values.sum() >= energy * total):
            break
        count *= 2
    kept = kept_directions(values[None, :dimension], np.array([total]), energy)[0]
    return vectors.T[:dimension][kept]


def _leading(apply: _Moments, size: int, count: int) -> tuple[Array, Array]:
    """At least ``count`` eigenvalues and eigenvectors, largest first."""
    if size <= max(_DENSE_SIZE, 4 * count):
        parts = np.array_split(np.eye(size), -(-size // 64), axis=1)
        values, vectors = np.linalg.eigh(np.hstack([apply(part) for part in parts]))
    else:
        start = np.random.default_rng(0).standard_normal(size)
        operator = LinearOperator((size, size), apply, dtype=np.float64)
        values, vectors = eigsh(operator, count, which="LA", v0=start, tol=1e-8)
    return values[::-1], vectors[:, ::-1]


def _listed(lengths: list[int], draws: Sequence[Array]) -> tuple[_Moments, Array]:
    """The product with the selection moments of listed features, and how often frames are used."""
    starts = np.cumsum([0, *lengths])
    chosen = np.concatenate([draw + start for draw, start in zip(draws, starts, strict=False)])
    selection = selection_matrix(chosen, starts[-1], np.float64)
    back = selection.T.tocsr()

    def moments(scores: Array) -> Array:
        return (back @ (selection @ scores.reshape(-1, scores.shape[2]))).reshape(scores.shape)

    return moments, np.bincount(chosen.ravel(), minlength=starts[-1])


def _exact(lengths: list[int], blocks: int) -> tuple[_Moments, Array]:
    """The same for all features: a block's score plus the expected scores before and after it."""
    chances = [position_probabilities(length, blocks) for length in lengths]

    def moments(scores: Array) -> Array:
        products = []
        for part, chance in zip(
            np.split(scores, np.cumsum(lengths)[:-1], axis=1), chances, strict=True
        ):
            after = _expected_before(part[::-1, ::-1])[::-1, ::-1]
            products.append(chance[..., None] * (part + _expected_before(part) + after))
        return np.concatenate(products, axis=1)

    return moments, np.concatenate(chances, axis=1).sum(axis=0)


def _expected_before(scores: Array) -> Array:
    """``[j, a]`` is the mean summed score of blocks 0 to j - 1, if block j takes frame a."""
    expected = np.zeros_like(scores)
    ways = np.ones((scores.shape[1], 1))
    for block in range(1, len(scores)):
        sums = np.cumsum(ways * (expected[block - 1] + scores[block - 1]), axis=0)
        counts = np.cumsum(ways, axis=0)
        np.divide(sums[:-1], counts[:-1], out=expected[block, 1:], where=counts[:-1] > 0)
        ways = np.concatenate([[[0]], counts[:-1] / counts[-1]])
    return expected
