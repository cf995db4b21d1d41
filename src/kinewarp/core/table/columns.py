"""A table: named columns, each with a role, and the lines that its rows came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from unicodedata import normalize

import numpy as np

from kinewarp.core.roles import Role, roles_of
from kinewarp.core.typing import Array

LARGEST_CELL = 1e30
"""Anything larger is a tracker's mark for "no value", or damage, and would overflow float32."""

_OPENING = 10_000  # rows, from which a long table's columns are judged
_SPREADSHEET_ERRORS = "#n/a #div/0! #value! #ref! #num! #name?"
MISSING = frozenset({"", *f"- ? na n/a nan -nan nat <na> null none {_SPREADSHEET_ERRORS}".split()})
"""What a cell without a value holds, in lower case."""


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers, dates or cells as written. ``number`` is its position in the source, from 1.

    Repeated words may be a ``pandas.Categorical``, which is indexed as an array of objects is.
    """

    name: str
    values: Array
    role: Role = Role.CHANNEL
    number: int = 0

    @property
    def is_numeric(self) -> bool:
        """Whether the values are numbers."""
        return self.values.dtype.kind in "iuf"

    @property
    def title(self) -> str:
        """What messages call the column."""
        return self.name or f"column {self.number}"

    def texts(self) -> list[str]:
        """Each cell as text; empty where it is missing."""
        return list(map(_text, self.values.tolist()))

    def starts(self) -> Array:
        """The row where each run of one value starts."""
        values = self.codes[0] if self.values.dtype.kind == "O" else self.values
        starts = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))
        empty = (firsts := values[starts]) != firsts  # NaN differs from itself
        return starts[np.concatenate([[True], ~(empty[1:] & empty[:-1])])]

    @cached_property
    def codes(self) -> tuple[Array, list[str]]:
        """Factorised: each row's index among the distinct values, and those values as text."""
        import pandas as pd

        codes, cells = pd.factorize(self.values, use_na_sentinel=False)
        merged, texts = pd.factorize(np.array(list(map(_text, cells.tolist())), object))
        return codes if len(texts) == len(cells) else merged[codes], texts.tolist()

    @cached_property
    def head(self) -> "Column":
        """The first rows, which are enough to judge a column by."""
        return self.at(slice(_OPENING)) if len(self.values) > _OPENING else self

    @property
    def is_interleaved(self) -> bool:
        """Whether a few values alternate from row to row."""
        rows = self.head
        return len(rows.starts()) - 1 > len(rows.values) / 2 >= len(rows.codes[1])

    def with_values(self, values: Array) -> "Column":
        """With other cells. Wide tables make thousands, and ``replace`` is slow."""
        return Column(self.name, values, self.role, self.number)

    def at(self, rows: Array | slice) -> "Column":
        """The values in ``rows``, and an empty cell for each -1."""
        if not (len(self.values) or isinstance(rows, slice)):
            return replace(self, values=np.full(len(rows), np.nan))
        values = self.values[rows]
        if not isinstance(rows, slice) and (absent := rows < 0).any():
            kind = values.dtype.kind
            values = values.astype(float if kind in "iub" else values.dtype, copy=False)
            values[absent] = None
        return self.with_values(values)

    def is_stated(self) -> Array:
        """Whether each row has a value."""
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
        first_frame: The number that the format gives to its first frame.
    """

    source: str
    columns: list[Column]
    lines: Array | None = None
    decimal: str = "."
    fps: float | None = None
    notes: list[str] = field(default_factory=list)
    first_frame: int = 0

    def __len__(self) -> int:
        return len(self.columns[0].values)

    @property
    def has_header(self) -> bool:
        """Whether any column has a name."""
        return any(column.name for column in self.columns)

    @cached_property
    def head(self) -> "Table":
        """The first rows, which are enough to judge a table by."""
        return replace(self, columns=[column.head for column in self.columns])

    def having(self, *roles: Role) -> list[Column]:
        """The columns with one of some roles."""
        return [column for column in self.columns if column.role in roles]

    def location(self, row: int) -> str:
        """A row's line or number, for messages."""
        return f"row {row}" if self.lines is None else f"line {self.lines[row]}"

    def take(self, rows: Array | slice) -> "Table":
        """The table of some rows."""
        lines = None if self.lines is None else self.lines[rows]
        return replace(self, columns=[column.at(rows) for column in self.columns], lines=lines)

    def with_columns(self, columns: Sequence[Column], *notes: str) -> "Table":
        """A copy with other columns, and more notes."""
        return replace(self, columns=list(columns), notes=[*self.notes, *notes])

    def with_notes(self, *notes: str) -> "Table":
        """A copy with more notes."""
        return self.with_columns(self.columns, *notes)

    def with_replaced(self, changes: dict[Column, Column], *notes: str) -> "Table":
        """A copy with some columns replaced, and more notes."""
        return self.with_columns([changes.get(column, column) for column in self.columns], *notes)

    def with_role(self, columns: Sequence[Column], role: Role) -> "Table":
        """A copy in which some columns have another role."""
        return self.with_roles(dict.fromkeys(columns, role))

    def with_roles(self, roles: dict[Column, Role]) -> "Table":
        """A copy in which some columns each have another role."""
        return self.with_replaced({c: replace(c, role=role) for c, role in roles.items()})


def _text(cell: object) -> str:
    is_missing = cell is None or (isinstance(cell, float) and cell != cell)
    return "" if is_missing else normalize("NFC", str(cell)).strip().rstrip("\0")


def named_columns(names: Sequence[str], arrays: Sequence[Array]) -> list[Column]:
    """Columns with the roles that their names give."""
    described = zip(names, arrays, roles_of(tuple(names)), strict=True)
    return [Column(*each, number) for number, each in enumerate(described, 1)]


def filled_columns(columns: Sequence[Column], arrays: Iterable[Array]) -> list[Column]:
    """The columns, each with one of the arrays as its values."""
    return [column.with_values(array) for column, array in zip(columns, arrays, strict=True)]


def empty_columns(names: Sequence[str]) -> list[Column]:
    """Columns with names and roles, and no rows yet."""
    return named_columns(names, [np.empty(0)] * len(names))
