"""Telling movement from noise, without knowing the units."""

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from kinewarp.core.typing import Array

_WINDOW_SECONDS = 0.5  # over which speed is averaged
_OUTRUN = 9.0  # times the speed of the quiet moments, which noise does not reach
_CONTRAST = 2.0  # the log of a ratio of speeds that one channel of steady noise does not reach
_INDEPENDENT = 6  # channels at most; their noises average out
_ENOUGH_SAMPLES = 10_000  # for a quantile
_FIFTH_OF_NORMAL = 0.253  # a fifth of normal values lie within this many standard deviations


def is_moving(
    values: Array, smooth: Array, offsets: Array, real: Array, rate: float, is_body: bool
) -> Array:
    """``(rows,)``: where any of ``(rows, channels)``, judged alone, does more than noise could.

    ``offsets`` are the smoothed values less the rest pose; ``real`` marks frames that are no gap.
    """
    window = max(5, round(_WINDOW_SECONDS * rate))
    squares = np.square(np.diff(smooth, axis=0, append=smooth[-1:]))
    speed = np.sqrt(uniform_filter1d(squares, window, axis=0).clip(0))
    # Noise of any colour keeps a steady speed, so movement far outruns the quiet moments.
    sampled = np.flatnonzero(real if real.any() else ~real)[:: 1 + len(real) // _ENOUGH_SAMPLES]
    ceiling = _OUTRUN * np.quantile(speed[sampled], 0.15, axis=0)
    bends = np.abs(np.pad(np.diff(values, 2, axis=0), ((1, 1), (0, 0)), mode="edge"))
    jitter = np.sqrt(np.square(bends).mean(axis=0))
    if is_body:
        # A body may never pause. Its noise is then bounded by its frame-to-frame jitter.
        return (speed > np.minimum(ceiling, 0.7 * jitter).clip(1e-6)).any(axis=1)

    # A coarse sensor is exactly still most of the time, and then flickers by one step.
    steps = np.abs(np.diff(values, axis=0))
    resolution = np.min(steps, axis=0, where=steps > 0, initial=np.inf)
    live_jitter = _live_level(bends)
    fast = speed > np.maximum.reduce([ceiling, 0.25 * resolution, 0.3 * live_jitter]).clip(1e-6)
    shaking = bends > 6 * np.maximum(live_jitter, 0.5 * resolution)
    shaking = uniform_filter1d(shaking.astype(np.float32), window, axis=0) > 0.5
    return (fast | shaking | _stands_clear(values, offsets, jitter)).any(axis=1)


def _live_level(bends: Array) -> Array:
    """The size of the noise, leaving out rows that were frozen or bridged."""
    flat = (bends < 1e-5).sum(axis=0)
    rank = flat + (len(bends) - flat) // 5
    level = np.take_along_axis(np.sort(bends, axis=0), rank.clip(0, len(bends) - 1)[None], 0)[0]
    return level / _FIFTH_OF_NORMAL


def _stands_clear(values: Array, offsets: Array, jitter: Array) -> Array:
    """White noise does not wander, so there even a slow departure from rest is movement."""
    near, far = (np.quantile(np.abs(values[k:] - values[:-k]), 0.2, axis=0) for k in (1, 4))
    sizes = np.abs(offsets)
    at_rest = np.quantile(sizes, 0.2, axis=0) / _FIFTH_OF_NORMAL
    return (far <= 1.45 * near) & (sizes > np.maximum(7 * at_rest, 2.2 * jitter).clip(1e-6))


def varies_in_speed(poses: Array, rate: float) -> bool:
    """Whether ``(rows, channels)`` are much faster at times than at others, as noise never is.

    Rows that are frozen are left out.
    """
    poses = poses[:_ENOUGH_SAMPLES]
    squares = np.square(np.diff(poses, axis=0)).sum(axis=1)
    window = max(5, round(_WINDOW_SECONDS * rate))
    is_live = minimum_filter1d(squares, window) > 1e-12
    if is_live.sum() < 2 * window:
        return False
    slow, fast = np.quantile(uniform_filter1d(squares, window)[is_live], [0.05, 0.9])
    channels = np.clip(np.count_nonzero(np.ptp(poses, axis=0)), 1, _INDEPENDENT)
    return bool(np.log(fast / slow) / 2 > _CONTRAST / np.sqrt(channels))
