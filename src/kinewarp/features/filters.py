"""Running sums and causal filters.

The filters work along the last axis, and the first frame stands in for the frames before it.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from kinewarp.core.typing import Array

_BLOCK = 16  # rows summed by one matrix product; larger blocks waste work on zeros


def frames_in(seconds: float, rate: float) -> int:
    """A duration as a whole number of frames, at least one."""
    return max(1, round(seconds * rate))


def running_sums(values: Array) -> Array:
    """``(rows + 1, ...)`` cumulative sums along the first axis, from zero.

    Sums within blocks are one matrix product, which is several times faster than ``cumsum``.

    >>> running_sums(np.array([1.0, 2.0, 3.0])).tolist()
    [0.0, 1.0, 3.0, 6.0]
    """
    count = len(values) // _BLOCK + 1
    padded = np.zeros((count * _BLOCK, *values.shape[1:]), values.dtype)
    padded[1 : len(values) + 1] = values
    sums = _lower_triangle(values.dtype) @ padded.reshape(count, _BLOCK, -1)
    sums[1:] += np.cumsum(sums[:-1, -1:], axis=0)
    return sums.reshape(padded.shape)[: len(values) + 1]


@cache
def _lower_triangle(dtype: np.dtype[np.floating]) -> Array:
    return np.tri(_BLOCK, dtype=dtype)


def trailing_means(values: Array, lengths: Sequence[int]) -> list[Array]:
    """For each length, the moving average over each frame and the frames before it.

    >>> trailing_means(np.array([1.0, 3.0, 5.0]), [2])[0].tolist()
    [1.0, 2.0, 4.0]
    """
    longest, first = max(lengths), values[..., :1]
    sums = np.empty((*values.shape[:-1], longest + values.shape[-1]))
    sums[..., :longest], sums[..., longest:] = first, values
    np.cumsum(sums, axis=-1, out=sums)
    means = [np.empty_like(values) for _ in lengths]
    for mean, length in zip(means, lengths, strict=True):
        np.subtract(
            sums[..., longest:], sums[..., longest - length : -length], out=mean, casting="unsafe"
        )
        mean /= length
    return means


def trailing_mean(values: Array, length: int) -> Array:
    """One moving average of ``trailing_means``."""
    return trailing_means(values, [length])[0]


def step_means(values: Array, hop: int) -> Array:
    """The mean of each ``hop`` consecutive frames. They must divide evenly.

    >>> step_means(np.array([1.0, 3.0, 5.0, 7.0]), 2).tolist()
    [2.0, 6.0]
    """
    means = values.reshape(-1, hop) @ np.full(hop, 1 / hop, values.dtype)  # faster than mean
    return means.reshape(*values.shape[:-1], values.shape[-1] // hop)


def backward_difference(values: Array, lag: int) -> Array:
    """Each frame less the one ``lag`` frames before it."""
    changes = np.empty_like(values)
    np.subtract(values[..., :lag], values[..., :1], out=changes[..., :lag])
    np.subtract(values[..., lag:], values[..., :-lag], out=changes[..., lag:])
    return changes


def norms(vectors: Array) -> Array:
    """The lengths of ``(..., axes, frames)`` vectors, as ``(..., frames)``."""
    return np.sqrt(np.einsum("...af,...af->...f", vectors, vectors))
