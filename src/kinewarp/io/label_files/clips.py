"""Each segment as a recording of its own, in a folder for each label."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from kinewarp.core.errors import counted, warn
from kinewarp.core.labels import usual_spellings
from kinewarp.core.segments import UNKNOWN
from kinewarp.io.label_files.names import file_name, relative_path
from kinewarp.io.label_files.timeline import Timeline
from kinewarp.io.recording_writers import as_csv

_UNNAMED = (None, "", UNKNOWN)  # what cannot be taught


def clip_files(timelines: Sequence[Timeline]) -> Iterator[tuple[str, bytes, Timeline]]:
    """Each clip's path below the output folder, its content, and the timeline that it is from."""
    labels = [row.label for timeline in timelines for row in timeline.rows]
    if unlabelled := sum(label in _UNNAMED for label in labels):
        warn(f"Left out {counted(unlabelled, 'segment')} with no label, or with 'unknown'.")
    spellings = usual_spellings(labels)
    for timeline in timelines:
        recording, segments = timeline.with_recording()
        for segment in segments:
            if segment.label not in _UNNAMED:
                name = f"{relative_path(timeline.name)}_{segment.start}-{segment.stop}.csv"
                folder = file_name(spellings[segment.label])
                yield f"{folder}/{name}", as_csv(recording[segment]), timeline


def earlier_clips(folder: Path, timelines: Sequence[Timeline]) -> list[Path]:
    """The clips of these recordings that lie in a folder already, under any label."""
    names = {relative_path(timeline.name) for timeline in timelines}
    return [
        path
        for path in folder.glob("*/**/*.csv")
        if (clip := re.fullmatch(r"[^/]+/(.+)_\d+-\d+\.csv", path.relative_to(folder).as_posix()))
        and clip[1] in names
    ]
