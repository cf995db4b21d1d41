"""Clustering steps into states that recur: each recording is labelled from the other recordings.

A ridge that never saw a recording can only give it states that other recordings have too. So a
state that follows one person or file is confused with the state that it belongs to, and joins it.
"""

from functools import partial
from itertools import pairwise

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax

from kinewarp.core.typing import Array
from kinewarp.decode.viterbi import viterbi
from kinewarp.discovery.hierarchy import join_closest, one_hot, renumbered, ward_parts
from kinewarp.learn.similarity import unit_rows

PENALTY = 0.3
"""Of every ridge here, as a share of the mean diagonal."""

_PARTS = 40, 32, 25  # one trial starts from each; more than the states that anyone would name
_MANY_STEPS = 8000  # from this many on, trials differ little and one is enough
_MOST_CLUSTERED = 1000  # cuts; Ward's method costs their square
_SHARPNESS = 8  # of the softmax that turns the ridge's scores into probabilities
_LEAST_PROBABILITY = 0.02  # so that no single step can force a change of state
_CHANGE_COST = 2.8  # in log probability: about one step that is clearly of another state
_BALANCE = 0.5  # scores are divided by this power of a state's size, for the sake of rare ones
_COSINE_WEIGHT = 0.4  # of the cosine of two states' means, beside their confusion
_JOIN = 0.5  # the closeness from which two states are one
_DISTINCT = 0.4  # a state is distinct if its cosine with every other is below this
_JOINS_A_ROUND = 5  # between relabellings, which let a joined state win back its steps
_STABLE = 0.25  # the mean score from which a state recurs in other recordings
_LEARNED = 0.5  # the same with no recording left out, from which a rare state is no mere remnant
_MUTUAL = 0.4  # the score of two states on each other from which they resemble each other
_TIGHT = 0.25  # a coherence; where few states reach it, none is background
_LOOSE = 0.65  # of the upper quartile's coherence: a state below it mixes several motions
_UNSURE = 0.6  # the mean probability below which a state is hard to tell from the others


def find_states(
    features: Array, cuts: Array, folds: Array, bounds: Array, count: int | None, seed: int
) -> tuple[Array, Array]:
    """Cluster steps into ``count`` states or, by default, into as many as recur.

    Of several trials, the one that agrees best with the rest is kept.

    Args:
        features: ``(steps, features)``, centred.
        cuts: The steps at which change points fall, from 0 on.
        folds: For each step, a number that those share that are left out together.
        bounds: The step at which each clip starts, and then the number of steps.

    Returns:
        Each step's state, and each state's stability: its mean score on its own steps, from the
        ridges that did not see them.
    """
    lengths, ridges = np.diff(cuts, append=len(features)), _HeldOutRidges(features, folds)
    points, rows, trials = unit_rows(np.add.reduceat(features, cuts)), np.arange(len(cuts)), []
    if len(cuts) > _MOST_CLUSTERED / 4:  # by length, so that many brief cuts do not take the parts
        generator = np.random.default_rng(seed)
        rows = np.unique(generator.choice(rows, _MOST_CLUSTERED, p=lengths / lengths.sum()))
    for parts in _PARTS if len(features) < _MANY_STEPS else _PARTS[:1]:
        members = one_hot(ward_parts(points[rows], parts + (count or 0)))
        centres = members.T @ points[rows] / members.sum(axis=0)[:, None]
        states = (points @ centres.T - np.square(centres).sum(axis=1) / 2).argmax(axis=1)
        trials.append(_join_and_relabel(features, states.repeat(lengths), ridges, bounds, count))
    return max(trials, key=lambda one: sum(_agreement(one[0], other[0]) for other in trials))


def _agreement(first: Array, second: Array) -> float:
    """The Fowlkes-Mallows index of two clusterings."""
    table = (one_hot(first).T @ one_hot(second)).astype(np.float64)
    sizes = np.linalg.norm(table.sum(axis=0)) * np.linalg.norm(table.sum(axis=1))
    return float(np.square(table).sum() / sizes)


def _join_and_relabel(
    features: Array, states: Array, ridges: "_HeldOutRidges", bounds: Array, count: int | None
) -> tuple[Array, Array]:
    """Join states and relabel the steps in turn, until ``count`` are left or none is confused."""
    states, is_settled = renumbered(states), False
    while True:
        members = one_hot(states)
        scores, sizes = ridges.predict(members), members.sum(axis=0)
        confusion, sums = members.T @ scores, members.T @ features
        if is_settled:
            return states, (confusion.diagonal() / sizes).clip(0, 1)
        fewest = max(count or 1, len(sizes) - _JOINS_A_ROUND)
        closeness = partial(_closeness, confusion, sums @ sums.T, sizes)
        joined = join_closest(len(sizes), closeness, -np.inf if count else _JOIN, fewest)
        is_settled, joining = joined.max() + 1 == len(sizes), one_hot(joined)
        scores, members, sums = scores @ joining, members @ joining, joining.T @ sums
        # No other recording can give a rare state back its steps, so it keeps them.
        is_kept = members[:, _are_rare(scores, members, sums, ridges)].any(axis=1)
        scores[is_kept] = members[is_kept]
        likely = log_probabilities(scores, balance(members.mean(axis=0)))
        states = renumbered(np.concatenate([smoothed(likely[a:b]) for a, b in pairwise(bounds)]))
        if count and states.max() + 1 < count:
            states = members.argmax(axis=1)


