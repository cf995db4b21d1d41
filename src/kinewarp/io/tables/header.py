"""The lines above a table's numbers: names, units, groups of columns and a stated rate."""

import re

from kinewarp.core.errors import KinewarpError, counted
from kinewarp.core.roles import Role, role_by_name
from kinewarp.core.vocabulary import split_unit
from kinewarp.io.tables.hands import short_widths
from kinewarp.io.tables.numeric_block import MOST_COLUMNS, Block, counts_columns
from kinewarp.io.text import WHITESPACE

_PLACEHOLDER = re.compile(r"^Unnamed: \d+(_level_\d+)?$")  # pandas' name for no name
_UNIT = re.compile(
    r"|[(\[].*[)\]]|units?|[mcµμun]?[msv]|sec(onds)?|m?g|px|pixels?|deg(rees)?|°[cf]?|rad(ians)?|%"
    r"|-|[µμum]t|a\.?u\.?|(milli|centi)?met(er|re)s?|n(\W?m+)?|w|hz|[hk]?pa|dps|gauss|bpm"
    r"|no_units|local_flux|k?ohms?|\S{1,7}/\(?s\S{0,4}|m\W?s\W{0,2}2|[cm]?m(²|\^?2)",
    re.IGNORECASE,
)
_RATE = re.compile(
    r"(?:(?:sampl(?:e|ing)|update|output|frame|data|measurement)[ _]?(?:rate|frequency)"
    r"|\bfps| at(?= \d+ hz))"
    r"\W{0,6}(?:(?:hz|fps)\W{0,6})?(\d{1,5}(?:\.\d+)?)(?![\d.,]*\s*(?:ms|khz|s\b))",
    re.IGNORECASE,
)
_EPOCH = re.compile(
    r"Epoch Period \(hh:mm:ss\) (\d\d):(\d\d):(\d\d)"
)  # a row of ActiGraph's counts


def names_of(block: Block) -> list[str]:
    """A name for each column, with its unit. They are empty where the table has no header."""
    rows, width = block.header_rows(), block.usual_width
    last = rows[-1] if rows else [""]
    if width < len(last) <= MOST_COLUMNS:
        lacks_label = len(last) == width + 1 and role_by_name(last[-1]) == Role.LABEL
        if lacks_label or {width, width - (not last[-1])} & short_widths(last):
            width = len(last)
    if len(last) == width and counts_columns(last):
        return ["index" * (not last[0])] + [""] * (width - 1)
    names = _joined(list(rows), width)
    if names is None:
        named = sum(map(bool, last))
        if block.separator != WHITESPACE and named > 2:
            raise KinewarpError(
                f"{block.source}: the header has {counted(named, 'name')}, but the rows have "
                f"{counted(width, 'cell')}. Give each column one name, and use a separator that "
                "differs from the decimal mark."
            )
        return [""] * width
    numbers = sum(bool(re.match(r"\W*\d[^a-zA-Z]*$", name[:100])) for name in names)
    if 2 * numbers > width and role_by_name(names[0]) not in (Role.TIME, Role.FRAME):
        raise KinewarpError(
            f"{block.source}: the rows above line {block.line} mix numbers and text. "
            "Give one header row, then plain numbers."
        )
    return names


def stated_rate(block: Block) -> float | None:
    """The rate in a line such as '// Update Rate: 100.0Hz'."""
    text = "\n".join(line[:300] for line in block.above[:-1])
    if (epoch := _EPOCH.search(text)) and any(parts := list(map(int, epoch.groups()))):
        return 1 / (3600 * parts[0] + 60 * parts[1] + parts[2])
    found = _RATE.search(text)
    return float(found[1]) or None if found else None


def with_unit(name: str, unit: str) -> str:
    """A name with a unit in brackets, unless it has one."""
    unit = re.sub(r"[()\[\]]", "", unit)
    return f"{name} ({unit})" if name and unit and not split_unit(name)[1] else name


def row_starting(rows: list[list[str]], *names: str) -> int:
    """The index of the first row that starts with some lower-case names; 0 if there is none."""
    starts = [tuple(cell.lower() for cell in row[: len(names)]) for row in rows]
    return starts.index(names) if names in starts else 0


def padded(row: list[str], width: int) -> list[str]:
    """A row cut or filled to a width."""
    return (row + [""] * width)[:width]


def forward_filled(row: list[str], width: int) -> list[str]:
    """A row in which each name also fills the empty cells after it."""
    cells = padded(row, width)
    for column in range(1, width):
        cells[column] = cells[column] or cells[column - 1]
    return cells


def _joined(rows: list[list[str]], width: int) -> list[str] | None:
    """The names above the numbers, joined with a row of units and with rows that group them."""
    units = [""] * width
    while rows:
        if len(rows) > 1 and _fits(rows[-2], width) and _are_units(rows[-1]):
            units = padded(rows.pop(), width)
        if _fits(rows[-1], width):
            break
        rows.pop()  # a remark between the header and the numbers
    if not rows:
        return None
    names = [_PLACEHOLDER.sub("", name) for name in padded(rows.pop(), width)]
    while rows and _repeats(names) and len(set(rows[-1]) - {""}) > 1 and len(rows[-1]) > width / 2:
        groups = forward_filled([_PLACEHOLDER.sub("", cell) for cell in rows.pop()], width)
        names = [
            name and f"{group} {name}".strip() for group, name in zip(groups, names, strict=True)
        ]
    return list(map(with_unit, names, units))


def _are_units(row: list[str]) -> bool:
    """Whether most cells are known units, and none is an axis."""
    cells = [cell for cell in row if cell]
    known = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
    return 3 * known >= 2 * len(cells) and not {"x", "y"} & {cell.lower() for cell in cells}


def _fits(row: list[str], width: int) -> bool:
    """Whether a row has a cell for each column. The last may go unnamed, as PRECOG's label does."""
    named = sum(map(bool, row))
    return len(row) >= width - (width > 2) and not any(row[width:]) and 2 * named > width - 1


def _repeats(names: list[str]) -> bool:
    named = [name for name in names if name]
    return len(set(named)) < len(named)
