"""A recording together with its video, as the viewer plays them."""

import io
from base64 import b64encode
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.io.image_folder import is_image_folder
from kinewarp.io.media_names import find_video
from kinewarp.io.pose import pose_of
from kinewarp.io.video import is_video
from kinewarp.report.clips import MOST_FRAMES, clip_frames, pack_clip, pack_frames
from kinewarp.report.scene import scene_of
from kinewarp.report.video import ImageFolder, PictureArray, Video, VideoFile

_SHEET_COLUMNS = 8  # as in canvas.js
_CROP_MARGIN = 0.6  # in body sizes, around the points of a clip


class ClipSize(NamedTuple):
    """How much of a video a clip may hold."""

    seconds: float
    pictures: int
    side: int
    """The longer side of a picture, in pixels."""


def video_beside(recording: Recording) -> Path | None:
    """The video or image folder that a recording was read from, or the video named like it."""
    if recording.path is None:
        return None
    path, layout = Path(recording.path), recording.layout
    if path.is_dir():
        return path if is_image_folder(path) else find_video(path)
    return path if (layout.picture or pose_of(layout)) and is_video(path) else find_video(path)


class Playback:
    """The scene, clips and pictures of one recording.

    Args:
        video: A video file or an image folder.
        offset: The video's time in seconds at the recording's first frame.
    """

    def __init__(self, recording: Recording, video: Path | None = None, offset: float = 0) -> None:
        self.recording, self.offset, self._path = recording, offset, video
        self._video: Video | None = None
        self._problem = None
        try:
            if video is not None:
                self._video = (
                    ImageFolder(video, recording.rate) if video.is_dir() else VideoFile(video)
                )
        except KinewarpError as error:  # the rest is still worth showing
            self._problem = str(error)
        self.scene = scene_of(recording, self._video.size if self._video else None)
        self._is_pictures = self.scene.description["kind"] == "pictures"
        if self._video is None and self._is_pictures:
            self._video = PictureArray(recording)
        # A tracker writes a row for each picture, whatever rate the user gave the rows.
        is_tracked = self.scene.description.get("overlay") and recording.times is None
        self._is_frame_locked = self._video is not None and bool(
            self._is_pictures or is_tracked or len(self._video.times) == len(recording)
        )

    @property
    def picture_step(self) -> float:
        """How many of the recording's frames pass during one picture."""
        is_timed = self._video is not None and not self._is_frame_locked
        return self.recording.rate * self._period() if is_timed else 1

    def description(self) -> dict[str, Any]:
        """The scene, and under ``video`` what the viewer needs to know of the pictures."""
        described = self.scene.description | {"problem": self._problem, "video": None}
        if self._video is not None:
            is_own = self._is_pictures or self._path == Path(self.recording.path or "")
            described["video"] = {
                "name": self._path and self._path.name,
                "size": self._video.size,
                "step": self.picture_step,
                "offset": None if is_own else self.offset,
            }
        return described

    def clip(self, start: int, stop: int, size: ClipSize) -> dict[str, Any]:
        """A segment as ``pack_clip`` gives it, with ``pictures`` if there is a video."""
        if self._video is None:
            return pack_clip(self.scene, self.recording, start, stop)
        is_curves = self.scene.description["kind"] == "curves"
        frames, timing = clip_frames(self.recording, start, stop, size.seconds, size.pictures)
        pictures = self.pictures(frames, size.side, self._crop(frames))
        if len(pictures["absent"]) == len(frames):
            return pack_clip(self.scene, self.recording, start, stop)
        if is_curves:  # they need more frames than the pictures, and are not drawn over them
            frames, timing = clip_frames(self.recording, start, stop, size.seconds, MOST_FRAMES)
        return pack_frames(self.scene, self.recording, frames, timing) | {"pictures": pictures}

    def stills(
        self, frames: Array, side: int, box: Array | None = None
    ) -> list[Image.Image | None]:
        """The pictures at ascending, fractional frames; None where the video has none.

        ``box`` is the left, top, right and bottom of the pixels to keep, and ``side`` the most
        pixels along a still's longer side.
        """
        if self._video is None:
            raise KinewarpError(f"{self.recording.name}: has no video.")
        whole = np.array(self._video.size * 2)
        box = whole * [0, 0, 1, 1] if box is None else box
        scale = min(1, side / (box[2:] - box[:2]).max())
        size = (scale * (box[2:] - box[:2])).round().clip(1).astype(int).tolist()
        stills: list[Image.Image | None] = []
        for number in self._picture_numbers(frames).tolist():
            picture = self._video.picture(number, scale) if number >= 0 else None
            if picture is not None:
                kept = tuple(box / whole * (picture.size * 2))
                picture = picture.resize(size, Image.Resampling.BILINEAR, kept)
            stills.append(picture)
        return stills

    def pictures(self, frames: Array, side: int, box: Array | None = None) -> dict[str, Any]:
        """The ``stills`` as one JPEG sheet in rows of eight. ``absent`` lists the empty places."""
        stills = self.stills(frames, side, box)
        assert self._video is not None
        width, height = next((still.size for still in stills if still), (1, 1))
        rows = -(-len(stills) // _SHEET_COLUMNS)
        sheet = Image.new("RGB", (width * _SHEET_COLUMNS, height * rows))
        for index, still in enumerate(stills):
            row, column = divmod(index, _SHEET_COLUMNS)
            if still:
                sheet.paste(still, (column * width, row * height))
        sheet.save(output := io.BytesIO(), "JPEG", quality=80)
        return {
            "jpeg": b64encode(output.getvalue()).decode(),
            "count": len(stills),
            "box": [0, 0, *self._video.size] if box is None else box.tolist(),
            "absent": [index for index, still in enumerate(stills) if not still],
        }

    def _period(self) -> float:
        """The video's mean time between pictures, in seconds."""
        assert self._video is not None
        times = self._video.times
        return float(times[-1] / (len(times) - 1)) if times[-1] else 1 / self.recording.rate

    def _picture_numbers(self, frames: Array) -> Array:
        """The picture on show at each fractional frame; -1 outside the video and for NaN."""
        assert self._video is not None
        times, period, recording = self._video.times, self._period(), self.recording
        if self._is_frame_locked:
            numbers = np.floor(frames) + round(self.offset / period)
        else:
            whole = np.nan_to_num(frames).astype(int)
            own = whole / recording.rate if recording.times is None else recording.times[whole]
            seconds = own + (frames - whole) / recording.rate + self.offset + period / 100
            numbers = np.searchsorted(np.append(times, times[-1] + period), seconds, "right") - 1
        return np.where((numbers >= 0) & (numbers < len(times)), numbers, -1).astype(int)

    def _crop(self, frames: Array) -> Array | None:
        """The box around the bodies in some frames, so that they fill a small tile."""
        assert self._video is not None
        if not self.scene.description.get("overlay"):
            return None
        rows = self.recording.values[frames[np.isfinite(frames)].astype(int)]
        points = self.scene.frames(rows).reshape(-1, 3)[:, :2]
        if not np.isfinite(points).any():
            return None
        margin = _CROP_MARGIN * max(body["size"] for body in self.scene.description["bodies"])
        corners = np.array([np.nanmin(points, axis=0) - margin, np.nanmax(points, axis=0) + margin])
        box = corners.clip(0, self._video.size).round().astype(int).ravel()
        return box if (box[2:] > box[:2]).all() else None
