"""What the user asks of the readers."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """The options of ``read`` and ``read_all``.

    Attributes:
        fps: The frame rate. It overrides the file's own rate and timestamps.
        channels: The channels or joints to keep; ``*`` and ``?`` are wildcards.
        pixels: The features of video and pictures.
        rig: The skeleton of a table that has no header, such as ``kinect_v1``.
        body: Which of several people or animals to follow, by name or by number from 1.
        pose: ``body`` or ``hands``, to turn video into landmarks.
    """

    fps: float | None = None
    channels: Sequence[str] | None = None
    pixels: str | None = None
    rig: str | None = None
    body: str | None = None
    pose: str | None = None
