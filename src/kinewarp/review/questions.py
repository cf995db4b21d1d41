"""Active learning: choosing the stretches whose labels would teach the model most.

A stretch is worth asking about if the model may well be wrong there, on labels that are rare or
have few examples; if many other uncertain stretches are like it; and if nothing like it has been
answered yet.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

import numpy as np

from kinewarp.core.scores import Scores
from kinewarp.core.segments import NOTHING, Segment, true_runs
from kinewarp.core.typing import Array, Progress
from kinewarp.learn.similarity import unit_rows
from kinewarp.preprocess.preprocessor import FEWEST_FRAMES
from kinewarp.review.records import (
    NEW,
    SUPERSEDED,
    Mark,
    State,
    joined,
    overlapping,
    stratified_sample,
    uncovered,
)
from kinewarp.review.refitting import Fit, Prediction
from kinewarp.review.training_data import decided_marks

_QUESTION_SECONDS = 2, 5  # bounds on the longest question: enough to judge, and quick to watch
_MOST_CANDIDATES = 600  # that are compared with each other; more gain nothing
_MOST_ANSWERS = 600  # that they are compared with
_NOISE = 0.1  # the variance of a label that its stretch's vector does not explain, out of 1
_PLAUSIBLE = 0.3  # the probability of some action, from which blank time is a near miss
_SHORTEST_MISS = 0.25  # of the longest question; a shorter one is flicker
_OVERCONFIDENCE = 0.15  # the chance that even a guess that the model is sure of is wrong
_NEED = 2.0  # a label's claim to questions goes as this power of 1 / its examples
_RARITY = 0.5  # an error costs this power of 1 / the label's time, so rare labels count more


def choose_questions(state: State, fit: Fit, count: int, progress: Progress) -> list[Mark]:
    """Unconfirmed segments, pieces of long ones, and pieces of blank time, best first."""
    seconds = question_seconds(state)
    by_recording = [
        list(candidates(state, index, fit.predictions.get(index), seconds))
        for index in range(len(state.recordings))
    ]
    marks, losses, shares = _expected_losses(by_recording, fit)
    if not (marks and fit.steps):  # there is no model yet, or it gives no scores
        indices = fit.predictions or range(len(by_recording))
        return stratified_sample([mark for index in indices for mark in by_recording[index]], count)
    decided = decided_marks(state)
    counts = _example_counts(decided, state, fit)
    # Importance sampling, in which a stretch that is drawn stands for those that are not.
    size = max(_MOST_CANDIDATES, count)
    chances = losses * (shares @ counts**-_NEED)
    keys = np.random.default_rng(0).exponential(size=len(marks))
    rows = np.sort(np.argsort(keys / chances)[:size])
    inclusion = (chances[rows] * size / chances.sum()).clip(max=1) if len(marks) > size else 1
    weights = losses[rows] / inclusion
    marks, losses, shares = [marks[row] for row in rows], losses[rows], shares[rows]
    pieces = [piece for mark in decided for piece in _pieces(mark, state, seconds)]
    vectors = fit.steps.of([*marks, *stratified_sample(pieces, _MOST_ANSWERS)], progress)
    covariance, order = posterior_covariance(vectors, len(marks)), list[int]()
    # Greedy I-optimal design: each pick most lowers the variance, weighted by the losses.
    for _ in range(min(count, len(marks))):
        gains = weights @ covariance**2 / (covariance.diagonal() + _NOISE)
        gains *= losses * (shares @ counts**-_NEED)
        gains[order] = -1
        order.append(row := int(gains.argmax()))
        covariance -= np.outer(covariance[row], covariance[row]) / (covariance[row, row] + _NOISE)
        counts += shares[row]
    return [marks[row] for row in order]


def posterior_covariance(vectors: Array, count: int) -> Array:
    """The covariance of the first ``count`` vectors' labels, once the others' are known.

    The labels are a Gaussian process with the centred cosine kernel.

    >>> vectors = np.eye(4)[[0, 1, 2, 3, 0]]  # the first is like the one that is known
    >>> int(posterior_covariance(vectors, 4).diagonal().argmin())
    0
    """
    vectors = unit_rows(vectors - vectors.mean(axis=0))
    asked, known = vectors[:count], vectors[count:]
    cross = known @ asked.T
    explained = cross.T @ np.linalg.solve(known @ known.T + _NOISE * np.eye(len(known)), cross)
    return (asked @ asked.T - explained).astype(np.float32)


def question_seconds(state: State) -> float:
    """How long a question may be: one and a half usual actions, so that most are asked whole."""
    lengths = [
        mark.length / state.recordings[mark.recording].rate
        for mark in state.marks.values()
        if state.is_action(mark) and not mark.is_part
        if mark.is_decided or mark.draft is not None
    ]
    return float(np.clip(1.5 * median(lengths or [0]), *_QUESTION_SECONDS))


def candidates(
    state: State, index: int, prediction: Prediction | None, seconds: float
) -> Iterator[Mark]:
    """A recording's unconfirmed segments and blank time, in pieces of at most ``seconds``."""
    origin = state.recordings[index]
    marks = [mark for mark in state.by_recording[index] if mark.state != SUPERSEDED]
    near_misses = list(_near_misses(state, index, prediction, marks, seconds))
    marks = sorted(marks + near_misses, key=lambda mark: mark.start)
    blank = [Mark(NEW, index, *gap, is_part=True) for gap in uncovered(marks, 0, origin.frames)]
    for mark in [*(mark for mark in marks if mark.is_open), *blank]:
        if mark.length >= FEWEST_FRAMES:
            yield from [mark] if mark.is_decided else _pieces(mark, state, seconds)


