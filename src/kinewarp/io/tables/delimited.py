"""Delimited text: a row a frame, a column a channel. PRECOG packs a joint into each cell."""

import csv
import re
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np

from kinewarp.core.errors import KinewarpError, NotARecordingError, as_user_error
from kinewarp.core.recording import Recording
from kinewarp.core.roles import Role, label_text
from kinewarp.core.table.columns import LARGEST_CELL, Column, Table, empty_columns
from kinewarp.core.table.numbers import is_numeric
from kinewarp.io.clips import clip_recordings
from kinewarp.io.label_files.detection import is_label_text
from kinewarp.io.label_files.names import unguarded
from kinewarp.io.options import ReadOptions
from kinewarp.io.tables import captury, deeplabcut, motive, qualisys, vicon
from kinewarp.io.tables.cells import read_cells
from kinewarp.io.tables.hands import short_widths
from kinewarp.io.tables.header import names_of, stated_rate
from kinewarp.io.tables.numeric_block import LONGEST_LINE, Block, find_block
from kinewarp.io.tables.sensor_logger import with_documented_units
from kinewarp.io.tables.shapes import recordings_of
from kinewarp.io.text import read_text

LARGEST_FILE = 4 << 30  # bytes; reading takes a few times that in memory
MOCAP_EXPORTS = (captury, vicon, motive, qualisys)
"""The producers with rules of their own, each with ``is_header`` and ``read_block``."""

_OPENING = 4000  # characters that show what kind of text a file is
_SHORTEST_WINDOW = 16  # columns, in a row that is a whole clip
_MOST_TIMES = 20  # on a line of a label file
_FRACTION = re.compile(r"\d\.0*[1-9]")
_LONE_RETURN = re.compile(r"\r[^\n]")  # ends a line in Excel's "CSV (Macintosh)"
# Rows of commas that end in a semicolon, as in WISDM.
_SEMICOLON_ROWS = re.compile(r"(?:[^;\n]*\n)?(?:[^;,\n]*,[^;\n]*\.[^;\n]*;\r?\n){3}")


def read_delimited(path: Path, read_options: ReadOptions) -> list[Recording]:
    """The recordings in a text table."""
    if path.stat().st_size > LARGEST_FILE:
        raise KinewarpError(
            f"{path}: is over {LARGEST_FILE >> 30} GB. Split it into shorter files."
        )
    return read_recordings(read_text(path), str(path), read_options)


def read_recordings(text: str, source: str, read_options: ReadOptions) -> list[Recording]:
    """The table in some text, read by its producer's rules where those are known."""
    with parsing(source):
        block, notes = _block_in(text, source)
        for producer in MOCAP_EXPORTS:
            if producer.is_header(block.header_rows()):
                recording: Recording = producer.read_block(block, read_options)
                recording.notes += notes
                return [recording]
        table = _plain_table(block, read_options)
    del text, block  # the text is as large as the numbers
    if _has_a_clip_a_row(table):
        return _ucr_clips(table, read_options)
    return recordings_of(with_documented_units(table, PurePath(source).stem), read_options)


def read_table(text: str, source: str, read_options: ReadOptions) -> Table:
    """The table in some text, parsed but not yet pivoted."""
    with parsing(source):
        return _plain_table(_block_in(text, source)[0], read_options)


def header_columns(block: Block) -> tuple[list[Column], set[int]]:
    """An empty column for each cell of a row, and the widths at which a row may end early."""
    if deeplabcut.is_header(block.header_rows()):
        return deeplabcut.header_columns(block), set()
    names = list(map(unguarded, names_of(block)))
    header = empty_columns(names)
    filled = {column for row in block.sample for column, cell in enumerate(row) if cell}
    last = max(filled, default=0)
    for column in range(last + 1, len(header)):
        if any(names) and not names[column]:
            header[column] = replace(header[column], role=Role.EMPTY)
    is_precog = _precog_label(block) == last < len(header)
    if is_precog and header[last].role in (Role.LABEL, Role.CHANNEL):
        header[last] = replace(header[last], role=Role.LABEL)
    elif any(names) and not names[0]:
        header[0] = replace(header[0], role=Role.FRAME)  # a data frame's index
    is_ragged = min(map(len, block.sample)) < len(names) or len(names) > 30
    return header, short_widths(names) if is_ragged else set()


def with_stated_rate(table: Table, block: Block) -> Table:
    """The table with the rate that the lines above it, or its first rows, give."""
    return _without_empatica_rows(replace(table, fps=stated_rate(block)))


def has_trailing_semicolons(text: str) -> bool:
    """Whether each row of commas ends in a semicolon."""
    return bool(_SEMICOLON_ROWS.match(text, 0, _OPENING))


