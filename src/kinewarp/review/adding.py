"""Labelling the recordings that join a review, without touching what a person decided."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress, count
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError, some_of, warn
from kinewarp.core.recording import Recording
from kinewarp.core.segments import NOTHING, UNKNOWN, Segment
from kinewarp.core.typing import Array, Progress
from kinewarp.model.model import Model
from kinewarp.model.thresholds import USUAL_SENSITIVITY, known_threshold
from kinewarp.review.guesses import marks_of, matching_mark
from kinewarp.review.locations import with_inputs, with_origins, with_shared_channels
from kinewarp.review.recordings import Recordings, absolute_path
from kinewarp.review.records import Mark, State, overlapping, stratified_sample
from kinewarp.review.refitting import Learner, predict
from kinewarp.review.starting import with_segments

_UNKNOWN_SHARE = 0.7  # of the threshold for one clip; a new person's known actions score lower too
_RIVAL_SHARE = 0.85  # of another group's score; two groups of one action differ by less
_MOST_TESTED = 60  # segments of a discovered group, to tell whether the model knows its action


def with_new_recordings(
    old: State,
    added: State,
    sources: Sequence[Recording],
    folder: Path,
    progress: Progress,
) -> State:
    """Add another state's recordings, and label them with the review's own model.

    Args:
        added: Its segments, if any, are a discovery. Only a group of it whose action the
            model does not know becomes a new group.
        sources: Its recordings.
    """
    state, indices = with_origins(old, added.recordings, folder)
    options = zip(indices, added.recordings, sources, strict=True)
    taken = [s for n, new, s in options if state.recordings[n].read_options == new.read_options]
    state = with_shared_channels(state, taken)
    state = with_inputs(state, (absolute_path(each, folder) for each in added.inputs), folder)
    state = replace(state, passed_over={**state.passed_over, **added.passed_over})
    cuts = {
        index: [mark._replace(recording=index) for mark in marks]
        for index, marks in zip(indices, added.by_recording, strict=True)
        if not _is_unchanged(old, state, index)
    }
    state = _without_outdated_marks(state, cuts)
    if cuts:
        state = _labelled(state, added, cuts, Recordings(folder, state), progress)
    return old if state == old else state.with_new_history()


def new_actions(scores: Array, threshold: float) -> Array:
    """Which of some discovered groups are no action that a model knows.

    Such a group is unlike every label, or another group fits its nearest label clearly better.

    Args:
        scores: ``(groups, labels)``, the median score of each group's segments.
        threshold: The score below which the model calls one clip unknown.

    >>> new_actions(np.array([[0.9, 0.1], [0.6, 0.2], [0.1, 0.6], [0.1, 0.1]]), 0.4).tolist()
    [False, True, False, True]
    """
    best, rival = scores.max(axis=1), scores.max(axis=0)[scores.argmax(axis=1)]
    return (best < _UNKNOWN_SHARE * threshold) | (best < _RIVAL_SHARE * rival)


def _labelled(
    state: State,
    added: State,
    cuts: Mapping[int, list[Mark]],
    recordings: Recordings,
    progress: Progress,
) -> State:
    model = Learner(recordings).train(state, progress)
    spotted: dict[int, list[Segment]] = {}
    for done, index in enumerate(cuts):
        progress("Labelling", done, len(cuts))
        prediction = model and predict(model, recordings, index)
        spotted[index] = prediction.segments if prediction else []
    members: dict[str | None, list[Mark]] = defaultdict(list)
    for mark in (mark for some in cuts.values() for mark in some):
        if not any(m.shared_frames(*mark[2:4]) for m in state.by_recording[mark.recording]):
            members[added.label_of(mark)].append(mark)
    are_drafts = state.has_drafts or bool(members)
    are_new = np.ones(len(members), bool)
    if model and members:
        samples = (stratified_sample(marks, _MOST_TESTED) for marks in members.values())
        scores = [np.median(model.scores(map(recordings.clip, some)), axis=0) for some in samples]
        threshold = known_threshold(model.recogniser, USUAL_SENSITIVITY)
        are_new = new_actions(np.array(scores), threshold)
        known = [mark for marks in compress(members.values(), ~are_new) for mark in marks]
        least = _UNKNOWN_SHARE * threshold
        for index, segment in _missed(known, spotted, model, recordings, least):
            spotted[index].append(segment)
    for name, marks in compress(members.items(), are_new):
        name, new = _free_name(name or "group", state), defaultdict(list)
        for mark in marks:
            new[mark.recording].append(Segment(mark.start, mark.stop, name, mark.score))
        state = with_segments(state, new)
    # In a review with no drafts, the next refit labels the new recordings like all the others.
    return with_segments(state, spotted) if are_drafts else replace(state, fitted_at=-1)


def _missed(
    cuts: Sequence[Mark],
    spotted: Mapping[int, list[Segment]],
    model: Model,
    recordings: Recordings,
    least: float,
) -> list[tuple[int, Segment]]:
    """The discovered segments that spotting missed, labelled where they score at least ``least``.

    A model with one or two examples of an action misses some of what discovery finds.
    """
    found = {index: marks_of(some, index, defaultdict(int)) for index, some in spotted.items()}
    cuts = [cut for cut in cuts if not overlapping(found[cut.recording], cut.start, cut.stop)]
    answers = model.recognise(list(map(recordings.clip, cuts)), sensitivity=1) if cuts else []
    return [
        (cut.recording, Segment(cut.start, cut.stop, answer.label, answer.score))
        for cut, answer in zip(cuts, answers, strict=True)
        if (answer.score or 0) >= least and answer.label not in (UNKNOWN, NOTHING)
    ]


def _is_unchanged(old: State, state: State, index: int) -> bool:
    if index >= len(old.recordings):
        return False
    was, now = old.recordings[index], state.recordings[index]
    return was.frames == now.frames and was.has_content_of(now)


def _without_outdated_marks(state: State, cuts: Mapping[int, list[Mark]]) -> State:
    """Of a changed recording's marks, keep the decisions and the guesses that were cut again."""
    marks, changed = dict(state.marks), []
    for index, fresh in cuts.items():
        origin = state.recordings[index]
        for mark in state.by_recording[index]:
            fits = mark.stop <= origin.frames
            if mark.is_decided and mark.is_live and not fits:
                raise KinewarpError(
                    f"{origin.name}: has {origin.frames} frames now, and a reviewed segment stops "
                    f"at {mark.stop}. Put the earlier file back, or discover into another folder."
                )
            if not (fits and (mark.is_decided or (mark.is_live and matching_mark(mark, fresh)))):
                del marks[mark.id]
            elif mark.is_decided:
                changed.append(origin.name)
    if changed:
        warn(
            f"{some_of(dict.fromkeys(changed), 3)}: changed since the review. The reviewed "
            "segments keep their frame numbers, so check that they still fit."
        )
    return state.with_marks(marks)


def _free_name(name: str, state: State) -> str:
    taken = {group.name.casefold() for group in state.groups.values()}
    names = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(each for each in names if each.casefold() not in taken)
