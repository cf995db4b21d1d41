"""A person's edits. Each takes a state and gives the change, or says why it cannot be made."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from kinewarp.core.errors import KinewarpError, counted
from kinewarp.core.segments import UNKNOWN
from kinewarp.preprocess.preprocessor import FEWEST_FRAMES
from kinewarp.review.records import (
    CONFIRMED,
    DELETED,
    PLACED,
    Change,
    Group,
    Mark,
    State,
    next_id,
)

_LONGEST_NAME = 200

Stretch = tuple[int, int, int]
"""A recording's place, a first frame and a stop frame."""


def label(state: State, segments: Iterable[int], name: str) -> Change:
    marks, (group, made) = _marks(state, segments), _group_called(state, name)
    pairs = [(mark, _confirmed(mark, group.id)) for mark in marks]
    return Change(f"Label {_some(marks)} {group.name}", pairs, made if marks else [])


def confirm(state: State, segments: Iterable[int], names: Sequence[str]) -> Change:
    """``names`` are the labels that the person saw, in case a refit has changed them since."""
    marks = _marks(state, segments)
    groups = [state.group(name).id for name in names] if names else [m.group for m in marks]
    if None in groups or len(groups) != len(marks):
        raise KinewarpError("A segment with no label cannot be confirmed. Give it a label.")
    pairs = [(mark, _confirmed(mark, group)) for mark, group in zip(marks, groups, strict=True)]
    return Change(f"Confirm {_some(marks)}", [pair for pair in pairs if pair[0] != pair[1]])


def delete(state: State, segments: Iterable[int]) -> Change:
    marks = _marks(state, segments)
    return Change(f"Delete {_some(marks)}", [(m, m._replace(state=DELETED)) for m in marks])


def add(
    state: State, stretches: Iterable[Stretch], name: str | None, others: Iterable[int]
) -> Change:
    """Unconfirmed segments make room. With no name, the next refit chooses the label."""
    group, made = (None, []) if name is None else _group_called(state, name)
    marks, added = dict(state.marks), list(stretches)
    labelled = _marks(state, others) if group else []
    marks |= {mark.id: _confirmed(mark, group.id) for mark in labelled if group}
    for number, stretch in enumerate(added, next_id(marks)):
        mark = Mark(number, *stretch, state=PLACED)
        marks |= _placed(replace(state, marks=marks), _confirmed(mark, group.id) if group else mark)
    pairs = [(state.marks.get(n), new) for n, new in marks.items() if new is not state.marks.get(n)]
    some = counted(len(added) + len(labelled), "segment")
    return Change(
        f"Label {some} {name}" if labelled else f"Add {some}", pairs, made if pairs else []
    )


def resize(state: State, segment: int, start: int, stop: int) -> Change:
    placed = _placed(state, _with_edges(state.mark(segment), start, stop))
    return Change("Move an edge", [(state.marks[n], mark) for n, mark in placed.items()])


def split(state: State, segment: int, frame: int) -> Change:
    mark = state.mark(segment)
    if not mark.start + FEWEST_FRAMES <= frame <= mark.stop - FEWEST_FRAMES:
        raise KinewarpError("Split inside the segment, two frames or more from each edge.")
    second = _with_edges(mark, frame, mark.stop)._replace(id=next_id(state.marks))
    return Change("Split a segment", [(mark, _with_edges(mark, mark.start, frame)), (None, second)])


def join(state: State, segments: Iterable[int]) -> Change:
    """The result has the label of the longest, with confirmed ones first."""
    marks = _marks(state, segments)
    if len(marks) < 2 or len({mark.recording for mark in marks}) > 1:
        raise KinewarpError("Choose two or more segments of one recording to join.")
    leader = max(marks, key=lambda mark: (mark.state == CONFIRMED, mark.stop - mark.start))
    joined = _with_edges(leader, min(m.start for m in marks), max(m.stop for m in marks))
    gone = {mark.id: mark._replace(state=DELETED) for mark in marks}
    placed = gone | _placed(replace(state, marks={**state.marks, **gone}), joined)
    return Change(f"Join {_some(marks)}", [(state.marks[n], mark) for n, mark in placed.items()])


def rename(state: State, group: str, name: str) -> Change:
    """Taking another group's name merges the two."""
    old, (other, made) = state.group(group), _group_called(state, name)
    if not made and other != old:
        return merge(state, [group], other.name)
    new = Group(old.id, other.name, True)
    return Change(f"Rename {group} to {new.name}", [], [(old, new)] if new != old else [])


