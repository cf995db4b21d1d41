"""A refit's learning: ``Learner.fit`` trains on a review's marks, and predicts every recording."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kinewarp.core.annotations import Annotations
from kinewarp.core.errors import KinewarpError
from kinewarp.core.scores import Scores
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array, Progress
from kinewarp.model.marking import Marked
from kinewarp.model.model import Model, load, train_marked
from kinewarp.model.thresholds import USUAL_SENSITIVITY
from kinewarp.review.inheritance import START_FILE, inherited_names, train_further
from kinewarp.review.recordings import Recordings, with_assumed_rate
from kinewarp.review.records import Mark, State
from kinewarp.review.similarity import MarkVectors
from kinewarp.review.step_vectors import StepVectors
from kinewarp.review.training_data import annotations_of, in_pieces, training_marks


@dataclass(frozen=True)
class Prediction:
    """A model's answer for one recording. A paper's method gives segments, but no scores."""

    segments: list[Segment]
    scores: Scores | None

    def ranking(self, mark: Mark) -> list[tuple[str, float]]:
        """The labels with their mean probability within a mark, likeliest first."""
        if not self.scores:
            return []
        rows = (self.scores.starts < mark.stop) & (self.scores.stops > mark.start)
        means = self.scores.values[rows].sum(axis=0, dtype=np.float64) / max(rows.sum(), 1)
        pairs = zip(map(str, self.scores.labels), means.tolist(), strict=True)
        return sorted(pairs, key=lambda pair: -pair[1])

    def margins(self, frames: Array) -> Array:
        """At each of some frames, the likeliest label's lead over the second; 0 if untracked."""
        if not self.scores or not len(self.scores.values):
            return np.zeros(len(frames))
        rows = (self.scores.starts.searchsorted(frames, "right") - 1).clip(0)
        best = np.sort(self.scores.values[rows].astype(np.float32), axis=1)
        is_inside = (self.scores.starts[rows] <= frames) & (frames < self.scores.stops[rows])
        return (best[:, -1] - best[:, -2]) * is_inside


@dataclass(frozen=True)
class Fit:
    """The result of a refit: each recording's prediction, by a model trained on ``revision``."""

    revision: int
    predictions: Mapping[int, Prediction]
    steps: StepVectors | None


class Learner:
    """Trains and predicts for a review, again only when its training data has changed.

    Attributes:
        latest: The last fit, which may be out of date. Reading it never waits for a refit.
    """

    def __init__(self, recordings: Recordings) -> None:
        self.recordings, self.vectors = recordings, MarkVectors(recordings)
        self._lock = threading.RLock()
        self._trained_on: tuple[dict[int, Annotations], dict[str, str]] = {}, {}
        self._model: Model | None = None
        self._predictions: dict[int, Prediction] = {}
        self.latest: Fit | None = None

    def train(self, state: State, progress: Progress) -> Model | None:
        """A model trained on a state's marks, or None if they hold no example of an action."""
        with self._lock:
            marks = training_marks(state, lambda some: self.vectors.of(some, state, progress))
            readable = set(filter(self.recordings.is_readable, {m.recording for m in marks}))
            annotations = annotations_of([m for m in marks if m.recording in readable], state)
            names = inherited_names(state)
            if (annotations, names) != self._trained_on:
                progress("Learning", 0, 1)
                if names and self._start:
                    marked = _marked(self.recordings, annotations)
                    model = train_further(self._start, names, marked, self.recordings.layout)
                else:
                    model = train_on(self.recordings, annotations, state)
                self._model = model and model.fit_spotter()
                self._trained_on, self._predictions = (annotations, names), {}
            return self._model

    @cached_property
    def _start(self) -> Model | None:
        """The model that the review started from, unless its copy was deleted."""
        path = self.recordings.folder / START_FILE
        return load(path) if path.exists() else None

    def fit(self, state: State, progress: Progress) -> Fit:
        """Train, and predict for every recording that can be read."""
        with self._lock:
            if self.latest is None or self.latest.revision != state.revision:
                model = self.train(state, progress)
                for index in range(len(self.recordings)):
                    if model and index not in self._predictions:
                        progress("Labelling", index, len(self.recordings))
                        if found := predict(model, self.recordings, index):
                            self._predictions[index] = found
                self.latest = Fit(state.revision, dict(self._predictions), self._steps(model))
            return self.latest

    def _steps(self, model: Model | None) -> StepVectors | None:
        """The vectors by which questions are compared. They are kept until the examples double."""
        if not (model and model.spotter):
            return None
        old = self.latest.steps if self.latest else None
        is_good = old and 2 * len(old.model.example_labels) > len(model.example_labels)
        return old if is_good else StepVectors(model, self.recordings)


def train_on(
    recordings: Recordings, annotations: Mapping[int, Annotations], state: State
) -> Model | None:
    """Train with a review's method on some of its recordings; None if no action is marked."""
    if not any(mark.is_action for marks in annotations.values() for mark in marks):
        return None
    return train_marked(_marked(recordings, annotations), **state.training)


def _marked(recordings: Recordings, annotations: Mapping[int, Annotations]) -> list[Marked]:
    wholes = (
        Marked(with_assumed_rate(recordings.lazy(n)), marks) for n, marks in annotations.items()
    )
    return [piece for whole in wholes for piece in in_pieces(whole)]


def predict(
    model: Model,
    recordings: Recordings,
    index: int,
    sensitivity: float = USUAL_SENSITIVITY,
    frames: slice | None = None,
) -> Prediction | None:
    """A model's answer for a recording or some of its frames, or None if it cannot be used."""
    try:
        recording = recordings.recording(index)
        recording = with_assumed_rate(recording[frames] if frames else recording)
        if not model.method.labels_frames:
            return Prediction(model.spot(recording, sensitivity=sensitivity), None)
        segments, scores = model.spot_with_scores(recording, sensitivity=sensitivity)
    except KinewarpError:
        return None
    return Prediction(segments, replace(scores, values=scores.values.astype(np.float16)))
