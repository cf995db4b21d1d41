"""The sources that a teaching session can follow."""

import io
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count

import numpy as np
from PIL import Image

from kinewarp.core.errors import KinewarpError, as_user_error
from kinewarp.core.recording import ASSUMED_FPS
from kinewarp.io.live.opening import frames_from
from kinewarp.io.live.source import Chunk
from kinewarp.io.options import ReadOptions
from kinewarp.io.pose import PICTURE_SIZE, PoseTracker

_MOST_PIXELS = 8192 * 4320  # 8K, the largest picture that a camera gives


@dataclass(eq=False)
class Source:
    """Where frames come from, and how that is going.

    Attributes:
        kind: ``camera``, ``draw``, ``osc``, ``file`` or ``frames``; empty for none.
        name: The landmarks, the OSC address or the file's path.
        problem: Why it stopped, with the remedy.
        id: A later source has a higher one.
    """

    kind: str = ""
    name: str = ""
    read_options: ReadOptions = field(default_factory=ReadOptions)
    problem: str = ""
    has_ended: bool = False
    id: int = field(default_factory=count(1).__next__)
    stop: threading.Event = field(default_factory=threading.Event)

    def follow(self, maps: Sequence[str], push: Callable[[Chunk], None]) -> None:
        """Pass on the frames of OSC, or of a file in real time, until they end or ``stop``."""
        maps = maps if self.kind == "osc" else ()
        chunks = frames_from(
            self.name, self.read_options, self.stop, maps=maps, speed=1, tell=lambda _: None
        )
        with closing(chunks):
            for chunk in chunks:
                push(chunk)


class Camera:
    """Turns the pictures that a browser sends into landmarks, and keeps none of them."""

    def __init__(self, kind: str) -> None:
        self._tracker = PoseTracker(kind, "The camera")
        self._lock = threading.Lock()
        self._origin, self._latest = time.time(), 0.0

    def landmarks(self, jpeg: bytes, seconds: float) -> Chunk:
        """One frame of landmarks. ``seconds`` is when the picture was taken, since 1970."""
        message = "The camera's picture is damaged. Choose the camera again."
        with (
            as_user_error(message, OSError, ValueError, Image.DecompressionBombError),
            Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image,
        ):
            if image.width * image.height > _MOST_PIXELS or not np.isfinite(seconds):
                raise KinewarpError(message)
            image.thumbnail((PICTURE_SIZE, PICTURE_SIZE))
            picture = np.asarray(image.convert("RGB"))
        with self._lock:
            self._latest = max(self._latest, seconds - self._origin)
            values = self._tracker(picture)[None]
            return Chunk(values, self._tracker.channels, ASSUMED_FPS, np.array([self._latest]))
