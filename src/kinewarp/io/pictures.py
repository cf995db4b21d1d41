"""Grey pictures become a recording, a chunk at a time."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.layout import Layout, pixel_channels
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.features import pictures as features
from kinewarp.features.flow import FLOW_SHAPE, flow_histograms, flow_lag
from kinewarp.io.options import ReadOptions
from kinewarp.io.pose import pose_of, track_pose

WORKING_SIZE = 320
"""Pictures in files are shrunk until their longer side is at most this."""

DEFAULT_PIXELS = "flow"

_CHANNELS = {
    "flow": pixel_channels("flow", FLOW_SHAPE),
    "grey": pixel_channels("grey", features.SMALL_SHAPE),
    "motion": pixel_channels("motion", features.SMALL_SHAPE),
    "box": (*pixel_channels("box", features.BOX_SHAPE), "box_height", "box_width"),
}
_CHUNK_FRAMES = 256


def from_pictures(
    pictures: Iterable[ArrayLike],
    *,
    pixels: str | None = None,
    boxes: ArrayLike | None = None,
    fps: float | None = None,
    name: str = "pictures",
) -> Recording:
    """A recording from ``(height, width)`` grey or depth pictures.

    Args:
        pixels: ``flow``, the default, for how much moves which way in 8 × 8 cells; ``grey`` for the
            pictures at 16 × 12; ``motion`` for their changes at that size; ``box`` for a 16 × 16
            crop with its height and width.
        boxes: For ``box``: left, top, width and height for each picture, or one for all. Without
            them, boxes are found from the motion.

    >>> from_pictures(np.zeros((5, 120, 160)), pixels="box").values.shape
    (5, 258)
    """
    pixels = pixels or DEFAULT_PIXELS
    if pixels not in _CHANNELS:
        raise KinewarpError(f"pixels is {pixels!r}. Choose from {some_of(_CHANNELS)}.")
    given = None if boxes is None else np.atleast_2d(np.asarray(boxes, np.float32))
    misfit = KinewarpError(
        f"{name}: give one box, or one a picture, as left, top, width and height on the picture."
    )
    stream, parts, done = map(np.asarray, pictures), [], 0
    chunk: list[Array] = []
    # A chunk begins with the end of the one before, for the changes between them.
    lag = flow_lag(fps)
    carried = 2 * lag if pixels == "flow" else 1
    while fresh := list(islice(stream, _CHUNK_FRAMES)):
        chunk = chunk[-carried:] + fresh
        if len({picture.shape for picture in chunk}) > 1 or chunk[0].ndim != 2:
            raise KinewarpError(
                f"{name}: the pictures are not all grey and of one size. Resize them."
            )
        done += len(fresh)
        some = given if given is None or len(given) == 1 else given[done - len(chunk) : done]
        if some is not None and not _fit(some, 1 if some is given else len(chunk), chunk[0].shape):
            raise misfit
        parts.append(_features(np.array(chunk), pixels, some, lag)[-len(fresh) :])
    if not parts:
        raise KinewarpError(f"{name}: holds no pictures. Check that it plays.")
    if given is not None and len(given) not in (1, done):
        raise misfit
    return Recording(np.concatenate(parts), fps, _CHANNELS[pixels], name=name)


def recording_of(pictures: Iterable[Array], read_options: ReadOptions, name: str) -> Recording:
    """Landmarks from colour pictures if the user asks for a pose, or else features of grey ones."""
    if read_options.pose:
        return track_pose(pictures, read_options.pose, name).replace(fps=read_options.fps)
    return from_pictures(pictures, pixels=read_options.pixels, fps=read_options.fps, name=name)


def read_options_for(layout: Layout, read_options: ReadOptions) -> ReadOptions:
    """Read video and tables as a model's examples were read, unless the user says otherwise."""
    if read_options.pixels or read_options.pose:
        return read_options
    pixels, pose = layout.pixel_kind, pose_of(layout)
    keep = layout.channels if layout.named and not (pixels or pose) else None
    return replace(read_options, pixels=pixels, pose=pose, keep=keep)


def _fit(boxes: Array, count: int, shape: tuple[int, ...]) -> bool:
    if boxes.shape != (count, 4):
        return False
    corners, sizes = boxes[:, :2], boxes[:, 2:]
    return bool(((sizes > 0) & (corners + sizes > 0) & (corners < shape[::-1])).all())


def _features(pictures: Array, pixels: str, boxes: Array | None, lag: int) -> Array:
    if pixels == "flow":
        return flow_histograms(pictures, lag)
    if pixels == "box":
        return features.box_crops(pictures, boxes).astype(np.float32)
    return (features.grey_pixels if pixels == "grey" else features.motion_histograms)(pictures)
