"""Jardim et al.'s grouping: k-means on joint features and, as they proposed, DTW."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from kinewarp.core.typing import Array
from kinewarp.learn.recogniser import Batch
from kinewarp.papers.neighbour_methods import DTW, Centres

_MOST_GROUPS = 20  # tried where the number is not given
_STARTS = 10  # random restarts of k-means


def paper_groups(batch: Batch, method: Centres | DTW, count: int | None, seed: int) -> Array:
    """A group number for each clip. With no ``count``, the silhouette picks one."""
    distances, points = method.distances(batch)

    def cluster(k: int) -> Array:
        if points is None:
            return _medoid_groups(distances, k, np.random.default_rng(seed))
        return KMeans(k, n_init=_STARTS, tol=0, random_state=seed).fit_predict(points)

    if count is not None:
        return cluster(count)
    np.fill_diagonal(distances, 0)
    trials = [cluster(k) for k in range(2, min(_MOST_GROUPS, len(distances) - 1) + 1)]
    return max(
        (groups for groups in trials if groups.any()),
        key=lambda groups: silhouette_score(distances, groups, metric="precomputed"),
        default=np.zeros(len(distances), int),
    )


def _medoid_groups(distances: Array, count: int, random: np.random.Generator) -> Array:
    """k-medoids, since DTW has no mean. The best of several starts."""
    trials = []
    for _ in range(5 * _STARTS):
        medoids = random.permutation(len(distances))[:count]
        for _ in range(100):
            groups = distances[:, medoids].argmin(axis=1)
            groups[medoids] = np.arange(count)
            members = groups[:, None] == np.arange(count)
            moved = np.where(members, distances @ members, np.inf).argmin(axis=0)
            if (moved == medoids).all():
                break
            medoids = moved
        trials.append((distances[:, medoids].min(axis=1).sum(), groups))
    return min(trials, key=lambda trial: trial[0])[1]
