"""Views of a clip: its pose, the shape and direction of its path, and its high-frequency energy.

Arrays here are ``(channels, clips, frames)``. A filter along time and a mix of channels are then
each one matrix product for the whole batch.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.features.resampling import resampling_matrix, smoothing, steps_taken

GRID_FRAMES = 16
"""The points at which every view is sampled."""

_BAND_FRAMES = 128  # a longer clip is shrunk to this, so that the bands hold movement, not noise
_WORKING_FRAMES = 32  # the grids are laid over a copy of at most this length, to bound the cost
_STILL = 1e-3  # in normalised units: movement below this is not magnified
_END_REACH = 0.1  # an end is idle until the clip has gone this share of its farthest from it
_IDLE_PACE = 0.05  # the root of an idle frame's weight, which keeps the grid's steps positive
_PATH_SHARE = 0.7  # of the grid's spacing follows path length, which undoes changes of pace
_JITTER_FLOOR = 1.2  # times the finest band's amplitude: a smaller movement is not magnified
_COURSE_SIGMA = 1.7  # in grid points: the smoothing that makes the direction a course
_BAND_SIGMAS = 1.5, 2.9  # in frames: the edges of two bands, an octave apart
_ENVELOPE_SIGMAS = 2.5, 4.0  # in frames: about a period of each band
_ENERGY_POWER = 0.4  # compresses amplitudes, so that weak channels still count


class Filters(NamedTuple):
    """The matrices for clips of one length. They multiply from the right."""

    paths: Array
    """To the offsets from the first frame, those from the last (backwards), and the steps."""
    pose: Array
    """To the first value and the steps of the smoothed pose."""
    velocity: Array
    bands: Array
    envelopes: Array
    motion: Array
    """From the pose on the grid to its shape, direction and course."""
    grid: Array


def motion_views(clips: Array) -> dict[str, Array]:
    """The views of normalised ``(channels, clips, frames)``, each with ``GRID_FRAMES`` frames.

    ``pose``, ``shape`` (the centred pose at unit size), ``direction`` and the smoother ``course``
    are sampled evenly in a blend of path length and time. ``velocity`` (at unit size), ``energy``
    (the amplitude in two bands) and ``balance`` (the energy at unit length) are sampled in time.

    Beside them, ``clock`` is each working step's share of the time, in which still frames at
    either end get almost none, and ``amplitude`` is the RMS distance from the mean pose.
    """
    width, count, length = clips.shape
    filters, first = filters_for(min(length, _BAND_FRAMES)), clips[..., :1]
    # Starting from zero keeps a still clip at exactly zero, whatever the filters round.
    rows = (clips - first).reshape(-1, length)
    if length > _BAND_FRAMES:
        rows = rows @ resampling_matrix(length, _BAND_FRAMES, rows.dtype).T
    clock, blend = _time_weights(_lengths((rows @ filters.paths).reshape(3, width, count, -1)))

    bands = rows @ filters.bands
    energy = (np.abs(bands, out=bands) @ filters.envelopes).reshape(2 * width, count, -1)
    # Jitter has no shape: what is no larger than the finest band is not magnified to unit size.
    jitter = _JITTER_FLOOR * _root_mean_square(energy[:width]) + _STILL
    energy += _STILL / 10  # keeps the root from magnifying rounding errors
    energy **= _ENERGY_POWER
    velocity = (rows @ filters.velocity).reshape(width, count, -1)
    velocity /= np.hypot(_root_mean_square(velocity), jitter)

    pose = _sampled((rows @ filters.pose).reshape(width, count, -1), blend, filters.grid)
    moving = (pose.reshape(-1, GRID_FRAMES) @ filters.motion).reshape(3, *pose.shape)
    sizes, amplitude = _lengths(moving), _root_mean_square(moving[0])
    sizes[0] = amplitude
    moving *= 1 / np.hypot(sizes, jitter)[:, None]
    pose += first
    return {
        "channels": clips,
        "pose": pose,
        "shape": moving[0],
        "direction": moving[1],
        "course": moving[2],
        "velocity": velocity,
        "energy": energy,
        "balance": energy / _lengths(energy[None]),
        "clock": clock[None],
        "amplitude": amplitude[None],
    }


def active_spans(clock: Array) -> Array:
    """``(2, clips)``: where each clip's movement starts and stops, as shares of its length."""
    running = clock[0] > clock[0].max(axis=1, keepdims=True) / 2
    idle = np.array([running.argmax(axis=1), running[:, ::-1].argmax(axis=1)]) / clock.shape[2]
    idle[1] = 1 - idle[1]
    return idle


