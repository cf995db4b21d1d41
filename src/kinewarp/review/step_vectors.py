"""Vectors by which questions are compared: a stretch's mean of the frame scorer's features."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.typing import Array, Progress
from kinewarp.features.lift import lift
from kinewarp.features.step_features import StepFeatures
from kinewarp.model.model import Model
from kinewarp.review.recordings import Recordings
from kinewarp.review.records import Mark

_FREQUENCIES = 128  # of the scorer's; enough to tell like stretches from unlike ones
_LEAST_SPACING = 0.25  # seconds between the steps that are kept
_MOST_STEPS = 200_000  # that are kept of all the recordings together, which take 100 MB


class StepVectors:
    """Vectors for any stretch, by one model's features. Each recording is encoded once."""

    def __init__(self, model: Model, recordings: Recordings) -> None:
        self.model, self._recordings = model, recordings
        seconds = sum(origin.seconds for origin in recordings.origins)
        self._spacing = max(_LEAST_SPACING, seconds / _MOST_STEPS)
        self._steps: dict[int, tuple[Array, Array]] = {}

    def of(self, marks: Sequence[Mark], progress: Progress) -> Array:
        """``(marks, width)``; zeros for a mark in a recording that cannot be used."""
        vectors = np.zeros((len(marks), 2 * _FREQUENCIES), np.float32)
        for index, rows in groupby(range(len(marks)), lambda row: marks[row].recording):
            if index not in self._steps:
                progress("Choosing questions", len(self._steps), len(self._recordings))
                self._steps[index] = self._encoded(index)
            frames, lifted = self._steps[index]
            for row in rows if len(frames) else ():
                first, last = frames.searchsorted((marks[row].start, marks[row].stop))
                first = min(first, len(frames) - 1)
                vectors[row] = lifted[first : max(last, first + 1)].mean(axis=0, dtype=np.float32)
        return vectors

    def _encoded(self, index: int) -> tuple[Array, Array]:
        """The source frame and the lifted statistics of evenly spaced steps."""
        assert self.model.spotter
        signals, scorer = self.model.spotter.signals, self.model.spotter.scorer
        grid, frequencies = scorer.grid, scorer.statistic_frequencies[:, :_FREQUENCIES]
        frames, lifted = [np.zeros(0, int)], [np.zeros((0, 2 * _FREQUENCIES), np.float16)]
        with suppress(KinewarpError):
            recording = self._recordings.recording(index)
            for run in self.model.recogniser.preprocessor.runs(recording, grid.rate):
                features = StepFeatures.of(signals(run.values, run.missing), grid)
                steps = np.arange(0, len(features), int(self._spacing * grid.rate / grid.hop) or 1)
                frames.append(run.edges[steps * grid.hop])
                lifted.append(lift(features.statistics(steps), frequencies).astype(np.float16))
        return np.concatenate(frames), np.concatenate(lifted)
