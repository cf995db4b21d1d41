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
from kinewarp.review.guesses import marks_of, same_cut
from kinewarp.review.locations import with_inputs, with_origins, with_shared_channels
from kinewarp.review.recordings import Recordings, absolute_path
from kinewarp.review.records import Mark, State, overlapping, spread_over_groups
from kinewarp.review.refitting import Learner, predict
from kinewarp.review.starting import with_segments

_UNLIKE = 0.7  # of the threshold for one clip; a new person's known actions score lower too
_OUTDONE = 0.85  # of another group's score; two groups of one action differ by less
_MOST_TESTED = 60  # segments of a discovered group, to tell whether the model knows its action


def with_arrivals(
    old: State,
    arrivals: State,
    sources: Sequence[Recording],
    folder: Path,
    progress: Progress,
) -> State:
    """Add another state's recordings, and label them with the review's own model.

    Args:
        arrivals: Its segments, if any, are a discovery. Only a group of it whose action the
            model does not know becomes a new group.
        sources: Its recordings.
    """
    state, places = with_origins(old, arrivals.recordings, folder)
    options = zip(places, arrivals.recordings, sources, strict=True)
    taken = [s for n, new, s in options if state.recordings[n].read_options == new.read_options]
    state = with_shared_channels(state, taken)
    state = with_inputs(state, (absolute_path(each, folder) for each in arrivals.inputs), folder)
    state = replace(state, passed_over={**state.passed_over, **arrivals.passed_over})
    cuts = {
        place: [mark._replace(recording=place) for mark in marks]
        for place, marks in zip(places, arrivals.by_recording, strict=True)
        if not _is_unchanged(old, state, place)
    }
    state = _without_outdated_marks(state, cuts)
    if cuts:
        state = _labelled(state, arrivals, cuts, Recordings(folder, state), progress)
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
    return (best < _UNLIKE * threshold) | (best < _OUTDONE * rival)


def _labelled(
    state: State,
    arrivals: State,
    cuts: Mapping[int, list[Mark]],
    recordings: Recordings,
    progress: Progress,
) -> State:
    model = Learner(recordings).train(state, progress)
    spotted: dict[int, list[Segment]] = {}
    for done, place in enumerate(cuts):
        progress("Labelling", done, len(cuts))
        prediction = model and predict(model, recordings, place)
        spotted[place] = prediction.segments if prediction else []
    members: dict[str | None, list[Mark]] = defaultdict(list)
    for mark in (mark for some in cuts.values() for mark in some):
        if not any(m.shared_frames(*mark[2:4]) for m in state.by_recording[mark.recording]):
            members[arrivals.label_of(mark)].append(mark)
    are_drafts = state.has_drafts or bool(members)
    are_new = np.ones(len(members), bool)
    if model and members:
        samples = (spread_over_groups(marks, _MOST_TESTED) for marks in members.values())
        scores = [np.median(model.scores(map(recordings.clip, some)), axis=0) for some in samples]
        threshold = known_threshold(model.recogniser, USUAL_SENSITIVITY)
        are_new = new_actions(np.array(scores), threshold)
        known = [mark for marks in compress(members.values(), ~are_new) for mark in marks]
        for place, segment in _missed(known, spotted, model, recordings, _UNLIKE * threshold):
            spotted[place].append(segment)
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
    """The cuts that spotting passed over, each with its nearest label if that scores ``least``.

    A model with one or two examples of an action misses some of what discovery finds.
    """
    found = {place: marks_of(some, place, defaultdict(int)) for place, some in spotted.items()}
    cuts = [cut for cut in cuts if not overlapping(found[cut.recording], cut.start, cut.stop)]
    answers = model.recognise(list(map(recordings.clip, cuts)), sensitivity=1) if cuts else []
    return [
        (cut.recording, Segment(cut.start, cut.stop, answer.label, answer.score))
        for cut, answer in zip(cuts, answers, strict=True)
        if (answer.score or 0) >= least and answer.label not in (UNKNOWN, NOTHING)
    ]


def _is_unchanged(old: State, state: State, place: int) -> bool:
    if place >= len(old.recordings):
        return False
    was, now = old.recordings[place], state.recordings[place]
    return was.frames == now.frames and was.has_content_of(now)


def _without_outdated_marks(state: State, cuts: Mapping[int, list[Mark]]) -> State:
    """Of a changed recording's marks, keep the decisions and the guesses that were cut again."""
    marks, changed = dict(state.marks), []
    for place, fresh in cuts.items():
        origin = state.recordings[place]
        for mark in state.by_recording[place]:
            fits = mark.stop <= origin.frames
            if mark.is_decided and mark.is_live and not fits:
                raise KinewarpError(
                    f"{origin.name}: has {origin.frames} frames now, and a reviewed segment stops "
                    f"at {mark.stop}. Put the earlier file back, or discover into another folder."
                )
            if not (fits and (mark.is_decided or (mark.is_live and same_cut(mark, fresh)))):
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
