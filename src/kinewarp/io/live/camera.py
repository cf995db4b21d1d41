"""Landmarks from a camera or a video, a frame at a time."""

import time
from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path
from threading import Event

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.extras import load_extra
from kinewarp.core.recording import ASSUMED_FPS
from kinewarp.core.typing import Array
from kinewarp.io.live.source import POLL_SECONDS, Chunk, Chunks
from kinewarp.io.pose import PoseTracker
from kinewarp.io.video import open_video, stated_rate, upright_pictures

_PATIENCE_SECONDS = 5.0  # without a picture; a camera may take a few to start

_Shot = tuple[Array, float, float]
"""An RGB picture, its time, and the source's usual rate."""


def landmarks(shots: Iterable[_Shot], kind: str, name: str, fps: float | None) -> Chunks:
    """Track body or hand landmarks through pictures, and yield a chunk for each."""
    with PoseTracker(kind, name) as track:
        latest = -np.inf
        for picture, seconds, rate in shots:
            latest = max(latest, seconds)
            times = None if fps else np.array([latest])
            yield Chunk(track(picture)[None], track.channels, fps or rate, times)


def camera_shots(number: int, stop: Event) -> Iterator[_Shot]:
    """The pictures of a camera, timed as they arrive, until ``stop`` is set."""
    name = f"camera:{number}"
    opencv = load_extra("cv2", "pose", name)  # it comes with MediaPipe
    camera = opencv.VideoCapture(number)
    try:
        rate, seen = max(camera.get(opencv.CAP_PROP_FPS), 0) or ASSUMED_FPS, time.perf_counter()
        while not stop.is_set():
            has_picture, picture = camera.read()
            if has_picture:
                seen = time.perf_counter()
                yield picture[..., ::-1], seen, rate
            elif not camera.isOpened() or time.perf_counter() - seen > _PATIENCE_SECONDS:
                raise KinewarpError(
                    f"{name}: gives no pictures. Check that it is connected and free, and that "
                    f"this terminal may use it, or try camera:{number + 1}."
                )
            else:
                stop.wait(POLL_SECONDS)
    finally:
        camera.release()


def video_shots(path: Path) -> Iterator[_Shot]:
    """The pictures of a video file, as fast as they are decoded."""
    with open_video(path) as stream:
        rate, aspect = stated_rate(stream) or ASSUMED_FPS, float(stream.sample_aspect_ratio or 1)
        frames, stamped = tee(stream.container.decode(stream))
        pictures = upright_pictures(frames, colour=True, pixel_aspect=aspect)
        for number, (picture, frame) in enumerate(zip(pictures, stamped, strict=True)):
            yield picture, number / rate if frame.time is None else frame.time, rate
