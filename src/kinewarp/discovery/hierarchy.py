"""The hierarchy of groups: Ward's method splits too finely, and the closest parts are joined."""

from collections.abc import Callable

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from kinewarp.core.typing import Array
from kinewarp.learn.similarity import unit_rows


def ward_parts(points: Array, count: int) -> Array:
    """A part number for each of ``(items, width)``: exactly ``count`` parts, by their direction."""
    if len(points) <= count:
        return np.arange(len(points))
    tree = linkage(unit_rows(points), "ward")
    tree[:, 2] = np.arange(1, len(points))  # no ties, so that the cut gives exactly the count
    return fcluster(tree, len(points) - count, "distance") - 1


def join_closest(
    parts: int, closeness: Callable[[Array], Array], least: float, fewest: int = 1
) -> Array:
    """Agglomerative clustering: a group number for each of some parts.

    The closest two groups are joined until none are ``least`` close, or ``fewest`` are left.
    ``closeness`` takes ``(parts, groups)`` memberships and gives a ``(groups, groups)`` matrix.
    """
    groups = np.arange(parts)
    while groups.max() + 1 > fewest:
        close = closeness(one_hot(groups))
        np.fill_diagonal(close, -np.inf)
        first, second = np.unravel_index(close.argmax(), close.shape)
        if close[first, second] < least:
            break
        groups = renumbered(np.where(groups == second, first, groups))
    return groups


def one_hot(groups: Array) -> Array:
    """``(items, groups)`` float32 memberships."""
    return np.eye(groups.max() + 1, dtype=np.float32)[groups]


def renumbered(groups: Array) -> Array:
    """The same groups, numbered from 0 without gaps."""
    return np.unique(groups, return_inverse=True)[1]
