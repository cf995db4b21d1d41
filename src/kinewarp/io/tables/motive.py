"""OptiTrack Motive's CSV: settings, then each column's type, name, id, quantity and axis."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from kinewarp.core.errors import KinewarpError, counted
from kinewarp.core.layout import FEWEST_JOINTS
from kinewarp.core.recording import Recording
from kinewarp.core.roles import Role
from kinewarp.core.table.columns import Column, Table, empty_columns
from kinewarp.core.vocabulary import joint_name, joints_of_bones, split_owners, words_of
from kinewarp.io.number_rows import stated_fps
from kinewarp.io.options import ReadOptions
from kinewarp.io.tables.cells import read_cells
from kinewarp.io.tables.header import forward_filled, padded, with_unit
from kinewarp.io.tables.marker_table import recording_of_markers
from kinewarp.io.tables.numeric_block import Block
from kinewarp.io.tables.shapes import recording_of

_BONE, _RIGID, _MARKER = "bone", "rigid body", "marker"
_KINDS = (_BONE, _RIGID, _MARKER, "bone marker", "rigid body marker")
_UNITS = {"meters": "m", "centimeters": "cm", "millimeters": "mm"}
_TRUNK = {"hip": "hip_center", "ab": "spine"}


@dataclass(frozen=True)
class _Head:
    kind: str
    name: str
    quantity: str
    axis: str

    @property
    def asset(self) -> str:
        """The skeleton or rigid body that the column belongs to."""
        return self.name.rpartition(":")[0] if self.kind != _RIGID else self.name


def is_header(rows: list[list[str]]) -> bool:
    """Whether the rows above the numbers are Motive's."""
    return len(rows) > 3 and rows[-1][0].lower() == "frame" and _kinds_row(rows) is not None


def read_block(block: Block, read_options: ReadOptions) -> Recording:
    """A skeleton's bones, or else markers, or else rigid bodies."""
    rows = block.header_rows()
    first = _kinds_row(rows) or 0
    width = max(column for row in rows[-2:] for column, cell in enumerate(row, 1) if cell)
    kinds, quantities, axes = (
        [cell.lower() for cell in padded(rows[index], width)] for index in (first, -2, -1)
    )
    described = list(map(_Head, kinds, forward_filled(rows[first + 1], width), quantities, axes))
    settings = {key.lower(): value for row in rows[:first] for key, value in pairwise(row)}
    used, are_markers = _used(described, settings, block.source)
    header = empty_columns(padded(rows[-1], width))
    bones = _joints_of([head.name for head in described if head.kind == _BONE])
    several = not are_markers and len({head.asset for head in used}) > 1
    for column, head in enumerate(described):
        if head.kind in _KINDS:
            name = _name(head, settings, bones, apart=several and head.kind != _BONE)
            role = Role.CHANNEL if head in used else Role.UNUSED
            header[column] = replace(header[column], name=name, role=role)
    table = read_cells(block, header, read_options, range(2, width))
    table = _without_untracked(table, described)
    table = replace(table, fps=stated_fps(settings.get("export frame rate", "")))
    claimed = settings.get("total exported frames", str(len(table)))
    if claimed != str(len(table)):
        table = table.with_notes(
            f"claims {claimed[:20]} frames, and holds {counted(len(table), 'row')}"
        )
    return (recording_of_markers if are_markers else recording_of)(table, read_options)


def _without_untracked(table: Table, header: list[_Head]) -> Table:
    """Make a gap wherever a rigid body is at the origin, where Motive puts it until it is seen."""
    changes: dict[Column, Column] = {}
    for name in {head.name for head in header if head.kind == _RIGID}:
        own = [c for c in table.having(Role.CHANNEL) if header[c.number - 1].name == name]
        positions = [c.values for c in own if header[c.number - 1].quantity == "position"]
        if positions and (unseen := ~np.any(positions, axis=0)).any():
            changes |= {c: replace(c, values=np.where(unseen, np.nan, c.values)) for c in own}
    return table.with_replaced(changes)


def _kinds_row(rows: list[list[str]]) -> int | None:
    found = (n for n, row in enumerate(rows[:-3]) if any(c.lower() in _KINDS for c in row[2:5]))
    return next(found, None)


def _used(header: list[_Head], settings: dict[str, str], source: str) -> tuple[set[_Head], bool]:
    """The columns to read (bones, else markers, else rigid bodies), and if they are markers."""
    positions = {
        kind: {h for h in header if (h.kind, h.quantity) == (kind, "position")} for kind in _KINDS
    }
    if positions[_BONE] and settings.get("coordinate space", "").lower() != "local":
        return positions[_BONE], False
    rigid = {head.name for head in header if head.kind == _RIGID}
    measured = positions[_MARKER] | (set() if positions[_MARKER] else positions["bone marker"])
    loose = {
        h for h in measured if h.asset not in rigid and not h.name.lower().startswith("unlabel")
    }
    if positions[_BONE] and not loose:
        raise KinewarpError(
            f"{source}: its bones are relative to their parents. Export it again with world "
            "coordinates, with markers, or as BVH."
        )
    if len(loose) >= 3 * FEWEST_JOINTS or not rigid:
        return loose or measured or positions["rigid body marker"], True
    on_bodies = {head for head in measured if head.asset in rigid} or positions["rigid body marker"]
    turns = {head for head in header if (head.kind, head.quantity) == (_RIGID, "rotation")}
    return positions[_RIGID] | (on_bodies or turns), False


def _joints_of(bones: list[str]) -> dict[str, str]:
    """The joint at which each bone starts. Motive 3 names the root bone after its skeleton."""
    names = {}
    for bone, (owner, part) in zip(bones, split_owners(bones), strict=True):
        joint = _TRUNK.get("hip" if part == owner else part.lower()) or joint_name(words_of(part))
        names[bone] = owner, joint
    parts = list(dict.fromkeys(joint for _, joint in names.values()))
    joints = dict(zip(parts, joints_of_bones(parts), strict=True))
    return {bone: f"{owner}:{joints[part]}".lstrip(":") for bone, (owner, part) in names.items()}


def _name(head: _Head, settings: dict[str, str], bones: dict[str, str], *, apart: bool) -> str:
    """A channel's name. With ``apart`` it has no colon, which would mark a person's prefix."""
    name = head.name.replace(":", "_") if apart else head.name
    if head.kind == _BONE:
        name = bones[name]
    if head.quantity == "position":
        return with_unit(
            f"{name}.{head.axis}", _UNITS.get(settings.get("length units", "").lower(), "")
        )
    is_euler = settings.get("rotation type", "quaternion").lower() != "quaternion"
    unit = "deg" * (is_euler and head.quantity == "rotation")
    return with_unit(f"{name} {head.quantity} {head.axis}".strip(), unit)
