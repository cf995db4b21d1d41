"""Generated signals of a watch's sensors, and the file that its logger would write."""

from itertools import chain, count

import numpy as np

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.io.label_files.per_frame import frame_labels

FPS = 25  # a usual rate of watches' loggers

_CHANNELS = ("acc_x", "acc_y", "acc_z", "gyro_x", "gyro_y", "gyro_z")
_GRAVITY = 9.81  # m/s²
# Cycles a second; the forearm's mean pitch and its swing, in radians; the bounce, in m/s².
_ACTIVITIES = {
    "walk": (0.9, -1.3, 0.35, 1.5),
    "run": (1.4, -0.2, 0.55, 7.0),
    "curl": (0.4, -0.1, 1.1, 0.2),
}
_ACTIVITY_SECONDS, _REST_SECONDS = (10, 20), (4, 9)  # ranges, with several cycles in each
_FIRST_MILLISECOND = 1_767_258_000_000  # since 1970: a morning in 2026


def generate_watch(seconds: float, *, seed: int) -> Recording:
    """An accelerometer and a gyroscope during walks, runs and sets of curls, with rests between.

    The activities are the recording's annotations. Each seed is a wearer with another tempo.
    """
    random, frames = np.random.default_rng(seed), round(seconds * FPS)
    tempo = random.uniform(0.9, 1.1)
    pitch, bounce = np.full(frames, -0.6), np.zeros(frames)
    bouts, stop = [], 0
    for name in chain.from_iterable(random.permutation(list(_ACTIVITIES)) for _ in count()):
        start = stop + round(FPS * random.uniform(*_REST_SECONDS))
        if (stop := start + round(FPS * random.uniform(*_ACTIVITY_SECONDS))) > frames:
            break
        cycles, mean, swing, impact = _ACTIVITIES[name]
        phase = 2 * np.pi * cycles * tempo * np.arange(stop - start) / FPS
        pitch[start:stop] = mean + swing * random.uniform(0.85, 1.15) * np.sin(phase)
        bounce[start:stop] = impact * np.cos(2 * phase)  # two steps in each swing of the arm
        bouts.append(Segment(start, stop, str(name)))
    pitch = np.convolve(np.pad(pitch, 2, "edge"), np.ones(5) / 5, "valid")
    upward, turning = _GRAVITY + bounce, np.gradient(pitch) * FPS
    acceleration = np.column_stack([upward * np.sin(pitch), 0.2 * bounce, upward * np.cos(pitch)])
    values = np.column_stack([acceleration, np.outer(turning, [0.15, -1, 0.1])])
    values += random.normal(0, [0.15] * 3 + [0.04] * 3, values.shape)
    return Recording(values, FPS, _CHANNELS, annotations=bouts)


def watch_csv(recording: Recording) -> str:
    """Timestamps in milliseconds, the sensors, and an ``activity`` column where 0 means none."""
    labels = frame_labels(recording, recording.annotations)
    pattern = "%d" + ",%.3f" * len(recording.channels) + ",%s\n"
    lines = (
        pattern % (_FIRST_MILLISECOND + 1000 * frame // FPS, *row, label or 0)
        for frame, (row, label) in enumerate(zip(recording.values.tolist(), labels, strict=True))
    )
    return ",".join(("timestamp", *recording.channels, "activity")) + "\n" + "".join(lines)
