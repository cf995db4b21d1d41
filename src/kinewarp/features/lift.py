"""Random Fourier features, which let linear subspaces follow curved motion."""

import numpy as np

from kinewarp.core.typing import Array

_WIDEST_WHITENED = 600  # channels; whitening costs their cube
_LEAST_SPREAD = 1e-3  # in normalised units: a view that hardly varies is not magnified


def draw_frequencies(width: int, count: int, generator: np.random.Generator) -> Array:
    """``(width, count)`` standard normal frequencies, orthogonal within blocks of ``width``."""
    blocks = generator.standard_normal((-(-count // width), width, min(width, count)))
    directions = np.concatenate(np.linalg.qr(blocks)[0], axis=1)[:, :count]
    # Evenly spaced quantiles of many draws cover the lengths' distribution better than few draws.
    lengths = np.sqrt(np.sort(generator.chisquare(width, count * 32))[16::32])
    return (directions * generator.permutation(lengths)).astype(np.float32)


def frequencies_for(rows: Array, count: int, generator: np.random.Generator) -> Array:
    """``draw_frequencies`` for centred ``(rows, width)``, with less sampling noise.

    Fewer frequencies than ``width`` cannot be orthogonal in all directions, so they are made so
    in the rows' principal subspace, which one step of subspace iteration finds.
    """
    width = rows.shape[1]
    if width <= count:
        return draw_frequencies(width, count, generator)
    probes, plain = generator.standard_normal((2, width, count), np.float32)
    basis = np.linalg.qr(rows.T @ (rows @ probes))[0]
    return plain + basis @ (draw_frequencies(count, count, generator) - basis.T @ plain)


def view_scaling(view: Array, classes: Array | None) -> tuple[Array, Array]:
    """The factor that gives a ``(channels, clips, frames)`` view an RMS spread of 1.

    Where classes have several examples it is a matrix, which first shrinks the directions in which
    those differ. Also gives the centred and scaled ``(clips * frames, channels)``.
    """
    rows, factor = view.reshape(len(view), -1).T, np.ones((), view.dtype)
    if classes is not None and np.bincount(classes).max() > 1 and len(view) <= _WIDEST_WHITENED:
        factor = _within_class_whitening(view, classes).T
    rows = np.dot(rows - rows.mean(axis=0), factor)
    spread = max(float(np.linalg.norm(rows)) / len(rows) ** 0.5, _LEAST_SPREAD)
    return factor / spread, rows / spread


def _within_class_whitening(view: Array, classes: Array) -> Array:
    same = classes[:, None] == classes
    deviating = np.eye(len(same)) - same / same.sum(axis=1)
    deviations = (deviating.astype(view.dtype) @ view).reshape(len(view), -1)
    scatter = (deviations @ deviations.T).astype(np.float64)
    # Shrinkage by the variance-weighted mean eigenvalue: only the strongest directions are damped.
    floor = np.square(scatter).sum() / (scatter.trace() + 1e-30) + 1e-6
    factor = np.linalg.cholesky(scatter / floor + np.eye(len(view)))
    return np.linalg.inv(factor.astype(view.dtype))


def lift(frames: Array, frequencies: Array) -> Array:
    """The cosines and then the sines of each frame's phases."""
    phases = frames.reshape(-1, frames.shape[-1]) @ frequencies
    lifted = np.empty((len(phases), 2, phases.shape[1]), phases.dtype)
    np.cos(phases, out=lifted[:, 0])
    np.sin(phases, out=lifted[:, 1])
    return lifted.reshape(*frames.shape[:-1], -1)
