"""Labelled spans of ``Frames``, as a model's training data holds them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kinewarp.core.segments import Label, is_nothing
from kinewarp.core.typing import Array

UNMARKED = -1
"""The class of a row outside all marks. It is background only if someone looked at it."""
UNSURE = -2
"""The class of a row in a mark without a label. It teaches nothing."""


@dataclass(frozen=True, slots=True)
class Mark:
    """Rows ``start`` up to ``stop``, with an action's label, ``nothing``, or None for unsure."""

    start: int
    stop: int
    label: Label | None
    before: int = 0
    """How many rows of the bout lie before these frames, and were not kept."""
    after: int = 0
    """How many rows of the bout lie after these frames."""
    example: int | None = None
    """Its index among a model's examples; None if it only shows what surrounds them."""

    def __len__(self) -> int:
        return self.stop - self.start

    @property
    def length(self) -> int:
        """The whole bout's length in rows."""
        return self.before + len(self) + self.after

    @property
    def is_action(self) -> bool:
        """Whether it has a label other than ``nothing``."""
        return self.label is not None and not is_nothing(self.label)

    def within(self, start: int, stop: int) -> "Mark":
        """Its part in rows ``start`` to ``stop``, counted from ``start``."""
        first, last = max(self.start, start), min(self.stop, stop)
        before, after = self.before + first - self.start, self.after + self.stop - last
        return Mark(first - start, last - start, self.label, before, after, self.example)


@dataclass(frozen=True, slots=True)
class Source:
    """What is remembered of the whole recording that some frames were taken from."""

    number: int = 0
    """The same for all excerpts of one recording."""
    subject: int | None = None
    """The same for all recordings of one subject, where that is known."""
    marked_share: float = 1.0
    """The share of its frames that lie in any mark."""
    mark_count: int = 1
    is_complete: bool | None = None
    """Whether every action in it is marked; None leaves that to be judged from the marks."""


@dataclass(frozen=True, slots=True)
class Annotations:
    """The marks on ``length`` rows, in order and without overlap.

    A row in a mark labelled ``nothing`` is known to be background. A row in no mark may not have
    been looked at, which ``source`` helps to judge.
    """

    marks: tuple[Mark, ...]
    length: int
    source: Source = Source()

    def __iter__(self) -> Iterator[Mark]:
        return iter(self.marks)

    def __getitem__(self, rows: slice) -> "Annotations":
        """The annotations of ``frames[rows]``."""
        start, stop, _ = rows.indices(self.length)
        first = bisect_right(self.marks, start, key=lambda mark: mark.stop)
        last = bisect_left(self.marks, stop, key=lambda mark: mark.start)
        marks = tuple(mark.within(start, stop) for mark in self.marks[first:last])
        return Annotations(marks, stop - start, self.source)

    def check(self) -> None:
        """Raise ``ValueError`` unless these are well formed, as a stored file's may not be."""
        edges = [0, *(edge for mark in self for edge in (mark.start, mark.stop)), self.length]
        counts = [self.source.number, self.source.mark_count, self.source.subject or 0, *edges]
        counts += [count for mark in self for count in (mark.before, mark.after, mark.example or 0)]
        if not (
            all(isinstance(count, int) and 0 <= count < 2**40 for count in counts)
            and edges == sorted(edges)
            and all(len(mark) and isinstance(mark.label, Label | None) for mark in self)
            and 0 <= self.source.marked_share <= 1
            and self.length
        ):
            raise ValueError("the marks do not fit their frames")

    @property
    def is_clip(self) -> bool:
        """Whether the source was an isolated clip: one mark, with nothing around it."""
        return self.source.mark_count == 1 and self.source.marked_share == 1

    def classes(self, actions: Sequence[Label]) -> Array:
        """Each row's index in ``actions``, ``UNMARKED`` or ``UNSURE``.

        Any other label, such as ``nothing``, is background and gets ``len(actions)``.

        >>> marks = Mark(0, 2, "run"), Mark(3, 4, "nothing"), Mark(4, 5, None)
        >>> Annotations(marks, 5).classes(["run"]).tolist()
        [0, 0, -1, 1, -2]
        """
        indices = {None: UNSURE} | {label: index for index, label in enumerate(actions)}
        classes = np.full(self.length, UNMARKED, np.int32)
        for mark in self:
            classes[mark.start : mark.stop] = indices.get(mark.label, len(actions))
        return classes
