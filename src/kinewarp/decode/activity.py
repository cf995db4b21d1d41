"""The activity signal: how far each part is from a rest pose that follows drift."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.decode.noise import is_moving
from kinewarp.decode.stretches import Stretch
from kinewarp.features.body import split_root

SMALLEST_MOVE = 0.1  # body sizes, for the joint that moves most

_POSE_SECONDS = 2 / 30
_ENVELOPE_SECONDS = 0.22
_REST_SECONDS = 20.0
_REST_STEP_SECONDS = 2.0


@dataclass(frozen=True)
class Activity:
    """The signals of one unbroken stretch, with a value for each of its samples."""

    stretch: Stretch
    parts: Array
    """``(samples, movers)`` squared distance of each joint or channel from its rest."""
    distance: Array
    """The RMS of those distances: in body sizes for a skeleton, else in standard deviations."""
    speed: Array
    moving: Array
    """Where some channel moves faster than its noise could."""


def measure_activity(stretch: Stretch) -> Activity:
    layout, margin = stretch.recording.layout, round(_REST_SECONDS * stretch.rate)
    pieces = []
    for first, last in stretch.pieces():
        low, high = max(0, first - margin), min(len(stretch), last + margin)
        values = stretch.samples(low, high)
        if layout.joints:
            values = in_body_sizes(values, layout)
        signals = _signals(values, stretch.real[low:high], layout, stretch.rate)
        pieces.append([signal[first - low : last - low] for signal in signals])
    return Activity(stretch, *map(np.concatenate, zip(*pieces, strict=True)))


def whole_body(values: Array, layout: Layout) -> Array:
    """The joints alone, with any that is never seen put in the middle of the others."""
    points = values[:, : layout.body_width].reshape(len(values), -1, layout.dimensions)
    unseen = np.isnan(points[0, :, 0])
    if unseen.any():
        points = np.where(unseen[:, None], points[:, ~unseen].mean(axis=1, keepdims=True), points)
    return points.reshape(len(values), -1)


def in_body_sizes(values: Array, layout: Layout) -> Array:
    relative, path = (each[0] for each in split_root(whole_body(values, layout)[None], layout))
    if layout.hips is None:  # A body steps about between actions; a hand's path is its action.
        relative += np.tile(path, len(layout.joints))
    relative[:, np.isnan(values[0, : layout.body_width])] = 0
    return relative.astype(np.float32, copy=False)


def _signals(values: Array, real: Array, layout: Layout, rate: float) -> tuple[Array, ...]:
    smooth = _smoothed(_despiked(values), _POSE_SECONDS * rate)
    speed = _smoothed(np.linalg.norm(np.gradient(smooth, axis=0), axis=1), _POSE_SECONDS * rate)
    rest = _rest_poses(smooth, speed, rate)
    # A pose is where it is, but a sensor swings through its rest value in mid-action.
    parts = layout.sum_by_mover(np.square((smooth if layout.joints else values) - rest))
    if not layout.joints:
        parts = _smoothed(parts, _ENVELOPE_SECONDS * rate)
    moving = is_moving(values, smooth, smooth - rest, real, rate, bool(layout.joints))
    return parts, np.sqrt(parts.mean(axis=1)), speed, moving


def _smoothed(values: Array, sigma: float) -> Array:
    return gaussian_filter1d(values, sigma, axis=0, mode="nearest")


def _despiked(values: Array) -> Array:
    """The median of each three frames, which removes a tracker's one-frame glitches."""
    padded = np.pad(values, ((1, 1), (0, 0)), mode="reflect")
    before, after = padded[:-2], padded[2:]
    return np.minimum(np.maximum(values, np.minimum(before, after)), np.maximum(before, after))


def _rest_poses(values: Array, speed: Array, rate: float) -> Array:
    """The rest pose of a sliding window, taken every few seconds and interpolated between."""
    window = max(3, round(_REST_SECONDS * rate))
    if len(values) <= window:
        return _rest_pose(values, speed)
    count = int(np.ceil((len(values) - window) / (_REST_STEP_SECONDS * rate))) + 1
    starts = np.linspace(0, len(values) - window, count).astype(int)
    windows = [slice(start, start + window, max(1, int(rate / 10))) for start in starts]
    poses = np.array([_rest_pose(values[frames], speed[frames]) for frames in windows])
    position = np.interp(np.arange(len(values)), starts + window / 2, np.arange(count))
    before = position.astype(int).clip(0, count - 2)
    share = (position - before).astype(np.float32)[:, None]
    return poses[before] + share * np.diff(poses, axis=0)[before]


def _rest_pose(values: Array, speed: Array) -> Array:
    """The median, unless the body only rushes through it, as when one exercise is repeated."""
    median = _median(values)
    nearest = np.argsort(np.square(values - median).sum(axis=1))[: len(values) // 7 + 1]
    if speed[nearest].mean() > 1.25 * speed.mean():
        return _median(values[np.argsort(speed)[: len(values) // 4 + 1]])
    return median


def _median(values: Array) -> Array:
    return np.sort(values.T, axis=1)[:, len(values) // 2]  # several times faster than np.median
