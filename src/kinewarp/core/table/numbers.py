"""Cells become numbers. A cell may hold a whole point, as in PRECOG's files."""

import re
from collections import Counter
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
POINT = re.compile(rf"{_NUMBER}(?: +{_NUMBER}){{1,2}}", re.IGNORECASE)
"""Two or three coordinates in one cell."""

_MISSPELT = re.compile(r"[^\w]*\d[\d.,' ]*[^\w]*")  # '(0.5)' and '1,234.5' are faults, not text
_BRACKETED = re.compile(r"[(\[]([^()\[\]]+[, ][^()\[\]]+)[)\]]")  # '(0.1, 0.2, 0.3)'
_LONGEST_NUMBER = 200


def is_numeric(cell: str) -> bool:
    return len(cell) < _LONGEST_NUMBER and bool(NUMBER.fullmatch(cell) or POINT.fullmatch(cell))


def with_numbers(table: Table) -> Table:
    """The table with numbers in every channel. Columns of words, and empty ones, change role."""
    columns = []
    stems = Counter(tuple(split_axis(column.name)[0]) for column in table.columns)
    for column in table.columns:
        if column.role not in (Role.CHANNEL, Role.CONFIDENCE, Role.TIME, Role.FRAME):
            columns.append(column)
        elif column.role == Role.CHANNEL:
            stem, axis = split_axis(column.name)
            is_axis = axis in words_of(column.name) or (bool(axis) and stems[tuple(stem)] > 1)
            columns += _channels(column, numbers_of(column, table), is_axis)
        else:
            # Only a clock is worth refusing a file for.
            values = numbers_of(column, table, strict=column.role == Role.TIME)
            columns.append(column if values is None else replace(column, values=values[:, 0]))
    return table.with_columns(columns)


def numbers_of(column: Column, table: Table, *, strict: bool = True) -> Array | None:
    """``(rows, 1)`` numbers, ``(rows, 2 or 3)`` where cells hold points, or None for text."""
    if column.is_numeric:
        return column.values[:, None]
    if column.values.dtype.kind != "O":
        return None
    some = Column("", column.values[:: len(column.values) // 50 + 1])
    size = _size(some.texts())
    if size is None:
        return None
    with suppress(TypeError, ValueError, OverflowError):
        text = _plain("\n".join(column.values.tolist()), table.decimal)
        cells = [cell or "nan " * (size or 1) for cell in text.split("\n")]
        if size > 1:
            return np.array(list(map(str.split, cells)), float).reshape(len(column.values), size)
        # Nanoseconds since 1970 have more digits than a float.
        are_whole = all(map(str.isdigit, cells))
        return np.array(cells, np.int64 if are_whole else float).reshape(len(column.values), 1)
    texts = column.texts()
    if table.decimal == ",":  # some cells may be numbers already
        pairs = zip(column.values.tolist(), texts, strict=True)
        texts = [t.replace(".", ",") if isinstance(cell, float) else t for cell, t in pairs]
    size = size or _size(texts)
    if size is None:
        return None
    size = size or 1
    rows = [
        ["nan"] * size if text.lower() in MISSING else _plain(_opened(text), table.decimal).split()
        for text in texts
    ]
    with suppress(ValueError):
        return np.array(rows, float).reshape(len(rows), size)
    if not strict:
        return None
    row = next(row for row, words in enumerate(rows) if not _parses(words, size))
    raise KinewarpError(
        f"{table.source}: {table.place(row)}, column {column.number} has {texts[row][:40]!r} where "
        f"the other rows have {counted(size, 'number')}. Correct it, or leave the cell empty."
    )


def _size(texts: list[str]) -> int | None:
    """How many numbers most cells hold: 0 if all are empty, and None if most are words."""
    filled = [text for text in texts if text.lower() not in MISSING]
    sample = [_opened(text[:_LONGEST_NUMBER]) for text in filled[:: len(filled) // 9 + 1]]
    sizes = sorted(len(text.split()) for text in sample if is_numeric(text))
    if 2 * sum(bool(is_numeric(text) or _MISSPELT.fullmatch(text)) for text in sample) < len(
        sample
    ):
        return None
    return sizes[len(sizes) // 2] if sizes else min(len(sample), 1)


def _opened(text: str) -> str:
    inside = text.endswith((")", "]")) and _BRACKETED.fullmatch(text[:_LONGEST_NUMBER])
    return inside[1].replace(", ", " ").strip() if inside else text


def _plain(text: str, decimal: str) -> str:
    """As ``float`` wants it. It would take '1_2' for twelve."""
    if decimal == ",":
        text = text.replace(".", "?").replace(",", ".")
    return text.replace("−", "-").replace("_", "?")


def _parses(words: list[str], size: int) -> bool:
    try:
        return len(np.array(words, float)) == size
    except ValueError:
        return False


def _channels(column: Column, values: Array | None, is_axis: bool) -> list[Column]:
    """An empty axis of a vector stays a channel: its point was never seen."""
    if values is None:
        return [replace(column, role=Role.TEXT)]
    if values.shape[1] > 1:
        names = coordinate_channels([column.name or f"joint_{column.number}"], values.shape[1])
        return [replace(column, name=n, values=v) for n, v in zip(names, values.T, strict=True)]
    is_empty = np.isnan(values[0, 0]) and np.isnan(values).all() and not is_axis
    return [replace(column, values=values[:, 0], role=Role.EMPTY if is_empty else Role.CHANNEL)]
