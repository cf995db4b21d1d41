"""From a ``Table`` to a ``Recording``: pivot it, settle its columns' roles, apply its schema."""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from kinewarp.core.layout import FEWEST_JOINTS
from kinewarp.core.recording import Recording
from kinewarp.core.roles import Role
from kinewarp.core.table.annotations import with_behaviours
from kinewarp.core.table.clock import BackwardClockError
from kinewarp.core.table.columns import Table
from kinewarp.core.table.content import with_content_roles
from kinewarp.core.table.frames import table_of_frame
from kinewarp.core.table.numbers import with_numbers
from kinewarp.core.table.points import points_of
from kinewarp.core.table.schema import motion_of, refuse_interleaved_rows
from kinewarp.core.table.takes import takes_of
from kinewarp.core.vocabulary import joint_name, words_of
from kinewarp.io.options import ReadOptions, with_choices
from kinewarp.io.tables.bodies import bodies_to_columns, with_bodies_named, with_one_spelling
from kinewarp.io.tables.declared import with_declared_roles
from kinewarp.io.tables.hands import with_lone_hands_placed
from kinewarp.io.tables.long_table import hands_to_columns, joints_to_columns
from kinewarp.io.tables.rig_table import with_rig_columns, with_rig_names
from kinewarp.io.tables.sensor_rows import sensors_to_columns

_ORIENTATION = re.compile(r"q[wxyz]?|[wxyz]|quat(ernion)?|ori(entation)?|rot(ation)?")
_WHOLE_BODY = 15  # joints


def from_table(frame: Any, *, name: str = "recording", **read_options: Any) -> Recording:
    """Read a pandas frame as its file would be read, also with a row a joint or several bodies.

    It takes the options of ``read``: see ``ReadOptions``.

    >>> import pandas as pd
    >>> rows = [(t, joint, t, 1.0) for t in range(4) for joint in ("head", "neck", "tail")]
    >>> from_table(pd.DataFrame(rows, columns=["frame", "joint", "x", "y"]), fps=30)
    Recording('recording', frames=4, channels=6, joints=3, fps=30.0)
    """
    asked = ReadOptions(**read_options)
    return with_choices(recording_of(frame_table(frame, name, asked), asked), asked)


def frame_table(frame: Any, source: str, read_options: ReadOptions) -> Table:
    """A data frame as a table, with numbers in its channels."""
    table = table_of_frame(frame, source)
    return with_numbers(
        table.with_columns(with_declared_roles(table.columns, read_options, source))
    )


def recordings_of(table: Table, read_options: ReadOptions) -> list[Recording]:
    """One recording, or one for each take: where the clock starts again, or a subject is named."""
    subjects = table.having(Role.SUBJECT) if read_options.subject_column is not None else []
    if all(len(column.starts()) == 1 or column.is_interleaved for column in subjects):
        with suppress(BackwardClockError):
            return [recording_of(table, read_options)]
    return [recording_of(take, read_options) for take in takes_of(with_content_roles(table))]


def recording_of(table: Table, read_options: ReadOptions) -> Recording:
    """The one recording in a table."""
    with np.errstate(all="ignore"):  # cells may hold infinities
        table = with_final_roles(with_a_row_a_frame(table, read_options), read_options)
        motion = motion_of(table, read_options.fps, read_options.confidence)
    return Recording.from_channels(**vars(motion), name=table.source)


def with_a_row_a_frame(table: Table, read_options: ReadOptions) -> Table:
    """Pivot a table that has a row for each sensor, joint, hand or body."""
    table = with_one_spelling(without_blank_rows(table))
    table = with_rig_columns(table, read_options.rig)
    table = sensors_to_columns(table, by_name=True)
    table = hands_to_columns(joints_to_columns(table))
    table = bodies_to_columns(table, read_options)
    table = sensors_to_columns(table, by_name=False)
    refuse_interleaved_rows(table, "Give a row a frame, or add a column of frame numbers.")
    return table


def with_final_roles(table: Table, read_options: ReadOptions) -> Table:
    """Name the bodies and joints, and set aside the columns that are not motion."""
    table = with_rig_names(with_bodies_named(table, read_options), read_options.rig)
    keep = read_options.named_channels
    table = with_content_roles(with_lone_hands_placed(table), keep)
    return _without_derived(with_behaviours(table), keep)


def without_blank_rows(table: Table) -> Table:
    """Drop empty rows if the other rows have a time, a number or a label. Else they are gaps."""
    blank = np.ones(len(table), bool)
    for column in table.having(Role.CHANNEL):
        blank &= np.isnan(column.values)
        if not blank.any():
            return table
    for column in table.having(Role.TIME, Role.FRAME, Role.LABEL):
        stated = column.is_stated()
        if stated.any() and stated[~blank].all():
            return table if stated.all() else table.take(np.flatnonzero(stated))
    return table


def _without_derived(table: Table, keep: frozenset[str]) -> Table:
    """Set aside columns that were computed from the points, such as headings and boxes."""
    points = points_of(table)
    joints, axes = {point.name for point in points}, {a for point in points for a in point.axes}
    others = [c for c in table.having(Role.CHANNEL) if c not in axes and c.name.lower() not in keep]
    if len(points) < FEWEST_JOINTS:
        return table
    if len(table.having(Role.CONFIDENCE)) >= len(points) and len(others) > len(axes):
        return table.with_role(others, Role.UNUSED)  # a pose tracker's features, as SimBA's
    derived = [column for column in others if words_of(column.name) in (["direction"], ["heading"])]
    for column in others if len(points) >= _WHOLE_BODY else ():
        words = words_of(column.name)
        owner = joint_name([word for word in words if not _ORIENTATION.fullmatch(word)])
        if owner in joints or "bbox" in words or "box" in words:
            derived.append(column)
    return table.with_role(derived, Role.UNUSED)
