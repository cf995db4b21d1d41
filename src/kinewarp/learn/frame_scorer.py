"""The frame scorer: ridge regression from the motion around a step to each action's phases.

It has two kinds of feature. Window statistics, lifted by random Fourier features, describe what
goes on regardless of order. Lifted views, averaged over blocks before and after the step, are RTW's
mean time-elastic feature, and describe the order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.features.filters import running_sums
from kinewarp.features.lift import draw_frequencies, lift
from kinewarp.features.step_features import STRIDE, StepFeatures, StepGrid
from kinewarp.learn.ridge import fit_ridge

PHASES = 4
"""Each action is divided into this many consecutive parts of equal length."""

_STATISTIC_FREQUENCIES, _VIEW_FREQUENCIES = 384, 128  # fewer lose accuracy where marks are few
_STATISTIC_BANDWIDTH = 1.4  # radians for a typical step's distance from the mean
_LEAST_DEVIATION = 0.05  # so that a statistic that hardly varies is not magnified
_PENALTY = 0.4  # of the ridge, relative to the mean variance of a feature
_SHARPNESS = 7  # of the softmax, so that scores of 1 and 0 are all but certain
_LEARNING_RATE = 0.55  # the softmax's curvature is at most a quarter of its sharpness
_MOST_STEPS = 4000  # more gain little, and fitting takes time in proportion
_BALANCE = 0.4  # a class's total weight goes as this power of its steps, so rare ones count


class Scene(NamedTuple):
    """Signals to learn from, and the class and phase of each step."""

    features: StepFeatures
    classes: Array
    """An action's number, the number of actions for background, or negative for unknown."""
    progress: Array
    """From 0 at an action's start to 1 at its end; NaN where it has no phases."""
    weight: float = 1.0


@dataclass(frozen=True)
class FrameScorer:
    """Scores near 1 for a step's state and near 0 for the others.

    The states are each action's phases in turn, and then the background.
    """

    grid: StepGrid
    statistic_frequencies: Array
    statistic_weights: Array
    view_frequencies: Array
    view_weights: Array
    """``(blocks, lifted views, states)``, for sums over the blocks."""
    intercept: Array

    @classmethod
    def fit(
        cls, scenes: Sequence[Scene], action_count: int, seed: int, *, cross_entropy: bool
    ) -> "FrameScorer":
        """Fit on a sample of the steps whose class is known.

        ``cross_entropy`` goes on from squared error to that loss, which pays with many marks.
        """
        random, grid = np.random.default_rng(seed), scenes[0].features.grid
        chosen, weights = _balanced_sample(scenes)
        pairs = [(scene, steps) for scene, steps in zip(scenes, chosen, strict=True) if len(steps)]
        statistics = np.concatenate(
            [scene.features.statistics(steps - steps % STRIDE) for scene, steps in pairs]
        )
        views = np.concatenate([scene.features.views[steps] for scene, steps in pairs])
        gains = _STATISTIC_BANDWIDTH / (statistics.std(axis=0) + _LEAST_DEVIATION)
        by_statistic = _frequencies(gains / np.sqrt(len(gains)), _STATISTIC_FREQUENCIES, random)
        by_view = _frequencies(_view_gains(views), _VIEW_FREQUENCIES, random)
        width, lengths = 2 * _STATISTIC_FREQUENCIES, np.diff(grid.block_edges)
        features = np.empty((len(views), width + 2 * _VIEW_FREQUENCIES * len(lengths)), np.float32)
        lifted, blocks = features[:, :width], features[:, width:]
        lifted[:] = lift(statistics, by_statistic)
        np.concatenate([_block_means(s.features, steps, by_view) for s, steps in pairs], out=blocks)
        spreads = [max(part[::7].var(axis=0).sum(), 1e-3) for part in (lifted, blocks)]
        gain = np.float32(np.sqrt(spreads[0] / spreads[1]))  # the two kinds weigh the same
        blocks *= gain
        targets = np.concatenate(
            [_targets(s.classes[steps], s.progress[steps], action_count) for s, steps in pairs]
        )
        gradient = partial(_softmax_gradient, targets=targets) if cross_entropy else None
        coefficients, intercept = fit_ridge(
            features, targets, _PENALTY, weights, relative=True, gradient=gradient
        )
        by_block = (gain * coefficients[width:]).reshape(len(lengths), -1, len(intercept))
        by_block /= lengths[:, None, None]
        return cls(grid, by_statistic, coefficients[:width], by_view, by_block, intercept)

    def __call__(self, features: StepFeatures, start: int = 0, stop: int | None = None) -> Array:
        """``(steps, states)`` scores of the steps from ``start`` to ``stop``."""
        stop = len(features) if stop is None else stop
        first = start - start % STRIDE
        statistics = features.statistics(np.arange(first, stop, STRIDE))
        scores = lift(statistics, self.statistic_frequencies) @ self.statistic_weights
        scores = (scores + self.intercept).repeat(STRIDE, axis=0)[start - first : stop - first]
        sums, edges = _lifted_sums(features, self.view_frequencies)
        for (low, high), weights in zip(pairwise(edges.tolist()), self.view_weights, strict=True):
            scores += (sums[start + high : stop + high] - sums[start + low : stop + low]) @ weights
        return scores


