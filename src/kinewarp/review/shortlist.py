"""The coarse pass of a search through many hours: the unmarked windows that are like a query."""

import numpy as np

from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array, Progress
from kinewarp.review.recordings import Recordings
from kinewarp.review.records import Mark, State, Stretch

_SEARCHED_SECONDS = 1800  # spotting takes about a third of a second for this long
_CONTEXT_SECONDS = 2  # on each side of a window, at least; the spotter needs a run-up
_SAMPLES = 16  # frames that stand for a window
_LEAST_HOP_SECONDS = 0.5  # between windows
_CHUNK_VALUES = 2_000_000  # in memory at once


def shortlist(
    query: Mark, state: State, recordings: Recordings, progress: Progress
) -> list[Stretch]:
    """The stretches to search, in order: all of a short review, or else the likeliest parts."""
    origins = state.recordings
    if sum(origin.seconds for origin in origins) <= 2 * _SEARCHED_SECONDS:
        return [(index, 0, origin.frames) for index, origin in enumerate(origins)]
    source = recordings.recording(query.recording)
    seconds = query.length / source.rate
    context = max(_CONTEXT_SECONDS, seconds / 2)
    size = _CHUNK_VALUES // (_SAMPLES * len(state.channels)) + 1
    windows: list[Stretch] = []
    profiles = [window_profiles(source, np.array([query.start]), query.length)]
    for index in filter(recordings.is_readable, range(len(origins))):
        progress("Looking through the blank time", index, len(origins))
        recording = recordings.recording(index)
        length = min(max(2, round(seconds * recording.rate)), len(recording))
        starts = _blank_windows(state, index, length, recording.rate)
        margin = context * recording.rate
        for first in range(0, len(starts), size):
            profiles.append(window_profiles(recording, starts[first : first + size], length))
        spans = (starts[:, None] + (-margin, length + margin)).clip(0, len(recording)).astype(int)
        windows += [(index, start, stop) for start, stop in spans.tolist()]
    count = int(_SEARCHED_SECONDS / (seconds + 2 * context)) + 1
    nearest = np.argsort(_distances_from_first(np.concatenate(profiles)))[:count]
    return _merged(sorted(windows[row] for row in nearest))


def window_profiles(recording: Recording, starts: Array, length: int) -> Array:
    """``(windows, features)``: the spread of each joint or channel, and each channel's mean.

    A joint's spread is the same wherever the body is and faces. What was not tracked is NaN.
    """
    layout, rows = recording.layout, starts[:, None] + np.arange(_SAMPLES) * length // _SAMPLES
    values = layout.arrange(recording.values[rows.ravel()]).reshape(*rows.shape, -1)
    is_seen = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        counts = is_seen.sum(axis=1, dtype=np.float32)
        means = np.where(is_seen, values, 0).sum(axis=1) / counts
        variances = np.square(np.where(is_seen, values - means[:, None], 0)).sum(axis=1) / counts
    # The fourth root keeps the largest movements from outweighing all the others.
    return np.hstack([layout.sum_by_mover(variances) ** 0.25, means[:, layout.body_width :]])


def _blank_windows(state: State, index: int, length: int, rate: float) -> Array:
    """The starts of half-overlapping windows that lie mostly outside the segments."""
    is_blank = np.ones(state.recordings[index].frames, bool)
    for mark in state.by_recording[index]:
        is_blank[mark.start : mark.stop] &= not mark.is_live
    sums, hop = np.r_[0, is_blank.cumsum()], max(1, length // 2, int(_LEAST_HOP_SECONDS * rate))
    starts = np.arange(0, len(is_blank) - length + 1, hop)
    return starts[2 * (sums[starts + length] - sums[starts]) > length]


def _distances_from_first(profiles: Array) -> Array:
    """Squared distances in standard deviations. A missing feature counts as a usual difference."""
    known = np.ma.masked_invalid(profiles)
    return np.square((known[1:] - known[0]) / known.std(axis=0)).filled(2).sum(axis=1)


def _merged(stretches: list[Stretch]) -> list[Stretch]:
    merged: list[Stretch] = []
    for index, start, stop in stretches:
        if merged and merged[-1][0] == index and start <= merged[-1][2]:
            start = merged.pop()[1]
        merged.append((index, start, stop))
    return merged
