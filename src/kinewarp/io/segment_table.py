"""Segments to and from files: the segments table, and other programs' label files."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from kinewarp.core.errors import KinewarpError, some_of, warn
from kinewarp.core.labels import usual_spellings
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import PathLike
from kinewarp.io.exporting import format_by_suffix, write_timelines
from kinewarp.io.formats import SUFFIXES
from kinewarp.io.label_files import matching, table, time_budget
from kinewarp.io.label_files.detection import is_label_file, read_label_file
from kinewarp.io.label_files.rows import DurationOf, NoLabelsError, Row
from kinewarp.io.label_files.timeline import timelines_of
from kinewarp.io.media_names import NameIndex
from kinewarp.io.options import ReadOptions
from kinewarp.io.output import without_exports

Background = str | int | Sequence[str | int] | None

_TRIM = "#trim"


def format_segments(recordings: Sequence[Recording], segments: Sequence[Sequence[Segment]]) -> str:
    """The table's text. Text that a spreadsheet would run as a formula gets an apostrophe."""
    return table.as_table(timelines_of(recordings, segments))


def write_segments(
    path: PathLike,
    recordings: Sequence[Recording],
    segments: Sequence[Sequence[Segment]],
    *,
    to: str | None = None,
    bin_seconds: float | None = None,
    force: bool = False,
) -> Path:
    """Write the segments of each recording, and return the file or folder written.

    Args:
        to: ``segments``, ``json``, ``elan``, ``boris``, ``audacity``, ``webvtt``, ``frames``,
            ``onehot``, ``summary``, ``transitions``, ``png``, ``svg`` or ``clips``. Without it the
            suffix decides, and ``.csv`` or an unknown one gives the segments table.
        bin_seconds: For a ``summary`` over time, the length of each bin.
    """
    name = to or format_by_suffix(Path(path))
    timelines = timelines_of(recordings, segments)
    return write_timelines(Path(path), name, timelines, bin_seconds=bin_seconds, force=force)


def summarise(
    recordings: Sequence[Recording],
    segments: Sequence[Sequence[Segment]],
    *,
    bin_seconds: float | None = None,
) -> Any:
    """The time budget, as a pandas data frame with a row for each recording and label.

    It has the count of bouts, their durations, the share of tracked time, the latency to the
    first bout and the repetitions. ``bin_seconds`` gives the same for each bin of time.
    """
    return _data_frame(time_budget.budget_lines(timelines_of(recordings, segments), bin_seconds))


def transitions(recordings: Sequence[Recording], segments: Sequence[Sequence[Segment]]) -> Any:
    """How often each label follows each label in each recording, as a pandas data frame."""
    return _data_frame(time_budget.transition_lines(timelines_of(recordings, segments)))


def _data_frame(lines: time_budget.Lines) -> Any:
    import pandas as pd

    header, *rows = lines
    filled = [[float("nan") if cell is None else cell for cell in row] for row in rows]
    return pd.DataFrame(filled, columns=header)


def read_segments(
    path: PathLike,
    recordings: Sequence[Recording],
    *,
    skipped: Sequence[str] = (),
    background: Background = None,
) -> list[list[Segment]]:
    """The segments of each recording, from a label file in any format or a folder of them.

    Args:
        path: ``file#name`` takes only one rater, tier, subject or observation. A last
            ``#trim`` leaves out what lies past the end of a recording, which is otherwise an error.
        skipped: Recordings that are known but not given. A segments table's rows for any other
            recording are an error; other programs' labels for one give a warning.
        background: The label, or labels, that mean no action. Their rows are left out.
    """
    rows = read_rows(path, background=background, duration_of=durations_of(recordings))
    return match_segments(rows, recordings, path, skipped=skipped)


def durations_of(recordings: Sequence[Recording]) -> DurationOf:
    """A function that gives the seconds of the recording that a video's name means."""
    index = NameIndex(recording.name for recording in recordings)
    return lambda name: recordings[at[0]].duration if len(at := index.matches(name)) == 1 else None


def match_segments(
    rows: Sequence[Row],
    recordings: Sequence[Recording],
    source: PathLike,
    *,
    skipped: Sequence[str] = (),
    is_selection: bool = False,
) -> list[list[Segment]]:
    """The rows as segments of each recording.

    Args:
        is_selection: Whether the recordings were picked one by one, so that rows for others are
            to be expected.
    """
    given = [recording.name for recording in recordings]
    names = [(each.name, *filter(None, [each.path and _located(each)])) for each in recordings]
    groups, strays = matching.group_rows(rows, names + [(n,) for n in skipped if n not in given])
    if strays and (not any(groups) or not (is_selection or strays[0].hints)):
        remedy = "Name the file after its recording"
        if strays[0].is_named or not strays[0].hints:
            remedy = "Use the path below the input folder, without its suffix"
        raise KinewarpError(
            f"{strays[0].location}: no recording is called {strays[0].recording!r}. "
            f"{remedy}: {some_of(given)}."
        )
    if strays:
        others = some_of(dict.fromkeys(row.recording for row in strays), 4)
        warn(f"{source}: left out the labels of recordings that are not among the inputs: {others}")
    groups = groups[: len(recordings)]
    groups = matching.with_units(groups, [(len(each), each.duration) for each in recordings])
    matching.check_raters(groups, source)
    segments_in = partial(matching.segments_in, trim=str(source).endswith(_TRIM))
    return list(map(segments_in, recordings, groups))


