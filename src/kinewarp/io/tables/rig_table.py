"""Naming the joints of a table that only numbers them, or that has no header."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from kinewarp.core.errors import KinewarpError, counted, some_of
from kinewarp.core.roles import Role
from kinewarp.core.table.columns import LARGEST_CELL, Column, Table
from kinewarp.core.table.confidence import confidence_columns
from kinewarp.core.table.content import as_counter
from kinewarp.core.table.points import Point, points_of
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import joint_name, split_axis, split_unit
from kinewarp.io.rigs import RIGS, joints_of_rig

_NUMBERED = re.compile(r"(left_|right_)?([a-z_]*?)_?(\d{1,4})")
_FLAT_RIGS = ("coco", "openpose", "halpe")  # their third number is a confidence, if it may be
_MOST_SPARE = 3  # columns beside the joints: a frame number, a time and a label


def with_rig_columns(table: Table, rig: str | None) -> Table:
    """Read columns that name no points as a rig's, a row a frame or a row a joint."""
    if points_of(table):
        return table
    columns = table.having(Role.CHANNEL, Role.EMPTY)
    while columns and columns[-1].role == Role.EMPTY and len(columns) % 3:
        columns.pop()
    if rig is None:
        return table if table.has_header else _with_hint(table, columns)
    joints = joints_of_rig(rig, table.source)
    is_flat = rig.lower().startswith(_FLAT_RIGS)
    if 2 <= len(columns) <= 4 and len(table) >= len(joints) and not table.has_header:
        return _unstacked(table, columns, joints, is_flat)
    for size, spare in _fits(len(columns), len(joints)):
        # The spare columns are counters and ids before the joints, or a label after them.
        leading = spare - bool(spare and not _is_bookkeeping(columns[spare - 1].values))
        body = columns[leading : leading + size * len(joints)]
        parts = _parts([column.values for column in body[size - 1 :: size]], size, is_flat)
        changes = {column: replace(column, role=Role.IDENTIFIER) for column in columns}
        changes |= {c: as_counter(c) for c in columns[:leading] if _rises(c.values)}
        for index, column in enumerate(body):
            changes[column] = _part(column, joints[index // size], parts[index % size])
        if all(_is_bookkeeping(column.values) for column in columns if column not in body):
            return table.with_replaced(changes)
    if table.has_header:
        return table
    raise KinewarpError(
        f"{table.source}: has {counted(len(columns), 'column')} of numbers, which do not fit the "
        f"{len(joints)} joints of {rig}. Give 2, 3 or 4 numbers a joint, or another --rig."
    )


def with_rig_names(table: Table, rig: str | None) -> Table:
    """Give points that are only numbered, from 0 or from 1, the names of a rig's joints."""
    groups: dict[tuple[str, str], dict[int, Point]] = defaultdict(dict)
    for point in (every := points_of(table)):
        body, slash, name = point.axes[0].name.rpartition("/")
        if found := _NUMBERED.fullmatch(joint_name(split_axis(name)[0]) if slash else point.name):
            groups[body + slash + (found[1] or ""), found[2]][int(found[3])] = point
    if rig is None:
        rigs = [name for name, joints in RIGS.items() if len(joints) in map(len, groups.values())]
        note = f"the joints are only numbered; --rig names them (perhaps {some_of(rigs)})"
        return table.with_notes(*[note] * bool(rigs))
    joints, changes = joints_of_rig(rig, table.source), {}
    for (side, _), points in groups.items():
        first = int(min(points) > 0 and max(points) == len(joints))
        is_whole = len(points) == len(joints)
        if max(points) - first < len(joints) and (is_whole or len(groups) == 1):
            for number, point in points.items():
                for column, axis in zip(point.axes, "xyz", strict=False):
                    changes[column] = _part(column, side + joints[number - first], axis)
    for kind, rated in confidence_columns(table, every).items():
        for index, column in rated.items():
            if renamed := changes.get(every[index].axes[0]):
                changes[column] = replace(column, name=f"{renamed.name.partition('.x')[0]}.{kind}")
    if len(groups) == 1 and not changes and len(points) > 2:
        raise KinewarpError(
            f"{table.source}: its joints are numbered up to {max(points)}, but {rig} has "
            f"{len(joints)}. Give another --rig."
        )
    return table.with_replaced(changes)


def _fits(width: int, joints: int) -> list[tuple[int, int]]:
    """The numbers for each joint and the columns to spare, in each way that fills a row."""
    spare = {size: width - size * joints for size in (3, 4, 2)}
    return [(size, count) for size, count in spare.items() if 0 <= count <= _MOST_SPARE]


def _rises(values: Array) -> bool:
    return bool((values[1:] >= values[:-1]).all() and values[-1] > values[0])


def _is_bookkeeping(values: Array) -> bool:
    return _rises(values) or not (values[np.isfinite(values)] % 1).any()


def _parts(last: list[Array], size: int, is_flat: bool) -> list[str]:
    values = np.concatenate(last)
    values = values[np.isfinite(values)]
    is_share = np.count_nonzero((values >= 0) & (values <= 2)) >= 0.98 * len(values)
    is_rating = size == 4 or (size == 3 and is_flat and is_share)
    return [*"xyz"[: size - is_rating], *["confidence"] * bool(is_rating)]


def _part(column: Column, joint: str, part: str) -> Column:
    unit = split_unit(column.name)[1]
    role = Role.CONFIDENCE if part == "confidence" else Role.CHANNEL
    return replace(column, name=f"{joint}.{part}" + f" ({unit})" * bool(unit), role=role)


def _unstacked(
    table: Table, columns: list[Column], joints: tuple[str, ...], is_flat: bool
) -> Table:
    frames, spare = divmod(len(table), len(joints))
    stacks = [column.values[: len(table) - spare].reshape(frames, -1) for column in columns]
    if frames > 2 and not _is_interleaved(columns, len(joints)):
        raise KinewarpError(
            f"{table.source}: its rows do not repeat every {len(joints)} joints. Check --rig."
        )
    parts = _parts([columns[-1].values], len(columns), is_flat)
    wide = [
        _part(Column("", stack[:, index]), joint, part)
        for index, joint in enumerate(joints)
        for stack, part in zip(stacks, parts, strict=True)
    ]
    firsts = table.take(np.arange(frames) * len(joints))
    return firsts.with_columns(wide, *["the last frame is cut off, and was left out"] * bool(spare))


def _is_interleaved(columns: list[Column], joints: int) -> bool:
    """Whether each row is far from the next, and near the one that is ``joints`` further on."""
    values = np.nan_to_num(np.stack([c.values[:5000] for c in columns[:2]], axis=1, dtype=float))
    values = values.clip(-LARGEST_CELL, LARGEST_CELL)
    if len(values) < 2 * joints:
        return False
    near, far = (np.abs(values[lag:] - values[:-lag]).mean() for lag in (1, joints))
    return bool(near > 0.5 * values.std(axis=0).mean() and far < 0.4 * near)


def _with_hint(table: Table, columns: list[Column]) -> Table:
    if 3 <= len(columns) <= 4:
        counts = {len(joints) for joints in RIGS.values() if not len(table) % len(joints)}
        turns = {count for count in counts if _is_interleaved(columns, count)}
        if rigs := [name for name, joints in RIGS.items() if len(joints) in turns]:
            raise KinewarpError(
                f"{table.source}: has no header, and seems to hold a row for each joint. "
                f"Name its skeleton with --rig (perhaps {some_of(rigs)})."
            )
    rigs = [
        name
        for name, joints in RIGS.items()
        if any(size > 2 and spare < 2 for size, spare in _fits(len(columns), len(joints)))
    ]
    note = f"no header names the columns; for a skeleton, --rig does (perhaps {some_of(rigs)})"
    return table.with_notes(*[note] * bool(rigs))
