"""The stretches of a stream that are tried as actions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinewarp.core.typing import Array

LEAD_IN, LEAD_OUT = 0.3, 0.2
"""How much is looked at before a window and after it, in lengths of the window."""

_TEMPO = 2  # actions may be this many times faster or slower than taught
_LENGTH_RATIO = 1.25
_MOST_LENGTHS = 24
_SHORTEST = 4
_STEPS_A_WINDOW = 8


@dataclass(frozen=True)
class Grid:
    """Windows of several lengths, each at a stride in proportion to its length."""

    durations: Array
    """``(3, classes)``: the shortest, the usual and the longest performance, in samples."""

    @classmethod
    def of(cls, lengths: Array, classes: Array) -> "Grid":
        shares = [np.quantile(lengths[classes == c], [0.05, 0.5, 0.95]) for c in np.unique(classes)]
        short, usual, long = np.array(shares).T
        return cls(
            np.array([np.minimum(short, usual / _TEMPO), usual, np.fmax(long, usual * _TEMPO)])
        )

    @cached_property
    def usual(self) -> float:
        return float(np.median(self.durations[1]))

    @cached_property
    def lengths(self) -> Array:
        shortest = max(_SHORTEST, self.durations[0].min())
        longest = max(shortest, self.durations[2].max())
        count = min(_MOST_LENGTHS, 1 + np.ceil(np.log(longest / shortest) / np.log(_LENGTH_RATIO)))
        return np.unique(np.geomspace(shortest, longest, int(count)).round().astype(int))

    @cached_property
    def reach(self) -> int:
        """The most samples that a window and its surroundings cover."""
        return int((1 + LEAD_IN + LEAD_OUT) * self.lengths[-1]) + 2

    def windows(self, after: int, until: int) -> tuple[Array, Array, Array]:
        """The starts and stops of the windows that become known as the samples grow from ``after``
        to ``until``, and the number of samples at which each does.
        """
        ticks = np.arange(after // self._hop + 1, until // self._hop + 1)
        tick, size = np.nonzero(ticks[:, None] % self._strides == 0)
        known, lengths = ticks[tick] * self._hop, self.lengths[size]
        stops = known - np.ceil(LEAD_OUT * lengths).astype(int)
        inside = stops >= lengths
        return (stops - lengths)[inside], stops[inside], known[inside]

    def misfit(self, lengths: Array) -> Array:
        """``(windows, classes)`` squared log ratio to the usual length; infinite out of range."""
        short, usual, long = self.durations
        lengths = lengths[:, None]
        fits = (lengths * _LENGTH_RATIO >= short) & (
            lengths <= long.clip(_SHORTEST) * _LENGTH_RATIO
        )
        return np.where(fits, np.square(np.log(lengths / usual)), np.inf)

    @cached_property
    def _hop(self) -> int:
        return max(1, int(self.usual / 16))

    @cached_property
    def _strides(self) -> Array:
        return (self.lengths / (_STEPS_A_WINDOW * self._hop)).round().clip(1).astype(int)


def overlaps(starts: Array, stops: Array, spans: Array) -> Array:
    """``(windows, spans)`` intersection over union. A span is a row that begins start, stop."""
    first, last = spans[:, 0], spans[:, 1]
    shared = (np.minimum(stops[:, None], last) - np.maximum(starts[:, None], first)).clip(0)
    return shared / ((stops - starts)[:, None] + last - first - shared)
