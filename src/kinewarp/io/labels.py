"""Where training labels come from: a table, a label column, or the names of folders."""

from collections import defaultdict

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.segments import Segment
from kinewarp.core.table.annotations import label_advice
from kinewarp.core.typing import PathLike
from kinewarp.io.label_files.names import text_of
from kinewarp.io.reading import Collection
from kinewarp.io.segment_table import read_segments


def find_labels(
    collection: Collection, table: PathLike | None = None
) -> tuple[list[list[Segment]], str]:
    """The labelled segments of each recording, and where the labels came from."""
    recordings = collection.recordings
    if table is not None:
        labelled = read_segments(table, recordings, skipped=collection.skipped)
        if not any(segment.label for segments in labelled for segment in segments):
            raise KinewarpError(f"{table}: labels nothing. Give it rows with a 'label' column.")
        return labelled, str(table)
    folders = _label_folders(collection)
    own = [recording.annotations for recording in recordings]
    labels_in: dict[str, set[object]] = defaultdict(set)
    for folder, segments in zip(folders, own, strict=True):
        labels_in[folder] |= {segment.label for segment in segments}
    # Folders that each hold clips of one action are label folders, whatever a column calls it.
    sorted_by_action = all(len(some) <= 1 for some in [*own, *labels_in.values()])
    if any(own) and not (sorted_by_action and all(folders)):
        return own, "the files' own labels"
    if not any(folders):
        raise KinewarpError(
            f"{some_of(collection.roots)}: no labels found. Put the clips in a folder for each "
            "label, add a label column, or give a segments table with --labels."
            + label_advice(note for recording in recordings for note in recording.notes)
        )
    segments_of_each = [
        [Segment(*((s[0].start, s[0].stop) if s else (0, len(recording))), text_of(folder))]
        if folder
        else []
        for recording, folder, s in zip(recordings, folders, own, strict=True)
    ]
    return segments_of_each, "the names of the folders"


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
