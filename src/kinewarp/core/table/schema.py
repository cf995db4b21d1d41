"""The schema of a table with a row a frame, shared by files, data frames and standard input.

A stream infers its schema from its opening rows and applies it to each later chunk. A file or a
data frame is a single chunk.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.roles import Role, label_text, usual_step
from kinewarp.core.segments import Segment
from kinewarp.core.table.annotations import annotations_of
from kinewarp.core.table.clock import (
    BackwardClockError,
    Clock,
    checked_seconds,
    infer_clock,
    interpolated,
    rate_notes,
)
from kinewarp.core.table.columns import Table
from kinewarp.core.table.confidence import ConfidenceMask
from kinewarp.core.table.numbering import gap_notes, infer_counter, rows_by_number
from kinewarp.core.table.sensors import with_sensor_units
from kinewarp.core.table.stacking import side_by_side
from kinewarp.core.typing import Array


@dataclass(frozen=True)
class Schema:
    """What the columns of a table mean.

    Attributes:
        channels: The names of the motion columns; None if the table has no header.
        clock: How the rows are timed, if they are.
        mask: Which confidence column rates which channels.
        notes: What was set aside or assumed.
    """

    channels: tuple[str, ...] | None
    clock: Clock | None
    mask: ConfidenceMask
    notes: list[str]

    @classmethod
    def infer(cls, table: Table, confidence: float | None = None) -> "Schema":
        """The schema of a table whose columns have their roles. ``confidence`` is the cut-off."""
        columns, aside = table.having(Role.CHANNEL), _set_aside(table)
        if not columns:
            raise KinewarpError(
                f"{table.source}: has no column of motion data, only "
                f"{some_of(aside) or 'empty ones'}. Check the names of the columns."
            )
        names = tuple(column.name or f"channel_{n}" for n, column in enumerate(columns, 1))
        channels = with_sensor_units([column.values for column in columns], names)
        clock, notes = infer_clock(table)
        notes += [f"set aside: {some_of(aside)}"] * bool(aside)
        notes += ["the values are those of sensors, not of joints"] * (channels != names)
        is_named = any(column.name for column in columns)
        return cls(channels if is_named else None, clock, ConfidenceMask(table, confidence), notes)

    def values(self, chunk: Table) -> tuple[Array, list[str]]:
        """``(rows, channels)`` with NaN for low-confidence points, and the chunk's notes."""
        chunk = self.mask(chunk)
        return side_by_side([column.values for column in chunk.having(Role.CHANNEL)]), chunk.notes


@dataclass(frozen=True)
class Motion:
    """The parts of a recording, named as its constructor names them."""

    values: Array
    fps: float | None
    channels: tuple[str, ...] | None
    times: Array | None
    annotations: list[Segment]
    subject: str | None
    notes: list[str]


def motion_of(
    table: Table, fps: float | None = None, confidence: float | None = None, *, fill: bool = True
) -> Motion:
    """Read a whole table. ``fps`` overrides its clock, and ``fill`` makes skipped frames gaps."""
    schema = Schema.infer(table, confidence)
    values, notes = schema.values(table)
    annotations, label_notes = annotations_of(table)
    try:
        times = checked_seconds(schema.clock, table) if schema.clock else None
    except BackwardClockError:
        if not fps:
            raise
        times = None
    subjects = {text for column in table.having(Role.SUBJECT)[:1] for text in column.codes[1]}
    subject = label_text(subjects.pop()) or None if len(subjects) == 1 else None
    notes = [note for note in schema.notes if not (fps and "--fps" in note)] + notes + label_notes
    motion = Motion(values, None, schema.channels, times, annotations, subject, notes)
    if fill and (counter := infer_counter(table, schema.clock, times)):
        numbers = table.columns[counter.index].values
        if (rows := rows_by_number(numbers, counter.first, counter.allowed_gaps)) is not None:
            motion = _with_gaps(motion, rows)
            motion.notes.extend(gap_notes(rows, numbers[0], counter.first))
    own = rate_of(motion.times, table.fps)
    times = _times_at(fps, motion.times, own) if fps else motion.times
    return replace(motion, fps=fps or own, times=times, notes=motion.notes + rate_notes(fps, own))


def _times_at(fps: float, times: Array | None, own: float | None) -> Array | None:
    """The times under a given rate. If it agrees with the clock, the clock's gaps are kept."""
    if times is None or not own or rate_notes(fps, own):
        return None
    missing_frames = (times[-1] - times[0]) * own - (len(times) - 1)
    return times * (own / fps) if missing_frames > 2 else None


def rate_of(times: Array | None, stated: float | None) -> float | None:
    """Frames a second. A stated rate is exact where times are rounded, unless they differ."""
    step = None if times is None else usual_step(times)
    if not step or abs(step * (stated or 0) - 1) < 0.01:
        return stated
    return float(f"{1 / step:.6g}")


def refuse_interleaved_rows(table: Table, remedy: str) -> None:
    """Raise an error if the rows of several joints or bodies are interleaved, and so not frames."""
    for column in table.having(Role.JOINT, Role.SUBJECT, Role.IDENTIFIER):
        if column.is_interleaved:
            raise KinewarpError(f"{table.source}: its rows take turns by {column.name!r}. {remedy}")


def _with_gaps(motion: Motion, rows: Array) -> Motion:
    """The motion with a frame for each of ``rows``, of which -1 is a gap."""
    if np.array_equal(rows, np.arange(len(motion.values))):
        return motion
    frames = np.flatnonzero(rows >= 0)
    values = motion.values[rows]
    values[rows < 0] = np.nan
    times = motion.times
    times = None if times is None else interpolated(times[rows[frames]], frames, len(rows))
    frame_of = frames[np.searchsorted(rows[frames], np.arange(len(motion.values)))].tolist()
    annotations = [
        replace(each, start=frame_of[each.start], stop=frame_of[each.stop - 1] + 1)
        for each in motion.annotations
    ]
    return replace(motion, values=values, times=times, annotations=annotations)


def _set_aside(table: Table) -> list[str]:
    """The columns that are not channels. Many with one role are counted."""
    names = defaultdict(list)
    for column in table.columns:
        if column.role != Role.CHANNEL and (column.name or column.role != Role.EMPTY):
            names[column.role].append(column.title)
    return [
        f"{name} ({role})"
        for role, some in names.items()
        for name in (some if len(some) < 4 else [some_of(some, 1)])
    ]
