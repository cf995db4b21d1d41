"""The points of a table: columns that are the x, y and z of one position."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from kinewarp.core.roles import Role
from kinewarp.core.table.columns import Column, Table
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import is_position, joint_name, split_axis


@dataclass(frozen=True)
class Point:
    """The columns of a position's x, y and perhaps z. ``name`` is free of spelling."""

    name: str
    axes: list[Column]


def points_of(table: Table) -> list[Point]:
    """The table's points, in the order of their columns. A name that comes again is a new point."""
    found: list[tuple[str, dict[str, Column]]] = []
    latest: dict[str, dict[str, Column]] = {}
    for column in table.having(Role.CHANNEL):
        name, axis = _coordinate(column.name)
        if axis:
            if name not in latest or axis in latest[name]:
                latest[name] = {}
                found.append((name, latest[name]))
            latest[name][axis] = column
    return [
        Point(name, [axes[axis] for axis in sorted(axes)])
        for name, axes in found
        if "x" in axes and "y" in axes
    ]


def positions(points: list[Point]) -> Array:
    """``(rows, points, dimensions)``, in the dimensions that all have."""
    dimensions = min(len(point.axes) for point in points)
    columns = [axis.values for point in points for axis in point.axes[:dimensions]]
    return np.stack(columns, axis=1, dtype=float).reshape(-1, len(points), dimensions)


@lru_cache(maxsize=4096)
def _coordinate(name: str) -> tuple[str, str]:
    """The joint and the axis that a name gives; no axis if it is not a position's."""
    words, axis = split_axis(name)
    return (joint_name(words), axis) if axis and (not words or is_position(name)) else ("", "")