def _balanced_sample(scenes: Sequence[Scene]) -> tuple[list[Array], Array]:
    """Evenly spread steps of each scene, rare classes more densely, and the weight of each."""
    classes = np.concatenate([scene.classes for scene in scenes])
    weights = np.concatenate([np.full(len(scene.classes), scene.weight) for scene in scenes])
    known = np.flatnonzero(classes >= 0)
    counts = np.bincount(classes[known])
    rates = np.ones(len(counts))
    if len(known) > _MOST_STEPS:
        rates = 1 / np.sqrt(counts.clip(1))
        for _ in range(6):  # what a rare class cannot use goes to the others
            rates = np.minimum(1, rates * _MOST_STEPS / (rates @ counts))
    is_kept = np.zeros(len(classes), bool)
    for number in np.flatnonzero(counts):
        members = np.flatnonzero(classes == number)
        places = np.arange(0, len(members), 1 / rates[number]).astype(int)
        is_kept[members[places % len(members)]] = True
    kept, weights = classes[is_kept], weights[is_kept]
    weights *= counts[kept] ** _BALANCE / np.bincount(kept, weights)[kept]
    bounds = np.cumsum([len(scene.classes) for scene in scenes])[:-1]
    return [np.flatnonzero(part) for part in np.split(is_kept, bounds)], weights


def _targets(classes: Array, progress: Array, action_count: int) -> Array:
    """``(steps, states)`` soft labels, shared linearly between the two nearest phases."""
    position = (progress * PHASES - 0.5).clip(0, PHASES - 1)
    shares = np.maximum(0, 1 - np.abs(position[:, None] - np.arange(PHASES)))
    targets = np.zeros((len(classes), action_count + 1, PHASES), np.float32)
    targets[np.arange(len(classes)), classes] = np.nan_to_num(shares, nan=1 / PHASES)
    targets[:, -1, 0] = targets[:, -1].sum(axis=1)
    return targets.reshape(len(classes), -1)[:, : action_count * PHASES + 1]


def _softmax_gradient(scores: Array, targets: Array) -> Array:
    """Of cross-entropy for the action, and of squared error for its division into phases."""
    members = state_members(scores.shape[1] // PHASES)
    probabilities, truth = action_probabilities(scores), targets @ members
    errors = scores - targets
    change = _LEARNING_RATE * (probabilities - truth) - errors @ members
    return errors + change @ (members / members.sum(axis=0)).T


@cache
def state_members(action_count: int) -> Array:
    """``(states, actions + 1)``: 1 where a state belongs to an action, or to the background."""
    return np.eye(action_count + 1, dtype=np.float32)[
        np.arange(action_count * PHASES + 1) // PHASES
    ]


def action_probabilities(scores: Array, bias: float = 0) -> Array:
    """The softmax of each action's summed scores. ``bias`` is added to the background's."""
    totals = scores @ state_members(scores.shape[1] // PHASES)
    totals[:, -1] += bias
    odds = np.exp(_SHARPNESS * (totals - totals.max(axis=1, keepdims=True)))
    return odds / odds.sum(axis=1, keepdims=True)


def _view_gains(views: Array) -> Array:
    """Factors that give the mean, its change and the bands a third of the variance each."""
    width = views.shape[1] // 5
    kinds = np.repeat([0, 1, 2], [width, width, 3 * width])
    return 1 / np.sqrt(3 * np.bincount(kinds, views.var(axis=0)) + _LEAST_DEVIATION**2)[kinds]


def _frequencies(gains: Array, count: int, random: np.random.Generator) -> Array:
    return (draw_frequencies(len(gains), count, random) * gains[:, None]).astype(np.float32)


def _lifted_sums(features: StepFeatures, frequencies: Array) -> tuple[Array, Array]:
    """Running sums of the lifted views, with the end steps repeated, and step 0's block edges."""
    edges, lifted = features.grid.block_edges, lift(features.views, frequencies)
    rows = np.arange(edges[0], len(lifted) + edges[-1])
    return running_sums(lifted.take(rows, axis=0, mode="clip")), edges - edges[0]


def _block_means(features: StepFeatures, steps: Array, frequencies: Array) -> Array:
    """``(steps, blocks * lifted views)``."""
    sums, edges = _lifted_sums(features, frequencies)
    means = np.diff(sums[steps[:, None] + edges], axis=1)
    means /= np.diff(edges)[:, None].astype(np.float32)
    return means.reshape(len(steps), -1)
