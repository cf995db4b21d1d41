"""Strokes drawn with a mouse or a finger, as recordings."""

import numpy as np
from dtaidistance import dtw_ndim
from numpy.typing import ArrayLike

from kinewarp.core.recording import Recording
from kinewarp.core.segments import UNKNOWN, is_nothing
from kinewarp.model.model import Model

CHANNELS = ("pen.x", "pen.y")

_POINTS = 48  # of every stroke, which then plays in one second
_WARP_POINTS = 8  # how far along a stroke a corner may come early or late
_FARTHEST = (0.05, 0.45)
"""From an example, in stroke sizes, at the least and the most sensitivity. Midway, nearly every
untidy copy of a shape passes, and about one other shape in twelve."""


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


def recognise_stroke(model: Model, stroke: Recording, sensitivity: float) -> tuple[str, float]:
    """A stroke's label, or ``unknown``, and its score.

    From one example a model cannot know how much a shape varies. But all strokes have one size, so
    the DTW distance to the label's nearest example says whether this is the same shape.
    """
    (answer,) = model.recognise([stroke], sensitivity=sensitivity)
    pairs = zip(model.examples, model.example_labels, strict=True)
    distances = [
        dtw_ndim.distance(stroke.values, each.values.astype(float), _WARP_POINTS, use_c=True)
        for each, label in pairs
        if label == answer.label and not is_nothing(label)
    ]
    farthest = np.interp(sensitivity, (0, 1), _FARTHEST)
    is_near = min(distances, default=np.inf) / _POINTS**0.5 <= farthest
    return str(answer.label) if is_near else UNKNOWN, answer.score or 0.0
