"""Tables of segments with no header, such as ELAN's text export: the values tell the columns."""

import re
from collections.abc import Sequence
from itertools import dropwhile, pairwise
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.typing import Array
from kinewarp.io.label_files.grid import Grid, is_time, lines_of, number, separator_of
from kinewarp.io.label_files.headings import Columns
from kinewarp.io.label_files.intervals import Cells, rows_of
from kinewarp.io.label_files.rows import Row
from kinewarp.io.media_names import without_suffix

_SAMPLE_ROWS = 40  # from which the columns' roles are judged
_STAMP = re.compile(r"\d+([-/.:])\d+\1\d+")  # a date or a timecode
_MOST_COLUMNS = 20  # ELAN's export with every time format has 17


def find_table(text: str, source: str, *, is_expected: bool) -> Grid | None:
    """The table, if the text is one.

    Args:
        is_expected: Whether the user gave the file as labels. If not, it must also be unlike a
            recording: it has words for labels, and bouts that mostly follow one another.
    """
    lines = [line for line in lines_of(text[:20_000]) if re.search(r"\d[,;|\s\"]+\d", line)]
    if not lines:
        return None
    grid = Grid(text, source, separator_of(lines[len(lines) // 2]))
    cells = _from_first_row(grid.rows(_SAMPLE_ROWS))
    if len(cells) > 1 and not text.endswith(("\n", "\r")):
        cells = cells[:-1]  # the text may be only a file's opening
    found = _columns_of(cells) if cells and len(cells[0][1]) <= _MOST_COLUMNS else None
    return grid if found and (is_expected or found[1]) else None


def is_clear(text: str) -> bool:
    """Whether the text is a table of segments even if the user did not say so."""
    return find_table(text, "", is_expected=False) is not None


def read_table(grid: Grid, path: Path) -> list[Row]:
    """The rows of a table that ``find_table`` found."""
    cells = _from_first_row(grid.rows())
    found = _columns_of(cells[:_SAMPLE_ROWS])
    if found is None:
        raise KinewarpError(f"{grid.source}: has no header, and no clear start and end. Add one.")
    return rows_of(cells, found[0], [f"column {n + 1}" for n in range(len(cells[0][1]))], path)


def _from_first_row(cells: Cells) -> Cells:
    """Without the titles above the table. A row with a faulty time is as wide as the others."""
    width = len(cells[-1][1]) if cells else 0

    def is_title(row: tuple[str, Sequence[str]]) -> bool:
        times = sum(map(is_time, row[1]))
        return times == 0 or (times == 1 and not row[1][width - 1])

    return list(dropwhile(is_title, cells))


def _columns_of(cells: Cells) -> tuple[Columns, bool] | None:
    """The columns' roles, and whether the table can hardly be anything but labels."""
    table = list(zip(*(row for _, row in cells), strict=True))
    times = {n: values for n, column in enumerate(table) if (values := _times(column)) is not None}
    texts = [n for n, column in enumerate(table) if n not in times and any(column)]
    repeats = _restated_columns(times)
    distinct = {n: values for n, values in times.items() if n not in repeats}
    pairs = list(pairwise(distinct))
    ends = [(a, b) for a, b in pairs if np.mean(distinct[b] > distinct[a]) > 0.8]
    if not pairs or not (ends or np.mean(distinct[pairs[0][1]] > 0) > 0.8):
        return None
    if sum(set(values) <= {0, 1} for values in times.values()) > 1 and len(cells) > 2:
        return None  # 0/1 columns

    def share_in_sequence(pair: tuple[int, int]) -> float:
        start, end = distinct[pair[0]], distinct[pair[1]] + (0 if ends else distinct[pair[0]])
        follows = (start[1:] >= end[:-1] - 1e-6) | (start[1:] < start[:-1])  # or a new tier begins
        return float(follows.mean()) if len(follows) else 1.0

    first, second = max(ends, key=share_in_sequence) if ends else pairs[0]
    columns = Columns({"": {"start": first, "end" if ends else "duration": second}})
    others = [n for n in distinct if n not in (first, second)]
    others = [n for n in others if not _agree(distinct[n], distinct[second] - distinct[first])]
    columns.media = [n for n in texts if all(cell != without_suffix(cell) for cell in table[n])]
    words = [n for n in texts if n not in columns.media and not _STAMP.match(table[n][0])]
    # ELAN writes the tier, the participant (often empty), the times, and then the annotation.
    is_elan = bool(repeats) or len(distinct) - len(others) > 2 or not all(map(any, table[:first]))
    after = [n for n in words + others * is_elan if n > second]
    choices = after or words[::-1] or others[::-1]
    columns.labels = dict.fromkeys(choices[:1], "")
    before = [n for n in (*words, *others) if n < first and n not in columns.labels]
    columns.tiers, columns.subjects = (before, []) if is_elan else ([], before)
    if is_elan and words and first > 1 and all(map(str.isdigit, table[first])):
        columns.times = {"ms": columns.times[""]}
    labels = table[choices[0]] if choices else ()
    # A recording's rows overlap if they are read as spans, and its label seldom changes.
    is_sequence = share_in_sequence((first, second)) >= 0.5
    is_varied = 4 * sum(one != other for one, other in pairwise(labels)) >= len(labels)
    fractional = sum(bool(np.nansum(distinct[n] % 1)) for n in others)  # one may be a score
    if fractional > bool(words) or not (is_sequence or (words and is_varied)):
        return None
    if not ends and len(set(np.diff(distinct[first]).round(3))) == 1 and len(cells) > 3:
        return None  # the start is a recording's even clock
    return columns, bool(words) and not others and is_sequence and (bool(ends) or is_varied)


def _times(column: Sequence[str]) -> Array | None:
    """A column's numbers or clock times, or None if it is not mostly such."""
    filled = [cell for cell in column if is_time(cell)]
    if 2 * len(filled) <= len(column):
        return None
    try:
        return np.array([number(c, "", "") if is_time(c) else None for c in column], float)
    except KinewarpError:
        return None


def _restated_columns(times: dict[int, Array]) -> set[int]:
    """Columns that restate the one before in another format, as ELAN's do."""
    return {
        after
        for before, after in pairwise(times)
        if times[before].any()
        and (_agree(times[after], times[before]) or _agree(times[after] / 1000, times[before]))
    }


def _agree(first: Array, second: Array) -> bool:
    return bool(np.allclose(first, second, rtol=0, atol=0.002))
