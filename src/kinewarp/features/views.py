"""Views of a motion: where it is, its shape and direction, and how much it shakes.

Arrays here are ``(channels, clips, frames)``. A filter along time and a mix of channels are then
each one matrix product for the whole batch.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.features.resampling import smoothing, steps_taken, stretching

GRID_FRAMES = 16
ENERGY_FRAMES = 12

_WORKING_FRAMES = 48  # The grids are laid over a copy of at most this length.
_STILL = 1e-3  # Movement below this, in normalised units, is not magnified.
_END_REACH = 0.1  # An end is idle until the clip has gone this share of its farthest from it.
_PATH_SHARE = 0.7
_OVERHANG = 0.025  # The grid's share past each end, which gives the ends more weight.
_LATE_FRAMES = 3
_COURSE_SIGMA = 1.7  # in grid frames
_BAND_SIGMAS = 1.5, 2.9
_ENVELOPE_SIGMAS = 2.5, 4.0
_ENERGY_POWER = 0.4


class Filters(NamedTuple):
    """The matrices for clips of one length. They multiply from the right."""

    ways: Array
    """To the offsets from the first frame, those from the last (backwards), and the steps."""
    pose: Array
    bands: Array
    envelopes: Array
    motion: Array
    grid: Array
    energy_grid: Array


def motion_views(clips: Array) -> dict[str, Array]:
    """The views of normalised ``(clips, frames, channels)``, each on its own time grid.

    Pose, shape, direction and course lie on a grid that is even in a blend of clock time and path
    length. Energy and balance lie on clock time. Idle ends take up almost none of either.
    Swing is the pose less its mean, and clock is each working step's share of the time.
    """
    count, length, width = clips.shape
    filters = filters_for(length)
    first = clips[:, :1].transpose(2, 0, 1)
    # Starting from zero keeps a still clip at exactly zero, whatever the filters round.
    rows = np.subtract(clips.transpose(2, 0, 1), first, order="C").reshape(-1, length)
    clock, blend = _clock_and_blend(_lengths((rows @ filters.ways).reshape(3, width, count, -1)))

    pose = _sampled((rows @ filters.pose).reshape(width, count, -1), blend, filters.grid)
    moving = (pose.reshape(-1, GRID_FRAMES) @ filters.motion).reshape(3, *pose.shape)
    sizes = _lengths(moving)
    sizes[0] = np.sqrt(np.vecdot(sizes[0], sizes[0])[:, None] / GRID_FRAMES) + _STILL
    sizes[1:] += sizes[1:].sum(axis=2, keepdims=True) * (0.3 / GRID_FRAMES) + _STILL / 10
    swing = moving[0].copy()
    moving /= sizes[:, None]
    pose += first

    bands = rows @ filters.bands
    envelopes = (np.abs(bands, out=bands) @ filters.envelopes).reshape(2 * width, count, -1)
    energy = _sampled(envelopes, clock, filters.energy_grid)
    energy = np.abs(energy, out=energy)
    energy += _STILL / 10  # keeps the root from magnifying rounding errors
    energy **= _ENERGY_POWER
    return {
        "pose": pose,
        "swing": swing,
        "shape": moving[0],
        "direction": moving[1],
        "course": moving[2],
        "energy": energy,
        "balance": energy / _lengths(energy[None]),
        "clock": clock[None],
    }


def started_late(views: dict[str, Array]) -> dict[str, Array]:
    """The views on the motion's grid, much as they would be without each clip's first fifth."""
    rest = stretching(GRID_FRAMES - _LATE_FRAMES, GRID_FRAMES, np.dtype(np.float32)).T
    late = {
        name: (views[name].reshape(-1, GRID_FRAMES)[:, _LATE_FRAMES:] @ rest).reshape(
            views[name].shape
        )
        for name in ("pose", "shape", "direction", "course")
    }
    shape = late["shape"]
    shape -= shape @ np.full((GRID_FRAMES, 1), 1 / GRID_FRAMES, np.float32)
    shape /= np.sqrt(np.einsum("cbf,cbf->b", shape, shape) / GRID_FRAMES)[:, None] + _STILL
    return late


def active_spans(views: dict[str, Array]) -> Array:
    """``(clips, 2)``: where each clip's movement starts and stops, as shares of its length."""
    clock = views["clock"][0]
    running = clock > clock.max(axis=1, keepdims=True) / 2
    idle = np.array([running.argmax(axis=1), running[:, ::-1].argmax(axis=1)]) / clock.shape[1]
    idle[1] = 1 - idle[1]
    return idle.T


