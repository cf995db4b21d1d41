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


def fitted_frequencies(frequencies: Array, view: Array, classes: Array | None) -> Array:
    """Scale frequencies as if the ``(channels, clips, frames)`` view had an RMS spread of 1.

    Where classes have several examples, the directions in which those differ are first shrunk.
    """
    rows = view.reshape(len(view), -1)
    rows = rows - (rows @ np.full((rows.shape[1], 1), 1 / rows.shape[1], rows.dtype))
    if classes is not None and np.bincount(classes).max() > 1 and len(view) <= _WIDEST_WHITENED:
        whitening = _within_class_whitening(view, classes)
        rows, frequencies = whitening @ rows, whitening.T @ frequencies
    return frequencies / max(float(np.linalg.norm(rows)) / rows.shape[1] ** 0.5, _LEAST_SPREAD)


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
