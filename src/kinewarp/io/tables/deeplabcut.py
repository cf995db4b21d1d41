"""DeepLabCut's tables: rows of scorer, perhaps individuals, bodyparts and coords, then numbers."""

from dataclasses import replace

from kinewarp.core.roles import Role
from kinewarp.core.table.columns import Column
from kinewarp.core.table.frames import deeplabcut_columns
from kinewarp.io.tables.header import forward_filled, padded
from kinewarp.io.tables.numeric_block import Block


def is_header(rows: list[list[str]]) -> bool:
    """Whether the rows above the numbers are DeepLabCut's."""
    return _index_width(rows) is not None


def header_columns(block: Block) -> list[Column]:
    """The empty columns of DeepLabCut's or Lightning Pose's CSV."""
    skipped = _index_width(block.header_rows()) or 0
    rows = {row[skipped].lower(): row[skipped:] for row in block.header_rows() if row[skipped:]}
    # Lightning Pose adds a last column that only the scorer's row names.
    named = (rows["coords"], rows.get("scorer", []))
    width = max(column for row in named for column, cell in enumerate(row, 1) if cell)
    animals, parts = (
        forward_filled(rows.get(row, []), width)[1:] for row in ("individuals", "bodyparts")
    )
    header = deeplabcut_columns(
        list(zip(animals, parts, padded(rows["coords"], width)[1:], strict=True))
    )
    header = [Column("index", header[0].values, Role.UNUSED)] * skipped + header
    return [replace(head, number=number) for number, head in enumerate(header, 1)]


def _index_width(rows: list[list[str]]) -> int | None:
    """How many columns pandas put in front when it saved the file again; None for other files."""
    for column in range(3):
        if {"bodyparts", "coords"} <= {row[column].lower() for row in rows if column < len(row)}:
            return column
    return None
