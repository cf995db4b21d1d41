"""Jardim et al.'s rule (their section 3): actions are where a wrist or an ankle is fast."""

from typing import Literal

import numpy as np

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment, segments_from_frames
from kinewarp.core.typing import Array
from kinewarp.features.kinematics import EXTREMITIES, Body
from kinewarp.preprocess.filling import bridge

Overlap = Literal["half", "trim", "drop", "frame"]

_TOLERANCE = 3  # frames below the mean speed that do not end a region


def extremity_speeds(recording: Recording) -> Array:
    """``(frames, 4)`` absolute speeds of the wrists and ankles; zero for one that is never seen."""
    layout = recording.layout
    values = bridge(layout.arrange(recording.values), layout)
    return np.nan_to_num(Body(values, layout, recording.rate).speed())


def regions_of_interest(speed: Array) -> list[tuple[int, int]]:
    """Runs above the mean, across dips of up to three frames, that pass two deviations."""
    fast = np.flatnonzero(speed > speed.mean())
    threshold = 2 * speed.std()
    runs = np.split(fast, np.flatnonzero(np.diff(fast) > _TOLERANCE + 1) + 1)
    return [(int(run[0]), int(run[-1]) + 1) for run in runs if (speed[run] > threshold).any()]


def speed_segments(speeds: Array, *, overlap: Overlap = "half") -> list[Segment]:
    """The four joints' regions, with overlaps settled, each labelled with its joint.

    Args:
        overlap: What becomes of the region with the lower mean speed. It loses the shared frames
            (``trim``), goes whole if it shares half (``half``), or goes whole if it shares any
            (``drop``). With ``frame``, each shared frame goes to the joint that is faster in it.
    """
    regions = [
        (float(speed[start:stop].mean()), start, stop, joint)
        for joint, speed in enumerate(speeds.T)
        for start, stop in regions_of_interest(speed)
    ]
    claims = np.zeros(speeds.shape)
    for mean, start, stop, joint in sorted(regions, reverse=True):
        if claims[start:stop].any(axis=1).mean() <= {"drop": 0, "half": 0.5}.get(overlap, 1):
            claims[start:stop, joint] = (
                speeds[start:stop, joint] + 1e-12 if overlap == "frame" else mean
            )
    owners = np.where(claims.any(axis=1), np.array(EXTREMITIES)[claims.argmax(axis=1)], "")
    runs = [run for run in segments_from_frames(owners.tolist()) if len(run) > 1]
    peaks = [float(speeds[run.start : run.stop].max() / speeds.max()) for run in runs]
    return [
        Segment(r.start, r.stop, r.label, peak, str(r.label))
        for r, peak in zip(runs, peaks, strict=True)
    ]
