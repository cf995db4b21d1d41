"""Actions as excursions from rest: a punch has two peaks of speed, but goes out and back once."""

from itertools import pairwise

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.decode.activity import SMALLEST_MOVE, Activity, is_body
from kinewarp.decode.peaks import prominent_peaks

# Prominences are shares of the distance's 95th percentile, which is a large action's height.
_PROMINENCE = 0.25  # from this on, any peak is an action
_LEAST_PROMINENCE = 0.1  # from this on, a small action counts if it comes well back towards rest:
_OWN_PROMINENCE = 0.4  # by this share of its own height
_OUTER_SECONDS = 0.5  # that the first and last actions may run on past their valleys
_EDGE = 0.2  # of an excursion's height, and then of its top speed: clear of the swaying at rest


def find_excursions(activity: Activity) -> list[tuple[int, int, float]]:
    """The first row, the row after the last, and the score of each peak of the distance."""
    if not activity.moving.any():
        return []
    distance, speed = activity.distance, activity.speed
    peaks, scores = _peaks(activity)
    bounds = [0, *peaks, len(distance)]
    valleys = [low + int(distance[low:high].argmin()) for low, high in pairwise(bounds)]
    margin = round(_OUTER_SECONDS * activity.frames.rate)
    limits = [max(0, valleys[0] - margin), *valleys[1:-1], valleys[-1] + margin]
    excursions, resting = [], np.quantile(speed, 0.1)
    for index, (peak, score) in enumerate(zip(peaks, scores.tolist(), strict=True)):
        first = peak - _descent(distance[valleys[index] : peak + 1][::-1])
        last = peak + _descent(distance[peak : valleys[index + 1] + 1])
        if activity.moving[first:last].any():
            low, high = limits[index : index + 2]
            is_fast = speed[low:high] - resting >= _EDGE * (speed[first:last].max() - resting)
            first, last = (low + edge for edge in _snapped(is_fast, first - low, last - low))
            if last - first >= 2:
                excursions.append((first, last, score))
    return excursions


def _peaks(activity: Activity) -> tuple[Array, Array]:
    """The rows of the peaks that are actions, and their relative prominence, up to 1."""
    distance = activity.distance
    reference = max(float(np.quantile(distance[activity.moving], 0.95)), 1e-6)
    peaks, prominences = prominent_peaks(distance, _LEAST_PROMINENCE * reference)
    kept = prominences > np.minimum(_PROMINENCE * reference, _OWN_PROMINENCE * distance[peaks])
    if is_body(activity.frames.layout):
        kept &= activity.parts[peaks].max(axis=1, initial=0) > SMALLEST_MOVE**2
    return peaks[kept], np.minimum(prominences[kept] / reference, 1)


def _descent(slope: Array) -> int:
    """How many rows a signal takes to come from its first value to near its last."""
    return max(1, int(np.argmax(slope <= slope[-1] + _EDGE * (slope[0] - slope[-1]))))


def _snapped(is_fast: Array, first: int, last: int) -> tuple[int, int]:
    """The start of the first run of fast rows that a span touches, and the stop of the last."""
    inside = first + np.flatnonzero(is_fast[first:last])
    if not len(inside):
        return first, last
    slow = np.flatnonzero(np.concatenate([[True], ~is_fast, [True]])) - 1
    return int(slow[slow < inside[0]][-1]) + 1, int(slow[slow > inside[-1]][0])
