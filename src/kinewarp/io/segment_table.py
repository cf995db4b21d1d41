"""Segments to and from files: the segments table, and other programs' label files."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import PathLike
from kinewarp.io.exporting import BY_SUFFIX, write_timelines
from kinewarp.io.formats import SUFFIXES
from kinewarp.io.label_files import audacity, boris, elan, grid, per_frame, table, webvtt
from kinewarp.io.label_files.rows import Row, match_names, segment_in, timelines_of, warn
from kinewarp.io.text import decode, read_text

_TableReader = Callable[[Iterable[grid.Record], Path], list[Row]]

_TABLES = (
    (boris.is_header, boris.read_boris),
    (table.is_header, table.read_table),
    (per_frame.is_header, per_frame.read_per_frame),
)
_OPENING_BYTES = 60_000
_TEXTS = (".csv", ".tsv", ".txt", ".dat")
_SPREADSHEETS = (".xlsx", ".xls", ".ods")
_USE_THE_PATH = "Use the path below the input folder, without its suffix"
_OWN_SUFFIXES = (".eaf", ".vtt", ".json", ".jsonl")


def format_segments(recordings: Sequence[Recording], segments: Sequence[Sequence[Segment]]) -> str:
    """The table's text. Text that a spreadsheet would run as a formula gets an apostrophe."""
    return table.as_table(timelines_of(recordings, segments))


def write_segments(
    path: PathLike,
    recordings: Sequence[Recording],
    segments: Sequence[Sequence[Segment]],
    *,
    to: str | None = None,
    force: bool = False,
) -> Path:
    """Write the segments of each recording, and return the file or folder written.

    Args:
        to: ``segments``, ``json``, ``elan``, ``audacity``, ``webvtt``, ``frames``, ``summary`` or
            ``clips``. Without it ``.json``, ``.eaf`` and ``.vtt`` decide, and all else is a table.
    """
    name = to or BY_SUFFIX.get(Path(path).suffix.lower(), "segments")
    return write_timelines(Path(path), name, timelines_of(recordings, segments), force=force)


def read_segments(
    path: PathLike, recordings: Sequence[Recording], *, skipped: Sequence[str] = ()
) -> list[list[Segment]]:
    """The segments of each recording, from a label file in any format or a folder of them.

    A row that matches no recording is an error, unless its recording is in ``skipped``.
    """
    rows = read_rows(path)
    names = [recording.name for recording in recordings]
    places = match_names(rows, [*names, *(name for name in skipped if name not in names)])
    excused = {name for name, place in places.items() if place >= len(names)}
    segments: list[list[Segment]] = [[] for _ in recordings]
    for row in (row for row in rows if row.recording not in excused):
        if row.recording not in places:
            remedy = "Name the file after its recording" if row.hints else _USE_THE_PATH
            raise KinewarpError(
                f"{row.place}: no recording is called {row.recording!r}. "
                f"{remedy}: {some_of(names)}."
            )
        segments[places[row.recording]].append(segment_in(recordings[places[row.recording]], row))
    return segments


def is_segment_table(text: str) -> bool:
    """Whether text that could be taken for a recording holds labels."""
    return _find_table(text) is not None or audacity.is_label_track(text)


def holds_labels(path: Path) -> bool:
    """Whether a path is a label file, or a folder of those with no recordings."""
    path, _ = _split_part(path)
    if not path.is_dir():
        return _is_label_file(path)
    files = [p for p in _files_in(path) if p.suffix.lower() in (*SUFFIXES, *_OWN_SUFFIXES)]
    return bool(files) and all(map(_is_label_file, files))


def _is_label_file(path: Path) -> bool:
    suffix = path.suffix.lower()
    if not path.is_file() or suffix in _OWN_SUFFIXES:
        return path.is_file()
    if suffix in _SPREADSHEETS:
        return any(map(_find_table, _sheets(path)))
    if suffix not in _TEXTS:
        return False
    with path.open("rb") as file:
        opening = file.read(_OPENING_BYTES)
    try:
        return is_segment_table(decode(opening, path))
    except KinewarpError:  # no text, or cut within a letter: the reader of recordings will say
        return False


def _files_in(folder: Path) -> list[Path]:
    """Without hidden files, and without JSON, which OpenPose and sensor apps also write."""
    paths = (path for path in sorted(folder.rglob("*")) if path.suffix.lower() != ".json")
    return [p for p in paths if not any(n.startswith(".") for n in p.relative_to(folder).parts)]


def read_rows(source: PathLike) -> list[Row]:
    """``file#name`` takes only one ELAN tier or BORIS subject."""
    path, part = _split_part(Path(source))
    try:
        rows = _folder_rows(path, part) if path.is_dir() else _file_rows(path, part)
    except OSError as error:
        raise KinewarpError(f"{path}: {error.strerror}. Give a segments table.") from None
    parts = list(dict.fromkeys(row.part for row in rows))
    if part is not None and part not in parts:
        raise KinewarpError(f"{path}: has no tier or subject {part!r} with labels. Check its name.")
    if part is None and len(parts) > 1:
        warn(f"{path}: took the labels of {some_of(parts)}. For only one, give {path}#{parts[0]}")
    return [row for row in rows if part in (None, row.part)]


def _split_part(path: Path) -> tuple[Path, str | None]:
    name, _, part = path.name.partition("#")
    if part and name and not path.exists():
        return path.with_name(name), part
    return path, None


def _folder_rows(folder: Path, part: str | None) -> list[Row]:
    rows = []
    if not (paths := list(filter(_is_label_file, _files_in(folder)))):
        raise KinewarpError(f"{folder}: holds no label files. Give a segments table.")
    for path in paths:
        name = path.relative_to(folder).with_suffix("").as_posix()
        rows += [
            replace(row, recording=name) if row.hints and row.recording == path.stem else row
            for row in _file_rows(path, part)
        ]
    return rows


def _file_rows(path: Path, part: str | None) -> list[Row]:
    suffix = path.suffix.lower()
    texts = _sheets(path) if suffix in _SPREADSHEETS else [read_text(path)]
    if suffix == ".eaf":
        return elan.read_elan(texts[0], path, part)
    if suffix == ".vtt":
        return webvtt.read_webvtt(texts[0], path)
    if suffix in (".json", ".jsonl"):
        return table.read_json(texts[0], path)
    tables = [(text, found) for text in texts if (found := _find_table(text))]
    if tables:
        return [
            row
            for text, (reader, header, separator) in tables
            for row in reader(grid.records(text, str(path), header, separator), path)
        ]
    if texts and audacity.may_be_label_track(texts[0], path):
        return audacity.read_audacity(texts[0], path)
    raise KinewarpError(
        f"{path}: is not a segments table. It needs the columns recording and label, with "
        "start_frame and stop_frame or start_s and stop_s."
    )


def _find_table(text: str) -> tuple[_TableReader, int, str] | None:
    for header, separator, names in grid.headers_in(text):
        for is_header, reader in _TABLES:
            if is_header(set(names)):
                return reader, header, separator
    return None


def _sheets(path: Path) -> list[str]:
    from kinewarp.io.tables.spreadsheet import sheets_of  # which imports this module

    return list(sheets_of(path).values())
