"""Clean frames: what every algorithm works on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kinewarp.core.layout import Layout
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array


@dataclass(frozen=True, eq=False, slots=True)
class Frames:
    """An unbroken run of evenly spaced rows without gaps. Treat its arrays as read-only.

    A *row* is one of these; a *frame* is one of the source's, which may have had another rate.
    Slicing gives a clip that shares the arrays.
    """

    values: Array
    """``(rows, channels)`` finite float32, in the layout's arranged order."""
    missing: Array
    """``(rows, channels)``: true where the value was filled in."""
    rate: float
    """Rows a second."""
    layout: Layout
    edges: Array
    """``(rows + 1,)``: the source frame at which each row begins, and then where the last ends."""
    ready: Array | None = None
    """``(rows,)``, in a stream: the source frame whose arrival completed each row."""
    other_hand: bool = False
    """Whether a clip or run began with the hand that was not taught, whose shape was mirrored."""

    @classmethod
    def of(cls, values: Array, rate: float, layout: Layout) -> "Frames":
        """Values that are clean and arranged already, one row for each source frame."""
        return cls(values, none_missing(values.shape), rate, layout, np.arange(len(values) + 1))

    @classmethod
    def join(cls, chunks: Sequence["Frames"]) -> "Frames":
        """Consecutive chunks as one."""
        if len(chunks) == 1:
            return chunks[0]
        values = np.concatenate([chunk.values for chunk in chunks])
        missing = none_missing(values.shape)
        if any(chunk.has_gaps for chunk in chunks):
            missing = np.concatenate([chunk.missing for chunk in chunks])
        edges = np.concatenate([*(chunk.edges[:-1] for chunk in chunks), chunks[-1].edges[-1:]])
        known = [chunk.ready for chunk in chunks if chunk.ready is not None]
        ready = np.concatenate(known) if len(known) == len(chunks) else None
        return cls(
            values, missing, chunks[0].rate, chunks[0].layout, edges, ready, chunks[0].other_hand
        )

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> "Frames":
        start, stop, step = rows.indices(len(self))
        if step != 1:
            raise ValueError("Frames are sliced without a step.")
        if stop - start == len(self):
            return self
        edges = self.edges[start : max(start, stop) + 1]
        ready = None if self.ready is None else self.ready[rows]
        return Frames(
            self.values[rows],
            self.missing[rows],
            self.rate,
            self.layout,
            edges,
            ready,
            self.other_hand,
        )

    @property
    def has_gaps(self) -> bool:
        """Whether any value was filled in."""
        return any(self.missing.strides) and bool(self.missing.any())

    def rows_at(self, frames: ArrayLike) -> Array:
        """The row boundaries nearest to some source frames: the inverse of ``edges``."""
        middles = (self.edges[:-1] + self.edges[1:]) / 2
        return np.searchsorted(middles, np.asarray(frames))

    def segment(self, start: int, stop: int, *details: Any, **named: Any) -> Segment:
        """Rows ``start`` to ``stop`` as a ``Segment`` of at least one source frame."""
        first, last = int(self.edges[start]), int(self.edges[stop])
        return Segment(first, max(last, first + 1), *details, **named)

    def select(self, columns: Array, layout: Layout) -> "Frames":
        """A copy of some columns, which are the arranged channels of ``layout``."""
        values = self.values.take(columns, axis=1)
        missing = self.missing[:, columns] if self.has_gaps else none_missing(values.shape)
        return replace(self, values=values, missing=missing, layout=layout)

    def to_recording(self, fps: float | None, name: str) -> Recording:
        """A copy for users, with the channels in their source's order."""
        values = self.values.take(np.argsort(self.layout.order), axis=1)
        return Recording.from_channels(values, fps, self.layout.channels, name=name)

    def with_values(self, values: Array) -> "Frames":
        """The same rows with other values."""
        return self if values is self.values else replace(self, values=values)


@dataclass(frozen=True, slots=True)
class Break:
    """The end of an unbroken run in a stream. No segment spans one."""

    frame: int
    """The source frame whose arrival showed that the run is over."""


@lru_cache(maxsize=1024)
def none_missing(shape: tuple[int, ...]) -> Array:
    """A mask of ``False`` that takes no memory."""
    return np.broadcast_to(False, shape)
