"""Finding and bridging missing values."""

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array

LONGEST_BRIDGE_SECONDS = 1.0
"""A longer loss of the whole body breaks a recording."""


def may_have_gaps(values: Array, layout: Layout) -> bool:
    """A quick test that never misses a gap."""
    return not (np.isfinite(values).all() and values[:, : layout.body_width].all())


def find_gaps(values: Array, layout: Layout) -> Array:
    """Which values are missing: not finite, or a tracker's zeros.

    A joint is missing whole or not at all. At the exact origin it counts as lost when the whole
    skeleton is there, or when it is not the root and is sometimes elsewhere.
    """
    gaps = ~np.isfinite(values)
    if layout.joints:
        width, step = layout.body_width, layout.dimensions
        lost = np.logical_or.reduce([gaps[:, axis:width:step] for axis in range(step)])
        zero = np.logical_and.reduce([values[:, axis:width:step] == 0 for axis in range(step)])
        empty = (zero | lost).all(axis=1, keepdims=True)
        lives_at_origin = (zero | empty).all(axis=0) | (layout.root == 1)
        gaps[:, :width] = (lost | empty | (zero & ~lives_at_origin)).repeat(step, axis=1)
    return gaps


def gaps_of(recording: Recording) -> Array:
    return find_gaps(recording.layout.arrange(recording.values), recording.layout)


def lost_frames(gaps: Array, layout: Layout) -> Array:
    """The frames without any joint or, where there is no skeleton, without any value."""
    return np.asarray(gaps[:, : layout.body_width or None].all(axis=1))


def missing_share(recording: Recording) -> tuple[float, int]:
    """The share of a recording's values that are missing, and how many frames are lost whole."""
    gaps = gaps_of(recording)
    return float(gaps.mean()), int(lost_frames(gaps, recording.layout).sum())


def bridge(values: Array, layout: Layout) -> Array:
    """Fill gaps by straight lines. A channel that is never seen stays NaN.

    Joints are bridged relative to the rest of the body, so a lost hand travels with its owner.
    """
    gaps = find_gaps(values, layout)
    if not gaps.any():
        return values
    filled = np.where(gaps, np.nan, values)
    width = layout.body_width
    carried = np.zeros_like(filled)
    if gaps[:, :width].any():
        points = filled[:, :width].reshape(len(values), -1, layout.dimensions)
        carried[:, :width] = np.tile(_body_track(points), len(layout.joints))
    for column in np.flatnonzero(gaps.any(axis=0) & ~gaps.all(axis=0)):
        absent, seen = np.flatnonzero(gaps[:, column]), np.flatnonzero(~gaps[:, column])
        relative = np.interp(absent, seen, filled[seen, column] - carried[seen, column])
        filled[absent, column] = relative + carried[absent, column]
    return filled


def hold(values: Array, before: Array, before_filled: Array, layout: Layout) -> Array:
    """Fill NaN from the past alone: a missing joint keeps its place on the body.

    ``before`` is the frame that came before ``values``, as it came and as it was filled.
    """
    width = layout.body_width
    carried = np.zeros((len(values) + 1, values.shape[1]), values.dtype)
    if width:
        points = np.vstack([before, values])[:, :width].reshape(len(carried), -1, layout.dimensions)
        carried[:, :width] = np.tile(_body_track(points), len(layout.joints))
    relative = np.vstack([before_filled, values]) - carried
    latest = np.maximum.accumulate(np.arange(len(carried))[:, None] * ~np.isnan(relative))
    held = np.take_along_axis(relative, latest, axis=0) + carried
    return np.where(np.isnan(values), held[1:], values)


def fill_unseen(values: Array, layout: Layout, template: Array) -> Array:
    """Give never-seen channels their place in ``template``, a typical frame.

    The template's skeleton is first scaled, turned and moved onto the joints that were seen.
    """
    unseen = np.isnan(values[0])
    filled = np.where(unseen, template, values)
    width = layout.body_width
    seen = ~(unseen | np.isnan(template))[: width : layout.dimensions or 1]
    if unseen[:width].any() and seen.any():
        points = values[:, :width].reshape(len(values), -1, layout.dimensions)
        pose = template[:width].reshape(-1, layout.dimensions)
        pose = pose - pose[seen].mean(axis=0)
        centre = np.median(points[:, seen], axis=1, keepdims=True)
        target = np.median(points[:, seen] - centre, axis=0)
        left, strengths, right = np.linalg.svd(pose[seen].T @ target)
        left[:, -1] *= np.sign(np.linalg.det(left @ right))  # turn, never mirror
        scale = strengths.sum() / max(np.square(pose[seen]).sum(), 1e-30)
        placed = pose @ left @ right * scale + target.mean(axis=0) + centre
        filled[:, :width] = np.where(np.isnan(points), placed, points).reshape(len(values), -1)
    return filled


def _body_track(points: Array) -> Array:
    """Where the body goes: the summed median step of the joints seen in both frames."""
    steps = np.sort(np.diff(points, axis=0, prepend=points[:1]), axis=1)  # NaN sorts last
    seen = np.isfinite(steps).sum(axis=1, keepdims=True)
    middle = [np.take_along_axis(steps, rank, axis=1) for rank in ((seen - 1) // 2, seen // 2)]
    return np.cumsum(np.nan_to_num(middle[0] + middle[1])[:, 0] / 2, axis=0)
