"""The immutable records of a review: its recordings, groups and segments, and changes to them.

A *mark* is a segment under review, and a *group* is a label. A mark is a *guess* while its label
is the machine's, and *decided* once a person has set its label or edges. A *draft* is a guess from
discovery or a starting model. A *stretch* is any span of frames in one recording.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.recording import ASSUMED_FPS
from kinewarp.core.segments import Segment, is_nothing

STATES = ("guessed", "placed", "confirmed", "deleted", "superseded")
GUESSED, PLACED, CONFIRMED, DELETED, SUPERSEDED = STATES
NEW = -1
"""The id of a mark that is not in a state yet. Any negative id means that."""
KEYS = range(1, 10)
"""The digit keys that groups can have."""

Stretch = tuple[int, int, int]
"""A recording's index, a start frame and a stop frame."""


class Mark(NamedTuple):
    """A segment under review.

    Attributes:
        draft: The group that discovery or a starting model gave it. Drafts are training data
            until enough is confirmed; the learner's own guesses have none.
        state: A refit may replace a *guessed* mark and relabel a *placed* one, whose edges are a
            person's. It never changes a *confirmed* one, and leaves a *deleted* one's frames
            blank. A *superseded* mark is a draft that the last refit did not agree with.
        is_part: Whether it was cut out of a longer bout, as a question is. In the outputs it is
            joined to the neighbours that touch it and have its label.
    """

    id: int
    recording: int
    start: int
    stop: int
    group: int | None = None
    draft: int | None = None
    state: str = GUESSED
    score: float | None = None
    repetitions: int | None = None
    is_part: bool = False

    @property
    def is_open(self) -> bool:
        """Whether its label is still the machine's."""
        return self.state in (GUESSED, PLACED)

    @property
    def is_live(self) -> bool:
        """Whether it is shown and exported."""
        return self.state not in (DELETED, SUPERSEDED)

    @property
    def is_decided(self) -> bool:
        """Whether a person set its label or its edges, or deleted it."""
        return self.state not in (GUESSED, SUPERSEDED)

    @property
    def stretch(self) -> Stretch:
        """Its recording, start and stop."""
        return self.recording, self.start, self.stop

    @property
    def length(self) -> int:
        """Its number of frames."""
        return self.stop - self.start

    def shared_frames(self, start: int, stop: int) -> int:
        """How many of its frames lie from ``start`` up to ``stop``."""
        return max(0, min(self.stop, stop) - max(self.start, start))


class Group(NamedTuple):
    """A label. ``named`` tells whether a person chose the name, and ``key`` is its digit key.

    It ``inherits`` the examples of some labels of the model that the review started from.
    """

    id: int
    name: str
    named: bool = False
    key: int | None = None
    inherits: tuple[str, ...] = ()


@dataclass(frozen=True)
class Origin:
    """Where a recording is, and how it is read. Paths lead from the review's folder.

    Attributes:
        member: Which of the file's recordings it is, where the file holds several.
        fingerprint: A hash of part of the file, by which it is known under another name.
        video: The video that the user gave for it, if any.
        video_offset: The video's time in seconds at the recording's first frame.
        is_closed_up: Whether its frames may be counted as in format 1, without the rows that a
            tracker left out.
    """

    name: str
    path: str
    member: str
    frames: int
    fps: float | None
    seconds: float
    read_options: dict[str, Any]
    fingerprint: str = ""
    video: str = ""
    video_offset: float = 0.0
    is_closed_up: bool = False

    @property
    def rate(self) -> float:
        """The frame rate that the algorithms work with."""
        return self.fps or ASSUMED_FPS

    def has_content_of(self, other: "Origin") -> bool:
        """Whether the two are the same data, wherever their files are."""
        if self.fingerprint and other.fingerprint:
            return (self.fingerprint, self.member) == (other.fingerprint, other.member)
        return self.frames == other.frames


@dataclass(frozen=True)
class Change:
    """One step of the history: pairs of before and after, with None for absent."""

    what: str
    marks: Sequence[tuple[Mark | None, Mark | None]] = ()
    groups: Sequence[tuple[Group | None, Group | None]] = ()

    def reversed(self) -> "Change":
        """The change that undoes this one."""
        marks = [(after, before) for before, after in self.marks]
        return Change(self.what, marks, [(after, before) for before, after in self.groups])

    @cached_property
    def subjects(self) -> set[int | str]:
        """The marks' ids and the groups' names, to tell whether two changes collide."""
        names = {group.name for pair in self.groups for group in pair if group}
        return {mark.id for pair in self.marks for mark in pair if mark} | names


