"""Kinewarp's segments table, as CSV and as JSON."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from kinewarp.core.errors import KinewarpError
from kinewarp.io.label_files.grid import column_name, guarded_table_text
from kinewarp.io.label_files.headings import columns_of
from kinewarp.io.label_files.intervals import rows_of
from kinewarp.io.label_files.names import guarded
from kinewarp.io.label_files.rows import Row
from kinewarp.io.label_files.timeline import Timeline

COLUMNS = ("recording", "start_frame", "stop_frame", "start_s", "stop_s", "label", "score")
_OPTIONAL_COLUMNS = ("repetitions", "best_guess")


def read_entries(entries: Any, path: Path) -> list[Row]:
    """Parsed JSON: a list of objects, whose keys are read as a table's headings."""
    if isinstance(entries, dict):
        entries = entries.get("segments", [entries])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise KinewarpError(f"{path}: holds no segments. Give a list of objects, one a segment.")
    keys = list(dict.fromkeys(key for entry in entries for key in entry))
    names = [column_name(key) for key in keys]
    # Guarded as in CSV, so that one reader serves both.
    cells = [
        (f"{path}, entry {n}", ["" if e.get(key) is None else guarded(str(e[key])) for key in keys])
        for n, e in enumerate(entries, 1)
    ]
    return rows_of(cells, columns_of(names), names, path)


def as_table(timelines: Sequence[Timeline]) -> str:
    """The table as CSV, with text that a spreadsheet would run as a formula made harmless."""
    return guarded_table_text(_lines(timelines))


def as_json(timelines: Sequence[Timeline]) -> str:
    """The table as a list of objects."""
    header, *lines = _lines(timelines)
    entries = [dict(zip(header, line, strict=True)) for line in lines]
    return json.dumps(entries, indent=2, ensure_ascii=False) + "\n"


def _lines(timelines: Sequence[Timeline]) -> Iterator[Sequence[Any]]:
    """The header, then the rows. An optional column is there only if some row fills it."""
    rows = [(each.name, row) for each in timelines for row in each.rows]
    extras = [x for x in _OPTIONAL_COLUMNS if any(getattr(row, x) is not None for _, row in rows)]
    yield (*COLUMNS, *extras)
    for name, row in rows:
        frames = map(int, row.frames) if row.frames else (None, None)
        seconds = (round(float(edge), 6) for edge in row.seconds) if row.seconds else (None, None)
        score = None if row.score is None else float(row.score)
        repetitions = None if row.repetitions is None else int(row.repetitions)
        details = {"repetitions": repetitions, "best_guess": row.best_guess}
        yield (name, *frames, *seconds, row.label, score, *(details[extra] for extra in extras))
