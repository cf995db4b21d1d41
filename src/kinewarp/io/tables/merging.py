"""Resampling sensors that each have their own clock into one table."""

import re
from dataclasses import replace

import numpy as np

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.roles import Role, usual_step
from kinewarp.core.table.clock import checked_seconds, infer_clock
from kinewarp.core.table.columns import Column, Table
from kinewarp.core.typing import Array

_ACCELERATION = re.compile(r"acc|m/s(\^?2|²)", re.IGNORECASE)
_ANGLES = re.compile(r"yaw|pitch|roll|azimuth|heading|quat|orient|attitude", re.IGNORECASE)
_REACH_SECONDS, _REACH_STEPS = 0.25, 3  # further than both from a reading is a gap, as at a pause


class NoCommonClockError(KinewarpError):
    """Sensors whose readings cannot be lined up."""


def merged_by_time(sensors: dict[str, Table], source: str) -> Table:
    """Every sensor's channels at the times of the main one, which is an accelerometer if any is."""
    if len(sensors) == 1:
        return replace(next(iter(sensors.values())), source=source)
    timed = {name: clock for name, table in sensors.items() if (clock := _times(table))}
    if not timed and len(set(map(len, sensors.values()))) == 1:  # sampled together
        timed = {name: (np.arange(len(table)) / 1e3, 0.0) for name, table in sensors.items()}
    if not timed:
        raise NoCommonClockError(
            f"{source}: its sensors have no times to merge them by. Read one alone."
        )
    most = max(len(sensors[name]) for name in timed)
    main = min(
        timed, key=lambda name: (5 * len(sensors[name]) < most, _rank(name, sensors[name]), name)
    )
    times, origin = timed[main]
    columns, merged = list(sensors[main].columns), [main]
    for name in sorted(timed.keys() - {main}):
        own = timed[name][0] + (timed[name][1] - origin)
        if own[0] <= times[-1] and own[-1] >= times[0]:
            columns += _resampled(sensors[name].having(Role.CHANNEL), own, times)
            merged.append(name)
    notes = [f"merged at the times of {main}: {some_of(merged[1:], 12)}"] * (len(merged) > 1)
    if left := sorted(sensors.keys() - set(merged)):
        notes.append(f"set aside, with no times in common with {main}: {some_of(left)}")
    return replace(sensors[main].with_columns(columns, *notes), source=source)


def _times(table: Table) -> tuple[Array, float] | None:
    """Each row's seconds since an origin, and that origin in seconds."""
    clock = infer_clock(table)[0]
    return (checked_seconds(clock, table), clock.origin * (clock.unit or 1)) if clock else None


def _rank(name: str, table: Table) -> int:
    names = " ".join([name, *(column.name for column in table.having(Role.CHANNEL))])
    return 2 - bool(_ACCELERATION.search(name)) - bool(_ACCELERATION.search(names))


def _resampled(columns: list[Column], own: Array, times: Array) -> list[Column]:
    """Linear interpolation at ``times``, with gaps where there is no reading near."""
    after = np.searchsorted(own, times).clip(1, len(own) - 1)
    nearest = after - (times - own[after - 1] < own[after] - times)
    reach = max(_REACH_SECONDS, _REACH_STEPS * (usual_step(own) or 0))
    is_far = np.abs(own[nearest] - times) > reach
    resampled = []
    for column in columns:
        # An angle that wraps round, or a quaternion that changes sign, has nothing in between.
        is_angle = _ANGLES.search(column.name)
        values = column.values[nearest] if is_angle else np.interp(times, own, column.values)
        resampled.append(replace(column, values=np.where(is_far, np.nan, values)))
    return resampled