def standing_share(views: dict[str, Array]) -> float:
    """How much of the variance in pose lies between the clips' means, and not in movement."""
    between = (views["pose"][..., 0] - views["swing"][..., 0]).var(axis=1).sum()
    return float(between / (between + _movement(views) + _STILL**2))


def shaking_share(views: dict[str, Array]) -> float:
    """How much of the movement is in the fast bands, and not in the course of the pose."""
    fast = (views["energy"] ** (2 / _ENERGY_POWER)).sum(axis=0).mean()
    return float(fast / (fast + _movement(views)))


def _movement(views: dict[str, Array]) -> float:
    """The mean variance of a clip's pose."""
    swing = views["swing"]
    return float(np.vdot(swing, swing)) / swing[0].size


def _lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("vcbf,vcbf->vbf", vectors, vectors))


def _clock_and_blend(ways: Array) -> tuple[Array, Array]:
    """Each step's share of the clock, which all but stops at idle ends, and of its blend
    with the path.
    """
    reached = np.maximum.accumulate(ways[:2], axis=2)
    reached /= _END_REACH * (reached[..., -1:] + _STILL)
    clock = np.maximum(np.minimum(np.minimum(reached[0], reached[1, :, ::-1]), 1), 0.05) ** 2
    clock /= clock.sum(axis=1, keepdims=True)
    whole = ways[2].sum(axis=1, keepdims=True)
    gain = _PATH_SHARE / (whole + _STILL)
    return clock, gain * ways[2] + (1 - gain * whole) * clock


def _sampled(changes: Array, steps: Array, shares: Array) -> Array:
    """A signal at even ``shares`` of the ``steps``, from its first value and its differences."""
    taken = np.empty((len(steps), steps.shape[1] + 1, len(shares)), np.float32)
    taken[:, 0] = 1
    taken[:, 1:] = steps_taken(steps, shares)
    sampled = np.empty((*changes.shape[:2], len(shares)), np.float32)
    np.matmul(changes.transpose(1, 0, 2), taken, out=sampled.transpose(1, 0, 2))
    return sampled


@lru_cache(maxsize=32)
def filters_for(length: int) -> Filters:
    working = min(length, _WORKING_FRAMES)
    shrinking = stretching(length, working)

    def changes(sigma: float) -> Array:
        return np.diff(shrinking @ smoothing(length, sigma), axis=0, prepend=0).T

    smooth = shrinking @ smoothing(length, np.hypot(0.4, length / 30))
    ways = [smooth[1:] - smooth[0], smooth[-2::-1] - smooth[-1], np.diff(smooth, axis=0)]
    fine, coarse = (smoothing(length, sigma) for sigma in _BAND_SIGMAS)
    still = np.eye(GRID_FRAMES)
    motion = [
        still - 1 / GRID_FRAMES,
        np.gradient(still, axis=0),
        np.gradient(smoothing(GRID_FRAMES, _COURSE_SIGMA), axis=0),
    ]
    parts = (
        np.array(ways).mT,
        changes(0.18 * length / GRID_FRAMES),
        np.array([np.eye(length) - fine, fine - coarse]).mT,
        np.array([changes(sigma) for sigma in _ENVELOPE_SIGMAS]),
        np.array(motion).mT,
        np.linspace(-_OVERHANG, 1 + _OVERHANG, GRID_FRAMES),
        np.linspace(0, 1, ENERGY_FRAMES),
    )
    return Filters(*(np.ascontiguousarray(part, np.float32) for part in parts))
