"""Query by example: finding stretches like a chosen one, among the segments and between them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from heapq import nlargest

from kinewarp.core.typing import Progress
from kinewarp.review.guesses import marks_of, outside_marks
from kinewarp.review.records import Group, Mark, State
from kinewarp.review.refitting import Learner, predict, train_on
from kinewarp.review.shortlist import shortlist
from kinewarp.review.training_data import annotations_of

_QUERY = "query"
_MOST_SPOTTED = 500  # stretches between the segments that are compared, to bound the cost


@dataclass(frozen=True)
class Match:
    """A stretch that was found. ``segment`` is its id, where it already is a segment."""

    recording: int
    start: int
    stop: int
    similarity: float
    segment: int | None


def find_like(
    query: Mark, state: State, learner: Learner, count: int, progress: Progress
) -> list[Match]:
    """Rank the unconfirmed segments, and what a model of the query spots in the blank time."""
    spotted = nlargest(_MOST_SPOTTED, _spotted(query, state, learner, progress), _score)
    marks = [
        mark
        for mark in [*(mark for mark in state.live if mark.is_open), *spotted]
        if mark.recording != query.recording or not mark.shared_frames(query.start, query.stop)
    ]
    vectors = learner.vectors.of([query, *marks], state, progress)
    pairs = zip(marks, (vectors[1:] @ vectors[0]).tolist(), strict=True)
    ranked = sorted(pairs, key=lambda pair: -pair[1])
    return [
        Match(mark.recording, mark.start, mark.stop, value, mark.id if mark.id >= 0 else None)
        for mark, value in ranked[:count]
        if value > 0
    ]


def _spotted(query: Mark, state: State, learner: Learner, progress: Progress) -> Iterator[Mark]:
    """One-shot spotting. An event that lies mostly in a segment is that segment's, and left out."""
    recordings = learner.recordings
    alone = replace(state, groups={0: Group(0, _QUERY)})
    model = train_on(recordings, annotations_of([query._replace(group=0)], alone), state)
    stretches = shortlist(query, state, recordings, progress)
    live = [[mark for mark in marks if mark.is_live] for marks in state.by_recording]
    for done, (index, start, stop) in enumerate(stretches):
        progress("Searching", done, len(stretches))
        if model and (prediction := predict(model, recordings, index, 1, slice(start, stop))):
            for found in marks_of(prediction.segments, index, {_QUERY: 0}):
                event = found._replace(start=start + found.start, stop=start + found.stop)
                parts = outside_marks([event], live[index])
                yield from (part for part in parts if 2 * part.length > event.length)


def _score(mark: Mark) -> float:
    return mark.score or 0
