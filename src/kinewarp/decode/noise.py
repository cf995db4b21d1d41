"""Telling movement from noise, without knowing the units.

Each threshold is a ratio that generated noise, white or filtered, does not reach.
"""

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from kinewarp.core.typing import Array

_WINDOW_SECONDS = 0.5  # over which speed is averaged: about the briefest action
_BODY_SPEED = 0.7  # times a coordinate's jitter; smoothed white noise moves at a tenth of that
_OUTRUN, _SENSOR_SPEED = 9, 0.3  # times a channel's speed in its quiet moments, and its noise
_SHAKING = 6  # times the noise: a vibration, which smoothing would hide
_DEPARTURE, _JITTERS = 7, 2.2  # times the smoothed noise, and the jitter: a slow move
_WHITE = 1.45  # a ratio of differences over four rows and one: 1 if white, 2 for a random walk
_CONTRAST = 2.0  # the log of the ratio of one channel's fast and slow speeds
_INDEPENDENT = 6  # channels at most, whose noises average out; more are seldom independent
_ENOUGH_ROWS = 10_000  # for a quantile


def body_moves(poses: Array, smooth: Array, rate: float) -> Array:
    """``(rows,)``: where some smoothed coordinate is fast against its own jitter."""
    return np.asarray(
        (_speeds(smooth, rate) > _BODY_SPEED * _rms(_bends(poses)) + 1e-6).any(axis=1)
    )


def sensor_moves(values: Array, smooth: Array, offsets: Array, rate: float) -> Array:
    """``(rows,)``: where some channel is fast, shakes, or is far from rest, against its own noise.

    All are ``(rows, channels)``; ``offsets`` are the smoothed values less the rest pose.
    """
    speeds, bends = _speeds(smooth, rate), _bends(values)
    noise, quiet = _noise_level(bends, bends > 1e-5), np.quantile(speeds, 0.15, axis=0)
    is_fast = speeds > np.maximum(_OUTRUN * quiet, _SENSOR_SPEED * noise) + 1e-6
    is_rough = (bends > _SHAKING * noise).astype(np.float32)
    shakes = uniform_filter1d(is_rough, _window(rate), axis=0) > 0.5
    # Only white noise stays in place. A coarse sensor's may flicker by its smallest step.
    steps, strides = (np.abs(values[lag:] - values[:-lag]) for lag in (1, 4))
    is_white = _noise_level(strides) <= _WHITE * _noise_level(steps)
    flicker = np.min(steps, axis=0, where=steps > 0, initial=np.inf) / 2
    far = np.max([_DEPARTURE * _noise_level(np.abs(offsets)), _JITTERS * _rms(bends), flicker], 0)
    return (is_fast | shakes | (is_white & (np.abs(offsets) > far))).any(axis=1)


def varies_in_speed(poses: Array, rate: float) -> bool:
    """Whether ``(rows, channels)`` are much faster at times than at others, as noise never is."""
    poses, window = poses[:_ENOUGH_ROWS], _window(rate)
    squares = np.square(np.diff(poses, axis=0)).sum(axis=1)
    is_live = minimum_filter1d(squares, window) > 1e-12  # frozen rows are left out
    if is_live.sum() < 2 * window:
        return False
    slow, fast = np.quantile(uniform_filter1d(squares, window)[is_live], [0.05, 0.9])
    channels = np.clip(np.count_nonzero(np.ptp(poses, axis=0)), 1, _INDEPENDENT)
    return bool(np.log(fast / slow) / 2 > _CONTRAST / np.sqrt(channels))


def _window(rate: float) -> int:
    return max(5, round(_WINDOW_SECONDS * rate))


def _speeds(smooth: Array, rate: float) -> Array:
    """Each channel's RMS step over a sliding window."""
    squares = np.square(np.diff(smooth, axis=0, append=smooth[-1:]))
    return np.sqrt(uniform_filter1d(squares, _window(rate), axis=0).clip(0))


def _bends(values: Array) -> Array:
    """Absolute second differences. Their RMS is a channel's *jitter*."""
    return np.abs(np.pad(np.diff(values, 2, axis=0), ((1, 1), (0, 0)), mode="edge"))


def _rms(values: Array) -> Array:
    return np.sqrt(np.square(values).mean(axis=0))


def _noise_level(sizes: Array, is_live: Array | None = None) -> Array:
    """Each column's standard deviation at rest, from the lowest fifth of its live magnitudes."""
    frozen = np.zeros(sizes.shape[1], int) if is_live is None else (~is_live).sum(axis=0)
    ranks = np.minimum(frozen + (len(sizes) - frozen) // 5, len(sizes) - 1)
    return np.take_along_axis(np.sort(sizes, axis=0), ranks[None], 0)[0] / 0.253  # of normal values
