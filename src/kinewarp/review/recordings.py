"""A review's recordings by their index: where their files are, and what those hold."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.layout import layout_of
from kinewarp.core.matching import conform
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.io.formats import companions
from kinewarp.io.media_names import VIDEO_SUFFIXES, find_video
from kinewarp.io.options import ReadOptions
from kinewarp.io.reading import Source
from kinewarp.review.journal import WORK_FOLDER
from kinewarp.review.records import Mark, Origin, State
from kinewarp.store.cache import digest, read_entry, write_entry
from kinewarp.store.recordings import MEMORY_BYTES, LazyRecording, RecordingStore, metadata_of

_MOST_OPEN = 32  # recordings; each may hold a file descriptor
_OPEN_VALUES = 12_000_000  # in the open recordings together, unless two of them have more
_FINGERPRINT_BYTES = 65_536  # enough to tell two trials apart, without reading a whole video


class Recordings:
    """The recordings of one state, in the review's channels. Their files are only ever read."""

    def __init__(self, folder: Path, state: State) -> None:
        self.folder, self.origins, self._videos = folder, state.recordings, state.videos
        self.layout = layout_of(tuple(state.channels))
        self._store = store_of(folder, memory=0)  # ``recording`` keeps those in use
        self._lazy: dict[int, Recording] = {}
        largest = max((origin.frames for origin in self.origins), default=0) * len(state.channels)
        most_open = min(max(2, _OPEN_VALUES // max(1, largest)), _MOST_OPEN)
        self.recording = lru_cache(most_open)(self._read)
        self._videos_in = lru_cache(1)(self._list_videos)
        self.activity = lru_cache(_MOST_OPEN)(self._activity)

    def __len__(self) -> int:
        return len(self.origins)

    def belong_to(self, state: State) -> bool:
        """Whether a state has these same recordings, though perhaps other videos for them."""
        if self.origins is not state.recordings:
            files = [list(map(_identity, some)) for some in (self.origins, state.recordings)]
            if files[0] != files[1] or tuple(state.channels) != self.layout.channels:
                return False
            self.origins, self._videos = state.recordings, state.videos
        return True

    def path(self, index: int) -> Path:
        """The file of a recording."""
        return absolute_path(self.origins[index].path, self.folder)

    def video(self, index: int) -> Path | None:
        """The video that was given for a recording, or else one that has its name."""
        if given := self.origins[index].video:
            return absolute_path(given, self.folder)
        videos = self._videos_in(self._videos) if self._videos else []
        if len(videos) == len(self) == 1:  # a sensor and a camera seldom name their files alike
            return videos[0]
        return find_video(self.path(index), videos) or find_video(self.path(index))

    def _list_videos(self, given: str) -> list[Path]:
        path = absolute_path(given, self.folder)
        files = sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
        return [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES]

    def missing(self) -> list[int]:
        """The recordings whose files are not there."""
        return [index for index in range(len(self)) if not self.path(index).exists()]

    def is_readable(self, index: int) -> bool:
        """Whether a recording's file is there, and still holds it."""
        try:
            self.recording(index)
        except KinewarpError:
            return False
        return True

    def readable(self) -> list[int]:
        """The indices of the recordings that can be read."""
        return list(filter(self.is_readable, range(len(self))))

    def clip(self, mark: Mark) -> Recording:
        """A copy of a mark's frames."""
        clip = self.recording(mark.recording)[mark.start : mark.stop]
        return clip.replace(values=np.array(clip.values))

    def lazy(self, index: int) -> Recording:
        """A recording whose values are read only when asked for. Its times come from a cache."""
        if index not in self._lazy:
            kept = read_entry(self._clock_entry(index))
            if kept is None and self.is_readable(index):
                kept = self.keep_clock(index, self.recording(index))
            origin = self.origins[index]
            blank = np.broadcast_to(np.float32(0), (origin.frames, len(self.layout.channels)))
            facts = self._as_reviewed(index, blank, kept and kept[0])
            load = partial(self.recording, index)
            self._lazy[index] = LazyRecording(metadata_of(facts), origin.frames, load)
        return self._lazy[index]

    def all_lazy(self) -> list[Recording]:
        """Every recording, with its values read only when asked for."""
        return list(map(self.lazy, range(len(self))))

    def keep_clock(self, index: int, recording: Recording) -> list[Array | None]:
        """Cache a recording's times, so that the table can be written without its file."""
        with suppress(OSError):
            self._clock_entry(index).parent.mkdir(parents=True, exist_ok=True)
        write_entry(self._clock_entry(index), [recording.times])
        return [recording.times]

    def _clock_entry(self, index: int) -> Path:
        key = digest(ascii(_identity(self.origins[index])).encode())[:32]
        return self.folder / WORK_FOLDER / "clocks" / f"{key}.entry"

    def _activity(self, index: int) -> Array:
        """``(frames,)`` amounts of movement for the timeline, scaled to bytes."""
        from kinewarp.decode.cutting import survey  # slow to import

        signal = survey(with_assumed_rate(self.recording(index)), "excursions").activity
        signal = np.nan_to_num(np.asarray(signal, np.float32))
        return (255 * (signal / max(np.quantile(signal, 0.995), 1e-9)).clip(0, 1)).astype("u1")

    def _read(self, index: int) -> Recording:
        origin, path, found = self.origins[index], self.path(index), self.as_in_file(index)
        if found is not None and origin.is_closed_up and len(found) > origin.frames:
            rows = listed_frames(found)
            found = found.replace(values=found.values[rows], times=None, annotations=())
        if found is None or len(found) != origin.frames:
            raise KinewarpError(
                f"{path}: has changed since it was added, when it had {origin.frames} frames. "
                "Put the earlier file back, or run 'kinewarp discover' into this folder again."
            )
        values = conform(found.replace(name=str(path)), self.layout).values
        return self._as_reviewed(index, values, found.times)

    def as_in_file(self, index: int) -> Recording | None:
        """A recording as its file gives it now; None if the file no longer has it."""
        origin, path = self.origins[index], self.path(index)
        if not path.exists():
            raise KinewarpError(
                f"{path}: is no longer there. Put it back, or say where the recordings are now "
                "with --recordings."
            )
        source = Source(path, origin.name.removesuffix(origin.member))
        outcomes = self._store.read(source, ReadOptions(**origin.read_options))
        if isinstance(outcomes[0], KinewarpError) and len(outcomes) == 1:
            raise KinewarpError(str(outcomes[0]))
        members = {each.name: each for each in outcomes if isinstance(each, Recording)}
        return members.get(origin.name)

    def _as_reviewed(self, index: int, values: Array, times: Array | None) -> Recording:
        origin, path = self.origins[index], str(self.path(index))
        return Recording.from_channels(
            values, origin.fps, self.layout.channels, times=times, name=origin.name, path=path
        )


def with_assumed_rate(recording: Recording) -> Recording:
    """A recording with a frame rate, so that the library does not warn of its lack each time."""
    return recording if recording.fps else recording.replace(fps=recording.rate)


def store_of(folder: Path, memory: int = MEMORY_BYTES) -> RecordingStore:
    """The cache of recordings in a review's folder. It keeps ``memory`` bytes of them open."""
    return RecordingStore(folder / WORK_FOLDER / "recordings", memory)


def origin_of(
    recording: Recording, path: Path, folder: Path, read_options: Mapping[str, Any]
) -> Origin:
    """The record of a recording that was read from ``path``, for the review in ``folder``."""
    # A member's name follows the file's own, which may itself hold the sign.
    name = recording.name
    ends = [name.find(f"{own}#") + len(own) for own in (path.name, path.stem) if f"{own}#" in name]
    seconds = recording.seconds_at(len(recording)) or len(recording) / recording.rate
    member, options = name[ends[0] :] if ends else "", given_options(read_options)
    location, content = relative_path(path, folder), fingerprint(path)
    return Origin(name, location, member, len(recording), recording.fps, seconds, options, content)


def given_options(read_options: Mapping[str, Any]) -> dict[str, Any]:
    """The read options that have a value, as JSON gives them back."""
    given = {key: value for key, value in read_options.items() if value not in (None, ())}
    return given | {key: list(value) for key, value in given.items() if isinstance(value, tuple)}


def fingerprint(path: Path) -> str:
    """A hash of the size and the middle of a file, or of a folder's middle file."""
    files = companions(path) if path.is_dir() else [path]
    with suppress(OSError, IndexError), files[len(files) // 2].open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _FINGERPRINT_BYTES) // 2)
        sizes = f"{len(files)} {size} ".encode()
        return hashlib.sha256(sizes + file.read(_FINGERPRINT_BYTES)).hexdigest()[:16]
    return ""


def relative_path(path: Path, folder: Path) -> str:
    """The way from a review's folder to a file, with forward slashes."""
    result = path.absolute().parent.resolve() / path.name
    with suppress(ValueError):  # on another drive, the path stays absolute
        result = Path(os.path.relpath(result, folder.resolve()))
    return result.as_posix()


def absolute_path(path: str, folder: Path) -> Path:
    """The inverse of ``relative_path``."""
    return Path(os.path.normpath(folder.resolve() / path))


def _identity(origin: Origin) -> tuple[object, ...]:
    what = origin.name, origin.path, origin.member, origin.fingerprint
    return *what, origin.frames, origin.fps, sorted(origin.read_options.items())


def listed_frames(recording: Recording) -> Array:
    """The frames that reviews of format 1 count: all but those that a tracker left out."""
    return np.flatnonzero(~np.isnan(recording.values).all(axis=1))
