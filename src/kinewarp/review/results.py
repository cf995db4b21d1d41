"""What a review comes to: counts and durations, and how well its labels can be learned."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import median

from kinewarp.core.errors import KinewarpError
from kinewarp.core.segments import NOTHING, Segment
from kinewarp.core.typing import Progress
from kinewarp.evaluation.cross_validation import CrossValidation, cross_validate
from kinewarp.evaluation.frame_metrics import frame_f1_by_label
from kinewarp.review.recordings import Recordings
from kinewarp.review.records import CONFIRMED, State, overlapping, spread_over_groups
from kinewarp.review.refitting import predict, train_on
from kinewarp.review.training_data import annotations_of, decided_marks

_MOST_CLIPS = 400  # enough for an accuracy within a few points, in a few seconds
_CLIP_FOLDS = 5
_FRAME_FOLDS = 3  # each costs a refit
_TESTABLE = 0.9  # the share of marks whose label must occur in two folds of recordings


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


@dataclass(frozen=True)
class HeldOut:
    """Frame F1 from 0 to 1 for each label, and how the folds were made.

    A label that is confirmed too rarely to be both taught and tested is left out.
    """

    f1: dict[str, float]
    protocol: str


def tallies(state: State, recordings: Recordings) -> list[Tally]:
    """The commonest label first. The parts of a bout count as one segment."""
    rows = defaultdict(list)
    for place, segments in enumerate(state.segments()):
        clock = recordings.outline(place)
        marks = [mark for mark in state.by_recording[place] if mark.is_live]
        for each in segments:
            start, stop = clock.seconds_at(each.start), clock.seconds_at_stop(each.stop)
            seconds = len(each) / clock.rate if start is None or stop is None else stop - start
            parts = overlapping(marks, each.start, each.stop)
            label = None if each.label is None else str(each.label)
            rows[label].append((place, seconds, all(part.state == CONFIRMED for part in parts)))
    found = []
    for label, some in rows.items():
        places, lengths, confirmed = zip(*some, strict=True)
        durations = (measure(lengths) for measure in (sum, min, median, max))
        found.append(Tally(label, len(some), sum(confirmed), len(set(places)), *durations))
    return sorted(found, key=lambda row: -row.segments)


def held_out(state: State, recordings: Recordings, progress: Progress) -> HeldOut:
    """Cross-validate the learner on a person's decisions alone, and score only the decided time."""
    marks = [mark for mark in decided_marks(state) if recordings.is_readable(mark.recording)]
    folds, protocol = _folds([(m.recording, str(m.group)) for m in marks], _FRAME_FOLDS)
    found, truth = [], []
    for fold in sorted(set(folds)):
        progress("Testing", fold, _FRAME_FOLDS)
        taught = [mark for mark, own in zip(marks, folds, strict=True) if own != fold]
        tested = [mark for mark, own in zip(marks, folds, strict=True) if own == fold]
        if model := train_on(recordings, annotations_of(taught, state), state):
            for place, some in groupby(tested, lambda mark: mark.recording):
                prediction = predict(model, recordings, place)
                spans = (Segment(m.start, m.stop, state.label_of(m) or NOTHING) for m in some)
                found.append(prediction.segments if prediction else [])
                truth.append([each for each in spans if each.label in (*model.labels, NOTHING)])
    if not (f1 := frame_f1_by_label(found, truth, scored=truth)):
        raise KinewarpError("Confirm two or more segments of a label to measure this.")
    return HeldOut(f1, protocol)


def accuracy(
    state: State, recordings: Recordings, confirmed_only: bool, progress: Progress
) -> CrossValidation:
    """Cross-validate the recogniser of clips on a stratified sample of the segments."""
    marks = [m for m in state.live if state.is_action(m) and not (confirmed_only and m.is_open)]
    sizes = Counter(mark.group for mark in marks)
    marks = [m for m in marks if sizes[m.group] > 1 and recordings.is_readable(m.recording)]
    if len({mark.group for mark in marks}) < 2:
        verb = "Confirm" if confirmed_only else "Label"
        raise KinewarpError(f"{verb} two or more segments in each of two groups to measure this.")
    marks = sorted(spread_over_groups(marks, _MOST_CLIPS), key=lambda mark: mark.stretch)
    folds, protocol = _folds([(m.recording, str(m.group)) for m in marks], _CLIP_FOLDS)
    clips = [
        recordings.clip(mark).replace(subject=f"fold {fold}")
        for mark, fold in zip(marks, folds, strict=True)
    ]
    labels = [[Segment(0, mark.length, state.label_of(mark))] for mark in marks]
    result = cross_validate(clips, labels, sensitivity=1, progress=progress, **state.training)
    return replace(result, protocol=protocol)


def _folds(items: list[tuple[int, str]], count: int) -> tuple[list[int], str]:
    """A fold for each (recording, label): by recording if the labels allow, or else by time."""
    ranks = {place: rank for rank, place in enumerate(dict.fromkeys(place for place, _ in items))}
    folds = [ranks[place] % count for place, _ in items]
    labels, kind = [label for _, label in items], "recordings kept apart"
    homes = Counter(label for label, _ in set(zip(labels, folds, strict=True)))
    if sum(homes[label] > 1 for label in labels) < _TESTABLE * len(items):
        sizes, seen, folds, kind = Counter(labels), Counter[str](), [], "which share recordings"
        for label in labels:  # each label's marks in runs, since neighbours are much alike
            folds.append(seen[label] * count // sizes[label])
            seen[label] += 1
    return folds, f"{len(set(folds))} folds, {kind}"
