"""Building a ``Change``: placing marks, making room for them, and creating groups."""

from itertools import count

from kinewarp.core.errors import KinewarpError, counted
from kinewarp.core.segments import NOTHING, UNKNOWN, is_nothing
from kinewarp.preprocess.preprocessor import FEWEST_FRAMES
from kinewarp.review.records import (
    CONFIRMED,
    DELETED,
    GUESSED,
    NEW,
    PLACED,
    Change,
    Group,
    Mark,
    State,
    Stretch,
    new_group,
    uncovered,
)

_LONGEST_NAME = 200  # characters; a name also becomes a folder of clips


class Editor:
    """Collects changes to a state, each of which sees those before it."""

    def __init__(self, state: State) -> None:
        self.state, self.groups = state, dict(state.groups)
        self._marks: dict[int, Mark | None] = {}
        self._ids = count(state.next_id)
        self._overwritten: set[int] = set()

    def change(self, what: str) -> Change:
        """All that was collected, under a description."""
        marks = [(self.state.marks.get(number), mark) for number, mark in self._marks.items()]
        numbers = self.state.groups.keys() | self.groups.keys()
        groups = [(self.state.groups.get(n), self.groups.get(n)) for n in sorted(numbers)]
        if self._overwritten:
            what += f", over {counted(len(self._overwritten), 'reviewed segment')}"
        return Change(what, [p for p in marks if p[0] != p[1]], [p for p in groups if p[0] != p[1]])

    def group_called(self, name: str) -> Group:
        """The group of that name in any letter case, created if there is none."""
        name = checked_name(name)
        for group in sorted(self.groups.values(), key=lambda group: group.name != name):
            if group.name.casefold() == name.casefold():
                return group
        group = new_group(self.groups, name, named=True)
        self.groups[group.id] = group
        return group

    def set(self, mark: Mark) -> None:
        """Add or replace a mark that is known to be in no other's way."""
        number = next(self._ids) if mark.id < 0 else mark.id
        recording, start, stop = map(int, mark.stretch)  # JSON cannot hold NumPy's integers
        self._marks[number] = mark._replace(id=number, recording=recording, start=start, stop=stop)

    def remove(self, mark: Mark) -> None:
        """Take a mark out, so that its frames are unmarked again."""
        self._marks[mark.id] = None

    def place(self, mark: Mark, *, overwrite: bool = False) -> None:
        """Add or move a mark, and cut its frames out of the marks that have them now.

        Without ``overwrite``, a segment that a person made or confirmed refuses that.
        """
        old = self.state.marks.get(mark.id)
        if not (old and old.is_live and old.stretch == mark.stretch):
            check_stretch(self.state, *mark.stretch)
            for other in self.marks_in(*mark.stretch):
                if other.id != mark.id:
                    self._make_room(other, mark, overwrite)
        self.set(mark)

    def marks_in(self, recording: int, start: int, stop: int) -> list[Mark]:
        """The marks that now share frames with a stretch, in order of their starts."""
        kept = [mark for mark in self.state.by_recording[recording] if mark.id not in self._marks]
        changed = [mark for mark in self._marks.values() if mark and mark.recording == recording]
        inside = (mark for mark in kept + changed if mark.start < stop and start < mark.stop)
        return sorted(inside, key=lambda mark: mark.start)

    def mark_at(self, stretch: Stretch) -> Mark | None:
        """The live mark with exactly these edges, if there is one."""
        return next(
            (m for m in self.marks_in(*stretch) if m.is_live and m.stretch == stretch), None
        )

    def _make_room(self, other: Mark, mark: Mark, overwrite: bool) -> None:
        label = None if other.group is None else self.groups[other.group].name
        if other.state in (PLACED, CONFIRMED) and not is_nothing(label or ""):
            if not overwrite:
                kind = "a confirmed segment" if other.state == CONFIRMED else "one cut by hand"
                raise KinewarpError(
                    f"{self.state.recordings[mark.recording].name}: frames {mark.start} to "
                    f"{mark.stop} would overlap {kind} ({label or 'no label'}, frames "
                    f"{other.start} to {other.stop}). Shorten or delete that one first."
                )
            if other.state == PLACED or other.group != mark.group:
                self._overwritten.add(other.id)
        sides = uncovered([mark], other.start, other.stop)
        sides = [(start, stop) for start, stop in sides if stop - start >= FEWEST_FRAMES]
        is_part = other.is_part or (len(sides) == 2 and other.state in (GUESSED, CONFIRMED))
        self.remove(other)
        for number, (start, stop) in zip((other.id, NEW), sides, strict=False):
            side = other._replace(id=number, start=start, stop=stop)
            self.set(side._replace(is_part=is_part, repetitions=None))


def confirmed(mark: Mark, group: int | None) -> Mark:
    """A mark with a label that a person has confirmed."""
    return mark._replace(group=group, state=CONFIRMED, score=1.0)


def deleted(mark: Mark) -> Mark:
    """A mark whose frames a person has called no action."""
    return mark._replace(state=DELETED)


def checked_name(name: str) -> str:
    """A label without its outer spaces, and with one spelling for ``nothing``."""
    name = name.strip()
    if name.casefold() == UNKNOWN:
        raise KinewarpError(f"The label {UNKNOWN!r} is reserved. Choose another name.")
    if not 0 < len(name) <= _LONGEST_NAME or len(name.splitlines()) > 1:
        raise KinewarpError(f"A name needs 1 to {_LONGEST_NAME} characters, on one line.")
    return NOTHING if is_nothing(name) else name


def check_stretch(state: State, recording: int, start: int, stop: int) -> None:
    """Raise unless the frames lie in the recording and are enough for a segment."""
    if not 0 <= recording < len(state.recordings):
        raise KinewarpError(f"The recordings are numbered 0 to {len(state.recordings) - 1}.")
    origin = state.recordings[recording]
    if not 0 <= start <= stop - FEWEST_FRAMES <= origin.frames - FEWEST_FRAMES:
        raise KinewarpError(
            f"{origin.name}: a segment cannot run from frame {start} to frame {stop}. "
            f"Give two frames or more, between 0 and {origin.frames}."
        )
