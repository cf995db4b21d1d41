"""The pictures of a video file, an image folder or an array, by their numbers."""

import threading
from collections.abc import Callable, Iterator
from functools import partial
from itertools import dropwhile
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from PIL import Image, ImageOps

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import ASSUMED_FPS, Recording
from kinewarp.core.typing import Array
from kinewarp.features.flow import PLANES
from kinewarp.io.image_folder import frames_in
from kinewarp.io.video import display_matrix, open_video, oriented, stated_rate

_SEEK_MARGIN = 300  # pictures; encoders put key frames at most 250 apart by default


class Video(Protocol):
    """Numbered pictures."""

    size: tuple[int, int]
    """The width and height in pixels, as a player shows them."""
    times: Array
    """When each picture begins, in seconds from the first."""

    def picture(self, number: int, scale: float) -> Image.Image:
        """One picture, which need be no larger than ``scale`` times ``size``."""


class VideoFile:
    """A video that PyAV decodes. The decoder stays open, so that playing on needs no seeking."""

    _keys: Array
    """The numbers of the key frames."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        with open_video(path) as stream:
            packets = [
                (packet.pts, packet.is_keyframe)
                for packet in stream.container.demux(stream)
                if packet.size and not packet.is_discard
            ]
            tick, rate = float(stream.time_base or 0), stated_rate(stream) or ASSUMED_FPS
        stamps = np.unique([stamp for stamp, _ in packets if stamp is not None])
        # Without a timestamp for each picture, they can only be counted from the start.
        self._stamps = stamps if len(stamps) == len(packets) else None
        if self._stamps is None:
            self.times, self._keys = np.arange(len(packets)) / rate, np.empty(0, int)
        else:
            self.times = (stamps - stamps[:1]) * tick
            self._keys = np.searchsorted(stamps, [stamp for stamp, is_key in packets if is_key])
        self._number, self._frames = len(packets), _decoded(path, 0, None)
        self.size = self.picture(0, 1).size

    def picture(self, number: int, scale: float) -> Image.Image:
        """One picture at ``scale`` times its size. Ascending numbers decode fastest."""
        with self._lock:
            return self._draw_at(number)(scale)

    def _draw_at(self, number: int) -> Callable[[float], Image.Image]:
        is_past_key = ((self._number + 1 < self._keys) & (self._keys <= number)).any()
        if number < self._number or is_past_key or not len(self.times):
            self._restart(number)
        while self._number < number and (following := next(self._frames, None)):
            self._number, self._draw = following
        if self._number < number:  # decoding ended early
            self._number = len(self.times)
            raise self._missing(number)
        return self._draw

    def _restart(self, number: int) -> None:
        """Decode from the key frame before a picture, or earlier where a seek overshoots."""
        for first in (number, number - _SEEK_MARGIN, 0):
            self._frames = _decoded(self._path, first, self._stamps if first > 0 else None)
            if (found := next(self._frames, None)) and found[0] <= number:
                self._number, self._draw = found
                return
        raise self._missing(number)

    def _missing(self, number: int) -> KinewarpError:
        return KinewarpError(f"{self._path}: picture {number} cannot be read. Check that it plays.")


def _decoded(
    path: Path, first: int, stamps: Array | None
) -> Iterator[tuple[int, Callable[[float], Image.Image]]]:
    """Each picture's number, and a function that converts it at a scale.

    With ``stamps``, decoding starts at the key frame before picture ``first``.
    """
    with open_video(path) as stream:
        from av.video.reformatter import VideoReformatter

        converter, aspect = VideoReformatter(), float(stream.sample_aspect_ratio or 1)

        def convert(frame: Any, scale: float) -> Image.Image:
            width, height = (round(scale * n) or 1 for n in (aspect * frame.width, frame.height))
            pixels = converter.reformat(frame, width, height, "rgb24").to_ndarray()
            return Image.fromarray(oriented(pixels, display_matrix(frame)))

        frames = stream.container.decode(stream)
        if stamps is not None:  # a transport stream may land between key frames
            stream.container.seek(int(stamps[first]), stream=stream)
            frames = dropwhile(lambda frame: not frame.key_frame, frames)
        for count, frame in enumerate(frames):
            number = count if stamps is None else int(np.searchsorted(stamps, frame.pts or 0))
            yield number, partial(convert, frame)


class ImageFolder:
    """A folder with a file for each picture."""

    def __init__(self, path: Path, rate: float) -> None:
        self._files = frames_in(path)
        self.times = np.arange(len(self._files)) / rate
        self.size = self.picture(0, 1).size

    def picture(self, number: int, scale: float) -> Image.Image:
        """One picture. A JPEG file is decoded at a reduced size where ``scale`` allows."""
        return _read_picture(self._files[number], scale)


class PictureArray:
    """The pictures that a recording's own values hold. Of optical flow, its strength is shown."""

    def __init__(self, recording: Recording) -> None:
        layout = recording.layout
        assert layout.picture
        columns = np.array(layout.order)[layout.picture[0]].reshape(layout.picture[1])
        self._columns = columns[:, PLANES - 1 :: PLANES] if layout.pixel_kind == "flow" else columns
        self._values, self.size = recording.values, self._columns.shape[::-1]
        self.times = np.arange(len(recording)) / recording.rate
        sample = np.nan_to_num(self._values[:: len(recording) // 100 + 1][:, self._columns])
        self._range = sample.min(), sample.max()

    def picture(self, number: int, scale: float) -> Image.Image:
        """One picture, on a scale from black to white that all of them share."""
        return _grey(self._values[number][self._columns], *self._range)


def _read_picture(path: Path, scale: float) -> Image.Image:
    try:
        with Image.open(path) as image:
            image.draft("RGB", (round(scale * image.width) or 1, round(scale * image.height) or 1))
            if image.mode.startswith(("I", "F")):
                levels = np.asarray(image, np.float32)
                return _grey(levels, levels.min(), levels.max())
            return ImageOps.exif_transpose(image).convert("RGB")
    except OSError:
        raise KinewarpError(f"{path}: cannot be read as a picture. Check the file.") from None


def _grey(levels: Array, black: float, white: float) -> Image.Image:
    shares = np.nan_to_num(levels - black) / (white - black or 1)
    return Image.fromarray((255 * shares.clip(0, 1)).astype(np.uint8))
