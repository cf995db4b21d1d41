"""A table with a row a frame gives its channels, times, labels and subject."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.roles import (
    Role,
    counts_frames,
    holds_codes,
    label_column,
    label_text,
    ticks_like_a_clock,
)
from kinewarp.core.segments import Segment
from kinewarp.core.table.clock import read_times
from kinewarp.core.table.columns import Column, Table
from kinewarp.core.table.dates import seconds_of
from kinewarp.core.table.stacking import side_by_side
from kinewarp.core.table.takes import take_starts
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import split_axis

_LEAST_STAMP = 1e8


@dataclass(frozen=True)
class Motion:
    """What a recording is made of. ``times`` count from ``origin``, on the source's own clock."""

    values: Array
    channels: tuple[str, ...] | None
    times: Array | None
    origin: float
    annotations: list[Segment]
    subject: str | None
    notes: list[str]


def motion_of(table: Table, *, timed: bool = True) -> Motion:
    """The channels must hold numbers. Unless ``timed``, the time columns go unread."""
    channels = table.having(Role.CHANNEL)
    aside = _set_aside(table)
    if not channels:
        raise KinewarpError(
            f"{table.source}: has no column of motion data, only {some_of(aside) or 'empty ones'}. "
            "Check the names of the columns."
        )
    names = [column.name or f"channel_{number}" for number, column in enumerate(channels, 1)]
    times, origin, notes = read_times(table) if timed else (None, 0.0, [])
    annotations, label_notes = _annotations(table)
    subjects = {text for column in table.having(Role.SUBJECT)[:1] for text in column.codes[1]}
    return Motion(
        side_by_side([column.values for column in channels]),
        tuple(names) if any(column.name for column in channels) else None,
        times,
        origin,
        annotations,
        label_text(subjects.pop()) or None if len(subjects) == 1 else None,
        [*notes, *[f"set aside: {some_of(aside)}"] * bool(aside), *table.notes, *label_notes],
    )


def without_bookkeeping(table: Table) -> Table:
    """Set aside a first column that counts or ticks, and unnamed codes at either end."""
    if not table.having(Role.TIME) and _holds_dates(dates := table.columns[0]):
        table = table.swap({dates: _as(Role.TIME, dates)})
    channels = table.having(Role.CHANNEL)
    if len(channels) < 2:
        return table
    first, last = channels[0], channels[-1]
    if first.number == 1 and not split_axis(first.name)[1]:
        if counts_frames(first.values):
            table = table.recast([first], Role.FRAME)
        elif not first.name and ticks_like_a_clock(first.values, channels[1].values):
            table = table.swap({first: as_counter(first)})
    for column in channels[1:-1][:2]:  # after an id; it may start again with the next
        is_stamp = not column.name and column.values[0] > _LEAST_STAMP
        if is_stamp and len(table) > 10 and _mostly_rises(column.opening.values):
            table = table.swap({column: _as(Role.TIME, column)})
    if not last.name and holds_codes(last.values, channels[-2].values):
        table = table.recast([last], Role.IDENTIFIER)
    # An id before the clock, or an activity's number after it.
    clock = min((column.number for column in table.having(Role.TIME, Role.FRAME)), default=-1)
    middle = channels[len(channels) // 2].values
    leading = [c for c in table.having(Role.CHANNEL)[:-2] if not c.name and c.number <= clock + 1]
    return table.recast([c for c in leading if holds_codes(c.values, middle)], Role.IDENTIFIER)


def _mostly_rises(values: Array) -> bool:
    steps = np.diff(values)
    return bool((steps > 0).mean() > 0.5 and (steps < 0).mean() < 0.05)


def _holds_dates(column: Column) -> bool:
    if column.role != Role.TEXT or column.values.dtype.kind != "O":
        return False
    seconds = seconds_of(column.opening)[0]
    return bool((np.diff(seconds) >= 0).all() and seconds[-1] > seconds[0])


def as_counter(column: Column) -> Column:
    """An unnamed column that rises is time, unless it has the small whole steps of frames."""
    steps = np.diff(column.values)
    is_time = len(steps) and (steps >= 0).all() and (np.median(steps) >= 10 or (steps % 1).any())
    return _as(Role.TIME if is_time else Role.FRAME, column)


def _as(role: Role, column: Column) -> Column:
    return replace(column, name=column.name or f"column {column.number}", role=role)


def without_blank_rows(table: Table) -> Table:
    """An empty row is a gap, unless the frames have a time, a number or a label."""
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


def refuse_turns(table: Table, remedy: str) -> None:
    """Rows that take turns between joints or bodies are not frames."""
    for column in table.having(Role.JOINT, Role.SUBJECT, Role.IDENTIFIER):
        if column.takes_turns:
            raise KinewarpError(f"{table.source}: its rows take turns by {column.name!r}. {remedy}")


def _set_aside(table: Table) -> list[str]:
    """The columns that are not channels. Many with one role are counted."""
    names = defaultdict(list)
    for column in table.columns:
        if column.role != Role.CHANNEL and (column.name or column.role != Role.EMPTY):
            names[column.role].append(column.name or f"column {column.number}")
    return [
        f"{name} ({role})"
        for role, some in names.items()
        for name in (some if len(some) < 4 else [some_of(some, 1)])
    ]


def _annotations(table: Table) -> tuple[list[Segment], list[str]]:
    place = label_column([c.name for c in table.columns], [c.role for c in table.columns])
    if place is None:
        return [], []
    breaks = take_starts(table)
    starts = np.union1d(table.columns[place].starts(), breaks)
    texts = table.columns[place].at(starts).texts()
    meanings = {text: label_text(text) for text in set(texts)}
    edges = [*starts.tolist(), len(table)]
    runs = list(zip(edges, edges[1:], map(meanings.__getitem__, texts), strict=False))
    spellings = _usual_spellings(runs)
    segments: list[Segment] = []
    apart = set(breaks.tolist())
    for start, stop, text in runs:
        if label := spellings.get(text, text):
            goes_on = segments and (segments[-1].stop, segments[-1].label) == (start, label)
            if goes_on and start not in apart:
                start = segments.pop().start
            segments.append(Segment(start, stop, label))
    changes = (f"{other!r} as {usual!r}" for other, usual in spellings.items())
    return segments, [f"labels differ only in case; read {some_of(changes)}"] * bool(spellings)


def _usual_spellings(runs: list[tuple[int, int, str]]) -> dict[str, str]:
    """'Walk' among many 'walk' is a slip. Single letters differ, as in handwriting."""
    frames: Counter[str] = Counter()
    for start, stop, label in runs:
        frames[label] += stop - start
    usual: dict[str, str] = {}
    for label, _ in frames.most_common():
        usual.setdefault(label.casefold(), label)
    return {
        label: usual[label.casefold()]
        for label in frames
        if len(label) > 1 and usual[label.casefold()] != label
    }
