"""A table that arrives line by line, as on standard input. It is read by the rules for files."""

import codecs
from collections.abc import Iterator
from dataclasses import replace
from io import IncrementalNewlineDecoder
from itertools import chain, groupby
from typing import BinaryIO

import numpy as np

from kinewarp.core.errors import KinewarpError, counted, warn
from kinewarp.core.layout import unnamed_channels
from kinewarp.core.roles import Role
from kinewarp.core.table.clock import Clock, rate_notes
from kinewarp.core.table.columns import MISSING, Table, filled_columns
from kinewarp.core.table.numbering import infer_counter, rows_by_number
from kinewarp.core.table.numbers import is_numeric, parse_column, with_numbers
from kinewarp.core.table.schema import Schema, rate_of
from kinewarp.core.typing import Array
from kinewarp.io.live.source import Chunk, Chunks
from kinewarp.io.options import ReadOptions
from kinewarp.io.tables import delimited
from kinewarp.io.tables.declared import with_declared_roles
from kinewarp.io.tables.numeric_block import LONE_NUMBER, LONGEST_LINE, find_block
from kinewarp.io.tables.rows import RowParser, Rows
from kinewarp.io.tables.shapes import with_a_row_a_frame, with_final_roles, without_blank_rows
from kinewarp.io.text import detect

NAME = "standard input"

_READ = (Role.CHANNEL, Role.CONFIDENCE, Role.TIME, Role.FRAME)
_READ_BYTES = 1 << 20  # asked for at once; a read returns sooner with whatever has come
_OPENING_ROWS = 12  # these show the separator, the columns and the rate
_MOST_OPENING_ROWS = 400  # a timecode or a coarse clock needs a few seconds
_FEWEST_TICKS = 3  # changes of a coarse clock, which enclose two whole ticks
_MOST_OPENING_LINES = 2000  # to wait for the first rows of numbers


def read_lines(file: BinaryIO, read_options: ReadOptions) -> Chunks:
    """Yield frames as their lines arrive. A faulty row is a lost frame; other text is skipped."""
    batches, opening = _batches(file), ""
    for batch in chain(batches, [None]):
        opening += batch or ""
        rows = sum(bool(LONE_NUMBER.search(line)) for line in opening.split("\n"))
        is_last = batch is None or opening.count("\n") > _MOST_OPENING_LINES
        if is_last and not rows:
            raise KinewarpError(
                f"{NAME}: no row of numbers came. Send CSV: a header, then a line for each frame."
            )
        if is_last or rows >= _OPENING_ROWS:
            with delimited.parsing(NAME), np.errstate(all="ignore"):
                reader = _ChunkReader(opening, read_options)
            if is_last or reader.has_seen_enough:
                break
    for note in reader.notes:
        warn(f"{NAME}: {note}")
    try:
        for batch in chain([reader.opening], batches):
            with delimited.parsing(NAME), np.errstate(all="ignore"):
                chunk = reader.read(batch)
            if len(chunk.values):
                yield chunk
    finally:
        if reader.faults > 1:
            warn(f"{NAME}: {counted(reader.faults, 'line')} could not be read")


def _batches(file: BinaryIO) -> Iterator[str]:
    """The whole lines that have arrived, in the encoding of the first few."""
    head = b""
    while max(map(head.count, b"\r\n")) < _OPENING_ROWS and len(head) < LONGEST_LINE:
        if not (data := file.read(_READ_BYTES)):
            break
        head += data
    encoding = detect(head[: head.rfind(b"\n")] or head, NAME).encoding
    decoder = IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("replace"), True)
    rest = decoder.decode(head).removeprefix("\ufeff")
    while True:
        lines, mark, rest = rest.rpartition("\n")
        if mark:
            yield lines + mark
        if not (data := file.read(_READ_BYTES)):
            break
        rest = rest[:LONGEST_LINE] + decoder.decode(data)
    yield rest + decoder.decode(b"", final=True)


