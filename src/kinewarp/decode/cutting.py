"""Cutting a recording, by the default method or the paper's."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from kinewarp.core.errors import KinewarpError, KinewarpWarning, some_of
from kinewarp.core.recording import ASSUMED_FPS, Recording, as_recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.decode.activity import measure_activity
from kinewarp.decode.excursions import cut_excursions
from kinewarp.decode.stretches import unbroken_stretches
from kinewarp.decode.sustained import counted_sets, cut_changes, is_sustained
from kinewarp.papers.joint_speed import extremity_speeds, speed_segments

METHODS = ("default", "excursions", "changes", "jardim")


def segment(recording: Recording | ArrayLike, *, method: str = "default") -> list[Segment]:
    """Cut a recording into its actions.

    Each segment is labelled with its dominant joint or channel. Its score is how far it stands
    out, from 0 to 1.

    Args:
        method: ``excursions`` finds actions that leave a rest pose and come back. ``changes``
            finds sustained activities, and counts their ``repetitions``. ``default`` chooses
            between the two. None of these finds anything in stillness or noise.
            ``jardim`` is that paper's rule on the speed of the wrists and ankles.
    """
    return segment_with_activity(as_recording(recording), method)[0]


def segment_with_activity(recording: Recording, method: str) -> tuple[list[Segment], Array]:
    """The segments, and for each frame the signal that they were cut by."""
    if method not in METHODS:
        raise KinewarpError(
            f"There is no cutting method {method!r}. Choose from {some_of(METHODS)}."
        )
    if recording.fps is None:
        warnings.warn(
            f"No frame rate is known, so cutting works as at {ASSUMED_FPS:g} fps. Give it as fps.",
            KinewarpWarning,
            stacklevel=3,
        )
    if method != "jardim":
        return _cut(recording, method)
    if len(recording) < 2:
        return [], np.zeros(1)
    try:
        speeds = extremity_speeds(recording)
    except KinewarpError as error:
        raise KinewarpError(f"{recording.name}: {error}") from None
    return speed_segments(speeds), speeds.max(axis=1)


def _cut(recording: Recording, method: str) -> tuple[list[Segment], Array]:
    """The segments, and each frame's distance from rest, which is 0 where the body is lost."""
    segments: list[Segment] = []
    distance = np.zeros(len(recording), np.float32)
    for stretch in unbroken_stretches(recording):
        activity = measure_activity(stretch)
        edges = stretch.edges
        distance[edges[0] : edges[-1]] = activity.distance.repeat(np.diff(edges))
        excursions = cut_excursions(activity)
        if method == "changes" or (method == "default" and is_sustained(activity, excursions)):
            segments += cut_changes(activity)
        else:
            segments += counted_sets(activity, excursions)
    return segments, distance
