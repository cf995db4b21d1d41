"""What the columns of a table of labels hold, by their usual headings."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

_EDGES = {
    "start": "start starts starting begin beginning onset from first in on t0 tmin xmin",
    "end": "end ends ending stop stops offset to last until finish out off t1 tmax xmax",
    "duration": "duration dur length",
}
# The first that a heading has decides: ELAN's 'ss.msec' is in seconds.
_UNITS = {
    "s": "s ss sec secs second seconds",
    "ms": "ms msec millis millisecond milliseconds",
    "min": "min mins minute minutes",
    "frame": "frame frames sample samples index idx row",
}
_FILLERS = (
    "time timestamp t at point number no nr hh mm of bout event segment interval label behavior "
    "action activity gesture"
)
CLOCK_HEADING = re.compile(r"(t|time|timestamp|frame|sample)(_(s|sec|seconds|ms))?")
_GLUED = re.compile(r"^(t|time|frame)?_?(start|begin|onset|end|stop|offset)(time|frame|sec)?")

# Each list is in order of preference.
_LABELS = (
    "label behavior activity action gesture class annotation syllable exercise event trial_type "
    "type state category tag phase name text value code description"
)
_RATERS = "rater annotator observer scorer coder experimenter labeler labeller reviewer"
_TIERS = "tier track channel layer stream"
_SUBJECTS = "session trial subject participant animal individual mouse rat person user actor id"
_MEDIA = "recording video movie media clip dlc tracks pose file filename path"
_QUALIFIERS = {"name", "names", "id", "label", "labels", "code", "file", "filename", "path", "no"}


@dataclass
class Columns:
    """The columns' indices, from 0.

    Attributes:
        times: For each unit, the index of its ``start``, and of its ``end`` or ``duration``. The
            empty unit is one that the headings do not state.
        labels: Each column of labels, and the tier that it stands for if there are several.
        recording: Kinewarp's own column of that name.
        media: Other columns that name the recording or its video.
        subjects: Columns that may name the recording, or only a part of its labels.
        details: Kinewarp's own further columns, by name.
    """

    times: dict[str, dict[str, int]] = field(default_factory=dict)
    labels: dict[int, str] = field(default_factory=dict)
    recording: int | None = None
    media: list[int] = field(default_factory=list)
    subjects: list[int] = field(default_factory=list)
    tiers: list[int] = field(default_factory=list)
    raters: list[int] = field(default_factory=list)
    details: dict[str, int] = field(default_factory=dict)


def columns_of(names: Sequence[str]) -> Columns:
    """The roles of columns, from their names as ``column_name`` spells them."""
    columns, free = Columns(), dict(enumerate(names))
    for index, name in enumerate(names):
        if meaning := time_heading(name):
            columns.times.setdefault(meaning[1], {}).setdefault(meaning[0], index)
            del free[index]
    clocks = [index for index, name in free.items() if CLOCK_HEADING.fullmatch(name)]
    if clocks and columns.times and not any("start" in each for each in columns.times.values()):
        columns.times.setdefault(unit_in(free.pop(clocks[0]).split("_")), {})["start"] = clocks[0]
    # A unit that only one edge states, as in 'start, duration (s)', holds for the other too.
    stated = list(filter(None, columns.times))
    if len(stated) == 1 and "" in columns.times and not _is_whole(columns.times[""]):
        columns.times[stated[0]] = columns.times.pop("") | columns.times[stated[0]]
    columns.times = {unit: edges for unit, edges in columns.times.items() if _is_whole(edges)}
    columns.details = {
        name: index
        for index, name in free.items()
        if name in ("score", "repetitions", "best_guess")
    }
    columns.recording = names.index("recording") if "recording" in names else None
    columns.raters = _take(free, _RATERS)[:1]
    columns.tiers = _take(free, _TIERS)
    columns.media = _take(free, _MEDIA)
    columns.subjects = _take(free, _SUBJECTS)
    columns.labels = dict.fromkeys(_take(free, _LABELS)[:1], "")
    return columns


def time_heading(name: str) -> tuple[str, str] | None:
    """The edge and the unit that a heading names, or None.

    >>> time_heading("begin_time_ss_msec"), time_heading("lastframe"), time_heading("stop_frame")
    (('start', 's'), None, ('end', 'frame'))
    """
    words = _GLUED.sub(r"\1_\2_\3", name).replace("_in_", "_").split("_")
    unit = unit_in(words)
    rest = set(words) - {"", *_FILLERS.split(), *" ".join(_UNITS.values()).split()}
    edges = (edge for edge, some in _EDGES.items() if len(rest) == 1 and rest < {*some.split()})
    return next(((edge, unit) for edge in edges), None)


def unit_in(words: Iterable[str]) -> str:
    """The unit of time among a heading's words; empty if there is none."""
    return next((unit for unit, some in _UNITS.items() if {*words} & {*some.split()}), "")


def is_label_heading(name: str) -> bool:
    """Whether a column of this name usually holds labels."""
    return bool(_take({0: name}, _LABELS))


def _is_whole(edges: dict[str, int]) -> bool:
    return "start" in edges and len(edges) > 1


def _take(free: dict[int, str], headings: str) -> list[int]:
    """Remove and return the columns that have one of these headings, the preferred first.

    A heading may be plural, or have a word such as 'name' or 'id' after it.
    """
    taken = []
    for heading in headings.split():
        pattern = re.compile(rf"{heading}(e?s)?(_?({'|'.join(_QUALIFIERS)}))*")
        found = [index for index, name in free.items() if pattern.fullmatch(name)]
        # 'activity_name' says more than 'activity_id'.
        taken += sorted(found, key=lambda index: free[index].endswith(("id", "code", "no")))
        for index in found:
            del free[index]
    return taken
