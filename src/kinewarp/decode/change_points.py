"""Where one sustained motion gives way to another, as plain functions on ``(samples, channels)``.

A run of one activity keeps coming back to the same time-elastic features, so the mean of their
kernel with each other is high. A run costs its length times minus the log of that mean, which is
the features' Rényi entropy. Joining two runs that share nothing then costs log 2 a second, however
wide or narrow their movements are, and so one penalty in seconds serves all data.
"""

from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kinewarp.core.typing import Array
from kinewarp.rtw.draws import random_draw

_SHORTEST_SECONDS = 1.5
_CELL_SECONDS = 0.25  # cuts fall between cells
_FEATURES_A_CELL = 2
_DRAW_SECONDS = 0.4
_DRAW_SLOTS = 12
_BLOCKS = 3
_SMOOTHING_SECONDS = 0.04
_NEIGHBOURS = 24
_BANDWIDTH = 0.4
_PENALTY_SECONDS = 2.0
_SIDE_SECONDS = 4.0
_ALIKE = 0.8


def change_points(values: Array, rate: float) -> list[int]:
    """The samples at which a new activity starts. It takes a minute or two at a time."""
    cells = min(len(values), int(len(values) / rate / _CELL_SECONDS))
    shortest = int(np.ceil(_SHORTEST_SECONDS / _CELL_SECONDS))
    if cells < 2 * shortest or not np.ptp(values, axis=0).any():
        return []
    kernel = _kernel(_time_elastic_features(values, rate, cells * _FEATURES_A_CELL))
    rows = kernel.reshape(cells, _FEATURES_A_CELL, -1).mean(axis=1)
    pooled = rows.T.copy().reshape(cells, _FEATURES_A_CELL, -1).mean(axis=1)
    np.fill_diagonal(pooled, 0)  # no cell vouches for itself
    costs = _entropies(pooled) * _CELL_SECONDS + _PENALTY_SECONDS
    cuts = _sharpened(_cheapest_cuts(costs, shortest), pooled, shortest)
    return [round(cell * len(values) / cells) for cell in _abrupt(cuts, pooled)]


def _time_elastic_features(values: Array, rate: float, count: int) -> Array:
    """Pose and velocity at a few frames, drawn in order from around each of ``count`` moments."""
    pose = gaussian_filter1d(values, _SMOOTHING_SECONDS * rate, axis=0, mode="nearest")
    velocity = np.gradient(pose, axis=0)
    speed = np.linalg.norm(velocity, axis=1, keepdims=True)
    velocity /= np.sqrt(speed + 0.3 * speed.mean()).clip(1e-15)  # gentle motion counts too
    frames = np.concatenate([_unit(pose), _unit(velocity)], axis=1)
    slots = random_draw(_DRAW_SLOTS, _BLOCKS, count, np.random.default_rng(0))
    offsets = ((slots + 0.5) / _DRAW_SLOTS - 0.5) * _DRAW_SECONDS * rate
    moments = (np.arange(count)[:, None] + 0.5) * len(values) / count
    drawn = (moments + offsets).astype(int).clip(0, len(values) - 1)
    return _unit(frames[drawn].reshape(count, -1))


def _unit(values: Array) -> Array:
    centred = values - values.mean(axis=0)
    return centred / max(float(np.linalg.norm(centred)) / len(values) ** 0.5, 1e-30)


def _kernel(features: Array) -> Array:
    """A Gaussian kernel that is narrower where the features lie close together."""
    products = features @ features.T
    norms = np.diag(products)
    squares = np.maximum(norms[:, None] + norms - 2 * products, 0)
    rank = min(_NEIGHBOURS, len(features) // 2)
    reach = np.sqrt(np.partition(squares, rank, axis=1)[:, rank])
    reach += 0.3 * reach.mean() + 1e-6
    reach *= _BANDWIDTH**0.5 / reach.mean()
    return np.exp(-np.minimum(squares / reach / reach[:, None], 30))


def _entropies(kernel: Array) -> Array:
    """``[stop, start]``: a run's length times its entropy."""
    sums = np.pad(kernel.cumsum(axis=1, dtype=np.float64).cumsum(axis=0), (1, 0))
    edges = np.arange(len(sums), dtype=np.float32)
    lengths = np.maximum(edges[:, None] - edges, 1)
    inside = (np.diag(sums)[:, None] + np.diag(sums) - 2 * sums).astype(np.float32)
    return -lengths * np.log(np.maximum(inside / lengths**2, 1e-6))


def _cheapest_cuts(costs: Array, shortest: int) -> list[int]:
    """Optimal partitioning, by dynamic programming."""
    best, previous = np.full(len(costs), np.inf), np.zeros(len(costs), int)
    best[0] = 0
    for stop in range(shortest, len(costs)):
        totals = best[: stop - shortest + 1] + costs[stop, : stop - shortest + 1]
        previous[stop] = totals.argmin()
        best[stop] = totals[previous[stop]]
    cuts = [int(previous[-1])]
    while cuts[-1]:
        cuts.append(int(previous[cuts[-1]]))
    return cuts[-2::-1]


def _sharpened(cuts: list[int], kernel: Array, shortest: int) -> list[int]:
    """Give the cells beside each cut to the run that they are likelier in.

    Entropy alone lets a narrow run, such as standing, take a few cells from a wide one.
    """
    bounds = [0, *cuts, len(kernel)]
    for index in [*range(1, len(bounds) - 1)] * 2:
        start, cut, stop = bounds[index - 1 : index + 2]
        before, after = (
            np.log(kernel[start:stop, run].mean(axis=1) + 1e-6)
            for run in (slice(start, cut), slice(cut, stop))
        )
        gains = np.cumsum(before - after)[shortest - 1 : stop - start - shortest]
        bounds[index] = start + shortest + int(gains.argmax())
    return bounds[1:-1]


def _abrupt(cuts: list[int], kernel: Array) -> list[int]:
    """Without the cuts whose two sides are alike nearby: there, one activity only drifts."""
    side, kept = round(_SIDE_SECONDS / _CELL_SECONDS), [0]
    for cut, stop in pairwise([*cuts, len(kernel)]):
        before, after = slice(max(kept[-1], cut - side), cut), slice(cut, min(stop, cut + side))
        own = kernel[before, before].mean() * kernel[after, after].mean()
        if kernel[before, after].mean() < _ALIKE * np.sqrt(own):
            kept.append(cut)
    return kept[1:]
