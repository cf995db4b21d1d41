"""Choosing among several people or animals, and following each from frame to frame."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from kinewarp.core.errors import KinewarpError, counted, some_of
from kinewarp.core.table.columns import LARGEST_CELL
from kinewarp.core.typing import Array

MOST_BODIES = 200
"""In one frame."""

# Distances are in body lengths. A body is looked for further away, the longer it has been lost.
_REACH, _REACH_PER_FRAME = 0.5, 0.03
_PENALTY = 0.2  # body lengths added to the distance of a lost or partly seen body
_LONGEST_WAIT = 30
"""Frames between the end of an id and a new one for the same body."""

# An individual is lasting when it is seen for this share of the time of the most seen one. A name
# was given on purpose, and may enter late; a bare number may be a tracker's id for a passer-by.
_LASTING_NAMED, _LASTING_NUMBERED = 0.1, 0.5
_SLEAP_TRACK = re.compile(r"track_?\d+")


def choose_body(
    names: Sequence[str], seen: Sequence[float] | Array, wanted: str | None, source: object
) -> tuple[int, list[str]]:
    """Which of some named bodies to follow, and a note that says so if there are several.

    ``seen`` is how much of each was tracked. ``wanted`` is a name or a number from 1. Without
    one, it is the first body that is seen nearly as much as any, so that like files agree.

    >>> choose_body(["ann", "bo"], [100, 98], "2", "take.csv")
    (1, ['followed body bo, of 2: ann, bo; --body chooses another'])
    """
    folded = [name.casefold() for name in names]
    asked = "" if wanted is None else str(wanted).strip()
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


def choose_bodies(
    names: Sequence[str], seen: Sequence[float] | Array, wanted: str | None, source: object
) -> tuple[list[int], list[str]]:
    """Which of some named bodies to keep, and notes: the lasting ones, unless ``wanted`` says.

    ``seen`` is the number of frames that show each.

    >>> choose_bodies(["ann", "bo", "ghost"], [100, 60, 2], None, "take.csv")[0]
    [0, 1]
    """
    if wanted not in (None, "all"):
        index, notes = choose_body(names, seen, wanted, source)
        return [index], notes
    shares = [_LASTING_NUMBERED if name.isdigit() else _LASTING_NAMED for name in names]
    lasting = (np.asarray(seen) >= np.max(seen) * np.array(shares)) | (wanted == "all")
    kept, brief = (np.array(names)[mask].tolist() for mask in (lasting, ~lasting))
    notes = [f"read the bodies {some_of(kept, 12)}; --body picks one"] * (len(kept) > 1)
    notes += [f"left out, as seen only briefly: {some_of(brief)}; --body picks one"] * bool(brief)
    return np.flatnonzero(lasting).tolist(), notes


def follow_bodies(
    points: Array,
    frames: Array,
    ids: Sequence[object] | Array | None,
    wanted: str | None,
    source: object,
) -> tuple[dict[str, Array], list[str]]:
    """The rows of each body to keep, in frame order and at most one a frame, and notes.

    Args:
        points: ``(rows, joints, dimensions)``: one body in one frame on each row, NaN if unseen.
        frames: Each row's frame number or time, in any order.
        ids: Each row's body, if the source says. Ids that repeat within a frame, as OpenPose's -1
            does, are ignored: bodies are then told by continuity, and the most prominent is kept.
        wanted: The user's choice: an id, a number from 1, or ``all``.
    """
    points = np.where(np.all(np.abs(points) < LARGEST_CELL, axis=2, keepdims=True), points, np.nan)
    rows = np.flatnonzero(np.any(np.isfinite(points[..., 0]), axis=1))
    rows = rows[np.argsort(np.asarray(frames)[rows], kind="stable")]
    row_frames = np.unique(np.asarray(frames)[rows], return_inverse=True)[1]
    if not len(rows):
        return {"": rows}, []
    alone = row_frames[-1] + 1 == len(rows)
    if ids is not None:
        names, bodies = _in_source_order(np.asarray(ids), rows)
        if len(np.unique(row_frames * len(names) + bodies)) == len(rows):
            if alone and len(names) > 1 and wanted is None:  # a tracker that lost its one person
                return {names[0]: rows}, [
                    f"bodies {some_of(names)} never appear together, and are read as one; "
                    "--body chooses one of them"
                ]
            found, notes = _by_id(points[rows], row_frames, bodies, names, wanted, source)
            return {name: rows[mask] for name, mask in found.items()}, notes
    if np.bincount(row_frames).max() > MOST_BODIES:
        raise KinewarpError(
            f"{source}: has more than {MOST_BODIES} bodies in one frame. Save those that matter."
        )
    bodies = np.zeros(len(rows), int) if alone else link_bodies(points[rows], row_frames)
    found, notes = _by_prominence(points[rows], bodies, wanted, source)
    return {name: rows[mask] for name, mask in found.items()}, notes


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


def _in_source_order(ids: Array, rows: Array) -> tuple[list[str], Array]:
    """The distinct ids of some rows in order of appearance, and each row's index among them."""
    ids = ids.astype(str) if ids.dtype.kind == "O" else ids
    distinct, bodies = np.unique(ids[rows], return_inverse=True)
    order = np.argsort(np.unique(bodies[np.argsort(rows)], return_index=True)[1])
    names = [str(name).removesuffix(".0") for name in distinct[order].tolist()]
    return names, np.argsort(order)[bodies]


