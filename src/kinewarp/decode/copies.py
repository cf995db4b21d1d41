"""Recognising near copies of a recording, which show nothing new and would pass for recurrence."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from kinewarp.core.typing import Array

_MOMENTS, _DIRECTIONS = 48, 6  # of a sketch: enough that a correlation is good to about 0.05
_SAME = 0.95  # a correlation; a person who repeats a recording seldom reaches 0.9
_SAME_LENGTH = 0.99  # a ratio of durations, which allows for a few dropped frames


def sketch_of(poses: Array) -> Array:
    """The roughness of ``(rows, channels)``, then a unit vector of random projections of them."""
    rows = np.linspace(0, len(poses) - 1, _MOMENTS).astype(int)
    directions = np.random.default_rng(0).standard_normal((poses.shape[1], _DIRECTIONS))
    course = (poses[rows] - poses[rows].mean(axis=0)) @ directions
    roughness = np.abs(np.diff(poses[:2000], 2, axis=0)).sum()
    return np.append(roughness, course / max(np.linalg.norm(course), 1e-30)).astype(np.float32)


def originals(sketches: Sequence[Array], seconds: Sequence[float]) -> list[int]:
    """The places of the recordings that are no near copy of a smoother one, in content order."""
    order = sorted(range(len(sketches)), key=lambda i: (seconds[i], sketches[i].tolist()))
    lengths = [seconds[place] for place in order]
    courses = np.array([sketches[place][1:] for place in order])
    kept = []
    for rank, place in enumerate(order):
        first = bisect_left(lengths, _SAME_LENGTH * lengths[rank])
        if not (courses[first:rank] @ courses[rank] > _SAME).any():
            kept.append(place)
    return kept
