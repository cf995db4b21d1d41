"""From a recording's coordinates to the viewer's: x to the right, y downward and z away."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kinewarp.core.typing import Array

OUTLIERS = 0.002
"""The share of the values at either end that may fall outside a view."""

_UPRIGHT = 0.6  # the least mean cosine between a person's trunk and the vertical
_BORDER = 0.25  # in picture sizes: trackers place hidden points up to this far outside
_SMALLEST_REACH = 0.15  # in picture sizes: points that all lie nearer the origin are not pixels


@dataclass(frozen=True)
class Space:
    """How the points of a recording are turned and scaled for the viewer."""

    axes: Array
    """``(dimensions, 3)``."""
    at_origin: Array
    """The points that really lie at zero. For the others, zero is a tracker's "not seen"."""
    is_overlay: bool = False
    """Whether the viewer's coordinates are the pixels of the recording's video."""
    sides: tuple[list[int], list[int]] | None = None
    """For a person who stands in three dimensions, the left and right hips and shoulders."""

    def transform(self, points: Array) -> Array:
        """``(frames, points, dimensions)`` to float32 ``(frames, points, 3)``. NaN is missing."""
        return (without_zeros(points, self.at_origin) @ self.axes).astype("<f4")

    def heading(self, points: Array) -> float:
        """The turn in radians that makes a person in transformed ``points`` face the viewer."""
        if self.sides is None:
            return 0.0
        x, _, z = np.nansum(points[:, self.sides[0]] - points[:, self.sides[1]], axis=(0, 1))
        return round(float(np.arctan2(z, x)), 3)

    def description(self, points: Array) -> dict[str, Any]:
        """What the viewer needs to place its camera, given a sample of transformed points."""
        floor = np.nanmedian(np.nanmax(points[..., 1], axis=1)) if self.sides else np.nan
        return {
            "flat": not np.nan_to_num(np.nanstd(points[..., 2])),
            "overlay": self.is_overlay,
            "floor": float(floor) if np.isfinite(floor) else None,
            "turn": self.heading(points),
        }


def space_of(
    points: Array,
    joints: Sequence[str],
    body: Sequence[int],
    at_origin: Array,
    picture: tuple[int, int] | None,
    *,
    in_heights: bool,
) -> Space:
    """Choose the view: a video's own, a person upright, or else along the body's thinnest axis.

    Args:
        points: ``(frames, points, dimensions)`` with NaN gaps.
        body: The indices of the first body's points.
        in_heights: Whether coordinates from 0 to 1 count picture heights along both axes.
    """
    dimensions, own = points.shape[2], {joints[index]: index for index in body}
    trunk = _trunk(points, own)
    vertical = int(np.abs(trunk).argmax()) if np.abs(trunk).max() > _UPRIGHT else None
    is_y_up = vertical == 1 and trunk[1] > 0
    low, high = bounds_of(points[..., :2])
    is_normalised = low.min() > -2 and high.max() < 3 and (low + high).min() > 0
    is_landmarks = {"left_eye_inner", "thumb_cmc", "left_thumb_cmc", "face_1"} & {*joints}
    if dimensions == 2 or (is_landmarks and is_normalised and vertical in (None, 1)):
        scale = None if is_y_up else _pixel_scale(points, picture, in_heights)
        if scale is not None:
            return Space(np.diag([*scale, 0])[:dimensions], at_origin, is_overlay=True)
        return Space(np.diag([1, -1, -1] if is_y_up else [1, 1, 1])[:dimensions], at_origin)
    axes = np.eye(3)
    if vertical is None:
        shapes = points[:, body] - np.nanmean(points[:, body], axis=1, keepdims=True)
        spreads = np.nanstd(shapes if len(body) > 1 else points, axis=(0, 1))
        across, up = np.delete(axes, np.nan_to_num(spreads).argmin(), axis=0)
        return Space(np.column_stack([across, -up, np.cross(across, -up)]), at_origin)
    across, down = axes[int(vertical == 0)], -np.sign(trunk[vertical]) * axes[vertical]
    pairs = [part for part in ("hip", "shoulder") if {f"left_{part}", f"right_{part}"} <= {*own}]
    left, right = ([own[f"{side}_{part}"] for part in pairs] for side in ("left", "right"))
    matrix = np.column_stack([across, down, np.cross(across, down)])
    return Space(matrix, at_origin, sides=(left, right))


def without_zeros(points: Array, at_origin: Array) -> Array:
    """``(frames, points, dimensions)`` with NaN for each point that a tracker set to zero."""
    is_zero = (points == 0).all(axis=2)
    is_lost = (is_zero & ~at_origin) | is_zero.all(axis=1, keepdims=True)
    return np.where((is_lost | np.isnan(points).any(axis=2))[..., None], np.nan, points)


def bounds_of(points: Array, fixed: Array | None = None) -> tuple[Array, Array]:
    """The low and high corners of a box around ``(frames, points, axes)``, without outliers."""
    low = np.nanquantile(np.nanmin(points, axis=1), OUTLIERS, axis=0)
    high = np.nanquantile(np.nanmax(points, axis=1), 1 - OUTLIERS, axis=0)
    corners = np.vstack([low, high, *([] if fixed is None else fixed)])
    return np.nan_to_num(np.nanmin(corners, axis=0)), np.nan_to_num(np.nanmax(corners, axis=0))


def _trunk(points: Array, joints: dict[str, int]) -> Array:
    """The mean unit vector from a person's hips to the shoulders; zeros for any other body."""
    ends = [
        [joints[name] for name in names if name in joints]
        for names in (
            ("left_shoulder", "right_shoulder", "neck", "head"),
            ("left_hip", "right_hip", "hip_center"),
        )
    ]
    if not all(ends) or any("tail" in name for name in joints):
        return np.zeros(points.shape[2])
    trunks = np.nanmean(points[:, ends[0]], axis=1) - np.nanmean(points[:, ends[1]], axis=1)
    return np.nan_to_num(np.nanmean(trunks / np.linalg.norm(trunks, axis=1)[:, None], axis=0))


def _pixel_scale(points: Array, picture: tuple[int, int] | None, in_heights: bool) -> Array | None:
    """The factors from x and y to a picture's pixels; None if the points are not in the picture."""
    if picture is None:
        return None
    size = np.array(picture, float)
    low, high = np.nan_to_num(np.nanquantile(points[..., :2], [0.2, 0.8], axis=(0, 1)))
    for scale in (size[[1, 1]] if in_heights else size, np.ones(2)):
        is_inside = (low * scale > -_BORDER * size) & (high * scale < (1 + _BORDER) * size)
        if is_inside.all() and (high * scale / size).max() > _SMALLEST_REACH:
            return scale
    return None
