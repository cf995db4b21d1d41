"""What ``convert`` does: choosing the format, reading label files and writing recordings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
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
from kinewarp.io.media_names import VIDEO_SUFFIXES
from kinewarp.io.recording_writers import csv_blocks, fit_one_npz, write_npz
from kinewarp.io.segment_table import Background, holds_labels, read_rows

RECORDING_FORMATS = ("csv", "npz")

_BY_SUFFIX = BY_SUFFIX | {".csv": "csv", ".npz": "npz", ".txt": "audacity"}
_BY_SUFFIX |= dict.fromkeys((".mp4", ".mov", ".mkv"), "video")
_COMPARISONS = ("summary", "transitions", "png", "svg")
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


def split_videos(
    paths: Sequence[Path], videos: Sequence[Path], labels: Path | None
) -> tuple[list[Path], list[Path], Path | None]:
    """The recordings, videos and labels for drawing, however they were spread over the arguments.

    With no other recording, the videos are the recordings.
    """
    named = [path for path in paths if path.suffix.lower() in VIDEO_SUFFIXES]
    others = [path for path in paths if path not in named]
    if labels is None and len(label_paths := list(filter(holds_labels, others))) == 1:
        others.remove(labels := label_paths[0])
    if not others and not (named or videos):
        raise KinewarpError(f"{labels}: holds only labels. Give their video with --video.")
    return others or [*named, *videos], [*named, *videos] if others else [], labels


def read_timelines(
    paths: Sequence[Path], name: str, fps: float | None = None, background: Background = None
) -> list[Timeline]:
    """Label files without their recordings, for writing in the format ``name``.

    ``fps`` supplies frames or seconds that they lack. Where several raters or files mark the same
    bouts, a summary or a picture shows each of them apart.
    """
    timelines: list[Timeline] = []
    for path in paths:
        rows_of = matching.by_own_name(read_rows(path, background=background))
        groups = matching.with_units(list(rows_of.values()), [(None, None)] * len(rows_of))
        if name in _COMPARISONS:
            groups = [some for rows in groups for some in _by_rater(rows)]
        matching.check_raters(groups, path)
        for rows in groups:
            timed = [_at_rate(row, fps) for row in rows] if fps else rows
            timelines.append(Timeline(rows[0].recording, timed, file=path))
    return with_shared_labels(_joined(timelines, keeps_rivals=name in _COMPARISONS))


def _by_rater(rows: list[Row]) -> list[list[Row]]:
    if not matching.has_rival_raters(rows):
        return [rows]
    renamed = [replace(row, recording=f"{row.recording} ({row.rater})") for row in rows]
    return [some for _, some in sorted(matching.by_own_name(renamed).items())]


def _joined(timelines: Sequence[Timeline], *, keeps_rivals: bool) -> Iterator[Timeline]:
    """One timeline for each name, although several files may have rows for it."""
    by_name = defaultdict(list)
    for timeline in timelines:
        by_name[timeline.name].append(timeline)
    for name, some in by_name.items():
        rows = [replace(row, rater=str(each.file), parts=()) for each in some for row in each.rows]
        if keeps_rivals and matching.has_rival_raters(rows):
            yield from (
                replace(each, name=f"{name} ({each.file.name})") for each in some if each.file
            )
        else:
            yield Timeline(name, rows)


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
    read = [each.file for each in timelines if each.file]
    exporter = Exporter(path, f"{name} recording", [*inputs, *read], force)

    def write(file: Path, some: Sequence[Timeline]) -> None:
        sources, segments = zip(*(each.with_recording() for each in some), strict=True)
        with exporter.writing(file, some[0].file) as partial:
            if name == "npz":
                write_npz(partial, sources, segments)
            else:
                with partial.open("wb") as output:
                    output.writelines(csv_blocks(sources[0], segments[0]))

    fits = fit_one_npz(recordings) if name == "npz" else len(recordings) == 1
    if path.suffix and not path.is_dir() and fits:
        write(path, timelines)
        return path
    exporter.use_folder(f".{name}")
    files = [exporter.root / f"{relative_path(each.name)}.{name}" for each in recordings]
    exporter.check(files)
    for file, timeline in zip(files, timelines, strict=True):
        write(file, [timeline])
    return exporter.root