def diffuse_states(features: Array, members: Array, scores: Array) -> Array:
    """Which states are the moving about between actions: loose, and hard to tell from each other.

    A state's coherence is the share of its steps' variance that its mean explains.
    """
    sizes = members.sum(axis=0)
    energies = np.square(features).sum(axis=1) @ members
    coherence = np.square(members.T @ features).sum(axis=1) / (sizes * energies).clip(1e-12)
    certainty = (np.exp(log_probabilities(scores, balance(sizes / sizes.sum()))) * members).sum(0)
    tight = np.quantile(coherence, 0.75)
    return (tight > _TIGHT) & (coherence < _LOOSE * tight) & (certainty < _UNSURE * sizes)


def balance(shares: Array) -> Array:
    """Factors on the scores of states that have these shares of the steps."""
    return (shares * len(shares)) ** -_BALANCE


def log_probabilities(scores: Array, factors: Array) -> Array:
    """From a ridge's ``(steps, states)`` scores and the states' ``balance``."""
    return np.log(softmax(_SHARPNESS * factors * scores, axis=1) + _LEAST_PROBABILITY)


def smoothed(likely: Array) -> Array:
    """The best path through ``log_probabilities``, when every change of state has a cost."""
    return viterbi(likely, _CHANGE_COST * (1 - np.eye(likely.shape[1])))


def _closeness(confusion: Array, products: Array, sizes: Array, members: Array) -> Array:
    """How much states score on each other's steps against their own, and their means' cosine."""
    scores = members.T @ confusion @ members / (sizes @ members)[:, None]
    own = scores.diagonal().clip(1e-3)
    confused = ((scores + scores.T) / (own[:, None] + own)).clip(0, 1)
    products = members.T @ products @ members
    norms = np.sqrt(products.diagonal()).clip(1e-12)
    cosines = products / norms / norms[:, None]
    # A state that does not recur belongs to any state that it resembles.
    resembles = (cosines > _DISTINCT) | (np.minimum(scores, scores.T) > _MUTUAL)
    confused = np.where(np.minimum.outer(own, own) < _STABLE, resembles, confused)
    return (1 - _COSINE_WEIGHT) * confused + _COSINE_WEIGHT * cosines


def _are_rare(scores: Array, members: Array, sums: Array, ridges: "_HeldOutRidges") -> Array:
    """The states that no other recording has, but that are unlike the rest and can be learned."""
    sizes, means = members.sum(axis=0), unit_rows(sums)
    is_unstable = (members * scores).sum(axis=0) < _STABLE * sizes
    is_distinct = (means @ means.T - np.eye(len(means))).max(axis=1) <= _DISTINCT
    return is_unstable & is_distinct & (ridges.own_scores(sums) > _LEARNED * sizes)


class _HeldOutRidges:
    """Ridge regression that leaves out one fold at a time.

    Only the targets change from round to round, so each fold's system is factorised once.
    """

    def __init__(self, features: Array, folds: Array) -> None:
        self._rows = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
        self._blocks = [np.c_[features[some], np.ones(len(some), "f4")] for some in self._rows]
        grams = [(block.T @ block).astype(np.float64) for block in self._blocks]
        total = np.sum(grams, axis=0)
        ridge = np.full(len(total), PENALTY * total.diagonal()[:-1].mean() + 1e-9)
        ridge[-1] = 1e-3  # the intercept is all but free
        total += np.diag(ridge)
        self._factors = [cho_factor(total - gram) for gram in grams]
        self._whole = cho_factor(total[:-1, :-1])

    def predict(self, targets: Array) -> Array:
        """Each step's ``(steps, outputs)`` targets, as the other folds predict them."""
        pairs = list(zip(self._blocks, self._rows, strict=True))
        moments = [block.T @ targets[rows] for block, rows in pairs]
        overall, predicted = np.sum(moments, axis=0), np.empty_like(targets)
        for (block, rows), factor, own in zip(pairs, self._factors, moments, strict=True):
            predicted[rows] = block @ cho_solve(factor, overall - own).astype(np.float32)
        return predicted

    def own_scores(self, sums: Array) -> Array:
        """Each state's total score on its own steps with no fold left out, from their sum."""
        return (sums.T * cho_solve(self._whole, sums.T)).sum(axis=0)
