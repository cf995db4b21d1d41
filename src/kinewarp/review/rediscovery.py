"""Bringing a new discovery into a review, without touching what a person decided."""

import warnings
from bisect import bisect
from collections import defaultdict
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError, KinewarpWarning, some_of
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Progress
from kinewarp.review.assistant import Assistant
from kinewarp.review.records import CONFIRMED, GUESSED, PLACED, Group, Mark, Origin, State, next_id
from kinewarp.review.shelf import Shelf
from kinewarp.review.similarity import spread_over_groups

_STRANGE = 0.7  # a new group is this much less like the old ones than like itself
_SAME_CUT = 0.7  # intersection over union


def placed_among(old: State, fresh: State, folder: Path) -> tuple[list[Origin], list[int]]:
    """All the recordings, old and new, and the place among them of each fresh one."""
    origins, places, unheeded = list(old.recordings), [], []
    by_file = {(origin.path, origin.member): place for place, origin in enumerate(origins)}
    by_name = {origin.name: place for place, origin in enumerate(origins)}
    lost = {
        (origin.fingerprint, origin.member): place
        for place, origin in enumerate(origins)
        if origin.fingerprint and not (folder.resolve() / origin.path).resolve().exists()
    }
    names = set(by_name)
    for origin in fresh.recordings:
        place, name = by_file.get((origin.path, origin.member)), None
        namesake = by_name.get(origin.name)
        if place is None and namesake is not None and origins[namesake].has_content_of(origin):
            place = namesake
        renamed = lost.pop((origin.fingerprint, origin.member), None)
        if place is None:
            longer = f"{Path(origin.path).parent.name}/{origin.name}"
            choices = (origin.name, longer, *(f"{longer}_{n}" for n in range(2, len(names) + 3)))
            names.add(name := next(each for each in choices if each not in names))
            place = renamed
        if place is None:
            place = len(origins)
            origins.append(origin)
        was = origins[place]
        if not _is_read_alike(was, origin):
            unheeded.append(origin.name)
            origin = replace(was, path=origin.path)
        origins[place] = replace(origin, name=name or was.name)
        places.append(place)
    if unheeded:
        _warn(
            f"{some_of(unheeded, 3)}: kept as reviewed, with the earlier reading options. To read "
            "them another way, discover into another folder."
        )
    return origins, places


def _is_read_alike(was: Origin, now: Origin) -> bool:
    """A review of one animal says nothing of another. Only the frame rate may be put right."""
    rate = {"fps": now.fps} if "fps" in now.wishes and was.frames == now.frames else {}
    return was.wishes | rate == now.wishes | rate


def with_fresh_cuts(
    old: State, fresh: State, origins: list[Origin], places: list[int]
) -> tuple[State, list[tuple[str, list[Mark]]]]:
    """The review with the cuts of new and changed recordings, wherever nobody decided otherwise.

    A cut that was there before keeps its label. The others have none yet, and are also returned
    under the names of their fresh groups.
    """
    same = {
        place
        for place, (was, now) in enumerate(zip(old.recordings, origins, strict=False))
        if was.frames == now.frames and was.has_content_of(now)
    }
    marks, decided, guessed = {}, defaultdict(list), defaultdict(list)
    for mark in sorted(old.marks.values(), key=lambda mark: mark.start):
        origin = origins[mark.recording]
        if mark.stop > origin.frames and mark.state in (PLACED, CONFIRMED):
            raise KinewarpError(
                f"{origin.name}: has {origin.frames} frames now, and a reviewed segment stops at "
                f"{mark.stop}. Put the earlier file back, or discover into another folder."
            )
        if mark.recording in same or (mark.state != GUESSED and mark.stop <= origin.frames):
            marks[mark.id] = mark
            decided[mark.recording].append(mark)
        elif mark.state == GUESSED:
            guessed[mark.recording].append(mark)
    if changed := [origins[place].name for place in sorted(decided.keys() - same)]:
        _warn(
            f"{some_of(changed, 3)}: changed since the review. The reviewed segments keep their "
            "frame numbers, so check that they still fit."
        )
    numbers, brought = count(next_id(old.marks)), defaultdict(list)
    for mark in fresh.live:
        place = places[mark.recording]
        if place in same or any(m.shared_frames(mark.start, mark.stop) for m in decided[place]):
            continue
        new = Mark(next(numbers), place, mark.start, mark.stop, repetitions=mark.repetitions)
        if before := _same_cut(new, guessed[place]):
            new = new._replace(group=before.group, draft=before.draft, score=before.score)
        else:
            brought[fresh.label_of(mark) or "group"].append(new)
        marks[new.id] = new
    state = replace(old, recordings=origins, marks=dict(sorted(marks.items())))
    return state, list(brought.items())


def _same_cut(mark: Mark, earlier: list[Mark]) -> Mark | None:
    """``earlier`` is in order of time."""
    after = bisect(earlier, (mark.start + mark.stop) // 2, key=lambda each: each.start)
    if not after:
        return None
    other = earlier[after - 1]
    overlap = Segment(mark.start, mark.stop).overlap(Segment(other.start, other.stop))
    return other if overlap >= _SAME_CUT else None


def _warn(message: str) -> None:
    warnings.warn(message, KinewarpWarning, stacklevel=2)


def labelled(
    state: State, newcomers: list[tuple[str, list[Mark]]], shelf: Shelf, progress: Progress
) -> State:
    """Newcomers join the review's groups, unless a fresh group of them is unlike any of those."""
    if not newcomers:
        return state
    assistant = Assistant(shelf)
    likeness = assistant.likeness(state, progress)
    taught = [mark for mark in state.live if mark.group is not None]
    known = likeness.vectors(spread_over_groups(taught, 2000), progress)
    groups, marks = dict(state.groups), dict(state.marks)
    for name, some in newcomers:
        vectors = likeness.vectors(spread_over_groups(some, 200), progress)
        to_known = (vectors @ known.T).max(axis=1, initial=0)
        to_own = (vectors @ vectors.T - np.eye(len(vectors))).max(axis=1)
        if not taught or np.median(to_known) < _STRANGE * np.median(to_own):
            new = Group(next_id(groups), _free_name(name, groups))
            groups[new.id] = new
            marks |= {mark.id: mark._replace(group=new.id, draft=new.id) for mark in some}
    answers = assistant.opinion(replace(state, groups=groups, marks=marks), progress).state.marks
    for mark in (answers[mark.id] for _, some in newcomers for mark in some):
        marks[mark.id] = mark._replace(draft=mark.group)
    return replace(state, groups=groups, marks=marks)


def _free_name(name: str, groups: dict[int, Group]) -> str:
    taken, stem = {group.name for group in groups.values()}, name.rpartition("_")[0] or name
    return next(each for n in count(1) if (each := f"{stem}_{n}") not in taken)
