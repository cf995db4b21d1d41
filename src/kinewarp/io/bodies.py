"""Following one of several people or animals."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from kinewarp.core.errors import KinewarpError, counted, some_of
from kinewarp.core.typing import Array

MOST_BODIES = 200
"""In one frame."""

# Distances are in body lengths. A body is looked for further away, the longer it has been lost.
_REACH, _REACH_PER_FRAME = 0.5, 0.03
_PENALTY = 0.2
_LONGEST_WAIT = 30
"""Frames between the end of an id and a new one for the same body."""


def choose_body(
    names: Sequence[str], seen: Sequence[float] | Array, wish: str | None, source: object
) -> tuple[int, list[str]]:
    """Which of some named bodies to follow, and a note that says so if there are several.

    ``seen`` is how much of each was tracked. ``wish`` is a name or else a number from 1. Without
    one, it is the first body that is seen nearly as much as any, so that like files agree.

    >>> choose_body(["ann", "bo"], [100, 98], "2", "take.csv")
    (1, ['followed body bo, of 2: ann, bo; --body chooses another'])
    """
    folded = [name.casefold() for name in names]
    asked = "" if wish is None else str(wish).strip()
    if not asked:
        index = int(np.argmax(np.asarray(seen) >= 0.9 * np.max(seen)))
    elif asked.casefold() in folded:
        index = list(names).index(asked) if asked in names else folded.index(asked.casefold())
    elif asked in map(str, range(1, len(names) + 1)):
        index = int(asked) - 1
    else:
        raise KinewarpError(
            f"{source}: has no body {asked!r}. Give --body one of {some_of(names, 12)}."
        )
    choices = f"of {len(names)}: {some_of(names, 12)}"
    note = f"followed body {names[index]}, {choices}; --body chooses another"
    return index, [note] if len(names) > 1 else []


def follow_body(
    points: Array,
    frames: Array,
    ids: Sequence[object] | Array | None,
    wish: str | None,
    source: object,
) -> tuple[Array, list[str]]:
    """The rows that show one body, in frame order and at most one a frame, and notes.

    Args:
        points: ``(rows, joints, dimensions)``: one body in one frame on each row, NaN if unseen.
        frames: Each row's frame number or time, in any order.
        ids: Each row's body, if the source says. Ids that repeat within a frame, as OpenPose's -1
            does, are ignored: bodies are then told by continuity, and numbered by prominence.
        wish: The user's choice: an id, or a number from 1.
    """
    points = np.where(np.all(np.abs(points) < 1e30, axis=2, keepdims=True), points, np.nan)
    rows = np.flatnonzero(np.any(np.isfinite(points[..., 0]), axis=1))
    rows = rows[np.argsort(np.asarray(frames)[rows], kind="stable")]
    moments = np.unique(np.asarray(frames)[rows], return_inverse=True)[1]
    if not len(rows):
        return rows, []
    alone = moments[-1] + 1 == len(rows)
    if ids is not None:
        texts = np.asarray(ids)[rows].astype(str)
        names, bodies = np.unique(texts, return_inverse=True)
        if len(np.unique(moments * len(names) + bodies)) == len(rows):
            order = bodies[np.argsort(rows)]
            order = order[np.sort(np.unique(order, return_index=True)[1])]  # as in the source
            labels = [name.removesuffix(".0") for name in names[order].tolist()]
            if alone and len(names) > 1 and wish is None:  # a tracker that lost its one person
                return rows, [
                    f"bodies {some_of(labels)} never appear together, and are read as one; "
                    "--body chooses one of them"
                ]
            index, notes = choose_body(labels, np.bincount(bodies)[order], wish, source)
            chain = _successors(points[rows], moments, bodies, order[index])
            if later := [name.removesuffix(".0") for name in names[chain[1:]].tolist()]:
                notes.append(f"the tracker lost it, and it goes on as {some_of(later)}")
            return rows[np.isin(bodies, chain)], notes
    if np.bincount(moments).max() > MOST_BODIES:
        raise KinewarpError(
            f"{source}: has more than {MOST_BODIES} bodies in one frame. Save those that matter."
        )
    bodies = np.zeros(len(rows), int) if alone else link_bodies(points[rows], moments)
    return _by_prominence(points, rows, bodies, wish, source)


def link_bodies(points: Array, frames: Array) -> Array:
    """Number each row's body from 0, by continuity.

    ``frames`` counts frames and never falls, and every row of ``points`` shows some joint.
    """
    from scipy.optimize import linear_sum_assignment

    centres, sizes = np.nanmean(points, axis=1), _sizes(points)
    bodies = np.zeros(len(points), int)
    latest, count = np.zeros(0, int), 0  # the last row of each body that may come back
    for start, stop in pairwise([0, *(np.flatnonzero(np.diff(frames)) + 1), len(frames)]):
        rows = np.arange(start, stop)
        steps = np.linalg.norm(points[rows, None] - points[latest], axis=3)
        shared = np.isfinite(steps).sum(axis=2)
        apart = np.where(
            shared,
            np.nansum(steps, axis=2) / shared.clip(1),
            np.linalg.norm(centres[rows, None] - centres[latest], axis=2),
        ) / np.maximum(sizes[rows, None], sizes[latest]).clip(1e-12)
        lost_for = frames[start] - frames[latest] - 1
        near = apart <= _REACH + _REACH_PER_FRAME * lost_for
        # A whole body of a moment ago is a better match than a fragment or a memory.
        costs = apart + _PENALTY * ((lost_for > 0) + 1 - shared / points.shape[1])
        found, known = linear_sum_assignment(np.where(near, np.minimum(costs, 2), 2.5))
        found, known = found[near[found, known]], known[near[found, known]]
        new = np.delete(rows, found)
        bodies[rows[found]], bodies[new] = bodies[latest[known]], count + np.arange(len(new))
        count += len(new)
        latest = np.concatenate([np.delete(latest, known)[-MOST_BODIES:], rows])
    return bodies


def _successors(points: Array, frames: Array, bodies: Array, body: int) -> list[int]:
    """An id, and the new ids that appear soon after the one before ends, and where it ended."""
    firsts = np.unique(bodies, return_index=True)[1]
    lasts = len(bodies) - 1 - np.unique(bodies[::-1], return_index=True)[1]
    starts, ends = (np.nanmean(points[rows], axis=1) for rows in (firsts, lasts))
    sizes = _sizes(points[lasts])
    chain = [body]
    while True:
        waits = frames[firsts] - frames[lasts[body]]
        apart = np.linalg.norm(starts - ends[body], axis=1)
        apart[(waits <= 0) | (waits > _LONGEST_WAIT)] = np.inf
        if not apart.min() <= _REACH * sizes[body]:
            return chain
        chain.append(body := int(apart.argmin()))


def _sizes(points: Array) -> Array:
    return (np.nanmax(points, axis=1) - np.nanmin(points, axis=1)).max(axis=1)


def _by_prominence(
    points: Array, rows: Array, bodies: Array, wish: str | None, source: object
) -> tuple[Array, list[str]]:
    """Body 1 is the one that is largest for longest: the subject, rather than a passer-by."""
    shown = points[rows]
    prominence = np.bincount(bodies, _sizes(shown) * np.isfinite(shown).mean(axis=(1, 2)))
    order = np.argsort(-prominence, kind="stable")
    numbers = [str(number + 1) for number in range(len(order))]
    index, notes = choose_body(numbers, prominence[order], wish, source)
    if notes:
        places = [
            f"{number} ({counted(len(own), 'frame')}, near x = {np.nanmedian(own):.4g})"
            for number, body in zip(numbers[:6], order, strict=False)
            for own in [shown[bodies == body, :, 0]]
        ]
        choices = f"of {len(order)} told apart by continuity: {some_of(places + numbers[6:])}"
        notes = [f"followed body {numbers[index]}, {choices}; --body chooses another"]
    return rows[bodies == order[index]], notes
