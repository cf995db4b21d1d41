"""Telling a label file's format, and a label file from a recording."""

import gzip
import json
import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from kinewarp.core.errors import MALFORMED, KinewarpError, as_user_error
from kinewarp.io.label_files import (
    audacity,
    boris,
    boris_project,
    caltech,
    elan,
    events,
    headerless,
    intervals,
    label_studio,
    per_frame,
    table,
    webvtt,
)
from kinewarp.io.label_files.grid import grids_in
from kinewarp.io.label_files.rows import DurationOf, NoLabelsError, Row, without_points
from kinewarp.io.text import decode, read_text

LABEL_SUFFIXES = (".eaf", ".vtt", ".boris", ".annot", ".jsonl")
"""The suffixes that only label files have."""

_TEXTS = (".csv", ".tsv", ".txt", ".dat", ".lab")
_BINARY_TABLES = (".xlsx", ".xls", ".ods", ".parquet")
_OPENING_BYTES = 60_000  # that tell a text file's kind; BORIS's header may lie halfway in
_OPENING_ROWS = 100  # of a Parquet table, which tell its kind
_JSON_START = re.compile(r'\s*\[?\s*\{\s*"[^"]*"\s*:')
_JSON_KEYS = ('"start', '"onset"', '"begin', '"segments"', '"annotations"', '"behaviors_conf"')
_RESULT_HEADINGS = (
    {"recording", "label", "count", "total_s"},
    {"recording", "from", "to", "count", "probability"},
)


def read_label_file(path: Path, chosen: Sequence[str], duration_of: DurationOf) -> list[Row]:
    """The rows of one file in any format. ``chosen`` are the tiers or raters asked for."""
    suffix = path.suffix.lower()
    if suffix == ".gz" and not path.stem.lower().endswith(".gz"):
        return _packed_rows(path, chosen, duration_of)
    texts = _tables_as_text(path) if suffix in _BINARY_TABLES else [read_text(path)]
    if suffix == ".eaf":
        rows = elan.read_elan(texts[0], path, chosen)
    elif suffix == ".vtt":
        rows = webvtt.read_webvtt(texts[0], path)
    elif suffix in (".json", ".jsonl", ".boris"):
        rows = _json_rows(texts[0], path, chosen)
    elif any(map(_is_result, texts)):
        raise KinewarpError(f"{path}: is a summary, which has no segments. Give their table.")
    else:
        reader_of = partial(_reader_of, path=path, chosen=chosen, duration_of=duration_of)
        readers = list(filter(None, map(reader_of, texts)))
        readers = readers or list(filter(None, (reader_of(t, is_expected=True) for t in texts)))
        if not readers and (suffix != ".txt" or texts[0].strip()):  # Audacity's may be empty
            raise NoLabelsError(
                f"{path}: is not a table of labels. It needs a start, an end or a duration, and a "
                "label, under headings such as start_s, stop_s and label. If it has a row for each "
                "frame, choose the column of labels with FILE#HEADING."
            )
        rows = [row for reader in readers for row in reader()]
    return without_points(rows, path)


def is_label_text(text: str) -> bool:
    """Whether a text's opening holds labels, or a summary of labels, and so is no recording."""
    return _is_result(text) or _reader_of(text, Path()) is not None


def is_label_file(path: Path, *, is_expected: bool = False) -> bool:
    """Whether a file holds labels. If that ``is_expected``, a doubtful table counts too."""
    is_packed = path.suffix.lower() == ".gz"
    suffix = (Path(path.stem) if is_packed else path).suffix.lower()
    if not path.is_file() or suffix in LABEL_SUFFIXES:
        return path.is_file()
    if suffix not in (*_TEXTS, ".json", *(() if is_packed else _BINARY_TABLES)):
        return False
    try:
        with gzip.open(path) if is_packed else path.open("rb") as file:
            opening = file.read(_OPENING_BYTES)
        whole_lines = opening if len(opening) < _OPENING_BYTES else opening.rpartition(b"\n")[0]
        if suffix == ".json":  # it may be one long line, and its keys are ASCII in any encoding
            return _has_json_keys(opening.replace(b"\0", b"").decode("ascii", "ignore"))
        is_binary = suffix in _BINARY_TABLES
        texts = _tables_as_text(path, _OPENING_ROWS) if is_binary else [_decoded(whole_lines, path)]
    except (KinewarpError, gzip.BadGzipFile, EOFError, zlib.error):
        return False  # it is no text: the reader of recordings will say so
    return any(
        not _is_result(text) and _reader_of(text, path, is_expected=is_expected) for text in texts
    )


