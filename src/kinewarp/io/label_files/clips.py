"""Each segment as a recording of its own, in a folder for each label."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from kinewarp.core.errors import counted
from kinewarp.core.segments import UNKNOWN
from kinewarp.io.label_files.names import file_name, relative_path
from kinewarp.io.label_files.rows import Timeline, warn
from kinewarp.io.recording_writers import as_csv

_UNNAMED = (None, "", UNKNOWN)  # what cannot be taught


def clip_files(timelines: Sequence[Timeline]) -> Iterator[tuple[str, bytes]]:
    labels = [row.label for timeline in timelines for row in timeline.rows]
    if unlabelled := sum(label in _UNNAMED for label in labels):
        warn(f"Left out {counted(unlabelled, 'segment')} with no label, or with 'unknown'.")
    spellings = Counter(label.lower() for label in set(labels) if label)
    for timeline in timelines:
        recording, segments = timeline.with_recording()
        for row, segment in zip(timeline.rows, segments, strict=True):
            if row.label and row.label not in _UNNAMED:
                folder = file_name(row.label, capitals=spellings[row.label.lower()] > 1)
                name = f"{relative_path(timeline.name)}_{segment.start}-{segment.stop}.csv"
                yield f"{folder}/{name}", as_csv(recording[segment])


def earlier_clips(folder: Path, timelines: Sequence[Timeline]) -> list[Path]:
    """The clips of these recordings that lie in a folder already, under any label."""
    names = {relative_path(timeline.name) for timeline in timelines}
    return [
        path
        for path in folder.glob("*/**/*.csv")
        if (clip := re.fullmatch(r"[^/]+/(.+)_\d+-\d+\.csv", path.relative_to(folder).as_posix()))
        and clip[1] in names
    ]
