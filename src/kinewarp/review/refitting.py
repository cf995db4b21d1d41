"""A refit: train a model on a review's labels, and run it over all the recordings."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.segments import NOTHING, Segment, is_nothing
from kinewarp.core.typing import Array, Progress
from kinewarp.model.model import Model, train
from kinewarp.model.thresholds import USUAL_SENSITIVITY
from kinewarp.review.recordings import Recordings
from kinewarp.review.records import State
from kinewarp.review.similarity import MarkVectors
from kinewarp.review.training_data import training_segments


@dataclass(frozen=True)
class Prediction:
    """A model's answer for one recording.

    Attributes:
        segments: What ``Model.spot`` gives.
        labels: The label of each column of ``probabilities``, with ``nothing`` for background.
        frames: ``(steps,)`` the frame at which each step starts.
        probabilities: ``(steps, labels)``.
    """

    segments: list[Segment]
    labels: list[str]
    frames: Array
    probabilities: Array

    def steps_in(self, start: int, stop: int) -> slice:
        """The steps that cover a range of frames; at least one."""
        first = max(int(self.frames.searchsorted(start, "right")) - 1, 0)
        return slice(first, max(int(self.frames.searchsorted(stop)), first + 1))

    def ranking(self, start: int, stop: int) -> list[tuple[str, float]]:
        """The labels with their mean probability over a range of frames, likeliest first."""
        means = self.probabilities[self.steps_in(start, stop)].mean(axis=0, dtype=np.float64)
        return sorted(zip(self.labels, means.tolist(), strict=True), key=lambda pair: -pair[1])

    def margins(self) -> Array:
        """``(steps,)`` the lead of the likeliest label over the second: how sure the model is."""
        best = np.sort(np.pad(self.probabilities, ((0, 0), (1, 0))).astype(np.float32), axis=1)
        return best[:, -1] - best[:, -2]


@dataclass(frozen=True)
class Fit:
    """The predictions, by recording, of a model that learned from one revision."""

    revision: int
    predictions: Mapping[int, Prediction]


class Learner:
    """Trains and predicts for a review, again only when its training data has changed.

    Attributes:
        latest: The last fit, which may be out of date. Reading it never waits for a refit.
    """

    def __init__(self, recordings: Recordings) -> None:
        self.recordings, self.vectors = recordings, MarkVectors(recordings)
        self._lock = threading.RLock()
        self._segments: dict[int, list[Segment]] = {}
        self._model: Model | None = None
        self._predictions: dict[int, Prediction] = {}
        self.latest: Fit | None = None

    def model(self, state: State, progress: Progress) -> Model | None:
        """The model that a state teaches, or None if it has no example of an action."""
        with self._lock:
            taught = training_segments(state, lambda m: self.vectors.of(m, state, progress))
            segments = {n: some for n, some in taught.items() if self.recordings.is_readable(n)}
            if segments != self._segments:
                progress("Learning", 0, 1)
                self._model = train_on(self.recordings, segments, state)
                self._segments, self._predictions = segments, {}
            return self._model

    def fit(self, state: State, progress: Progress) -> Fit:
        """Train, and predict for every recording that can be read."""
        with self._lock:
            if self.latest is None or self.latest.revision != state.revision:
                model = self.model(state, progress)
                for place in range(len(self.recordings)):
                    progress("Labelling", place, len(self.recordings))
                    is_due = place not in self._predictions and self.recordings.is_readable(place)
                    if model and is_due and (found := predict(model, self.recordings, place)):
                        self._predictions[place] = found
                self.latest = Fit(state.revision, dict(self._predictions))
            return self.latest


def train_on(
    recordings: Recordings, segments: Mapping[int, list[Segment]], state: State
) -> Model | None:
    """``train`` on some recordings' segments, with a review's method; None with no action."""
    if all(is_nothing(each.label or "") for some in segments.values() for each in some):
        return None
    sources = [_with_rate(recordings.outline(place)) for place in segments]
    return train(
        sources, list(segments.values()), unmarked="unknown", **state.training
    ).fit_spotter()


def predict(
    model: Model, recordings: Recordings, place: int, sensitivity: float = USUAL_SENSITIVITY
) -> Prediction | None:
    """A model's answer for one recording, or None if it cannot use that one."""
    recording = _with_rate(recordings.recording(place))
    try:
        segments = model.spot(recording, sensitivity=sensitivity)
    except KinewarpError:  # such as one in which the body is never seen
        return None
    labels = [*(str(label) for label in model.labels if not is_nothing(label)), NOTHING]
    frames = np.arange(0, len(recording), max(1, round(recording.rate / 10)))
    probabilities = np.zeros((len(frames), len(labels)), np.float16)
    probabilities[:, -1] = 1
    for each in segments:
        steps = slice(*frames.searchsorted((each.start, each.stop)))
        probabilities[steps, labels.index(str(each.label))] = each.score or 0
        probabilities[steps, -1] = (1 - (each.score or 0)) / 2
    return Prediction(segments, labels, frames, probabilities)


def _with_rate(recording: Recording) -> Recording:
    return recording if recording.fps else recording.replace(fps=recording.rate)
