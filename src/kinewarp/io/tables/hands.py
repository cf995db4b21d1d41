"""Assigning a side to hands that come without one, as MediaPipe's often do."""

from dataclasses import replace

import numpy as np

from kinewarp.core.errors import counted
from kinewarp.core.table.columns import Table, empty_columns
from kinewarp.core.table.points import Point, points_of, positions
from kinewarp.core.typing import Array
from kinewarp.io.rigs import HAND

UNKNOWN = -1  # a side, beside 0 and 1

_FADING = 0.03  # hand lengths added to a distance for each frame between two sightings


def short_widths(names: list[str]) -> set[int]:
    """Where a row of landmarks may end early: with nothing found, or after one hand of two."""
    points = points_of(Table("", empty_columns(names)))
    if len(points) < len(HAND) / 2:
        return set()
    firsts = [points[0], points[len(HAND)]] if len(points) == 2 * len(HAND) else points[:1]
    return {min(axis.number for axis in point.axes) - 1 for point in firsts} - {0}


def with_lone_hands_placed(table: Table) -> Table:
    """Where a lone hand always fills the first hand's columns, move it to the side it continues."""
    points = points_of(table)
    first, second = points[: len(HAND)], points[len(HAND) :]
    if len(second) != len(HAND) or not _are_hands(first, second):
        return table
    hands = positions(points).reshape(len(table), 2, len(HAND), -1)
    seen = np.asarray(np.nan_to_num(hands).any(axis=(2, 3)))
    if (seen[:, 1] & ~seen[:, 0]).any() or not _shifts_to_first_columns(hands, seen):
        return table
    frames, slots = np.nonzero(seen)
    sides = sides_by_continuity(hands[seen], frames, np.where(seen[frames, 1], slots, UNKNOWN))
    moved = np.isin(np.arange(len(table)), frames[sides != slots])
    changes = {}
    for one, other in zip(first, second, strict=True):
        for a, b in zip(one.axes, other.axes, strict=True):
            changes[a] = replace(a, values=np.where(moved, b.values, a.values))
            changes[b] = replace(b, values=np.where(moved, a.values, b.values))
    lone = counted(int((seen[:, 0] & ~seen[:, 1]).sum()), "frame")
    note = f"a lone hand in {lone} has no side, and was given one by continuity"
    return table.with_replaced(changes, note) if moved.any() else table


def sides_by_continuity(hands: Array, frames: Array, sides: Array) -> Array:
    """Give each ``UNKNOWN`` the side, 0 or 1, whose nearest sighting in time it most resembles.

    ``hands`` is ``(rows, landmarks, dimensions)``, and ``frames`` never falls.
    """
    sides = sides.copy()
    stated = [np.flatnonzero(sides == side) for side in (0, 1)]
    extents = np.fmax.reduce(hands, axis=1) - np.fmin.reduce(hands, axis=1)
    size = np.median(np.nan_to_num(extents).max(axis=1)) or 1.0
    latest: list[list[int]] = [[], []]
    for row in range(len(hands)):
        if sides[row] == UNKNOWN:
            costs = []
            for side in (0, 1):
                near = [*latest[side], *stated[side][np.searchsorted(stated[side], row) :][:1]]
                apart = np.abs(frames[near] - frames[row])
                steps = np.linalg.norm(hands[near] - hands[row], axis=2)
                distances = np.nansum(steps, axis=1) / np.isfinite(steps).sum(axis=1).clip(1)
                cost = np.min(distances / size + _FADING * apart, initial=1e9)
                costs.append(cost if apart.all() else np.inf)  # that side is taken in this frame
            sides[row] = np.argmin(costs)
        latest[sides[row]] = [row]
    return sides


def _shifts_to_first_columns(hands: Array, seen: Array) -> bool:
    """Whether the second hand turns up in the first's columns from one frame to the next."""
    pairs, is_lone = np.flatnonzero(seen.all(axis=1)), seen[:, 0] & ~seen[:, 1]
    for step in (-1, 1):
        beside = (pairs + step).clip(0, len(hands) - 1)
        distances = np.nansum(np.abs(hands[pairs] - hands[beside, :1]), axis=(2, 3))
        if (is_lone[beside] & (distances[:, 1] < distances[:, 0] / 2)).any():
            return True
    return False


def _are_hands(first: list[Point], second: list[Point]) -> bool:
    sides = [{point.name.partition("_")[0] for point in hand} for hand in (first, second)]
    is_alike = len({len(point.axes) for point in first + second}) == 1
    return is_alike and sides in ([{"left"}, {"right"}], [{"right"}, {"left"}])
