"""Turning a model's predictions into a review's guesses, around what a person decided."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from kinewarp.core.segments import UNKNOWN, Segment, is_nothing
from kinewarp.preprocess.preprocessor import FEWEST_FRAMES
from kinewarp.review.records import (
    GUESSED,
    NEW,
    Mark,
    State,
    overlapping,
    uncovered,
    withdraw,
)
from kinewarp.review.refitting import Fit, Prediction
from kinewarp.review.training_data import drafts_in

_SAME_SEGMENT = 0.7  # intersection over union, from which two segments are the same occurrence
_SLIVER = 0.25  # of a neighbour's length: a guess's shorter remainder is only an error of its edge


def needs_predictions(state: State) -> bool:
    """Whether a refit needs the model. Until something is confirmed, drafts keep their labels."""
    return state.has_confirmed or any(mark.group is None for mark in state.live)


def with_guesses(state: State, basis: State, fit: Fit | None) -> State:
    """Replace the guesses by a fit's predictions or, while nothing is confirmed, by the drafts.

    The result does not depend on the earlier guesses, except that like ones keep their ids.
    ``basis`` is the state that was learned from; ``state`` may have later edits.
    """
    before, now = ((s.groups, s.history_start, s.has_confirmed) for s in (basis, state))
    if before != now:
        return state  # the fit no longer applies, and another refit follows
    marks, ids = dict(state.marks), count(state.next_id)
    for index, old in enumerate(state.by_recording):
        prediction = fit.predictions.get(index) if fit else None
        if state.has_confirmed and fit and fit.predictions and not prediction:
            continue  # it cannot be read, so what is known of it stays
        fixed, drafts = list(filter(_has_fixed_edges, old)), drafts_in(state, index)
        drafts = [mark for mark in drafts if not _has_fixed_edges(mark)]
        for mark in old:
            if _has_fixed_edges(mark) and mark.is_open:
                marks[mark.id] = _relabelled(mark, prediction, state)
            elif mark.state == GUESSED:
                withdraw(marks, mark)
        if state.has_confirmed and prediction:
            found = marks_of(prediction.segments, index, state.group_ids)
            earlier = [mark for mark in old if mark.state == GUESSED and mark.draft is None]
            guesses = list(_with_ids(_merged(found, drafts, fixed), earlier, ids))
        else:
            guesses = [mark._replace(group=mark.draft, state=GUESSED) for mark in drafts]
        marks |= {mark.id: mark for mark in guesses}
    return replace(state.with_marks(marks), fitted_at=basis.revision)


def marks_of(segments: Iterable[Segment], index: int, group_ids: Mapping[str, int]) -> list[Mark]:
    """New guesses for a recording's segments. ``group_ids`` gives each label's group."""
    return [
        Mark(
            NEW,
            index,
            int(each.start),
            int(each.stop),
            group=None if each.label in (None, UNKNOWN) else group_ids[str(each.label)],
            score=None if each.score is None else round(min(max(float(each.score), 0), 1), 4),
            repetitions=each.repetitions,
        )
        for each in sorted(segments, key=lambda each: each.start)
    ]


def matching_mark(mark: Mark, others: Sequence[Mark]) -> Mark | None:
    """Of disjoint marks in order of time, the one with nearly the same edges, if there is one."""
    for other in overlapping(others, mark.start, mark.stop):
        shared = other.shared_frames(mark.start, mark.stop)
        if shared >= _SAME_SEGMENT * (mark.length + other.length - shared):
            return other
    return None


def outside_marks(guesses: Iterable[Mark], fixed: Sequence[Mark]) -> Iterator[Mark]:
    """The parts of the guesses that lie outside the fixed marks, without slivers."""
    for guess in guesses:
        if not (cutting := overlapping(fixed, guess.start, guess.stop)):
            yield guess
            continue
        for start, stop in uncovered(cutting, guess.start, guess.stop):
            # A mark of the same label says where this occurrence ends, unless it is only a part.
            least = [
                mark.length * (1 if mark.group == guess.group else _SLIVER)
                for mark in cutting
                if (mark.stop == start or mark.start == stop) and not mark.is_part
            ]
            if stop - start >= max([FEWEST_FRAMES, *least]):
                yield guess._replace(start=start, stop=stop, repetitions=None, is_part=True)


def _merged(found: list[Mark], drafts: list[Mark], fixed: list[Mark]) -> list[Mark]:
    """A prediction that matches a draft takes the draft's id and edges. The rest fill the gaps."""
    matched, rest = [], []
    for guess in found:
        if draft := matching_mark(guess, drafts):
            matched.append(draft._replace(group=guess.group, state=GUESSED, score=guess.score))
        else:
            rest.append(guess)
    return [*matched, *outside_marks(rest, sorted([*fixed, *matched], key=lambda mark: mark.start))]


def _with_ids(guesses: list[Mark], earlier: list[Mark], ids: Iterator[int]) -> Iterator[Mark]:
    for guess in guesses:
        if guess.id == NEW:
            before = matching_mark(guess, earlier)
            guess = guess._replace(id=before.id if before else next(ids))
        yield guess


def _has_fixed_edges(mark: Mark) -> bool:
    """Whether a person decided on it, or it is what remains of a draft beside their label."""
    is_side = mark.state == GUESSED and mark.is_part and mark.draft is not None
    return mark.is_decided or is_side


def _relabelled(mark: Mark, prediction: Prediction | None, state: State) -> Mark:
    """A mark whose edges stay, with the likeliest action as its label, or else its draft's."""
    ranking = prediction.ranking(mark) if prediction else []
    if not ranking or not (state.has_confirmed or mark.draft is None):
        return mark if mark.draft is None else mark._replace(group=mark.draft)
    name, score = next(pair for pair in ranking if not is_nothing(pair[0]))
    return mark._replace(group=state.group_ids[name], score=round(score, 2))
