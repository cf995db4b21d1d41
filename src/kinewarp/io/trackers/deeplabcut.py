"""DeepLabCut's .h5 files, which hold the same table as its CSV."""

from pathlib import Path

from kinewarp.core.errors import NotARecordingError
from kinewarp.core.recording import Recording
from kinewarp.core.table.columns import Table, filled_columns
from kinewarp.core.table.frames import deeplabcut_columns
from kinewarp.io.hdf5 import open_hdf5
from kinewarp.io.options import ReadOptions
from kinewarp.io.tables.shapes import recording_of
from kinewarp.io.trackers.pandas_hdf5 import find_frame, read_frame


def read_deeplabcut(path: Path, read_options: ReadOptions) -> list[Recording]:
    """Read the tracks of one or several animals."""
    with open_hdf5(path) as file:
        frames, columns, values = read_frame(find_frame(file), path)
    # The levels of a column's name are scorer, perhaps individual, body part and coordinate.
    if not {"x", "y"} <= {column[-1] for column in columns if len(column) > 1}:
        raise NotARecordingError(
            f"{path}: is a pandas table, but not DeepLabCut's. Save it as CSV."
        )
    if frames is None:
        raise NotARecordingError(
            f"{path}: holds labelled pictures, not tracks. Give the file that analyze_videos wrote."
        )
    keys = [(column[1] if len(column) > 3 else "", column[-2], column[-1]) for column in columns]
    table = Table(str(path), filled_columns(deeplabcut_columns(keys), [frames, *values.T]))
    return [recording_of(table, read_options)]
