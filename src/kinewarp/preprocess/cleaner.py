"""The one cleaner, for files, clips and streams: source frames in, ``Frames`` and breaks out."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from kinewarp.core.frames import Break, Frames, none_missing
from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.preprocess.clock import Clock, Resampler
from kinewarp.preprocess.corrections import Correction, OnlineCorrection
from kinewarp.preprocess.filling import GapFiller, Rows
from kinewarp.preprocess.gaps import find_gaps, lost_frames, may_have_gaps
from kinewarp.preprocess.hands import take_either_hand
from kinewarp.preprocess.template import Template

HORIZON_SECONDS = 0.25
"""How long a stream waits for a gap to close: half of the time in which an event is due."""
LONGEST_LOSS_SECONDS = 1.0
"""A longer loss of everything, or pause in the clock, is a break: an action could hide in it."""

_LEAST_STEP = 0.005  # of a frame
_CHUNK_VALUES = 1 << 18  # a long push is worked through in pieces that stay in the cache


class Cleaner:
    """Matches channels, fills gaps, resamples and corrects, in constant memory.

    The rows are the same however the frames are split into pushes.

    Args:
        template: Has the wanted channels, and stands in for those not seen yet.
        given: The source's channels.
        fps: The source's rate.
        rate: The rate of the rows; by default the source's.
        source: What messages call it.
        horizon: Gaps up to this many seconds are interpolated, and longer ones held.
        longest_loss: The seconds without any data that make a break.
        zero_is_lost: Whether a frame of zeros is a sensor's dropout.
    """

    def __init__(
        self,
        template: Template,
        given: Layout,
        fps: float,
        rate: float | None = None,
        source: str = "The stream",
        corrections: Sequence[Correction] = (),
        *,
        horizon: float = HORIZON_SECONDS,
        longest_loss: float = LONGEST_LOSS_SECONDS,
        zero_is_lost: bool = False,
    ) -> None:
        no_rows = np.zeros((0, len(given.order)))
        take_either_hand(no_rows, given, template.layout, source)  # raises if channels are absent
        self._template, self._given, self._source = template, given, source
        self._fps, self._rate, self._zero_is_lost = fps, rate or fps, zero_is_lost
        self._horizon, self._patience = max(1, np.rint(horizon * fps)), longest_loss + 1.5 / fps
        self._corrections = [OnlineCorrection(each, self._rate, source) for each in corrections]
        self._clock, self._seen_at = Clock(fps), -np.inf
        self._run: tuple[GapFiller, Resampler, Rows] | None = None
        self.count = 0
        """How many source frames have been pushed."""

    def push(self, values: Array, times: Array | None = None) -> list[Frames | Break]:
        """Take ``(frames, given channels)`` with NaN in the gaps, and perhaps their seconds."""
        pieces: list[Frames | Break] = []
        size = _CHUNK_VALUES // len(self._template.layout.order) + 1
        for start in range(0, len(values), size):
            chunk = slice(start, start + size)
            pieces += self._chunk(values[chunk], None if times is None else times[chunk])
        return pieces

    def flush(self) -> list[Frames | Break]:
        """End the run: the rows that were waiting, and a break. Later frames start a new run."""
        return self._close(self.count - 1)

    @property
    def corrected_late(self) -> bool:
        """Whether a sensor's unit showed only after some rows had been given out."""
        return any(each.late_choice for each in self._corrections)

    def settle_as(self, earlier: "Cleaner") -> None:
        """Use from the start the units that an earlier pass over the same frames found."""
        for own, other in zip(self._corrections, earlier._corrections, strict=True):
            own.settle_as(other)

    def _chunk(self, values: Array, times: Array | None) -> list[Frames | Break]:
        numbers = np.arange(self.count, self.count + len(values))
        self.count += len(values)
        seconds = numbers / self._fps if times is None else self._clock(times)
        values = single(take_either_hand(values, self._given, self._template.layout, self._source))
        missing, seen = self._gaps(values)
        seen_at = np.maximum.accumulate(np.append(self._seen_at, np.where(seen, seconds, -np.inf)))
        self._seen_at, waited = seen_at[-1], seconds - seen_at[:-1]
        seen &= waited > _LEAST_STEP / self._fps  # a frame that adds no time adds nothing
        late = waited > self._patience
        late[1:] &= ~late[:-1] | seen[:-1]
        rows = Rows(values, missing, numbers, seconds, numbers)
        pieces: list[Frames | Break] = []
        for first, last in pairwise(sorted({0, *np.flatnonzero(late).tolist(), len(values)})):
            if late[first]:
                pieces += self._close(int(numbers[first]))
            kept = seen[first:last]
            if kept.any():
                part = slice(first, last) if kept.all() else first + np.flatnonzero(kept)
                pieces += self._pass(rows.take(part))
        return pieces

    def _gaps(self, values: Array) -> tuple[Array, Array]:
        """Which values are missing, and which frames show anything."""
        layout = self._template.layout
        missing, lost = none_missing(values.shape), np.zeros(len(values), bool)
        if may_have_gaps(values, layout):
            missing = find_gaps(values, layout, self._template.at_origin)
            lost = lost_frames(missing)
        if self._zero_is_lost and not values[:, 0].all():
            lost |= ~values.any(axis=1)
        return missing, ~lost

    def _pass(self, rows: Rows, closing: int | None = None) -> list[Frames | Break]:
        if self._run is None:
            resampler = Resampler(self._template.layout, self._fps, self._rate)
            self._run = GapFiller(self._template, self._horizon), resampler, rows.take(np.arange(0))
        filler, resampler, _ = self._run
        frames = resampler.push(filler.push(rows, closing), closing)
        for correction in self._corrections:
            frames = correction.push(frames, closing)
        return [frames] if frames else []

    def _close(self, frame: int) -> list[Frames | Break]:
        if self._run is None:
            return []
        pieces, self._run = self._pass(self._run[2], frame), None
        return [*pieces, Break(frame)]


def runs_in(pieces: Sequence[Frames | Break]) -> list[Frames]:
    """The unbroken runs in all that a cleaner gave, up to and including its ``flush``."""
    runs, chunks = [], []
    for piece in pieces:
        if isinstance(piece, Frames):
            chunks.append(piece)
        else:
            runs.append(Frames.join(chunks))
            chunks = []
    return runs


def single(values: Array) -> Array:
    """As float32. What overflows becomes a gap."""
    if values.dtype == np.float32:
        return values
    with np.errstate(over="ignore"):
        return values.astype(np.float32)
