"""What a review comes to: counts and durations, and how well its labels can be learned."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

from kinewarp.core.errors import KinewarpError
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Progress
from kinewarp.evaluation.cross_validation import CrossValidation, cross_validate
from kinewarp.evaluation.held_out import HeldOut, held_out_frames
from kinewarp.review.recordings import Recordings
from kinewarp.review.records import CONFIRMED, State, overlapping, stratified_sample
from kinewarp.review.refitting import train_on
from kinewarp.review.training_data import annotations_of, decided_marks

_MOST_CLIPS = 400  # enough for an accuracy within a few points, in a few seconds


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


def tallies(state: State, recordings: Recordings) -> list[Tally]:
    """The commonest label first. The parts of a bout count as one segment."""
    rows = defaultdict(list)
    for index, segments in enumerate(state.segments()):
        clock = recordings.lazy(index)
        marks = [mark for mark in state.by_recording[index] if mark.is_live]
        for each in segments:
            start, stop = clock.seconds_at(each.start), clock.seconds_at_stop(each.stop)
            seconds = len(each) / clock.rate if start is None or stop is None else stop - start
            parts = overlapping(marks, each.start, each.stop)
            label = None if each.label is None else str(each.label)
            rows[label].append((index, seconds, all(part.state == CONFIRMED for part in parts)))
    found = []
    for label, some in rows.items():
        indices, lengths, confirmed = zip(*some, strict=True)
        durations = (measure(lengths) for measure in (sum, min, median, max))
        found.append(Tally(label, len(some), sum(confirmed), len(set(indices)), *durations))
    return sorted(found, key=lambda row: -row.segments)


def held_out(state: State, recordings: Recordings, progress: Progress) -> HeldOut:
    """Cross-validate the learner on a person's decisions alone, and score only the decided time."""
    marks = [mark for mark in decided_marks(state) if recordings.is_readable(mark.recording)]
    model = train_on(recordings, annotations_of(marks, state), state)
    if not model or (result := held_out_frames(model, progress)).mean is None:
        raise KinewarpError("Confirm two or more segments of a label, within longer recordings.")
    return result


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
    segments = defaultdict(list)
    for mark in stratified_sample(marks, _MOST_CLIPS):
        segments[mark.recording].append(Segment(mark.start, mark.stop, state.label_of(mark)))
    marked = list(map(recordings.lazy, segments)), list(segments.values())
    return cross_validate(*marked, sensitivity=1, progress=progress, **state.training)
