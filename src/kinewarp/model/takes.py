"""A take: one action performed several times before a live source, cut into examples."""

import math
import re
from itertools import pairwise
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import ASSUMED_FPS, Recording
from kinewarp.core.segments import NOTHING, UNKNOWN, Segment
from kinewarp.core.typing import Array
from kinewarp.decode.cutting import segment
from kinewarp.features.channels import channel_scales
from kinewarp.io.label_files.names import file_name
from kinewarp.io.live.source import Chunk, joined
from kinewarp.io.output import check_replaceable, write_file
from kinewarp.io.recording_writers import as_csv
from kinewarp.preprocess.filling import bridge

_WHOLE_TAKES = ".takes"  # hidden, so that train passes over it
_RECUT_SECONDS = 0.5
_RECUT_SHARE = 0.02  # so the work of cutting again and again stays linear
_SETTLED_SECONDS = 1.0
_HESITATION_SECONDS = 0.35
_STILL_SHARE = 0.1  # of a clip's farthest departure from where it begins or ends


class Take:
    """Collects frames for the folder ``dataset/label``. A take of ``nothing`` is kept whole.

    It is complete after ``count`` repetitions or ``seconds`` of frames.
    """

    def __init__(
        self, label: str, dataset: Path, *, count: int | None = None, seconds: float | None = None
    ) -> None:
        if not label.strip() or label.lower() == UNKNOWN:
            raise KinewarpError(f"{label!r} cannot be a label. Choose another.")
        self.is_background = label.lower() == NOTHING
        self.folder = dataset / (NOTHING if self.is_background else file_name(label))
        check_replaceable(self._paths(1)[0])
        self._count, self._seconds = count, seconds
        self.finished = 0
        """How many repetitions are over, with a pause after them."""
        self.frames = self._cut_at = 0
        self.is_complete, self._origin = False, math.inf
        self._chunks: list[Chunk] = []
        self._whole: Path | None = None

    def add(self, chunk: Chunk) -> None:
        rate = chunk.fps or ASSUMED_FPS
        clock = (self.frames + np.arange(len(chunk.values))) / rate
        if chunk.times is not None:
            self._origin = min(self._origin, chunk.times[0])
            clock = chunk.times - self._origin
        if self._seconds and clock[-1] >= (limit := self._seconds - 0.5 / rate):
            chunk, self.is_complete = chunk[: np.searchsorted(clock, max(limit, 1e-9))], True
        self._chunks.append(chunk)
        self._keep(chunk, clock[: len(chunk.values)] * (1 if chunk.fps else rate))
        self.frames += len(chunk.values)
        if self.frames - self._cut_at >= max(_RECUT_SECONDS * rate, _RECUT_SHARE * self.frames):
            self._cut_at, recording = self.frames, self._recording()
            if not self.is_background:
                limit = self.frames - _SETTLED_SECONDS * rate
                self.finished = sum(each.stop <= limit for each in repetitions(recording))
                self.is_complete |= self.finished >= (self._count or math.inf)

    def save(self) -> dict[Path, Recording]:
        """Write the examples under new names. The whole take stays, in case they are wrong."""
        if self._whole is None:
            return {}
        whole = self._recording()
        clips = [whole]
        if not self.is_background:
            clips = [_trimmed(whole[each]) for each in repetitions(whole)[: self._count]]
            if not clips:
                raise KinewarpError(
                    "No repetition was found. Keep still for a second before and after each. "
                    f"The whole take is in {self._whole}."
                )
        examples = dict(zip(self._paths(len(clips)), clips, strict=True))
        for path, clip in examples.items():
            write_file(path, as_csv(clip))
        if self.is_background:
            self._whole.unlink(missing_ok=True)
        return examples

    def _keep(self, chunk: Chunk, clock: Array) -> None:
        """Frames go to the disk as they come, so that a killed process loses none."""
        path = self._whole or _free_paths(self.folder.parent / _WHOLE_TAKES, self.folder.name, 1)[0]
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab" if self._whole else "xb") as file:
                if not self._whole:
                    first = Recording(chunk.values[:1], chunk.fps, chunk.channels)
                    file.writelines(as_csv(first).splitlines(keepends=True)[:-1])
                self._whole = path
                np.savetxt(file, np.c_[clock, chunk.values], "%.12g", ",")
        except OSError as error:
            raise KinewarpError(
                f"{path}: cannot be written ({error.strerror}). Free space, or write elsewhere."
            ) from None

    def _paths(self, count: int) -> list[Path]:
        return _free_paths(self.folder, self.folder.name, count)

    def _recording(self) -> Recording:
        self._chunks = [whole := joined(self._chunks)]
        fps = whole.fps if whole.times is None else None
        return Recording(whole.values, fps, whole.channels, times=whole.times)


def repetitions(recording: Recording) -> list[Segment]:
    """Excursions, joined where the gap between them is far shorter than the pauses."""
    found = segment(recording.replace(fps=recording.rate), method="excursions")
    gaps = [after.start - before.stop for before, after in pairwise(found)]
    longest = _HESITATION_SECONDS * recording.rate
    if not gaps or np.quantile(gaps, 0.8) < 2 * longest:
        return found
    whole = found[:1]
    for each, gap in zip(found[1:], gaps, strict=True):
        whole.append(Segment(whole.pop().start, each.stop) if gap < longest else each)
    return whole


def _trimmed(clip: Recording) -> Recording:
    """A sensor's excursion has wide margins of rest, which would delay every live event."""
    if clip.joints:
        return clip
    values = np.nan_to_num(bridge(clip.layout.arrange(clip.values), clip.layout))
    values = values / channel_scales(values[None], clip.layout)[1]
    lead_in, lead_out = (
        int(np.argmax(away > _STILL_SHARE * away.max()))
        for away in (np.linalg.norm(ends - ends[0], axis=1) for ends in (values, values[::-1]))
    )
    if lead_in + lead_out >= len(clip):
        return clip
    return clip[max(lead_in - 1, 0) : len(clip) - max(lead_out - 1, 0)]


def _free_paths(folder: Path, stem: str, count: int) -> list[Path]:
    """Numbered on from the highest number there, so that no example is ever replaced."""
    matches = (re.search(r"_(\d{1,9})\.csv$", p.name, re.IGNORECASE) for p in folder.glob("*"))
    highest = max((int(match[1]) for match in matches if match), default=0)
    return [folder / f"{stem}_{highest + step:03}.csv" for step in range(1, count + 1)]
