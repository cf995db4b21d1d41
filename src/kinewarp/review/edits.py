"""A person's edits. Each takes a state and returns the change, or raises the reason against it."""

from collections.abc import Iterable, Sequence

from kinewarp.core.errors import KinewarpError, counted, some_of
from kinewarp.core.segments import NOTHING
from kinewarp.preprocess.preprocessor import FEWEST_FRAMES
from kinewarp.review.editor import Editor, check_stretch, checked_name, confirmed, deleted
from kinewarp.review.records import (
    CONFIRMED,
    KEYS,
    NEW,
    PLACED,
    SUPERSEDED,
    Change,
    Mark,
    State,
    Stretch,
    new_group,
    overlapping,
    uncovered,
)


def label(state: State, marks: Sequence[Mark], name: str) -> Change:
    """Give marks a label, which confirms them."""
    editor = Editor(state)
    for mark in marks:
        editor.place(confirmed(mark, editor.group_called(name).id))
    return editor.change(f"Label {_some(marks)} {name.strip()}")


def confirm(state: State, marks: Sequence[Mark], names: Sequence[str]) -> Change:
    """Confirm marks with their labels, or with the ``names`` that the person saw on them."""
    editor = Editor(state)
    groups = [state.group(name).id for name in names] if names else [m.group for m in marks]
    if None in groups or len(groups) != len(marks):
        raise KinewarpError("A segment with no label cannot be confirmed. Give it a label.")
    for mark, group in zip(marks, groups, strict=True):
        editor.place(confirmed(mark, group))
    return editor.change(f"Confirm {_some(marks)}")


def delete(state: State, marks: Sequence[Mark]) -> Change:
    """Turn the machine's segments into background. A person's own marks are only taken back."""
    editor = Editor(state)
    for mark in marks:
        if mark.is_decided and mark.draft is None:
            editor.remove(mark)
        else:
            editor.place(deleted(mark))
    return editor.change(f"Delete {_some(marks)}")


def add(
    state: State, stretches: Sequence[Stretch], name: str | None, others: Sequence[Mark]
) -> Change:
    """Make new marks, and label ``others`` too. With no name, the next refit chooses one."""
    editor, labelled = Editor(state), [] if name is None else others
    for mark in [*labelled, *(Mark(NEW, *stretch, state=PLACED) for stretch in stretches)]:
        editor.place(mark if name is None else confirmed(mark, editor.group_called(name).id))
    some = counted(len(stretches) + len(labelled), "segment")
    return editor.change(f"Label {some} {name}" if labelled else f"Add {some}")


def mark_stretch(state: State, stretch: Stretch, name: str, is_part: bool) -> Change:
    """Label a stretch, whatever it holds now."""
    check_stretch(state, *stretch)
    editor = Editor(state)
    mark = editor.mark_at(stretch) or Mark(NEW, *stretch, is_part=is_part)
    group = editor.group_called(name)
    editor.place(confirmed(mark, group.id), overwrite=True)
    return editor.change(f"Mark {group.name}")


def accept(state: State, stretch: Stretch) -> Change:
    """Confirm the guesses in a stretch, and mark the time between them as ``nothing``."""
    check_stretch(state, *stretch)
    editor, (recording, start, stop) = Editor(state), stretch
    marks = [mark for mark in editor.marks_in(*stretch) if mark.state != SUPERSEDED]
    guesses = [mark for mark in marks if mark.is_open and mark.group is not None]
    for mark in guesses:
        inside = Mark(NEW, recording, max(start, mark.start), min(stop, mark.stop), is_part=True)
        if inside.stretch == mark.stretch or mark.state == PLACED:
            editor.set(confirmed(mark, mark.group))
        elif inside.length >= FEWEST_FRAMES:
            editor.place(confirmed(inside, mark.group))
    for first, last in uncovered(marks, start, stop):
        if last - first >= FEWEST_FRAMES:
            gap = Mark(NEW, recording, first, last, is_part=True)
            editor.set(confirmed(gap, editor.group_called(NOTHING).id))
    return editor.change(f"Accept a stretch with {_some(guesses)}")


def resize(state: State, mark: Mark, start: int, stop: int) -> Change:
    """Move a mark's edges."""
    editor = Editor(state)
    editor.place(_with_edges(mark, start, stop))
    return editor.change("Move an edge")


def split(state: State, mark: Mark, frame: int) -> Change:
    """Cut a mark in two."""
    if not mark.start + FEWEST_FRAMES <= frame <= mark.stop - FEWEST_FRAMES:
        raise KinewarpError("Split inside the segment, two frames or more from each edge.")
    editor = Editor(state)
    editor.place(_with_edges(mark, mark.start, frame))
    editor.place(_with_edges(mark, frame, mark.stop)._replace(id=NEW))
    return editor.change("Split a segment")


def join(state: State, marks: Sequence[Mark]) -> Change:
    """Make one mark of several. It has the confirmed ones' label, or else the longest one's."""
    if len(marks) < 2 or len({mark.recording for mark in marks}) > 1:
        raise KinewarpError("Choose two or more segments of one recording to join.")
    actions = [mark for mark in marks if state.is_action(mark)]
    names = sorted({str(state.label_of(mark)) for mark in actions if mark.state == CONFIRMED})
    if len(names) > 1:
        raise KinewarpError(
            f"These segments are confirmed as {some_of(names)}. Give them one label first."
        )
    editor = Editor(state)
    leader = max(actions or marks, key=lambda mark: (mark.state == CONFIRMED, mark.length))
    for mark in marks:
        editor.remove(mark)
    editor.place(_with_edges(leader, min(m.start for m in marks), max(m.stop for m in marks)))
    return editor.change(f"Join {_some(marks)}")


