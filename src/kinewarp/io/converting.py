"""From one format to another."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.recording import Recording
from kinewarp.core.typing import PathLike
from kinewarp.io.exporting import BY_SUFFIX, FORMATS, folder_for, write_folder
from kinewarp.io.label_files.names import relative_path
from kinewarp.io.label_files.rows import Row, Timeline
from kinewarp.io.output import write_file
from kinewarp.io.recording_writers import as_csv, as_npz, fit_one_npz
from kinewarp.io.segment_table import read_rows

RECORDING_FORMATS = ("csv", "npz")

_BY_SUFFIX = BY_SUFFIX | {".csv": "csv", ".npz": "npz", ".txt": "audacity"}
_SPELLINGS = {"eaf": "elan", "vtt": "webvtt"}


def chosen_format(output: Path, to: str | None, *, of_labels: bool = False) -> str:
    """The format that is asked for, or that the output's suffix implies."""
    name = _SPELLINGS.get(to, to) if to else _BY_SUFFIX.get(output.suffix.lower())
    if name not in (*RECORDING_FORMATS, *FORMATS):
        raise KinewarpError(
            f"{output}: cannot tell which format to write. End the name in "
            f"{some_of(_BY_SUFFIX)}, or give --to {some_of([*RECORDING_FORMATS, *FORMATS], 20)}."
        )
    if of_labels and name == "npz":
        raise KinewarpError(f"{output}: npz is for recordings, but the input holds only labels.")
    return "segments" if of_labels and name == "csv" else str(name)


def read_timelines(paths: Sequence[Path], fps: float | None = None) -> list[Timeline]:
    """Label files without their recordings. ``fps`` supplies frames or seconds that they lack."""
    rows_of: dict[str, list[Row]] = {}
    for row in (row for path in paths for row in read_rows(path)):
        if fps and row.frames:
            row = replace(row, seconds=(row.frames[0] / fps, row.frames[1] / fps))
        elif fps:
            start, stop = (round(edge * fps) for edge in row.timed())
            row = replace(row, frames=(start, max(stop, start + 1)))
        rows_of.setdefault(row.recording, []).append(row)
    return [Timeline(name, rows) for name, rows in rows_of.items()]


def write_recordings(
    path: PathLike,
    recordings: Recording | Sequence[Recording],
    *,
    to: str | None = None,
    force: bool = False,
) -> Path:
    """Write recordings, with their labels, and return the file or folder written.

    Args:
        to: ``csv`` or ``npz``; without it the suffix decides. Recordings that do not fit one
            file get one each, in a folder.
    """
    path, some = Path(path), [recordings] if isinstance(recordings, Recording) else recordings
    name = to or path.suffix.lower().removeprefix(".")
    if name not in RECORDING_FORMATS:
        raise KinewarpError(f"{path}: recordings are written as csv or npz. Choose one of those.")

    def encode(group: Sequence[Recording]) -> bytes:
        return as_npz(group) if name == "npz" else as_csv(group[0])

    if (
        path.suffix
        and not path.is_dir()
        and (fit_one_npz(some) if name == "npz" else len(some) == 1)
    ):
        write_file(path, encode(some), force=force)
        return path
    folder = folder_for(path, f".{name}")
    files = ((f"{relative_path(each.name)}.{name}", encode([each])) for each in some)
    write_folder(folder, files, force=force)
    return folder
