"""What some sample frames say about values that are missing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinewarp.core.layout import Body, Layout, layout_of
from kinewarp.core.typing import Array

SAMPLE_FRAMES = 64
"""Enough to show a typical pose and which points move together."""
_NEIGHBOURS = 7  # poses: the seen joints fix the others only loosely, so take a median


@dataclass(frozen=True)
class Template:
    """A typical frame, and for each joint the others that it keeps its distance from."""

    layout: Layout
    samples: Array
    """``(frames, arranged channels)``, with NaN in the gaps."""

    @cached_property
    def at_origin(self) -> Array:
        """The joints that always lie at the origin, where zeros are therefore no gap."""
        points = self._points(slice(0, self.layout.body_width))
        return (points == 0).all(axis=2).any(axis=0) & ~(np.abs(points) > 0).any(axis=(0, 2))

    @cached_property
    def frame(self) -> Array:
        """Each body in a typical pose, and every other channel at its median, or else zero."""
        frame = _median(self.samples)
        for body in self.layout.bodies:
            frame[body.columns] = _typical_pose(self._points(body.columns)).ravel()
        return np.nan_to_num(frame)

    def pose(self, body: Body) -> Array:
        """A body's ``(joints, dimensions)`` in ``frame``."""
        return self.frame[body.columns].reshape(-1, self.layout.dimensions)

    def completed(self, body: Body, points: Array) -> Array:
        """A whole pose for ``(joints, dimensions)`` with NaN: the median of the nearest poses."""
        poses = self._points(body.columns)
        poses = np.concatenate([self.pose(body)[None], poses[~np.isnan(poses).any(axis=(1, 2))]])
        poses = _aligned(poses, points)
        misfits = np.nansum(np.square(poses - points), axis=(1, 2))
        return _median(poses[np.argsort(misfits, kind="stable")[:_NEIGHBOURS]])

    @cached_property
    def anchors(self) -> dict[Body, Array]:
        """For each body, ``(joints, candidates)``: the other joints, most rigidly linked first."""
        return {body: _by_rigidity(self._points(body.columns)) for body in self.layout.bodies}

    def without(self, dropped: Array) -> "Template":
        """The template of the other channels, given a mask of the arranged ones to drop."""
        if not dropped.any():
            return self
        order = np.array(self.layout.order)
        columns = np.sort(order[~dropped])
        layout = layout_of(tuple(self.layout.channels[column] for column in columns))
        return Template(layout, layout.arrange(self.samples[:, order.argsort()[columns]]))

    def _points(self, columns: slice) -> Array:
        return self.samples[:, columns].reshape(len(self.samples), -1, self.layout.dimensions or 1)


def _aligned(poses: Array, points: Array) -> Array:
    """``(poses, joints, dimensions)`` moved, turned and scaled onto ``points`` (Procrustes).

    Joints that are NaN in ``points`` or in the first pose do not count.
    """
    shared = ~np.isnan(poses[0, :, 0] + points[:, 0])
    if not shared.any():
        return poses - np.nanmean(poses, axis=1, keepdims=True) + np.nanmean(points, axis=0)
    centre = points[shared].mean(axis=0)
    poses = poses - poses[:, shared].mean(axis=1, keepdims=True)
    sizes = np.square(poses[:, shared], dtype=float).sum(axis=(1, 2))
    if sizes.all():
        left, strengths, right = np.linalg.svd(
            poses[:, shared].swapaxes(1, 2) @ (points[shared] - centre)
        )
        left[..., -1] *= np.sign(np.linalg.det(left @ right))[:, None]  # turn, never mirror
        poses = poses @ left @ right * (strengths.sum(axis=1) / sizes)[:, None, None]
    return (poses + centre).astype(np.float32)


def _typical_pose(points: Array) -> Array:
    """The most usual of the most complete poses, with its gaps filled from the others."""
    counts = np.isfinite(points[..., 0]).sum(axis=1)
    if not counts.any():
        return points[0]
    points, counts = points[counts > 0], counts[counts > 0]
    radii = np.linalg.norm(points - np.nanmean(points, axis=1, keepdims=True), axis=2)
    oddness = np.nansum(np.abs(radii - _median(radii)), axis=1)
    pose, *others = points[np.lexsort((oddness, -counts))]
    for other in others:
        if (np.isnan(pose) & ~np.isnan(other)).any():
            pose = np.where(np.isnan(pose), _aligned(other[None], pose)[0], pose)
    return np.where(np.isnan(pose), np.nanmean(pose, axis=0), pose)


def _by_rigidity(points: Array) -> Array:
    """Joints by the variance of their distance; of many, a few at geometrically growing ranks."""
    count = points.shape[1]
    moments = np.zeros((3, count, count))
    for pose in points:
        distances = np.sqrt(sum(np.square(axis[:, None] - axis) for axis in pose.T))
        seen = ~np.isnan(distances)
        distances[~seen] = 0
        moments += seen, distances, np.square(distances)
    mean, square = moments[1:] / moments[0].clip(1)
    # A tenth of the distance counts as spread, so that the nearer of two still joints wins.
    looseness = np.where(moments[0] > 0, square - 0.99 * np.square(mean), np.finfo(float).max)
    np.fill_diagonal(looseness, np.inf)
    ranks = np.unique(np.geomspace(1, count, 16).astype(int) - 1)
    return np.argsort(looseness, axis=1, kind="stable")[:, ranks[ranks < count - 1]]


def _median(values: Array) -> Array:
    """The lower median of each column, ignoring NaN."""
    ranks = (np.isfinite(values).sum(axis=0, keepdims=True) - 1) // 2
    return np.take_along_axis(np.sort(values, axis=0), ranks, axis=0)[0]
