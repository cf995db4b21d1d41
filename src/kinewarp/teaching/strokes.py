"""Strokes drawn with a mouse or a finger, as recordings."""

import numpy as np
from numpy.typing import ArrayLike

from kinewarp.core.recording import Recording

CHANNELS = ("pen.x", "pen.y")

_POINTS = 48  # of every stroke, which then plays in one second


def stroke_recording(points: ArrayLike) -> Recording | None:
    """``(points, 2)`` resampled evenly along the path, centred, and scaled to a longer side of 1.

    So a shape is the same wherever, however large and however fast it is drawn, as in Wobbrock,
    Wilson and Li's $1 recogniser. Its direction still counts. A dot gives None.

    >>> stroke_recording([[10, 7], [11, 7], [30, 7]]).values[[0, -1]].tolist()
    [[-0.5, 0.0], [0.5, 0.0]]
    """
    path = np.asarray(points, float).reshape(-1, 2)
    path = path[np.isfinite(path).all(axis=1)]
    if len(path) < 2 or not (size := np.ptp(path, axis=0).max()):
        return None
    path = (path - (path.min(axis=0) + path.max(axis=0)) / 2) / size
    travelled = np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()]
    steps = np.linspace(0, travelled[-1], _POINTS)
    values = np.column_stack([np.interp(steps, travelled, axis) for axis in path.T])
    return Recording(values, _POINTS, CHANNELS, name="The stroke")
