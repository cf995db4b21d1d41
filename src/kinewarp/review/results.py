"""What a review comes to: counts and durations, and how well its labels can be learned."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from statistics import median

from kinewarp.core.errors import KinewarpError
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Progress
from kinewarp.evaluation.cross_validation import CrossValidation, cross_validate
from kinewarp.review.outputs import readable
from kinewarp.review.records import CONFIRMED, State
from kinewarp.review.shelf import Shelf
from kinewarp.review.similarity import spread_over_groups

_MOST_CLIPS = 400
_FOLDS = 5
_TESTABLE = 0.9


@dataclass(frozen=True)
class Tally:
    """One label's segments. Durations are in seconds."""

    label: str | None
    segments: int
    confirmed: int
    recordings: int
    total: float
    shortest: float
    median: float
    longest: float


def tallies(state: State, shelf: Shelf) -> list[Tally]:
    """The commonest label first."""
    members, lengths = defaultdict(list), defaultdict(list)
    for mark in state.live:
        clock, label = shelf.outline(mark.recording), state.label_of(mark)
        start, stop = (clock.seconds_at(f) or f / clock.rate for f in (mark.start, mark.stop))
        members[label].append(mark)
        lengths[label].append(stop - start)
    rows = [
        Tally(
            label,
            len(marks),
            sum(mark.state == CONFIRMED for mark in marks),
            len({mark.recording for mark in marks}),
            *(measure(lengths[label]) for measure in (sum, min, median, max)),
        )
        for label, marks in members.items()
    ]
    return sorted(rows, key=lambda row: -row.segments)


def accuracy(
    state: State, shelf: Shelf, confirmed_only: bool, progress: Progress
) -> CrossValidation:
    """Cross-validate on up to 400 segments, with each recording on one side if the labels allow."""
    marks = [m for m in state.live if m.group is not None and not (confirmed_only and m.is_open)]
    sizes = Counter(mark.group for mark in marks)
    marks = [mark for mark in marks if sizes[mark.group] > 1]
    if len({mark.group for mark in marks}) < 2:
        verb = "Confirm" if confirmed_only else "Label"
        raise KinewarpError(f"{verb} two or more segments in each of two groups to measure this.")
    chosen = sorted(spread_over_groups(marks, _MOST_CLIPS), key=lambda mark: mark.recording)
    chosen = readable(chosen, shelf, progress)
    places = {place: rank for rank, place in enumerate(sorted({m.recording for m in chosen}))}
    folds = [places[mark.recording] % _FOLDS for mark in chosen]
    homes = Counter(
        group for group, _ in {(m.group, f) for m, f in zip(chosen, folds, strict=True)}
    )
    is_apart = sum(homes[mark.group] > 1 for mark in chosen) >= _TESTABLE * len(chosen)
    if not is_apart:  # many labels could never be both taught and tested
        chosen.sort(key=lambda mark: mark.group or 0)
        folds = [number % _FOLDS for number in range(len(chosen))]
    clips = [
        shelf.clip(mark).replace(subject=f"fold {fold}")
        for mark, fold in zip(chosen, folds, strict=True)
    ]
    labels = [[Segment(0, m.stop - m.start, state.label_of(m))] for m in chosen]
    result = cross_validate(clips, labels, progress=progress, **state.training)
    kind = "recordings kept apart" if is_apart else "which share recordings"
    return replace(result, protocol=f"{len(result.split_accuracies)} folds, {kind}")