def without_trailing_semicolons(text: str) -> str:
    """Rows that end in a semicolon, without it."""
    return re.sub(r";\r?\n?", "\n", text)


def parsing(source: str) -> AbstractContextManager[None]:
    """Within this block, a parser's error becomes one that names the source."""
    message = f"{source}: is not a regular table (<cause>). Export it again."
    return as_user_error(message, csv.Error, ValueError)


def _block_in(text: str, source: str) -> tuple[Block, list[str]]:
    if _LONE_RETURN.search(text, 0, LONGEST_LINE // 10):
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = without_trailing_semicolons(text) if has_trailing_semicolons(text) else text
    if _holds_labels(text):
        raise NotARecordingError(
            f"{source}: is a segments table, not a recording. Use it with --labels or --truth."
        )
    span, notes = vicon.best_section(text)
    return find_block(text, source, captury.without_cameras(text, span)), notes


def _holds_labels(text: str) -> bool:
    """Whether a text is a label file. A line of many fractions rules that out quickly."""
    opening = text[: text.rfind("\n", 0, _OPENING) + 1] if len(text) > _OPENING else text
    last = opening.rstrip().rpartition("\n")[2]
    return len(_FRACTION.findall(last)) <= _MOST_TIMES and is_label_text(opening)


def _plain_table(block: Block, read_options: ReadOptions) -> Table:
    header, widths = header_columns(block)
    table, precog = read_cells(block, header, read_options, widths), _precog_label(block)
    labels = {c: _as_labels(c, c.number - 1 == precog) for c in table.having(Role.LABEL)}
    return with_stated_rate(table.with_replaced(labels), block)


def _without_empatica_rows(table: Table) -> Table:
    """Drop the Empatica E4's first two rows, which hold its start time and its rate."""
    if table.has_header or len(table) < 4 or not all(c.is_numeric for c in table.columns):
        return table
    starts, rates, firsts = np.array([column.values[:3] for column in table.columns], float).T
    is_alike = (starts == starts[0]).all() and (rates == rates[0]).all()
    if not (is_alike and 1e9 < starts[0] < 2.5e9 and 1 <= rates[0] <= 64 and firsts.max() < 1e6):
        return table
    return replace(table.take(np.arange(2, len(table))), fps=float(rates[0]))


def _has_a_clip_a_row(table: Table) -> bool:
    """Whether an unnamed table changes far more smoothly along its rows than down its columns."""
    columns = table.head.columns
    if table.has_header or len(columns) < _SHORTEST_WINDOW or len(table) < 2:
        return False
    if not all(column.is_numeric for column in columns):
        return False
    values = np.nan_to_num([column.values[:200] for column in columns[1:]]).clip(
        -LARGEST_CELL, LARGEST_CELL
    )
    along, down = (np.abs(np.diff(values, axis=axis)).mean() for axis in (0, 1))
    return _is_ucr(table) or bool(0 < along < 0.5 * down)


def _is_ucr(table: Table) -> bool:
    """Whether a table is the UCR archive's Name_TRAIN.tsv, with a class and a clip on each row."""
    classes = table.columns[0]
    is_split = PurePath(table.source).stem.endswith(("_TRAIN", "_TEST"))
    return is_split and not (classes.values % 1).any() and len(classes.codes[1]) < len(table)


def _ucr_clips(table: Table, read_options: ReadOptions) -> list[Recording]:
    if not _is_ucr(table):
        raise KinewarpError(
            f"{table.source}: its rows look like windows of one signal, with time running along "
            f"the {len(table.columns)} columns. Give a row for each frame, or save the windows as "
            "clips in a .ts or .npz file."
        )
    labels, *steps = (column.values for column in table.columns)
    clips = list(np.stack(steps, axis=1, dtype=float)[..., None])
    texts = list(map(label_text, labels))
    return clip_recordings(clips, texts, Path(table.source), fps=read_options.fps)


def _precog_label(block: Block) -> int | None:
    """The column after the points, if the rows are points and one plain cell, as PRECOG's are."""
    rows = block.sample
    points = {n for row in rows for n, cell in enumerate(row) if " " in cell and is_numeric(cell)}
    last = max((n for row in rows for n, cell in enumerate(row) if cell), default=0)
    return last if len(points) > 1 and last == max(points) + 1 else None


def _as_labels(column: Column, zero_is_background: bool) -> Column:
    """The labels, without the apostrophe that stops a spreadsheet from running a formula."""
    codes, texts = column.codes
    labels = ["" if zero_is_background and label_text(t) == "0" else unguarded(t) for t in texts]
    return column if labels == texts else replace(column, values=np.array(labels, object)[codes])
