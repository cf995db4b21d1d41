"""Which columns of a table are motion, and which only describe it."""

import re
from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import split_axis, split_unit, words_of


class Role(StrEnum):
    CHANNEL = "channel"
    TIME = "time"
    FRAME = "frame number"
    CONFIDENCE = "confidence"
    SUBJECT = "subject"
    IDENTIFIER = "identifier"
    LABEL = "label"
    JOINT = "joint name"
    TEXT = "text"
    UNUSED = "not used"
    EMPTY = "empty"


_SECONDS_IN = {
    spelling: seconds
    for seconds, spellings in {
        3600.0: "hour hours",
        60.0: "min minute minutes",
        1.0: "s sec secs second seconds",
        1e-3: "ms msec msecs millis millisec millisecond milliseconds",
        1e-6: "us µs μs usec usecs micros microsec microsecond microseconds",
        1e-9: "ns nsec nsecs nanos nanosec nanosecs nanosecond nanoseconds",
    }.items()
    for spelling in spellings.split()
}
_LONGEST_NAME = 200
_MOST_CODES = 30
_SHORT_CONFIDENCES = ("c", "p", "v", "vis", "prob")
_ABOUT_POINTS = ("error", "ncams")  # of Anipose's triangulation
_FINGERS = {"thumb", "middle", "ring", "pinky", "little"}
_UNITS = "|".join(_SECONDS_IN)
_NUMBERING = "(id|no|nr|num|number|idx|index|count|counter|name|code|type)?"
# Matched against a name's letters and digits, in lower case.
_PATTERNS = {
    Role.TIME: rf"(t|ts|pts|(unix)?epoch?|clock|ticks|utc|unix|date|elapsed|smpte"
    rf"|zeit|temps|tiempo|tijd)({_UNITS})?"
    rf"|({_UNITS})elapsed"
    r"|(milli|micro|nano)?sec(ond)?s?|[mun]secs?|millis|micros|nanos|ms"
    r"|(time|stamp).*|.*(timestamp|sampletime).*"
    rf"|.*(time|timestamp|stamp)({_UNITS})?",
    Role.FRAME: "((sub|video)?frames?|image|(logging)?samples?|row|packet|seq|sequence)"
    f"{_NUMBERING}|index|idx|counter|unnamed0|fnum|.*headerseq|measurement(no|num|number)",
    Role.LABEL: "(true|gt|ground|labels?|class|activity|action|gesture|annotations?|target"
    rf"|behaviou?r|category|exercise|truth)+{_NUMBERING}\d*|.*label\d*",
    Role.SUBJECT: f"(subject|subj|participant|person|user|performer|actor|animal){_NUMBERING}",
    Role.IDENTIFIER: "id|(sensor|imu)(id|no|name|type)|(track|tracking|body|skeleton|player|device"
    f"|trial|session|take|recording|rep|repetition|clip|individuals?|instance){_NUMBERING}",
    Role.JOINT: f"(joint|landmark|keypoint|bodypart|marker|node)s?{_NUMBERING}",
    Role.CONFIDENCE: ".*(confidence|likelihood|visibility|presence|trackingstate).*"
    "|.*(score|conf|quality|tracked|state|accuracy|probability)|(score|conf).*",
    Role.UNUSED: "year|month|day|hour|minute|status|success|fps"
    "|(frame|sample|sampling)rate|battery(level)?",
}


@lru_cache(maxsize=4096)
def role_by_name(name: str) -> Role:
    words = words_of(name[:_LONGEST_NAME])
    for role, pattern in _PATTERNS.items():
        if re.fullmatch(pattern, "".join(words)):
            return role
    return Role.IDENTIFIER if words[-1:] == ["id"] else Role.CHANNEL


@lru_cache(maxsize=256)
def roles_of(names: tuple[str, ...]) -> tuple[Role, ...]:
    """The role of each column among the others.

    'nose_c' is confidence beside a 'nose_x', and 'index' is a finger beside a 'thumb'.
    """
    points = {tuple(words) for words, axis in map(split_axis, names) if axis == "x" and words}

    plain = {"".join(words_of(name)) for name in names}

    def role_of(name: str) -> Role:
        words = words_of(name)
        ends = ((words[-1], words[:-1]), (words[0], words[1:])) if words else ()
        for mark in (mark for mark, rest in ends if tuple(rest) in points):
            is_reading = mark in ("p", "v") and len(points) < 2  # a pen's pressure or speed
            if mark in _SHORT_CONFIDENCES + _ABOUT_POINTS and not is_reading:
                return Role.UNUSED if mark in _ABOUT_POINTS else Role.CONFIDENCE
        if "fnum" in plain and re.fullmatch(r"M_\d\d|center_\d", name):  # Anipose's axes
            return Role.UNUSED
        if words in (["hour"], ["minute"]) and plain & {"second", "sec"}:
            return Role.TIME
        return Role.CHANNEL if words == ["index"] and plain & _FINGERS else role_by_name(name)

    return tuple(map(role_of, names))


