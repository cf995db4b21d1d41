"""Tables of events: a time, a label, and a column that says whether a bout starts or stops."""

from dataclasses import replace
from pathlib import Path

from kinewarp.core.errors import KinewarpError
from kinewarp.io.label_files import intervals
from kinewarp.io.label_files.grid import Grid
from kinewarp.io.label_files.headings import CLOCK_HEADING, unit_in
from kinewarp.io.label_files.rows import Row

_STARTS = {"start", "begin", "onset"}
_STOPS = {"stop", "end", "offset"}
_SAMPLE_ROWS = 20  # enough to hold both starts and stops
_MOST_COLUMNS = 8  # a wider table is a recording


def is_table(grid: Grid) -> bool:
    """Whether the table has a clock and a column of starts and stops."""
    return _columns_of(grid) is not None


def read_table(grid: Grid, path: Path) -> list[Row]:
    """A row for each start and the next stop that agrees with it in the naming columns."""
    clock, edge = _columns_of(grid) or (0, 0)
    rows = grid.rows()
    # Columns that differ between a bout's two edges, such as a second clock, do not name it.
    starts, stops = ([row for _, row in rows if row[edge].lower() in s] for s in (_STARTS, _STOPS))
    naming = [
        n
        for n in range(len(grid.headings))
        if n not in (clock, edge) and {row[n] for row in stops} <= {row[n] for row in starts}
    ]
    begun: dict[tuple[str, ...], tuple[str, str]] = {}
    bouts = []
    for location, row in rows:
        key, word = tuple(row[n] for n in naming), row[edge].lower()
        if word in _STARTS and key not in begun:
            begun[key] = location, row[clock]
        elif word in _STOPS and key in begun:
            first, start = begun.pop(key)
            bouts.append((first, [start, row[clock], *key]))
        else:
            raise _unpaired(location)
    for location, _ in begun.values():
        raise _unpaired(location)
    unit = unit_in(grid.names[clock].split("_"))
    headings = (f"start {unit}", f"stop {unit}", *(grid.headings[n] for n in naming))
    paired = replace(grid, headings=headings)
    return intervals.read_cells(paired, bouts, path)


def _columns_of(grid: Grid) -> tuple[int, int] | None:
    """The indices of the clock and of the column of starts and stops."""
    clocks = [n for n, name in enumerate(grid.names) if CLOCK_HEADING.fullmatch(name)]
    if not clocks or len(grid.headings) > _MOST_COLUMNS:
        return None
    rows = grid.rows(_SAMPLE_ROWS)
    for index in range(len(grid.headings)):
        words = {row[index].lower() for _, row in rows}
        if words & _STARTS and words & _STOPS and words <= _STARTS | _STOPS:
            return clocks[0], index
    return None


def _unpaired(location: str) -> KinewarpError:
    return KinewarpError(
        f"{location}: this bout lacks its start or its stop. Add it, or delete it."
    )
