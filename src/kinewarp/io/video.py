"""Video files, decoded as a stream by PyAV."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.extras import load_extra
from kinewarp.core.recording import Recording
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


def read_video(path: Path, read_options: ReadOptions) -> list[Recording]:
    av = load_extra("av", "video", path)
    times: list[Any] = []

    def frames(container: Any) -> Iterator[Any]:
        for frame in container.decode(video=0):
            times.append(frame.time)
            yield frame

    try:
        # A file that is really a playlist must not make FFmpeg open anything else.
        with (
            path.open("rb") as file,
            av.open(file, options={"protocol_whitelist": "none"}) as container,
        ):
            if not container.streams.video:
                raise KinewarpError(f"{path}: has no pictures. Give a file with a video stream.")
            stream = container.streams.video[0]
            pictures = _pictures(
                frames(container), read_options, float(stream.sample_aspect_ratio or 1)
            )
            rate = read_options.fps or float(stream.average_rate or 0) or None
            recording = recording_of(pictures, replace(read_options, fps=rate), str(path))
            if stream.frames > 1.05 * len(recording) + 1:
                recording.notes.append(
                    f"the file is cut off: it should have {stream.frames} frames"
                )
    except (av.FFmpegError, OSError) as error:
        raise KinewarpError(
            f"{path}: cannot be decoded ({error.strerror}). Check that it plays."
        ) from None
    if read_options.fps or None in times or times != sorted(times) or len(times) < 2:
        return [recording]
    return [recording.replace(times=times, fps=None)]


def _pictures(
    frames: Iterable[Any], read_options: ReadOptions, pixel_aspect: float
) -> Iterator[Array]:
    if read_options.pose:
        return upright_pictures(frames, colour=True, stretch=pixel_aspect)
    # Flow ignores the range of the levels and averages them itself, so a sample of them will do.
    return upright_pictures(
        frames, colour=False, sampled=(read_options.pixels or DEFAULT_PIXELS) == "flow"
    )


def upright_pictures(
    frames: Iterable[Any], *, colour: bool, stretch: float = 1, sampled: bool = False
) -> Iterator[Array]:
    """PyAV's frames as RGB or grey arrays of one size, shrunk and turned as a player shows them.

    Args:
        stretch: A pixel's width over its height.
        sampled: Take every few pixels of the stored brightness, which saves converting the frame.
    """
    from av.video.reformatter import VideoReformatter

    stream, converter = iter(frames), VideoReformatter()
    if (first := next(stream, None)) is None:
        return
    turns, whole = round(first.rotation / 90), (first.width, first.height, first.format.name)
    sample = _SAMPLE_TYPES.get(first.format.name) if sampled else None
    longest, form = (PICTURE_SIZE, "rgb24") if colour else (WORKING_SIZE, "gray")
    shrink = max(1, stretch * first.width / longest, first.height / longest)
    width, height = (round(side / shrink) or 1 for side in (stretch * first.width, first.height))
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
        yield np.rot90(picture, turns) if turns else picture
