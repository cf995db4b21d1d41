"""DeepLabCut's CSV: rows of scorer, perhaps individuals, bodyparts and coords above the numbers."""

from dataclasses import replace

from kinewarp.core.recording import Recording
from kinewarp.core.roles import Role
from kinewarp.core.table.columns import empty_columns
from kinewarp.io.options import ReadOptions
from kinewarp.io.tables.cells import read_cells
from kinewarp.io.tables.header import padded, spread
from kinewarp.io.tables.numeric_block import Block
from kinewarp.io.tables.shapes import recording_of

_SCENERY = "single"  # the individual that holds the points that belong to no animal


def is_header(rows: list[list[str]]) -> bool:
    return {"bodyparts", "coords"} <= {row[0].lower() for row in rows}


def read_block(block: Block, read_options: ReadOptions) -> Recording:
    rows = {row[0].lower(): row for row in block.header_rows()}
    # Lightning Pose adds a last column that only the scorer's row names.
    named = (rows["coords"], rows.get("scorer", []))
    width = max(column for row in named for column, cell in enumerate(row, 1) if cell)
    animals, parts = (spread(rows.get(row, []), width)[1:] for row in ("individuals", "bodyparts"))
    coordinates = padded(rows["coords"], width)[1:]
    is_alone = len(set(animals) - {_SCENERY}) < 2
    names = [
        f"{part}.{coordinate}" if is_alone else f"{animal}:{part}.{coordinate}"
        for animal, part, coordinate in zip(animals, parts, coordinates, strict=True)
    ]
    heads = empty_columns(["frame", *names])
    for column, (animal, coordinate) in enumerate(zip(animals, coordinates, strict=True), 1):
        role = Role.CHANNEL if coordinate.lower() in ("x", "y", "z") else Role.UNUSED
        role = Role.CONFIDENCE if coordinate.lower() == "likelihood" else role
        is_scenery = animal == _SCENERY and len(set(animals)) > 1
        heads[column] = replace(heads[column], role=Role.UNUSED if is_scenery else role)
    return recording_of(read_cells(block, heads), read_options)
