"""Dates, times of day, durations and timecodes as seconds.

pandas parses the dates. Outside ISO 8601 it gets each distinct minute once, and the seconds are
split off first: it would parse every row on its own, and it knows no timecode (``HH:MM:SS:FF``).
"""

import re
import warnings

import numpy as np

from kinewarp.core.table.columns import Column
from kinewarp.core.typing import Array

_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| ?[-+]\d\d:?\d\d)?")
# The minute, the seconds, a mark and their fraction, and what follows, such as PM or a zone.
_STAMP = re.compile(r"(.{0,40}?\d(?::\d\d)?):(\d\d)(?:([.,:;])(\d{1,12}))?(.{0,20})")
_DURATION = re.compile(r"(\d+ days?,? )?\d+:\d\d")
_TIMECODE_RATES = (24, 25, 30, 48, 50, 60, 100, 120, 240, 1000)
_SECOND = np.timedelta64(1, "s")


def seconds_of(column: Column, timecode_rate: float | None = None) -> tuple[Array, float]:
    """Seconds since a whole second near the start, NaN where a cell has no time, and that second.

    ``timecode_rate`` is the frames a second of ``HH:MM:SS:FF``; by default it is inferred.
    """
    import pandas as pd

    stamps, within = column.values, np.zeros(1)
    if stamps.dtype.kind not in "OmM":
        return np.full(len(stamps), np.nan), 0.0
    if stamps.dtype.kind == "O" and _ISO.fullmatch(str(stamps[len(stamps) // 2])):
        stamps = iso_dates(stamps)
    elif stamps.dtype.kind == "O":
        minutes, seconds, marks, parts, endings = _split(column)
        codes, distinct = pd.factorize(minutes + "\n" + endings)
        stamps = _parse_minutes(distinct.tolist())[codes]
        rate = timecode_rate or _timecode_rate(marks, parts)
        within = _numbers(seconds) + _numbers(parts) / (rate or 10.0 ** np.char.str_len(parts))
    elapsed = stamps - np.zeros((), stamps.dtype)
    origin = int(known[0] // _SECOND) if len(known := elapsed[~np.isnat(elapsed)]) else 0
    return (elapsed - origin * _SECOND) / _SECOND + within, float(origin)


def iso_dates(texts: Array) -> Array:
    """ISO 8601 texts as ``datetime64`` in UTC; NaT for any other text."""
    import pandas as pd

    dates = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True, cache=False)
    return dates.tz_localize(None).to_numpy()


def timecode_rate_of(column: Column) -> float | None:
    """The frames a second of a column of timecodes; None for any other column."""
    if column.values.dtype.kind != "O" or _ISO.fullmatch(str(column.values[0])):
        return None
    return _timecode_rate(*_split(column.head)[2:4])


def _split(column: Column) -> list[Array]:
    matches = map(_STAMP.fullmatch, column.texts())
    groups = zip(*(match.groups("") if match else [""] * 5 for match in matches), strict=True)
    return [np.array(each, kind) for each, kind in zip(groups, "OUUUO", strict=True)]


def _numbers(texts: Array) -> Array:
    return np.where(texts == "", "0", texts).astype(float)


def _timecode_rate(marks: Array, parts: Array) -> float | None:
    """After a colon come frames or thousandths, which start again every second."""
    if not np.isin(marks, (":", ";")).any():
        return None
    counts = _numbers(parts)
    steps = np.diff(counts)
    if (steps < 0).any() and np.median(steps) == 1:
        return float(np.quantile(counts[:-1][steps < 0], 0.5, method="higher") + 1)
    digits = np.char.str_len(parts).max()
    return 10.0**digits if digits > 2 else next(r for r in _TIMECODE_RATES if r > counts.max())


def _parse_minutes(texts: list[str]) -> Array:
    """Durations or dates to the minute. Of day-first and month-first, the shorter span is right."""
    import pandas as pd

    texts = [text.replace("\n", "") for text in texts]
    spans = [f"0:{text:0>2}" if text.isdigit() else text for text in texts]
    if 2 * sum(bool(_DURATION.fullmatch(span)) for span in spans) >= sum(map(bool, spans)):
        return pd.to_timedelta([f"{span}:00" for span in spans], errors="coerce").to_numpy()
    dates = [text.replace("_", " ") if ":" in text else "" for text in texts]  # else no seconds
    with warnings.catch_warnings(action="ignore"):
        readings = [
            pd.to_datetime(dates, format="mixed", dayfirst=first, errors="coerce", utc=True)
            for first in (False, True)
        ]
    best = min(readings, key=lambda dates: (dates.isna().sum(), dates.max() - dates.min()))
    return best.tz_localize(None).to_numpy()
