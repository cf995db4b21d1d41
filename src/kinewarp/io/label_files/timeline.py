"""One recording's segments, as the writers take them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError, counted
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.io.label_files.rows import Row

_MOST_FRAMES = 20_000_000  # a row each would be a file of about a gigabyte


@dataclass(frozen=True)
class Timeline:
    """A recording's rows, and what else is known of it.

    Attributes:
        recording: The recording, unless only a label file was read.
        file: Where the recording or the labels were read from.
        labels: The labels of all the timelines that are written together, sorted.
        lost: The ``(start, stop)`` frames in which nothing was tracked, if they are known already.
    """

    name: str
    rows: Sequence[Row]
    recording: Recording | None = None
    file: Path | None = None
    labels: Sequence[str] = ()
    lost: Sequence[Sequence[int]] | None = None

    def with_recording(self) -> tuple[Recording, list[Segment]]:
        """The recording and its segments, for a format that cannot do without them."""
        if self.recording is None:
            raise KinewarpError(
                f"{self.name}: this format needs the recordings too. Give them as INPUT, and the "
                "labels with --labels."
            )
        return self.recording, [row.segment(*row.frames) for row in self.rows if row.frames]

    def with_frames(self) -> tuple[Recording, list[Segment]]:
        """As ``with_recording``. Without one, frames run to the last stop and have no times."""
        stops = [int(row.frames[1]) for row in self.rows if row.frames]
        if self.recording or len(stops) < len(self.rows) or max(stops) > _MOST_FRAMES:
            return self.with_recording()
        return replace(self, recording=Recording(np.broadcast_to(0.0, max(stops)))).with_recording()


def timelines_of(
    recordings: Sequence[Recording],
    segments: Sequence[Sequence[Segment]],
    paths: Mapping[str, Path] | None = None,
) -> list[Timeline]:
    """A timeline for each recording. ``paths`` has files by name, for recordings that lack one."""
    if len(segments) != len(recordings) or any(isinstance(each, Segment) for each in segments):
        raise KinewarpError(
            f"The segments do not fit the {counted(len(recordings), 'recording')}. "
            "Give a list of segments for each recording, as in [recording], [segments]."
        )
    timelines = []
    for recording, some in zip(recordings, segments, strict=True):
        file = (paths or {}).get(recording.name, recording.path)
        rows = [_row(recording, segment) for segment in some]
        timelines.append(Timeline(recording.name, rows, recording, Path(file) if file else None))
    return with_shared_labels(timelines)


def with_shared_labels(timelines: Iterable[Timeline]) -> list[Timeline]:
    """Tell each timeline the labels of all, so that their files get the same columns or colours."""
    timelines = list(timelines)
    labels = sorted({row.label or "" for each in timelines for row in each.rows})
    return [replace(each, labels=labels) for each in timelines]


def _row(recording: Recording, segment: Segment) -> Row:
    start, stop = recording.seconds_at(segment.start), recording.seconds_at_stop(segment.stop)
    return Row(
        recording.name,
        recording.name,
        (segment.start, segment.stop),
        None if start is None or stop is None else (start, stop),
        None if segment.label is None else str(segment.label),
        segment.score,
        segment.repetitions,
        None if segment.best_guess is None else str(segment.best_guess),
    )
