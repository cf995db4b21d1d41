"""A table: its columns, what each is for, and where its rows came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from kinewarp.core.roles import Role, roles_of
from kinewarp.core.typing import Array

_OPENING = 10_000
_SPREADSHEET_ERRORS = "#n/a #div/0! #value! #ref! #num! #name?"
MISSING = frozenset({"", *f"- ? na n/a nan -nan nat <na> null none {_SPREADSHEET_ERRORS}".split()})
"""What a cell without a value holds, in lower case."""


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers, dates or cells as written. ``number`` is its place in the source, from 1."""

    name: str
    values: Array
    role: Role = Role.CHANNEL
    number: int = 0

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype.kind in "iuf"

    def texts(self) -> list[str]:
        return list(map(_text, self.values.tolist()))

    def starts(self) -> Array:
        """The row where each run of one value starts."""
        values = self.values
        starts = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))
        empty = (firsts := values[starts]) != firsts  # NaN differs from itself
        return starts[np.concatenate([[True], ~(empty[1:] & empty[:-1])])]

    @cached_property
    def codes(self) -> tuple[Array, list[str]]:
        """Each row's place among the distinct values, and those as text in order of appearance."""
        starts = self.starts()
        cells = self.values[starts].tolist()
        texts = {cell: _text(cell) for cell in dict.fromkeys(cells)}
        places = {text: place for place, text in enumerate(dict.fromkeys(texts.values()))}
        numbers = {cell: places[text] for cell, text in texts.items()}
        codes = np.fromiter(map(numbers.__getitem__, cells), int, len(cells))
        return codes.repeat(np.diff(starts, append=len(self.values))), list(places)

    @cached_property
    def opening(self) -> "Column":
        """Enough rows to judge a column by."""
        return replace(self, values=self.values[:_OPENING])

    @property
    def takes_turns(self) -> bool:
        """Whether a few values alternate from row to row."""
        rows = self.opening
        return len(rows.starts()) - 1 > len(rows.values) / 2 >= len(rows.codes[1])

    def at(self, rows: Array) -> "Column":
        """The values in ``rows``, and an empty cell for each -1."""
        absent = rows < 0
        values = self.values[rows]
        if absent.any():
            kind = values.dtype.kind
            values = values.astype(float if kind in "iub" else values.dtype, copy=False)
            values[absent] = None
        return replace(self, values=values)

    def is_stated(self) -> Array:
        if self.values.dtype.kind != "O":
            return self.values == self.values
        codes, texts = self.codes
        return np.array([text.lower() not in MISSING for text in texts])[codes]


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length.

    Attributes:
        source: What messages call it.
        lines: Each row's line in the file; None for a data frame or an array.
        decimal: The decimal mark of numbers that are still text.
        fps: The rate that the source states.
    """

    source: str
    columns: list[Column]
    lines: Array | None = None
    decimal: str = "."
    fps: float | None = None
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.columns[0].values)

    @property
    def has_header(self) -> bool:
        return any(column.name for column in self.columns)

    def having(self, *roles: Role) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def place(self, row: int) -> str:
        return f"row {row}" if self.lines is None else f"line {self.lines[row]}"

    def take(self, rows: Array) -> "Table":
        lines = None if self.lines is None else self.lines[rows]
        return replace(self, columns=[column.at(rows) for column in self.columns], lines=lines)

    def with_columns(self, columns: Sequence[Column], *notes: str) -> "Table":
        return replace(self, columns=list(columns), notes=[*self.notes, *notes])

    def swap(self, changes: dict[Column, Column], *notes: str) -> "Table":
        return self.with_columns([changes.get(column, column) for column in self.columns], *notes)

    def recast(self, columns: Sequence[Column], role: Role) -> "Table":
        return self.swap({column: replace(column, role=role) for column in columns})


def _text(cell: object) -> str:
    return "" if cell is None or (isinstance(cell, float) and cell != cell) else str(cell).strip()


def named_columns(names: Sequence[str], arrays: Sequence[Array]) -> list[Column]:
    """Columns with the roles that their names give."""
    described = zip(names, arrays, roles_of(tuple(names)), strict=True)
    return [Column(*each, number) for number, each in enumerate(described, 1)]


def empty_columns(names: Sequence[str]) -> list[Column]:
    return named_columns(names, [np.empty(0)] * len(names))
