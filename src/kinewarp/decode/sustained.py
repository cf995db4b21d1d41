"""Sustained activities: walking, then running, with no rest between them to cut at."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d

from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.decode.activity import SMALLEST_MOVE, Activity, in_body_sizes, whole_body
from kinewarp.decode.change_points import change_points
from kinewarp.decode.rhythm import Rhythm, find_rhythm
from kinewarp.decode.stretches import Stretch
from kinewarp.features.body import normalise_body, vertical_axis

_WINDOW_SECONDS = 90
_UNSETTLED_SECONDS = 20  # cuts this near a window's end wait for the next window
_TEMPO_SECONDS = 20  # a tempo is taken as steady for this long
_REST_WITHIN_SECONDS = 6
_REST_LEVEL = 0.2  # of the greatest distance and speed nearby
_RESTING_SHARE = 0.2
_SAMPLED_WINDOWS = 3
_LONGEST_ACTION_SECONDS = 10
_SHORTEST_SET_SECONDS = 4
_FEWEST_IN_A_SET = 4
_CLEAR_LIKENESS = 0.5
_RHYTHMIC_SHARE = 0.3
_BEYOND_CHANCE_SHARE = 0.15
_STILL_SPEED = 0.03  # of the fastest activity's
_NOISE_SPEED = 0.35  # the same, for a run that is all jitter


@dataclass(frozen=True)
class _Run:
    """What is known of the samples between two change points."""

    first: int
    last: int
    speed: float
    spread: Array
    """The variance of each joint or channel."""
    is_jitter: bool
    rhythm: Rhythm | None

    def __len__(self) -> int:
        return self.last - self.first

    @property
    def clearly_repeats(self) -> bool:
        return self.rhythm is not None and self.rhythm.is_clear


def is_sustained(activity: Activity, excursions: list[Segment]) -> bool:
    """Whether the motion seldom rests, and much of it is repetition that excursions do not fit."""
    stretch = activity.stretch
    reach = _samples(_REST_WITHIN_SECONDS, stretch)
    farthest, fastest = (maximum_filter1d(s, reach) for s in (activity.distance, activity.speed))
    active = np.flatnonzero(farthest > 0.2 * np.quantile(farthest, 0.99))
    resting = (activity.distance < _REST_LEVEL * farthest) & (
        activity.speed < _REST_LEVEL * fastest
    )
    if not len(active) or resting[active].mean() > _RESTING_SHARE:
        return False
    width = min(len(stretch), _samples(_WINDOW_SECONDS, stretch))
    count = min(_SAMPLED_WINDOWS, -(-len(stretch) // width))
    centres = active[((np.arange(count) + 0.5) * len(active) / count).astype(int)]
    runs = []
    for first in np.clip(centres - width // 2, 0, len(stretch) - width).tolist():
        runs += _runs(
            activity, [first, *_window_cuts(stretch, first, first + width), first + width]
        )
    runs = _without_stillness(runs, activity)
    if len(runs) == 1 and runs[0].rhythm and abs(runs[0].rhythm.cycles - len(excursions)) < 1.5:
        return False  # one exercise, and each repetition is already found

    def is_an_excursion(run: _Run) -> bool:
        frames = stretch.segment(run.first, run.last, run.spread, 0)
        return any(frames.overlap(excursion) >= 0.5 for excursion in excursions)

    missed = [
        run
        for run in runs
        if run.rhythm and run.rhythm.likeness >= _CLEAR_LIKENESS
        if len(run) > _LONGEST_ACTION_SECONDS * stretch.rate or not is_an_excursion(run)
    ]
    return any(run.clearly_repeats for run in missed) and (
        sum(map(len, missed)) > _RHYTHMIC_SHARE * sum(map(len, runs))
    )


def cut_changes(activity: Activity) -> list[Segment]:
    """One segment for each activity. Its score is its speed against the fastest one's."""
    stretch, segments = activity.stretch, []
    runs = _without_stillness(_runs(activity, [0, *_cuts(stretch), len(stretch)]), activity)
    fastest = max((run.speed for run in runs), default=0)
    for run in runs:
        found = stretch.segment(run.first, run.last, run.spread, run.speed / max(fastest, 1e-30))
        segments.append(
            replace(found, repetitions=round(run.rhythm.cycles) if run.rhythm else None)
        )
    return segments


