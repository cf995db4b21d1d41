"""Tables with a row for each segment: a start, an end or a duration, and a label.

This reads Kinewarp's segments table, ELAN's text export and the tables that labs make by hand.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.roles import SECONDS_IN
from kinewarp.io.label_files.grid import Grid, is_time, number, thousands_mark
from kinewarp.io.label_files.headings import Columns, columns_of, time_heading
from kinewarp.io.label_files.names import unguarded
from kinewarp.io.label_files.rows import LEAST_DATE, Row, Span
from kinewarp.io.media_names import VIDEO_SUFFIXES, without_suffix

Cells = Sequence[tuple[str, Sequence[str]]]
"""Each row's location in its file, and its cells."""

_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}")
_NAMING = re.compile(r"name|.*_id")
_SHORTEST_BOUTS = 0.1  # seconds
_TIMECODE = re.compile(r"(\d\d:){2}\d\d[:;]\d\d")


def is_table(grid: Grid) -> bool:
    """Whether the header names a start with an end or a duration, and no coordinates."""
    names = grid.names
    if not any(map(time_heading, names)):  # a quick way out for most recordings
        return False
    axes = {word for name in names for word in name.split("_")} & {"x", "y", "z"}
    if "start" not in {meaning[0] for meaning in filter(None, map(time_heading, names))}:
        # A recording, too, may have a time and a duration.
        return bool(columns_of(names).times and columns_of(names).labels and not axes)
    own = {"recording"} <= set(names) and {"start_frame", "start_s"} & set(names)
    return bool(own or (columns_of(names).times and len(axes) < 3))


def read_table(grid: Grid, path: Path) -> list[Row]:
    """The rows of a table with a header."""
    return read_cells(grid, grid.rows(), path)


def read_cells(grid: Grid, cells: Cells, path: Path) -> list[Row]:
    """The rows that cells give under a table's headings."""
    names = grid.names
    columns = columns_of(names)
    timing = (n for edges in columns.times.values() for n in edges.values())
    taken = {*timing, columns.recording, *columns.media, *columns.details.values()}
    rest = [n for n, name in enumerate(names) if name and n not in taken and not time_heading(name)]
    if chosen := grid.chosen_columns():
        columns.labels = {n: grid.headings[n] for n in chosen}
    elif not columns.tiers and any(re.match(r"begin_time_(hh|ss|ms)", name) for name in names):
        # ELAN's export with a column for each tier, whatever the tiers are called.
        columns.labels = {n: grid.headings[n] for n in rest}
        columns.subjects, columns.raters = [], []
    elif not columns.labels and columns.recording is None:
        others = set(rest) - {*columns.subjects, *columns.tiers, *columns.raters}
        worded = [n for n in others if any(row[n] and not is_time(row[n]) for _, row in cells)]
        if len(choices := worded or sorted(others) or columns.tiers) > 1:
            raise KinewarpError(
                f"{grid.source}: {some_of(grid.headings[n] for n in choices)} may each hold the "
                f"labels. Choose one, as in '{path}#{grid.headings[choices[0]]}'."
            )
        columns.labels = dict.fromkeys(choices, "")
    # Under another heading, a column of names or of videos may still tell the recording.
    known = {*columns.labels, *columns.subjects, *columns.tiers, *columns.raters}
    for n in sorted(set(rest) - known):
        if _are_videos(column := [row[n] for _, row in cells]):
            columns.media.append(n)
        elif _NAMING.fullmatch(names[n]) and not any(map(is_time, column)):
            columns.subjects.append(n)
    is_own = columns.recording is not None and "stop_frame" in names
    if not is_own and columns.media and _are_videos([row[columns.media[0]] for _, row in cells]):
        columns.recording = None  # the column of that name is another program's, and names videos
    return rows_of(cells, columns, names, path)


