"""The segments table, as CSV and as JSON."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from kinewarp.core.errors import KinewarpError
from kinewarp.io.label_files.grid import Record, column_name, table_text
from kinewarp.io.label_files.names import guarded, unguarded
from kinewarp.io.label_files.rows import Row, Span, Timeline, number

COLUMNS = ("recording", "start_frame", "stop_frame", "start_s", "stop_s", "label", "score")


def is_header(names: set[str]) -> bool:
    starts = names & {"start_frame", "start_s"}
    return bool(starts and names & {"recording", "stop_frame", "stop_s"})


def read_table(records: Iterable[Record], path: Path) -> list[Row]:
    return [_row(place, cells, path) for place, cells in records]


def read_json(text: str, path: Path) -> list[Row]:
    """A list of objects with the table's columns or, as 'live' prints them, one a line."""
    try:
        if text.lstrip().startswith("{") and "}\n{" in text.replace("\r", ""):
            entries = [json.loads(line) for line in text.split("\n") if line.strip()]
        else:
            entries = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise KinewarpError(f"{path}: is not JSON ({error}). Export it again.") from None
    if isinstance(entries, dict):
        entries = entries.get("segments", [entries])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise KinewarpError(f"{path}: holds no segments. Give a list of objects, one a segment.")
    records = ((f"{path}, entry {n}", _cells(entry)) for n, entry in enumerate(entries, 1))
    return read_table(records, path)


def _cells(entry: dict[str, Any]) -> dict[str, str]:
    """Guarded as in CSV, so that one reader serves both."""
    filled = ((key, value) for key, value in entry.items() if value is not None)
    return defaultdict(str, {column_name(key): guarded(str(value)) for key, value in filled})


def _row(place: str, cells: dict[str, str], path: Path) -> Row:
    def span(unit: str) -> Span | None:
        start, stop = (
            number(cells[column], column, place, whole=unit == "frame")
            for column in (f"start_{unit}", f"stop_{unit}")
        )
        return None if start is None or stop is None else (start, stop)

    frames, seconds = span("frame"), span("s")
    if frames is None and seconds is None:
        raise KinewarpError(f"{place}: has no start_frame and stop_frame, or start_s and stop_s.")
    repetitions = number(cells["repetitions"], "repetitions", place, whole=True)
    name = cells.get("recording")
    return Row(
        place,
        path.stem if name is None else unguarded(name),
        frames,
        seconds,
        unguarded(cells["label"]) or None,
        number(cells["score"], "score", place),
        None if repetitions is None else int(repetitions),
        hints=(path.stem,) if name is None else (),
    )


def as_table(timelines: Sequence[Timeline]) -> str:
    lines = _lines(timelines)
    return table_text([guarded(c) if isinstance(c, str) else c for c in line] for line in lines)


def as_json(timelines: Sequence[Timeline]) -> str:
    header, *lines = _lines(timelines)
    entries = [dict(zip(header, line, strict=True)) for line in lines]
    return json.dumps(entries, indent=2, ensure_ascii=False) + "\n"


def _lines(timelines: Sequence[Timeline]) -> Iterator[Sequence[Any]]:
    """The header, then the rows. Repetitions get a column only where some segment has them."""
    rows = [row for timeline in timelines for row in timeline.rows]
    width = len(COLUMNS) + any(row.repetitions is not None for row in rows)
    yield (*COLUMNS, "repetitions")[:width]
    for row in rows:
        frames = map(int, row.frames) if row.frames else (None, None)
        seconds = (round(float(edge), 6) for edge in row.seconds) if row.seconds else (None, None)
        score = None if row.score is None else float(row.score)
        repetitions = None if row.repetitions is None else int(row.repetitions)
        yield (row.recording, *frames, *seconds, row.label, score, repetitions)[:width]
