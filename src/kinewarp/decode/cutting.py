"""Cutting recordings: each is surveyed, and then one way of cutting is chosen for them all."""

import warnings
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kinewarp.core.errors import KinewarpError, KinewarpWarning, some_of
from kinewarp.core.frames import Frames
from kinewarp.core.recording import ASSUMED_FPS, Recording, as_recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.decode.activity import (
    SMALLEST_MOVE,
    Activity,
    dominant_segment,
    is_body,
    measure_activity,
    working_runs,
)
from kinewarp.decode.changes import cut_changes, split_sets, with_repetitions
from kinewarp.decode.copies import sketch_of
from kinewarp.decode.evidence import Cutting, Evidence, choose_cutting, weigh_evidence
from kinewarp.decode.excursions import find_excursions
from kinewarp.decode.noise import varies_in_speed
from kinewarp.papers.joint_speed import extremity_speeds, speed_segments

METHODS = ("default", "excursions", "changes", "jardim")


class Survey(NamedTuple):
    """What the first pass over a recording finds."""

    segments: list[Segment]
    """Its excursions, or the paper's cuts."""
    activity: Array
    """For each source frame, the signal that those were cut by; 0 where the body is lost."""
    evidence: Array
    """A row for each unbroken run: its seconds, and then the fields of ``Evidence``."""
    moves: bool
    """Whether anything is clearly more than noise."""
    sketch: Array
    """A short summary by which near copies are recognised."""


def segment(
    recording: Recording | ArrayLike, *, method: str = "default", seconds: float | None = None
) -> list[Segment]:
    """Cut a recording into its actions. ``Archive.segment`` cuts many, all in one way.

    Each segment is labelled with its dominant joint or channel. Its score is how far it stands
    out, from 0 to 1, and its ``repetitions`` are counted if it repeats.

    Args:
        method: ``excursions`` finds actions that leave a rest pose and come back. ``changes``
            finds where one motion gives way to another. ``default`` chooses between the two.
            None of these finds anything in stillness or noise.
            ``jardim`` is that paper's rule on the speed of the wrists and ankles.
        seconds: The rough length of the segments wanted. By default it chooses.
    """
    check_cutting(method, seconds)
    recording = as_recording(recording)
    runs = working_runs(recording)
    found = survey(recording, method, runs)
    cutting = choose([found], method, seconds)
    if cutting.method != "changes":
        return found.segments
    segments = without_stillness(cut_changes(runs, cutting.scale), found.moves)
    return list(chain(*split_sets(runs, segments))) if cutting.splits_sets else segments


def check_cutting(method: str, seconds: float | None) -> None:
    """Refuse a method that does not exist, and a length that it cannot heed."""
    if method not in METHODS:
        raise KinewarpError(
            f"There is no cutting method {method!r}. Choose from {some_of(METHODS)}."
        )
    if seconds is not None and not 0 < seconds < np.inf:
        raise KinewarpError(f"Segments cannot last {seconds} seconds. Give a number above zero.")
    if seconds is not None and method in ("excursions", "jardim"):
        raise KinewarpError(
            f"Cutting by {method} has no time scale to set. Give either that or seconds."
        )


def survey(recording: Recording, method: str, runs: Sequence[Frames] | None = None) -> Survey:
    """Find a recording's excursions, and the evidence for cutting it in that way or another."""
    if recording.fps is None:
        warnings.warn(
            f"No frame rate is known, so cutting works as at {ASSUMED_FPS:g} fps. Give it as fps.",
            KinewarpWarning,
            stacklevel=3,
        )
    segments, rows, moves, longest = [], [], False, np.zeros((1, 1))
    distance = np.zeros(len(recording), np.float32)
    for run in working_runs(recording) if runs is None else runs:
        activity = measure_activity(run)
        distance[run.edges[0] : run.edges[-1]] = activity.distance.repeat(np.diff(run.edges))
        excursions = find_excursions(activity)
        for start, stop, score in excursions:
            found = dominant_segment(run, start, stop, activity.parts[start:stop].sum(0), score)
            segments.append(with_repetitions(found, run[start:stop]))
        if method in ("default", "changes"):
            rows.append([len(run) / run.rate, *weigh_evidence(activity, excursions)])
        moves = moves or bool(excursions) or _is_more_than_noise(activity)
        longest = max(longest, activity.poses, key=len)
    if method == "jardim" and len(recording) > 1:
        try:
            speeds = extremity_speeds(recording)
        except KinewarpError as error:
            raise KinewarpError(f"{recording.name}: {error}") from None
        segments, distance = speed_segments(speeds), speeds.max(axis=1).astype(np.float32)
    evidence = np.array(rows).reshape(-1, 1 + len(Evidence._fields))
    return Survey(segments, distance, evidence, moves, sketch_of(longest))


def choose(surveys: Sequence[Survey], method: str, seconds: float | None) -> Cutting:
    """The way to cut some recordings, from their evidence averaged over the time that moves."""
    moving = [each for each in surveys if each.moves] or surveys
    rows = np.concatenate([each.evidence for each in moving])
    means = rows[:, 0] @ rows[:, 1:] / max(rows[:, 0].sum(), 1e-30)
    return choose_cutting(Evidence(*means.tolist()), method, seconds)


def without_stillness(segments: list[Segment], moves: bool) -> list[Segment]:
    """The segments that are not still; none if the recording is noise, which never repeats."""
    repeating = sum(len(each) for each in segments if each.repetitions)
    if moves or 2 * repeating > sum(map(len, segments)):
        return [each for each in segments if each.label is not None]
    return []


def _is_more_than_noise(activity: Activity) -> bool:
    """Whether a run moves at all, as one may that has no excursion."""
    if is_body(activity.frames.layout):
        return bool((activity.parts[activity.moving] > SMALLEST_MOVE**2).any())
    is_lost = activity.frames.missing.all(axis=1, keepdims=True)
    return varies_in_speed(np.where(is_lost, 0, activity.poses), activity.frames.rate)