def label_column(names: Sequence[str], roles: Sequence[Role]) -> int | None:
    """The first column of labels, preferring one that is called so."""
    columns = [column for column, role in enumerate(roles) if role == Role.LABEL]
    return max(columns, key=lambda column: "label" in names[column].lower(), default=None)


def counts_frames(values: Array) -> bool:
    """Whether a column goes up by one on every row."""
    if len(values) < 5 or not np.isfinite(values[0]) or values[1] != values[0] + 1:
        return False
    return bool((values[1:] == values[:-1] + 1).all() and values[0] % 1 == 0)


def ticks_like_a_clock(values: Array, neighbour: Array) -> bool:
    """Whether a column never falls, and rises evenly or by whole steps beside measurements."""
    steps = np.diff(values)
    if len(steps) < 10 or not (steps >= 0).all() or not np.isfinite(values).all():
        return False
    step = np.median(steps)
    is_even = (np.abs(steps - step) < 0.1 * step).mean() > 0.6
    return bool(step > 0 and (is_even or (_are_whole(values) and not _are_whole(neighbour))))


def holds_codes(values: Array, neighbour: Array) -> bool:
    """Whether a column is runs of whole numbers, as labels are, beside one of measurements.

    Beside a sensor's whole counts, the numbers must be small and the runs long.
    """
    if not _are_whole(values[:100]):
        return False
    values = values[np.isfinite(values)]
    if len(values) <= 10 or not _are_whole(values):
        return False
    changes = (np.diff(values) != 0).mean()
    if not _are_whole(neighbour):
        return bool(changes < 0.2)
    are_small = values.min() >= 0 and values.max() <= _MOST_CODES
    return bool(are_small and changes < 0.02 and (np.diff(neighbour) != 0).mean() > 0.5)


def _are_whole(values: Array) -> bool:
    return bool((np.round(values) == values)[np.isfinite(values)].all())


def stated_seconds(name: str) -> float | None:
    """The seconds in one unit of a time column, where its name says."""
    words = [split_unit(name)[1].lower(), *reversed(words_of(name))]
    return next((_SECONDS_IN[word] for word in words if word in _SECONDS_IN), None)


def usual_step(times: Array) -> float | None:
    """The time between frames. It bears rounding, repeats, dropped frames, bursts and pauses."""
    steps = np.diff(times)
    if not steps.any():
        return None
    if (usual := steps.mean()) < 1.2 * steps.min() and steps.max() < 1.2 * usual:
        return float(usual)
    if 2 <= len(ticks := np.flatnonzero(steps)) < len(steps) / 2:
        steps = steps[ticks[0] + 1 : ticks[-1] + 1]  # a coarse clock's first and last are partial
    rising = steps[steps > 0]
    running = steps[steps <= 5 * np.quantile(rising, 0.97, method="lower")]
    regular = running[running <= 1.75 * np.median(rising)]
    return float((regular if regular.sum() > running.sum() / 2 else running).mean())


def label_text(cell: object) -> str:
    """A cell's label, with 2.0 as '2'; empty for background."""
    text = "" if cell is None else str(cell).strip()
    if re.fullmatch(r"-?\d+([.,]\d*)?([eE][-+]?\d{1,2})?", text):
        number = float(text.replace(",", "."))
        if number.is_integer():
            return str(int(number))
    return "" if text.lower() in ("nan", "na", "n/a", "#n/a", "<na>", "null") else text


def likely_seconds(times: Array, origin: float = 0) -> tuple[float, str] | None:
    """The unit that gives a rate at which motion is recorded. Steps of 1 only count frames.

    ``times + origin`` are the values as written, whose size may show them to be dates.
    """
    step = usual_step(times)
    if step is None:
        return None
    first = float(times[0]) + origin
    for seconds, name in ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")):
        if 1e9 < first * seconds < 2.5e9 and 2e-4 < step * seconds < 1.01:  # since 1970
            return seconds, name
    if 3e4 < first < 6e4 and step < 2e-5:  # a spreadsheet's days since 1900
        return 86400.0, "days"
    if step == 1:
        return None
    units = ((1, 1.0, "s"), (500, 1e-3, "ms"), (1.5e5, 1e-6, "µs"), (9e5, 1e-7, "100 ns ticks"))
    return next(((seconds, name) for below, seconds, name in units if step < below), (1e-9, "ns"))
