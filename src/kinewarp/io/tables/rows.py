"""Parsing lines of delimited text into columns, for a file's pieces and a stream's chunks alike."""

import csv
import io
import re
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.roles import Role
from kinewarp.core.table.columns import MISSING, Column
from kinewarp.core.table.dates import iso_dates
from kinewarp.core.table.numbers import NUMBER, cell_size
from kinewarp.core.typing import Array
from kinewarp.io.tables.numeric_block import Block, is_comment
from kinewarp.io.text import COMMENTS, WHITESPACE, split_line

_MOST_CELLS_A_CHARACTER = 100  # so that short rows under a vast header cannot fill the memory
_MOST_PLAIN = 1 << 23  # characters; beyond it pandas' speed repays its import
_STRIPE = 1 << 18  # bytes, which stay in the cache
_OPTIONAL_AT_THE_END = (Role.LABEL, Role.EMPTY)
_MISSING_NUMBERS = sorted(
    {"NaN", *(f for word in MISSING for f in (word, word.upper(), word.title()))}
)
_MISSING_TEXTS = ["", "nan", "NaN", "NA", "N/A", "#N/A", "null"]  # '-' and 'none' may be labels
_DATE = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,9})?")
_DATE_TYPE = "S32"  # NumPy converts dates from bytes several times faster than from text


@dataclass(frozen=True)
class Rows:
    """Some parsed lines.

    Attributes:
        columns: The cells of the well-formed lines.
        indices: Which of the lines those are, from 0.
        count: How many lines there were in all.
        malformed: The cells of each line that has too few or too many.
    """

    columns: list[Array]
    indices: Array
    count: int
    malformed: dict[int, list[str]]


