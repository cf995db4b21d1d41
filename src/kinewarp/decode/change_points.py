"""Kernel change-point detection: where one sustained motion gives way to another.

A run of one activity keeps coming back to the same snippets of motion, so the mean of their
kernel with each other is high. A run costs its length times minus the log of that mean, which is
the snippets' Rényi entropy. Joining two runs that share nothing then costs log 2 a second, however
wide or narrow their movements are, and so one penalty in seconds serves all data.
"""

from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kinewarp.core.typing import Array
from kinewarp.rtw.draws import random_draw

# Durations are for a scale of 1. Another scale multiplies them all.
_SHORTEST_SECONDS = 1.5  # a run must hold a cycle or two to come back to anything
_CELL_SECONDS = 0.25  # cuts fall between cells; a person's marks are no finer
_FEATURES_A_CELL = 2  # so that a quick cycle is seen at enough of its phases
_SNIPPET_SECONDS = 0.4  # long enough to show a direction, and short against a cycle
_SLOTS, _DRAWN = 12, 3  # a snippet's frames are drawn in order from so many even slots
_SMOOTHING_SECONDS = 0.04  # takes a tracker's jitter out of the velocity
_NEIGHBOURS = 24  # features, or 3 s of them; the distance of the last sets the kernel's width
_BANDWIDTH = 0.33  # as a share of the features' variance: the phases of a cycle are unlike
_PENALTY_SECONDS = 2.0  # for each cut: two unlike runs of the shortest length just pay for it
_WINDOW_SECONDS = 60  # the kernel costs its square
_UNSETTLED_SECONDS = 10  # cuts this near a window's end wait for the next window
_SIDE_SECONDS, _ALIKE = 4.0, 0.8  # a cut with sides this long and this alike is only a drift
_RETURN_SECONDS = 1, 6  # the shortest and longest cycle that counts as coming back


def change_points(values: Array, rate: float, scale: float = 1) -> list[int]:
    """The rows of ``(rows, channels)`` at which a new activity starts, in linear time.

    Each window begins at the last settled cut or, within a long activity, part way along.
    """
    rate *= scale
    width, unsettled = (round(s * max(rate, 4)) for s in (_WINDOW_SECONDS, _UNSETTLED_SECONDS))
    cuts, first = list[int](), 0
    while first + width < len(values):
        found = _cuts_in_window(values[first : first + width], rate)
        settled = [first + cut for cut in found if cut <= width - unsettled]
        cuts += settled
        first = max([*settled, first + width - 2 * unsettled])
    return cuts + [first + cut for cut in _cuts_in_window(values[first:], rate)]


def recurrence(values: Array, rate: float, weights: Array) -> tuple[float, float]:
    """Each moment's mean kernel with its best match 1 to 6 s away, and with the next moment.

    The first is the larger where motion repeats or holds. ``weights`` has one for each row.
    It costs the square of the rows, so give it a minute at most.
    """
    if (kernel := _cell_kernel(values, rate)) is None:
        return 0, 0
    seconds = np.arange(len(kernel)) * _CELL_SECONDS
    apart = np.abs(seconds[:, None] - seconds)
    is_return = (apart >= _RETURN_SECONDS[0]) & (apart <= _RETURN_SECONDS[1])
    weights = weights[((np.arange(len(kernel)) + 0.5) * len(values) / len(kernel)).astype(int)]
    weights = weights / max(weights.sum(), 1e-30)
    later, next_ = ((kernel * at).max(axis=1) for at in (is_return, apart == _CELL_SECONDS))
    return float(later @ weights), float(next_ @ weights)


def _cuts_in_window(values: Array, rate: float) -> list[int]:
    if (kernel := _cell_kernel(values, rate)) is None:
        return []
    shortest = round(_SHORTEST_SECONDS / _CELL_SECONDS)
    costs = _entropies(kernel) * _CELL_SECONDS + _PENALTY_SECONDS
    cuts = _sharpened(_cheapest_cuts(costs, shortest), kernel, shortest)
    return [round(cell * len(values) / len(kernel)) for cell in _abrupt(cuts, kernel)]


def _cell_kernel(values: Array, rate: float) -> Array | None:
    """``(cells, cells)`` mean kernels, with a zero diagonal. None if there is too little to cut."""
    cells = min(len(values), int(len(values) / rate / _CELL_SECONDS))
    if cells < 2 * _SHORTEST_SECONDS / _CELL_SECONDS or not np.ptp(values, axis=0).any():
        return None
    kernel = _kernel(_snippets(values, rate, cells * _FEATURES_A_CELL))
    rows = kernel.reshape(cells, _FEATURES_A_CELL, -1).mean(axis=1)
    pooled = rows.T.copy().reshape(cells, _FEATURES_A_CELL, -1).mean(axis=1)
    np.fill_diagonal(pooled, 0)
    return pooled


def _snippets(values: Array, rate: float, count: int) -> Array:
    """``(count, features)``: RTW's time-elastic features of pose and velocity, evenly spaced."""
    pose = gaussian_filter1d(values, _SMOOTHING_SECONDS * rate, axis=0, mode="nearest")
    velocity = np.gradient(pose, axis=0)
    speed = np.linalg.norm(velocity, axis=1, keepdims=True)
    velocity /= np.sqrt(speed + 0.3 * speed.mean()).clip(1e-15)  # gentle motion counts too
    frames = np.concatenate([_unit(pose), _unit(velocity)], axis=1)
    slots = random_draw(_SLOTS, _DRAWN, count, np.random.default_rng(0))
    offsets = ((slots + 0.5) / _SLOTS - 0.5) * _SNIPPET_SECONDS * rate
    moments = (np.arange(count)[:, None] + 0.5) * len(values) / count
    drawn = (moments + offsets).astype(int).clip(0, len(values) - 1)
    return _unit(frames[drawn].reshape(count, -1))


def _unit(values: Array) -> Array:
    """Centred, and scaled to a total variance of 1."""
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
