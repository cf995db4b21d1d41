"""Short clips, in the compact form that the viewer loops."""

from base64 import b64encode
from typing import Any

import numpy as np

from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.report.scene import Scene

MOST_FRAMES = 360  # in a packed clip: twelve seconds at 30 frames a second
_LEVELS = 65_534  # of a packed value; the next one means missing


def pack_clip(
    scene: Scene,
    recording: Recording,
    start: int,
    stop: int,
    longest: float = 12.0,
    most_frames: int = MOST_FRAMES,
) -> dict[str, Any]:
    """A segment as JSON data. Of one over ``longest`` seconds, the middle is kept."""
    return pack_frames(scene, recording, *clip_frames(recording, start, stop, longest, most_frames))


def clip_frames(
    recording: Recording, start: int, stop: int, longest: float, most_frames: int
) -> tuple[Array, dict[str, Any]]:
    """Fractional source frames at even steps of time, NaN in pauses, and the clip's timing.

    The timing has the clip's ``seconds`` and its ``part``: the shares of the segment at which it
    starts and ends.
    """
    period = 1 / recording.rate
    own = recording.times[start:stop] if recording.times is not None else None
    times = np.arange(stop - start) * period if own is None else own - own[0]
    whole = times[-1] + period
    seconds = min(whole, max(longest, 60 * period))  # a slow logger needs more time to show a shape
    first = np.clip(times[len(times) // 2] - seconds / 2, 0, whole - seconds)
    count = int(np.clip(round(seconds / period), 2, most_frames))
    moments = first + np.linspace(0, seconds - period, count)
    frames = start + np.interp(moments, times, np.arange(len(times))).round(3)
    if not recording.layout.picture:  # a video holds its picture until the next one
        is_paused = np.isin(np.ceil(frames), recording.pauses) & (frames % 1 > 0)
        frames[is_paused] = np.nan
    part = [round(float(edge / whole), 3) for edge in (first, first + seconds)]
    return frames, {"seconds": round(float(seconds), 3), "part": part}


def pack_frames(
    scene: Scene, recording: Recording, frames: Array, timing: dict[str, Any]
) -> dict[str, Any]:
    """The result of ``clip_frames`` as 16-bit levels, with an origin and step for each axis."""
    values = scene.frames(recording.values[np.nan_to_num(frames).astype(int)])
    values[np.isnan(frames)] = np.nan
    axes = values.reshape(-1, 3) if scene.space else values
    low, high = (np.nan_to_num(pick.reduce(axes)).astype(float) for pick in (np.fmin, np.fmax))
    step = (high - low) / _LEVELS
    levels = np.nan_to_num((axes - low) / np.where(step, step, 1), nan=_LEVELS + 1)
    return timing | {
        "count": len(frames),
        "levels": b64encode(levels.round().astype("<u2").tobytes()).decode(),
        "low": [float(f"{value:.7g}") for value in low],
        "step": [float(f"{value:.5g}") for value in step],
        "turn": scene.space.heading(values.reshape(len(values), -1, 3)) if scene.space else 0,
    }
