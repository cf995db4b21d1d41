"""Online spotting in constant memory: cleans frames, and labels each unbroken run of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from kinewarp.core.errors import KinewarpError, counted
from kinewarp.core.frames import Break, Frames
from kinewarp.core.layout import Layout
from kinewarp.core.scores import Scores
from kinewarp.core.segments import NOTHING, Label
from kinewarp.core.typing import Array
from kinewarp.learn.recogniser import Recogniser
from kinewarp.model.spotting.order import Order
from kinewarp.model.spotting.run import Detection, Run, Steps
from kinewarp.model.spotting.spotter import Spotter
from kinewarp.model.thresholds import check_sensitivity

_BLOCK_VALUES = 1 << 20  # a long push is taken in blocks, which bounds its memory
_PACE_FRAMES = 8  # the first frames, whose times show whether the clock counts seconds


@dataclass(frozen=True, slots=True)
class Event:
    """One action. Frames count all that were pushed, from 0, and the stop is excluded."""

    label: Label
    start_frame: int
    stop_frame: int
    score: float
    emitted_frame: int
    """The frame whose arrival settled it."""
    next_label: Label | None = None
    """The action that most often came next in the labelled recordings."""


@dataclass(frozen=True, slots=True)
class State:
    """An action that is under way. It becomes an ``Event`` if it ends as that action does."""

    label: Label
    start_frame: int


class Stream:
    """Made by ``Model.stream``. The events do not depend on how the frames are split."""

    def __init__(
        self,
        labellers: Callable[[bool], tuple[Spotter, Recogniser]],
        order: Order,
        given: Layout,
        fps: float,
        sensitivity: float,
        source: str,
    ) -> None:
        # ``labellers`` gives those for the taught hand or body, or with True for the other hand.
        check_sensitivity(sensitivity)
        self._spotter, recogniser = labellers(False)
        self._labellers, self._sensitivity, self.fps = labellers, sensitivity, fps
        self._order, self._width, self._source = order, len(given.channels), source
        rate = self._spotter.signals.rate
        self._new_cleaner = partial(recogniser.preprocessor.cleaner, given, fps, rate, source)
        self._cleaner = self._new_cleaner()
        self._run: Run | None = None
        self._latest: Steps | None = None
        self._history: tuple[Label, ...] = ()
        self._first_times: list[float] = []
        self._told: State | None = None

    @property
    def current(self) -> State | None:
        """The action that is under way, or None."""
        found = self._run.current if self._run else None
        return found and State(self._spotter.actions[found[0]], found[1])

    @property
    def scores(self) -> dict[Label, float]:
        """How likely each action is at the latest step that was scored, from 0 to 1."""
        actions = self._spotter.actions
        row = np.zeros(len(actions)) if self._latest is None else self._latest.probabilities[-1]
        return dict(zip(actions, row.tolist(), strict=False))

    def push(self, frames: ArrayLike, times: ArrayLike | None = None) -> list[Event]:
        """Take one frame or ``(frames, channels)``, with NaN where a value is missing.

        Args:
            times: Each frame's time in seconds, for a source whose rate is not steady.
        """
        return self._take(frames, times, [], is_last=False)

    def follow(
        self, frames: ArrayLike, times: ArrayLike | None = None
    ) -> Iterator[Event | State | None]:
        """Like ``push``, but among the events it also yields ``current`` whenever that changes."""
        values, clock = self._as_arrays(frames, times)
        size = max(1, round(self._spotter.scorer.grid.hop * self.fps / self._spotter.signals.rate))
        for start in range(0, len(values), size):
            step = slice(start, start + size)
            events = self.push(values[step], None if clock is None else clock[step])
            yield from events
            state, told = self.current, self._told
            # A start that is merely revised is no change, but the same action done again is.
            if (state and state.label) != (told and told.label) or (
                state and state != told and events
            ):
                self._told = state
                yield state

    def flush(self) -> list[Event]:
        """The events that were still waiting. No event spans frames pushed before and after."""
        return self._label(self._cleaner.flush(), [])

    def whole(self, frames: Array, times: Array | None) -> tuple[list[Event], Scores]:
        """``push`` and ``flush`` in one, on a new stream, with the probabilities of all the steps.

        Where a sensor's unit shows only late, the frames are read again with that unit.
        """
        steps: list[Steps] = []
        events = self._take(frames, times, steps, is_last=True)
        if (earlier := self._cleaner).corrected_late:
            self._cleaner, self._history, steps = self._new_cleaner(), (), []
            self._cleaner.settle_as(earlier)
            events = self._take(frames, times, steps, is_last=True)
        labels = (*self._spotter.actions, NOTHING)
        steps.append(Steps(np.zeros(1, int), np.zeros((0, len(labels)), np.float32)))
        parts = zip(
            *((each.edges[:-1], each.edges[1:], each.probabilities) for each in steps), strict=True
        )
        return events, Scores(labels, *map(np.concatenate, parts))

    def _take(
        self, frames: ArrayLike, times: ArrayLike | None, steps: list[Steps], *, is_last: bool
    ) -> list[Event]:
        values, clock = self._as_arrays(frames, times)
        if clock is not None and len(clock):
            self._check_pace(clock)
        events, size = [], _BLOCK_VALUES // self._width + 1
        for start in range(0, len(values), size):
            block = slice(start, start + size)
            pieces = self._cleaner.push(values[block], None if clock is None else clock[block])
            if is_last and block.stop >= len(values):
                pieces += self._cleaner.flush()
            events += self._label(pieces, steps)
        return events

    def _label(self, pieces: list[Frames | Break], steps: list[Steps]) -> list[Event]:
        """The events in the cleaner's output. Scored steps are appended to ``steps``."""
        events, chunks = [], []
        for piece in pieces:
            if isinstance(piece, Frames):
                chunks.append(piece)
            else:
                events += self._advance(chunks, steps, piece)
                chunks = []
        return events + self._advance(chunks, steps, None) if chunks else events

    def _advance(self, chunks: list[Frames], steps: list[Steps], end: Break | None) -> list[Event]:
        """Pass frames to the run, which begins with its first frames and ends at a break."""
        if self._run is None:
            if not chunks:
                return []
            self._run = Run(*self._labellers(chunks[0].other_hand), self._sensitivity)
        found, scored = self._run.push(Frames.join(chunks) if chunks else None, is_last=bool(end))
        steps += scored
        if end:
            self._run = self._latest = None
        elif scored:
            self._latest = scored[-1]
        return [self._event(each, end) for each in found]

    def _event(self, found: Detection, end: Break | None) -> Event:
        label = self._spotter.actions[found.action]
        self._history = (*self._history[-1:], label)
        coming = self._order.likeliest(self._history, self._spotter.actions)
        settled = end.frame if found.settled is None and end else found.settled or 0
        return Event(label, found.start, found.stop, found.score, settled, coming)

    def _as_arrays(self, frames: ArrayLike, times: ArrayLike | None) -> tuple[Array, Array | None]:
        try:
            values = np.asarray(frames)
            values = values if values.dtype.kind == "f" else values.astype(float)
            is_one = values.size == self._width and values.shape != (self._width, 1)
            if values.size and not is_one and values[0].size != self._width:
                raise ValueError
            values = values.reshape(-1, self._width)
            clock = None if times is None else np.asarray(times, float).reshape(len(values))
            if clock is not None and not np.isfinite(clock).all():
                raise ValueError
        except (TypeError, ValueError, IndexError):
            raise KinewarpError(
                f"{self._source}: cannot take these frames. Give numbers, "
                f"{counted(self._width, 'channel')} a frame, and one finite time a frame or none."
            ) from None
        return values, clock

    def _check_pace(self, times: Array) -> None:
        """Times in milliseconds would make every frame look like the end of a long loss."""
        if len(self._first_times) < _PACE_FRAMES:
            self._first_times += times[:_PACE_FRAMES].tolist()
            steps = np.diff(self._first_times)
            if len(steps) >= _PACE_FRAMES - 1 and steps.min() > 2 + 10 / self.fps:
                raise KinewarpError(
                    f"{self._source}: the times rise by {steps.min():g} a frame or more, but the "
                    f"rate is {self.fps:g} fps. Give them in seconds."
                )