def rows_of(cells: Cells, columns: Columns, names: Sequence[str], path: Path) -> list[Row]:
    """The rows of a table whose columns are known. ``names`` are the columns' names in messages."""
    spans = {unit: _spans(cells, edges, names, unit) for unit, edges in columns.times.items()}
    has_unit = True
    if "" in spans and len(spans) == 1:
        edges = [row[n] for _, row in cells for n in columns.times[""].values()]
        if not (has_unit := not all(re.fullmatch(r"\d*", edge) for edge in edges)):
            spans = {"frame": spans[""]}
    frames = spans.pop("frame", [None] * len(cells))
    seconds = next(iter(spans.values()), [None] * len(cells))
    if "stop_frame" not in names and any(frames):
        frames = _half_open(frames, cells, columns, is_sure=has_unit)
    # A column that numbers the rows tells nothing of their recordings.
    subjects = [n for n in columns.subjects if not _counts_rows([row[n] for _, row in cells])]
    naming = next((n for n in subjects if len({row[n] for _, row in cells}) > 1), None)
    rows = []
    for (location, row), frame_span, second_span in zip(cells, frames, seconds, strict=True):
        if frame_span is None and second_span is None:
            pairs = (
                " and ".join(names[n] for n in each.values()) for each in columns.times.values()
            )
            wanted = ", or ".join(pairs) or "start_s and stop_s"
            raise KinewarpError(f"{location}: has no {wanted}. Complete the row, or delete it.")
        parts = tuple(row[n] for n in (*subjects, *columns.tiers))
        media = tuple(filter(None, (row[n] for n in columns.media)))
        hints: tuple[str, ...] = ()
        if columns.recording is not None:
            name = unguarded(row[columns.recording])
        elif media:
            name, hints = without_suffix(media[0]), (*media, *filter(None, parts))
        else:
            name = path.stem if naming is None else row[naming]
            hints = (path.stem, *filter(None, parts))
        details = {key: row[n] for key, n in columns.details.items()}
        repetitions = number(details.get("repetitions", ""), "repetitions", location, whole=True)
        labels = [(unguarded(row[n]), tier) for n, tier in columns.labels.items()]
        rows += [
            Row(
                location,
                name,
                frame_span,
                second_span,
                label or None,
                number(details.get("score", ""), "score", location),
                None if repetitions is None else int(repetitions),
                unguarded(details.get("best_guess", "")) or None,
                hints=hints,
                is_named=bool(media),
                has_unit=has_unit,
                parts=(*parts, tier) if tier else parts,
                rater="".join(row[n] for n in columns.raters),
            )
            for label, tier in labels or [("", "")]
            if label or not tier
        ]
    return rows


def _spans(
    cells: Cells, edges: dict[str, int], names: Sequence[str], unit: str
) -> list[Span | None]:
    """Each row's start and end in one unit's columns, as frames or seconds."""
    thousands = thousands_mark(row[n] for _, row in cells for n in edges.values())

    def value(location: str, row: Sequence[str], edge: str) -> float | None:
        if edge not in edges:
            return None
        text, name = row[edges[edge]], names[edges[edge]]
        if _TIMECODE.fullmatch(text):
            raise KinewarpError(
                f"{location}: {name} is a timecode ({text}). Export the times as seconds or frames."
            )
        plain = text if ":" in text else text.replace(thousands, "")
        found = None if _DATE.match(text) else number(plain, name, location, whole=unit == "frame")
        if _DATE.match(text) or (found or 0) > LEAST_DATE:
            raise KinewarpError(
                f"{location}: {name} is a date ({text[:40]}). Give the seconds or frames since the "
                "recording began."
            )
        return found and found * (1 if ":" in text else SECONDS_IN.get(unit, 1))

    spans: list[Span | None] = []
    for location, row in cells:
        start, end = value(location, row, "start"), value(location, row, "end")
        if start is not None and end is None:
            duration = value(location, row, "duration")
            end = None if duration is None else start + duration
        spans.append(None if start is None or end is None else (round(start, 9), round(end, 9)))
    lengths = [stop - start for start, stop in filter(None, spans) if stop > start]
    if unit == "ms" and len(lengths) > 1 and max(lengths) < _SHORTEST_BOUTS:
        raise KinewarpError(
            f"{cells[0][0]}: {names[edges['start']]} is in ms by its heading, but then no bout "
            "lasts a tenth of a second. If the times are seconds, head them start_s and stop_s."
        )
    return spans


def _half_open(
    frames: Sequence[Span | None], cells: Cells, columns: Columns, *, is_sure: bool
) -> list[Span | None]:
    """Frames from 0 without their end, where the table shows that it counts otherwise.

    Its ends are included if bouts follow each other at the next number and never at the same one,
    or if its durations say so. Such a table counts from 1 if its first bout starts there.
    """
    spans = list(filter(None, frames))
    edges = columns.times.get("frame") or columns.times[""]
    steps = Counter(after[0] - before[1] for before, after in pairwise(spans))
    are_included = steps[1] > 0.5 * len(spans) - 0.5 and steps[1] > 0 and not steps[0]
    if "end" not in edges:
        are_included = False
    elif "duration" in edges and frames[0]:
        are_included = cells[0][1][edges["duration"]] == f"{frames[0][1] - frames[0][0] + 1:.0f}"
    # Whole seconds often follow each other like this by chance, but not when bouts are long.
    if not are_included or not (is_sure or min(stop - start for start, stop in spans) > 5):
        return list(frames)
    first = int(min(spans)[0] == 1)
    return [span and (span[0] - first, span[1] + 1 - first) for span in frames]


def _are_videos(column: Sequence[str]) -> bool:
    return all(cell.lower().endswith(VIDEO_SUFFIXES) for cell in column)


def _counts_rows(column: Sequence[str]) -> bool:
    return all(map(str.isdigit, column)) and len(set(column)) == len(column) > 1
