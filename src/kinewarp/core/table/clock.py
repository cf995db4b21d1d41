"""Choosing a table's time column and its unit, and reading it as seconds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.roles import Role, stated_seconds, usual_step
from kinewarp.core.table.columns import LARGEST_CELL, Column, Table
from kinewarp.core.table.dates import seconds_of, timecode_rate_of
from kinewarp.core.typing import Array

_COUNTER_PERIOD = 2.0**32  # ticks, after which a device's counter starts again
_CLOCK_PERIODS = (86400, 3600)  # seconds: a time of day, and a spreadsheet's minutes and seconds
_SLOWEST_XSENS_STEP = 2500  # in 0.1 ms; its DOT counts µs
_RATE_TOLERANCE = 0.02  # relative; more than rounded times and a drifting clock explain

# The unit of a column that states none, by the largest step that it may have. Motion is recorded
# at 0.5 to 4,000 frames a second, so some steps fit two units.
_UNITS_BY_STEP = (
    (0.25, ("s",)),
    (1.99, ("s", "ms")),
    (250, ("ms",)),
    (1999, ("ms", "us")),
    (1.5e5, ("us",)),
    (3.2e5, ("us", "ns")),
    (3.5e5, ("100 ns ticks",)),  # Kinect's, at 30 frames a second
    (5.1e5, ("us", "ns")),
    (6.8e5, ("100 ns ticks",)),  # the same in dim light, at 15 to 20
    (1.99e6, ("us", "ns")),
    (np.inf, ("ns",)),
)
_SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "100 ns ticks": 1e-7, "ns": 1e-9, "days": 86400.0}
# Where numbers are dates: the Unix time, Windows' two counts of ticks, and a spreadsheet's days.
_DATE_RANGES = (
    *((unit, 1e9, 2.5e9) for unit in ("s", "ms", "us", "ns")),
    ("100 ns ticks", 1.26e10, 1.41e10),
    ("100 ns ticks", 6.31e10, 6.46e10),
    ("days", 2.6e9, 5.2e9),
)


class BackwardClockError(KinewarpError):
    """Times that fall."""


@dataclass(frozen=True)
class Clock:
    """How a column gives seconds, counted from its ``origin``, which is in ticks.

    ``index`` is the column's position in its table, and ``unit`` the seconds in one tick. The
    ``parts`` are added to it, as nanoseconds are to whole seconds.
    """

    name: str
    index: int
    origin: float
    unit: float | None
    timecode_rate: float | None = None
    parts: tuple["Clock", ...] = ()

    def seconds(self, columns: Sequence[Column]) -> Array:
        """Each row's time, NaN where it has none. While the unit is unknown, these are ticks."""
        column = columns[self.index]
        periods: Sequence[float] = [_COUNTER_PERIOD]
        if column.is_numeric:
            ticks = (column.values - self.origin).astype(float, copy=False)
            ticks[~(np.abs(ticks) < LARGEST_CELL)] = np.nan
        else:
            (ticks, origin), periods = seconds_of(column, self.timecode_rate), _CLOCK_PERIODS
            ticks += origin - self.origin
        if (ticks[1:] < ticks[:-1]).any():
            steps = np.diff(ticks, prepend=ticks[0])
            for period in periods:
                ticks += period * np.cumsum((-period <= steps) & (steps < -0.9 * period))
        return sum((part.seconds(columns) for part in self.parts), ticks * (self.unit or 1))


def infer_clock(table: Table) -> tuple[Clock | None, list[str]]:
    """The best clock, and notes. It never falls, then repeats least, then states its unit."""
    qualities: dict[Clock, tuple[bool, float, bool]] = {}
    timed = [index for index, column in enumerate(table.columns) if column.role == Role.TIME]
    for index in sorted(timed, key=lambda index: not table.columns[index].is_numeric):
        column = table.columns[index]
        if column.is_numeric or (True, 1, True) not in qualities.values():  # dates are slow to read
            clock = _clock_of(column, index)
            if quality := _quality(clock, table):
                qualities[clock] = quality
    if not qualities:
        return None, [f"no times could be read from {c.title!r}" for c in table.having(Role.TIME)]
    best = max(qualities, key=qualities.__getitem__)
    cyclic = [clock for clock in qualities if qualities[best][0] and not qualities[clock][0]]
    for part in sorted(cyclic, key=lambda clock: -(clock.unit or 0)):
        best = _with_part(best, part, table)
    return (best, []) if best.unit else _with_likely_unit(best, table)


