"""Changing the time axis of clips, as matrix products."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from kinewarp.core.typing import Array

_LARGEST_MATRIX = 1 << 16  # cells; for longer clips, gathering the few taps is faster


def resample(clips: Sequence[Array], length: int) -> Array:
    """Resample clips of any lengths to ``(clips, length, channels)``.

    Linear interpolation, widened to an average where a clip shrinks.
    """
    result = np.empty((len(clips), length, clips[0].shape[1]), clips[0].dtype)
    for clip, resampled in zip(clips, result, strict=True):
        if len(clip) == length:
            resampled[:] = clip
        elif len(clip) * length <= _LARGEST_MATRIX:
            np.matmul(resampling_matrix(len(clip), length, clip.dtype), clip, out=resampled)
        else:
            taps, weights = _taps(len(clip), length)
            np.matmul(weights[:, None].astype(clip.dtype), clip[taps], out=resampled[:, None])
    return result


@lru_cache(maxsize=512)
def resampling_matrix(
    frames: int, length: int, dtype: np.dtype[np.floating] | None = None
) -> Array:
    """``resample`` as a ``(length, frames)`` matrix."""
    return _matrix(*_taps(frames, length), frames).astype(dtype)


def smoothing(length: int, sigma: float) -> Array:
    """The matrix of a Gaussian filter that repeats the first and last frames."""
    radius = int(4 * sigma + 0.5)
    offsets = np.arange(-radius, radius + 1)
    kernel = np.exp(-0.5 * (offsets / sigma) ** 2)
    taps = (np.arange(length)[:, None] + offsets).clip(0, length - 1)
    return _matrix(taps, np.broadcast_to(kernel / kernel.sum(), taps.shape), length)


def steps_taken(steps: Array, shares: Array) -> Array:
    """How much of each step lies before each of the ``shares`` of the whole way.

    ``steps`` is ``(clips, steps)``, positive, and sums to 1 in each row. The result is
    ``(clips, steps, shares)``: a signal's differences times it sample the signal at the shares.
    """
    taken = shares - steps.cumsum(axis=1)[..., None]
    taken /= steps[..., None]
    taken += 1
    return np.minimum(np.maximum(taken, 0, out=taken), 1, out=taken)


def _taps(frames: int, length: int) -> tuple[Array, Array]:
    spacing = (frames - 1) / (length - 1)
    reach = max(spacing, 1)
    centres = spacing * np.arange(length)[:, None]
    taps = np.floor(centres - reach).astype(np.intp) + 1 + np.arange(int(np.ceil(2 * reach)))
    weights = np.maximum(1 - np.abs(taps - centres) / reach, 0)
    return taps.clip(0, frames - 1), weights / weights.sum(axis=1, keepdims=True)


def _matrix(taps: Array, weights: Array, frames: int) -> Array:
    cells = taps + frames * np.arange(len(taps))[:, None]
    return np.bincount(cells.ravel(), weights.ravel(), len(taps) * frames).reshape(-1, frames)
