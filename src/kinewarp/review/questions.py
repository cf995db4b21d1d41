"""Active learning: choosing the stretches whose labels would teach the model most."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise, zip_longest
from statistics import median

import numpy as np

from kinewarp.core.recording import ASSUMED_FPS
from kinewarp.preprocess.preprocessor import FEWEST_FRAMES
from kinewarp.review.editor import NEW
from kinewarp.review.records import SUPERSEDED, Mark, State, spread_over_groups, uncovered
from kinewarp.review.refitting import Fit

_QUESTION_SECONDS = 2, 10  # the longest question: enough to judge by, and still quick to watch


def choose_questions(state: State, fit: Fit, count: int) -> list[Mark]:
    """Margin sampling, stratified by the guessed label, with blank time as one more label."""
    by_group = defaultdict(list)
    seconds = question_seconds(state)
    if not fit.predictions:  # nothing has been taught yet
        marks = [m for n in range(len(state.recordings)) for m in candidates(state, n, seconds)]
        return spread_over_groups(marks, count)
    for place, prediction in fit.predictions.items():
        margins = prediction.margins()
        for mark in candidates(state, place, seconds):
            margin = float(margins[prediction.steps_in(mark.start, mark.stop)].mean())
            by_group[mark.group].append((margin, mark))
    queues = [sorted(some, key=lambda pair: pair[0]) for some in by_group.values()]
    rounds = (sorted(filter(None, each), key=lambda p: p[0]) for each in zip_longest(*queues))
    return list(islice((mark for each in rounds for _, mark in each), count))


def question_seconds(state: State) -> float:
    """How long a question may be: one and a half usual actions, so that most are asked whole."""
    lengths = [
        mark.length / (state.recordings[mark.recording].fps or ASSUMED_FPS)
        for mark in state.marks.values()
        if state.is_action(mark)
        and not mark.is_part
        and (mark.is_decided or mark.draft is not None)
    ]
    return float(np.clip(1.5 * median(lengths or [0]), *_QUESTION_SECONDS))


def candidates(state: State, place: int, seconds: float) -> Iterator[Mark]:
    """A recording's unconfirmed segments and blank time, in pieces of at most ``seconds``."""
    origin = state.recordings[place]
    marks = [mark for mark in state.by_recording[place] if mark.state != SUPERSEDED]
    blank = [Mark(NEW, place, *gap, is_part=True) for gap in uncovered(marks, 0, origin.frames)]
    longest = max(seconds * (origin.fps or ASSUMED_FPS), 2 * FEWEST_FRAMES)
    for mark in [*(mark for mark in marks if mark.is_open), *blank]:
        pieces = 1 if mark.is_decided else int(np.ceil(mark.length / longest))
        if pieces > 1:
            edges = (mark.start + mark.length * n // pieces for n in range(pieces + 1))
            for start, stop in pairwise(edges):
                yield Mark(NEW, place, start, stop, mark.group, score=mark.score, is_part=True)
        elif mark.length >= FEWEST_FRAMES:
            yield mark