@dataclass(frozen=True)
class State:
    """A whole review at one moment.

    Attributes:
        training: The method, its options and the seed, as ``train`` takes them.
        inputs: The files and folders in which to look for new recordings.
        passed_over: The fingerprint of each file there that is not to be added.
        videos: A folder in which to look for the recordings' videos, if the user gave one.
        revision: Counts the edits, and the times that recordings were added or dropped.
        history_start: The revision before which nothing can be undone.
        fitted_at: The revision that the guesses follow.
        saved_at: The revision that segments.csv, model.kw and report.html follow.
        next_id: The next mark's id. Ids are never used twice.
    """

    title: str
    channels: Sequence[str]
    training: dict[str, Any]
    recordings: Sequence[Origin] = ()
    groups: Mapping[int, Group] = field(default_factory=dict)
    marks: Mapping[int, Mark] = field(default_factory=dict)
    inputs: Sequence[str] = ()
    passed_over: Mapping[str, str] = field(default_factory=dict)
    videos: str = ""
    revision: int = 0
    history_start: int = 0
    fitted_at: int = 0
    saved_at: int = -1
    next_id: int = 0

    @cached_property
    def by_recording(self) -> list[list[Mark]]:
        """All the marks of each recording, in order of their starts."""
        marks: list[list[Mark]] = [[] for _ in self.recordings]
        for mark in sorted(self.marks.values(), key=attrgetter("start")):
            marks[mark.recording].append(mark)
        return marks

    @cached_property
    def live(self) -> list[Mark]:
        """The marks that are shown and exported, by recording and time. They never overlap."""
        return [mark for some in self.by_recording for mark in some if mark.is_live]

    @property
    def is_reviewed(self) -> bool:
        """Whether a person has named a group or decided on a segment."""
        named = any(group.named for group in self.groups.values())
        return named or any(mark.is_decided for mark in self.marks.values())

    @cached_property
    def has_confirmed(self) -> bool:
        """Whether any segment is confirmed. Until one is, the drafts stand as they are."""
        return any(mark.state == CONFIRMED for mark in self.marks.values())

    @property
    def has_drafts(self) -> bool:
        """Whether any segment came from discovery or a starting model."""
        return any(mark.draft is not None for mark in self.marks.values())

    @cached_property
    def group_ids(self) -> dict[str, int]:
        """Each group's id, by its name."""
        return {group.name: group.id for group in self.groups.values()}

    def label_of(self, mark: Mark) -> str | None:
        """The name of a mark's group."""
        return None if mark.group is None else self.groups[mark.group].name

    def is_action(self, mark: Mark) -> bool:
        """Whether a mark has a label other than ``nothing``."""
        return mark.group is not None and not is_nothing(self.groups[mark.group].name)

    def segments(self) -> list[list[Segment]]:
        """The segments of each recording, with the parts of a bout joined."""
        segments: list[list[Segment]] = [[] for _ in self.recordings]
        for mark in joined(self.live):
            details = self.label_of(mark), mark.score, None, mark.repetitions
            segments[mark.recording].append(Segment(mark.start, mark.stop, *details))
        return segments

    def mark(self, number: int) -> Mark:
        """The live mark with an id."""
        if number not in self.marks or not self.marks[number].is_live:
            raise KinewarpError(
                f"There is no segment {number}. It was deleted, or a refit replaced it."
            )
        return self.marks[number]

    def group(self, name: str) -> Group:
        """The group with a name."""
        if name not in self.group_ids:
            raise KinewarpError(
                f"There is no group {name!r}. Choose from {some_of(self.group_ids)}."
            )
        return self.groups[self.group_ids[name]]

    def members(self, name: str) -> list[Mark]:
        """A group's live marks."""
        number = self.group(name).id
        return [mark for mark in self.live if mark.group == number]

    def with_marks(self, marks: Mapping[int, Mark]) -> "State":
        """A copy with other marks."""
        return replace(self, marks=marks, next_id=max(self.next_id, max(marks, default=-1) + 1))

    def in_place_of(self, old: "State") -> "State":
        """This first state as the next revision of a review that it replaces."""
        fitted_at = old.revision if self.fitted_at == self.revision else -1
        return replace(self, revision=old.revision, fitted_at=fitted_at).with_new_history()

    def with_new_history(self) -> "State":
        """The next revision, for a change that cannot be undone."""
        revision = self.revision + 1
        fitted_at = revision if self.fitted_at == self.revision else self.fitted_at
        return replace(self, revision=revision, history_start=revision, fitted_at=fitted_at)

    def after(self, change: Change, revision: int) -> "State":
        """Apply a change. Guesses of a later refit that are in its way are taken out."""
        groups, marks = _changed(self.groups, change.groups), _changed(self.marks, change.marks)
        added: dict[int, list[Mark]] = defaultdict(list)
        for _, mark in change.marks:
            if mark and mark.state != SUPERSEDED:
                added[mark.recording].append(mark)
        for index, some in added.items():
            some.sort(key=attrgetter("start"))
            for mark in self.by_recording[index]:
                is_stray = mark.state == GUESSED and mark.id not in change.subjects
                if is_stray and overlapping(some, mark.start, mark.stop):
                    withdraw(marks, mark)
        if gone := self.groups.keys() - groups.keys():
            for mark in [mark for mark in marks.values() if mark.group in gone]:
                marks[mark.id] = mark._replace(group=mark.draft)
                if mark.state == GUESSED and mark.draft is None:
                    del marks[mark.id]
        return replace(self.with_marks(marks), groups=groups, revision=revision)


