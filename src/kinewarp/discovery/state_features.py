"""A vector for every step of a recording: lifted window statistics, at one time scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinewarp.core.frames import Frames
from kinewarp.core.typing import Array
from kinewarp.decode.changes import fit_signals, signals_of
from kinewarp.features.lift import draw_frequencies, lift
from kinewarp.features.signals import Signals
from kinewarp.features.window_statistics import RunningSums

STEPS_A_WINDOW = 4
"""Statistics are taken over each step, and over a window of this many around it."""

_FREQUENCIES = 128  # of the random Fourier features; the ridges cost their square
_LINEAR_WEIGHT = 0.4  # of the statistics themselves, which keep apart what is far apart
_LEAST_SPREAD = 0.1  # in the signals' units; below it, spreads are noise and count as equal
_WEARING_WEIGHT = 0.6  # of the means of sensors' axes, which partly show how a device is worn
_SHRINKAGE = 0.05  # of the mean variance, so that what hardly varies is not blown up
_CHUNK_STEPS = 4096  # at a time, which bounds memory


@dataclass(frozen=True)
class StateFeatures:
    """Turns ``Frames`` into ``(steps, features)``. A step is twice ``half_step`` rows."""

    signals: Signals
    half_step: int
    centre: Array
    frequencies: Array
    offset: Array

    @classmethod
    def fit(
        cls, runs: Sequence[Frames], window_seconds: float, seed: int
    ) -> tuple["StateFeatures", list[Array]]:
        """The features, centred on some runs of one rate, and those of each run."""
        signals, nothing = fit_signals(runs), np.zeros(0)
        half_step = max(1, round(window_seconds * signals.rate / STEPS_A_WINDOW / 2))
        plain = cls(signals, half_step, nothing, nothing, nothing)
        statistics = [np.concatenate(plain._statistics(run)) for run in runs]
        pooled = np.concatenate(statistics)
        variances = pooled.var(axis=0, dtype=np.float64)
        gains = 1 / np.sqrt(variances + _SHRINKAGE * variances.mean() + 1e-12)
        if not signals.bodies and signals.sensors and len(signals.sensors.vectors):
            means = gains.reshape(2, 3, -1)[:, 0]  # of both windows
            means[:, : len(signals.projections[0])] *= _WEARING_WEIGHT
        gains /= max(np.sqrt(np.square(gains) @ variances), 1e-6)
        drawn = draw_frequencies(len(gains), _FREQUENCIES, np.random.default_rng(seed))
        frequencies = (gains[:, None] * drawn).astype(np.float32)
        fitted = replace(plain, centre=pooled.mean(axis=0), frequencies=frequencies)
        lifted = fitted._lifted(pooled)
        fitted = replace(fitted, offset=lifted.mean(axis=0))
        lifted -= fitted.offset
        return fitted, np.split(lifted, np.cumsum([len(each) for each in statistics])[:-1])

    def __call__(self, frames: Frames) -> Array:
        """The features of a run. A last part of a step counts as a step."""
        lifted = np.concatenate([self._lifted(chunk) for chunk in self._statistics(frames)])
        lifted -= self.offset
        return lifted

    def steps_at(self, rows: Array) -> Array:
        """The step boundaries nearest to some rows."""
        return (rows + self.half_step) // (2 * self.half_step)

    def _statistics(self, frames: Frames) -> list[Array]:
        """``(steps, 6 × signals)``, in chunks."""
        signals = signals_of(self.signals, frames)
        if short := max(0, self.half_step - len(signals)):
            signals = np.pad(signals, ((0, short), (0, 0)), mode="edge")
        sums = RunningSums.of(signals, self.half_step)
        centres = np.arange(1, len(sums) + 1, 2)
        chunks = np.array_split(centres, len(centres) // _CHUNK_STEPS + 1)
        return [
            np.hstack([_around(sums, at, 1), _around(sums, at, STEPS_A_WINDOW)]) for at in chunks
        ]

    def _lifted(self, statistics: Array) -> Array:
        centred = statistics - self.centre
        linear = _LINEAR_WEIGHT * centred @ self.frequencies
        return np.hstack([lift(centred, self.frequencies), linear]) / np.float32(_FREQUENCIES**0.5)


def _around(sums: RunningSums, centres: Array, half: int) -> Array:
    """``(centres, 3 × signals)``: the mean, spread and roughness within ``half`` half steps."""
    statistics = sums.statistics(centres - half, centres + half)
    statistics[:, 1:] = np.log(np.exp(statistics[:, 1:]) + _LEAST_SPREAD)
    return statistics.reshape(len(centres), -1)
