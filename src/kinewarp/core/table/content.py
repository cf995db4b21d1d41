"""Inferring a column's role from its values: counters, codes, flags, settings and GPS."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np

from kinewarp.core.roles import Role
from kinewarp.core.table.columns import Column, Table
from kinewarp.core.table.dates import seconds_of
from kinewarp.core.typing import Array
from kinewarp.core.units import is_unit
from kinewarp.core.vocabulary import is_quantity, split_axis, split_unit, words_of

_FEWEST_ROWS = 10  # in which a run of one value is no accident
_ODD_SHARE = 0.02  # of the cells may break a column's pattern
_MOST_CHANGES = 0.2  # the share of rows at which codes may change
_MOST_COUNT_CHANGES = 0.02  # the same beside a sensor's whole counts, which may rest too
_MOST_CODES = 50  # distinct values; a column with more is a measurement
_LEADING = 4  # columns in which ids and clocks stand before unnamed motion
_LEAST_STAMP = 1e8  # ticks, as since a device's start or 1970
_LONGEST_STRIDE = 1e-4  # degrees from one frame to the next: about ten metres
_PREDICTED = {"pred", "predicted", "prediction", "prob", "proba", "logit", "posterior", "cluster"}
# Sensors that may rest at one whole number throughout a clip.
_MEASURED = re.compile(
    "press|flex|bend|load|grip|strain|stretch|fsr|dist|height|roll|pitch|yaw"
    "|finger|thumb|index|middle|pinky|little|(?<![a-z])ring|temp|lux|light|heart|humid|baro"
)


def with_content_roles(table: Table, keep: frozenset[str] = frozenset()) -> Table:
    """Give a role to each channel whose values are not motion, unless its name is in ``keep``."""
    table = _with_leading_clock(table)
    channels = table.having(Role.CHANNEL)
    if len(channels) < 2 or len(table) <= _FEWEST_ROWS:
        return table
    scalars = [column for column in _scalars(table) if column.name.lower() not in keep]
    families = Counter(map(_family, scalars))
    candidates = [
        c for c in scalars if not (_is_measured(c) or (c.name and families[_family(c)] > 1))
    ]
    others = [column for column in channels if column not in candidates] or channels
    samples = [column.head.values for column in others[:: len(others) // 8 + 1]]
    # Among whole numbers, only those that are far steadier than the motion are codes.
    most_changes = _MOST_COUNT_CHANGES if all(map(_is_whole, samples)) else _MOST_CHANGES
    roles = {column: _role_of_integers(column.values, most_changes) for column in candidates}
    roles |= {c: Role.IDENTIFIER for c in candidates if c.name and _is_fractional_setting(c.values)}
    roles |= {c: Role.PLACE for pair in pairwise(candidates) if _is_gps(*pair) for c in pair}
    roles |= {c: Role.PREDICTION for c in scalars if _PREDICTED & set(words_of(c.name))}
    flags = [column for column in scalars if column.name and _is_flag(column.values)]
    if any((column.values == 1).any() for column in flags):  # else they may be sensors at rest
        roles |= dict.fromkeys(flags, Role.FLAG)
    changed = table.with_roles(roles)
    return changed if changed.having(Role.CHANNEL) else table


def as_counter(column: Column) -> Column:
    """An unnamed column that rises is time, unless it has the small whole steps of frames."""
    steps = np.diff(column.values)
    is_time = len(steps) and (steps >= 0).all() and (np.median(steps) >= 10 or (steps % 1).any())
    return replace(column, role=Role.TIME if is_time else Role.FRAME)


def _with_leading_clock(table: Table) -> Table:
    """Recognise dates or a count in the first column, and unnamed time stamps after an id."""
    if not table.having(Role.TIME) and _holds_dates(table.columns[0]):
        table = table.with_role(table.columns[:1], Role.TIME)
    channels = table.having(Role.CHANNEL)
    if len(channels) < 2:
        return table
    first, steps = channels[0], np.diff(channels[0].values)
    if first.number == 1 and not split_axis(first.name)[1] and len(steps) > 3:
        if _mostly(steps == 1) and _is_whole(first.values):
            table = table.with_role([first], Role.FRAME)
        elif not first.name and _is_clock_like(first.values, channels[1].values):
            table = table.with_replaced({first: as_counter(first)})
    for column in channels[1:-1][:2] if len(table) > _FEWEST_ROWS else ():
        steps = np.diff(column.head.values)  # they may start again with the next id
        is_stamp = not column.name and np.median(column.head.values) > _LEAST_STAMP
        if is_stamp and (steps > 0).mean() > 0.5 and (steps < 0).mean() < 0.05:
            table = table.with_role([column], Role.TIME)
    return table


def _scalars(table: Table) -> list[Column]:
    """The channels that are no axes and have no unit. Of unnamed ones, only those at the ends."""
    channels = table.having(Role.CHANNEL)
    split = {column: split_axis(column.name) for column in channels if column.name}
    axes = Counter(tuple(stem) for stem, axis in split.values() if axis)
    named = [
        column
        for column, (stem, axis) in split.items()
        if not ((axis and axes[tuple(stem)] > 1) or is_unit(split_unit(column.name)[1]))
    ]
    described = [c.number for c in table.columns[:_LEADING] if c.role != Role.CHANNEL]
    leading = [
        column
        for column, following in pairwise(channels[:-1][:_LEADING])
        if column.number <= max(described, default=0) + 1
        if column.values.any() or following.values.any()  # not a root joint at the origin
    ]
    return named + [column for column in [*leading, channels[-1]] if not column.name]


def _is_measured(column: Column) -> bool:
    return is_quantity(column.name) or bool(_MEASURED.search(column.name.lower()))


def _is_fractional_setting(values: Array) -> bool:
    """Whether every row has the same fraction, as a setting such as a load or a gain does."""
    return bool(values[0] % 1 > 0 and values[-1] == values[0] and (values == values[0]).all())


def _is_flag(values: Array) -> bool:
    """Whether the values are 0 and 1, but for odd cells. A second 2 makes them codes."""
    if not _is_whole(values[:: len(values) // 500 + 1]):
        return False
    known = values[np.isfinite(values)]
    is_binary = _mostly((known == 0) | (known == 1)) and np.count_nonzero(known > 1) < 2
    return len(known) > _FEWEST_ROWS and bool(is_binary)


def _role_of_integers(values: Array, most_changes: float) -> Role:
    """A column of whole numbers may be a flag, a counter, codes or an id. Else it is a channel."""
    if not _is_whole(values[:: len(values) // 500 + 1]):
        return Role.CHANNEL
    if _is_flag(values):
        return Role.FLAG
    known = values[np.isfinite(values)].astype(float)
    steps = np.diff(known)
    if len(known) <= _FEWEST_ROWS or not (steps.any() or len(known) == len(values)):
        return Role.CHANNEL  # a measurement is lost at times, but an id is not
    rises = steps[steps > 0]
    is_even = most_changes == _MOST_CHANGES or _mostly(rises == np.min(rises, initial=np.inf))
    if len(rises) > _FEWEST_ROWS and is_even and len(rises) > 20 * np.count_nonzero(steps < 0):
        return Role.COUNTER
    changes = np.flatnonzero(steps)
    if len(changes) + 1 <= most_changes * len(steps) and len(set(known[changes])) <= _MOST_CODES:
        return Role.CODE if len(changes) else Role.IDENTIFIER
    return Role.CHANNEL


def _is_gps(latitude: Column, longitude: Column) -> bool:
    """Whether two columns are latitude and longitude: far from zero, and changing very slowly."""
    for column in (latitude, longitude):
        values = column.head.values[np.isfinite(column.head.values)]
        if len(values) <= _FEWEST_ROWS or _is_whole(values):
            return False
        low, high = np.quantile(values, [_ODD_SHARE, 1 - _ODD_SHARE])
        creeps = _mostly(np.abs(np.diff(values)) < _LONGEST_STRIDE) and low < high
        if not creeps or high - low > 0.5 or abs(low) > 180:
            return False
    return bool(abs(np.nanmedian(latitude.head.values)) > 1)


def _family(column: Column) -> str:
    """A name without its trailing number, so that A0, A1 and A2 count as one sensor."""
    return re.sub(r"\d+$", "#", column.name)


def _is_clock_like(values: Array, neighbour: Array) -> bool:
    """Whether a column never falls, and rises evenly or by whole steps beside measurements."""
    steps = np.diff(values)
    if len(steps) < _FEWEST_ROWS or not _mostly(steps >= 0):
        return False
    step = np.nanmedian(steps)
    is_even = (np.abs(steps - step) < 0.1 * step).mean() > 0.6
    return bool(step > 0 and (is_even or (_is_whole(values) and not _is_whole(neighbour))))


def _holds_dates(column: Column) -> bool:
    if column.role != Role.TEXT or ":" not in str(column.values[len(column.values) // 2]):
        return False
    steps = np.diff(seconds_of(column.head)[0])
    return _mostly(steps >= 0) and bool((steps > 0).any())


def _is_whole(values: Array) -> bool:
    return _mostly((np.round(values) == values)[np.isfinite(values)])


def _mostly(truths: Array) -> bool:
    """Whether all but a few odd cells are true."""
    odd = len(truths) - np.count_nonzero(truths)
    return bool(odd <= max(_ODD_SHARE * len(truths), len(truths) > 2 * _FEWEST_ROWS))
