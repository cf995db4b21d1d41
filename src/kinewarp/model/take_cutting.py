"""Cutting a take, in which one action is made several times, into its repetitions."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import binary_closing, find_objects, label, median_filter

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.decode.cutting import segment
from kinewarp.features.channels import channel_scales
from kinewarp.io.pose import pose_of
from kinewarp.io.rigs import HAND
from kinewarp.preprocess.filling import bridge

_HESITATION_SECONDS = 0.35  # a stop this short is part of a movement, and a loss is a flicker
_APPEARANCE_SECONDS = 3.5  # a hand that is in view no longer than this makes one gesture
_LEAST_REACH = {"hands": 0.1, "body": 0.04}
"""In lengths of the hand or body: a pinch, or a nod. A held pose changes less before a camera."""
_TRAVEL_WEIGHT = 0.6  # a held pose drifts as a whole more than it changes its shape
_SLIP_SECONDS = 0.04  # a landmark that is misplaced for no longer is filtered out
_STILL_SHARE = 0.1  # of a clip's farthest departure from where it begins or ends
_ONE_WAY_SHARE = 0.6  # of that departure, still left at the clip's end


def repetitions(recording: Recording) -> list[Segment]:
    """Excursions from rest. A hand may also rest out of view, and come in for each gesture."""
    recording = recording.replace(fps=recording.rate)
    found = _without_hesitations(segment(recording, method="excursions"), recording.rate)
    if (pose := pose_of(recording.layout)) is None:
        return found
    found = [each for each in found if _reach(recording[each], pose) >= _LEAST_REACH[pose]]
    for appearance in _appearances(recording) if pose == "hands" else ():
        inside = [s for s in found if s.start < appearance.stop and appearance.start < s.stop]
        found = [each for each in found if each not in inside] + [appearance]
    return sorted(found, key=lambda each: each.start)


def is_one_way(clip: Recording) -> bool:
    """Whether a movement ends far from where it began."""
    away = _departures(_scaled(clip))
    return bool(away[-1] > _ONE_WAY_SHARE * away.max())


def trimmed(clip: Recording) -> Recording:
    """A sensor's clip without its margins of rest, which would delay every live event."""
    if clip.joints:
        return clip
    values = _scaled(clip)
    lead_in, lead_out = (
        int(np.argmax(away > _STILL_SHARE * away.max()))
        for away in map(_departures, (values, values[::-1]))
    )
    if lead_in + lead_out >= len(clip):
        return clip
    return clip[max(lead_in - 1, 0) : len(clip) - max(lead_out - 1, 0)]


def _scaled(clip: Recording) -> Array:
    """``(frames, channels)`` without gaps, and with different sensors on one scale."""
    values = np.nan_to_num(bridge(clip.layout.arrange(clip.values), clip.layout))
    return values if clip.joints else values / channel_scales(values[None], clip.layout)[1]


def _departures(values: Array) -> Array:
    """Each frame's distance from the first."""
    return np.linalg.norm(values - values[0], axis=1)


def _without_hesitations(found: list[Segment], rate: float) -> list[Segment]:
    """Join excursions where the gap between them is far shorter than the usual pause."""
    gaps = [after.start - before.stop for before, after in pairwise(found)]
    longest = _HESITATION_SECONDS * rate
    if not gaps or np.quantile(gaps, 0.8) < 2 * longest:
        return found
    whole = found[:1]
    for each, gap in zip(found[1:], gaps, strict=True):
        whole.append(Segment(whole.pop().start, each.stop) if gap < longest else each)
    return whole


def _appearances(recording: Recording) -> list[Segment]:
    """The brief runs of frames that show a hand. One that is not over counts if it follows such."""
    seen, flicker = np.isfinite(recording.values).any(axis=1), _HESITATION_SECONDS * recording.rate
    seen |= binary_closing(seen, np.ones(int(flicker) + 1))
    runs = [Segment(run.start, run.stop) for (run,) in find_objects(label(seen)[0])]
    brief = [run for run in runs if flicker <= len(run) <= _APPEARANCE_SECONDS * recording.rate]
    return brief if brief and brief[0].stop + flicker < len(recording) else []


def _reach(clip: Recording, pose: str) -> float:
    """How far the landmark that moves most travels in the picture, in lengths of its body."""
    points = clip.values.reshape(len(clip), -1, clip.layout.dimensions)[..., :2]
    reach = 0.0
    for body in np.split(points, max(points.shape[1] // len(HAND), 1) if pose == "hands" else 1, 1):
        body = body[:, np.isfinite(body).all(axis=2).mean(axis=0) > 0.5]
        if (body := body[np.isfinite(body).all(axis=(1, 2))]).size:
            body = median_filter(body, (1 + 2 * round(_SLIP_SECONDS * clip.rate), 1, 1))
            size = np.median(np.linalg.norm(np.ptp(body, axis=1), axis=1))
            shape = body - np.median(body - body[0], axis=1, keepdims=True)
            ranges = np.ptp([shape, _TRAVEL_WEIGHT * body], axis=1)
            reach = max(reach, np.linalg.norm(ranges, axis=2).max() / (size or 1))
    return float(reach)
