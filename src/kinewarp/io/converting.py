"""From one format to another."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.recording import Recording
from kinewarp.core.typing import PathLike
from kinewarp.io.exporting import BY_SUFFIX, FORMATS, Exporter
from kinewarp.io.label_files import matching
from kinewarp.io.label_files.names import relative_path
from kinewarp.io.label_files.rows import Row
from kinewarp.io.label_files.timeline import Timeline, timelines_of, with_shared_labels
from kinewarp.io.recording_writers import as_csv, as_npz, fit_one_npz
from kinewarp.io.segment_table import Background, read_rows

RECORDING_FORMATS = ("csv", "npz")

_BY_SUFFIX = BY_SUFFIX | {".csv": "csv", ".npz": "npz", ".txt": "audacity"}
_BY_SUFFIX |= dict.fromkeys((".mp4", ".mov", ".mkv", ".avi"), "video")
_SPELLINGS = {"eaf": "elan", "vtt": "webvtt"}


def chosen_format(output: Path, to: str | None, *, of_labels: bool = False) -> str:
    """The format that is asked for, or that the output's suffix implies."""
    name = _SPELLINGS.get(to, to) if to else _BY_SUFFIX.get(output.suffix.lower())
    if name == "ethogram":
        name = "svg" if output.suffix.lower() == ".svg" else "png"
    if name not in (names := (*RECORDING_FORMATS, *FORMATS, "video")):
        raise KinewarpError(
            f"{output}: cannot tell which format to write. End the name in "
            f"{some_of(_BY_SUFFIX, 20)}, or give --to {some_of(names, 20)}."
        )
    if of_labels and name == "npz":
        raise KinewarpError(f"{output}: npz is for recordings, but the input holds only labels.")
    return "segments" if of_labels and name == "csv" else str(name)


def read_timelines(
    paths: Sequence[Path], fps: float | None = None, background: Background = None
) -> list[Timeline]:
    """Label files without their recordings. ``fps`` supplies frames or seconds that they lack."""
    rows = [row for path in paths for row in read_rows(path, background=background)]
    rows_of = matching.by_own_name(rows)
    groups = matching.with_units(list(rows_of.values()), [(None, None)] * len(rows_of))
    matching.check_rows(groups, paths[0])
    timed = [[_at_rate(row, fps) for row in rows] for rows in groups] if fps else groups
    return with_shared_labels(map(Timeline, rows_of, timed))


def _at_rate(row: Row, fps: float) -> Row:
    """The row with frames and seconds. Seconds that it has are kept: its clock may be uneven."""
    if row.frames:
        return replace(row, seconds=row.seconds or (row.frames[0] / fps, row.frames[1] / fps))
    start, stop = (round(edge * fps) for edge in row.timed())
    return replace(row, frames=(start, max(stop, start + 1)))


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
    some = [recordings] if isinstance(recordings, Recording) else list(recordings)
    name = to or Path(path).suffix.lower().removeprefix(".")
    timelines = timelines_of(some, [each.annotations for each in some])
    return export_recordings(Path(path), name, timelines, force=force)


def export_recordings(
    path: Path,
    name: str,
    timelines: Sequence[Timeline],
    *,
    inputs: Sequence[Path] = (),
    force: bool = False,
) -> Path:
    """As ``write_recordings``, for timelines. ``inputs`` are further files to leave alone."""
    if name not in RECORDING_FORMATS:
        raise KinewarpError(f"{path}: recordings are written as csv or npz. Choose one of those.")
    recordings = [each.recording for each in timelines if each.recording]
    sources = [each.file for each in timelines]
    exporter = Exporter(path, f"{name} recording", [*inputs, *filter(None, sources)], force)

    def encode(places: Sequence[int]) -> bytes:
        labelled = (timelines[place].with_recording() for place in places)
        some = [recording.replace(annotations=segments) for recording, segments in labelled]
        return as_npz(some) if name == "npz" else as_csv(some[0])

    fits = fit_one_npz(recordings) if name == "npz" else len(recordings) == 1
    if path.suffix and not path.is_dir() and fits:
        exporter.check([path])
        exporter.write(path, encode(range(len(recordings))), sources[0])
        return path
    exporter.use_folder(f".{name}")
    files = [exporter.root / f"{relative_path(each.name)}.{name}" for each in recordings]
    exporter.check(files)
    for place, file in enumerate(files):
        exporter.write(file, encode([place]), sources[place])
    return exporter.root
