"""Frames in, events out, in constant memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kinewarp.core.errors import KinewarpError, counted
from kinewarp.core.frames import Break, Frames
from kinewarp.core.layout import Layout, match_channels
from kinewarp.core.segments import Label
from kinewarp.core.typing import Array
from kinewarp.learn.recogniser import Recogniser
from kinewarp.model.spotting.decoder import Candidate, Decoder
from kinewarp.model.spotting.order import Order
from kinewarp.model.spotting.spotter import Spotter
from kinewarp.model.spotting.windows import LEAD_OUT
from kinewarp.model.thresholds import Thresholds

_BLOCK = 2048
_PACE_FRAMES = 8
_UNFINISHED = (0.27, 0.6)  # from here to there, the wait grows to the most
_SURE_MARGIN = 0.65  # a window this share above the threshold waits least
_LEAST_WAIT, _MOST_WAIT = 0.12, 1.5  # in lengths of the window, or of a usual action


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


class Stream:
    """Made by ``Model.stream``. The events do not depend on how the frames are split."""

    def __init__(
        self,
        spotter: Spotter,
        recogniser: Recogniser,
        labels: Sequence[Label],
        order: Order,
        given: Layout,
        fps: float,
        demands: Thresholds,
        source: str,
    ) -> None:
        match_channels(recogniser.preprocessor.layout, given, source)
        self._spotter, self._recogniser, self._labels = spotter, recogniser, labels
        self._order, self._width, self._source = order, len(given.channels), source
        self._feed = recogniser.preprocessor.cleaner(given, fps, spotter.rate, source)
        self._demands = demands
        self._decoder, self.fps = Decoder(), fps
        self._history: tuple[Label, ...] = ()
        self._last_stop = 0
        self._first_times: list[float] = []
        self._restart()

    def push(self, frames: ArrayLike, times: ArrayLike | None = None) -> list[Event]:
        """Take one frame or ``(frames, channels)``, with NaN where a value is missing.

        Args:
            times: Each frame's time in seconds, for a source whose rate is not steady.
        """
        values, clock = self._checked(frames, times)
        if clock is not None and len(clock):
            self._check_pace(clock)
        events = []
        for start in range(0, len(values), _BLOCK):
            block = slice(start, start + _BLOCK)
            events += self._digest(
                self._feed.push(values[block], None if clock is None else clock[block])
            )
        return events

    def flush(self) -> list[Event]:
        """The events that were still waiting. Frames pushed later start a new stretch."""
        return self._digest(self._feed.flush())

    def _digest(self, pieces: list[Frames | Break]) -> list[Event]:
        events = []
        for piece in pieces:
            events += self._finish(piece.frame) if isinstance(piece, Break) else self._take(piece)
        return events

    def _restart(self) -> None:
        self._buffer: list[Array] = []  # the latest values, frames, ready frames and votes
        self._dropped = self._count = 0
        self._last_winner: Candidate | None = None

    def _checked(self, frames: ArrayLike, times: ArrayLike | None) -> tuple[Array, Array | None]:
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

    def _take(self, samples: Frames) -> list[Event]:
        if not len(samples.values):
            return []
        placement, before = self._spotter.placement, self._count
        past = self._buffer[0][-placement.features.lag :] if self._buffer else samples.values[:0]
        votes = placement.votes(np.concatenate([past, samples.values]), len(past))
        assert samples.ready is not None
        new = [samples.values, samples.edges[:-1], samples.ready, votes]
        old = self._buffer or [part[:0] for part in new]
        self._buffer = [np.concatenate(pair) for pair in zip(old, new, strict=True)]
        self._count += len(votes)

        arrivals = self._candidates(*self._spotter.grid.windows(before, self._count))
        winners = self._decoder.advance(arrivals, self._count)
        events = self._events(
            winners, [self._buffer[2][w.due - 1 - self._dropped] for w in winners]
        )
        needed = self._decoder.earliest(self._count - self._spotter.grid.reach - 1)
        if (spare := needed - self._dropped) > 0:
            self._buffer, self._dropped = [part[spare:] for part in self._buffer], needed
        return events

    def _finish(self, frame: int) -> list[Event]:
        if not self._buffer:
            return []
        grid = self._spotter.grid
        end = self._count + int(LEAD_OUT * grid.lengths[-1]) + 1
        starts, stops, known = grid.windows(self._count, end)
        whole = stops <= self._count
        winners = self._decoder.advance(
            self._candidates(starts[whole], stops[whole], known[whole]), end
        )
        winners += self._decoder.finish(end)
        events = self._events(winners, [frame] * len(winners))
        self._restart()
        return events

    def _candidates(self, starts: Array, stops: Array, known: Array) -> list[Candidate]:
        if not len(starts):
            return []
        values, *_, votes = self._buffer
        scores, unfinished = self._spotter(
            values, votes, starts - self._dropped, stops - self._dropped, self._demands
        )
        margins = scores.max(axis=1) - self._demands.fit
        rows = np.flatnonzero(margins > 0)
        lengths = (stops - starts)[rows]
        # A weak or unfinished fit may be the first part of something longer, and waits for that.
        waits = np.interp(
            margins[rows] / self._demands.fit, [0, _SURE_MARGIN], [_MOST_WAIT, _LEAST_WAIT]
        )
        waits = np.maximum(waits, np.interp(unfinished[rows], _UNFINISHED, [0, _MOST_WAIT]))
        columns = (
            margins[rows] * np.sqrt(lengths),
            starts[rows],
            stops[rows],
            scores[rows].argmax(axis=1),
            known[rows],
            known[rows] + (waits * lengths.clip(self._spotter.grid.usual)).astype(int),
        )
        return list(map(Candidate, *(column.tolist() for column in columns)))

    def _is_still_held(self, winner: Candidate) -> bool:
        """A posture that goes on is one event, not one for each window."""
        last, self._last_winner = self._last_winner, winner
        goes_on = (
            last
            and last.number == winner.number
            and winner.start - last.stop < winner.stop - winner.start
        )
        return bool(goes_on and self._spotter.movement.is_posture[winner.number])

    def _events(self, winners: list[Candidate], emitted: Sequence[int]) -> list[Event]:
        if not winners:
            return []
        values, frames, ready, _ = self._buffer
        starts, stops = np.array([(each.start, each.stop) for each in winners]).T - self._dropped
        scores = self._recogniser.rule(self._spotter.batch(values, starts, stops))[1]
        edges = np.r_[frames, ready[-1] + 1].tolist()
        events = []
        for winner, start, stop, row, frame in zip(
            winners, starts, stops, scores, emitted, strict=True
        ):
            place = self._spotter.classes[winner.number]
            if self._is_still_held(winner):
                continue
            first, last = max(edges[start], self._last_stop), edges[stop]
            if row[place] >= self._demands.score and first < last:
                label, self._last_stop = self._labels[place], last
                self._history = (*self._history[-1:], label)
                coming = self._order.likeliest(self._history, self._labels)
                events.append(Event(label, first, last, float(row[place]), int(frame), coming))
        return events
