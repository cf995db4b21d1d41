"""Pivoting from long to wide format: from a row for each joint or hand to one for each frame."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.layout import FEWEST_JOINTS
from kinewarp.core.roles import Role, label_text
from kinewarp.core.table.columns import Column, Table
from kinewarp.core.table.points import points_of, positions
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import is_body_part, joint_name, split_unit, words_of
from kinewarp.io.limits import MOST_JOINTS
from kinewarp.io.tables.bodies import frame_column, frame_of_each_row, is_body_column
from kinewarp.io.tables.hands import UNKNOWN, sides_by_continuity
from kinewarp.io.tables.header import with_unit

_MOST_CELLS_A_ROW = 50  # in the wide table, for each row of the long one
_FEWEST_LANDMARKS = 12  # a column called id with fewer values numbers animals
_POINT_NUMBER = re.compile(r"(id|idx|index|(point|pt|kp|kpt|lm|part)(id|idx|index|no|num)?)")
_ENUM = re.compile(r"^(\w*Landmark\.|JointType[._]|K4ABT_JOINT_|NUI_SKELETON_POSITION_)")
_SIDES = {"left": 0, "l": 0, "lefthand": 0, "right": 1, "r": 1, "righthand": 1}
_ABOUT_ROWS = (Role.CHANNEL, Role.CONFIDENCE)


def joints_to_columns(table: Table) -> Table:
    """One row for each body in each frame, if there is one for each joint."""
    points = points_of(table)
    if len(points) > FEWEST_JOINTS or len(table) < 2:
        return table
    candidates = list(filter(_may_name_joints, table.columns)) if points else []
    frame = frame_column(table) if candidates else None
    row_frames = None if frame is None else frame_of_each_row(frame)
    naming = _naming_columns(table, candidates, row_frames)
    if not naming:
        return table
    joints, names = _joints(naming)
    bodies = [c for c in table.columns if c not in naming and (is_body_column(c) or _is_side(c))]
    keys = [column.codes[0] for column in bodies]
    if row_frames is not None:
        keys.insert(0, row_frames)
    point = max(points, key=lambda point: len(point.axes))
    kept = [
        replace(column, name=with_unit(axis, split_unit(column.name)[1]))
        for column, axis in zip(point.axes, "xyz", strict=False)
    ]
    others = [c for c in table.having(Role.CHANNEL) if c not in point.axes + bodies + naming]
    rest = table.with_role(others, Role.UNUSED).with_role(naming, Role.JOINT)
    rest = rest.with_columns([column for column in rest.columns if column not in point.axes])
    rest = rest.with_role(
        [column for column in bodies if column.role == Role.CHANNEL], Role.IDENTIFIER
    )
    kept += table.having(Role.CONFIDENCE)
    if _is_regular(joints, keys, len(names)):
        sources = [slice(joint, None, len(names)) for joint in range(len(names))]
        return _spread(rest, kept, sources[0], sources, names)
    # A joint that comes again in a frame is another body's or, with no frames, the next frame's.
    keys.insert(0 if frame is None else 1, _repeats(_combined([*keys, joints])[0]))
    return _pivoted(rest, kept, _combined(keys)[0], joints, names)


def hands_to_columns(table: Table) -> Table:
    """One row for each frame, if there is one for each hand and a column gives its side."""
    side = next(filter(_is_side, table.columns), None)
    points, frame = points_of(table), side and frame_column(table)
    if side is None or frame is None or len(points) < FEWEST_JOINTS:
        return table
    row_frames = frame_of_each_row(frame)
    order = np.argsort(row_frames, kind="stable")
    codes, texts = side.codes
    sides = np.array([_SIDES.get("".join(words_of(text)), UNKNOWN) for text in texts])[codes]
    if np.bincount(row_frames).max() > 2 or not (np.bincount(row_frames, sides == 0) == 1).any():
        return table
    pairs = _combined([row_frames, sides + 1])[0]
    sides[np.bincount(pairs)[pairs] > 1] = UNKNOWN  # two left hands
    sides[order] = sides_by_continuity(positions(points)[order], row_frames[order], sides[order])
    return _pivoted(table, table.having(*_ABOUT_ROWS), row_frames, sides, ["left", "right"])


def _may_name_joints(column: Column) -> bool:
    is_number = _POINT_NUMBER.fullmatch("".join(words_of(column.name)))
    if is_body_column(column) and len(column.head.codes[1]) < _FEWEST_LANDMARKS:
        return False
    is_text = column.role in (Role.TEXT, Role.LABEL)
    return column.role == Role.JOINT or bool(is_number) or (is_text and not _is_side(column))


def _surely_names_joints(column: Column) -> bool:
    if column.role == Role.JOINT or {"point", "part", "kp", "lm"} & set(words_of(column.name)):
        return True
    return any(map(is_body_part, column.codes[1][:MOST_JOINTS]))


def _naming_columns(
    table: Table, candidates: list[Column], row_frames: Array | None
) -> list[Column]:
    """The columns that tell a frame's rows apart and are no body's: a name, a number, or both."""
    if row_frames is None:
        joints = [column for column in candidates if column.role == Role.JOINT]
        return [column for column in joints if column.is_interleaved][:1]
    if any(column.role == Role.JOINT for column in candidates):  # then 'id' is a body's
        candidates = [column for column in candidates if column.role != Role.IDENTIFIER]
    if (row_frames[1:] != row_frames[:-1]).mean() > 0.9:  # sorted by joint, or else by clip
        candidates = list(filter(_surely_names_joints, candidates))
    elif (row_frames[1:] >= row_frames[:-1]).all():  # in order, so the first frames tell
        row_frames = row_frames[: len(table.head)]
    chosen: list[Column] = []
    keys, distinct = [row_frames], int(row_frames.max()) + 1
    # Names come first. A number joins them if it tells more rows apart, as in ('face', 12).
    for column in sorted(candidates, key=lambda c: str(c.values[0]).replace(".", "").isdigit()):
        if 2 * len(column.head.codes[1]) > len(column.head.values):
            continue
        codes = column.codes[0][: len(row_frames)]
        count = len(_combined([*keys, codes])[1])
        is_body = chosen and column.role == Role.IDENTIFIER
        if count > 1.5 * distinct and not is_body:
            chosen, keys, distinct = [*chosen, column], [*keys, codes], count
    is_named = any(column.role == Role.JOINT for column in chosen)
    is_complete = distinct > 0.9 * len(row_frames)
    return chosen if is_named or is_complete or _has_bodies(table, chosen) else []


def _has_bodies(table: Table, naming: list[Column]) -> bool:
    return any(is_body_column(column) for column in table.columns if column not in naming)


def _is_side(column: Column) -> bool:
    if column.role not in (Role.TEXT, Role.LABEL) or column.values.dtype.kind != "O":
        return False
    if not {"hand", "handedness", "side"} & set(words_of(column.name)):
        return False
    words = {"".join(words_of(text)) for text in column.codes[1]}
    return bool(words & _SIDES.keys()) and words <= {*_SIDES, "", "unknown", "none"}


def _joints(naming: list[Column]) -> tuple[Array, list[str]]:
    """Each row's joint, and the joints' names. 'Head' and 'head' are one."""
    if len(naming) == 1:
        codes, parts = naming[0].codes[0], [naming[0].codes[1]]
    else:
        codes, firsts = _combined([column.codes[0] for column in naming])
        naming = next(([c] for c in naming if len(c.codes[1]) == len(firsts)), naming)  # one may do
        parts = [column.at(firsts).texts() for column in naming]
    spelt = [
        "_".join(_ENUM.sub("", label_text(part)) for part in each).replace("/", " ")
        for each in zip(*parts, strict=True)
    ]
    same, _ = Column("", np.array([joint_name(words_of(n)) for n in spelt], object)).codes
    names = [spelt[index] for index in np.unique(same, return_index=True)[1]]
    return codes if len(names) == len(spelt) else same[codes], names


def _is_regular(joints: Array, keys: list[Array], count: int) -> bool:
    """Whether the rows are whole bodies, each with its joints in one order, in order of time."""
    if len(joints) % count or count > MOST_JOINTS:
        return False
    if (joints.reshape(-1, count) != np.arange(count)).any():
        return False
    bodies = [key.reshape(-1, count) for key in keys]
    is_whole = all((key == key[:, :1]).all() for key in bodies)
    return is_whole and all((np.diff(key[:, 0]) >= 0).all() for key in bodies[:1])


def _pivoted(
    table: Table, kept: list[Column], rows: Array, joints: Array, names: list[str]
) -> Table:
    """Spread the ``kept`` columns: each row goes to one of ``rows``, under its joint's name."""
    count = int(rows.max()) + 1
    if len(names) > MOST_JOINTS or count * len(names) > _MOST_CELLS_A_ROW * max(len(table), 1000):
        raise KinewarpError(
            f"{table.source}: its rows name {len(names):,} joints, of which a frame has few. "
            "Give each joint the same name in every frame."
        )
    sources = np.full((len(names), count), -1)
    sources[joints, rows] = np.arange(len(table))
    return _spread(table, kept, _combined([rows])[1], list(sources), names)


