"""Random access to many recordings: each file is parsed once, then memory-mapped from a cache."""

import threading
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.io.arrays import DAMAGE
from kinewarp.io.formats import companions
from kinewarp.io.options import ReadOptions
from kinewarp.io.output import replacing
from kinewarp.io.reading import Outcomes, Source, read_source
from kinewarp.store.cache import code_version, digest, recall, store
from kinewarp.store.sources import facts_of

_MOST_MAPPED = 32  # files; each map holds a file descriptor, and macOS allows a process 256


class RecordingStore:
    """A thread-safe cache of files' recordings in ``folder``, as float32.

    The cache can be deleted at any time. One that cannot be written only costs the parsing again.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._in_memory = lru_cache(_MOST_MAPPED)(self._load)
        self._options: dict[str, ReadOptions] = {}

    def read(self, source: Source, read_options: ReadOptions) -> Outcomes:
        """What ``read_source`` gives. The file is parsed again only when it has changed."""
        entry = digest(ascii((source.name, source.path.name, read_options)).encode())[:32]
        self._options[entry] = read_options
        with self._locks[entry]:
            return self._in_memory(source, entry, _version_of(source.path))

    def _load(self, source: Source, entry: str, version: str) -> Outcomes:
        folder = self._folder / entry
        if (mapped := _mapped(folder / version)) is not None:
            return mapped
        outcomes = read_source(source, self._options[entry])
        recordings = [each for each in outcomes if isinstance(each, Recording)]
        if recordings:
            failures = [str(each) for each in outcomes if not isinstance(each, Recording)]
            with suppress(OSError):
                _write(folder / version, recordings, failures)
        return _mapped(folder / version) or outcomes


def _version_of(path: Path) -> str:
    """A hash of the size and time of each file that is read, and of the code that reads it."""
    with suppress(OSError):
        files = [each.stat() for each in (path, *companions(path)) if each.is_file()]
        facts = code_version(), [(each.st_size, each.st_mtime_ns) for each in files]
        return digest(ascii(facts).encode())[:32]
    return ""


def _write(stem: Path, recordings: list[Recording], failures: list[str]) -> None:
    """All the values end to end in ``stem.npy``, and the rest in ``stem.entry``."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    for stale in set(stem.parent.iterdir()) - set(stem.parent.glob("*.part")):
        stale.unlink()
    with replacing(stem.with_suffix(".npy")) as partial, partial.open("wb") as file:
        np.save(file, np.concatenate([each.values.ravel() for each in recordings], dtype="f4"))
    members = [(facts_of(each), each.values.shape) for each in recordings]
    store(stem.with_suffix(".entry"), (members, failures))


def _mapped(stem: Path) -> Outcomes | None:
    if (entry := recall(stem.with_suffix(".entry"))) is None:
        return None
    members, failures = entry
    try:
        values = np.asarray(np.load(stem.with_suffix(".npy"), mmap_mode="r"))
    except (OSError, *DAMAGE):
        return None
    parts = np.split(values, np.cumsum([np.prod(shape) for _, shape in members])[:-1])
    recordings = [
        Recording.from_channels(part.reshape(shape), **facts)
        for part, (facts, shape) in zip(parts, members, strict=True)
    ]
    return [*recordings, *map(KinewarpError, failures)]
