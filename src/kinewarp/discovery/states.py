"""Discovery in unbroken motion: every moment gets a state, such as a posture or an activity."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from kinewarp.core.frames import Frames
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.decode.changes import with_repetitions
from kinewarp.discovery.hierarchy import one_hot
from kinewarp.discovery.labelling import (
    Grouped,
    Labelled,
    check_count,
    label_all,
    nearest_landmarks,
    representation,
)
from kinewarp.discovery.sampling import Span, draw, poorly_represented, recording_numbers
from kinewarp.discovery.shared_frames import SharedFrames
from kinewarp.discovery.state_clustering import (
    PENALTY,
    balance,
    diffuse_states,
    find_states,
    log_probabilities,
    smoothed,
)
from kinewarp.discovery.state_features import STEPS_A_WINDOW, StateFeatures
from kinewarp.learn.ridge import Ridge, fit_ridge
from kinewarp.learn.similarity import unit_rows
from kinewarp.preprocess.preprocessor import fingerprint
from kinewarp.store.cutting import Cuts

_WINDOW_SECONDS = 4  # at a time scale of 1: a few cycles of an exercise
_MOST_STEPS, _MOST_VALUES = 16_000, 16_000_000  # in the sample; these bound time and memory
_BLOCKS = 40  # at least, in a sample that is not the whole collection, so that it is varied
_FOLDS = 8  # of recordings, or of the time of a lone one; each costs a factorisation
_LANDMARKS = 400  # cuts, at most; the map costs their square
_CUT_WEIGHT = 0.5  # of a cut's mean vote, in the vote of each of its steps
_LONG_SECONDS, _UNLIKE = 3, 0.75  # two cuts this long, with a lower cosine, are two activities
_SNAP_STEPS = 2  # a boundary this near a change point moves there, since that is finer


def group_states(cuts: Cuts, count: int | None, seed: int, *, keeps_cuts: bool) -> Grouped:
    """Find states in a sample, and label all. Cuts unlike the sample join it for a second go.

    Args:
        count: How many states to make; by default as many as recur.
        keeps_cuts: Whether the segments are the cuts as they are.
    """
    frames, spans = SharedFrames.of(cuts), _blocks(cuts, seed)
    clips = frames.fetch(cuts.corpus, "Sampling", spans)
    for is_final in (False, True):
        cuts.corpus.progress("Grouping", 0, 1)
        states = _States.fit(cuts, frames, spans, clips, count, seed, keeps_cuts)
        cuts.corpus.progress("Grouping", 1, 1)
        learned = states.landmarks, states.ridge.coefficients, states.is_background
        key = frames.key, keeps_cuts, *map(fingerprint, learned)
        labelled = label_all(cuts, states.label, key)
        represented = [each.represented for each in labelled]
        if is_final or not (odd := poorly_represented(cuts, represented, spans)):
            break
        spans, clips = spans + odd, clips + frames.fetch(cuts.corpus, "Sampling", odd)
    similarity = ((1 + states.landmarks @ states.landmarks.T.astype(np.float64)) / 2).clip(0, 1)
    np.fill_diagonal(similarity, 1)
    return Grouped(frames, labelled, similarity, states.stability)


def _blocks(cuts: Cuts, seed: int) -> list[Span]:
    """The spans to learn from: whole recordings, unless those are long."""
    steps_a_second, spans, costs = STEPS_A_WINDOW / _WINDOW_SECONDS / cuts.cutting.scale, [], []
    for place in cuts.originals:
        recording, edges = cuts.corpus.recordings[place], cuts.segments[place]
        steps, values = steps_a_second / recording.rate, len(recording.channels)
        cost = max(steps / _MOST_STEPS, values / _MOST_VALUES)  # of a frame
        blocks = int(np.ceil(len(recording) * cost * _BLOCKS))
        for start, stop in pairwise(np.linspace(0, len(recording), blocks + 1, dtype=int).tolist()):
            if any(each.start < stop and start < each.stop for each in edges):
                spans.append((place, Segment(start, stop)))
                costs.append((stop - start) * cost)
    return draw(cuts, spans, costs, seed)


@dataclass(frozen=True)
class _States:
    """States found in a sample, and a ridge that gives them to every step of any recording."""

    frames: SharedFrames
    features: StateFeatures
    ridge: Ridge
    factors: Array
    """``(states,)``: their ``balance``."""
    landmarks: Array
    """Unit mean features of some of the sample's cuts."""
    stability: Array
    is_background: Array
    keeps_cuts: bool

    @classmethod
    def fit(
        cls,
        cuts: Cuts,
        frames: SharedFrames,
        spans: list[Span],
        clips: list[Frames],
        count: int | None,
        seed: int,
        keeps_cuts: bool,
    ) -> "_States":
        features, vectors = StateFeatures.fit(clips, _WINDOW_SECONDS * cuts.cutting.scale, seed)
        steps, bounds = np.concatenate(vectors), np.cumsum([0, *map(len, vectors)])
        starts = [bounds]
        for (place, _), clip, (first, stop) in zip(spans, clips, pairwise(bounds), strict=True):
            rows = clip.rows_at([each.start for each in cuts.segments[place]])
            starts.append(np.minimum(first + features.steps_at(rows), stop))
        firsts = np.unique(np.concatenate(starts))[:-1]  # the step at which each cut starts
        check_count(count, len(firsts))
        folds = recording_numbers(spans).repeat(np.diff(bounds)) % _FOLDS
        if not folds.any():
            folds = (firsts * _FOLDS // len(steps)).repeat(np.diff(firsts, append=len(steps)))
        states, stability = find_states(steps, firsts, folds, bounds, count, seed)
        members = one_hot(states)
        ridge = fit_ridge(steps, members, PENALTY, relative=True)
        landmarks = unit_rows(np.add.reduceat(steps, firsts)[:: len(firsts) // _LANDMARKS + 1])
        is_background = diffuse_states(steps, members, ridge.predict(steps))
        is_background &= count is None and not keeps_cuts
        learned = ridge, balance(members.mean(axis=0)), landmarks, stability, is_background
        return cls(frames, features, *learned, keeps_cuts)

    def label(self, recording: Recording, cuts: list[Segment]) -> Labelled:
        """A segment for each spell of a state but the background."""
        segments, means = list[Segment](), [self.landmarks[:0]]
        represented, starts = np.ones(len(cuts), np.float32), np.array([c.start for c in cuts])
        middles = starts + [len(each) // 2 for each in cuts]
        for run in self.frames.runs(recording):
            inside = np.arange(*np.searchsorted(middles, run.edges[[0, -1]]))
            if len(inside):
                steps = self.features(run)
                firsts = self.features.steps_at(run.rows_at(starts[inside])).clip(0, len(steps) - 1)
                similarities = unit_rows(np.add.reduceat(steps, firsts)) @ self.landmarks.T
                represented[inside] = representation(similarities)
                found, firsts = self._spells(run, steps, [cuts[row] for row in inside], firsts)
                segments += found
                means.append(unit_rows(np.add.reduceat(steps, firsts)))
        shown = np.flatnonzero(~self.is_background[np.array([s.label for s in segments], int)])
        nearest = nearest_landmarks(np.concatenate(means)[shown] @ self.landmarks.T)
        return Labelled([segments[row] for row in shown], nearest, represented)

    def _spells(
        self, run: Frames, steps: Array, cuts: Sequence[Segment], firsts: Array
    ) -> tuple[list[Segment], Array]:
        """A run's segments, scored by their mean probability, and the step at which each starts."""
        likely = log_probabilities(self.ridge.predict(steps), self.factors)
        if self.keeps_cuts:
            states, found = np.add.reduceat(likely, firsts).argmax(axis=1), list(cuts)
        else:
            steps_a_second = run.rate / (2 * self.features.half_step)
            path, firsts = _decoded(likely, steps, firsts, steps_a_second)
            states, found = path[firsts], self._between(run, firsts, cuts)
        lengths = np.diff(firsts, append=len(steps)).clip(1)
        scores = np.add.reduceat(np.exp(likely), firsts)[np.arange(len(firsts)), states] / lengths
        answers = zip(found, states.tolist(), scores.clip(0, 1).tolist(), strict=True)
        return [replace(each, label=state, score=score) for each, state, score in answers], firsts

    def _between(self, run: Frames, firsts: Array, cuts: Sequence[Segment]) -> list[Segment]:
        """Segments that start at some steps, or at the change points nearest to those."""
        step, points = 2 * self.features.half_step, run.rows_at([each.start for each in cuts])
        rows = firsts * step
        nearest = points[np.searchsorted((points[1:] + points[:-1]) / 2, rows)]
        gaps = np.diff(rows, prepend=0, append=len(run))
        reach = np.minimum(_SNAP_STEPS * step, np.minimum(gaps[1:], gaps[:-1]) / 2)
        rows = np.where(np.abs(nearest - rows) < reach, nearest, rows)
        segments = []
        for start, stop in pairwise([*rows.tolist(), len(run)]):
            middle = cuts[max(0, int(np.searchsorted(points, (start + stop) / 2)) - 1)]
            segment = run.segment(start, stop, dominant=middle.dominant)
            is_counted = segment.overlap(middle) == 1
            segments.append(middle if is_counted else with_repetitions(segment, run[start:stop]))
        return segments


def _decoded(likely: Array, steps: Array, cuts: Array, rate: float) -> tuple[Array, Array]:
    """Each step's state and the steps at which spells start, given those at which cuts do.

    The steps of a cut vote together. Two long cuts that are unlike stay apart even in one state.
    """
    cuts = np.unique(np.append(cuts, 0))
    lengths = np.diff(cuts, append=len(steps))
    votes = (np.add.reduceat(likely, cuts) / lengths[:, None]).repeat(lengths, axis=0)
    path = smoothed(likely + _CUT_WEIGHT * (votes - likely))
    means = unit_rows(np.add.reduceat(steps, cuts))
    is_kept = (means[1:] * means[:-1]).sum(axis=1) < _UNLIKE
    is_kept &= np.minimum(lengths[1:], lengths[:-1]) > _LONG_SECONDS * rate
    changes = np.flatnonzero(np.diff(path, prepend=-1))
    kept = cuts[1:][is_kept]
    near = np.searchsorted(changes, [kept - _SNAP_STEPS, kept + _SNAP_STEPS + 0.5])
    return path, np.union1d(changes, kept[near[0] == near[1]])
