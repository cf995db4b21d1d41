"""The time columns of a table become seconds."""

from dataclasses import dataclass

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.roles import Role, likely_seconds, stated_seconds, usual_step
from kinewarp.core.table.columns import Column, Table
from kinewarp.core.table.dates import seconds_of
from kinewarp.core.typing import Array

_LARGEST_TICK = 1e30
_TURN = 2.0**32  # at which a device's counter starts again
_SLOWEST_XSENS_STEP = 2500


class BackwardClockError(KinewarpError):
    """Times that fall."""


@dataclass(frozen=True)
class Clock:
    """A column's ticks since ``origin``, and the seconds in one where that is known."""

    name: str
    ticks: Array
    origin: float
    unit: float | None

    @property
    def merit(self) -> tuple[bool, float, bool]:
        steps = np.diff(self.ticks)
        rising = round(np.count_nonzero(steps > 0) / len(steps), 1)
        return bool(steps.min() >= 0), rising, self.unit is not None


def best_clock(table: Table) -> Clock | None:
    """The time column that never falls, repeats least, and states its unit."""
    columns = table.having(Role.TIME)
    clocks = [clock for column in columns if column.is_numeric if (clock := _clock(column))]
    if not any(clock.merit[:2] == (True, 1) for clock in clocks):  # dates are slow to read
        clocks += [
            clock for column in columns if not column.is_numeric if (clock := _clock(column))
        ]
    if len(clocks) < 2:
        return next(iter(clocks), None)
    best = max(clocks, key=lambda clock: clock.merit)
    for part in sorted(clocks, key=lambda clock: -(clock.unit or 0)):
        best = _refined(best, part)
    return best


def read_times(table: Table) -> tuple[Array | None, float, list[str]]:
    """Each row's seconds since an origin, that origin in seconds, and a note on any guess."""
    clock = best_clock(table)
    if clock is None:
        return None, 0, [f"no times could be read from {c.name!r}" for c in table.having(Role.TIME)]
    if (falls := clock.ticks[1:] < clock.ticks[:-1]).any():
        raise BackwardClockError(
            f"{table.source}: {clock.name!r} goes back in time at "
            f"{table.place(int(falls.argmax()) + 1)}. Sort the rows by time, split the file, or "
            "give --fps to take the rows as they are."
        )
    unit, notes = clock.unit, []
    if unit is None:
        guess = _likely_unit(clock, table.fps)
        if guess is None:
            return None, 0, []
        unit, notes = guess[0], [f"{clock.name!r} states no unit; its steps suggest {guess[1]}"]
    return clock.ticks * unit, clock.origin * unit, notes


def _refined(clock: Clock, part: Clock) -> Clock:
    """With the ``part`` that runs between its ticks, as nanoseconds do between seconds."""
    if not clock.unit or not part.unit or part.merit[0] or not clock.merit[0]:
        return clock
    steps, ratio = np.diff(clock.ticks), part.unit / clock.unit
    if part.ticks.max() * ratio >= steps[steps > 0].min():
        return clock
    ticks, origin = clock.ticks + part.ticks * ratio, clock.origin + part.origin * ratio
    joined = Clock(clock.name, ticks, origin, clock.unit)
    return joined if joined.merit[0] else clock


def _likely_unit(clock: Clock, fps: float | None) -> tuple[float, str] | None:
    """A stated rate settles the power of ten. Xsens counts 0.1 ms, but µs in its DOT."""
    guess, step = likely_seconds(clock.ticks, clock.origin), usual_step(clock.ticks)
    if guess is None or step is None:
        return None
    unit = guess[0]
    if fps and abs((power := -np.log10(fps * step)) - np.round(power)) < 0.02:
        unit = 10.0 ** round(power)
    elif clock.name.lower() == "sampletimefine" and 1 < step <= _SLOWEST_XSENS_STEP:
        unit = 1e-4
    return guess if np.isclose(unit / guess[0], 1) else (unit, f"ticks of {unit:g} s")


def _clock(column: Column) -> Clock | None:
    unit: float | None
    if column.is_numeric:
        ticks, origin, unit = column.values, 0.0, stated_seconds(column.name)
    elif column.values.dtype.kind in "OmM":
        (ticks, origin), unit = seconds_of(column), 1.0
    else:
        return None
    is_known = np.abs(ticks) < np.float64(_LARGEST_TICK)
    known = ticks if is_known.all() else ticks[is_known]
    if len(known) < 2 or (first := known.min()) == known.max():
        return None
    known = (known - first).astype(float, copy=False)
    if first >= 0 and 0.99 * _TURN < known.max() < _TURN:
        known[1:] += _TURN * np.cumsum(np.diff(known) < -0.99 * _TURN)
    if len(known) < len(ticks):
        known = _filled(known, np.flatnonzero(is_known), len(ticks))
    return Clock(column.name, known, origin + float(first), unit)


def _filled(ticks: Array, known: Array, count: int) -> Array:
    """Rows without a time lie evenly between the others, or continue at the mean rate."""
    rows = np.arange(count)
    step = (ticks[-1] - ticks[0]) / (known[-1] - known[0])
    return np.interp(rows, known, ticks) + step * (rows - rows.clip(known[0], known[-1]))
