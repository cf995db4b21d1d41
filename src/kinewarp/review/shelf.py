"""A review's recordings, opened when needed and then mapped from a cache instead of held."""

import hashlib
import os
import secrets
import threading
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.layout import layout_of
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.io.arrays import DAMAGE
from kinewarp.io.formats import companions
from kinewarp.io.options import ReadOptions
from kinewarp.io.reading import read_file
from kinewarp.model.clips import conform, cut
from kinewarp.review.records import Mark, Origin, State
from kinewarp.review.store import WORK_FOLDER

_MOST_OPEN = 32
_FINGERPRINT_BYTES = 65_536


class Shelf:
    """The recordings by their place in the review, with its channels and with gaps bridged.

    Everything in the cache can be made again from the source files, which are only ever read.
    """

    def __init__(self, folder: Path, state: State) -> None:
        self.folder, self.origins = folder, state.recordings
        self.layout = layout_of(tuple(state.channels))
        self._cutting = state.training.get("cutting", "default")
        self._reading: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._faults: dict[Path, str] = {}
        self.recording = lru_cache(_MOST_OPEN)(self._recording)
        self.outline = lru_cache(_MOST_OPEN)(self._outline)

    def path(self, place: int) -> Path:
        return Path(os.path.normpath(self.folder.resolve() / self.origins[place].path))

    def missing(self) -> list[int]:
        """The places of the recordings whose files are not there."""
        return [place for place in range(len(self.origins)) if not self.path(place).exists()]

    def clip(self, mark: Mark) -> Recording:
        clip = self.recording(mark.recording)[mark.start : mark.stop]
        return clip.replace(values=np.array(clip.values))

    def activity(self, place: int) -> Array:
        """The signal that the recording was cut by, as bytes up to 255, spread evenly over it."""
        if (activity := self._cached(place, "activity")) is None:
            from kinewarp.decode.cutting import segment_with_activity  # slow to import

            recording = self.recording(place)
            signal = segment_with_activity(recording.replace(fps=recording.rate), self._cutting)[1]
            activity = self.keep_outline(place, recording, signal)
        return activity

    def keep_outline(self, place: int, recording: Recording, signal: Array) -> Array:
        """Cache what the timeline needs, so that it opens without reading the recording."""
        signal = np.nan_to_num(np.asarray(signal, np.float32))
        activity = (255 * (signal / max(np.quantile(signal, 0.995), 1e-9)).clip(0, 1)).astype("u1")
        self._keep(place, "activity", activity)
        self._keep(place, "times", _times_of(recording))
        return activity

    def _outline(self, place: int) -> Recording:
        """The recording's name, length and clock, with no values."""
        if (times := self._cached(place, "times")) is None:
            times = _times_of(self.recording(place)) if self.path(place).exists() else np.empty(0)
        return blank_like(self.origins[place], times if len(times) else None)

    def _recording(self, place: int) -> Recording:
        origin = self.origins[place]
        if not self.path(place).exists():
            raise KinewarpError(
                f"{self.path(place)}: is no longer there. Put it back, or say where the "
                "recordings are now with --recordings."
            )
        with self._reading[origin.path]:
            values, times = (self._cached(place, kind) for kind in ("values", "times"))
            if values is None or times is None:
                values, times = self._read_once(place)
        clock = times if len(times) else None
        return Recording(values, origin.fps, self.layout.channels, times=clock, name=origin.name)

    def _read_once(self, place: int) -> tuple[Array, Array]:
        """A file that failed is not read again, for each of its segments, until it changes."""
        version = self._cache_path(place, "values")
        if version not in self._faults:
            try:
                return self._read(place)
            except KinewarpError as error:
                self._faults[version] = str(error)
        raise KinewarpError(self._faults[version])

    def _read(self, place: int) -> tuple[Array, Array]:
        """Read a file once, for all the recordings that it holds."""
        origin, path = self.origins[place], self.path(place)
        members = {each.name: each for each in read_file(path, "", ReadOptions(**origin.wishes))}
        if len(members.get(origin.member, ())) != origin.frames:
            raise KinewarpError(
                f"{path}: has changed since it was discovered, when it had {origin.frames} frames. "
                "Put the earlier file back, or run 'kinewarp discover' into this folder again."
            )
        for other, each in enumerate(self.origins):
            alike = (each.path, each.wishes) == (origin.path, origin.wishes)
            if alike and len(members.get(each.member, ())) == each.frames:
                source = conform(members[each.member].replace(name=str(path)), self.layout)
                values = cut(source, [Segment(0, len(source))])[0].values.astype(np.float32)
                self._keep(other, "values", values)
                self._keep(other, "times", _times_of(source))
                if other == place:
                    mapped = self._cached(place, "values")
                    result = values if mapped is None else mapped, _times_of(source)
        return result

    def _cache_path(self, place: int, kind: str) -> Path:
        facts: list[Any] = [self.origins[place], self.layout.channels]
        if kind == "values":
            source = self.path(place).stat()
            facts += [source.st_size, source.st_mtime_ns]
        key = hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]
        return self.folder / WORK_FOLDER / str(place) / f"{kind}-{key}.npy"

    def _cached(self, place: int, kind: str) -> Array | None:
        try:
            return np.asarray(np.load(self._cache_path(place, kind), mmap_mode="r"))
        except (OSError, *DAMAGE):
            return None

    def _keep(self, place: int, kind: str, array: Array) -> None:
        """A folder that is full or read-only only makes the next opening slower."""
        path = self._cache_path(place, kind)
        temporary = path.with_name(f"{secrets.token_hex(8)}.part")
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                for stale in set(path.parent.glob(f"{kind}-*.npy")) - {path}:
                    stale.unlink()
                with temporary.open("wb") as file:
                    np.save(file, array)
                temporary.replace(path)
            finally:
                temporary.unlink(missing_ok=True)


def origin_of(
    recording: Recording, path: Path, folder: Path, read_options: dict[str, Any]
) -> Origin:
    """A record of a recording that was read from ``path``, for the review in ``folder``."""
    # A member's name follows the file's own, which may itself hold the sign.
    name = recording.name
    ends = [name.find(f"{own}#") + len(own) for own in (path.name, path.stem) if f"{own}#" in name]
    seconds = recording.seconds_at(len(recording)) or len(recording) / recording.rate
    given = {key: value for key, value in read_options.items() if value is not None}
    given |= {key: list(value) for key, value in given.items() if isinstance(value, tuple)}
    member = name[ends[0] :] if ends else ""
    place, content = relative_path(path, folder), _fingerprint(path)
    return Origin(name, place, member, len(recording), recording.fps, seconds, given, content)


def _fingerprint(path: Path) -> str:
    """From the size and the middle of a file, or of a folder's middle file."""
    files = companions(path) if path.is_dir() else [path]
    with suppress(OSError, IndexError), files[len(files) // 2].open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _FINGERPRINT_BYTES) // 2)
        sizes = f"{len(files)} {size} ".encode()
        return hashlib.sha256(sizes + file.read(_FINGERPRINT_BYTES)).hexdigest()[:16]
    return ""


def relative_path(path: Path, folder: Path) -> str:
    place = path.absolute().parent.resolve() / path.name
    with suppress(ValueError):  # on another drive, the path stays absolute
        place = Path(os.path.relpath(place, folder.resolve()))
    return place.as_posix()


def blank_like(origin: Origin, times: Array | None) -> Recording:
    blank = np.broadcast_to(np.float32(0), (origin.frames, 1))
    return Recording(blank, origin.fps, times=times, name=origin.name)


def _times_of(recording: Recording) -> Array:
    return np.empty(0) if recording.times is None else recording.times
