"""The data of a report: its groups with their examples, its segments, and preview clips."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment, is_nothing
from kinewarp.core.typing import Array
from kinewarp.report.clips import pack_clip
from kinewarp.report.playback import ClipSize, Playback, video_beside

_EXAMPLE = ClipSize(seconds=4, pictures=48, side=280)
_PREVIEW = ClipSize(seconds=2, pictures=16, side=140)
_PREVIEW_MOTION = 4, 48  # seconds and frames of a preview without video
# Previews stop at this many bytes, and after this many recordings, each of which is read again.
_PREVIEW_BYTES, _PREVIEW_RECORDINGS = 2_000_000, 50
_DOTS = 3000  # on the map at most; more overlap, and slow the page


class Content:
    """Collects a report's data. A recording's values are read only if a clip of it is shown.

    Args:
        names: The groups in order. By default the labels, the most frequent first.
    """

    def __init__(
        self,
        recordings: Sequence[Recording],
        segments: Sequence[Sequence[Segment]],
        names: Sequence[str] = (),
        videos: Mapping[str, tuple[Path, float]] | None = None,
    ) -> None:
        self._recordings, self._videos = recordings, videos or {}
        every = [(index, each) for index, some in enumerate(segments) for each in some]
        self._is_shown = [s.label is not None and not is_nothing(s.label) for _, s in every]
        self._rows = [row for row, is_shown in zip(every, self._is_shown, strict=True) if is_shown]
        labels = [str(segment.label) for _, segment in self._rows]
        counts = Counter(labels)
        self._names = list(dict.fromkeys([*filter(counts.get, names), *dict(counts.most_common())]))
        numbers = {name: number for number, name in enumerate(self._names)}
        self._groups = np.array([numbers[label] for label in labels], int)
        self._scenes: dict[str, dict[str, Any]] = {}
        self._playback = lru_cache(2)(self._open)

    def data(self, typical: Collection[str] = ()) -> dict[str, Any]:
        """What report.js draws. ``typical`` names the clips that stand for their groups."""
        recordings = [_outline(recording) for recording in self._recordings]
        candidates = []
        for (index, segment), group in zip(self._rows, self._groups.tolist(), strict=True):
            recording, edges = self._recordings[index], (segment.start, segment.stop)
            start = recording.seconds_at(segment.start) or segment.start / recording.rate
            stop = recording.seconds_at_stop(segment.stop) or segment.stop / recording.rate
            score = None if segment.score is None else round(segment.score, 2)
            row = [group, *edges, round(start, 3), round(stop, 3), score]
            recordings[index]["segments"].append(row)
            candidates.append(f"{recording.name}[{edges[0]}:{edges[1]}]" in typical)
        examples = [self._example(group, candidates) for group in range(len(self._names))]
        clips = {row: self._clip(row, is_example=True) for row in sorted(examples)}
        return {
            "recordings": recordings,
            "groups": [
                {"name": name, "example": row, "clip": clips[row]}
                for name, row in zip(self._names, examples, strict=True)
            ],
            "previews": self._previews(),
            "scenes": self._scenes,
        }

    def dots(self, positions: Array) -> list[list[float]]:
        """Each dot's segment and position: all, or an even share of each group."""
        members = [np.flatnonzero(self._groups == group) for group in range(len(self._names))]
        if len(self._groups) > _DOTS:
            members = [rows[:: -(-len(rows) * len(members) // _DOTS)] for rows in members]
        rounded = positions[self._is_shown].astype(float).round(2)
        return [[row, *rounded[row].tolist()] for rows in members for row in rows.tolist()]

    def _example(self, group: int, is_typical: Sequence[bool]) -> int:
        """The typical segment or else, of the half nearest the median length, the best scored."""
        rows = np.flatnonzero(self._groups == group).tolist()
        middle = np.median([len(self._rows[row][1]) for row in rows])
        rows.sort(key=lambda row: (not is_typical[row], abs(len(self._rows[row][1]) - middle)))
        usual = rows[: 1 if is_typical[rows[0]] else len(rows) // 2 + 1]
        return int(max(usual, key=lambda row: self._rows[row][1].score or 0))

    def _previews(self) -> list[dict[str, Any] | None]:
        """Clips of the first segments, as many as keep the page small."""
        previews, size, opened = [], 0, set()
        for row, (index, _) in enumerate(self._rows):
            opened.add(index)
            if size > _PREVIEW_BYTES or len(opened) > _PREVIEW_RECORDINGS:
                break
            previews.append(self._clip(row, is_example=False))
            size += len(str(previews[-1]))
        return previews

    def _clip(self, row: int, *, is_example: bool) -> dict[str, Any] | None:
        """Previews leave out a video that only accompanies the recording, to stay small."""
        index, segment = self._rows[row]
        has_video = is_example or bool(self._recordings[index].layout.picture)
        with suppress(KinewarpError):  # such as a file that has changed since
            playback, edges = self._playback(index, has_video), (segment.start, segment.stop)
            if has_video:
                clip = playback.clip(*edges, _EXAMPLE if is_example else _PREVIEW)
            else:
                clip = pack_clip(playback.scene, playback.recording, *edges, *_PREVIEW_MOTION)
            key = f"{index}{'v' * ('pictures' in clip)}"
            self._scenes[key] = playback.description()
            return clip | {"scene": key}
        return None

    def _open(self, index: int, has_video: bool) -> Playback:
        recording = self._recordings[index].replace()  # reads the values once
        if not has_video:
            return Playback(recording)
        return Playback(recording, *self._videos.get(recording.name, (video_beside(recording), 0)))


def _outline(recording: Recording) -> dict[str, Any]:
    """A recording's name, its length, and the start and end of each pause, in seconds."""
    pauses = [] if recording.layout.picture else recording.pauses.tolist()
    return {
        "name": recording.name,
        "seconds": round(recording.duration or len(recording) / recording.rate, 3),
        "isRateAssumed": recording.fps is None,
        "pauses": [[recording.seconds_at_stop(f), recording.seconds_at(f)] for f in pauses],
        "segments": [],
    }
