"""Captury Live's CSV: positions and angles of joints under three header rows, then the cameras."""

import re
from dataclasses import replace

from kinewarp.core.recording import Recording
from kinewarp.core.roles import Role
from kinewarp.core.table.columns import empty_columns
from kinewarp.io.options import ReadOptions
from kinewarp.io.tables.cells import read_cells
from kinewarp.io.tables.header import forward_filled, padded, row_starting, with_unit
from kinewarp.io.tables.numeric_block import Block
from kinewarp.io.tables.shapes import recording_of

_FIRST_NAMES = "frame", "sub frame", "annotations"  # of the row that names the axes
_POSITION = re.compile(r"(.+?) ?Positions?", re.IGNORECASE)
_LONGEST_FOOTER = 50_000  # characters: a line for each camera


def without_cameras(text: str, span: tuple[int, int]) -> tuple[int, int]:
    """The span of the text without the cameras' calibration, if it ends in one."""
    start, stop = span
    found = text.find("Camera Calibration", max(start, stop - _LONGEST_FOOTER), stop)
    is_footer = found > 0 and 0 <= text.find("Sub Frame", start, start + _LONGEST_FOOTER) < found
    return (start, max(start, text.rfind("\n", start, found))) if is_footer else span


def is_header(rows: list[list[str]]) -> bool:
    """Whether the rows above the numbers are Captury's."""
    return bool(row_starting(rows, *_FIRST_NAMES))


def read_block(block: Block, read_options: ReadOptions) -> Recording:
    """The joints' positions. A row has more values than the header names."""
    rows = [*block.header_rows(), []]
    index, width = row_starting(rows, *_FIRST_NAMES), block.usual_width
    described = zip(
        forward_filled(rows[index - 1], width),
        padded(rows[index], width),
        padded(rows[index + 1], width),
        strict=True,
    )
    header = empty_columns(padded(rows[index], width))
    for column, (group, axis, unit) in list(enumerate(described))[2:]:
        joint = _POSITION.fullmatch(group) if axis.lower() in ("x", "y", "z") else None
        name = with_unit(f"{joint[1]}.{axis.lower()}", unit) if joint else f"{group} {axis}".strip()
        header[column] = replace(
            header[column], name=name, role=Role.CHANNEL if joint else Role.UNUSED
        )
    table = read_cells(block, header, read_options, [width - 1])
    channels = table.having(Role.CHANNEL)
    solved = {column.name.partition(".")[0] for column in channels if column.values.any()}
    unsolved = [c for c in channels if solved and c.name.partition(".")[0] not in solved]
    return recording_of(table.with_role(unsolved, Role.EMPTY), read_options)
