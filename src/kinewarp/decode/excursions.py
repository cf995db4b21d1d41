"""Actions as excursions from rest: a punch has two peaks of speed, but goes out and back once."""

from itertools import pairwise

import numpy as np
from scipy.signal import find_peaks

from kinewarp.core.typing import Array
from kinewarp.decode.activity import SMALLEST_MOVE, Activity, is_body

_LONGEST_SECONDS = 120  # bounds the search for a peak's base
_OUTER_SECONDS = 0.5  # that the first and last actions may run on past their valleys
_PROMINENCE = 0.25  # of the distance's 95th percentile: from this on, any peak is an action
_LEAST_PROMINENCE = 0.1  # the same, for a small action that stands out against its own height
_OWN_PROMINENCE = 0.4  # of that height
_EDGE = 0.2  # of an excursion's height, and then of its top speed


def find_excursions(activity: Activity) -> list[tuple[int, int, float]]:
    """The first row, the row after the last, and the score of each peak of the distance."""
    is_skeleton = is_body(activity.frames.layout)
    if not activity.moving.any():
        return []
    distance = activity.distance
    peaks, scores = _peaks(activity, is_skeleton)
    bounds = [0, *peaks, len(distance)]
    valleys = [low + int(distance[low:high].argmin()) for low, high in pairwise(bounds)]
    margin = round(_OUTER_SECONDS * activity.frames.rate)
    limits = [max(0, valleys[0] - margin), *valleys[1:-1], min(len(distance), valleys[-1] + margin)]
    resting_speed = float(np.quantile(activity.speed, 0.1))
    excursions = []
    for index, peak in enumerate(peaks):
        first = peak - _reach(distance[valleys[index] : peak + 1][::-1])
        last = peak + _reach(distance[peak : valleys[index + 1] + 1])
        if not activity.moving[first:last].any():
            continue
        if is_skeleton:
            low, high = limits[index : index + 2]
            level = resting_speed + _EDGE * (activity.speed[first:last].max() - resting_speed)
            fast = activity.speed[low:high] >= level
            first, last = (low + edge for edge in _snapped(fast, first - low, last - low))
        if last - first >= 2:
            excursions.append((first, last, float(scores[index])))
    return excursions


def _peaks(activity: Activity, is_skeleton: bool) -> tuple[Array, Array]:
    """Peaks that stand out against the large ones, or against their own height."""
    distance = activity.distance
    reference = max(float(np.quantile(distance[activity.moving], 0.95)), 1e-6)
    peaks, found = find_peaks(
        distance,
        prominence=_LEAST_PROMINENCE * reference,
        wlen=max(3, int(_LONGEST_SECONDS * activity.frames.rate)),
    )
    prominences = found["prominences"]
    kept = prominences > np.minimum(_PROMINENCE * reference, _OWN_PROMINENCE * distance[peaks])
    if is_skeleton:
        kept &= activity.parts[peaks].max(axis=1, initial=0) > SMALLEST_MOVE**2
    return peaks[kept], np.minimum(prominences[kept] / reference, 1)


def _reach(slope: Array) -> int:
    """How many rows it takes to come nearly all the way down from a peak."""
    return max(1, int(np.argmax(slope <= slope[-1] + _EDGE * (slope[0] - slope[-1]))))


def _snapped(fast: Array, first: int, last: int) -> tuple[int, int]:
    """Move two edges to where the movement between them begins and ends."""
    inside = first + np.flatnonzero(fast[first:last])
    if not len(inside):
        return first, last
    slow = np.flatnonzero(np.concatenate([[True], ~fast, [True]])) - 1
    return int(slow[slow < inside[0]][-1]) + 1, int(slow[slow > inside[-1]][0])