def _spread(
    table: Table,
    kept: list[Column],
    firsts: Array | slice,
    sources: Sequence[Array | slice],
    names: list[str],
) -> Table:
    """The rows ``firsts``, with a copy of the ``kept`` columns from each joint's ``sources``."""
    wide = [
        replace(column.at(source), name=f"{'joint_' * name.isdigit()}{name}.{column.name}")
        for name, source in zip(names, sources, strict=True)
        for column in kept
    ]
    rest = table.with_columns([c for c in table.columns if c not in kept]).take(firsts)
    return rest.with_columns(rest.columns + wide)


def _combined(keys: list[Array]) -> tuple[Array, Array]:
    """A number for each combination of keys, in their order, and the first row of each."""
    codes = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        codes = codes * (key.max() + 1) + key
        if codes.max() > 4 * len(codes):
            codes = np.unique(codes, return_inverse=True)[1]
    firsts = np.full(codes.max() + 1, -1)
    firsts[codes[::-1]] = np.arange(len(codes))[::-1]
    return (np.cumsum(firsts >= 0) - 1)[codes], firsts[firsts >= 0]


def _repeats(codes: Array) -> Array:
    """How many earlier rows have each row's code."""
    if codes.max() + 1 == len(codes):
        return np.zeros_like(codes)
    order = np.argsort(codes, kind="stable")
    repeats = np.empty(len(codes), int)
    repeats[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return repeats
