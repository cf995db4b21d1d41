"""Where labels come from: a label file, the recordings' own columns, or the names of folders."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.labels import with_usual_spellings
from kinewarp.core.segments import NOTHING, Segment
from kinewarp.core.table.annotations import label_advice
from kinewarp.core.typing import PathLike
from kinewarp.io.label_files.detection import is_label_file
from kinewarp.io.label_files.names import text_of
from kinewarp.io.label_files.rows import NoLabelsError, Row
from kinewarp.io.label_files.timeline import timelines_of
from kinewarp.io.options import ReadOptions
from kinewarp.io.reading import Collection, read_all
from kinewarp.io.segment_table import Background, durations_of, match_segments, read_rows


def find_labels(
    collection: Collection, table: PathLike | None = None, background: Background = None
) -> tuple[list[list[Segment]], str]:
    """The labelled segments of each recording, and where the labels came from.

    Args:
        table: A label file, or a folder of them. It overrides the other sources.
        background: The label, or labels, that mean no action.
    """
    recordings = collection.recordings
    if table is not None:
        labelled = labels_in(table, collection, background)
        if not any(segment.label for segments in labelled for segment in segments):
            raise KinewarpError(f"{table}: labels nothing. Give it rows with a 'label' column.")
        return labelled, str(table)
    folders = _label_folders(collection)
    own = with_usual_spellings([recording.annotations for recording in recordings])
    labels_by_folder: dict[str, set[object]] = defaultdict(set)
    for folder, segments in zip(folders, own, strict=True):
        labels_by_folder[folder] |= {segment.label for segment in segments}
    # Folders that each hold clips of one action are label folders, whatever a column calls it.
    sorted_by_action = all(len(some) <= 1 for some in [*own, *labels_by_folder.values()])
    if any(own) and not (sorted_by_action and all(folders)):
        return own, "the files' own labels"
    if not any(folders) and (beside := list(filter(is_label_file, collection.passed_over))):
        option = shlex.quote(str(beside[0] if len(beside) == 1 else collection.roots[0]))
        raise KinewarpError(
            f"{some_of(collection.roots)}: no labels found in the recordings. To use "
            f"{some_of((path.name for path in beside), 3)}, give --labels {option}"
        )
    if not any(folders):
        raise KinewarpError(
            f"{some_of(collection.roots)}: no labels found. Put the clips in a folder for each "
            "label, add a label column, or give a segments table with --labels."
            + label_advice(note for recording in recordings for note in recording.notes)
        )
    is_background = ReadOptions(background=background).is_background
    labels = [NOTHING if is_background(text_of(each)) else text_of(each) for each in folders]
    segments_of_each = [
        [Segment(*((s[0].start, s[0].stop) if s else (0, len(recording))), label)] if label else []
        for recording, label, s in zip(recordings, labels, own, strict=True)
    ]
    return with_usual_spellings(segments_of_each), "the names of the folders"


def labels_in(
    table: PathLike, collection: Collection, background: Background
) -> list[list[Segment]]:
    """The segments that a label file, or a folder of them, gives each recording."""
    return match_segments(
        _rows_of(table, collection, background),
        collection.recordings,
        table,
        skipped=collection.skipped,
        is_selection=not any(root.is_dir() for root in collection.roots),
    )


def _rows_of(table: PathLike, collection: Collection, background: Background) -> Sequence[Row]:
    """The rows of label files or, failing that, the labels within other recordings' files."""
    try:
        duration_of = durations_of(collection.recordings)
        return read_rows(table, background=background, duration_of=duration_of)
    except NoLabelsError as error:
        try:
            others = read_all(Path(table), background=background).recordings
        except KinewarpError:
            raise error from None
        timelines = timelines_of(others, with_usual_spellings([r.annotations for r in others]))
        if not any(timeline.rows for timeline in timelines):
            raise
        return [
            replace(row, frames=None if row.seconds else row.frames, hints=(row.recording,))
            for timeline in timelines
            for row in timeline.rows
        ]


def _label_folders(collection: Collection) -> list[str]:
    """The label that each recording's folder gives it; empty where there is none."""
    roots = [root.absolute() for root in collection.roots]
    paths = [collection.paths[recording.name].absolute() for recording in collection.recordings]
    below = [
        next((root, path.relative_to(root).parts) for root in roots if path.is_relative_to(root))
        for path in paths
    ]
    parents = [path.parent.resolve().name for path in paths]
    nested = {root for root, parts in below if len(parts) > 1}
    # An input with no folders in it is itself a label folder, unless it is the only folder.
    several = bool(nested) or len(set(parents)) > 1
    return [
        parts[0] if len(parts) > 1 else parent * (several and root not in nested)
        for (root, parts), parent in zip(below, parents, strict=True)
    ]
