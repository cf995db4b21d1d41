"""A span of a recording, and the reserved labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from kinewarp.core.errors import KinewarpError

Label: TypeAlias = str | int | float

UNKNOWN = "unknown"
"""The answer for a motion unlike any example. No example may have this label."""
NOTHING = "nothing"
"""The label of examples that show what to stay silent for. It is never an event."""


@dataclass(frozen=True, slots=True)
class Segment:
    """Frames ``start`` up to but not including ``stop``, counted from 0 in the source.

    ``score`` runs from 0 to 1. ``dominant`` is the joint or channel that moves most.
    ``repetitions`` counts the cycles of a sustained activity that repeats. ``best_guess`` is the
    likeliest taught label, where the label is ``unknown``.
    """

    start: int
    stop: int
    label: Label | None = None
    score: float | None = None
    dominant: str | None = None
    repetitions: int | None = None
    best_guess: Label | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.start < self.stop:
            raise KinewarpError(
                f"A segment cannot run from frame {self.start} to frame {self.stop}. "
                "Start at 0 or later, and stop after the start."
            )

    def __len__(self) -> int:
        return self.stop - self.start

    def overlap(self, other: "Segment") -> float:
        """Intersection over union of the two frame ranges."""
        shared = max(0, min(self.stop, other.stop) - max(self.start, other.start))
        return shared / (len(self) + len(other) - shared)


def is_nothing(label: Label) -> bool:
    """Whether a label is ``NOTHING``, in any letter case."""
    return isinstance(label, str) and label.lower() == NOTHING


def true_runs(mask: ArrayLike) -> list[list[int]]:
    """The half-open ``[start, stop]`` of each run of true values.

    >>> true_runs([True, True, False, True])
    [[0, 2], [3, 4]]
    """
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()


def segments_from_frames(labels: Iterable[str]) -> list[Segment]:
    """One segment for each run of a label. An empty label is background."""
    segments, start = [], 0
    for label, run in groupby(labels):
        stop = start + sum(1 for _ in run)
        if label:
            segments.append(Segment(start, stop, label))
        start = stop
    return segments
