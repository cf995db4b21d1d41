"""What the frame scorer sees of each step: window statistics, and views of the step itself."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.features.filters import backward_difference, frames_in, step_means, trailing_means
from kinewarp.features.window_statistics import RunningSums

STRIDE = 2
"""Window statistics change slowly, so they are computed once in this many steps."""

_FINEST_STEP, _COARSEST_STEP = 0.09, 0.5  # seconds: they bound the work, and the error at an edge
_STEPS_AN_ACTION = 24  # in the shortest action, as far as those bounds allow
_LOOK_AHEAD_SECONDS = 0.2  # leaves time to report a punch within half a second
_LOOK_AHEAD_SHARE, _LONGEST_LOOK_AHEAD = 0.2, 4.0  # of the quickest action, and in seconds
_WINDOW_SECONDS = 0.3, 1.2, 5.0  # about a stroke, a gesture, and a few cycles of an activity
_BLOCK_EDGE_SECONDS = 0.1, 0.4, 1.2, 3.6  # from the step; farther motion is placed more coarsely
_BAND_SECONDS = 0.1, 0.3, 1.0  # the moving averages between which the three bands lie
_LEAST_AMPLITUDE = 0.02  # in the units of signals; keeps logarithms finite


@dataclass(frozen=True)
class StepGrid:
    """How frames are grouped into steps, and how far a step's features reach."""

    rate: float
    hop: int
    """Frames in a step."""
    look_ahead: int
    """How many later steps a step's features need."""

    @classmethod
    def for_actions(
        cls, shortest_seconds: float, quickest_seconds: float, rate: float
    ) -> "StepGrid":
        """Steps that are fine enough for the shortest action. Slow actions get coarser ones."""
        seconds = min(max(shortest_seconds / _STEPS_AN_ACTION, _FINEST_STEP), _COARSEST_STEP)
        hop = frames_in(seconds, rate)
        ahead = min(
            max(_LOOK_AHEAD_SHARE * quickest_seconds, _LOOK_AHEAD_SECONDS), _LONGEST_LOOK_AHEAD
        )
        return cls(rate, hop, frames_in(ahead, rate / hop))

    @cached_property
    def look_back(self) -> int:
        """How many earlier steps a step's features need."""
        return self._steps(_WINDOW_SECONDS[-1]) + self._steps(_BAND_SECONDS[-1]) + STRIDE + 2

    @cached_property
    def windows(self) -> Array:
        """``(scales, 3, 2)`` starts and stops, in steps from the current one.

        Each scale has a window around the step, and one on each side to measure change.
        """
        windows = []
        for length in map(self._steps, _WINDOW_SECONDS):
            half = max(1, length // 2)
            stop = 1 + min(length // 2, self.look_ahead)
            windows.append([(stop - length, stop), (-half, 0), (1, 1 + min(half, self.look_ahead))])
        return np.array(windows)

    @cached_property
    def block_edges(self) -> Array:
        """The blocks that lifted views are averaged over, as edges in steps from the current."""
        edges = [self._steps(seconds) for seconds in _BLOCK_EDGE_SECONDS]
        return np.unique([*(-e for e in edges), *(1 + min(e, self.look_ahead) for e in edges)])

    def _steps(self, seconds: float) -> int:
        return frames_in(seconds, self.rate / self.hop)


@dataclass(frozen=True)
class StepFeatures:
    """The features of a run of signals."""

    grid: StepGrid
    sums: RunningSums
    views: Array
    """``(steps, 5 * signals)``: the mean, its change, and the log amplitude in three bands."""

    @classmethod
    def of(cls, signals: Array, grid: StepGrid) -> "StepFeatures":
        """From ``(frames, signals)``. The last frame is repeated to fill the last step."""
        rows, hop = signals.T, grid.hop
        if spare := -len(signals) % hop:
            rows = np.hstack([rows, rows[:, -1:].repeat(spare, axis=1)])
        lengths = [max(2 + n, round(s * grid.rate)) for n, s in enumerate(_BAND_SECONDS)]
        smoothed = [rows, *trailing_means(rows, lengths)]
        bands = np.empty((len(lengths), *rows.shape), np.float32)
        for band, (fine, coarse) in zip(bands, pairwise(smoothed), strict=True):
            np.abs(np.subtract(fine, coarse, out=band), out=band)
        amplitudes = np.log(step_means(bands, hop) + _LEAST_AMPLITUDE)
        sums = RunningSums.of(rows.T, hop)
        means = sums.means().T
        return cls(
            grid, sums, np.concatenate([means, backward_difference(means, 2), *amplitudes]).T
        )

    def __len__(self) -> int:
        return len(self.views)

    def statistics(self, steps: Array) -> Array:
        """``(steps, 15 * signals)``: at each scale, the window's statistics and their change."""
        windows = self.grid.windows + steps[:, None, None, None]
        starts, stops = windows.reshape(-1, 3, 2).T
        whole = self.sums.statistics(starts[0], stops[0])
        before, after = (self.sums.statistics(starts[n], stops[n], count=2) for n in (1, 2))
        return np.concatenate([whole, after - before], axis=1).reshape(len(steps), -1)