def checked_seconds(clock: Clock, table: Table) -> Array:
    """Each row's seconds. Rows without a time lie evenly between the others."""
    seconds = _filled(clock.seconds(table.columns))
    if (falls := seconds[1:] < seconds[:-1]).any():
        raise BackwardClockError(
            f"{table.source}: {clock.name!r} goes back in time at "
            f"{table.location(int(falls.argmax()) + 1)}. Sort the rows by time, split the file, or "
            "give --fps to take the rows as they are."
        )
    return seconds


def rate_notes(given: float | None, own: float | None) -> list[str]:
    """A note if the rate that the user gave contradicts the file's own."""
    if not given or not own or abs(own / given - 1) < _RATE_TOLERANCE:
        return []
    return [f"--fps {given:g} contradicts the file's own clock, which gives {own:.4g} fps"]


def _clock_of(column: Column, index: int) -> Clock:
    if not column.is_numeric:
        rate = timecode_rate_of(column)
        first = column.at(np.array([column.head.is_stated().argmax()]))
        return Clock(column.title, index, seconds_of(first, rate)[1], 1.0, rate)
    some = column.values[:: len(column.values) // 1000 + 1]
    known = np.sort(some[np.abs(some) < np.float64(LARGEST_CELL)])
    # The middle value is safe from one odd cell, and keeps nanoseconds since 1970 exact.
    origin = known[len(known) // 2].item() if len(known) else 0
    return Clock(column.title, index, origin, stated_seconds(column.name))


def _quality(clock: Clock, table: Table) -> tuple[bool, float, bool] | None:
    """Whether a clock never falls, the share of rows at which it rises, and if it has a unit."""
    for rows in (table.head, table):  # the first rows may be blank
        seconds = clock.seconds(rows.columns)
        if (steps := np.diff(seconds[np.isfinite(seconds)])).any():
            return bool(steps.min() >= 0), round((steps > 0).mean(), 1), clock.unit is not None
    return None


def _with_part(clock: Clock, part: Clock, table: Table) -> Clock:
    """Add a finer column, as nanoseconds to seconds, if the sum never falls."""
    if not clock.unit or not part.unit:
        return clock
    rows = table.head.columns
    steps, part = np.diff(clock.seconds(rows)), replace(part, origin=0)
    if np.nanmax(part.seconds(rows)) >= np.min(steps[steps > 0], initial=np.inf):
        return clock
    joined = replace(clock, parts=(*clock.parts, part))
    return clock if (np.diff(joined.seconds(rows)) < 0).any() else joined


def _with_likely_unit(clock: Clock, table: Table) -> tuple[Clock | None, list[str]]:
    """The unit from a stated rate, the size of a date, or else the only one that suits the step."""
    ticks = _filled(clock.seconds(table.columns))
    step = usual_step(np.concatenate([[0], np.diff(ticks).clip(0).cumsum()]))
    if not step:
        return None, [f"no times could be read from {clock.name!r}"]
    units: Sequence[str] = [
        unit
        for unit, first, last in _DATE_RANGES
        if first < clock.origin * _SECONDS[unit] < last and 2e-4 < step * _SECONDS[unit] <= 60
        if unit != "days" or step < 2e-5
    ] or next(units for most, units in _UNITS_BY_STEP if step <= most)
    unit = _SECONDS[units[0]]
    if table.fps and abs((power := -np.log10(table.fps * step)) - round(power)) < 0.02:
        return replace(clock, unit=10.0 ** round(power)), []
    if clock.name.lower() == "sampletimefine":
        return replace(clock, unit=1e-4 if step <= _SLOWEST_XSENS_STEP else 1e-6), []
    if len(units) > 1:
        choice = table.columns[clock.index].name or table.columns[clock.index].number
        example = "ms" if "ms" in units else units[0]
        return None, [
            f"the unit of {clock.name!r} is unclear: steps of {step:g} may be "
            f"{' or '.join(units)}. Give it, as in --time-column '{choice}:{example}', or --fps"
        ]
    return replace(clock, unit=unit), [f"{clock.name!r} states no unit; it is read as {units[0]}"]


def _filled(ticks: Array) -> Array:
    """NaN interpolated between the known rows, and extrapolated at their mean step."""
    if len(known := np.flatnonzero(np.isfinite(ticks))) == len(ticks):
        return ticks
    return interpolated(ticks[known], known, len(ticks))


def interpolated(times: Array, known: Array, count: int) -> Array:
    """A time for each of ``count`` rows, from the ``times`` of the ``known`` ones."""
    rows = np.arange(count)
    step = (times[-1] - times[0]) / max(known[-1] - known[0], 1)
    return np.interp(rows, known, times) + step * (rows - rows.clip(known[0], known[-1]))
