"""Many clips in one array, so that they are all checked in one pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np

from kinewarp.core.frames import Frames
from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array


@dataclass
class JoinedClips:
    """Clips end to end. A clip becomes ``Frames`` only when it is asked for."""

    rows: Array
    """``(rows of all the clips, arranged channels)``."""
    lengths: list[int]
    rates: list[float]
    layout: Layout
    _frames: dict[int, Frames] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._edges = list(accumulate(self.lengths, initial=0))
        self.starts = np.array(self._edges[:-1])
        """The row at which each clip starts."""

    @classmethod
    def of(cls, clips: Sequence[Frames]) -> "JoinedClips":
        """A copy of some clips."""
        values, rates = [clip.values for clip in clips], [clip.rate for clip in clips]
        rows, lengths = np.concatenate(values), list(map(len, values))
        return cls(rows, lengths, rates, clips[0].layout, dict(enumerate(clips)))

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[Frames]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, place: int) -> Frames:
        if place in self._frames:
            return self._frames[place]
        return Frames.of(self.rows[self._span(place)], self.rates[place], self.layout)

    def __setitem__(self, place: int, clip: Frames) -> None:
        """Replace a clip with one of the same length."""
        self.rows[self._span(place)], self._frames[place] = clip.values, clip

    def replaced(self, clips: dict[int, Frames]) -> "JoinedClips":
        """With the clips at some places replaced by ones of any length and rate."""
        if any((len(c), c.rate) != (self.lengths[i], self.rates[i]) for i, c in clips.items()):
            return self.of([clips.get(place) or self[place] for place in range(len(self))])
        for place, clip in clips.items():
            self[place] = clip
        return self

    def values(self) -> list[Array]:
        """Each clip's ``(rows, channels)``, as views."""
        return [self.rows[start:stop] for start, stop in pairwise(self._edges)]

    def means(self, values: Array) -> Array:
        """``(..., rows)`` to ``(..., clips)``: the mean over each clip."""
        return np.add.reduceat(values, self.starts, axis=-1) / np.array(self.lengths)

    def _span(self, place: int) -> slice:
        return slice(self._edges[place], self._edges[place + 1])
