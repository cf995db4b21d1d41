"""Running the model on a live source: each label's score, and a log of the events."""

import time
from collections import deque
from dataclasses import dataclass
from itertools import count

import numpy as np

from kinewarp.core.recording import Recording
from kinewarp.core.segments import UNKNOWN, Segment
from kinewarp.io.live.source import Chunk, joined
from kinewarp.model.model import Model
from kinewarp.model.spotting.stream import Event, Stream
from kinewarp.model.thresholds import USUAL_SENSITIVITY
from kinewarp.teaching.strokes import recognise_stroke

_MEMORY_SECONDS = 30.0  # of frames, from which the log's clips are cut
_LOG_ENTRIES = 30  # that are kept; each holds its clip
_UNKNOWN_ENTRIES = 4  # so that fidgeting does not push the events out of the log


@dataclass
class LogEntry:
    """An event, or with the label ``unknown`` a movement that gave none."""

    id: int
    label: str
    score: float
    clip: Recording
    time: float
    """Seconds since 1970."""
    example: int | None = None
    """The id of the example that was made of it."""


class Monitor:
    """Runs frames through the latest model, and remembers the last half minute of them.

    Attributes:
        frames: How many have come from this source.
        seconds: The time of the last of them, on the source's clock.
        current: The label of what is happening now, or None.
        scores: Each label's present score, from 0 to 1.
    """

    def __init__(self) -> None:
        self.log: list[LogEntry] = []
        self._ids = count(1)
        self._model: Model | None = None
        self._sensitivity = USUAL_SENSITIVITY
        self.restart()

    def restart(self) -> None:
        """Forget the frames, since another source begins."""
        self.frames = self._explained = 0
        self._chunks: deque[Chunk] = deque()
        self._kept, self.seconds = 0, 0.0
        self.use(self._model, self._sensitivity)

    def use(self, model: Model | None, sensitivity: float) -> None:
        """Score with another model or sensitivity from the next frame on."""
        self._model, self._sensitivity = model, sensitivity
        self._stream: Stream | None = None
        self._stream_start = 0
        self.current: str | None = None
        self.scores: dict[str, float] = {}

    def recent(self, seconds: float = _MEMORY_SECONDS) -> Recording | None:
        """The frames of about the last so many seconds; None before the first."""
        return self.latest(round(seconds * self._chunks[-1].rate)) if self._chunks else None

    def latest(self, frames: int) -> Recording | None:
        """The last so many frames; None if that is none."""
        chunks, size = [], 0
        for chunk in reversed(self._chunks):
            if size >= frames:
                break
            chunks.append(chunk)
            size += len(chunk.values)
        return joined(chunks[::-1])[-frames:].recording() if chunks else None

    def push(self, chunk: Chunk, *, is_scored: bool = True) -> list[Event]:
        """Take a source's frames. Those of a take are not scored, and never logged."""
        self._remember(chunk)
        if not is_scored or self._model is None:
            self._explained = self.frames
            self.use(self._model, self._sensitivity)
            return []
        if self._stream is None:
            self._stream_start = self.frames - len(chunk.values)
            self._stream = self._model.stream(
                chunk.channels, chunk.fps, sensitivity=self._sensitivity
            )
        events = self._stream.push(chunk.values, chunk.times)
        current = self._stream.current
        self.current = None if current is None else str(current.label)
        self.scores = {str(label): float(score) for label, score in self._stream.scores.items()}
        return self._logged(events)

    def flush(self) -> list[Event]:
        """The events that were still waiting when the source ended."""
        events = self._logged(self._stream.flush()) if self._stream else []
        self.use(self._model, self._sensitivity)
        return events

    def push_stroke(self, stroke: Recording, *, is_done: bool) -> list[Event]:
        """Score a stroke as far as it is drawn. Its edges are known, so it is classified whole."""
        if self._model is None:
            return []
        scores = self._model.scores([stroke])[0].tolist()
        self.scores = dict(zip(map(str, self._model.labels), scores, strict=True))
        self.current = None
        if not is_done:
            return []
        label, score = recognise_stroke(self._model, stroke, self._sensitivity)
        self._log(label, score, stroke)
        start, self.frames = self.frames, self.frames + len(stroke)
        event = Event(label, start, self.frames, score, self.frames - 1)
        return [] if label == UNKNOWN else [event]

    def log_unexplained(self, recording: Recording, stop: int, movements: list[Segment]) -> bool:
        """Log the movements that gave no event. ``recording`` ends at the frame ``stop``."""
        first, is_new = stop - len(recording), False
        for movement in movements:
            middle = first + (movement.start + movement.stop) // 2
            if middle >= self._explained and not self.current:
                self._explained, is_new = first + movement.stop, True
                self._log(UNKNOWN, 0.0, recording[movement])
        return is_new

    def _remember(self, chunk: Chunk) -> None:
        self._chunks.append(chunk)
        self.frames += len(chunk.values)
        self._kept += len(chunk.values)
        self.seconds = self.frames / chunk.rate if chunk.times is None else float(chunk.times[-1])
        while self._kept - len(self._chunks[0].values) > _MEMORY_SECONDS * chunk.rate:
            self._kept -= len(self._chunks.popleft().values)

    def _logged(self, events: list[Event]) -> list[Event]:
        if not events or (recent := self.recent()) is None:
            return events
        for event in events:
            shift = self._stream_start - (self.frames - len(recent))
            start, stop = np.clip([event.start_frame + shift, event.stop_frame + shift], 0, None)
            self._explained = max(self._explained, self._stream_start + event.stop_frame)
            self._log(str(event.label), event.score, recent[start : max(stop, start + 2)])
        return events

    def _log(self, label: str, score: float, clip: Recording) -> None:
        self.log.append(LogEntry(next(self._ids), label, score, clip, time.time()))
        stale = [each.id for each in self.log if each.label == UNKNOWN][:-_UNKNOWN_ENTRIES]
        self.log = [each for each in self.log if each.id not in stale][-_LOG_ENTRIES:]