def _by_id(
    points: Array,
    frames: Array,
    bodies: Array,
    names: list[str],
    wanted: str | None,
    source: object,
) -> tuple[dict[str, Array], list[str]]:
    """A mask of rows for each body to keep. A body that got a new id keeps its first."""
    first_ids = _first_ids(points, frames, bodies, all(map(_SLEAP_TRACK.fullmatch, names)))
    bodies = first_ids[bodies]
    choices = np.arange(len(names)) if wanted in names else np.unique(first_ids)
    seen = np.bincount(bodies, minlength=len(names))[choices]
    indices, notes = choose_bodies([names[choice] for choice in choices], seen, wanted, source)
    kept = first_ids[choices[indices]]
    for body in kept:
        if later := [names[each] for each in np.flatnonzero(first_ids == body) if each != body]:
            notes.append(f"the tracker lost {names[body]}, which goes on as {some_of(later)}")
    return {names[body]: bodies == body for body in kept}, notes


def _first_ids(points: Array, frames: Array, bodies: Array, is_enclosed: bool) -> Array:
    """For each id, the id under which its body first appeared.

    A new id continues the nearest body that has ended, if that was close by and a moment ago.
    In an enclosure nobody new can enter, so any distance and wait will do.
    """
    firsts = np.unique(bodies, return_index=True)[1]
    lasts = len(bodies) - 1 - np.unique(bodies[::-1], return_index=True)[1]
    starts, ends = (np.nanmean(points[rows], axis=1) for rows in (firsts, lasts))
    reach = _REACH * _sizes(points[lasts])
    first_ids, is_continued = np.arange(len(firsts)), np.zeros(len(firsts), bool)
    for body in np.argsort(firsts):
        waits = frames[firsts[body]] - frames[lasts]
        apart = np.linalg.norm(starts[body] - ends, axis=1)
        is_close = is_enclosed | ((waits <= _LONGEST_WAIT) & (apart <= reach))
        if len(ended := np.flatnonzero((waits > 0) & is_close & ~is_continued)):
            before = ended[apart[ended].argmin()]
            first_ids[body], is_continued[before] = first_ids[before], True
    return first_ids


def _sizes(points: Array) -> Array:
    return (np.nanmax(points, axis=1) - np.nanmin(points, axis=1)).max(axis=1)


def _by_prominence(
    points: Array, bodies: Array, wanted: str | None, source: object
) -> tuple[dict[str, Array], list[str]]:
    """A mask of rows for the body that is largest for longest, or for the one asked for."""
    prominence = np.bincount(bodies, _sizes(points) * np.isfinite(points).mean(axis=(1, 2)))
    order = np.argsort(-prominence, kind="stable")
    numbers = [str(number + 1) for number in range(len(order))]
    if wanted == "all":  # continuity leaves many fragments, so only the lasting ones
        kept, notes = choose_bodies(numbers, np.bincount(bodies)[order], None, source)
        return {numbers[index]: bodies == order[index] for index in kept}, notes
    index, notes = choose_body(numbers, prominence[order], wanted, source)
    if notes:
        descriptions = [
            f"{number} ({counted(len(own), 'frame')}, near x = {np.nanmedian(own):.4g})"
            for number, body in zip(numbers[:6], order, strict=False)
            for own in [points[bodies == body, :, 0]]
        ]
        choices = f"of {len(order)} told apart by continuity: {some_of(descriptions + numbers[6:])}"
        notes = [f"followed body {numbers[index]}, {choices}; --body chooses another"]
    return {numbers[index]: bodies == order[index]}, notes
