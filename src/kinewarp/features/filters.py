"""Causal filters along the last axis. The first frame stands in for the frames before it."""

import numpy as np

from kinewarp.core.typing import Array


def frames_in(seconds: float, rate: float) -> int:
    """A duration as a whole number of frames, at least one."""
    return max(1, round(seconds * rate))


def trailing_mean(values: Array, length: int) -> Array:
    """The moving average over each frame and the ``length - 1`` before it.

    >>> trailing_mean(np.array([1.0, 3.0, 5.0]), 2).tolist()
    [1.0, 2.0, 4.0]
    """
    if length == 1:
        return values
    first = values[..., :1]
    sums = np.cumsum(values - first, axis=-1, dtype=np.float64)
    means = sums.astype(values.dtype)
    np.subtract(sums[..., length:], sums[..., :-length], out=means[..., length:], casting="unsafe")
    means /= length
    means += first
    return means


def backward_difference(values: Array, lag: int) -> Array:
    """Each frame less the one ``lag`` frames before it."""
    changes = np.empty_like(values)
    np.subtract(values[..., :lag], values[..., :1], out=changes[..., :lag])
    np.subtract(values[..., lag:], values[..., :-lag], out=changes[..., lag:])
    return changes


def norms(vectors: Array) -> Array:
    """The lengths of ``(..., axes, frames)`` vectors, as ``(..., frames)``."""
    return np.sqrt(np.einsum("...af,...af->...f", vectors, vectors))
