"""Parsing cells as numbers. A cell may hold a whole point, as in PRECOG's files."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from kinewarp.core.errors import KinewarpError, counted
from kinewarp.core.layout import coordinate_channels
from kinewarp.core.roles import Role
from kinewarp.core.table.columns import MISSING, Column, Table
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import split_axis, words_of

_NUMBER = r"[-+−]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+−]?\d+)?|inf|infinity|nan)"
NUMBER = re.compile(_NUMBER, re.IGNORECASE)

_POINT = re.compile(rf"{_NUMBER}(?: +{_NUMBER}){{0,2}}", re.IGNORECASE)
_BRACKETED = re.compile(r"[(\[]([^()\[\]]+[, ][^()\[\]]+)[)\]]")  # '(0.1, 0.2, 0.3)'
_MISSPELT = re.compile(r"[^\w]*\d[\d.,'\s]*[^\w]*")  # '(0.5)' and '1,234.5' are faults, not text
_MICROSOFT_NAN = re.compile(r"-?nan\(\w*\)|-?1\.#\w+", re.IGNORECASE)  # '-nan(ind)', '1.#QNAN'
_UNTRACKED = re.compile(r"not.?tracked|none|false", re.IGNORECASE)
_LONGEST_NUMBER = 200  # characters, which bounds the time of the patterns


def parse_number(cell: str, decimal: str | None = None) -> float:
    """A cell's number, or NaN if it is marked as missing. Other text raises ValueError.

    ``decimal`` is the decimal mark. By default a point and a comma both are.

    >>> parse_number("−1,5"), parse_number("n/a")
    (-1.5, nan)
    """
    text = cell.strip().strip('"')
    if text.lower() in MISSING or _MICROSOFT_NAN.fullmatch(text):
        return np.nan
    return float(_for_float(text, decimal))


def is_numeric(cell: str) -> bool:
    """Whether a cell holds a number, or the two or three numbers of a point."""
    return len(cell) < _LONGEST_NUMBER and bool(_POINT.fullmatch(_unbracketed(cell)))


def cell_size(cells: Iterable[str]) -> int | None:
    """How many numbers most cells hold: 0 if all are empty, and None if most are words."""
    filled = [cell[:_LONGEST_NUMBER] for cell in cells if cell.lower() not in MISSING]
    sample = filled[:: len(filled) // 9 + 1]
    sizes = sorted(len(_unbracketed(cell).split()) for cell in sample if is_numeric(cell))
    if 2 * sum(bool(is_numeric(cell) or _MISSPELT.fullmatch(cell)) for cell in sample) < len(
        sample
    ):
        return None
    return sizes[len(sizes) // 2] if sizes else min(len(sample), 1)


def parse_column(column: Column, size: int, decimal: str) -> tuple[Array, Array]:
    """``(rows, size)`` numbers, and ``(rows,)`` flags for the unreadable cells, which give NaN.

    A confidence may be a word, such as Tracked (1) or NotTracked (0).
    """
    cells, faults = column.values, np.zeros(len(column.values), bool)
    if column.is_numeric and size == 1:
        is_whole = cells.dtype.kind in "iu"  # differences of these must not wrap round
        return (cells.astype(np.int64, copy=False) if is_whole else cells)[:, None], faults
    with suppress(TypeError, ValueError):  # all the cells at once
        lines = _for_float("\n".join(cells.tolist()), decimal).split("\n")
        return np.array(list(map(str.split, lines)), float).reshape(len(cells), size), faults
    values = np.full((len(cells), size), np.nan)
    for row, cell in enumerate(cells.tolist()):
        if column.role == Role.CONFIDENCE and isinstance(cell, str) and cell[:1].isalpha():
            values[row] = not _UNTRACKED.fullmatch(cell.strip())
            continue
        try:
            values[row] = _cell_numbers(cell, size, decimal)
        except (TypeError, ValueError, OverflowError):
            faults[row] = True
    return values, faults


def with_numbers(table: Table, *, strict: bool = True) -> Table:
    """The table with numbers in every channel. Columns of words, and empty ones, change role.

    An unreadable cell in a channel or a clock is an error if ``strict``, and otherwise NaN.
    """
    columns = []
    stems = Counter(tuple(split_axis(column.name)[0]) for column in table.columns)
    for column in table.columns:
        if column.role not in (Role.CHANNEL, Role.CONFIDENCE, Role.TIME, Role.FRAME):
            columns.append(column)
        elif (size := _size_of(column)) is None:
            columns.append(
                replace(column, role=Role.TEXT) if column.role == Role.CHANNEL else column
            )
        else:
            values, faults = parse_column(column, size, table.decimal)
            if strict and column.role in (Role.CHANNEL, Role.TIME) and faults.any():
                row = int(faults.argmax())
                raise KinewarpError(
                    f"{table.source}: {table.location(row)}, column {column.number} has "
                    f"{str(column.values[row]).strip()[:40]!r} where the other rows have "
                    f"{counted(size, 'number')}. Correct it, or leave the cell empty."
                )
            columns += _numeric_columns(column, values, stems)
    return table.with_columns(columns)


def _size_of(column: Column) -> int | None:
    if column.values.dtype.kind in "iufb" or column.role == Role.CONFIDENCE:
        return 1
    if column.values.dtype.kind != "O":
        return None
    size = cell_size(
        column.at(np.arange(0, len(column.values), len(column.values) // 50 + 1)).texts()
    )
    size = cell_size(column.codes[1]) if size == 0 else size  # the few that are filled
    return size if size is None else max(size, 1)


def _cell_numbers(cell: object, size: int, decimal: str) -> list[float]:
    if cell is None or cell != cell or (isinstance(cell, str) and cell.strip().lower() in MISSING):
        return [np.nan] * size
    if isinstance(cell, str):
        numbers = [parse_number(word, decimal) for word in _unbracketed(cell.strip()).split()]
    else:
        numbers = [float(cell)]  # type: ignore[arg-type]
    if len(numbers) != size:
        raise ValueError(cell)
    return numbers


def _unbracketed(cell: str) -> str:
    inside = cell.endswith((")", "]")) and _BRACKETED.fullmatch(cell[:_LONGEST_NUMBER])
    return inside[1].replace(", ", " ").strip() if inside else cell


def _for_float(text: str, decimal: str | None) -> str:
    """Text as ``float`` takes it. The wrong decimal mark, or an underscore, must fail there."""
    if decimal == ",":
        text = text.replace(".", "?")
    if decimal != ".":
        text = text.replace(",", ".")
    return text.replace("−", "-").replace("_", "?")


def _numeric_columns(
    column: Column, values: Array, stems: Counter[tuple[str, ...]]
) -> list[Column]:
    """A column for each coordinate. An empty axis stays a channel: its point was never seen."""
    if column.role != Role.CHANNEL:
        return [replace(column, values=values[:, 0])]
    if values.shape[1] > 1:
        names = coordinate_channels([column.name or f"joint_{column.number}"], values.shape[1])
        return [replace(column, name=n, values=v) for n, v in zip(names, values.T, strict=True)]
    stem, axis = split_axis(column.name)
    is_axis = axis in words_of(column.name) or (bool(axis) and stems[tuple(stem)] > 1)
    is_empty = not is_axis and np.isnan(values[0, 0]) and np.isnan(values).all()
    return [replace(column, values=values[:, 0], role=Role.EMPTY if is_empty else Role.CHANNEL)]
