"""Discovery in unbroken motion: every moment gets a state, such as a posture or an activity."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from kinewarp.core.frames import Frames
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.decode.activity import working_rate
from kinewarp.decode.changes import with_repetitions
from kinewarp.discovery.actions import check_count
from kinewarp.discovery.hierarchy import one_hot
from kinewarp.discovery.neighbourhood import nearest_landmarks
from kinewarp.discovery.sampling import Labelled, Sample, Span, draw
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
from kinewarp.preprocess.preprocessor import Preprocessor
from kinewarp.store.cutting import Cuts

_WINDOWS_A_CUT = 3
_WINDOW_SECONDS = 3, 6  # the shortest and longest, at a time scale of 1
_MOST_STEPS, _MOST_VALUES = 16_000, 16_000_000  # in the sample; these bound time and memory
_BLOCKS = 40  # at least, in a sample that is not the whole collection
_FOLDS, _FEWEST_RECORDINGS = 8, 2  # with fewer, folds are parts of the recording
_LANDMARKS = 400
_CUT_WEIGHT = 0.5  # of a cut's mean vote, in the vote of each of its steps
_LONG_SECONDS, _UNLIKE = 3, 0.6  # two cuts this long, with a lower cosine, are two activities
_SNAP_STEPS = 2  # a boundary this near a change point moves there, since that is finer


@dataclass(frozen=True)
class StateGroups:
    """States found in a sample, and a ridge that gives them to every step of any recording."""

    preprocessor: Preprocessor
    features: StateFeatures
    ridge: Ridge
    factors: Array
    landmarks: Array
    """Unit mean features of some of the sample's cuts."""
    stability: Array
    is_background: Array
    keeps_cuts: bool

    @staticmethod
    def draw(cuts: Cuts, seed: int) -> list[Span]:
        """The blocks to learn from: whole recordings, unless those are very long."""
        steps_a_second, spans, costs = STEPS_A_WINDOW / window_seconds(cuts), [], []
        for place in cuts.originals:
            recording, edges = cuts.corpus.recordings[place], cuts.segments[place]
            steps, values = steps_a_second / recording.rate, len(recording.channels)
            cost = max(steps / _MOST_STEPS, values / _MOST_VALUES)  # of a frame
            blocks = int(np.ceil(len(recording) * cost * _BLOCKS))
            for start, stop in pairwise(np.linspace(0, len(recording), blocks + 1).astype(int)):
                block = Segment(int(start), int(stop))
                if any(each.start < stop and start < each.stop for each in edges):
                    spans.append((place, block))
                    costs.append(len(block) * cost)
        return draw(cuts, spans, costs, seed)

    @classmethod
    def fit(
        cls, cuts: Cuts, sample: Sample, count: int | None, seed: int, *, keeps_cuts: bool
    ) -> "StateGroups":
        """Make ``count`` states, or by default as many as recur."""
        preprocessor = Preprocessor.for_channels(sample.clips)
        rate = working_rate(float(np.median([clip.rate for clip in sample.clips])))
        runs, edges, owners = [], [], []
        for row, ((place, span), owner) in enumerate(zip(sample.spans, sample.owners, strict=True)):
            points = np.array([each.start for each in cuts.segments[place]]) - span.start
            for run in preprocessor.runs(sample.clips[row], rate, horizon=np.inf):
                runs.append(run)
                edges.append(run.rows_at(points))
                owners.append(owner)
        features, vectors = StateFeatures.fit(runs, window_seconds(cuts), seed)
        bounds = np.cumsum([0, *map(len, vectors)])
        starts = [
            np.minimum(first + features.steps_at(rows), last)
            for rows, (first, last) in zip(edges, pairwise(bounds), strict=True)
        ]
        steps, firsts = np.concatenate(vectors), np.unique(np.concatenate([bounds, *starts]))[:-1]
        lengths = np.diff(firsts, append=len(steps))
        check_count(count, len(firsts))
        folds = np.repeat(owners, np.diff(bounds)) % _FOLDS
        if max(owners) + 1 < _FEWEST_RECORDINGS:
            folds = (firsts * _FOLDS // len(steps)).repeat(lengths)
        states, stability = find_states(steps, firsts, folds, bounds, count, seed)
        members = one_hot(states)
        ridge = fit_ridge(steps, members, PENALTY, relative=True)
        landmarks = unit_rows(np.add.reduceat(steps, firsts)[:: len(firsts) // _LANDMARKS + 1])
        factors = balance(members.mean(axis=0))
        is_background = diffuse_states(steps, members, ridge.predict(steps))
        is_background &= count is None and not keeps_cuts
        learned = ridge, factors, landmarks, stability, is_background
        return cls(preprocessor, features, *learned, keeps_cuts)

    @property
    def similarity(self) -> Array:
        """``(landmarks, landmarks)``, from 0 to 1."""
        similarity = ((1 + self.landmarks @ self.landmarks.T.astype(np.float64)) / 2).clip(0, 1)
        np.fill_diagonal(similarity, 1)
        return similarity

    def label(self, recording: Recording, cuts: list[Segment]) -> Labelled:
        """A segment for each spell of a state but the background, scored by its probability."""
        segments, means = list[Segment](), [self.landmarks[:0]]
        fits, starts = np.ones(len(cuts), np.float32), np.array([each.start for each in cuts])
        middles = starts + [len(each) // 2 for each in cuts]
        for run in self.preprocessor.runs(recording, self.features.signals.rate, horizon=np.inf):
            inside = np.arange(*np.searchsorted(middles, run.edges[[0, -1]]))
            if len(inside):
                steps = self.features(run)
                firsts = self.features.steps_at(run.rows_at(starts[inside])).clip(0, len(steps) - 1)
                similarities = unit_rows(np.add.reduceat(steps, firsts)) @ self.landmarks.T
                fits[inside] = nearest_landmarks(similarities)[1]
                found, firsts = self._spells(run, steps, [cuts[row] for row in inside], firsts)
                segments += found
                means.append(unit_rows(np.add.reduceat(steps, firsts)))
        nearest = nearest_landmarks(np.concatenate(means) @ self.landmarks.T)[0]
        shown = np.flatnonzero(
            ~self.is_background[np.array([each.label for each in segments], int)]
        )
        return Labelled([segments[row] for row in shown], nearest[shown], fits)

    def _spells(
        self, run: Frames, steps: Array, cuts: Sequence[Segment], firsts: Array
    ) -> tuple[list[Segment], Array]:
        """The segments of a run, and the step at which each starts, given those of its cuts."""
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


def window_seconds(cuts: Cuts) -> float:
    """A third of the length of the cut that a typical moment lies in, within the scale's range."""
    rates, scale = [each.rate for each in cuts.corpus.recordings], cuts.cutting.scale
    lengths = np.sort([len(cut) / rates[i] for i in cuts.originals for cut in cuts.segments[i]])
    typical = lengths[np.searchsorted(lengths.cumsum(), lengths.sum() / 2)]
    return float(np.clip(typical / _WINDOWS_A_CUT / scale, *_WINDOW_SECONDS)) * scale
