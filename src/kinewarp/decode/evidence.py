"""What each recording says about how it should be cut, and the choice for a whole collection."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from kinewarp.core.typing import Array
from kinewarp.decode.activity import Activity, is_body
from kinewarp.decode.change_points import recurrence
from kinewarp.decode.changes import fit_signals, signals_of
from kinewarp.decode.repetition import count_repetitions

_BRIEF_SCALE = 0.25  # finds phases and gestures from 0.4 s on
_SECONDS_A_SCALE = 7  # the usual length of a run between change points, at a scale of 1
_WINDOWS, _WINDOW_SECONDS = 3, 40  # of a run, in which recurrence is measured; bounds its cost
_SUSTAINED = 1.1  # later over next: real single actions stay below 0.9, and activities above
_SET_SECONDS, _SETS_SHARE = 16, 0.25  # looked at for cycles, and the share that must have them
_CYCLE_SECONDS = 4  # a wish for segments this short is one for repetitions, where there are sets
_NEARBY_SECONDS, _REST_LEVEL = 6, 0.2  # rest is this share of the distance and speed nearby
_WORST_RETURN = 0.62  # beyond this misfit, excursions end nearer their far point than their start
_PRIOR_EXCURSIONS = 1  # counted as fitting perfectly, so that one or two poor ones decide nothing


class Cutting(NamedTuple):
    """A way of cutting: a ``method`` of ``segment`` and, for ``changes``, the time scale."""

    method: str
    scale: float = 1
    splits_sets: bool = False
    """Whether each repetition is a segment."""


class Evidence(NamedTuple):
    """Means over the time of an unbroken run, or of many."""

    later: float
    """How like a moving moment its best match a few seconds away is."""
    next: float
    """How like it the next moment is."""
    repeating: float
    """The share of the most active moments that lie in a set of repetitions."""
    resting: float
    """The share of the time near actions that is spent at rest."""
    gap: float
    """From an excursion's first pose to its last, as a share of how far it reaches."""
    travel: float
    """How far the body has moved after an excursion, in body sizes."""
    missed: float
    """The share of the squared speed that lies in no excursion."""
    length: float
    """Of an excursion, in seconds."""


def weigh_evidence(activity: Activity, excursions: Sequence[tuple[int, int, float]]) -> Evidence:
    """Measure how well sustained motion, and how well the excursions, describe a run."""
    frames, speed = activity.frames, activity.speed
    width = min(len(frames), round(_WINDOW_SECONDS * max(frames.rate, 4)))
    count = min(_WINDOWS, -(-len(frames) // width))
    # Windows lie where the motion is, at even shares of the summed squared speed.
    energy = np.cumsum(np.square(speed, dtype=np.float64))
    centres = np.searchsorted(energy, (np.arange(count) + 0.5) / count * energy[-1])
    starts = (centres - width // 2).clip(0, len(frames) - width)
    windows = [slice(start, start + width) for start in starts]
    signals = fit_signals([frames[rows] for rows in windows])
    measured = [
        recurrence(signals_of(signals, frames[rows]), frames.rate, np.sqrt(speed[rows]))
        for rows in windows
    ]
    later, next_ = np.mean(measured, axis=0)
    reach = round(_SET_SECONDS / 2 * frames.rate)
    clips = [frames[max(0, centre - reach) : centre + reach] for centre in centres]
    repeating = float(np.mean([bool(count_repetitions(c.values, c.rate, c.layout)) for c in clips]))
    if not excursions:
        return Evidence(later, next_, repeating, resting=0, gap=0, travel=0, missed=1, length=0)
    first, last = np.array([each[:2] for each in excursions]).T
    weights = (last - first) / (last - first).mean() / (len(first) + _PRIOR_EXCURSIONS)
    gaps = [_gap(activity.poses[start:stop]) for start, stop in zip(first, last, strict=True)]
    return Evidence(
        later,
        next_,
        repeating,
        _resting_share(activity),
        weights @ gaps,
        weights @ _travel(activity, first, last - 1),
        1 - (energy[last - 1] - energy[first]).sum() / max(energy[-1], 1e-30),
        (last - first).mean() / frames.rate,
    )


def choose_cutting(evidence: Evidence, method: str, seconds: float | None) -> Cutting:
    """Settle what ``method`` and the rough length wanted, in ``seconds``, leave open."""
    if method not in ("default", "changes"):
        return Cutting(method)
    # The share of the motion that excursions do not explain, since they miss it or do not return.
    misfit = evidence.missed + (1 - evidence.missed) * max(evidence.gap, evidence.travel)
    returns = method == "default" and misfit < _WORST_RETURN
    rests_clearly = returns and misfit < evidence.resting
    is_sustained = evidence.later > _SUSTAINED * evidence.next and not rests_clearly
    if seconds is not None:
        has_sets = is_sustained and (returns or evidence.repeating > _SETS_SHARE)
        if has_sets and seconds <= _CYCLE_SECONDS:
            return Cutting("changes", splits_sets=True)
        if returns and 0.5 < evidence.length / seconds < 2:
            return Cutting("excursions")
        # A long activity is found at a scale of 1 too, and a larger one blurs its edges.
        return Cutting("changes", min(seconds / _SECONDS_A_SCALE, max(1, seconds / 20)))
    if is_sustained:
        return Cutting("changes")
    return Cutting("excursions") if returns else Cutting("changes", _BRIEF_SCALE)


def _gap(poses: Array) -> float:
    reach = np.linalg.norm(poses - (poses[0] + poses[-1]) / 2, axis=1).max()
    return float(np.linalg.norm(poses[-1] - poses[0]) / max(reach, 1e-30))


def _travel(activity: Activity, first: Array, last: Array) -> Array:
    layout = activity.frames.layout
    if not is_body(layout):
        return np.zeros(len(first))
    shape = len(first), -1, layout.dimensions
    before, after = (activity.frames.values[at, : layout.body_width] for at in (first, last))
    before, after = before.reshape(shape), after.reshape(shape)
    sizes = np.sqrt(before.var(axis=1).sum(axis=1)).clip(1e-30)
    return np.linalg.norm((after - before).mean(axis=1), axis=1) / sizes


def _resting_share(activity: Activity) -> float:
    reach = max(1, round(_NEARBY_SECONDS * activity.frames.rate))
    farthest, fastest = (maximum_filter1d(s, reach) for s in (activity.distance, activity.speed))
    is_active = farthest >= _REST_LEVEL * np.quantile(farthest, 0.99)
    is_near = activity.distance < _REST_LEVEL * farthest
    return float((is_near & (activity.speed < _REST_LEVEL * fastest))[is_active].mean())
