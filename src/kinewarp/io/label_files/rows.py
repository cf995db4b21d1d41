"""A segment as a label file states it, and how it finds its recording and its frames."""

import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TypeAlias

from kinewarp.core.errors import KinewarpError, KinewarpWarning, counted
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.io.text import NUMBER

Span: TypeAlias = tuple[float, float]

_LARGEST = 1e15


@dataclass(frozen=True)
class Row:
    """It has frames, seconds or both."""

    place: str
    recording: str
    frames: Span | None
    seconds: Span | None
    label: str | None
    score: float | None = None
    repetitions: int | None = None
    hints: tuple[str, ...] = ()
    """Where a file states no recording, the names that suggest one: its media's, and its own."""
    part: str = ""
    """The tier or subject, in formats that have them."""

    def __post_init__(self) -> None:
        for start, stop in filter(None, (self.frames, self.seconds)):
            if not 0 <= start <= stop < _LARGEST:
                raise self._empty()

    def segment(self, start: float, stop: float) -> Segment:
        if round(start) >= round(stop):
            raise self._empty()
        return Segment(
            round(start), round(stop), self.label, self.score, repetitions=self.repetitions
        )

    def timed(self) -> Span:
        if self.seconds is None:
            raise KinewarpError(
                f"{self.place}: has no frame rate, and this format counts in seconds. Give --fps."
            )
        return self.seconds

    def milliseconds(self) -> tuple[int, int]:
        start, stop = (round(1000 * edge) for edge in self.timed())
        return start, max(stop, start + 1)

    def _empty(self) -> KinewarpError:
        return KinewarpError(
            f"{self.place}: the segment is empty or starts before 0. Correct its edges."
        )


@dataclass(frozen=True)
class Timeline:
    """What a writer takes: one recording's rows, and the recording itself where it is at hand."""

    name: str
    rows: Sequence[Row]
    recording: Recording | None = None
    file: Path | None = None

    @classmethod
    def of(cls, recording: Recording, segments: Iterable[Segment], file: Path | None) -> "Timeline":
        rows = []
        for segment in segments:
            start, stop = recording.seconds_at(segment.start), recording.seconds_at(segment.stop)
            seconds = None if start is None or stop is None else (start, stop)
            label = None if segment.label is None else str(segment.label)
            frames, name = (segment.start, segment.stop), recording.name
            rows.append(Row(name, name, frames, seconds, label, segment.score, segment.repetitions))
        return cls(recording.name, rows, recording, file)

    def with_recording(self) -> tuple[Recording, list[Segment]]:
        if self.recording is None:
            raise KinewarpError(
                f"{self.name}: this format needs the recordings too. Give them as INPUT, and the "
                "labels with --labels."
            )
        return self.recording, [segment_in(self.recording, row) for row in self.rows]


def timelines_of(
    recordings: Sequence[Recording],
    segments: Sequence[Sequence[Segment]],
    paths: Mapping[str, Path] | None = None,
) -> list[Timeline]:
    """``paths`` has the file of each recording, by its name."""
    pairs = zip(recordings, segments, strict=True)
    return [Timeline.of(each, some, (paths or {}).get(each.name)) for each, some in pairs]


def number(text: str, column: str, place: str, *, whole: bool = False) -> float | None:
    """A cell's value; None when it is empty."""
    if text.lower() in ("", "na", "nan"):  # as R and pandas may write an empty cell
        return None
    plain = re.sub(r"(?<=\d)['\s](?=\d{3})", "", text)
    if grouped := re.fullmatch(r"(\d{1,3}([.,])\d{3}(?:\2\d{3})*)(?!\2)([.,]\d+)", plain):
        plain = grouped[1].replace(grouped[2], "") + grouped[3]
    elif whole and re.fullmatch(r"[1-9]\d{0,2}[.,]000", plain):
        raise KinewarpError(
            f"{place}: {column} is {text!r}, which may be thousands or decimals. "
            "Give a plain number."
        )
    elif whole and re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", plain):
        plain = re.sub(r"\D", "", plain)
    value = float(plain.replace(",", ".")) if NUMBER.fullmatch(plain) else math.nan
    if not abs(value) < _LARGEST or (whole and value % 1):
        raise KinewarpError(f"{place}: {column} is {text[:40]!r}. Give a plain number.")
    return value


def stem_of(media: str) -> str:
    return PurePosixPath(media.replace("\\", "/")).stem


def without_points(rows: list[Row], source: object) -> list[Row]:
    """An instant has no motion to learn or score."""
    kept = [row for row in rows if row.frames or row.timed()[0] < row.timed()[1]]
    if points := len(rows) - len(kept):
        warn(f"{source}: left out {counted(points, 'point event')} with no duration.")
    return kept


def warn(message: str) -> None:
    warnings.warn(message, KinewarpWarning, stacklevel=3)


def match_names(rows: Iterable[Row], names: Sequence[str]) -> dict[str, int]:
    """The place in ``names`` of each row's recording, bearing a suffix or other letter case."""
    exact = {name: place for place, name in enumerate(names)}
    loose, last_parts = defaultdict(list), defaultdict(list)
    for name, place in exact.items():
        loose[_plain(name)].append(place)
        last_parts[_plain(name.rpartition("/")[2])].append(place)
    places, hints_of = {}, {row.recording: row.hints for row in rows}
    if len(names) == len(hints_of) == 1 and all(hints_of.values()):
        return dict.fromkeys(hints_of, 0)  # one file that names no recording, and one recording
    for name, hints in hints_of.items():
        plain = _plain(name)
        choices = [[exact[name]] if name in exact else [], loose[plain]]
        choices.append(loose[plain.removesuffix(PurePosixPath(plain).suffix)])
        choices += [index[_plain(hint)] for hint in hints for index in (loose, last_parts)]
        if only := [choice[0] for choice in choices if len(choice) == 1]:
            places[name] = only[0]
    return places


def _plain(name: str) -> str:
    """A spreadsheet takes the zeros from a name such as 007."""
    return re.sub(r"^0+(?=\d+$)", "", name.replace("\\", "/").casefold())


def segment_in(recording: Recording, row: Row) -> Segment:
    edges = row.frames
    if row.seconds and (edges is None or recording.fps):
        start, stop = recording.frame_at(row.seconds[0]), recording.frame_at(row.seconds[1])
        if edges is None:
            edges = start, max(stop, start + (row.seconds[0] < row.seconds[1]))
        elif any(
            abs((recording.seconds_at(round(frame)) or 0) - seconds)
            > max(0.051, 1.5 / recording.rate)
            for frame, seconds in zip(edges, row.seconds, strict=True)
        ):
            raise KinewarpError(
                f"{row.place}: its frames and its seconds disagree at {recording.fps:g} fps. "
                "Empty the pair of columns that you did not edit, or check --fps."
            )
    assert edges is not None
    if edges[1] > len(recording) + (row.frames is None):  # seconds may round one frame up
        raise KinewarpError(
            f"{row.place}: stops at frame {edges[1]:.0f}, but {recording.name} has "
            f"{len(recording)} frames. Correct the row, or check --fps."
        )
    return row.segment(edges[0], min(edges[1], len(recording)))
