"""The activity signal: how far each part is from a rest pose that follows drift."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from kinewarp.core.frames import Frames
from kinewarp.core.layout import FEWEST_JOINTS, Layout
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.decode.noise import body_moves, sensor_moves
from kinewarp.features.body import split_root
from kinewarp.features.channels import channel_scales
from kinewarp.preprocess.preprocessor import clean

SMALLEST_MOVE = 0.1
"""In body sizes, for the joint that moves most. Less is swaying."""

_WORKING_FPS = 30  # human and animal movement has little above 15 cycles a second
_FEWEST_ROWS = 5  # the filters need this many
_PIECE_ROWS = 20_000  # a long run is worked through in pieces, which bounds memory
_POSE_SECONDS = 2 / 30  # smooths out a tracker's jitter
_ENVELOPE_SECONDS = 0.22  # bridges a sensor's swings through its rest value
_REST_SECONDS = 20.0  # holds several actions, and is short against drift
_REST_STEP_SECONDS = 5.0  # between estimates of the rest pose
_RUSHING = 1.25  # times the mean speed: a pose that is passed this fast is no rest


@dataclass(frozen=True)
class Activity:
    """What is measured on one unbroken run. Each array has the run's rows on axis 0."""

    frames: Frames
    poses: Array
    """The smoothed ``scaled_poses``."""
    parts: Array
    """``(rows, movers)``: the squared distance of each joint or channel from its rest."""
    distance: Array
    """The RMS of those distances."""
    speed: Array
    """The length of each step of the poses, smoothed."""
    moving: Array
    """Where some channel does more than noise could."""


def working_rate(fps: float) -> float:
    """The source's rate, divided by a whole number to come near 30 rows a second."""
    return fps / max(1, round(fps / _WORKING_FPS))


def working_runs(recording: Recording) -> list[Frames]:
    """A recording's unbroken runs at the working rate, with every gap in them interpolated."""
    runs = clean(recording, working_rate(recording.rate), horizon=np.inf)
    return [run for run in runs if len(run) >= _FEWEST_ROWS]


def is_body(layout: Layout) -> bool:
    """Whether there are joints enough to have a pose and a size."""
    return len(layout.joints) >= FEWEST_JOINTS


def pieces(rows: int) -> list[tuple[int, int]]:
    """The starts and stops of equal pieces of bounded length."""
    count = -(-rows // _PIECE_ROWS)
    return list(pairwise(rows * index // count for index in range(count + 1)))


def scaled_poses(frames: Frames) -> Array:
    """``(rows, channels)``: joints in body sizes or, without a body, standardised channels."""
    layout, values = frames.layout, frames.values
    if not is_body(layout):
        starts = np.arange(0, len(values) - 2, 3 * (len(values) // _PIECE_ROWS + 1))
        triples = values[starts[:, None] + np.arange(3)]  # the fewest rows that show jitter
        centre, scale = channel_scales(triples, replace(layout, joints=()))
        return (values - centre) / scale
    poses = np.empty((len(values), layout.body_width), np.float32)
    for start, stop in pieces(len(values)):
        relative, path = (each[0] for each in split_root(values[None, start:stop], layout))
        if layout.hips is None:  # a body steps about between actions; a hand's path is its action
            relative += np.tile(path, len(layout.joints))
            if start:
                relative += poses[start - 1] - relative[0]
        poses[start:stop] = relative
    return poses


def dominant_segment(frames: Frames, start: int, stop: int, moved: Array, score: float) -> Segment:
    """Some rows as a segment, labelled with the mover with the largest of ``(movers,)``."""
    dominant = frames.layout.landmark(frames.layout.movers[moved.argmax()])
    return frames.segment(start, stop, dominant, score, dominant)


def measure_activity(frames: Frames) -> Activity:
    """Find the rest pose, and each row's distance from it and speed."""
    poses, margin = scaled_poses(frames), round(_REST_SECONDS * frames.rate)
    measured = []
    for start, stop in pieces(len(frames)):
        low, high = max(0, start - margin), stop + margin
        arrays = _measured(poses[low:high], frames[low:high])
        measured.append([each[start - low : stop - low] for each in arrays])
    del poses
    return Activity(frames, *map(np.concatenate, zip(*measured, strict=True)))


def _measured(values: Array, frames: Frames) -> tuple[Array, ...]:
    """The arrays of ``Activity``, from a piece's ``scaled_poses``."""
    layout, rate = frames.layout, frames.rate
    smooth = _smoothed(values, _POSE_SECONDS * rate)
    speed = _smoothed(np.linalg.norm(np.gradient(smooth, axis=0), axis=1), _POSE_SECONDS * rate)
    rest = _rest_poses(smooth, speed, rate)
    offsets = smooth - rest
    if is_body(layout):
        parts = layout.sum_by_mover(np.square(offsets))
        moving = body_moves(values, smooth, rate)
    else:
        parts = _smoothed(layout.sum_by_mover(np.square(values - rest)), _ENVELOPE_SECONDS * rate)
        moving, seen = np.zeros(len(values), bool), ~frames.missing.all(axis=1)
        if seen.sum() >= _FEWEST_ROWS:  # interpolated rows would pass for a very quiet sensor
            moving[seen] = sensor_moves(values[seen], smooth[seen], offsets[seen], rate)
    return smooth, parts, np.sqrt(parts.mean(axis=1)), speed, moving


def _smoothed(values: Array, sigma: float) -> Array:
    return gaussian_filter1d(values, sigma, axis=0, mode="nearest", truncate=3)


def _rest_poses(values: Array, speed: Array, rate: float) -> Array:
    """The rest pose of a sliding window, taken every few seconds and interpolated between."""
    window = max(3, round(_REST_SECONDS * rate))
    if len(values) <= window:
        return _rest_pose(values, speed)
    count = int(np.ceil((len(values) - window) / (_REST_STEP_SECONDS * rate))) + 1
    starts = np.linspace(0, len(values) - window, count).astype(int)
    windows = [slice(start, start + window, max(1, int(rate / 10))) for start in starts]
    poses = np.array([_rest_pose(values[rows], speed[rows]) for rows in windows])
    position = np.interp(np.arange(len(values)), starts + window / 2, np.arange(count))
    before = position.astype(int).clip(0, count - 2)
    share = (position - before).astype(np.float32)[:, None]
    return poses[before] + share * np.diff(poses, axis=0)[before]


def _rest_pose(values: Array, speed: Array) -> Array:
    """The median pose or, if the body only rushes through that, the slowest quarter's median."""
    median = _median(values)
    nearest = np.argsort(np.square(values - median).sum(axis=1))[: len(values) // 7 + 1]
    if speed[nearest].mean() > _RUSHING * speed.mean():
        return _median(values[np.argsort(speed)[: len(values) // 4 + 1]])
    return median


def _median(values: Array) -> Array:
    return np.sort(values.T, axis=1)[:, len(values) // 2]  # several times faster than np.median
