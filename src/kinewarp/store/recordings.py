"""The one store of recordings: each file is parsed once, then held in memory or memory-mapped."""

import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.layout import layout_of
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.io.arrays import DAMAGE
from kinewarp.io.formats import companions
from kinewarp.io.options import ReadOptions
from kinewarp.io.output import replacing
from kinewarp.io.reading import Outcomes, Source, read_source
from kinewarp.store.cache import code_version, digest, read_entry, write_entry

Stamp: TypeAlias = tuple[tuple[str, int, int, int], ...]

MEMORY_BYTES = 256 << 20
_MOST_MAPPED = 32  # files; each map holds a file descriptor, and macOS allows a process 256


class LazyRecording(Recording):
    """All that is known of a recording but its values, which are read when they are asked for."""

    def __init__(
        self, metadata: dict[str, Any], frames: int, load: Callable[[], Recording]
    ) -> None:
        vars(self).update(metadata)
        self.channels = layout_of(self.channels).channels  # one copy for all that have them
        self._frames, self._load = frames, load

    def __len__(self) -> int:
        return self._frames

    @property
    def values(self) -> Array:  # type: ignore[override]
        """The frames, read now."""
        return self._load().values

    def replace(self, **changes: Any) -> Recording:
        """A copy that holds its values."""
        values = changes.pop("values") if "values" in changes else self.values
        return Recording.from_channels(values, **metadata_of(self) | changes)


def metadata_of(recording: Recording) -> dict[str, Any]:
    """The arguments that make a recording, apart from its values."""
    return {
        name: value
        for name, value in vars(recording).items()
        if name != "values" and not name.startswith("_") and not hasattr(Recording, name)
    }


def stamp_of(path: Path) -> Stamp:
    """The size and times of every file that a source is read from."""
    try:
        states = [(each.name, each.stat()) for each in (path, *companions(path)) if each.is_file()]
    except OSError:
        return ()
    return tuple((name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in states)


class RecordingStore:
    """A thread-safe cache of files' recordings. A file is parsed again only when it has changed.

    Args:
        folder: Where they are kept as float32 for later runs. It can be deleted at any time, and
            one that cannot be written only costs the parsing again.
        memory: The bytes of the latest files that stay in memory. The last one always does.
        videos_only: Whether the folder takes only what was decoded from video, which is slow.
    """

    def __init__(
        self, folder: Path | None, memory: int = MEMORY_BYTES, videos_only: bool = False
    ) -> None:
        self._folder, self._memory, self._videos_only = folder, memory, videos_only
        self._lock, self._locks = threading.Lock(), defaultdict[str, threading.Lock](threading.Lock)
        self._held: dict[str, tuple[Outcomes, int]] = {}  # with its cost, the latest last
        self._cost = 0

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return RecordingStore, (self._folder, 0, self._videos_only)  # a worker gets an empty one

    def __contains__(self, key: str) -> bool:
        return key in self._held

    @staticmethod
    def key(source: Source, read_options: ReadOptions, stamp: Stamp) -> str:
        """The name of its files: a hash of what is read, and then one of its version."""
        halves = (source.name, source.path.name, read_options), (code_version(), stamp)
        return "".join(digest(ascii(half).encode())[:32] for half in halves)

    def read(
        self, source: Source, read_options: ReadOptions, stamp: Stamp | None = None
    ) -> Outcomes:
        """What ``read_source`` gives for the file as it is or, if still held, as at ``stamp``."""
        stamp = stamp_of(source.path) if stamp is None else stamp
        with self._locks[key := self.key(source, read_options, stamp)]:
            held = self._held.get(key) or self._load(source, read_options, stamp, key)
            with self._lock:
                self._cost += held[1] - self._held.pop(key, ((), 0))[1]
                self._held[key] = held
                while self._cost > self._memory and len(self._held) > 1:
                    self._cost -= self._held.pop(next(iter(self._held)))[1]
        return held[0]

    def _load(
        self, source: Source, read_options: ReadOptions, stamp: Stamp, key: str
    ) -> tuple[Outcomes, int]:
        stem, cost_of_map = self._folder and self._folder / key, MEMORY_BYTES // _MOST_MAPPED
        if stem and (mapped := _mapped(stem)):
            return mapped, cost_of_map
        outcomes = read_source(source, read_options)
        recordings = [each for each in outcomes if isinstance(each, Recording)]
        is_slow = read_options.pose or any(each.layout.picture for each in recordings)
        is_wanted = recordings and (is_slow or not self._videos_only)
        if stem and is_wanted and stamp_of(source.path) == stamp:
            with suppress(OSError):
                _write(stem, recordings, [str(e) for e in outcomes if not isinstance(e, Recording)])
            if mapped := _mapped(stem):
                return mapped, cost_of_map
        return outcomes, sum(each.values.nbytes for each in recordings) + 1


def _write(stem: Path, recordings: list[Recording], failures: list[str]) -> None:
    """All the values end to end in ``stem.npy``, and the rest in ``stem.entry``."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    for stale in list(stem.parent.glob(f"{stem.name[:32]}*")):
        stale.unlink()
    with replacing(stem.with_suffix(".npy")) as partial, partial.open("wb") as file:
        np.save(file, np.concatenate([each.values.ravel() for each in recordings], dtype="f4"))
    members = [(metadata_of(each), each.values.shape) for each in recordings]
    write_entry(stem.with_suffix(".entry"), (members, failures))


def _mapped(stem: Path) -> Outcomes | None:
    if (entry := read_entry(stem.with_suffix(".entry"))) is None:
        return None
    members, failures = entry
    try:
        values = np.asarray(np.load(stem.with_suffix(".npy"), mmap_mode="r"))
    except (OSError, *DAMAGE):
        return None
    parts = np.split(values, np.cumsum([np.prod(shape) for _, shape in members])[:-1])
    recordings = [
        Recording.from_channels(part.reshape(shape), **metadata)
        for part, (metadata, shape) in zip(parts, members, strict=True)
    ]
    return [*recordings, *map(KinewarpError, failures)]
