"""How often a motion repeats, from its likeness to itself a little later."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.signal import find_peaks

from kinewarp.core.typing import Array

_LEAST_LIKENESS = 0.4
_NEARLY_AS_ALIKE = 0.85  # the first peak this near the highest is the period; the rest, multiples
_FEWEST_CYCLES = 1.8
_CLEAR_CYCLES = 2.7
_CLEAR_EVIDENCE = 1.5


@dataclass(frozen=True)
class Rhythm:
    cycles: float
    likeness: float
    """The correlation of the motion with itself one cycle later."""

    @property
    def is_clear(self) -> bool:
        """Noise may look much alike twice, or a little alike for longer, but seldom both."""
        evidence = np.arctanh(min(self.likeness, 0.99)) * max(self.cycles - 1, 0) ** 0.5
        return bool(self.cycles >= _CLEAR_CYCLES and evidence >= _CLEAR_EVIDENCE)


def find_rhythm(values: Array) -> Rhythm | None:
    """The rhythm of ``(samples, channels)`` at a steady tempo; None if it has none."""
    if len(values) < 8 or not np.ptp(values, axis=0).any():
        return None
    likeness = _autocorrelation(values)[: int(len(values) / _FEWEST_CYCLES) + 2]
    peaks = find_peaks(likeness, height=_LEAST_LIKENESS, prominence=_LEAST_LIKENESS)[0]
    if not len(peaks):
        return None
    lag = peaks[likeness[peaks] >= _NEARLY_AS_ALIKE * likeness[peaks].max()][0]
    before, peak, after = likeness[lag - 1 : lag + 2]
    period = lag + 0.5 * (before - after) / min(before - 2 * peak + after, -1e-9)
    return Rhythm(float(len(values) / period), float(peak))


def _autocorrelation(values: Array) -> Array:
    """For each lag, 1 less the squared difference of the overlapping parts over their energy."""
    ramp = np.linspace(-1, 1, len(values), dtype=values.dtype)
    centred = values - values.mean(axis=0)
    centred -= np.outer(ramp, ramp @ centred / (ramp @ ramp))
    size = next_fast_len(2 * len(values), real=True)
    power = np.square(np.abs(rfft(centred, size, axis=0))).sum(axis=1)
    energy = np.square(centred).sum(axis=1)
    overlapping = energy.cumsum()[::-1] + energy[::-1].cumsum()[::-1]
    return 2 * irfft(power, size)[: len(values)] / overlapping.clip(1e-30)
