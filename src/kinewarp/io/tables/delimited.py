"""Delimited text: a row a frame, a column a channel. PRECOG packs a joint into each cell."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from mmap import ACCESS_READ, mmap
from pathlib import Path, PurePath

import numpy as np

from kinewarp.core.errors import KinewarpError, NotARecordingError
from kinewarp.core.recording import Recording
from kinewarp.core.roles import Role, label_text
from kinewarp.core.table.columns import Column, Table, empty_columns
from kinewarp.core.table.numbers import is_numeric
from kinewarp.io.clips import clip_recordings
from kinewarp.io.label_files.names import unguarded
from kinewarp.io.options import ReadOptions
from kinewarp.io.segment_table import is_segment_table
from kinewarp.io.tables import deeplabcut, motive, qualisys, vicon
from kinewarp.io.tables.cells import SMALL, read_cells
from kinewarp.io.tables.hands import short_widths
from kinewarp.io.tables.header import names_of, stated_rate
from kinewarp.io.tables.numeric_block import Block, find_block
from kinewarp.io.tables.sensor_logger import with_documented_units
from kinewarp.io.tables.shapes import recordings_of
from kinewarp.io.text import Bytes, decode

LARGEST_FILE = 4 << 30

_OPENING = 4000  # bytes that show what kind of text a file is
_SHORTEST_UCR_CLIP = 15
_CLOSED_ROWS = re.compile(rb"(?:[^;\n]*\n)?(?:[^;,\n]*,[^;\n]*\.[^;\n]*;\r?\n){3}")  # as WISDM's


def read_delimited(path: Path, read_options: ReadOptions) -> list[Recording]:
    size = path.stat().st_size
    if size > LARGEST_FILE:
        raise KinewarpError(
            f"{path}: is over {LARGEST_FILE >> 30} GB. Split it into shorter files."
        )
    with path.open("rb") as file:
        # Passed on without a name, so that it is let go as soon as it has been parsed.
        load = partial(mmap, file.fileno(), 0, access=ACCESS_READ) if size > SMALL else file.read
        return read_recordings(load(), str(path), read_options)


def read_recordings(data: Bytes, source: str, read_options: ReadOptions) -> list[Recording]:
    """The table in some text, read by its producer's rules where those are known."""
    with _as_our_error(source):
        block, notes = _block_in(data, source)
        rows = block.header_rows()
        for dialect in (vicon, motive, qualisys, deeplabcut):
            if dialect.is_header(rows):
                recording: Recording = dialect.read_block(block, read_options)
                recording.notes += notes
                return [recording]
        table = _plain_table(block)
    del data, block  # the text is as large as the numbers
    if _is_ucr(table):
        labels, *steps = (column.values for column in table.columns)
        clips = list(np.stack(steps, axis=1, dtype=float)[..., None])
        return clip_recordings(
            clips, list(map(label_text, labels)), Path(source), fps=read_options.fps
        )
    return recordings_of(with_documented_units(table, PurePath(source).stem), read_options)


def read_table(data: Bytes, source: str) -> Table:
    with _as_our_error(source):
        return _plain_table(_block_in(data, source)[0])


def _block_in(data: Bytes, source: str) -> tuple[Block, list[str]]:
    if b"\0" in data[:_OPENING] or data[:2] in (b"\xff\xfe", b"\xfe\xff"):
        data = decode(data[:], source).encode()  # UTF-16, whose rows cannot be found as bytes
    if b"\r" in data[:_OPENING] and b"\n" not in data[: 100 * _OPENING]:
        data = data[:].replace(b"\r", b"\n")
    if _CLOSED_ROWS.match(data, 0, _OPENING):
        data = re.sub(rb";\r?\n?", b"\n", data)
    opening = data[:] if len(data) < _OPENING else data[: data.rfind(b"\n", 0, _OPENING) + 1]
    if is_segment_table(opening.decode("utf-8-sig", "replace")):
        raise NotARecordingError(
            f"{source}: is a segments table, not a recording. Use it with --labels or --truth."
        )
    span, notes = vicon.best_section(data)
    return find_block(data, source, span), notes


@contextmanager
def _as_our_error(source: str) -> Iterator[None]:
    try:
        yield
    except KinewarpError:
        raise
    except (csv.Error, ValueError) as error:
        cause = str(error).strip()
        raise KinewarpError(
            f"{source}: is not a regular table ({cause}). Export it again."
        ) from None


def _plain_table(block: Block) -> Table:
    names = list(map(unguarded, names_of(block)))
    heads = empty_columns(names)
    filled = {column for row in block.sample for column, cell in enumerate(row) if cell}
    last = max(filled, default=0)
    for column in range(last + 1, len(heads)):
        if any(names) and not names[column]:
            heads[column] = replace(heads[column], role=Role.EMPTY)
    is_precog = _ends_in_a_label(block, last) and last < len(heads)
    if is_precog and heads[last].role in (Role.LABEL, Role.CHANNEL):
        heads[last] = replace(heads[last], role=Role.LABEL)
    elif any(names) and not names[0]:
        heads[0] = replace(heads[0], role=Role.FRAME)  # a data frame's index
    is_ragged = min(map(len, block.sample)) < len(names) or len(names) > 30
    table = read_cells(block, heads, short_widths(names) if is_ragged else ())
    if is_precog or (table.having(Role.LABEL) and block.data.find(b"'", 0) >= 0):
        table = table.swap({c: _as_labels(c, is_precog) for c in table.having(Role.LABEL)})
    return _without_empatica_s_rows(replace(table, fps=stated_rate(block)))


def _without_empatica_s_rows(table: Table) -> Table:
    """The E4 wristband gives every column its start in Unix time, then its rate."""
    if table.has_header or len(table) < 4 or not all(c.is_numeric for c in table.columns):
        return table
    starts, rates, firsts = np.array([column.values[:3] for column in table.columns], float).T
    is_alike = (starts == starts[0]).all() and (rates == rates[0]).all()
    if not (is_alike and 1e9 < starts[0] < 2.5e9 and 1 <= rates[0] <= 64 and firsts.max() < 1e6):
        return table
    return replace(table.take(np.arange(2, len(table))), fps=float(rates[0]))


def _is_ucr(table: Table) -> bool:
    """The UCR archive's Name_TRAIN.tsv has a clip on each row, after its class."""
    is_split = PurePath(table.source).stem.endswith(("_TRAIN", "_TEST"))
    if not is_split or table.has_header or len(table.columns) <= _SHORTEST_UCR_CLIP:
        return False
    classes = table.columns[0]
    are_numbers = all(column.is_numeric for column in table.columns)
    return are_numbers and not (classes.values % 1).any() and len(classes.codes[1]) < len(table)


def _ends_in_a_label(block: Block, last: int) -> bool:
    """Whether the rows are points followed by one plain cell, as PRECOG's are."""
    cells = ((column, cell) for row in block.sample for column, cell in enumerate(row))
    points = {column for column, cell in cells if " " in cell and is_numeric(cell)}
    return len(points) > 1 and last == max(points) + 1


def _as_labels(column: Column, zero_is_background: bool) -> Column:
    """Without the apostrophe that keeps a spreadsheet from running a label as a formula."""
    codes, texts = column.codes
    labels = ["" if zero_is_background and label_text(t) == "0" else unguarded(t) for t in texts]
    return replace(column, values=np.array(labels, object)[codes])
