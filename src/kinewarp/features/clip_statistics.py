"""Statistics of a whole clip that ignore order and phase, for sustained and repeating motion."""

from functools import lru_cache

import numpy as np

from kinewarp.core.typing import Array

_OCTAVES = (1, 2, 4, 8, 16, 32)  # frames: the autocorrelation's lags, and the bands' edges
_QUANTILES = 7
_STILL = 0.003  # of signals with unit variance; keeps logarithms and ratios finite


def clip_statistics(signals: Array) -> list[Array]:
    """``(clips, signals, frames)`` to five groups of ``(clips, statistics)``.

    They are each signal's mean, its quantiles about the mean, its log amplitude in octave bands
    and its autocorrelation, and the correlation of each pair of signals.
    """
    count, width, length = signals.shape
    cosines, weights, bands = _spectral_filters(length)
    spectra = signals.reshape(-1, length) @ cosines
    means, spectra = spectra[:, :1], spectra[:, 1:]
    sums = np.square(spectra) @ weights
    variances = sums[:, :1] + _STILL**2
    units = (spectra / np.sqrt(variances)).reshape(count, width, -1)
    ranks = np.linspace(0, length - 1, _QUANTILES).round().astype(int)
    groups = (
        means,
        np.sort(signals.reshape(-1, length))[:, ranks] - means,
        np.log(sums[:, 1 : 1 + bands] + _STILL**2),
        sums[:, 1 + bands :] / variances,
        (units @ units.mT)[:, *np.triu_indices(width, 1)],
    )
    return [group.reshape(count, -1) for group in groups]


@lru_cache(maxsize=32)
def _spectral_filters(length: int) -> tuple[Array, Array, int]:
    """The cosine transform, the weights on its power spectrum, and the number of bands.

    The weights' columns give the variance, each band's power and each lag's autocovariance.
    """
    frequencies = np.pi * np.arange(length) / length
    cosines = np.cos(np.outer(np.arange(length) + 0.5, frequencies)) / length
    cosines[:, 1:] *= np.sqrt(2)
    angles = np.outer(frequencies[1:], [size for size in _OCTAVES if size < length / 2])
    lowpasses = np.exp(-0.5 * angles[:, :-1] ** 2)
    bands = np.diff(lowpasses, prepend=1, append=0) ** 2
    weights = np.column_stack([np.ones(length - 1), bands, np.cos(angles)])
    return cosines.astype(np.float32), weights.astype(np.float32), bands.shape[1]
