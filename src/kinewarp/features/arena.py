"""Tracked points that never move, such as the corners of a maze."""

import numpy as np

from kinewarp.core.typing import Array

_STILL_SHARE = 0.03  # of the farthest-ranging point's range: tracker jitter stays below this
_LEAST_SLACK = 0.1  # of a point's range; a distance that varies less is a bone to a still joint
_LEAST_TRAVEL = 1.0  # in sizes of the moving body; someone who stands in place has no arena


def arena_points(points: Array) -> Array:
    """Which of the ``(frames, points, axes)`` stay in place while the others travel.

    NaN marks a missing point. The ranges are between quantiles, so a tracker's slips do not count.
    """
    seen = np.isfinite(points).all(axis=2).any(axis=0)
    is_arena = np.zeros(points.shape[1], bool)
    sample = points[:: len(points) // 2000 + 1]
    seen &= np.isfinite(sample).all(axis=2).any(axis=0)
    if seen.sum() < 2:
        return is_arena
    sample = sample[:, seen].astype(np.float64)
    quantile = np.nanquantile if np.isnan(sample).any() else np.quantile  # many times faster
    low, high = quantile(sample, [0.1, 0.9], axis=0)
    ranges = np.linalg.norm(high - low, axis=1)
    is_still = ranges < _STILL_SHARE * ranges.max()
    if not is_still.any():
        return is_arena
    moving = np.ma.masked_invalid(sample[:, ~is_still])
    size = np.median(np.linalg.norm(moving.ptp(axis=1).filled(0), axis=1))
    if np.median(ranges[~is_still]) <= _LEAST_TRAVEL * size:
        return is_arena
    few = sample[:: len(sample) // 200 + 1]
    distances = np.linalg.norm(few[:, ~is_still, None] - few[:, None, is_still], axis=3)
    slack = np.ma.masked_invalid(distances).ptp(axis=0) / ranges[~is_still, None]
    is_arena[seen] = is_still & (slack.filled(1).min() > _LEAST_SLACK)
    return is_arena
