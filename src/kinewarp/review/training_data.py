"""What a review teaches the learner: a person's decisions, topped up with drafts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from kinewarp.core.segments import NOTHING, Segment
from kinewarp.core.typing import Array
from kinewarp.preprocess.preprocessor import FEWEST_FRAMES
from kinewarp.review.records import (
    CONFIRMED,
    DELETED,
    Mark,
    State,
    overlapping,
    spread_over_groups,
    uncovered,
)

_EXAMPLES_A_LABEL = 30  # drafts fill a label up to this many; more would outvote a correction
_MOST_EXEMPLARS = 500  # confirmed segments that drafts are compared with, to bound the cost

Vectors = Callable[[Sequence[Mark]], Array]
"""Gives ``(marks, width)`` unit vectors, whose products are similarities."""


def training_segments(state: State, vectors_of: Vectors) -> dict[int, list[Segment]]:
    """The labelled segments of each recording that has any. All other time is unmarked.

    Confirmed marks teach their label, and deleted ones ``nothing``. A draft teaches its label,
    and the blank time beside it ``nothing``.
    """
    segments = decided_segments(state)
    chosen = {mark.id for mark in _teaching_drafts(state, vectors_of)}
    for place in {state.marks[number].recording for number in chosen}:
        drafts = drafts_in(state, place)
        taught = [mark for mark in drafts if mark.id in chosen]
        segments[place] += [_segment(state, mark, mark.draft) for mark in taught]
        decided = [mark for mark in state.by_recording[place] if mark.is_decided]
        marks = sorted({*drafts, *decided}, key=lambda mark: mark.start)
        gaps = uncovered(marks, 0, state.recordings[place].frames)
        segments[place] += _background_beside(taught, gaps)
    return {
        place: sorted(some, key=lambda segment: segment.start)
        for place, some in sorted(segments.items())
    }


def decided_segments(state: State) -> dict[int, list[Segment]]:
    """The segments that a person confirmed or deleted, by recording."""
    segments: dict[int, list[Segment]] = defaultdict(list)
    for place, marks in enumerate(state.by_recording):
        kept = [mark for mark in marks if mark.is_live and mark.is_decided]
        for mark in marks:
            if mark.state == CONFIRMED:
                segments[place].append(_segment(state, mark, mark.group))
            elif mark.state == DELETED and not overlapping(kept, mark.start, mark.stop):
                segments[place].append(Segment(mark.start, mark.stop, NOTHING))
    return segments


def drafts_in(state: State, place: int) -> list[Mark]:
    """A recording's drafts that no decision contradicts, in order of time."""
    marks = state.by_recording[place]
    decided = [mark for mark in marks if mark.is_decided]
    return [
        mark
        for mark in marks
        if mark.draft is not None
        and (mark.is_open or not (mark.is_decided or overlapping(decided, mark.start, mark.stop)))
    ]


def _teaching_drafts(state: State, vectors_of: Vectors) -> list[Mark]:
    """Drafts for the labels that have few confirmed examples, spread over the recordings."""
    confirmed = [mark for mark in state.live if mark.state == CONFIRMED]
    counts = Counter(mark.group for mark in confirmed)
    by_group = defaultdict(list)
    for place in range(len(state.recordings)):
        for mark in drafts_in(state, place):
            by_group[mark.draft].append(mark._replace(group=mark.draft))
    drafts = [
        mark
        for group, some in by_group.items()
        for mark in spread_over_groups(some, max(0, _EXAMPLES_A_LABEL - counts[group]))
    ]
    exemplars = spread_over_groups(list(filter(state.is_action, confirmed)), _MOST_EXEMPLARS)
    return _uncontradicted(drafts, exemplars, vectors_of) if drafts and exemplars else drafts


def _uncontradicted(drafts: list[Mark], confirmed: list[Mark], vectors_of: Vectors) -> list[Mark]:
    """Edited nearest neighbours: drop the drafts whose nearest exemplar has another label.

    The exemplars are the confirmed segments and, for a group with none, its medoid. So one
    correction silences the drafts that are wrong in the same way.
    """
    vectors, groups = vectors_of(drafts), np.array([mark.group for mark in drafts])
    exemplars = list(confirmed)
    for group in set(groups.tolist()) - {mark.group for mark in confirmed}:
        rows = np.flatnonzero(groups == group)
        exemplars.append(drafts[rows[(vectors[rows] @ vectors[rows].sum(axis=0)).argmax()]])
    nearest = (vectors @ vectors_of(exemplars).T).argmax(axis=1)
    return [m for m, row in zip(drafts, nearest, strict=True) if exemplars[row].group == m.group]


def _background_beside(drafts: list[Mark], gaps: list[tuple[int, int]]) -> list[Segment]:
    """The parts of the gaps that touch a draft, up to that draft's own length."""
    after = {mark.stop: mark.length for mark in drafts}
    before = {mark.start: mark.length for mark in drafts}
    spans = []
    for start, stop in gaps:
        first, last = start + after.get(start, 0), stop - before.get(stop, 0)
        spans += [(start, stop)] if first >= last else [(start, first), (last, stop)]
    return [Segment(start, stop, NOTHING) for start, stop in spans if stop - start >= FEWEST_FRAMES]


def _segment(state: State, mark: Mark, group: int | None) -> Segment:
    return Segment(mark.start, mark.stop, None if group is None else state.groups[group].name)