def _decoded(opening: bytes, path: Path) -> str:
    """In UTF-16, a line break has a second byte."""
    return decode(opening[: len(opening) // 2 * 2] if b"\0" in opening else opening, path)


def _reader_of(
    text: str,
    path: Path,
    chosen: Sequence[str] = (),
    duration_of: DurationOf = lambda _: None,
    *,
    is_expected: bool = False,
) -> Callable[[], list[Row]] | None:
    """The function that reads a text's labels; None if it has none."""
    if caltech.is_annotation_file(text):
        return partial(caltech.read_caltech, text, path, is_chosen=bool(chosen))
    if _JSON_START.match(text) and _has_json_keys(text):
        return partial(_json_rows, text, path, chosen)
    if audacity.is_label_track(text) and (
        is_expected or audacity.has_consecutive_spans(text) or headerless.is_clear(text)
    ):
        return partial(audacity.read_audacity, text, path)
    for grid in grids_in(text, str(path), chosen):
        if boris.is_table(grid):
            return partial(boris.read_table, grid, path, duration_of)
        if intervals.is_table(grid):
            return partial(intervals.read_table, grid, path)
        if events.is_table(grid):
            return partial(events.read_table, grid, path)
        if per_frame.is_table(grid):
            return partial(per_frame.read_table, grid, path)
    if is_expected and (column := per_frame.lone_column(text, str(path))):
        return partial(per_frame.read_table, column, path)
    if found := headerless.find_table(text, str(path), is_expected=is_expected):
        return partial(headerless.read_table, found, path)
    return None


def _is_result(text: str) -> bool:
    """Whether the text is a time budget or a table of transitions, even if it was saved again."""
    return "count" in text[:2000].lower() and any(
        headings <= set(grid.names) for grid in grids_in(text, "") for headings in _RESULT_HEADINGS
    )


def _parsed(text: str, path: Path) -> Any:
    """One JSON document or, as 'live' prints them, one on each line."""
    with as_user_error(f"{path}: is not JSON (<cause>). Export it again.", *MALFORMED):
        if text.lstrip().startswith("{") and "}\n{" in text.replace("\r", ""):
            return [json.loads(line) for line in text.split("\n") if line.strip()]
        return json.loads(text)


def _has_json_keys(text: str) -> bool:
    opening = text[:_OPENING_BYTES].strip().lower()
    return opening == "[]" or any(key in opening for key in _JSON_KEYS)


def _json_rows(text: str, path: Path, chosen: Sequence[str]) -> list[Row]:
    document = _parsed(text, path)
    if boris_project.is_project(document):
        return boris_project.read_project(document, path, chosen)
    if label_studio.is_export(document):
        return label_studio.read_label_studio(document, path)
    return table.read_entries(document, path)


def _packed_rows(path: Path, chosen: Sequence[str], duration_of: DurationOf) -> list[Row]:
    from kinewarp.io.gzip_files import unpacked  # which imports this module

    with unpacked(path, path.stem) as inner:
        rows = read_label_file(inner, chosen, duration_of)
    return [replace(row, location=row.location.replace(str(inner), str(path))) for row in rows]


def _tables_as_text(path: Path, most_rows: int | None = None) -> list[str]:
    """Each sheet of a workbook, or the first rows of a Parquet table, as delimited text."""
    from kinewarp.io.tables.parquet import parquet_frame  # these import this module
    from kinewarp.io.tables.spreadsheet import sheets_of

    if path.suffix.lower() == ".parquet":
        return [parquet_frame(path, most_rows).to_csv(index=False)]
    return list(sheets_of(path).values())