def posture_share(pose: Array) -> float:
    """The share of the pose's variance that lies between the clips' means, not in movement."""
    between = pose.mean(axis=2).var(axis=1).sum()
    return float(between / (pose.var(axis=(1, 2)).sum() + _STILL**2))


def shaking_share(views: dict[str, Array]) -> float:
    """The share of the movement's power that lies in the two high-frequency bands."""
    fast = (views["energy"] ** (2 / _ENERGY_POWER)).sum(axis=0).mean()
    return float(fast / (fast + views["pose"].var(axis=2).sum(axis=0).mean()))


def _lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("vcbf,vcbf->vbf", vectors, vectors))


def _root_mean_square(view: Array) -> Array:
    """``(clips, 1)``: the RMS length of each clip's frames."""
    return np.sqrt(np.einsum("cbf,cbf->b", view, view) / view.shape[2])[:, None]


def _time_weights(paths: Array) -> tuple[Array, Array]:
    """Each step's share of the time without idle ends, and of its blend with path length."""
    reached = np.maximum.accumulate(paths[:2], axis=2)
    reached /= _END_REACH * (reached[..., -1:] + _STILL)
    clock = np.maximum(np.minimum(np.minimum(reached[0], reached[1, :, ::-1]), 1), _IDLE_PACE) ** 2
    clock /= clock.sum(axis=1, keepdims=True)
    whole = paths[2].sum(axis=1, keepdims=True)
    gain = _PATH_SHARE / (whole + _STILL)
    return clock, gain * paths[2] + (1 - gain * whole) * clock


def _sampled(changes: Array, steps: Array, shares: Array) -> Array:
    """A signal at ``shares`` of the way along ``steps``, from its first value and differences."""
    taken = np.empty((len(steps), steps.shape[1] + 1, len(shares)), np.float32)
    taken[:, 0] = 1
    taken[:, 1:] = steps_taken(steps, shares)
    sampled = np.empty((*changes.shape[:2], len(shares)), np.float32)
    np.matmul(changes.transpose(1, 0, 2), taken, out=sampled.transpose(1, 0, 2))
    return sampled


@lru_cache(maxsize=32)
def filters_for(length: int) -> Filters:
    """The filters for clips of ``length`` frames."""
    shrinking = resampling_matrix(length, min(length, _WORKING_FRAMES))

    on_grid = resampling_matrix(length, GRID_FRAMES)
    unaliased = smoothing(length, 0.18 * length / GRID_FRAMES)  # by a fifth of the grid's spacing
    # Jitter would lengthen the path, so that is measured after smoothing over 1/30 of the clip.
    smooth = shrinking @ smoothing(length, np.hypot(0.4, length / 30))
    paths = [smooth[1:] - smooth[0], smooth[-2::-1] - smooth[-1], np.diff(smooth, axis=0)]
    fine, coarse = (smoothing(length, sigma) for sigma in _BAND_SIGMAS)
    identity = np.eye(GRID_FRAMES)
    motion = [
        identity - 1 / GRID_FRAMES,
        np.gradient(identity, axis=0),
        np.gradient(smoothing(GRID_FRAMES, _COURSE_SIGMA), axis=0),
    ]
    parts = (
        np.array(paths).mT,
        np.diff(shrinking @ unaliased, axis=0, prepend=0).T,
        np.gradient(on_grid, axis=0).T,
        np.array([np.eye(length) - fine, fine - coarse]).mT,
        np.array([on_grid @ smoothing(length, sigma) for sigma in _ENVELOPE_SIGMAS]).mT,
        np.array(motion).mT,
        np.linspace(0, 1, GRID_FRAMES),
    )
    return Filters(*(np.ascontiguousarray(part, np.float32) for part in parts))