def overlapping(marks: Sequence[Mark], start: int, stop: int) -> Sequence[Mark]:
    """Of disjoint marks in order of time, those that share frames with a range."""
    first = bisect_right(marks, start, key=attrgetter("stop"))
    return marks[first : bisect_left(marks, stop, key=attrgetter("start"))]


def uncovered(marks: Sequence[Mark], start: int, stop: int) -> list[tuple[int, int]]:
    """The parts of a range that lie outside all the marks, which are in order of their starts."""
    gaps = []
    for mark in marks:
        if start < min(mark.start, stop):
            gaps.append((start, min(mark.start, stop)))
        start = max(start, mark.stop)
    return [*gaps, (start, stop)] if start < stop else gaps


def stratified_sample(marks: Sequence[Mark], count: int) -> list[Mark]:
    """A stratified sample of up to ``count`` marks, evenly spaced within each group."""
    by_group = defaultdict(list)
    for mark in marks:
        by_group[mark.group].append(mark)
    chosen: list[Mark] = []
    for done, some in enumerate(sorted(by_group.values(), key=len)):
        share = min(len(some), (count - len(chosen)) // (len(by_group) - done))
        chosen += [some[number * len(some) // share] for number in range(share)]
    return chosen


def withdraw(marks: dict[int, Mark], guess: Mark) -> None:
    """Take a guess out of ``marks``. A draft stays there, superseded."""
    if guess.draft is None:
        del marks[guess.id]
    else:
        marks[guess.id] = guess._replace(group=guess.draft, state=SUPERSEDED)


def new_group(groups: Mapping[int, Group], name: str, *, named: bool) -> Group:
    """A group with the next id and the first free key."""
    taken = {group.key for group in groups.values()}
    key = None if is_nothing(name) else next((key for key in KEYS if key not in taken), None)
    return Group(max(groups, default=-1) + 1, name, named, key)


def joined(marks: Iterable[Mark]) -> list[Mark]:
    """Disjoint marks in order, with the parts of each bout as one mark of their lowest score."""
    bouts: list[Mark] = []
    for mark in marks:
        if bouts and _continues(last := bouts[-1], mark):
            score = min(last.score or 0, mark.score or 0)
            bouts[-1] = mark._replace(start=last.start, score=score, repetitions=None)
        else:
            bouts.append(mark)
    return bouts


def _continues(last: Mark, mark: Mark) -> bool:
    is_adjacent = (last.recording, last.stop) == (mark.recording, mark.start)
    return is_adjacent and last.group == mark.group and (last.is_part or mark.is_part)


_Record = TypeVar("_Record", Mark, Group)


def _changed(
    records: Mapping[int, _Record], pairs: Iterable[tuple[_Record | None, _Record | None]]
) -> dict[int, _Record]:
    result = dict(records)
    for before, after in pairs:
        if after:
            result[after.id] = after
        elif before:
            result.pop(before.id, None)
    return result