def counted_sets(activity: Activity, excursions: list[Segment]) -> list[Segment]:
    """The excursions, with their repetitions if they are mostly sets of one exercise."""
    stretch, counts = activity.stretch, {}
    long = [e for e in excursions if len(e) >= _SHORTEST_SET_SECONDS * stretch.recording.rate]
    half = sum(map(len, excursions)) / 2
    for each in long if sum(map(len, long)) > half else []:
        first, last = np.searchsorted(stretch.edges, [each.start, each.stop]).tolist()
        # A sensor's excursion has margins of rest, which are no cycles.
        poses = _poses(stretch, first, last)
        stirs = np.linalg.norm(np.diff(np.nan_to_num(poses), axis=0), axis=1)
        moving = first + np.flatnonzero(stirs >= np.median(stirs))
        run = _run(activity, int(moving[0]), int(moving[-1]) + 2)
        if run.rhythm and run.clearly_repeats and round(run.rhythm.cycles) >= _FEWEST_IN_A_SET:
            counts[each] = round(run.rhythm.cycles)
    if sum(map(len, counts)) <= half:
        return excursions
    return [replace(each, repetitions=counts.get(each)) for each in excursions]


def _samples(seconds: float, stretch: Stretch) -> int:
    return round(seconds * max(stretch.rate, 1))


def _cuts(stretch: Stretch) -> Iterator[int]:
    """Each window begins at the last settled cut or, within a long activity, part way along."""
    width, unsettled = (_samples(s, stretch) for s in (_WINDOW_SECONDS, _UNSETTLED_SECONDS))
    first = 0
    while first + width < len(stretch):
        limit = first + width - unsettled
        settled = [cut for cut in _window_cuts(stretch, first, first + width) if cut <= limit]
        yield from settled
        first = max([*settled, limit - unsettled])
    yield from _window_cuts(stretch, first, len(stretch))


def _window_cuts(stretch: Stretch, first: int, last: int) -> list[int]:
    return [first + cut for cut in change_points(_poses(stretch, first, last), stretch.rate)]


def _poses(stretch: Stretch, first: int, last: int) -> Array:
    """A body faces one way in every frame, so that walking round a corner is still walking."""
    layout, values = stretch.recording.layout, stretch.samples(first, last)
    if not layout.joints:
        return values
    body = whole_body(values, layout)
    if layout.hips is None:
        return in_body_sizes(values, layout)
    turned = normalise_body(body[:, None], layout, vertical_axis(body, layout))
    return turned[:, 0, : layout.body_width].astype(np.float32)


def _runs(activity: Activity, bounds: list[int]) -> list[_Run]:
    return [_run(activity, first, last) for first, last in pairwise(bounds)]


def _run(activity: Activity, first: int, last: int) -> _Run:
    stretch = activity.stretch
    count = max(1, round((last - first) / _samples(_TEMPO_SECONDS, stretch)))
    variances, steps, rhythms = [], [], []
    for low, high in pairwise(np.linspace(first, last, count + 1).astype(int).tolist()):
        poses = _poses(stretch, low, high)
        middle = poses[len(poses) // 6 : len(poses) - len(poses) // 6]
        variances.append(middle.var(axis=0))
        steps.append(np.square(np.diff(middle, axis=0)).sum() / len(middle))
        if rhythm := find_rhythm(poses):
            rhythms.append((rhythm.cycles, rhythm.likeness))
    variance = np.mean(variances, axis=0)
    cycles, likeness = np.mean(rhythms or [(0, 0)], axis=0).tolist()
    rhythm = Rhythm(cycles * count, likeness) if 2 * len(rhythms) > count else None
    return _Run(
        first,
        last,
        float(np.sqrt(np.mean(steps))),
        stretch.recording.layout.sum_by_mover(variance[None])[0],
        np.mean(steps) >= variance.sum() and not (rhythm and rhythm.is_clear),
        rhythm,
    )


def _without_stillness(runs: list[_Run], activity: Activity) -> list[_Run]:
    """Nothing, unless some run is beyond doubt a movement; then all that are not still."""
    is_body = bool(activity.stretch.recording.layout.joints)
    clear = sum(len(run) for run in runs if run.clearly_repeats)
    beyond_chance = clear > _BEYOND_CHANCE_SHARE * sum(map(len, runs))
    speeds = [
        run.speed
        for run in runs
        if (beyond_chance and run.clearly_repeats)
        or activity.moving[run.first : run.last].mean() > 0.25
        if not is_body or run.spread.max() > (SMALLEST_MOVE / 2) ** 2
    ]
    fastest = max(speeds, default=np.inf)
    return [
        run
        for run in runs
        if run.speed > (_NOISE_SPEED if run.is_jitter else _STILL_SPEED) * fastest
    ]
