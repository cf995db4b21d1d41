"""The mean, spread and roughness of signals over sliding windows."""

from dataclasses import dataclass

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.features.filters import running_sums, step_means

_LEAST_SPREAD = 0.02  # in the units of signals, whose kinds have unit variance; keeps logs finite


@dataclass(frozen=True)
class RunningSums:
    """Cumulative sums over steps of some frames each, from which any window costs a subtraction."""

    sums: Array
    """``(steps + 1, 3, signals)``: of the values, their squares and their absolute differences."""

    @classmethod
    def of(cls, signals: Array, hop: int) -> "RunningSums":
        """Sum ``(frames, signals)`` over steps of ``hop`` frames. A partial step is left out."""
        steps, rows = len(signals) // hop, signals.T
        parts = np.empty((3, len(rows), steps * hop), np.float32)
        parts[0] = rows[:, : steps * hop]
        np.square(parts[0], out=parts[1])
        parts[2, :, :1] = 0
        np.subtract(parts[0, :, 1:], parts[0, :, :-1], out=parts[2, :, 1:])
        np.abs(parts[2], out=parts[2])
        by_step = step_means(parts, hop).transpose(2, 0, 1)
        return cls(running_sums(by_step.astype(np.float64, order="C")))

    def __len__(self) -> int:
        return len(self.sums) - 1

    def means(self) -> Array:
        """``(steps, signals)``: the mean of each step."""
        return np.diff(self.sums[:, 0], axis=0).astype(np.float32)

    def statistics(self, starts: Array, stops: Array, count: int = 3) -> Array:
        """``(windows, count, signals)``: the mean, log spread and log mean absolute difference.

        Windows count steps. One that reaches past an end is cut there, and keeps at least a step.
        """
        starts = np.minimum(np.maximum(starts, 0), len(self) - 1)
        stops = np.minimum(np.maximum(stops, starts + 1), len(self))
        result = (self.sums[stops, :count] - self.sums[starts, :count]).astype(np.float32)
        result /= (stops - starts).astype(np.float32)[:, None, None]
        variances = np.abs(result[:, 1] - np.square(result[:, 0]))
        result[:, 1] = np.log(variances + _LEAST_SPREAD**2) / 2
        result[:, 2:] = np.log(result[:, 2:] + _LEAST_SPREAD / 2)
        return result
