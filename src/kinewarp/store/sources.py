"""Recordings that stay in their files until they are needed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from kinewarp.core.errors import KinewarpError
from kinewarp.core.layout import layout_of
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.io.formats import companions
from kinewarp.io.options import ReadOptions
from kinewarp.io.reading import Outcomes, Source, read_source
from kinewarp.store.cache import recall, store

_SHELF_BYTES = 256 << 20


class Outline(Recording):
    """All that is known of a recording but its values, which are read when they are asked for."""

    def __init__(self, facts: dict[str, Any], frames: int, load: Callable[[], Recording]) -> None:
        vars(self).update(facts)
        self.channels = layout_of(self.channels).channels  # one copy for all that have them
        self._frames, self._load = frames, load

    def __len__(self) -> int:
        return self._frames

    @property
    def values(self) -> Array:  # type: ignore[override]
        return self._load().values

    def replace(self, **changes: Any) -> Recording:
        values = changes.pop("values") if "values" in changes else self.values
        return Recording(values, **facts_of(self) | changes)


def facts_of(recording: Recording) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(recording).items()
        if name != "values" and not name.startswith("_") and not hasattr(Recording, name)
    }


class Shelf:
    """The latest file read and, if ``is_roomy``, the first ones, so that small jobs read once."""

    def __init__(self, *, is_roomy: bool = False) -> None:
        self._kept: dict[Path, Outcomes] = {}
        self._latest: Path | None = None
        self._room = _SHELF_BYTES if is_roomy else 0

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Shelf, ()  # a worker gets an empty one

    def __contains__(self, path: Path) -> bool:
        return path in self._kept

    def get(self, path: Path, read: Callable[[], Outcomes]) -> Outcomes:
        if path not in self._kept:
            if self._latest:
                self._kept.pop(self._latest, None)
            self._kept[path] = outcomes = read()
            self._room -= sum(each.values.nbytes for each in _usable(outcomes))
            self._latest = path if self._room < 0 else None
        return self._kept[path]


@dataclass(frozen=True)
class File:
    """A source, and all that decides what is read from it. Its ``repr`` is a cache key."""

    path: Path
    name: str
    read_options: ReadOptions
    stamp: tuple[tuple[str, int, int, int], ...]
    typed: Path = field(repr=False)
    """The path as the user gave it, for messages."""
    shelf: Shelf = field(repr=False)
    decoded: Path | None = field(default=None, repr=False)
    """A cache entry for the features of video, which take too long to decode for every pass."""

    @classmethod
    def of(cls, source: Source, read_options: ReadOptions, shelf: Shelf) -> Self:
        path = source.path.absolute()
        return cls(path, source.name, read_options, _stamp(path), source.path, shelf)

    def read(self) -> Outcomes:
        return self.shelf.get(self.path, self._read)

    def has_changed(self) -> bool:
        return _stamp(self.path) != self.stamp

    def require_unchanged(self) -> None:
        if self.has_changed():
            raise KinewarpError(f"{self.typed}: has changed since it was read. Run this again.")

    def recording(self, member: int) -> Recording:
        outcomes = self.read()
        if isinstance(outcome := outcomes[min(member, len(outcomes) - 1)], KinewarpError):
            raise outcome
        return outcome

    def recording_as_it_was(self, member: int) -> Recording:
        if self.path not in self.shelf:
            self.require_unchanged()
        return self.recording(member)

    def _read(self) -> Outcomes:
        if self.decoded and (kept := recall(self.decoded)):
            return [Recording(**arguments) for arguments in kept]
        if self.stamp and not self.path.exists():
            raise KinewarpError(
                f"{self.path}: is gone, or a worker cannot see it. All workers need the files at "
                "this same path."
            )
        outcomes = read_source(Source(self.path, self.name), self.read_options)
        usable = _usable(outcomes)
        is_slow = self.read_options.pose or any(each.layout.picture for each in usable)
        if self.decoded and is_slow and len(usable) == len(outcomes) and not self.has_changed():
            store(self.decoded, [facts_of(each) | {"values": each.values} for each in usable])
        return [each if isinstance(each, Recording) else self._as_typed(each) for each in outcomes]

    def _as_typed(self, error: KinewarpError) -> KinewarpError:
        return type(error)(str(error).replace(str(self.path), str(self.typed)))


@dataclass(frozen=True)
class Held:
    """A recording in memory, in the place of a file."""

    held: Recording

    def read(self) -> Outcomes:
        return [self.held]

    def recording(self, member: int) -> Recording:
        return self.held


def _usable(outcomes: Outcomes) -> list[Recording]:
    return [each for each in outcomes if isinstance(each, Recording)]


def _stamp(path: Path) -> tuple[tuple[str, int, int, int], ...]:
    """The size and times of every file that a source is read from."""
    try:
        paths = [path, *companions(path)]
        states = [(each.name, each.stat()) for each in paths if each.is_file()]
    except OSError:
        return ()
    return tuple((name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in states)
