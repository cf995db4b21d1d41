"""Qualisys Track Manager's TSV of markers: a setting a line, then perhaps a row of names."""

from dataclasses import replace

from kinewarp.core.recording import Recording
from kinewarp.core.roles import Role
from kinewarp.core.table.columns import Column, empty_columns
from kinewarp.io.number_rows import stated_fps
from kinewarp.io.options import ReadOptions
from kinewarp.io.tables.cells import read_cells
from kinewarp.io.tables.marker_table import recording_of_markers
from kinewarp.io.tables.numeric_block import Block


def is_header(rows: list[list[str]]) -> bool:
    """Whether the rows above the numbers are Qualisys Track Manager's."""
    return {"marker_names", "frequency"} <= {row[0].lower() for row in rows}


def read_block(block: Block, read_options: ReadOptions) -> Recording:
    """The markers' positions."""
    rows = {row[0].lower(): list(filter(None, row)) for row in block.header_rows()}
    markers = rows["marker_names"][1:]
    width = max(len(row) - (not row[-1]) for row in block.sample)
    names = list(filter(None, block.header_rows()[-1]))
    if not any(name.lower().endswith(" x") for name in names):  # the last setting
        leading = ["Frame", "Time"] * (width == 3 * len(markers) + 2)
        names = [*leading, *(f"{marker} {axis}" for marker in markers for axis in "XYZ")]
    header = list(map(_as_coordinate, empty_columns(names)))
    table = read_cells(block, header, read_options)
    table = replace(table, fps=stated_fps(rows["frequency"][-1]), first_frame=1)
    return recording_of_markers(table, read_options)


def _as_coordinate(head: Column) -> Column:
    """Name a marker's coordinate, and set aside other numbers such as its residual."""
    marker, _, axis = head.name.rpartition(" ")
    if axis.lower() in ("x", "y", "z"):
        return replace(head, name=f"{marker}.{axis.lower()} (mm)", role=Role.CHANNEL)
    return replace(head, role=Role.UNUSED) if head.role == Role.CHANNEL else head
