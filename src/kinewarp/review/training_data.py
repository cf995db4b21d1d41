"""A review's training data: a person's decisions, and drafts where those are few."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import count, groupby, pairwise
from statistics import median

import numpy as np

from kinewarp.core.annotations import Annotations, Source
from kinewarp.core.annotations import Mark as TrainingMark
from kinewarp.core.segments import NOTHING
from kinewarp.core.typing import Array
from kinewarp.model.budget import MARGIN_SECONDS
from kinewarp.model.marking import Marked
from kinewarp.preprocess.preprocessor import FEWEST_FRAMES
from kinewarp.review.records import (
    CONFIRMED,
    DELETED,
    NEW,
    Mark,
    State,
    joined,
    overlapping,
    stratified_sample,
    uncovered,
)

_EXAMPLES_A_LABEL = 30  # drafts fill a label up to this many; more would outvote a correction
_MOST_EXEMPLARS = 500  # confirmed segments that drafts are compared with, to bound the cost
_LONGEST_WHOLE, _PIECE = 50_000, 10_000  # frames; training takes 4 kB a frame of its longest piece

Vectors = Callable[[Sequence[Mark]], Array]
"""Gives ``(marks, width)`` unit vectors, whose products are similarities."""


def training_marks(state: State, vectors_of: Vectors) -> list[Mark]:
    """The marks to learn from, by recording and time. All other time is unmarked.

    Confirmed marks teach their label, and deleted ones background. A draft teaches its label,
    and the blank time beside it background. A mark of background has no group.
    """
    marks = decided_marks(state)
    chosen: dict[int, list[Mark]] = defaultdict(list)
    for draft in _training_drafts(state, vectors_of):
        chosen[draft.recording].append(draft)
    for index, taught in chosen.items():
        decided = [mark for mark in state.by_recording[index] if mark.is_decided]
        known = sorted({*drafts_in(state, index), *decided}, key=lambda mark: mark.start)
        gaps = uncovered(known, 0, state.recordings[index].frames)
        marks += [*taught, *(Mark(NEW, index, *span) for span in _spans_beside(taught, gaps))]
    return sorted(marks, key=lambda mark: mark.stretch)


def decided_marks(state: State) -> list[Mark]:
    """The marks that a person confirmed, and those that they deleted, which get no group."""
    decided = []
    for marks in state.by_recording:
        kept = [mark for mark in marks if mark.is_live and mark.is_decided]
        for mark in marks:
            if mark.state == CONFIRMED:
                decided.append(mark)
            elif mark.state == DELETED and not overlapping(kept, mark.start, mark.stop):
                decided.append(mark._replace(group=None))
    return decided


def annotations_of(marks: Sequence[Mark], state: State) -> dict[int, Annotations]:
    """Training marks as the model takes them, by recording.

    Marks with a group are its examples. The parts of a bout are joined, and a bout that is only
    partly marked counts as one of its label's usual length.
    """
    bouts = joined(marks)
    lengths = defaultdict(list)
    for mark in (mark for mark in bouts if not mark.is_part):
        lengths[mark.group].append(mark.length)
    usual = {group: int(median(some)) for group, some in lengths.items()}
    numbers, annotations = count(), dict[int, Annotations]()
    for index, members in groupby(bouts, lambda mark: mark.recording):
        some, frames = list(members), state.recordings[index].frames
        starts, stops = {frames, *(m.start for m in some)}, {0, *(m.stop for m in some)}
        spans = []
        for mark in some:
            unseen = max(0, usual.get(mark.group, 0) - mark.length) * mark.is_part
            is_open = mark.start not in stops, mark.stop not in starts
            before, after = (unseen * side // max(1, sum(is_open)) for side in is_open)
            example = None if mark.group is None else next(numbers)
            label = state.label_of(mark) or NOTHING
            spans.append(TrainingMark(mark.start, mark.stop, label, before, after, example))
        share = sum(map(len, spans)) / frames
        source = Source(len(annotations), None, share, len(spans), is_complete=False)
        annotations[index] = Annotations(tuple(spans), frames, source)
    return annotations


def in_pieces(whole: Marked) -> list[Marked]:
    """A recording as it is or, if its marks lie far apart, cut between them.

    Training keeps all from a piece's first mark to its last, so this leaves out the long
    unmarked gaps, which teach little and would take most of the memory.
    """
    recording, annotations = whole
    if annotations.marks[-1].stop - annotations.marks[0].start <= _LONGEST_WHOLE:
        return [whole]
    cuts, margins = [0], 2 * MARGIN_SECONDS * recording.rate
    for mark, later in pairwise(annotations):
        if later.start - mark.stop > margins or mark.stop - cuts[-1] > _PIECE:
            cuts.append((mark.stop + later.start) // 2)
    return [
        Marked(recording[start:stop].replace(name=recording.name), annotations[start:stop])
        for start, stop in pairwise([*cuts, len(recording)])
    ]


def drafts_in(state: State, index: int) -> list[Mark]:
    """A recording's drafts that no decision contradicts, in order of time."""
    marks = state.by_recording[index]
    decided = [mark for mark in marks if mark.is_decided]
    return [
        mark
        for mark in marks
        if mark.draft is not None
        and (mark.is_open or not (mark.is_decided or overlapping(decided, mark.start, mark.stop)))
    ]


def _training_drafts(state: State, vectors_of: Vectors) -> list[Mark]:
    """Drafts for the labels that have few confirmed examples, spread over the recordings."""
    confirmed = [mark for mark in state.live if mark.state == CONFIRMED]
    counts = Counter(mark.group for mark in confirmed)
    by_group = defaultdict(list)
    for index in range(len(state.recordings)):
        for mark in drafts_in(state, index):
            by_group[mark.draft].append(mark._replace(group=mark.draft))
    drafts = [
        mark
        for group, some in by_group.items()
        for mark in stratified_sample(some, max(0, _EXAMPLES_A_LABEL - counts[group]))
    ]
    exemplars = stratified_sample(list(filter(state.is_action, confirmed)), _MOST_EXEMPLARS)
    return _uncontradicted(drafts, exemplars, vectors_of) if drafts and exemplars else drafts


def _uncontradicted(drafts: list[Mark], confirmed: list[Mark], vectors_of: Vectors) -> list[Mark]:
    """Edited nearest neighbours: drop the drafts whose nearest exemplar has another label.

    The exemplars are the confirmed segments and, for a group with none, its medoid. So one
    correction removes all the drafts that are wrong in the same way.
    """
    vectors, groups = vectors_of(drafts), np.array([mark.group for mark in drafts])
    exemplars = list(confirmed)
    for group in set(groups.tolist()) - {mark.group for mark in confirmed}:
        rows = np.flatnonzero(groups == group)
        exemplars.append(drafts[rows[(vectors[rows] @ vectors[rows].sum(axis=0)).argmax()]])
    nearest = (vectors @ vectors_of(exemplars).T).argmax(axis=1)
    return [m for m, row in zip(drafts, nearest, strict=True) if exemplars[row].group == m.group]


def _spans_beside(drafts: list[Mark], gaps: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The parts of the gaps that touch a draft, up to that draft's own length."""
    after = {mark.stop: mark.length for mark in drafts}
    before = {mark.start: mark.length for mark in drafts}
    spans = []
    for start, stop in gaps:
        first, last = start + after.get(start, 0), stop - before.get(stop, 0)
        spans += [(start, stop)] if first >= last else [(start, first), (last, stop)]
    return [(start, stop) for start, stop in spans if stop - start >= FEWEST_FRAMES]
