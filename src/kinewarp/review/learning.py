"""From a few confirmed segments and many draft labels, to better labels and the next question."""

from dataclasses import dataclass

import numpy as np

from kinewarp.core.typing import Array

_DRAFT_WEIGHT = 0.25  # of all a group's draft labels together, against 1 for a confirmed segment
_MOST_DRAFT_WEIGHT = 0.02
_RIDGE = 0.05
_MOST_COMPARED = 512
_MARGIN_FLOOR = 0.1


@dataclass(frozen=True)
class Lesson:
    """For each row: its class, the class that came second, and figures from 0 to about 1."""

    classes: Array
    rivals: Array
    scores: Array
    sureness: Array
    """Low where two classes are close, or where nothing nearby has been confirmed."""
    typicality: Array


def learn(vectors: Array, crowding: Array, drafts: Array, confirmed: Array) -> Lesson:
    """Weighted ridge regression on one-hot classes, in time linear in the rows.

    Args:
        drafts: Each row's class from 0, with none left out; or -1 where it has none.
        confirmed: Which of those a person vouched for. Until there is one, drafts stand.
    """
    count = drafts.max() + 1
    targets = (drafts[:, None] == np.arange(count)).astype(np.float32)
    # A class that nobody has vouched for is held in place by its most typical member.
    typical = np.where(targets, vectors @ _centres(vectors, targets).T, -np.inf).argmax(axis=0)
    trusted = confirmed.copy()
    trusted[typical[~targets[confirmed].any(axis=0)]] = True
    each = (_DRAFT_WEIGHT / targets.sum(axis=0)).clip(max=_MOST_DRAFT_WEIGHT)
    decisions = _ridge(vectors, targets, np.where(trusted, 1, targets @ each))

    stays = trusted if confirmed.any() else drafts >= 0
    classes = np.where(stays, drafts, decisions.argmax(axis=1))
    rows, members = np.arange(len(classes)), np.eye(count, dtype=np.float32)[classes]
    others = np.where(members, -np.inf, decisions)
    margin = (decisions[rows, classes] - others.max(axis=1)).clip(-1, 1)
    known = vectors[trusted][:: trusted.sum() // _MOST_COMPARED + 1]
    familiarity = (vectors @ known.T).max(axis=1).clip(0.01) / crowding.clip(0.01)
    typicality = (vectors @ _centres(vectors, members).T)[rows, classes].clip(0, 1)
    scores = np.sqrt(decisions[rows, classes].clip(0, 1) * typicality)
    sureness = (margin + _MARGIN_FLOOR) * familiarity
    return Lesson(classes, others.argmax(axis=1), scores, sureness, typicality)


def _centres(vectors: Array, members: Array) -> Array:
    sums = members.T @ vectors
    return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-12)


def _ridge(vectors: Array, targets: Array, weights: Array) -> Array:
    weights = weights.astype(np.float32)
    offsets = weights @ targets / weights.sum()
    centred = vectors - weights @ vectors / weights.sum()
    weighted = centred.T * weights
    normal = (weighted @ centred).astype(np.float64) + _RIDGE * np.eye(vectors.shape[1])
    solution = np.linalg.solve(normal, weighted @ (targets - offsets))
    return centred @ solution.astype(np.float32) + offsets
