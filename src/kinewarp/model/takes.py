"""A take: one action performed several times before a live source, and saved as examples."""

import math
import re
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.segments import NOTHING, UNKNOWN, Segment
from kinewarp.core.typing import Array
from kinewarp.io.label_files.names import file_name
from kinewarp.io.live.source import Chunk, joined
from kinewarp.io.output import check_replaceable, write_file
from kinewarp.io.recording_writers import as_csv
from kinewarp.model.take_cutting import repetitions, trimmed

_WHOLE_TAKES = ".takes"  # hidden, so that train passes over it
_RECUT_SECONDS = 0.5
_RECUT_SHARE = 0.02  # of the take so far, so that the work of cutting again and again stays linear
_SETTLED_SECONDS = 1.0  # of rest after a repetition, by when it is surely over
_LONGEST_NAME = 200  # bytes of a label's folder name; file systems allow 255


class Take:
    """Collects frames for the folder ``dataset/label``. A take of ``nothing`` is kept whole.

    It is complete after ``count`` repetitions or ``seconds`` of frames.

    Attributes:
        found: The repetitions at the latest cut.
        finished: How many of those are over, with a pause after them.
        seconds: The time of the latest frame, from the first.
    """

    def __init__(
        self, label: str, dataset: Path, *, count: int | None = None, seconds: float | None = None
    ) -> None:
        label = checked_label(label)
        self.is_background, self.folder = label == NOTHING, label_folder(dataset, label)
        check_replaceable(_free_path(self.folder, self.folder.name))
        self._count, self._most_seconds = count, seconds
        self.found: list[Segment] = []
        self.frames = self.finished = 0
        self.seconds = self._cut_at = 0.0
        self.is_complete, self._origin = False, math.inf
        self._chunks: list[Chunk] = []
        self._whole: Path | None = None

    def add(self, chunk: Chunk) -> None:
        """Take more frames, and cut the take again if that is due."""
        clock = (self.frames + np.arange(len(chunk.values))) / chunk.rate
        if chunk.times is not None:
            self._origin = min(self._origin, chunk.times[0])
            clock = chunk.times - self._origin
        if self._most_seconds and clock[-1] >= (limit := self._most_seconds - 0.5 / chunk.rate):
            chunk, self.is_complete = chunk[: np.searchsorted(clock, max(limit, 1e-9))], True
        self._chunks.append(chunk)
        self._keep(chunk, clock[: len(chunk.values)] * (1 if chunk.fps else chunk.rate))
        self.frames, self.seconds = self.frames + len(chunk.values), float(clock[-1])
        is_due = self.seconds - self._cut_at >= max(_RECUT_SECONDS, _RECUT_SHARE * self.seconds)
        if is_due and not self.is_background:
            self.cut()
            self.is_complete |= self.finished >= (self._count or math.inf)

    def cut(self) -> list[Segment]:
        """Find the repetitions in the frames so far."""
        recording = self.recording()
        self._cut_at, self.found = self.seconds, repetitions(recording)
        limit = self.frames - _SETTLED_SECONDS * recording.rate
        self.finished = sum(each.stop <= limit for each in self.found)
        return self.found

    def recording(self) -> Recording:
        """All the frames so far."""
        self._chunks = [joined(self._chunks)]
        return self._chunks[0].recording()

    def save(self) -> dict[Path, Recording]:
        """Write the examples under new names. The whole take stays, in case they are wrong."""
        if self._whole is None:
            return {}
        clips = [whole := self.recording()]
        if not self.is_background:
            clips = [trimmed(whole[each]) for each in self.cut()[: self._count]]
            if not clips:
                raise KinewarpError(
                    "No repetition was found. Keep still for a second before and after each. "
                    f"The whole take is in {self._whole}."
                )
        examples = {save_example(self.folder, clip): clip for clip in clips}
        if self.is_background:
            self._whole.unlink(missing_ok=True)
        return examples

    def _keep(self, chunk: Chunk, clock: Array) -> None:
        """Append frames to the take's file as they come, so that a killed process loses none."""
        path = self._whole or _free_path(self.folder.parent / _WHOLE_TAKES, self.folder.name)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab" if self._whole else "xb") as file:
                if not self._whole:
                    first = Recording.from_channels(chunk.values[:1], chunk.fps, chunk.channels)
                    file.writelines(as_csv(first).splitlines(keepends=True)[:-1])
                self._whole = path
                np.savetxt(file, np.c_[clock, chunk.values], "%.12g", ",")
        except OSError as error:
            raise KinewarpError(
                f"{path}: cannot be written ({error.strerror}). Free space, or write elsewhere."
            ) from None


def checked_label(label: str) -> str:
    """A label that can name a folder of examples, without space around it."""
    label = label.strip()
    if not label or label.lower() == UNKNOWN or len(file_name(label).encode()) > _LONGEST_NAME:
        raise KinewarpError(f"{label[:40]!r} cannot be a label. Choose another.")
    return NOTHING if label.lower() == NOTHING else label


def label_folder(dataset: Path, label: str) -> Path:
    """The folder for a label's examples."""
    return dataset / file_name(label)


def save_example(folder: Path, clip: Recording) -> Path:
    """Write a clip into a label's folder, under a new name."""
    path = _free_path(folder, folder.name)
    write_file(path, as_csv(clip), kind="example")
    return path


def _free_path(folder: Path, stem: str) -> Path:
    """The number after the highest one there, so that no example is ever replaced."""
    matches = (re.search(r"_(\d{1,9})\.csv$", p.name, re.IGNORECASE) for p in folder.glob("*"))
    highest = max((int(match[1]) for match in matches if match), default=0)
    return folder / f"{stem}_{highest + 1:03}.csv"
