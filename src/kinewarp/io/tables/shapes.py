"""A table of any shape becomes a recording."""

import re
from typing import Any

import numpy as np

from kinewarp.core.recording import Recording
from kinewarp.core.roles import Role, usual_step
from kinewarp.core.table.clock import BackwardClockError
from kinewarp.core.table.columns import Table
from kinewarp.core.table.frames import table_of_frame
from kinewarp.core.table.motion import (
    motion_of,
    refuse_turns,
    without_blank_rows,
    without_bookkeeping,
)
from kinewarp.core.table.points import points_of, without_unsure
from kinewarp.core.table.takes import takes_of
from kinewarp.core.vocabulary import joint_name, words_of
from kinewarp.io.options import ReadOptions
from kinewarp.io.tables.bodies import one_of_the_rows, with_bodies_named, with_skipped_frames
from kinewarp.io.tables.hands import with_lone_hands_placed
from kinewarp.io.tables.long_table import hands_to_columns, joints_to_columns
from kinewarp.io.tables.rig_table import with_rig_columns, with_rig_names
from kinewarp.io.tables.sensor_rows import sensors_to_columns

_ORIENTATION = re.compile(r"q[wxyz]?|[wxyz]|quat(ernion)?|ori(entation)?|rot(ation)?")
_WHOLE_BODY = 15  # joints


def from_table(frame: Any, *, name: str = "recording", **read_options: Any) -> Recording:
    """Read a pandas frame as its file would be read, also with a row a joint or several bodies.

    It takes ``fps``, ``channels``, ``rig`` and ``body``: see ``ReadOptions``.

    >>> import pandas as pd
    >>> rows = [(t, joint, t, 1.0) for t in range(4) for joint in ("head", "neck", "tail")]
    >>> from_table(pd.DataFrame(rows, columns=["frame", "joint", "x", "y"]), fps=30)
    Recording('recording', frames=4, channels=6, joints=3, fps=30.0)
    """
    asked = ReadOptions(**read_options)
    recording = recording_of(table_of_frame(frame, name), asked)
    return recording.select(asked.channels) if asked.channels else recording


def recordings_of(table: Table, read_options: ReadOptions) -> list[Recording]:
    """One recording or, where the clock starts again with each take, one for each."""
    try:
        return [recording_of(table, read_options)]
    except BackwardClockError:
        return [recording_of(take, read_options) for take in takes_of(without_bookkeeping(table))]


def recording_of(table: Table, read_options: ReadOptions) -> Recording:
    with np.errstate(all="ignore"):  # cells may hold infinities
        table = without_bookkeeping(_a_row_a_frame(without_blank_rows(table), read_options))
        motion = motion_of(table, timed=not read_options.fps)
    step = usual_step(motion.times) if table.fps and motion.times is not None else None
    # A stated rate is exact where times are rounded, but the times know better if they differ.
    agrees = step is None or abs(step * (table.fps or 0) - 1) < 0.01
    return Recording(
        motion.values,
        read_options.fps or (table.fps if agrees else None),
        motion.channels,
        times=motion.times,
        name=table.source,
        annotations=motion.annotations,
        subject=motion.subject,
        notes=motion.notes,
    )


def _a_row_a_frame(table: Table, read_options: ReadOptions) -> Table:
    table = sensors_to_columns(with_rig_columns(table, read_options.rig), by_name=True)
    rows = len(table)
    table = without_unsure(joints_to_columns(table))
    table = one_of_the_rows(hands_to_columns(table), read_options.body)
    table = sensors_to_columns(table, by_name=False)
    refuse_turns(table, "Give a row a frame, or add a column of frame numbers.")
    if len(table) < rows or any(column.name == "track" for column in table.columns):  # SLEAP's
        table = with_skipped_frames(table)
    table = with_rig_names(with_bodies_named(table, read_options.body), read_options.rig)
    return _without_extras(with_lone_hands_placed(table))


def _without_extras(table: Table) -> Table:
    """A whole body's quaternions and box add to its joints only where it is and how it faces."""
    points = points_of(table)
    if len(points) < _WHOLE_BODY:
        return table
    joints, axes = {point.name for point in points}, {a for point in points for a in point.axes}
    turns = [
        column
        for column in table.having(Role.CHANNEL)
        if column not in axes
        and joint_name([w for w in words_of(column.name) if not _ORIENTATION.fullmatch(w)])
        in joints
    ]
    box = [c for c in table.having(Role.CHANNEL) if words_of(c.name)[:1] in (["bbox"], ["box"])]
    return table.recast(turns + box, Role.UNUSED)
