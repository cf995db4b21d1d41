"""The CSV of Vicon Nexus and Tracker: sections with a title, a rate, names, axes and units."""

import re
from dataclasses import replace

from kinewarp.core.errors import some_of
from kinewarp.core.recording import Recording
from kinewarp.core.roles import Role
from kinewarp.core.table.columns import empty_columns
from kinewarp.core.table.numbers import NUMBER
from kinewarp.io.number_rows import stated_fps
from kinewarp.io.options import ReadOptions
from kinewarp.io.tables.cells import read_cells
from kinewarp.io.tables.header import forward_filled, padded, row_starting, with_unit
from kinewarp.io.tables.marker_table import recording_of_markers
from kinewarp.io.tables.numeric_block import Block
from kinewarp.io.tables.shapes import recording_of

# In order of preference. Each has its own rate, so only one is read.
_SECTIONS = ("trajectories", "segments", "objects", "model outputs", "joints", "devices", "events")
_TITLE = re.compile(r'"?(' + "|".join(_SECTIONS) + r')[",;\t\r ]*\n\s*"?\d', re.IGNORECASE)
_LINE_OF_WORDS = re.compile(r'\n(?="?[A-Za-z])')
_FIRST_NAMES = "frame", "sub frame"  # of the row that names the axes
_OPENING = 4000  # characters in which the first section's title must come


def best_section(text: str) -> tuple[tuple[int, int], list[str]]:
    """The span of the preferred section, and a note. Any other text is one section."""
    if not _TITLE.search(text, 0, _OPENING):
        return (0, len(text)), []
    starts = [0, *(line.end() for line in _LINE_OF_WORDS.finditer(text))]
    titles = [title for start in starts if (title := _TITLE.match(text, start))]
    if len(titles) < 2:
        return (0, len(text)), []
    names = [title[1] for title in titles]
    edges = [*(title.start() for title in titles), len(text)]
    best = min(range(len(names)), key=lambda index: _SECTIONS.index(names[index].lower()))
    note = f"read {names.pop(best)}; set aside: {some_of(names)}"
    return (edges[best], edges[best + 1]), [note]


def is_header(rows: list[list[str]]) -> bool:
    """Whether the rows above the numbers are Vicon's."""
    return bool(row_starting(rows, *_FIRST_NAMES))


def read_block(block: Block, read_options: ReadOptions) -> Recording:
    """One section: a subject's markers, or the channels of any other."""
    rows = block.header_rows()
    index = row_starting(rows, *_FIRST_NAMES)
    width = max(column for column, cell in enumerate(rows[index], 1) if cell)
    named = [row[2:] for row in rows[:index] if any(row[2:]) and not row[0]] or [[]]
    owners = forward_filled(["", "", *named[-1]], width)
    units = padded(rows[index + 1] if index + 1 < len(rows) else [], width)
    names = [
        with_unit(_name(owner, axis), unit)
        for owner, axis, unit in zip(owners, rows[index], units, strict=False)
    ]
    header = empty_columns(names)
    is_markers = any(row[0].lower() == "trajectories" for row in rows[:index])
    for column, axis in enumerate(rows[index][2:width], 2):
        is_used = not is_markers or axis.lower() in ("x", "y", "z")  # not X' or a count
        if is_markers:
            header[column] = replace(header[column], role=Role.CHANNEL if is_used else Role.UNUSED)
    table = read_cells(block, header, read_options, range(2, width))
    rates = [row[0] for row in rows[:index] if NUMBER.fullmatch(row[0]) and not any(row[1:])]
    table = replace(table, fps=stated_fps(rates[-1]) if rates else None, first_frame=1)
    return (recording_of_markers if is_markers else recording_of)(table, read_options)


def _name(owner: str, axis: str) -> str:
    """A channel's name. TX is a coordinate of a segment, and RX a rotation."""
    owner = owner.removeprefix("Global Angle ")
    if found := re.fullmatch(r"(t?|r)([xyzw])", axis.lower()):
        return f"{owner}{' rotation' * (found[1] == 'r')}.{found[2]}".removeprefix(".")
    return f"{owner} {axis}".strip()