class _ChunkReader:
    """Infers the schema from the opening lines, and applies it to each batch of lines."""

    def __init__(self, opening: str, read_options: ReadOptions) -> None:
        self.faults, self._has_semicolons = 0, delimited.has_trailing_semicolons(opening)
        text = delimited.without_trailing_semicolons(opening) if self._has_semicolons else opening
        self._parser, table, self.opening = _parse_opening(text, read_options)
        self._table = table = _with_roles(table, read_options)
        self._schema = schema = Schema.infer(table, read_options.confidence)
        seconds = schema.clock.seconds(table.columns) if schema.clock else np.zeros(0)
        self._counter = infer_counter(table, schema.clock, seconds)
        self._next_number = self._counter.first if self._counter else None

        steps = np.diff(seconds)
        if self._counter and len(steps):  # rows may be several frames apart
            steps /= np.fmax(np.diff(table.columns[self._counter.index].values), 1)
        steps = steps[steps >= 0]
        own = rate_of(np.concatenate([[0], steps.cumsum()]), table.fps)
        self._fps = read_options.fps or own
        # A clock that repeats itself on most rows gives the rate, but cannot time each frame.
        self._is_timed = not read_options.fps and 2 * np.count_nonzero(steps) > len(steps)
        self._reading, self._seconds = np.nan, -1 / (own or 1)
        self.notes = rate_notes(read_options.fps, own)
        self.notes += [note for note in schema.notes if "--fps" in note and not self._fps]
        self.has_seen_enough = len(table) >= _rows_needed(table, schema.clock, seconds)

    def read(self, text: str) -> Chunk:
        """The frames in some whole lines."""
        text = delimited.without_trailing_semicolons(text) if self._has_semicolons else text
        rows = self._parser(text := text.removesuffix("\n"))
        table, faults = self._table_of(rows)
        lines = np.full(rows.count, -1)
        lines[rows.indices[~faults]] = np.flatnonzero(~faults)
        is_frame = lines >= 0
        if faulty := sorted([*rows.malformed, *rows.indices[faults]]):
            texts = text.split("\n")
            if not self.faults:
                line = texts[faulty[0]][:40]
                warn(f"{NAME}: passing over a line that does not fit the header: {line!r}")
            self.faults += len(faulty)
            is_frame[faulty] = [_is_row(self._parser.cells(texts[n])) for n in faulty]
        table = table.take(lines[is_frame])
        if self._counter and len(table):
            table = self._with_gaps(table, self._counter.index, self._counter.allowed_gaps)
        channels = self._schema.channels or unnamed_channels(len(table.having(Role.CHANNEL)))
        values = self._schema.values(table)[0] if len(table) else np.empty((0, len(channels)))
        values = np.where(np.isinf(values), np.nan, values)
        return Chunk(values, channels, self._fps, self._times(table) if len(table) else None)

    def _table_of(self, rows: Rows) -> tuple[Table, Array]:
        """The rows with the opening's columns, and which of them have an unreadable channel."""
        columns, faults = [], np.zeros(len(rows.indices), bool)
        for number, group in groupby(self._table.columns, lambda column: column.number):
            header = list(group)  # several, where a cell holds a point
            cells = header[0].with_values(rows.columns[number - 1])
            is_ready = len(header) == 1 and cells.values.dtype.kind == "f"
            if is_ready or cells.role not in _READ or not header[0].is_numeric:
                columns += [cells] * len(header)
                continue
            values, unread = parse_column(cells, len(header), self._table.decimal)
            columns += filled_columns(header, values.T)
            faults |= unread & (cells.role == Role.CHANNEL)
        return Table(NAME, columns), faults

    def _with_gaps(self, table: Table, index: int, allowed_gaps: int) -> Table:
        numbers = table.columns[index].values
        rows = rows_by_number(numbers, self._next_number, allowed_gaps)
        self._next_number = int(numbers[-1]) + 1 if np.isfinite(numbers[-1]) else None
        return table if rows is None else table.take(rows)

    def _times(self, table: Table) -> Array | None:
        """Where the clock fails or runs back, time goes on by the usual step."""
        if not (self._is_timed and self._schema.clock and self._fps):
            return None
        readings = self._schema.clock.seconds(table.columns)
        steps = np.diff(readings, prepend=self._reading)
        times = self._seconds + np.where(steps >= 0, steps, 1 / self._fps).cumsum()
        self._reading, self._seconds = readings[-1], times[-1]
        return times


def _parse_opening(text: str, read_options: ReadOptions) -> tuple[RowParser, Table, str]:
    """The parser of the rows, the table of the opening ones, and the text from the first on."""
    block = find_block(text, NAME, (0, len(text)))
    if any(producer.is_header(block.header_rows()) for producer in delimited.MOCAP_EXPORTS):
        raise KinewarpError(f"{NAME}: is a motion capture export. Give it as --source FILE.")
    header, widths = delimited.header_columns(block)
    parser = RowParser(block, with_declared_roles(header, read_options, NAME), widths)
    rows = parser(text[block.start : block.stop])
    if not len(rows.indices):
        raise KinewarpError(f"{NAME}: the rows do not fit the header. Give each cell a name.")
    table = Table(NAME, filled_columns(parser.header, rows.columns), None, block.decimal)
    table = delimited.with_stated_rate(with_numbers(table, strict=False), block)
    return parser, table, text[block.start :].split("\n", len(rows.indices) - len(table))[-1]


def _rows_needed(table: Table, clock: Clock | None, seconds: Array) -> int:
    """The rows to wait for: more until a timecode passes a second, or a coarse clock ticks."""
    known = seconds[np.isfinite(seconds)]
    if clock is None:
        is_early = any(len(column.starts()) == 1 for column in table.having(Role.TIME))
    elif clock.timecode_rate:
        is_early = len(np.unique(np.floor(known))) < 2
    else:
        is_early = len(np.unique(known)) <= _FEWEST_TICKS
    return _MOST_OPENING_ROWS if is_early else _OPENING_ROWS


def _with_roles(table: Table, read_options: ReadOptions) -> Table:
    """The columns' roles as for a file, but keeping all bodies, since one may enter later."""
    framed = with_a_row_a_frame(table, read_options)
    if len(framed) < len(without_blank_rows(table)):
        raise KinewarpError(f"{NAME}: has several rows for each frame. Send one row a frame.")
    return with_final_roles(framed, replace(read_options, body=read_options.body or "all"))


def _is_row(cells: list[str]) -> bool:
    """Whether at least half of a faulty line's cells are numbers, so that it was a frame."""
    return 2 * sum(is_numeric(cell) or cell.lower() in MISSING for cell in cells) >= len(cells)
