"""What a review consists of. Nothing here is changed in place, so threads can share it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.segments import Segment

GUESSED, PLACED, CONFIRMED, DELETED = STATES = ("guessed", "placed", "confirmed", "deleted")


class Mark(NamedTuple):
    """A segment under review.

    The machine may relabel one that is *guessed*, or *placed* (its edges are a person's). It never
    changes one that is *confirmed*, nor brings back one that is *deleted*.
    """

    id: int
    recording: int
    start: int
    stop: int
    group: int | None = None
    draft: int | None = None
    """The group that it had before any refit."""
    state: str = GUESSED
    score: float | None = None
    repetitions: int | None = None

    @property
    def is_open(self) -> bool:
        return self.state in (GUESSED, PLACED)

    def shared_frames(self, start: int, stop: int) -> int:
        return max(0, min(self.stop, stop) - max(self.start, start))


class Group(NamedTuple):
    id: int
    name: str
    named: bool = False
    """Whether a person chose the name."""


@dataclass(frozen=True)
class Origin:
    """Where a recording is, and how it is read."""

    name: str
    path: str
    """From the review's folder, with forward slashes."""
    member: str
    """Which of the file's recordings it is, where it holds several."""
    frames: int
    fps: float | None
    seconds: float
    wishes: dict[str, Any]
    fingerprint: str = ""
    """Of the file's content, to know it under another name and from another of its length."""

    def has_content_of(self, other: "Origin") -> bool:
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
        marks = [(after, before) for before, after in self.marks]
        return Change(self.what, marks, [(after, before) for before, after in self.groups])

    @cached_property
    def subjects(self) -> set[int | str]:
        """The marks' ids and the groups' names, to tell whether two changes collide."""
        names = {group.name for pair in self.groups for group in pair if group}
        return {mark.id for pair in self.marks for mark in pair if mark} | names


@dataclass(frozen=True)
class State:
    title: str
    channels: Sequence[str]
    training: dict[str, Any]
    """The method, its options and the seed, as ``train`` takes them."""
    recordings: Sequence[Origin] = ()
    groups: Mapping[int, Group] = field(default_factory=dict)
    marks: Mapping[int, Mark] = field(default_factory=dict)
    revision: int = 0
    """Counts the edits and the discoveries."""
    discovered_at: int = 0
    """The revision of the last discovery. The history of edits starts there."""

    @cached_property
    def live(self) -> list[Mark]:
        """The marks that are not deleted, by recording and time."""
        kept = (mark for mark in self.marks.values() if mark.state != DELETED)
        return sorted(kept, key=lambda mark: (mark.recording, mark.start))

    @property
    def is_reviewed(self) -> bool:
        return any(group.named for group in self.groups.values()) or any(
            mark.state != GUESSED for mark in self.marks.values()
        )

    def label_of(self, mark: Mark) -> str | None:
        return None if mark.group is None else self.groups[mark.group].name

    def segments(self) -> list[list[Segment]]:
        segments: list[list[Segment]] = [[] for _ in self.recordings]
        for mark in self.live:
            segments[mark.recording].append(
                Segment(
                    mark.start,
                    mark.stop,
                    self.label_of(mark),
                    mark.score,
                    repetitions=mark.repetitions,
                )
            )
        return segments

    def mark(self, number: int) -> Mark:
        if number not in self.marks or self.marks[number].state == DELETED:
            raise KinewarpError(f"There is no segment {number}. It may have been deleted.")
        return self.marks[number]

    def group(self, name: str) -> Group:
        for group in self.groups.values():
            if group.name == name:
                return group
        names = some_of(group.name for group in self.groups.values())
        raise KinewarpError(f"There is no group {name!r}. Choose from {names}.")

    def members(self, name: str) -> list[Mark]:
        number = self.group(name).id
        return [mark for mark in self.live if mark.group == number]

    def begun_after(self, old: "State") -> "State":
        """This state as a discovery that follows ``old``."""
        return replace(self, revision=old.revision + 1, discovered_at=old.revision + 1)

    def after(self, change: Change, revision: int) -> "State":
        groups, marks = _changed(self.groups, change.groups), _changed(self.marks, change.marks)
        if gone := self.groups.keys() - groups.keys():
            # A refit may have moved marks into a group whose making is now undone.
            strays = [mark for mark in marks.values() if mark.group in gone]
            marks |= {mark.id: mark._replace(group=mark.draft) for mark in strays}
        return replace(self, groups=groups, marks=marks, revision=revision)


_Record = TypeVar("_Record", Mark, Group)


def _changed(
    records: Mapping[int, _Record], pairs: Iterable[tuple[_Record | None, _Record | None]]
) -> dict[int, _Record]:
    result = dict(records)
    for before, after in pairs:
        if after:
            result[after.id] = after
        elif before:
            del result[before.id]
    return result


def next_id(records: Mapping[int, object]) -> int:
    return max(records, default=-1) + 1
