"""What a person would see in a clip, as numbers: pace, posture, travel, and what moves."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d

from kinewarp.core.frames import Frames
from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.decode.activity import is_body
from kinewarp.decode.repetition import count_repetitions
from kinewarp.features.channels import channel_scales
from kinewarp.features.sensor_signals import SensorSignals
from kinewarp.preprocess.axes import up_axis

_SMOOTHING_SECONDS = 0.15  # so that a tracker's jitter is not taken for speed
_STRIDE_SECONDS = 1.5  # travel and turning are measured over this, so swaying does not count

Traits = dict[str, Any]
"""Numbers and arrays by name. Which there are depends on the kind of data.

- ``seconds``; ``tempo`` in cycles a second, or 0; ``speed``; ``ranges`` of each mover.
- A body: its ``travel`` in body sizes a second, ``turning`` in radians a second, and each
  joint's ``reach`` from the centre. Several bodies: the ``gap`` between the first two.
- An upright figure: its trunk's ``tilt`` in radians, and ``hip_height`` in leg lengths.
- A sensor: the unit vector of ``gravity``, the ``shaking`` about it as a share of its size, and
  a gyroscope's mean ``spin`` about it, in standard deviations.
"""


def measure_traits(clips: Sequence[Frames]) -> list[Traits]:
    """The traits of clips that share a layout. Scales and the up axis are taken from them all."""
    layout = clips[0].layout
    if is_body(layout):
        up = _up(clips)
        measured = [_body_traits(clip, up) for clip in clips]
    else:
        pooled = np.concatenate([clip.values[:: len(clip) // 200 + 1] for clip in clips])
        scales = channel_scales(pooled[None], replace(layout, joints=()), jitter=0)[1]
        sensors = None if layout.joints else SensorSignals.fit(pooled.T, layout)
        measured = [_channel_traits(clip, scales, sensors) for clip in clips]
    for clip, traits in zip(clips, measured, strict=True):
        seconds = len(clip) / clip.rate
        cycles = count_repetitions(clip.values, clip.rate, layout) or 0
        traits |= {"seconds": seconds, "tempo": cycles / seconds}
        if len(layout.bodies) > 1:
            first, second = (_points(clip, number).mean(axis=1) for number in (0, 1))
            traits["gap"] = np.linalg.norm(first - second, axis=1).mean()
    return measured


def _channel_traits(clip: Frames, scales: Array, sensors: SensorSignals | None) -> Traits:
    values = clip.values / scales
    ranges = np.sqrt(clip.layout.sum_by_mover(values.var(axis=0)[None])[0])
    traits = {"ranges": ranges, "speed": _speed(values, clip.rate)}
    if sensors is not None and (sensors.gravity >= 0).any():
        felt = clip.values[:, sensors.vectors[sensors.gravity.max()]]
        size = max(np.linalg.norm(felt.mean(axis=0)), 1e-30)
        traits["gravity"] = felt.mean(axis=0) / size
        traits["shaking"] = np.sqrt(felt.var(axis=0).sum()) / size
        for vector in sensors.vectors[sensors.gravity == sensors.gravity.max()]:
            if "gyr" in clip.layout.parts[vector[0]]:
                rates = (clip.values[:, vector] - sensors.centre[vector]) * sensors.gain[vector]
                traits["spin"] = abs(rates.mean(axis=0) @ traits["gravity"])
    return traits


def _body_traits(clip: Frames, up: Array | None) -> Traits:
    """Each body is measured by itself. Numbers are means over the bodies."""
    bodies = [
        _one_body(_points(clip, number), body.layout, clip.rate, up)
        for number, body in enumerate(clip.layout.bodies)
    ]
    if len(bodies) == 1:
        return bodies[0]
    moving = [each for each in bodies if each["speed"] > 0] or bodies  # an arena is no animal
    traits = {key: np.mean([b[key] for b in moving]) for key in ("speed", "travel", "turning")}
    return traits | {"ranges": np.concatenate([each["ranges"] for each in bodies])}


def _one_body(points: Array, layout: Layout, rate: float, up: Array | None) -> Traits:
    centre = layout.root @ points
    pose = points - centre[:, None]
    size = float(np.sqrt(np.square(pose).sum(axis=2).mean())) or float(np.ptp(centre)) or 1
    pose, centre = pose / size, centre / size
    lag = max(1, min(len(points) - 1, round(_STRIDE_SECONDS * rate)))
    later = np.arange(min(lag, len(points) - 1), len(points))
    earlier = later - later[0]
    steps = centre[later] - centre[earlier]
    if up is not None:
        steps -= np.outer(steps @ up, up)
    traits = {
        "speed": _speed((points / size).reshape(len(points), -1), rate) / points.shape[1] ** 0.5,
        "travel": np.linalg.norm(steps, axis=1).mean() * rate / lag,
        "turning": _turning(pose[earlier], pose[later], up) * rate / lag,
        "reach": np.linalg.norm(pose, axis=2).mean(axis=0),
        "ranges": np.sqrt(pose.var(axis=0).sum(axis=1)),
    }
    if up is not None and layout.hips is not None and layout.top is not None:
        traits |= _posture(pose, layout, layout.top, up)
    return traits


def _posture(pose: Array, layout: Layout, top: Array, up: Array) -> Traits:
    """What holds for most of a clip, so that a squat is not sitting."""
    trunk = top @ pose  # the hips are the origin
    tilts = np.arccos((trunk @ up / np.linalg.norm(trunk, axis=1).clip(1e-30)).clip(-1, 1))
    traits = {"tilt": np.quantile(tilts, 0.2)}
    legs = [[f"{side}_{part}" for part in ("hip", "knee", "ankle")] for side in ("left", "right")]
    if {*legs[0], *legs[1]} <= set(layout.joints):
        joints = pose[:, [[layout.joints.index(name) for name in leg] for leg in legs]]
        bones = -np.diff(joints, axis=2)
        lengths = np.linalg.norm(bones, axis=3).sum(axis=2).clip(1e-30)
        traits["hip_height"] = np.quantile(((bones @ up).sum(axis=2) / lengths).max(axis=1), 0.8)
    return traits


def _turning(earlier: Array, later: Array, up: Array | None) -> float:
    """The mean angle of the best rotation from one pose to another, in the ground plane."""
    if up is None and earlier.shape[2] == 2:
        plane = [0, 1]
    elif up is not None and len(up) == 3:
        plane = np.flatnonzero(up == 0).tolist()
    else:
        return 0
    first, second = (each[..., plane] @ [1, 1j] for each in (earlier, later))
    return float(np.abs(np.angle((second * first.conj()).sum(axis=1))).mean())


def _up(clips: Sequence[Frames]) -> Array | None:
    """The axis that a figure with a trunk is usually held along. An animal from above has none."""
    layout = clips[0].layout.bodies[0].layout
    if layout.hips is None or layout.top is None:
        return None
    if (axis := up_axis(clips)) is not None:
        return np.r_[np.eye(3), -np.eye(3)][axis]
    trunks = np.array([(layout.top - layout.hips) @ _points(clip, 0)[0] for clip in clips])
    lean = (trunks[:, 1] / np.linalg.norm(trunks, axis=1).clip(1e-30)).mean()
    return np.array([0, np.sign(lean)]) if abs(lean) > 0.5 and trunks.shape[1] == 2 else None


def _points(clip: Frames, body: int) -> Array:
    values = clip.values[:, clip.layout.bodies[body].columns]
    return values.reshape(len(clip), -1, clip.layout.dimensions)


def _speed(values: Array, rate: float) -> float:
    width = max(1, round(_SMOOTHING_SECONDS * rate))
    smooth = uniform_filter1d(values, width, axis=0, mode="nearest")
    steps = smooth[width:] - smooth[:-width]
    return float(np.linalg.norm(steps, axis=1).sum() / max(len(steps), 1) * rate / width)
