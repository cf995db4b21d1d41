"""Segments as label files state them, before they are matched to recordings and frames."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TypeAlias

from kinewarp.core.errors import KinewarpError, counted, warn
from kinewarp.core.segments import Segment

Span: TypeAlias = tuple[float, float]
DurationOf: TypeAlias = Callable[[str], float | None]
"""Gives the seconds of the recording that a video's name means, if that is at hand."""

LEAST_DATE = 1e9  # seconds or milliseconds since 1970 are above this; 11 days in ms are below
LARGEST = 1e15  # above this, a float cannot count frames exactly


class NoLabelsError(KinewarpError):
    """A file or folder that was given as labels is in none of their formats."""


@dataclass(frozen=True, slots=True)
class Row:
    """One labelled span. It has half-open frames from 0, or seconds, or both.

    Attributes:
        location: The file and line, for messages.
        recording: The recording's name, or the best that the file has for one.
        hints: Other names that may mean the recording, the most reliable first: its video's, its
            observation's, its label file's. Empty if ``recording`` is Kinewarp's own name for it.
        is_named: Whether the file says which recording it is, so that no other may take it.
        is_copy: Whether it repeats another row on the clock of a second camera.
        has_unit: False for whole numbers of no stated unit, which are kept in ``frames``.
        parts: Its tier, subject and the like, by which ``file#name`` can choose it.
        rater: Who marked it, or in which observation or file. It can be chosen too.
    """

    location: str
    recording: str
    frames: Span | None
    seconds: Span | None
    label: str | None
    score: float | None = None
    repetitions: int | None = None
    best_guess: str | None = None
    hints: tuple[str, ...] = ()
    is_named: bool = False
    is_copy: bool = False
    has_unit: bool = True
    parts: tuple[str, ...] = ()
    rater: str = ""

    def __post_init__(self) -> None:
        for start, stop in filter(None, (self.frames, self.seconds)):
            if not 0 <= start <= stop < LARGEST:
                raise self._empty()

    @property
    def span(self) -> Span:
        """The seconds or, without those, the frames."""
        return self.seconds or self.frames or (0, 0)

    def segment(self, start: float, stop: float) -> Segment:
        """A segment with these frames, and the row's label and details."""
        if round(start) >= round(stop):
            raise self._empty()
        return Segment(
            round(start),
            round(stop),
            self.label,
            self.score,
            repetitions=self.repetitions,
            best_guess=self.best_guess,
        )

    def timed(self) -> Span:
        """The seconds, for a format that cannot do without them."""
        if self.seconds is None:
            raise KinewarpError(
                f"{self.location}: has no frame rate, and this format counts in seconds. "
                "Give --fps."
            )
        return self.seconds

    def milliseconds(self) -> tuple[int, int]:
        """The start and the stop in whole milliseconds, at least one apart."""
        start, stop = (round(1000 * edge) for edge in self.timed())
        return start, max(stop, start + 1)

    def _empty(self) -> KinewarpError:
        return KinewarpError(
            f"{self.location}: the segment is empty or starts before 0. Correct its edges."
        )


def stem_of(media: str) -> str:
    """A file's name without its folders and suffix, from a path of any system."""
    return PurePosixPath(media.replace("\\", "/")).stem


def without_points(rows: list[Row], source: object) -> list[Row]:
    """Leave out events with no duration, which have no motion to learn or score."""
    is_point = [row.span[0] == row.span[1] and bool(row.hints) for row in rows]
    if points := sum(point and not row.is_copy for row, point in zip(rows, is_point, strict=True)):
        warn(f"{source}: left out {counted(points, 'point event')} with no duration.")
    return [row for row, point in zip(rows, is_point, strict=True) if not point]
