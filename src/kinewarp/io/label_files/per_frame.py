"""A table with a row for each frame, and its label."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.io.label_files.grid import Record, table_text
from kinewarp.io.label_files.names import guarded, unguarded
from kinewarp.io.label_files.rows import Row, Timeline, number, warn

COLUMNS = ("recording", "frame", "time_s", "label", "segment")
"""``segment`` counts a recording's segments from 1, which tells apart two that touch."""
_MOST_FRAMES = 20_000_000


def is_header(names: set[str]) -> bool:
    return {"frame", "label"} <= names <= {*COLUMNS, ""}


def read_per_frame(records: Iterable[Record], path: Path) -> list[Row]:
    rows: list[Row] = []
    continuing = None
    for place, cells in records:
        frame = number(cells["frame"], "frame", place, whole=True)
        if frame is None:
            raise KinewarpError(f"{place}: has no frame number. Give it one.")
        name, label = cells.get("recording"), unguarded(cells["label"]) or None
        if continuing == (name, label, cells["segment"], frame) and (begun := rows[-1].frames):
            rows[-1] = replace(rows[-1], frames=(begun[0], frame + 1))
        elif label or cells["segment"]:
            recording, hints = (path.stem, (path.stem,)) if name is None else (unguarded(name), ())
            rows.append(Row(place, recording, (frame, frame + 1), None, label, hints=hints))
        else:
            continue
        continuing = (name, label, cells["segment"], frame + 1)
    return rows


def segment_numbers(recording: Recording, segments: Sequence[Segment]) -> list[int]:
    """For each frame, its segment's number from 1, or 0."""
    numbers = [0] * len(recording)
    overlap = False
    for count, segment in sorted(enumerate(segments, 1), key=lambda pair: pair[1].start):
        overlap |= bool(numbers[segment.start])
        numbers[segment.start : segment.stop] = [count] * len(segment)
    if overlap:
        warn(f"{recording.name}: where segments overlap, a frame has the later one's label.")
    return numbers


def frame_labels(recording: Recording, segments: Sequence[Segment]) -> list[str]:
    labels = ["", *("" if each.label is None else str(each.label) for each in segments)]
    return [labels[count] for count in segment_numbers(recording, segments)]


def as_per_frame(timelines: Sequence[Timeline]) -> str:
    return table_text(_lines(timelines))


def _lines(timelines: Sequence[Timeline]) -> Iterator[Sequence[object]]:
    yield COLUMNS
    for timeline in timelines:
        recording, segments = _with_clock(timeline).with_recording()
        name, labels = (
            guarded(timeline.name),
            ["", *(guarded(r.label or "") for r in timeline.rows)],
        )
        for frame, count in enumerate(segment_numbers(recording, segments)):
            yield name, frame, recording.seconds_at(frame), labels[count], count or None


def _with_clock(timeline: Timeline) -> Timeline:
    """Without the recording, frames run to the end of the last segment, and have no times."""
    stops = [row.frames[1] for row in timeline.rows if row.frames]
    if timeline.recording or len(stops) < len(timeline.rows) or max(stops) > _MOST_FRAMES:
        return timeline
    return replace(timeline, recording=Recording(np.broadcast_to(0.0, int(max(stops)))))