def merge(state: State, groups: Iterable[str], into: str) -> Change:
    target = state.group(into)
    gone = [state.group(name) for name in dict.fromkeys(groups) if name != into]
    new: dict[int | None, int | None] = {group.id: target.id for group in gone}
    pairs = [
        (m, m._replace(group=new.get(m.group, m.group), draft=new.get(m.draft, m.draft)))
        for m in state.marks.values()
        if m.group in new or m.draft in new
    ]
    what = f"Merge {', '.join(group.name for group in gone)} into {into}"
    return Change(what, pairs, [*((g, None) for g in gone), (target, target._replace(named=True))])


def split_group(state: State, group: str, leaving: Iterable[int]) -> Change:
    """Move some of a group's unconfirmed segments to a new group."""
    old, taken = state.group(group), {each.name for each in state.groups.values()}
    name = next(f"{group}_{n}" for n in range(2, len(taken) + 3) if f"{group}_{n}" not in taken)
    new, chosen = Group(next_id(state.groups), name), set(leaving)
    members = [mark for mark in state.members(group) if mark.is_open]
    places = [new.id if mark.id in chosen else old.id for mark in members]
    pairs = [(m, m._replace(group=p, draft=p)) for m, p in zip(members, places, strict=True)]
    return Change(f"Split {group}", pairs, [(old, old._replace(named=True)), (None, new)])


def discard(state: State, group: str) -> Change:
    """Delete a group and all its segments."""
    old, pairs = state.group(group), []
    for mark in state.marks.values():
        if mark.group == old.id:
            pairs.append((mark, mark._replace(group=None, draft=None, state=DELETED)))
        elif mark.draft == old.id:
            pairs.append((mark, mark._replace(draft=mark.group)))
    return Change(f"Discard {group}", pairs, [(old, None)])


def _marks(state: State, segments: Iterable[int]) -> list[Mark]:
    return [state.mark(number) for number in dict.fromkeys(segments)]


def _some(marks: Sequence[Mark]) -> str:
    return counted(len(marks), "segment")


def _confirmed(mark: Mark, group: int | None) -> Mark:
    return mark._replace(group=group, state=CONFIRMED, score=1.0)


def _with_edges(mark: Mark, start: int, stop: int) -> Mark:
    state = PLACED if mark.is_open else mark.state
    return mark._replace(start=start, stop=stop, state=state, repetitions=None)


def _group_called(state: State, name: str) -> tuple[Group, list[tuple[None, Group]]]:
    """The group of that name, and its making if there was none."""
    name = name.strip()
    if name == UNKNOWN:
        raise KinewarpError(f"The label {UNKNOWN!r} is reserved. Choose another name.")
    if not 0 < len(name) <= _LONGEST_NAME or len(name.splitlines()) > 1:
        raise KinewarpError(f"A name needs 1 to {_LONGEST_NAME} characters, on one line.")
    if name in (group.name for group in state.groups.values()):
        return state.group(name), []
    group = Group(next_id(state.groups), name, True)
    return group, [(None, group)]


def check_stretch(state: State, recording: int, start: int, stop: int) -> None:
    if not 0 <= recording < len(state.recordings):
        raise KinewarpError(f"The recordings are numbered 0 to {len(state.recordings) - 1}.")
    origin = state.recordings[recording]
    if not 0 <= start <= stop - FEWEST_FRAMES <= origin.frames - FEWEST_FRAMES:
        raise KinewarpError(
            f"{origin.name}: a segment cannot run from frame {start} to frame {stop}. "
            f"Give two frames or more, between 0 and {origin.frames}."
        )


def _placed(state: State, mark: Mark) -> dict[int, Mark]:
    """The mark, and the unconfirmed ones in its way, shortened or deleted."""
    check_stretch(state, mark.recording, mark.start, mark.stop)
    changed = {mark.id: mark}
    for other in state.marks.values():
        if other.recording != mark.recording or other.id == mark.id or other.state == DELETED:
            continue
        if not other.shared_frames(mark.start, mark.stop):
            continue
        if not other.is_open:
            raise KinewarpError(
                f"That would overlap a confirmed segment ({state.label_of(other)}). "
                "Shorten or delete that one first."
            )
        sides = (other.start, mark.start), (mark.stop, other.stop)
        start, stop = max(sides, key=lambda side: side[1] - side[0])
        is_left = stop - start >= max(FEWEST_FRAMES, (other.stop - other.start) / 4)
        changed[other.id] = (
            _with_edges(other, start, stop) if is_left else other._replace(state=DELETED)
        )
    return changed
