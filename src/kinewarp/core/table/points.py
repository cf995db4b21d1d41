"""The points of a table, and the gaps that their confidences make."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from kinewarp.core.layout import FEWEST_JOINTS
from kinewarp.core.roles import Role
from kinewarp.core.table.columns import Column, Table
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import is_position, joint_name, split_axis, words_of

# DeepLabCut's and MediaPipe's own cut-offs. Heat-map scores run lower. A flag or a level (COCO's
# visibility, Kinect's tracking state) is a gap only at 0.
_LEAST = {"likelihood": 0.6, "visibility": 0.5, "vis": 0.5, "v": 0.5, "presence": 0.5}
_LEAST_SCORE = 0.1
_KIND = re.compile(
    "likelihood|vis(ibility)?|presence|conf(idence)?|score|prob(ability)?|tracked|state|[cpv]"
)
_FILLERS = ("tracking", "level", "is")
_UNTRACKED = ("nottracked", "not tracked", "not_tracked", "none", "false", "0")
_FEWEST_UNRATED = 3


@dataclass(frozen=True)
class Point:
    """The columns of a position's x, y and perhaps z. ``name`` is free of spelling."""

    name: str
    axes: list[Column]


def points_of(table: Table) -> list[Point]:
    """In the order of their columns. A name that comes again is a new point."""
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


def without_unsure(table: Table) -> Table:
    """The table with a gap wherever a tracker doubts a point."""
    points = points_of(table) if table.having(Role.CONFIDENCE) else []
    doubts: dict[int, Array] = {}
    for kind, rated in _ratings(table, points).items():
        if _is_confidence(kind, rated, points):
            for place, doubt in _doubts(kind, rated).items():
                doubts[place] = doubt | doubts.get(place, False)
    changes = {}
    for place, doubt in doubts.items():
        if (doubt & np.isfinite(points[place].axes[0].values)).any():
            for axis in points[place].axes:
                changes[axis] = replace(axis, values=np.where(doubt, np.nan, axis.values))
    return table.swap(changes, *["points of low confidence are gaps"] * bool(changes))


def confidence_notes(dropped: int, points: int, least: float) -> list[str]:
    """A note that ``dropped`` of some points fell below the cut-off, with advice if most did."""
    if 2 * dropped <= points:
        return [f"points with a confidence below {least:g} are gaps"] * bool(dropped)
    return [
        f"{dropped / points:.0%} of the points have a confidence below {least:g}, and are gaps; "
        "--confidence lowers that cut-off"
    ]


@lru_cache(maxsize=4096)
def _coordinate(name: str) -> tuple[str, str]:
    """The joint and the axis that a name gives; no axis if it is not a position's."""
    words, axis = split_axis(name)
    return (joint_name(words), axis) if axis and (not words or is_position(name)) else ("", "")


def _ratings(table: Table, points: list[Point]) -> dict[str, dict[int, Column]]:
    """For each kind of confidence, its column for each point that has one."""
    places = defaultdict(list)
    for place, point in enumerate(points):
        places[point.name].append(place)
    ratings: dict[str, dict[int, Column]] = defaultdict(dict)
    for column in table.having(Role.CONFIDENCE):
        words = words_of(column.name)
        marks = [place for place, word in enumerate(words) if _KIND.fullmatch(word)]
        for mark in reversed(marks):
            rest = [w for w in words[:mark] + words[mark + 1 :] if w not in _FILLERS]
            rated = ratings[words[mark]]
            if free := [place for place in places[joint_name(rest)] if place not in rated]:
                rated[free[0]] = column
                break
    return ratings


def _is_confidence(kind: str, rated: dict[int, Column], points: list[Point]) -> bool:
    """Some names have other uses: a hand's open or closed state, a speed, a sensor's score."""
    if kind == "state":
        return len(rated) >= max(FEWEST_JOINTS, len(points) / 2)
    if kind in ("c", "p", "v") and rated:
        values = np.nan_to_num(
            np.concatenate([_scores(column.opening) for column in rated.values()])
        )
        return bool(
            values.min() >= 0 and (0.8 < values.max() <= 1.1 or np.isin(values, (0, 1, 2)).all())
        )
    return kind in _LEAST or all(points[place].name for place in rated)


def _doubts(kind: str, rated: dict[int, Column]) -> dict[int, Array]:
    scores = {place: _scores(column) for place, column in rated.items()}
    tops = {place: np.fmax.reduce(values) for place, values in scores.items()}
    top = np.fmax.reduce([0, *tops.values()])
    if top > 100 or any((values < -1).any() for values in scores.values()):
        return {}
    # MediaPipe's hands and the trunk in MSR's files are tracked, but always rated 0.
    unrated = {place for place in scores if tops[place] == 0}
    if len(unrated) < min(_FEWEST_UNRATED, len(scores)):
        unrated = set()
    least = _LEAST.get(kind, _LEAST_SCORE) * (100 if top > 10 else 1)
    return {place: values < least for place, values in scores.items() if place not in unrated}


def _scores(column: Column) -> Array:
    if column.is_numeric:
        return column.values
    codes, texts = column.codes
    return np.array([float(text.lower() not in _UNTRACKED) for text in texts])[codes]
