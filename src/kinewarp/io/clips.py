"""Recordings from the arrays of a file that holds many labelled clips."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array


def clip_recordings(
    clips: Sequence[Array],
    labels: Sequence[str],
    path: Path,
    *,
    fps: float | None,
    channels: Sequence[str] | None = None,
    notes: Iterable[str] = (),
    stem: str = "",
) -> list[Recording]:
    """Recordings called ``path#0`` and so on. Frames of NaN that pad a clip's end are removed."""
    if not clips:
        raise KinewarpError(f"{path}: holds no clips. Save it again with its data.")
    recordings, notes = [], list(notes)
    for index, (clip, label) in enumerate(zip(clips, labels, strict=True)):
        recording = Recording(clip, fps, channels, name=f"{path}#{stem}{index}", notes=notes)
        seen = np.flatnonzero(~np.isnan(recording.values).all(axis=1))
        if len(seen) and seen[-1] + 1 < len(recording):
            recording = recording.replace(values=recording.values[: seen[-1] + 1])
        recording.annotations = [Segment(0, len(recording), label)] if label else []
        recordings.append(recording)
    return recordings


def padded_columns(series: Sequence[Array]) -> Array:
    """Stack series as ``(frames, channels)``, padding the shorter ones with NaN."""
    values = np.full((max(map(len, series), default=0), len(series)), np.nan)
    for column, one in enumerate(series):
        values[: len(one), column] = one
    return values


def time_first(
    clips: Sequence[Array], channels: Sequence[str] | None = None
) -> tuple[list[Array], list[str]]:
    """Transpose clips so that time is first and coordinates last. A note tells of any guess.

    Time is the axis whose length differs between clips; else the longest that is not the channels.
    """
    if len({clip.ndim for clip in clips}) != 1 or clips[0].ndim < 2:
        return list(clips), []
    shapes = np.array([clip.shape for clip in clips])
    varies, named = np.ptp(shapes, axis=0) > 0, shapes[0] == len(channels or ())
    time = max(range(shapes.shape[1]), key=lambda a: (varies[a], not named[a], shapes[0, a]))
    order = [time, *(axis for axis in range(shapes.shape[1]) if axis != time)]
    if len(order) == 3 and shapes[0, order[2]] > 3 >= shapes[0, order[1]]:
        order[1:] = order[:0:-1]
    turned = [clip.transpose(order) for clip in clips]
    guessed = time and not varies[time] and not named.any()
    return turned, ["took the longest axis as time"] if guessed else []