class RowParser:
    """Parses lines that are laid out like the rows of a block.

    Args:
        block: Gives the separator, the decimal mark and a sample of rows.
        header: An empty column for each cell of a row.
        short_widths: The numbers of cells after which a row may end early.
    """

    def __init__(
        self, block: Block, header: Sequence[Column], short_widths: Collection[int] = ()
    ) -> None:
        self.header, self.separator, self.decimal = header, block.separator, block.decimal
        self.needed = max(
            (c.number for c in header if c.role not in _OPTIONAL_AT_THE_END), default=1
        )
        self.widths = {*range(self.needed, len(header) + 1), *short_widths}
        self._source = block.source
        self._types: dict[str, Any] = {}
        for index, head in enumerate(header):
            cells = [row[index] for row in block.sample if index < len(row)]
            if kind := _type_of(head, cells):
                self._types[str(index)] = kind

    def __call__(self, text: str) -> Rows:
        """Parse whole lines. Comments and empty lines are passed over."""
        data = text.encode()
        count = _count(data, "\n") + 1
        if columns := self._plain_columns(text, count) or self._regular_columns(text, data, count):
            return Rows(columns, np.arange(count, dtype=np.int32), count, {})
        lines, malformed = {}, {}
        for index, line in enumerate(text.replace("\r", "").split("\n")):
            if not line.strip() or is_comment(line):
                continue
            is_plain = '"' not in line and self.separator != WHITESPACE
            if is_plain and line.count(self.separator) + 1 in self.widths:
                lines[index] = line
            elif (mended := self._mended(line, cells := self.cells(line))) is not None:
                lines[index] = mended
            else:
                malformed[index] = cells
        if len(lines) * len(self.header) > _MOST_CELLS_A_CHARACTER * max(len(text), 100_000):
            raise KinewarpError(
                f"{self._source}: its header has {len(self.header):,} columns that its rows do not "
                "fill. Export only the columns that hold data."
            )
        columns = self._parse("\n".join(lines.values()).encode(), len(lines))
        return Rows(columns, np.fromiter(lines, int), count, malformed)

    def cells(self, line: str) -> list[str]:
        """The cells of one line."""
        try:
            return split_line(line, self.separator)
        except csv.Error:
            return [line]

    def _plain_columns(self, text: str, count: int) -> list[Array] | None:
        """The columns of a short text of nothing but numbers, without pandas' fixed costs."""
        if self._types or self.decimal != "." or len(text) > _MOST_PLAIN or not text.strip():
            return None
        lines, mark = text.split("\n"), None if self.separator == WHITESPACE else self.separator
        try:
            values = np.loadtxt(lines, delimiter=mark, comments=None, ndmin=2)
        except ValueError:
            return None
        if values.shape != (count, len(self.header)) or (np.abs(values) >= 2.0**53).any():
            return None
        is_whole, first = (values == np.rint(values)).all(axis=0), lines[0].split(mark)
        return [
            column.astype(np.int64) if whole and cell.strip(" \r+-").isdigit() else column
            for column, whole, cell in zip(values.T.copy(), is_whole, first, strict=True)
        ]

    def _regular_columns(self, text: str, data: bytes, count: int) -> list[Array] | None:
        """The columns, if every line is a whole row. pandas refuses any long row but the first."""
        import pandas as pd

        first = self.cells(text[: text.find("\n") + 1 or None])
        if len(first) != len(self.header) or any(m[0] in text and m in text for m in COMMENTS):
            return None
        try:
            columns = self._parse(data, count)
        except ValueError:
            return None
        if not pd.isna(columns[self.needed - 1]).any():  # which a short row would leave empty
            return columns
        marks = -1 if self.separator == WHITESPACE else _count(data, self.separator)
        return columns if marks == count * (len(self.header) - 1) else None

    def _mended(self, line: str, cells: list[str]) -> str | None:
        """The line without empty cells past its end; None if it has too few cells or too many."""
        width = len(self.header)
        if line.count('"') % 2 or any(cells[width:]):
            return None
        if len(cells) > width:
            return line.rsplit(self.separator, len(cells) - width)[0]
        fits = not any(cells) or self.widths & {len(cells), len(cells) - (not cells[-1])}
        return line if fits else None

    def _parse(self, data: bytes, count: int) -> list[Array]:
        import pandas as pd

        joiner = " " if self.separator == WHITESPACE else self.separator
        names = list(map(str, range(len(self.header))))
        texts = {name for name, kind in self._types.items() if kind != _DATE_TYPE}
        missing = {name: _MISSING_TEXTS if name in texts else _MISSING_NUMBERS for name in names}
        with warnings.catch_warnings(action="ignore"):  # of words among numbers, judged later
            table = pd.read_csv(
                io.BytesIO(data),
                names=names,
                sep=self.separator,
                decimal=self.decimal,
                dtype=self._types or None,
                keep_default_na=False,
                na_values=missing if texts else _MISSING_NUMBERS,
                skipinitialspace=f"{joiner} ".encode() in data[:100_000],
            )
        if len(table) != count:
            raise ValueError("a quoted cell spans lines")
        return [_array(cells, self._types.get(name)) for name, cells in table.items()]


def _type_of(head: Column, cells: list[str]) -> object:
    """The dtype for pandas, from a sample of a column's cells; None for plain numbers."""
    if head.role == Role.TIME and cells and all(map(_DATE.fullmatch, cells)):
        return _DATE_TYPE
    some = cells[:: len(cells) // 3 + 1]
    if all(map(NUMBER.fullmatch, some)) and head.role != Role.LABEL:
        return None
    size = cell_size(cell for cell in some if cell.lower() not in ("true", "false"))
    if head.role == Role.LABEL or size is None:
        return object if head.role == Role.TIME else "category"
    return object if size > 1 else None


def _count(data: bytes, mark: str) -> int:
    """Several times faster than ``bytes.count``."""
    raw = np.frombuffer(data, np.uint8)
    stripes = (raw[start : start + _STRIPE] for start in range(0, len(raw), _STRIPE))
    return sum(int(np.count_nonzero(stripe == ord(mark))) for stripe in stripes)


def _array(cells: Any, kind: object) -> Array:
    if kind == "category":
        return cells.array
    return _dates(cells.to_numpy()) if kind == _DATE_TYPE else cells.to_numpy()


def _dates(cells: Array) -> Array:
    cells = cells.astype(_DATE_TYPE, copy=False)
    try:
        with warnings.catch_warnings(action="ignore"):  # of a stray time zone
            return cells.astype("datetime64[ns]")
    except ValueError:
        return iso_dates(np.char.decode(cells, "latin-1")).astype("datetime64[ns]")