def _near_misses(
    state: State, index: int, prediction: Prediction | None, marks: list[Mark], seconds: float
) -> Iterator[Mark]:
    """Runs of blank time in which an action is plausible, so that a missed one is asked whole."""
    if not (prediction and (scores := prediction.scores)):
        return
    least = _SHORTEST_MISS * seconds * state.recordings[index].rate
    for first, last in true_runs(scores.values[:, -1] < 1 - _PLAUSIBLE):
        start, stop = int(scores.starts[first]), int(scores.stops[last - 1])
        if stop - start >= least and not overlapping(marks, start, stop):
            name = scores.labels[scores.values[first:last, :-1].sum(axis=0, dtype="f4").argmax()]
            yield Mark(NEW, index, start, stop, state.group_ids.get(str(name)))


def _pieces(mark: Mark, state: State, seconds: float) -> list[Mark]:
    """A mark as it is, or in equal parts of at most ``seconds``."""
    rate = state.recordings[mark.recording].rate
    count = math.ceil(mark.length / max(seconds * rate, 2 * FEWEST_FRAMES))
    edges = pairwise(mark.start + mark.length * number // count for number in range(count + 1))
    part = mark._replace(id=NEW, draft=None, repetitions=None, is_part=True)
    return [mark] if count == 1 else [part._replace(start=a, stop=b) for a, b in edges]


def _example_counts(decided: list[Mark], state: State, fit: Fit) -> Array:
    """The decided bouts of each column of the scores. Background never counts as scarce."""
    labels = next(each.scores.labels for each in fit.predictions.values() if each.scores)
    names = Counter(state.label_of(mark) or NOTHING for mark in joined(decided))
    counts = np.array([names[str(label)] for label in labels]) + 0.5
    return np.r_[counts[:-1], max(counts[-1], counts[:-1].mean())]


def _expected_losses(
    by_recording: Sequence[list[Mark]], fit: Fit
) -> tuple[list[Mark], Array, Array]:
    """The tracked candidates, the cost of the errors expected in each, and its mean probabilities.

    In a mean of F1 over labels, a wrong frame costs both the label that it has and the one that it
    should have. Background is no label.
    """
    scores = {index: p.scores for index, p in fit.predictions.items() if p.scores}
    if not scores:
        return [], np.zeros(0), np.zeros(0)
    best = {index: _step_classes(s, fit.predictions[index].segments) for index, s in scores.items()}
    width = len(next(iter(scores.values())).labels)
    sizes = np.bincount(np.concatenate(list(best.values())), minlength=width)
    costs = np.r_[(sizes[:-1] + 1 + sizes[:-1].mean() / 10) ** -_RARITY, 0]
    marks, means = [], []
    for index, each in scores.items():
        others = each.values.astype(np.float32)
        others[np.arange(len(others)), best[index]] *= _OVERCONFIDENCE
        by_step = others @ costs + others.sum(axis=1) * costs[best[index]]
        marks += by_recording[index]
        means.append(_means_within(each, np.c_[by_step, each.values], by_recording[index]))
    table = np.concatenate(means)
    rows = np.flatnonzero(table[:, 0] > 0)
    marks = [marks[row] for row in rows]
    return marks, table[rows, 0] * [mark.length for mark in marks], table[rows, 1:]


def _step_classes(scores: Scores, segments: Sequence[Segment]) -> Array:
    """``(steps,)``: the column of the label that the segments give each row of the scores."""
    classes = np.full(len(scores.starts), len(scores.labels) - 1)
    for each in segments:
        rows = slice(*scores.starts.searchsorted((each.start, each.stop)))
        classes[rows] = scores.labels.index(each.label)
    return classes


def _means_within(scores: Scores, values: Array, marks: Sequence[Mark]) -> Array:
    """``(marks, columns)`` means of ``(steps, columns)``; 0 for a mark with no tracked step."""
    first = scores.stops.searchsorted([mark.start for mark in marks], "right")
    last = scores.starts.searchsorted([mark.stop for mark in marks])
    sums = np.insert(values.cumsum(axis=0, dtype=np.float64), 0, 0, axis=0)
    return (sums[last] - sums[first]) / (last - first).clip(1)[:, None]
