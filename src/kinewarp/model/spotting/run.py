"""Labelling one unbroken run of frames as they arrive."""

from typing import NamedTuple

import numpy as np

from kinewarp.core.frames import Frames
from kinewarp.core.typing import Array
from kinewarp.decode.online_viterbi import HISTORY, OnlineViterbi, Span
from kinewarp.features.filters import frames_in
from kinewarp.features.signals import PAST_SECONDS
from kinewarp.features.step_features import STRIDE, StepFeatures
from kinewarp.learn.recogniser import Recogniser
from kinewarp.model.spotting.spotter import Spotter
from kinewarp.model.spotting.verifier import LONGEST_CLIP
from kinewarp.model.thresholds import USUAL_SENSITIVITY, known_threshold

_LIKELY = 0.5  # the probability from which an action under way is named
_BLOCK = 1024  # steps scored at a time, few enough to stay in the processor's cache
_SENSITIVITY_BIAS = 1.2  # the background's score moves by this over the range of sensitivities


class Detection(NamedTuple):
    """An action, in source frames."""

    action: int
    start: int
    stop: int
    score: float
    settled: int | None
    """The frame whose arrival made it final; None if the end of the run did."""


class Steps(NamedTuple):
    """Consecutive steps: their edges in source frames, and their probabilities."""

    edges: Array
    probabilities: Array


class Run:
    """Keeps the last few seconds of frames, scores each step once, and decodes the scores."""

    def __init__(self, spotter: Spotter, recogniser: Recogniser, sensitivity: float) -> None:
        self._spotter, self._recogniser = spotter, recogniser
        self._grid = grid = spotter.scorer.grid
        self._past = grid.look_back + frames_in(PAST_SECONDS, grid.rate / grid.hop) + 1
        self._threshold = known_threshold(recogniser, sensitivity)
        self._bias = _SENSITIVITY_BIAS * (USUAL_SENSITIVITY - sensitivity)
        self._decoder = OnlineViterbi(spotter.chains)
        self._last_stop = 0  # the step at which the last detection ended
        self._chunks: list[Frames] = []
        self._offset = self._rows = 0  # the first step that is kept, and the rows from there on
        self._edges: dict[int, int] = {}  # the source frames of earlier steps that may matter

    def push(self, frames: Frames | None, *, is_last: bool) -> tuple[list[Detection], list[Steps]]:
        """Take more frames, and return what became final and the steps that were scored."""
        grid, decoder = self._grid, self._decoder
        if frames is not None:
            self._chunks.append(frames)
            self._rows += len(frames)
        ready = -(-self._rows // grid.hop) if is_last else self._rows // grid.hop - grid.look_ahead
        ready += self._offset
        if ready <= decoder.steps and not is_last:
            return [], []
        kept = Frames.join(self._chunks)
        spans, scored = [], []
        for start in range(decoder.steps, ready, _BLOCK):
            stop = min(start + _BLOCK, ready)
            emissions, probabilities = self._spotter.chains.emissions(
                self._scores(kept, start, stop), self._bias
            )
            spans += decoder.advance(emissions, probabilities)
            rows = (np.arange(start, stop + 1) - self._offset) * grid.hop
            scored.append(Steps(kept.edges[np.minimum(rows, len(kept))], probabilities))
        spans += decoder.finish() if is_last else []
        detections = self._detections(self._verified(spans, kept), kept)
        self._forget(kept, decoder.steps - max(self._past + STRIDE, HISTORY + 2 * LONGEST_CLIP))
        return detections, scored

    @property
    def current(self) -> tuple[int, int] | None:
        """The action under way, and the source frame at which it began."""
        if (span := self._decoder.current) is None or span.probabilities[span.action] < _LIKELY:
            return None
        kept = self._chunks[0]
        is_whole = span.length >= self._spotter.chains.lengths[span.action]
        if is_whole and not self._verified([span], kept):
            return None
        return span.action, self._frame(span.start, kept)

    def _scores(self, kept: Frames, start: int, stop: int) -> Array:
        hop = self._grid.hop
        first = max(0, start - self._past) // STRIDE * STRIDE
        last = stop + self._grid.look_ahead
        frames = kept[(first - self._offset) * hop : (last - self._offset) * hop]
        features = StepFeatures.of(self._spotter.signals(frames.values, frames.missing), self._grid)
        return self._spotter.scorer(features, start - first, stop - first)

    def _verified(self, spans: list[Span], kept: Frames) -> list[tuple[Span, float]]:
        """The spans that the verifier accepts, each with its confidence."""
        verifier = self._spotter.verifier
        rescored = verifier.rescored(spans, kept, self._offset, self._recogniser)
        return [pair for pair in rescored if verifier.accepts(*pair, self._threshold)]

    def _detections(self, verified: list[tuple[Span, float]], kept: Frames) -> list[Detection]:
        """The spans in source frames, each cut to begin after the one before it."""
        detections, grid = [], self._grid
        for span, confidence in verified:
            start = self._frame(max(span.start, self._last_stop), kept)
            stop, self._last_stop = self._frame(span.stop, kept), span.stop
            row = (span.due + grid.look_ahead - self._offset) * grid.hop - 1
            settled = int(kept.ready[row]) if kept.ready is not None and row < len(kept) else None
            score = float(np.sqrt(confidence * span.probabilities[span.action]))
            if start < stop:
                detections.append(Detection(span.action, start, stop, score, settled))
        return detections

    def _frame(self, step: int, kept: Frames) -> int:
        """The source frame at which a step begins."""
        if step < self._offset:
            return self._edges[step]
        return int(kept.edges[min((step - self._offset) * self._grid.hop, len(kept))])

    def _forget(self, kept: Frames, offset: int) -> None:
        """Drop the frames before a step, but for where the bouts that may still be open began."""
        if offset > self._offset:
            self._edges = {
                step: self._frame(step, kept) for step in self._decoder.open_starts(offset)
            }
            kept, self._offset = kept[(offset - self._offset) * self._grid.hop :], offset
        self._chunks, self._rows = [kept], len(kept)
