"""Groups from a matrix of similarities, without being told how many."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from kinewarp.core.typing import Array

_FEW = 15  # up to this many items, a neighbour graph says nothing
_MOST_NEIGHBOURS = 12
_MOST_GROUPS = 60
_PATIENCE = 8
_RESOLUTION = 3.0
_LINK_WEIGHT = 0.7
_LINKS_TRUSTED = 100  # further items, over which the links come to count in full
_JOIN_FEW, _JOIN_MANY = 0.65, 0.6
_STRANGE = 0.5
_FEWEST_STRANGERS = 3
_COPY = 0.999


def group(similarity: Array, count: int | None = None) -> Array:
    """A group number for each item. ``similarity`` has ones on its diagonal.

    Spectral clustering splits the neighbour graph too finely on purpose. Groups that are nearly as
    like each other as they are like themselves are then joined again. Copies share a group.
    """
    distinct = _distinct(similarity)
    groups = _grouped(similarity[np.ix_(distinct, distinct)], count)
    return groups[similarity[:, distinct].argmax(axis=1)]


def _grouped(similarity: Array, count: int | None) -> Array:
    items = len(similarity)
    if items <= _FEW:
        return _joined(np.arange(items), similarity, np.zeros_like(similarity), count)
    graph = _neighbour_graph(similarity)
    degrees = np.sqrt(graph.sum(axis=1))
    directions = np.linalg.eigh(graph / degrees / degrees[:, None])[1][:, ::-1]
    best, best_quality, best_count = np.zeros(items, int), -np.inf, 0
    for tried in range(2, min(_MOST_GROUPS, items // 2) + 1):
        groups = _clustered(directions[:, :tried])
        if (quality := _modularity(groups, graph)) > best_quality:
            best, best_quality, best_count = groups, quality, tried
        elif tried > best_count + _PATIENCE:
            break
    if count is not None and count > best_count:
        best = _clustered(directions[:, :count])
    return _joined(_without_strangers(best, similarity), similarity, graph, count)


def distinct_count(similarity: Array) -> int:
    return len(_distinct(similarity))


def _distinct(similarity: Array) -> Array:
    """The items that are not copies of an earlier one, perhaps moved or in other units."""
    return np.flatnonzero(~np.tril(similarity > _COPY, -1).any(axis=1))


def _neighbour_graph(similarity: Array) -> Array:
    items = len(similarity)
    neighbours = min(_MOST_NEIGHBOURS, round(0.8 * np.sqrt(items)))
    nearest = np.argsort(2 * np.eye(items) - similarity, axis=1, kind="stable")[:, :neighbours]
    graph = np.zeros((items, items))
    np.put_along_axis(graph, nearest, 0.5, axis=1)
    # Faint links between all pairs order the eigenvectors of a graph that falls apart.
    return (graph + graph.T + 0.01 * neighbours / items) * similarity.clip(1e-6)


def _clustered(points: Array) -> Array:
    """k-means on the unit sphere, as many groups as axes, from a start that needs no seed."""
    count = points.shape[1]
    points = points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12)
    tree = linkage(points, "ward")
    tree[:, 2] = np.arange(1, len(points))  # no ties, so that the cut gives exactly the count
    groups = fcluster(tree, len(points) - count, "distance") - 1
    for _ in range(30):
        members = np.eye(count)[groups]
        centres = members.T @ points / members.sum(axis=0)[:, None]
        moved = (points @ centres.T - 0.5 * np.square(centres).sum(axis=1)).argmax(axis=1)
        if (moved == groups).all() or len(set(moved)) < count:
            break
        groups = moved
    return groups


def _modularity(groups: Array, graph: Array) -> float:
    members = np.eye(groups.max() + 1)[groups]
    shares = members.T @ graph @ members / graph.sum()
    return float(shares.trace() - _RESOLUTION * np.square(shares.sum(axis=0)).sum())


def _without_strangers(groups: Array, similarity: Array) -> Array:
    """Give their own group to a few like items that are unlike the rest of theirs.

    A rare action has fewer members than each has neighbours, so the graph cannot set it apart.
    """
    groups = groups.copy()
    for number in range(groups.max() + 1):
        rows = np.flatnonzero(groups == number)
        if len(rows) < 2 * _FEWEST_STRANGERS:
            continue
        within = similarity[np.ix_(rows, rows)]
        usual = np.median(_closest(within, _FEWEST_STRANGERS - 1))
        tree = linkage(squareform(1 - within, checks=False), "average")
        parts = fcluster(tree, 1 - _STRANGE * usual, "distance")
        sizes = np.bincount(parts)
        for part in np.argsort(-sizes, kind="stable")[1 : (sizes >= _FEWEST_STRANGERS).sum()]:
            groups[rows[parts == part]] = groups.max() + 1
    return groups


def _closest(similarity: Array, count: int) -> Array:
    """Each item's mean similarity to its ``count`` nearest others."""
    return np.sort(similarity - np.eye(len(similarity)), axis=1)[:, -count:].mean(axis=1)


def _joined(groups: Array, similarity: Array, graph: Array, count: int | None) -> Array:
    """Join the closest pair until ``count`` are left or, with no count, none is close enough."""
    items = len(groups)
    # Among very few items there may be no repeats, so near neighbours prove little.
    least = 0.24 + 0.05 * max(0, 9 - items) if items <= _FEW else 0.02
    near = _closest(similarity, max(1, round(0.3 * np.sqrt(items)))).clip(least)
    trust = np.sqrt(np.clip((items - _FEW) / _LINKS_TRUSTED, 0, 1))
    enough = _JOIN_FEW + trust * (_JOIN_MANY - _JOIN_FEW)
    while groups.max() + 1 > (count or 1):
        members = np.eye(groups.max() + 1)[groups]
        sizes = members.sum(axis=0)
        sums = members.T @ similarity @ members
        # Cohesion falls as groups are joined, which invites more joins; nearness does not.
        nearness = near @ members / sizes
        cohesion = (sums.diagonal() - sizes + 2 * nearness) / (sizes * (sizes - 1) + 2)
        scale = (cohesion * nearness) ** 0.25
        links = members.T @ graph @ members
        volumes = links.sum(axis=0).clip(1e-12)
        closeness = sums / np.outer(sizes * scale, sizes * scale)
        closeness += _LINK_WEIGHT * trust * links / np.minimum.outer(volumes, volumes)
        np.fill_diagonal(closeness, -np.inf)
        first, second = np.unravel_index(closeness.argmax(), closeness.shape)
        if count is None and closeness[first, second] < enough:
            break
        groups = np.unique(np.where(groups == second, first, groups), return_inverse=True)[1]
    return groups
