"""Dates, times of day and timecodes become seconds."""

import re
import warnings

import numpy as np

from kinewarp.core.table.columns import Column
from kinewarp.core.typing import Array

_CLOCK = re.compile(
    r"(?<![\d:])(?:(?P<hours>\d{1,4}):)?(?P<minutes>\d{1,4}):(?P<seconds>\d\d)"
    r"(?:(?P<mark>[.,:;])(?P<part>\d{1,12}))?(?: ?(?P<half>[ap])\.?m\b\.?)?",
    re.IGNORECASE,
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| ?[-+]\d\d:?\d\d)?")
_DAYS = re.compile(r"(\d{1,5}) days?,?")
_TIMECODE_RATES = (24, 25, 30, 48, 50, 60, 100, 120, 240, 1000)
_HOUR, _DAY = 3600, 86400
_LONGEST = 80


def seconds_of(column: Column) -> tuple[Array, float]:
    """Seconds from the earliest row, NaN where a cell has no time, and when that row was."""
    values = column.values
    if values.dtype.kind == "O" and _ISO.fullmatch(str(values[len(values) // 2])):
        import pandas as pd

        dates = pd.to_datetime(values, format="ISO8601", errors="coerce", utc=True, cache=False)
        values = dates.tz_localize(None).to_numpy()
    if values.dtype.kind == "O":
        return _written(column.texts())
    known = values[~np.isnat(values)]
    first = known.min() if len(known) else values[0]
    second = np.timedelta64(1, "s")
    return (values - first) / second, float((first - np.zeros((), values.dtype)) / second)


def _written(texts: list[str]) -> tuple[Array, float]:
    matches = [_CLOCK.search(text[:_LONGEST]) for text in texts]
    found = [match for match in matches if match]
    seconds = np.full(len(texts), np.nan)
    if not found:
        return seconds, 0.0
    hours, minutes, whole, marks, parts, halves = zip(*(m.groups("") for m in found), strict=True)
    clock = 60 * _numbers(minutes) + _numbers(whole)
    dates = [f"{m.string[: m.start()].rstrip('T_ ')} {m.string[m.end() :]}".strip() for m in found]
    if not any(hours) and any(dates):  # '1/3/2026 10:05' has lost its seconds
        return seconds, 0.0
    half = np.char.lower(halves)
    clock += _HOUR * np.where(
        half == "", _numbers(hours), _numbers(hours) % 12 + 12 * (half == "p")
    )
    days = _days(dates)
    if days is None:  # the clock starts again at midnight or, as a spreadsheet shows it, each hour
        turn = _DAY if any(hours) else _HOUR
        clock += turn * np.cumsum(np.diff(clock, prepend=clock[0]) < -0.9 * turn)
    else:
        clock += days
    origin = clock.min()
    seconds[[bool(match) for match in matches]] = clock - origin + _fractions(marks, parts)
    return seconds, float(origin)


def _numbers(texts: tuple[str, ...]) -> Array:
    return np.array([text or "0" for text in texts], float)


def _fractions(marks: tuple[str, ...], parts: tuple[str, ...]) -> Array:
    """After a point they are decimals; after a colon, frames or thousandths."""
    counts = _numbers(parts)
    if not {":", ";"} & set(marks):
        return counts / 10.0 ** np.char.str_len(parts)
    rates = (rate for rate in _TIMECODE_RATES if rate > counts.max())
    steps = np.diff(counts)
    if (steps < 0).any() and np.median(steps) == 1:
        return counts / (counts.max() + 1)
    digits = max(map(len, parts))
    return counts / (10.0**digits if digits > 2 else next(rates))


def _days(dates: list[str]) -> Array | None:
    """Seconds to each date. Of day-first and month-first, the reading that spans less is right."""
    distinct = list(dict.fromkeys(dates))
    if len(distinct) == 1 or len(distinct) > 1000:
        return None
    if all(spans := [_DAYS.fullmatch(date or "0 days") for date in distinct]):
        readings = [np.array([_DAY * float(span[1]) for span in spans if span])]
    else:
        readings = [_parsed(distinct, day_first) for day_first in (False, True)]
    readings = [reading for reading in readings if np.isfinite(reading).all()]
    if not readings:
        return None
    seconds = dict(zip(distinct, min(readings, key=lambda days: np.ptp(days)), strict=True))
    return np.array([seconds[date] for date in dates])


def _parsed(dates: list[str], day_first: bool) -> Array:
    import pandas as pd

    with warnings.catch_warnings(action="ignore"):
        days = pd.to_datetime(dates, format="mixed", dayfirst=day_first, errors="coerce", utc=True)
    return (days.tz_localize(None).to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")
