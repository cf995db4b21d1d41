"""Reading a whole block of rows as a table, in pieces that threads share."""

from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError, counted
from kinewarp.core.roles import Role
from kinewarp.core.table.columns import Column, Table, filled_columns
from kinewarp.core.table.numbers import with_numbers
from kinewarp.core.table.stacking import stacked
from kinewarp.core.threads import in_threads
from kinewarp.core.typing import Array
from kinewarp.io.options import ReadOptions
from kinewarp.io.tables.declared import with_declared_roles
from kinewarp.io.tables.numeric_block import Block
from kinewarp.io.tables.rows import RowParser

_PIECE = 1 << 24  # characters; enough that pandas' cost for each call is lost in the parsing


def read_cells(
    block: Block,
    header: Sequence[Column],
    read_options: ReadOptions,
    short_widths: Collection[int] = (),
) -> Table:
    """Fill the empty columns ``header``. A row may end early only at one of ``short_widths``."""
    parser = RowParser(block, with_declared_roles(header, read_options, block.source), short_widths)
    stop = _end_of_whole_rows(block, parser)
    pieces = in_threads(lambda span: parser(block.text[span]), list(_spans(block, stop)))
    firsts = list(accumulate((rows.count for rows in pieces), initial=block.line))
    for rows, first in zip(pieces, firsts, strict=False):
        for index, cells in rows.malformed.items():
            fault = f"{counted(len(cells), 'cell')} where the others have {len(header)}"
            fault = "a quotation mark that is not closed" if len(cells) == len(header) else fault
            raise KinewarpError(
                f"{block.source}: line {first + index} has {fault}. "
                "Mend that line; leave missing values as empty cells."
            )
    if not (filled := [rows.columns for rows in pieces if len(rows.indices)]):
        raise KinewarpError(f"{block.source}: has no whole row of numbers. Export it again.")
    lines = np.concatenate([rows.indices + n for rows, n in zip(pieces, firsts, strict=False)])
    columns = filled_columns(parser.header, _columns(parser.header, filled))
    notes = ["the last row is cut off, and was left out"] * (stop < block.stop)
    return with_numbers(Table(block.source, columns, lines, block.decimal, notes=notes))


def _end_of_whole_rows(block: Block, parser: RowParser) -> int:
    """Where the block stops, without a last row that is cut off."""
    start = block.text.rfind("\n", 0, block.stop)
    width = len(parser.cells(block.text[start + 1 : block.stop]))
    is_whole = block.stop < len(block.text) or width in map(len, block.sample[:-1])
    return block.stop if width >= parser.needed or (is_whole and width in parser.widths) else start


def _spans(block: Block, stop: int) -> Iterator[slice]:
    """Pieces of about equal size that end at the ends of lines."""
    start, length = block.start, max(stop - block.start, 0)
    size = length // (2 * round(length / _PIECE / 2) or 1)  # an even number, for two threads
    while start < stop:
        end = block.text.find("\n", start + size, stop)
        yield slice(start, end := stop if end < 0 else end)
        start = end + 1


def _columns(header: Sequence[Column], pieces: list[list[Array]]) -> list[Array]:
    """Join each column's pieces. The channels share one array, which the recording can keep."""
    indices = [
        index
        for index, head in enumerate(header)
        if head.role == Role.CHANNEL and all(piece[index].dtype.kind in "iuf" for piece in pieces)
    ]
    channels = stacked([[piece[n] for n in indices] for piece in pieces]).T if indices else ()
    placed = dict(zip(indices, channels, strict=True))
    return [
        placed[index] if index in placed else _joined(parts)
        for index, parts in enumerate(zip(*pieces, strict=True))
    ]


def _joined(parts: Sequence[Any]) -> Array:
    """One column from its pieces, as objects if any piece holds words."""
    if len(parts) == 1:
        return parts[0]
    import pandas as pd

    if isinstance(parts[0], pd.Categorical):
        alike = [part.rename_categories(part.categories.astype(object)) for part in parts]
        return pd.api.types.union_categoricals(alike)
    has_words = any(part.dtype.kind in "bO" for part in parts)
    return np.concatenate(parts, dtype=object if has_words else None)
