"""Cutting a recording at its change points, into activities and spells of stillness."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from kinewarp.core.frames import Frames
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.decode.activity import dominant_segment, pieces, scaled_poses
from kinewarp.decode.change_points import change_points
from kinewarp.decode.repetition import count_repetitions, cycle_edges
from kinewarp.features.signals import PAST_SECONDS, Signals

_SHORTEST_SET_SECONDS = 4  # cycles within less are the parts of one action, as in a wave
_STILL_SPEED = 0.03  # of the fastest segment's: what a posture's swaying reaches
_JITTER_SPEED = 0.35  # the same for white noise, whose steps are as large as its spread


def fit_signals(runs: Sequence[Frames]) -> Signals:
    """Frame signals for runs of one layout and rate."""
    pairs = [(run.values, run.missing if run.has_gaps else None) for run in runs]
    return Signals.fit(pairs, runs[0].layout, runs[0].rate)


def signals_of(signals: Signals, frames: Frames) -> Array:
    """``(rows, signals)``, worked out a piece at a time so that memory stays small."""
    lead, parts = round(PAST_SECONDS * frames.rate) + 1, []
    for start, stop in pieces(len(frames)):
        piece = frames[max(0, start - lead) : stop]
        parts.append(signals(piece.values, piece.missing)[start - stop :])
    return np.concatenate(parts)


def with_repetitions(segment: Segment, clip: Frames) -> Segment:
    """The segment with the count of its clip's cycles, if it is long enough to be a set."""
    if len(clip) < _SHORTEST_SET_SECONDS * clip.rate:
        return segment
    return replace(segment, repetitions=count_repetitions(clip.values, clip.rate, clip.layout))


def split_sets(runs: Sequence[Frames], segments: Sequence[Segment]) -> list[list[Segment]]:
    """For each segment, its repetitions, with its label and score; or itself, if it has none."""
    parts, starts = [], [run.edges[0] for run in runs]
    for segment in segments:
        edges = []
        if segment.repetitions:
            run = runs[max(0, bisect_right(starts, (segment.start + segment.stop) // 2) - 1)]
            clip = run[slice(*run.rows_at([segment.start, segment.stop]))]
            edges = clip.edges[cycle_edges(clip.values, clip.rate, clip.layout)].tolist()
        pairs = pairwise([segment.start, *edges[1:-1], segment.stop])
        parts.append([replace(segment, start=a, stop=b, repetitions=None) for a, b in pairs])
    return parts


def cut_changes(runs: Sequence[Frames], scale: float) -> list[Segment]:
    """Segments that cover the runs, scored by their relative speed. Still ones have no label."""
    if not runs:
        return []
    signals, segments, is_jitter = fit_signals(runs), [], []
    for run in runs:
        cuts = change_points(signals_of(signals, run), run.rate, scale)
        poses = scaled_poses(run)
        for start, stop in pairwise([0, *cuts, len(run)]):
            margin = (stop - start) // 6  # the ends may hold some of the neighbours' motion
            speed, variance = _speed_and_variance(poses[start + margin : stop - margin])
            moved = run.layout.sum_by_mover(variance[None])[0]
            segment = dominant_segment(run, start, stop, moved, speed)
            segments.append(with_repetitions(segment, run[start:stop]))
            is_jitter.append(speed**2 >= variance.sum() and not segments[-1].repetitions)
    speeds = np.array([each.score for each in segments])
    speeds /= max(speeds.max(), 1e-30)
    is_still = speeds <= np.where(is_jitter, _JITTER_SPEED, _STILL_SPEED)
    return [
        replace(each, label=None if still else each.label, score=speed)
        for each, speed, still in zip(segments, speeds.tolist(), is_still, strict=True)
    ]


def _speed_and_variance(poses: Array) -> tuple[float, Array]:
    """The RMS step, and each channel's variance, from a bounded number of rows."""
    step = len(poses) // 2000 + 1
    steps = poses[1::step] - poses[:-1:step]
    return float(np.sqrt(np.square(steps).sum() / max(len(steps), 1))), poses[::step].var(axis=0)
