"""The rows of a text table become columns. A long table goes to pandas, in pieces."""

import io
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.roles import Role
from kinewarp.core.table.columns import MISSING, Column, Table
from kinewarp.core.table.numbers import with_numbers
from kinewarp.core.table.stacking import stacked
from kinewarp.core.threads import in_threads
from kinewarp.core.typing import Array
from kinewarp.io.tables.numeric_block import Block
from kinewarp.io.tables.rows import Form, Rows, checked_rows, plain_rows
from kinewarp.io.text import WHITESPACE, decode, split_line

SMALL = 1 << 20
"""Fewer bytes are split faster than pandas is imported."""

_PIECE = 1 << 24
_OPTIONAL_AT_THE_END = (Role.LABEL, Role.EMPTY)
_NO_VALUE = sorted({form for word in MISSING for form in (word, word.upper(), word.title())})
_NO_LABEL = ["", "nan", "NA", "N/A", "#N/A", "null"]  # '-' and 'none' may be labels
_DATE = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,9})?")
_DATE_TYPE = "S32"


def read_cells(block: Block, heads: Sequence[Column], short_widths: Collection[int] = ()) -> Table:
    """Fill empty columns from the block. A row may end early only at one of ``short_widths``."""
    needed = max((c.number for c in heads if c.role not in _OPTIONAL_AT_THE_END), default=1)
    form = Form(block, len(heads), needed, short_widths)
    is_long = block.stop - block.start >= SMALL
    # pandas warns of a column with both numbers and words, which is judged later.
    with warnings.catch_warnings(action="ignore"):
        if not is_long:
            rows = checked_rows(form, block.start, block.stop)
            pieces = [(rows, _split(form, rows))]
        else:
            pieces = in_threads(partial(_piece, form, _types(block, heads)), list(_spans(block)))
    filled = [columns for rows, columns in pieces if len(rows.places)]
    if not filled:
        raise KinewarpError(f"{block.source}: has no whole row of numbers. Export it again.")
    firsts = np.cumsum([block.line, *(rows.lines for rows, _ in pieces[:-1])])
    lines = np.concatenate([rows.places + n for (rows, _), n in zip(pieces, firsts, strict=True)])
    arrays = _columns(heads, filled)
    columns = [replace(head, values=array) for head, array in zip(heads, arrays, strict=True)]
    notes = ["the last row is cut off, and was left out"] * pieces[-1][0].cut_off
    return with_numbers(Table(block.source, columns, lines, block.decimal, notes=notes))


def _split(form: Form, rows: Rows) -> list[Array]:
    text = decode(b"".join(rows.text), form.block.source).replace("\r", "")
    table = np.full((len(rows.places), form.width), "", object)
    for row, line in zip(table, filter(None, text.split("\n")), strict=False):
        cells = split_line(line, form.block.separator)[: form.width]
        row[: len(cells)] = cells
    return list(table.T)


def _spans(block: Block) -> Iterator[tuple[int, int]]:
    """The last line goes alone, so that the rest stay plain when it is cut off."""
    length = block.stop - block.start
    size = length // (2 * max(1, round(length / (2 * _PIECE))))  # an even number, for the threads
    start, last = block.start, block.data.rfind(b"\n", block.start, block.stop)
    while start <= last:
        end = block.data.find(b"\n", min(start + size, last))
        yield start, end
        start = end + 1
    yield start, block.stop


def _types(block: Block, heads: Sequence[Column]) -> dict[str, Any]:
    """Labels stay as written. Dates stay bytes, which NumPy reads many times faster than text."""
    types: dict[str, Any] = {}
    for place, head in enumerate(heads):
        cells = (row[place] if place < len(row) else "" for row in block.sample)
        if head.role == Role.LABEL:
            types[str(place)] = object
        elif head.role == Role.TIME and all(map(_DATE.fullmatch, cells)):
            types[str(place)] = _DATE_TYPE
    return types


def _piece(form: Form, types: dict[str, Any], span: tuple[int, int]) -> tuple[Rows, list[Array]]:
    if rows := plain_rows(form, *span):
        with suppress(ValueError):
            return replace(rows, text=[]), _parse(form, types, rows)
    rows = checked_rows(form, *span)
    text = decode(b"".join(rows.text), form.block.source).replace("\r", "").encode()
    return replace(rows, text=[]), _parse(form, types, replace(rows, text=[text]))


def _parse(form: Form, types: dict[str, Any], rows: Rows) -> list[Array]:
    import pandas as pd

    block = form.block
    joiner = " " if block.separator == WHITESPACE else block.separator
    # With a header pandas knows the width, and refuses a longer row.
    text = b"".join([joiner.join(map(str, range(form.width))).encode(), b"\n", *rows.text])
    table = pd.read_csv(
        io.BytesIO(text),
        sep=block.separator,
        decimal=block.decimal,
        dtype=types or None,
        keep_default_na=False,
        na_values=["NaN", *(_NO_LABEL if object in types.values() else _NO_VALUE)],
        skipinitialspace=f"{joiner} ".encode() in text[:100_000],
    )
    if len(table) != len(rows.places):
        raise ValueError("a quoted cell spans lines")
    return [
        _dates(np.asarray(column)) if types.get(name) == _DATE_TYPE else np.asarray(column)
        for name, column in table.items()
    ]


def _dates(cells: Array) -> Array:
    import pandas as pd

    cells = cells.astype(_DATE_TYPE, copy=False)
    try:
        return cells.astype("datetime64[ns]")
    except ValueError:
        texts = np.char.decode(cells, "latin-1")
        dates = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
        return dates.tz_localize(None).to_numpy("datetime64[ns]")


def _columns(heads: Sequence[Column], pieces: list[list[Array]]) -> list[Array]:
    """Channels of numbers go straight into the array that the recording will most likely be."""
    places = [
        place
        for place, head in enumerate(heads)
        if head.role == Role.CHANNEL and all(piece[place].dtype.kind in "iuf" for piece in pieces)
    ]
    channels = stacked([[piece[place] for place in places] for piece in pieces]).T if places else ()
    placed = dict(zip(places, channels, strict=True))
    return [
        placed[place] if place in placed else _joined(parts)
        for place, parts in enumerate(zip(*pieces, strict=True))
    ]


def _joined(parts: Sequence[Array]) -> Array:
    """Where some pieces of a column hold words, the numbers of the others stay as they are."""
    if any(part.dtype.kind in "bO" for part in parts):
        parts = [part.astype(object, copy=False) for part in parts]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
