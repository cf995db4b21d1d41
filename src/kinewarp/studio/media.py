"""What the page plays: each recording's scene, frames, pictures and clips, and its timeline."""

import threading
from base64 import b64encode
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from starlette.responses import Response

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.report.playback import ClipSize, Playback, video_beside
from kinewarp.review.editor import check_stretch
from kinewarp.review.recordings import Recordings
from kinewarp.review.records import Stretch
from kinewarp.review.review import Review

_SMALL_CLIP = ClipSize(seconds=4, pictures=40, side=240)
_LARGE_CLIP = ClipSize(seconds=10, pictures=72, side=480)
_MOST_OPEN = 8  # recordings, each perhaps with a video decoder
_MOST_SAMPLES = 2_000_000  # of a timeline's signal
_MOST_KNOTS = 50_000  # of the clock's piecewise linear map, which keeps the answer under a megabyte
_CLOCK_SECONDS = 0.002  # how far the page's clock may be off, if that needs no more knots
_BLOCK_VALUES = 250_000  # converted at once; each takes about 15 bytes meanwhile

_Count = Annotated[int, Meta(gt=0, le=4096)]


class Media:
    """What the page draws. Each public method is a route, and takes a recording's index."""

    def __init__(self, review: Review) -> None:
        self._review, self._lock = review, threading.Lock()
        self._open = lru_cache(_MOST_OPEN)(_make_playback)

    def scene(self, index: int) -> dict[str, Any]:
        """The viewer's description of a recording."""
        return self._playback(index).description()

    def outline(self, index: int) -> dict[str, Any]:
        """A recording's timeline: its activity and missing share as bytes, and its clock."""
        playback = self._playback(index)
        recording = playback.recording
        knots = clock_knots(recording)
        return {
            "activity": _thinned(self._review.recordings.activity(index)),
            "missing": _thinned(_missing_share(playback)),
            "frames": knots.tolist(),
            "seconds": [round(recording.seconds_at(k) or k / recording.rate, 4) for k in knots],
            "pauses": [] if recording.layout.picture else recording.pauses.tolist(),
        }

    def window(self, index: int, start: int, count: _Count, step: _Count) -> Response:
        """Every ``step``-th frame from ``start``, as little-endian float32."""
        playback = self._playback(index)
        if not 0 <= start < len(playback.recording):
            raise KinewarpError(f"{playback.recording.name}: has no frame {start}.")
        rows = playback.recording.values[start : start + count * step : step]
        return Response(playback.scene.frames(rows).tobytes())

    def pictures(
        self,
        index: int,
        first: Annotated[int, Meta(ge=0, lt=2**40)],
        count: Annotated[int, Meta(gt=0, le=32)],
        side: Annotated[int, Meta(gt=0, le=1920)],
    ) -> dict[str, Any]:
        """A sheet of consecutive pictures, counted from the one at the recording's start."""
        playback = self._playback(index)
        frames = (first + np.arange(count)) * playback.picture_step
        return playback.pictures(frames.clip(max=len(playback.recording) - 1e-3), side)

    def clips(self, stretches: Sequence[Stretch], is_large: bool) -> list[dict[str, Any]]:
        """A packed clip of each ``(recording, start, stop)``, or the reason why there is none."""
        packed = []
        for index, start, stop in stretches:
            try:
                check_stretch(self._review.state, index, start, stop)
                size = _LARGE_CLIP if is_large else _SMALL_CLIP
                packed.append(self._playback(index).clip(start, stop, size))
            except KinewarpError as error:
                packed.append({"error": str(error)})
        return packed

    def offset(self, index: int, seconds: Annotated[float, Meta(ge=-1e7, le=1e7)]) -> None:
        """Set and remember the video's time at a recording's first frame."""
        self._review.set_video(index, offset=seconds)

    def _playback(self, index: int) -> Playback:
        check_stretch(state := self._review.state, index, 0, 2)
        origin = state.recordings[index]
        with self._lock:
            playback = self._open(self._review.recordings, index, (origin.video, state.videos))
        playback.offset = origin.video_offset
        return playback


def _make_playback(recordings: Recordings, index: int, video_settings: object) -> Playback:
    """``video_settings`` is only part of the cache's key: another video needs another playback."""
    recording = recordings.recording(index)
    return Playback(recording, recordings.video(index) or video_beside(recording))


def clock_knots(recording: Recording) -> Array:
    """Frames between which the clock runs evenly: the ends, and both sides of each change."""
    ends = np.array([0, len(recording)])
    if recording.times is None:
        return ends
    drift = recording.times - np.arange(len(recording)) / recording.rate
    tolerance = _CLOCK_SECONDS
    while len(changes := np.flatnonzero(np.diff(np.round(drift / tolerance)))) > _MOST_KNOTS:
        tolerance *= 2
    pauses = recording.pauses
    return np.unique(np.concatenate([ends, changes, changes + 1, pauses - 1, pauses]))


def _missing_share(playback: Playback) -> Array:
    """For each frame, the share of what is drawn that is missing, from 0 to 255."""
    values = playback.recording.values
    if not playback.scene.columns.size:
        return np.zeros(1, np.uint8)
    blocks = np.array_split(values, values.size // _BLOCK_VALUES + 1)
    shares = [np.isnan(playback.scene.frames(block)).mean(axis=1) for block in blocks]
    return np.ceil(255 * np.concatenate(shares)).astype(np.uint8)


def _thinned(signal: Array) -> str:
    """A signal of bytes in base64. Of a very long one, each run's maximum is kept."""
    starts = np.arange(0, len(signal), len(signal) // _MOST_SAMPLES + 1)
    return b64encode(np.maximum.reduceat(signal, starts).tobytes()).decode()
