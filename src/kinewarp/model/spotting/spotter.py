"""Scores windows in two stages: placement for all of them, and RTW for the few that pass."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.learn.default import Default
from kinewarp.learn.movement import Movement
from kinewarp.learn.recogniser import Batch, Recogniser
from kinewarp.model.spotting.placement import FrameFeatures, Placement, block_means
from kinewarp.model.spotting.scenes import Scene, spliced_scenes
from kinewarp.model.spotting.windows import Grid, overlaps
from kinewarp.model.thresholds import Thresholds
from kinewarp.preprocess.preprocessor import Preprocessor

_SPLICES = 160
_PLACED_WINDOWS = 5000
_POOR_FIT, _CLOSE_FIT = 0.3, 0.8  # the IoUs at which placement's target is 0 and 1
_BACKGROUND_FIT = 0.35
_BACKGROUND = 300
_HARD = 300
_GOOD_FIT, _GOOD = 0.72, 400
_GOING_ON = 0.35  # of a window, past its end
_PASSING = 0.5  # of the score that an event needs
_PLACEMENT_SHARE = 0.5
_MISFIT_WEIGHT = 0.1
_LENGTH_WEIGHT = 0.06  # a short window fits by chance more easily than a long one


@dataclass(frozen=True)
class Spotter:
    rate: float
    """Samples a second."""
    classes: Array
    """The recogniser's class for each action."""
    grid: Grid
    placement: Placement
    movement: Movement
    judge: Recogniser
    """It knows the actions and then, as its last class, the background."""

    @classmethod
    def fit(
        cls,
        clips: Sequence[Array],
        classes: Array,
        places: Array,
        scenes: Sequence[Scene],
        preprocessor: Preprocessor,
        rate: float,
        seed: int,
    ) -> "Spotter":
        """Everything is in arranged order, at ``rate``. ``places`` become ``self.classes``."""
        layout, random, count = (
            preprocessor.layout,
            np.random.default_rng(seed),
            int(classes.max()) + 1,
        )
        grid = Grid.of(np.array([len(clip) for clip in clips]), classes)
        is_recorded = any(len(scene.actions) for scene in scenes)
        scenes = [*scenes, *spliced_scenes(clips, classes, layout, _SPLICES, random)]
        movement = Movement.fit(clips, classes, layout)
        features = FrameFeatures.fit(clips, layout, movement.scale, random)
        windows, pooled, fits, unfinished = _training_windows(scenes, grid, features, count, random)
        targets = ((fits - _POOR_FIT) / (_CLOSE_FIT - _POOR_FIT)).clip(0, 1)
        best = fits.max(axis=1)
        poor = np.flatnonzero(best < _BACKGROUND_FIT)
        pooled_poor = pooled[poor]
        placement = Placement.fit(features, pooled, np.c_[targets, unfinished])
        passing = np.einsum("wbf,fbc->wc", pooled_poor, placement.weights, optimize=True)
        hard = np.argsort(-(passing + placement.offsets)[:, :-1].max(axis=1))
        chosen = poor[np.r_[hard[:_HARD], random.permutation(hard[_HARD:])[:_BACKGROUND]]]
        if not is_recorded:  # isolated clips do not show how loosely a window may frame an action
            chosen = np.r_[chosen, random.permutation(np.flatnonzero(best > _GOOD_FIT))[:_GOOD]]
        taught = np.where(best > _GOOD_FIT, fits.argmax(axis=1), count)[chosen]
        rows = [*clips, *(windows[place] for place in chosen)]
        rule = Default().fit(Batch(rows, [rate] * len(rows), layout), np.r_[classes, taught], seed)
        judge = Recogniser(preprocessor, Default(), rule, count + 1)
        return cls(rate, places, grid, placement, movement, judge)

    def __call__(
        self, frames: Array, votes: Array, starts: Array, stops: Array, demands: Thresholds
    ) -> tuple[Array, Array]:
        """``(windows, classes)`` scores, and how likely each window is to end in mid-action.

        A score is up to about 1, and minus infinity where the class is ruled out, or
        placement leaves it no hope of meeting the ``demands``.
        """
        placed = self.placement(votes, starts, stops)
        placed, unfinished = placed[:, :-1], placed[:, -1]
        penalties = _MISFIT_WEIGHT * self.grid.misfit(stops - starts)
        penalties -= _LENGTH_WEIGHT * np.log((stops - starts) / self.grid.usual)[:, None]
        scores = np.full(placed.shape, -np.inf)
        rows = np.flatnonzero((placed - penalties).max(axis=1) > _PASSING * demands.fit)
        if len(rows):
            penalties[rows] += np.where(
                self.movement.allows(frames, starts[rows], stops[rows], demands.likeness), 0, np.inf
            )
            rows = rows[(placed[rows] - penalties[rows]).max(axis=1) > _PASSING * demands.fit]
        if len(rows):
            judged = self.judge.rule(self.batch(frames, starts[rows], stops[rows]))[0][:, :-1]
            scores[rows] = judged + _PLACEMENT_SHARE * (placed[rows] - judged) - penalties[rows]
        return scores, unfinished

    def batch(self, frames: Array, starts: Iterable[int], stops: Iterable[int]) -> Batch:
        clips = [frames[start:stop] for start, stop in zip(starts, stops, strict=True)]
        return Batch(clips, [self.rate] * len(clips), self.judge.preprocessor.layout)


def _training_windows(
    scenes: Sequence[Scene],
    grid: Grid,
    features: FrameFeatures,
    class_count: int,
    random: np.random.Generator,
) -> tuple[list[Array], Array, Array, Array]:
    """Some windows, their block means, their IoUs by class, and whether they end in mid-action."""
    windows, pooled, fits, unfinished = [], [], [], []
    total = sum(len(scene.values) for scene in scenes)
    for scene in scenes:
        starts, stops, _ = grid.windows(0, len(scene.values))
        starts, stops = np.r_[starts, scene.actions[:, 0]], np.r_[stops, scene.actions[:, 1]]
        fit = np.zeros((len(starts), class_count), np.float32)
        np.maximum.at(fit.T, scene.actions[:, 2], overlaps(starts, stops, scene.actions).T)
        best = fit.max(axis=1)
        weights = np.select([best > 0.7, best > _BACKGROUND_FIT], [6, 1.5], 1)
        weights *= overlaps(starts, stops, scene.unsure).max(axis=1, initial=0) < _POOR_FIT
        count = min(int((weights > 0).sum()), 1 + _PLACED_WINDOWS * len(scene.values) // total)
        if count:
            rows = random.choice(len(starts), count, False, weights / weights.sum())
            windows += [scene.values[starts[row] : stops[row]] for row in rows]
            pooled.append(block_means(features(scene.values), starts[rows], stops[rows]))
            fits.append(fit[rows])
            first, last = starts[rows, None], stops[rows, None]
            begun = scene.actions[:, 0] < (first + last) / 2
            goes_on = scene.actions[:, 1] > last + _GOING_ON * (last - first)
            unfinished.append((begun & goes_on).any(axis=1))
    return windows, np.concatenate(pooled), np.concatenate(fits), np.concatenate(unfinished)
