"""Which lines of a table hold rows, and whether they are whole. Only odd lines are looked at."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from kinewarp.core.errors import KinewarpError, counted
from kinewarp.core.typing import Array
from kinewarp.io.tables.numeric_block import COMMENTS, Block, is_comment
from kinewarp.io.text import WHITESPACE, split_line

_MOST_CELLS_A_BYTE = 100
_STRIPE = 1 << 19  # stays in the cache
_NEWLINE, _SPACE = b"\n "


@dataclass(frozen=True)
class Form:
    """A row has ``needed`` to ``width`` cells, or ends early at one of ``short_widths``."""

    block: Block
    width: int
    needed: int
    short_widths: Collection[int]

    def allows(self, width: int) -> bool:
        return self.needed <= width <= self.width or width in self.short_widths


@dataclass(frozen=True)
class Rows:
    """The ``text`` of some rows, and the ``places`` that they had among ``lines`` lines."""

    text: list[bytes | memoryview]
    places: Array
    lines: int
    cut_off: bool = False


def plain_rows(form: Form, start: int, stop: int) -> Rows | None:
    """A quick answer where the separators add up. A parser must still refuse rows that are long."""
    data, separator = form.block.data, form.block.separator
    if separator == WHITESPACE:
        return None
    raw = np.frombuffer(data, np.uint8)[start:stop]
    stripes = [raw[at : at + _STRIPE] for at in range(0, len(raw), _STRIPE)]
    lines, marks = (
        sum(int(np.count_nonzero(stripe == ord(mark))) for stripe in stripes)
        for mark in ("\n", separator)
    )
    first = data[start : data.find(b"\n", start, stop) + 1 or stop].count(separator.encode())
    if marks != (lines + 1) * (form.width - 1) or first != form.width - 1:
        return None
    found = (m.encode() for m in COMMENTS if data.find(m[:1].encode(), start, stop) >= 0)
    if any(data.find(mark, start, stop) >= 0 for mark in found):
        return None
    return Rows([memoryview(data)[start:stop]], np.arange(lines + 1), lines + 1)


def checked_rows(form: Form, start: int, stop: int) -> Rows:
    """Leave out comments, empty lines and a cut-off last row, and refuse other misfits."""
    block = form.block
    raw = np.frombuffer(block.data[start:stop] + b"\n", np.uint8)
    ends = np.flatnonzero(raw == _NEWLINE)
    starts = np.concatenate([[0], ends[:-1] + 1])
    widths = np.diff(np.searchsorted(_cell_marks(raw, block.separator), ends + 1), prepend=0)
    kept = ends - starts > (raw[starts] == ord("\r"))
    is_odd = ~np.isin(widths, [*range(form.needed, form.width + 1), *form.short_widths])
    is_odd |= np.isin(raw[starts], list(b"#%/")) | ((raw[starts] <= _SPACE) & (widths <= 1))
    is_odd |= (raw[starts] == _SPACE) & _holds(raw, starts, ends, b"#%/")
    is_odd[-1] = True
    text: list[bytes | memoryview] = []
    view, done, cut_off = raw.data, 0, False
    for place in np.flatnonzero(is_odd & kept).tolist():
        # Latin-1 keeps every byte, and the separators are ASCII.
        line = str(view[starts[place] : ends[place]], "latin-1").replace("\r", "")
        cells = [] if is_comment(line) or not line.strip() else split_line(line, block.separator)
        if cells and start + ends[place] == block.stop and _is_cut_off(form, len(cells)):
            cells, cut_off = [], True
        is_short = cells[-1:] == [""] and len(cells) - 1 in form.short_widths
        if form.allows(len(cells)) or is_short:
            continue
        if any(cells[form.width :] if len(cells) > form.width else cells):
            number = block.data[:start].count(b"\n") + place + 1
            raise KinewarpError(
                f"{block.source}: line {number} has {counted(len(cells), 'cell')} where the others "
                f"have {form.width}. Mend that line; leave missing values as empty cells."
            )
        kept[place] = bool(cells)
        mended = line.rsplit(block.separator, max(len(cells) - form.width, 0))[0] if cells else ""
        text += [view[done : starts[place]], mended.encode("latin-1")]
        done = int(ends[place])
    if np.count_nonzero(kept) * form.width > _MOST_CELLS_A_BYTE * max(len(raw), 100_000):
        raise KinewarpError(
            f"{block.source}: its header has {form.width:,} columns that its rows do not fill. "
            "Export only the columns that hold data."
        )
    return Rows([*text, view[done:]], np.flatnonzero(kept), len(ends), cut_off)


def _cell_marks(raw: Array, separator: str) -> Array:
    """A place in each cell, as far as can be told without minding quotes."""
    if separator == WHITESPACE:
        is_space = raw <= _SPACE
        return np.flatnonzero(is_space[1:] > is_space[:-1])
    return np.flatnonzero((raw == ord(separator)) | (raw == _NEWLINE))


def _holds(raw: Array, starts: Array, ends: Array, marks: bytes) -> Array:
    places = np.flatnonzero(np.logical_or.reduce([raw == mark for mark in marks]))
    return np.searchsorted(places, starts) < np.searchsorted(places, ends)


def _is_cut_off(form: Form, width: int) -> bool:
    """Where rows may be short, the last is whole if it has a line break or is like another."""
    block = form.block
    is_whole = block.stop < len(block.data) or width in map(len, block.sample[:-1])
    return width < form.needed and not (is_whole and form.allows(width))