def add_group(state: State, name: str) -> Change:
    """Create a label that has no segments yet."""
    editor = Editor(state)
    return editor.change(f"Add the label {editor.group_called(name).name}")


def set_key(state: State, group: str, key: int) -> Change:
    """Give a group a digit key. The group that had that key gets this one's old key."""
    if key not in KEYS:
        raise KinewarpError(f"A key is a digit from {KEYS[0]} to {KEYS[-1]}.")
    editor, old = Editor(state), state.group(group)
    editor.groups |= {g.id: g._replace(key=old.key) for g in state.groups.values() if g.key == key}
    editor.groups[old.id] = old._replace(key=key)
    return editor.change(f"Give {group} the key {key}")


def rename(state: State, group: str, name: str) -> Change:
    """Name a group. Another group's name, in any letter case, merges the two."""
    editor, old, name = Editor(state), state.group(group), checked_name(name)
    for other in state.groups.values():
        if other != old and other.name.casefold() == name.casefold():
            return merge(state, [group], other.name)
    free = new_group(state.groups, name, named=True).key
    key = None if name == NOTHING else old.key or free
    editor.groups[old.id] = old._replace(name=name, named=True, key=key)
    return editor.change(f"Rename {group} to {name}")


def merge(state: State, groups: Iterable[str], into: str) -> Change:
    """Move the marks of some groups into another."""
    editor, target = Editor(state), state.group(into)
    gone = [state.group(name) for name in dict.fromkeys(groups) if name != into]
    new: dict[int | None, int | None] = {group.id: target.id for group in gone}
    for m in state.marks.values():
        if m.group in new or m.draft in new:
            editor.set(m._replace(group=new.get(m.group, m.group), draft=new.get(m.draft, m.draft)))
    editor.groups = {number: group for number, group in state.groups.items() if number not in new}
    inherits = tuple(label for group in (target, *gone) for label in group.inherits)
    editor.groups[target.id] = target._replace(named=True, inherits=inherits)
    return editor.change(f"Merge {', '.join(group.name for group in gone)} into {into}")


def split_group(state: State, group: str, leaving: Iterable[int]) -> Change:
    """Move some of a group's unconfirmed marks to a new group. Both sides become drafts."""
    editor, old = Editor(state), state.group(group)
    taken, chosen = state.group_ids, set(leaving)
    name = next(f"{group}_{n}" for n in range(2, len(taken) + 3) if f"{group}_{n}" not in taken)
    new = new_group(state.groups, name, named=False)
    editor.groups |= {old.id: old._replace(named=True), new.id: new}
    for marks in state.by_recording:
        members = [mark for mark in marks if mark.group == old.id and mark.is_open]
        for mark in members:
            side = new.id if mark.id in chosen else old.id
            editor.set(mark._replace(group=side, draft=side))
        # The time beside a draft teaches background, so the other guesses there become drafts too.
        guesses = [mark for mark in marks if members and mark.is_open and mark.draft is None]
        for mark in marks:
            if mark.state == SUPERSEDED:
                if mark.group == old.id or overlapping(guesses, mark.start, mark.stop):
                    editor.remove(mark)
            elif members and mark.is_open and mark.draft is None and mark.group != old.id:
                editor.set(mark._replace(draft=mark.group))
    return editor.change(f"Split {group}")


def discard(state: State, group: str) -> Change:
    """Delete a group, and turn its segments into background."""
    editor, old = Editor(state), state.group(group)
    del editor.groups[old.id]
    for mark in state.marks.values():
        if mark.group == old.id and mark.state == SUPERSEDED:
            editor.remove(mark)
        elif mark.group == old.id:
            editor.set(deleted(mark._replace(group=None, draft=None)))
        elif mark.draft == old.id:
            editor.set(mark._replace(draft=mark.group))
    return editor.change(f"Discard {group}")


def clear_unnamed(state: State) -> Change:
    """Remove the groups that nobody has named or confirmed, and leave their time unmarked."""
    editor = Editor(state)
    used = {mark.group for mark in state.marks.values() if mark.state == CONFIRMED}
    gone = {group.id for group in state.groups.values() if not group.named} - used
    for mark in state.marks.values():
        if mark.is_decided and (mark.group in gone or mark.draft in gone):
            editor.set(mark._replace(group=None if mark.group in gone else mark.group, draft=None))
        elif mark.group in gone or mark.draft in gone:
            editor.remove(mark)
    editor.groups = {number: group for number, group in state.groups.items() if number not in gone}
    return editor.change(f"Clear {counted(len(gone), 'unnamed group')}")


def _some(marks: Sequence[Mark]) -> str:
    return counted(len(marks), "segment")


def _with_edges(mark: Mark, start: int, stop: int) -> Mark:
    mark = mark._replace(state=PLACED) if mark.is_open else mark
    return mark._replace(start=start, stop=stop, repetitions=None, is_part=False)
