"""The role that a column's name gives it: motion, time, label or other bookkeeping."""

import re
from enum import StrEnum
from functools import lru_cache

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import split_axis, split_unit, words_of


class Role(StrEnum):
    """What a column holds. Only channels become features."""

    CHANNEL = "channel"
    TIME = "time"
    FRAME = "frame number"
    CONFIDENCE = "confidence"
    SUBJECT = "subject"
    IDENTIFIER = "identifier"
    LABEL = "label"
    BEHAVIOUR = "behaviour"
    FLAG = "flag"
    CODE = "codes"
    COUNTER = "counter"
    PREDICTION = "prediction"
    PLACE = "place on the globe"
    JOINT = "joint name"
    TEXT = "text"
    UNUSED = "not used"
    EMPTY = "empty"


SECONDS_IN = {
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
"""The seconds in each unit of time, in its usual spellings."""

_LONGEST_NAME = 200  # characters of a name that are matched, which bounds the patterns' time
_SHORT_CONFIDENCES = ("c", "p", "v", "vis", "prob")
_ABOUT_POINTS = ("error", "ncams")  # of Anipose's triangulation
_FINGERS = {"thumb", "middle", "ring", "pinky", "little"}
_UNITS = "|".join(SECONDS_IN)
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
    f"{_NUMBERING}|index|idx|counter|unnamed0|fnum|scorer|.*headerseq|measurement(no|num|number)",
    Role.PREDICTION: "(y|model)?pred(icted|ictions?)?(label|class|activity|behaviou?r)?",
    Role.LABEL: "(true|gt|ground|labels?|class|activity|action|gesture|annotations?|target"
    rf"|behaviou?r|category|exercise|truth)+{_NUMBERING}\d*|.*label\d*",
    Role.SUBJECT: f"(subject|subj|participant|person|user|performer|actor|animal){_NUMBERING}",
    Role.IDENTIFIER: "id|(sensor|imu)(id|no|name|type)|(track|tracking|body|skeleton|player|device"
    f"|trial|session|take|recording|rep|repetition|clip|individuals?|instance"
    f"|identity|particle|fish|mouse|rat|fly){_NUMBERING}",
    Role.JOINT: f"(joint|landmark|keypoint|bodypart|marker|node)s?{_NUMBERING}",
    Role.CONFIDENCE: ".*(confidence|likelihood|visibility|presence|trackingstate).*"
    "|.*(score|conf|quality|tracked|state|accuracy|probability)|(score|conf|probability).*",
    Role.UNUSED: "year|month|day|hour|minute|status|success|fps"
    "|(frame|sample|sampling)rate|.*batt(ery)?(level|v|mv|volts?|voltage|pct|percent)?|.*rssi",
}
# These are motion only where a table has nothing else.
_SECONDARY = {
    Role.PLACE: re.compile(
        "(gps|gnss|location|geo|position)?(lat|lon|lng|long|latitude|longitude|alt|altitude|course"
        "|bearing|[hvp]dop|[hv]acc|sats|satellites|easting|northing)|.*(gps|gnss|latitude|longitude).*"
    ),
    Role.COUNTER: re.compile("(total|num|numberof|cumulative)?steps?(count(er)?)?|pedometer.*"),
}


@lru_cache(maxsize=4096)
def role_by_name(name: str) -> Role:
    """The role of a column by its name alone."""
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

    roles = tuple(map(role_of, names))
    narrowed = tuple(
        _secondary_role(name) if role == Role.CHANNEL else role
        for name, role in zip(names, roles, strict=True)
    )
    return narrowed if Role.CHANNEL in narrowed else roles


def _secondary_role(name: str) -> Role:
    text = "".join(words_of(name[:_LONGEST_NAME]))
    fitting = (role for role, pattern in _SECONDARY.items() if pattern.fullmatch(text))
    return next(fitting, Role.CHANNEL)


def stated_seconds(name: str) -> float | None:
    """The seconds in one unit of a time column, where its name says."""
    words = [split_unit(name)[1].lower(), *reversed(words_of(name))]
    return next((SECONDS_IN[word] for word in words if word in SECONDS_IN), None)


def usual_step(times: Array) -> float | None:
    """The mean time between frames, robust to rounding, repeats, drops, bursts and pauses.

    It is a trimmed mean: pauses are left out, and so are dropped frames unless those fill most of
    the time, as the waits between bursts do.
    """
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
