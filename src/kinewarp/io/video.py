"""Video files, decoded as a stream by PyAV."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.extras import load_extra
from kinewarp.core.recording import Recording
from kinewarp.core.table.clock import rate_notes
from kinewarp.core.typing import Array
from kinewarp.features.flow import FLOW_SIZE
from kinewarp.io.options import ReadOptions
from kinewarp.io.pictures import DEFAULT_PIXELS, WORKING_SIZE, recording_of
from kinewarp.io.pose import PICTURE_SIZE

_SAMPLED_SIZE = 4 * FLOW_SIZE
_SAMPLE_TYPES = {
    f"yuv{full_range}{chroma}p{depth}": "<u2" if depth else "u1"
    for full_range in ("", "j")
    for chroma in (420, 422, 444)
    for depth in ("", "10le")
}
"""The pixel formats whose first plane is the brightness."""
_NOT_VIDEO = ("tty", "bin", "xbin", "adf", "idf", "image2")
"""FFmpeg also renders text files and single pictures as video."""
_PACKET_BYTES = 188  # of an MPEG transport stream


@contextmanager
def open_video(path: Path) -> Iterator[Any]:
    """The first video stream of a file. Decoding errors inside the block name the file."""
    av = load_extra("av", "video", path)
    try:
        # A file that is really a playlist must not make FFmpeg open anything else.
        with (
            path.open("rb") as file,
            av.open(file, options={"protocol_whitelist": "none"}) as container,
        ):
            if not container.streams.video:
                raise KinewarpError(f"{path}: has no pictures. Give a file with a video stream.")
            yield container.streams.video[0]
    except (av.FFmpegError, OSError) as error:
        raise KinewarpError(
            f"{path}: cannot be decoded ({error.strerror}). Check that it plays."
        ) from None


def is_video(path: Path) -> bool:
    """Whether PyAV recognises a file's content as video."""
    try:
        with open_video(path) as stream:
            container = stream.container.format.name
            return container not in _NOT_VIDEO and not container.endswith("_pipe")
    except KinewarpError:
        return False


def is_transport_stream(path: Path) -> bool:
    """Whether a .ts file is video, whose packets all start with a sync byte, and not aeon's."""
    with path.open("rb") as file:
        return file.read(4 * _PACKET_BYTES)[::_PACKET_BYTES] == b"GGGG"


def stated_rate(stream: Any) -> float | None:
    """A stream's frames a second. A bare H.264 stream has no container to average them over."""
    return float(stream.guessed_rate or stream.average_rate or 0) or None


def read_video(path: Path, read_options: ReadOptions) -> list[Recording]:
    """Read a video as pixel features or landmarks, with each frame's own timestamp."""
    times: list[Any] = []

    def frames(stream: Any) -> Iterator[Any]:
        for frame in stream.container.decode(stream):
            times.append(frame.time)
            yield frame

    with open_video(path) as stream:
        if read_options.pose:
            aspect = float(stream.sample_aspect_ratio or 1)
            pictures = upright_pictures(frames(stream), colour=True, pixel_aspect=aspect)
        else:  # flow standardises and averages the brightness itself, so a sample of it will do
            is_flow = (read_options.pixels or DEFAULT_PIXELS) == "flow"
            pictures = upright_pictures(frames(stream), colour=False, sampled=is_flow)
        rate = read_options.fps or stated_rate(stream)
        recording = recording_of(pictures, replace(read_options, fps=rate), str(path))
        recording.notes += rate_notes(read_options.fps, stated_rate(stream))
        if stream.frames > 1.05 * len(recording) + 1:
            recording.notes.append(f"the file is cut off: it should have {stream.frames} frames")
    if read_options.fps or None in times or times != sorted(times) or len(times) < 2:
        return [recording]
    return [recording.replace(times=times, fps=None)]


def upright_pictures(
    frames: Iterable[Any], *, colour: bool, pixel_aspect: float = 1, sampled: bool = False
) -> Iterator[Array]:
    """PyAV's frames as RGB or grey arrays of one size, shrunk and oriented as a player shows them.

    Args:
        pixel_aspect: A pixel's width over its height.
        sampled: Take every few pixels of the stored brightness, which saves converting the frame.
    """
    from av.video.reformatter import VideoReformatter

    stream, converter = iter(frames), VideoReformatter()
    if (first := next(stream, None)) is None:
        return
    matrix, whole = display_matrix(first), (first.width, first.height, first.format.name)
    sample = _SAMPLE_TYPES.get(first.format.name) if sampled else None
    longest, form = (PICTURE_SIZE, "rgb24") if colour else (WORKING_SIZE, "gray")
    sides = (pixel_aspect * first.width, first.height)
    width, height = (round(side / max(1, max(sides) / longest)) or 1 for side in sides)
    step = max(1, max(first.width, first.height) // _SAMPLED_SIZE)
    for frame in chain([first], stream):
        if sample is None:
            small = converter.reformat(frame, width, height, form, interpolation="AREA")
            picture = small.to_ndarray()
        else:
            # A call or a screen recording may change its size on the way.
            plane: Any = converter.reformat(frame, *whole).planes[0]
            rows = np.frombuffer(plane, sample).reshape(plane.height, -1)
            picture = rows[step // 2 :: step, : plane.width][:, step // 2 :: step].copy()
        yield oriented(picture, matrix)


def display_matrix(frame: Any) -> Array:
    """The 2 × 2 matrix that takes a stored pixel's row vector ``(x, y)`` to where it is shown."""
    stated = frame.side_data.get("DISPLAYMATRIX")
    return np.eye(2) if stated is None else np.frombuffer(bytes(stated), "i4").reshape(3, 3)[:2, :2]


def oriented(picture: Array, matrix: Array) -> Array:
    """Apply the quarter turns and mirroring of a display matrix to ``(height, width, ...)``."""
    if abs(matrix[0, 1]) > abs(matrix[0, 0]):
        picture, matrix = picture.swapaxes(0, 1), matrix[::-1]
    return picture[:: -1 if matrix[1, 1] < 0 else 1, :: -1 if matrix[0, 0] < 0 else 1]