def _located(recording: Recording) -> str:
    """A recording's name below the folders that hold its file, which tell equal names apart."""
    folder = Path(str(recording.path)).absolute().parent
    return f"{folder.as_posix()}/{recording.name.rpartition('/')[2]}"


def holds_labels(path: Path) -> bool:
    """Whether a path is a label file, or a folder of those with no recordings."""
    path, choice = split_choice(path)
    if choice or not path.is_dir():
        return bool(choice) or is_label_file(path)
    has_labels = False
    for file in _files_in(path):
        if is_label_file(file):
            has_labels = True
        elif file.suffix.lower() in SUFFIXES:
            return False
    return has_labels


def read_rows(
    source: PathLike, *, background: Background = None, duration_of: DurationOf = lambda _: None
) -> list[Row]:
    """The rows of a label file or a folder of them, with one spelling for each label."""
    path, choice = split_choice(Path(str(source).removesuffix(_TRIM)))
    chosen = list(dict.fromkeys([choice, *choice.split("#")])) if choice else []
    try:
        if path.is_dir():
            rows = _folder_rows(path, lambda file: read_label_file(file, chosen, duration_of))
        else:
            rows = read_label_file(path, chosen, duration_of)
    except OSError as error:
        raise KinewarpError(f"{path}: {error.strerror}. Give a label file.") from None
    if choice:
        rows = _chosen_rows(rows, choice, path)
    is_background = ReadOptions(background=background).is_background
    usual = usual_spellings(row.label for row in rows if not row.is_copy)
    dropped = set(filter(is_background, usual))
    return [
        row
        if usual.get(row.label, row.label) == row.label
        else replace(row, label=usual[row.label])
        for row in rows
        if row.label not in dropped
    ]


def split_choice(path: Path) -> tuple[Path, str]:
    """``file#name`` as the file and the name. A file whose own name has a ``#`` stays whole."""
    text = str(path)
    cuts = (n for n, letter in enumerate(text) if letter == "#" and Path(text[:n]).exists())
    cut = None if path.exists() else next((n for n in cuts if n), None)
    return (path, "") if cut is None else (Path(text[:cut]), text[cut + 1 :])


def label_files(source: Path) -> list[Path]:
    """The files that reading a label file or folder opens."""
    path, _ = split_choice(source)
    if not path.is_dir():
        return [path]
    return without_exports([f for f in _files_in(path) if is_label_file(f, is_expected=True)], path)


def _chosen_rows(rows: Sequence[Row], choice: str, path: Path) -> list[Row]:
    """The rows of ``rater#tier``, or of ``tier#tier``. A name may itself have a ``#``."""
    keys = list(dict.fromkeys((row.rater, *row.parts) for row in rows))
    known = {name.casefold() for key in keys for name in key}
    wanted = {choice.casefold()} & known or set(choice.casefold().split("#"))
    if not wanted <= known:
        names = dict.fromkeys(name for key in keys for name in key if name)
        raise KinewarpError(
            f"{path}: has no rater, tier or subject {choice!r} with labels. "
            + (f"Choose from {some_of(names, 20)}." if names else "Leave out the #.")
        )
    # Names of one kind are alternatives, so the best rows have one of each kind that is asked for.
    hits = {key: len(wanted & {name.casefold() for name in key}) for key in keys}
    most = max(hits.values())
    return [row for row in rows if hits[row.rater, *row.parts] == most]


def _files_in(folder: Path) -> list[Path]:
    paths = sorted(folder.rglob("*"))
    return [p for p in paths if not any(n.startswith(".") for n in p.relative_to(folder).parts)]


def _folder_rows(folder: Path, read: Callable[[Path], list[Row]]) -> list[Row]:
    """A file that names no recording is for the one at its own path below the folder."""
    if not (paths := label_files(folder)):
        raise NoLabelsError(f"{folder}: holds no label files. Give a segments table.")
    rows = []
    for path in paths:
        below = path.relative_to(folder)
        below = below.with_suffix("") if path.suffix.lower() == ".gz" else below
        renamed = {below.stem: below.with_suffix("").as_posix()}
        rows += [
            replace(
                row,
                recording=renamed.get(row.recording, row.recording) if row.hints else row.recording,
                hints=tuple(renamed.get(hint, hint) for hint in row.hints),
                is_named=row.is_named or len(paths) > 1,
                rater=row.rater or below.parts[0],
            )
            for row in read(path)
        ]
    return rows
