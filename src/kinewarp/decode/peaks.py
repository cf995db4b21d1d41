"""The peaks of a signal and their prominence. ``scipy.signal`` takes 0.4 s to import."""

import numpy as np

from kinewarp.core.typing import Array


def prominent_peaks(signal: Array, least: float) -> tuple[Array, Array]:
    """The local maxima of ``(rows,)`` whose prominence is at least ``least``, and that prominence.

    It is a peak's height above the higher of its two bases. A base is the lowest point between the
    peak and the next higher one, or the end. A flat top counts once, at its middle.

    >>> [each.tolist() for each in prominent_peaks(np.array([0, 3, 1, 2, 2, 2, 0]), 1)]
    [[1, 4], [3, 1]]
    """
    steps = np.flatnonzero(np.diff(signal))
    rises = signal[steps + 1] > signal[steps]
    tops = np.flatnonzero(rises[:-1] & ~rises[1:])
    peaks = (steps[tops] + 1 + steps[tops + 1]) // 2
    heights, valleys = signal[peaks], np.minimum.reduceat(signal, np.append(0, peaks))
    left, right = _bases(heights, valleys[:-1]), _bases(heights[::-1], valleys[:0:-1])[::-1]
    prominences = heights - np.maximum(left, right)
    return peaks[prominences >= least], prominences[prominences >= least]


def _bases(heights: Array, valleys: Array) -> Array:
    """Each peak's base on its left, given the valley just before it, by a monotonic stack."""
    bases, higher = np.empty_like(valleys), list[tuple[float, float]]()
    for place, (height, base) in enumerate(zip(heights.tolist(), valleys.tolist(), strict=True)):
        while higher and higher[-1][0] <= height:
            base = min(base, higher.pop()[1])
        higher.append((height, base))
        bases[place] = base
    return bases
