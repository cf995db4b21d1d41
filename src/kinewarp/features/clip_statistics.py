"""Statistics of a whole clip that ignore order and phase, for sustained and repeating motion."""

from functools import lru_cache

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.features.resampling import smoothing

_OCTAVES = (1, 2, 4, 8, 16, 32)  # frames: the autocorrelation's lags, and the bands' edges
_QUANTILES = 7
_REPEATING_PATH = 25  # in amplitudes: the length of about four cycles
_STILL = 0.003  # of signals with unit variance; keeps logarithms and ratios finite


def clip_statistics(signals: Array) -> list[Array]:
    """``(clips, signals, frames)`` to five groups of ``(clips, statistics)``.

    They are each signal's mean, its quantiles about the mean, its log amplitude in octave bands
    and its autocorrelation, and the correlation of each pair of signals.
    """
    count, width, length = signals.shape
    cosines, weights, bands, ranks = _filters(length)
    spectra = signals.reshape(-1, length) @ cosines
    means, spectra = spectra[:, :1], spectra[:, 1:]
    sums = np.square(spectra) @ weights
    variances = sums[:, :1] + _STILL**2
    units = (spectra / np.sqrt(variances)).reshape(count, width, -1)
    groups = (
        means,
        np.sort(signals.reshape(-1, length))[:, ranks] - means,
        np.log(sums[:, 1 : 1 + bands] + _STILL**2),
        sums[:, 1 + bands :] / variances,
        (units @ units.mT).reshape(count, -1).take(_pairs(width), axis=1),
    )
    return [group.reshape(count, -1) for group in groups]


def sustained_share(signals: Array) -> float:
    """From 0 where ``(clips, signals, frames)`` are gestures or postures, to 1 for activities.

    It is the split-half reliability of the clips' statistics, scaled down where the path is too
    short, for its amplitude, to go round several times.
    """
    half = signals.shape[2] // 2
    starts, ends = (
        clip_statistics(part)[1:] for part in (signals[..., :half], signals[..., -half:])
    )
    unreliable = [
        np.square(start - end).mean(axis=0).sum()
        / (2 * np.vstack([start, end]).var(axis=0).sum() + _STILL**2)
        for start, end in zip(starts, ends, strict=True)
        if start.size
    ]
    steps = signals @ np.diff(smoothing(signals.shape[2], 1), axis=0).T
    paths = np.linalg.norm(steps, axis=1).sum(axis=1) / np.sqrt(
        signals.var(axis=2).sum(axis=1) + _STILL**2
    )
    return float(max(1 - np.mean(unreliable), 0) * min(np.median(paths) / _REPEATING_PATH, 1))


@lru_cache(maxsize=32)
def _pairs(width: int) -> Array:
    """The places above the diagonal in a flattened square matrix."""
    return np.flatnonzero(~np.tri(width, dtype=bool))


@lru_cache(maxsize=32)
def _filters(length: int) -> tuple[Array, Array, int, Array]:
    """The cosine transform, weights on its power, the number of bands and the quantiles' ranks.

    The weights' columns give the variance, each band's power and each lag's autocovariance.
    """
    frequencies = np.pi * np.arange(length) / length
    cosines = np.cos(np.outer(np.arange(length) + 0.5, frequencies)) / length
    cosines[:, 1:] *= np.sqrt(2)
    angles = np.outer(frequencies[1:], [size for size in _OCTAVES if size < length / 2])
    lowpasses = np.exp(-0.5 * angles[:, :-1] ** 2)
    bands = np.diff(lowpasses, prepend=1, append=0) ** 2
    weights = np.column_stack([np.ones(length - 1), bands, np.cos(angles)])
    ranks = np.linspace(0, length - 1, _QUANTILES).round().astype(int)
    return cosines.astype(np.float32), weights.astype(np.float32), bands.shape[1], ranks
