"""Fitting a spotter to marked frames."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from kinewarp.core.annotations import UNMARKED, Annotations, Mark
from kinewarp.core.errors import KinewarpError
from kinewarp.core.frames import Frames
from kinewarp.core.segments import NOTHING, Label, is_nothing
from kinewarp.core.typing import Array
from kinewarp.decode.action_chains import ActionChains
from kinewarp.features.signals import Signals
from kinewarp.features.step_features import StepGrid
from kinewarp.learn.frame_scorer import FrameScorer, Scene
from kinewarp.learn.recogniser import Recogniser
from kinewarp.model.spotting.augmentation import is_posture
from kinewarp.model.spotting.background import with_background
from kinewarp.model.spotting.scenes import SHORTEST_HOLD_SECONDS, SceneMaker
from kinewarp.model.spotting.self_training import guessed_scenes
from kinewarp.model.spotting.spotter import Spotter

_PLENTY = 12  # marks of each action, from which on they show enough variation by themselves
_SPLICED_STEPS, _COPIED_STEPS = 3000, 1500  # generated where marks are fewest
_LEAST_SPLICED = 0.15  # of those; even many marks do not show every order of actions
_RESTS_BESIDE_BACKGROUND = 0.3  # the share of spliced marks with rests, given real background
_LEAST_BACKGROUND = 0.02  # of the marked steps; less is only the slack between marks
_COVERED = 0.9  # actions that explain this share of the unmarked time leave no background
_COVERED_BIAS = -0.5  # on the background's score, where every frame has an action
_THRESHOLD_BESIDE_BACKGROUND = 0.55  # the scorer has then refused most of what is no action
_THRESHOLDS_ALONE = 0.75, 1.15
_BOUT_SECONDS, _THRESHOLD_OF_BOUTS = 8, 0.3  # a long action has no fixed course for RTW to check
_STUDIED, _STUDIED_SECONDS = 7, 60  # marks of an action that show whether it is held or repeated


def fit_spotter(
    training: Sequence[tuple[Frames, Annotations]],
    labels: Sequence[Label],
    recogniser: Recogniser,
    seed: int,
) -> Spotter:
    """Learn from frames at one rate. ``labels`` are the classes of the fitted ``recogniser``."""
    actions = tuple(label for label in labels if not is_nothing(label))
    if not actions:
        raise KinewarpError(f"The model knows only {NOTHING!r}. Add an example of an action.")
    random, count = np.random.default_rng(seed), len(actions)
    classes = np.array([labels.index(action) for action in actions])
    rate, layout = training[0][0].rate, training[0][0].layout
    signals = Signals.fit([(each.values, each.missing) for each, _ in training], layout, rate)
    members = [
        [(frames, mark) for frames, marks in training for mark in marks if mark.label == action]
        for action in actions
    ]
    is_held, repeats = np.array([_traits(some, signals) for some in members]).T
    lengths = [
        np.array([mark.length for _, mark in some]).clip(held * SHORTEST_HOLD_SECONDS * rate)
        for some, held in zip(members, is_held, strict=True)
    ]
    usual = np.array([np.median(some) for some in lengths])
    training = with_background(training, usual, classes, recogniser, random)
    quickest = np.where(
        is_held, SHORTEST_HOLD_SECONDS * rate, usual
    ).min()  # a pose is named at once
    grid = StepGrid.for_actions(usual.min() / rate, quickest / rate, rate)
    changes, pauses = _changes(training, actions, grid.hop)
    is_unbroken = (is_held | repeats) & (changes.diagonal()[:-1] == 0)
    lengths.append(np.array(pauses or [np.median(usual)]))
    chains = ActionChains.fit([each / grid.hop for each in lengths], changes, is_unbroken)

    maker = SceneMaker(signals, grid, actions, is_held, is_unbroken)
    recordings = [(frames, marks, maker.recorded(frames, marks)) for frames, marks in training]
    real = [scene for *_, scene in recordings]
    steps = np.bincount(np.concatenate([s.classes for s in real]) + 2, minlength=count + 3)
    unmarked, marked, idle = steps[UNMARKED + 2], steps[2:].sum(), steps[-1]
    has_background = idle > _LEAST_BACKGROUND * marked
    is_partial = unmarked > (1 - _COVERED) * marked
    in_context = sum(m.is_action for _, marks in training if not marks.is_clip for m in marks)
    is_covered = bool(in_context) and not has_background and not is_partial
    scarcity = float(np.interp(in_context / count, (2, _PLENTY), (1, 0)))

    examples = [(f, mark) for f, marks in training for mark in marks if mark.label is not None]
    copies = maker.copies(examples, int(_COPIED_STEPS * scarcity), random)

    alone = np.interp(np.median([len(some) for some in members]), (1, 5), _THRESHOLDS_ALONE)

    def fitted(guessed: list[Scene], *, is_covered: bool) -> Spotter:
        rests = 0 if is_covered else _RESTS_BESIDE_BACKGROUND if has_background else 1
        size = int(_SPLICED_STEPS * max(scarcity, _LEAST_SPLICED))
        scenes = [*real, *copies, maker.spliced(examples, size, rests, random), *guessed]
        threshold = 0 if is_covered else _THRESHOLD_BESIDE_BACKGROUND if has_background else alone
        return Spotter(
            actions,
            classes,
            signals,
            FrameScorer.fit(scenes, count, seed, is_sharp=scarcity < 0.5),
            chains,
            is_held,
            ~(is_held | repeats | is_covered | (usual > _BOUT_SECONDS * rate)) & (scarcity > 0.5),
            repeats,
            thresholds=np.minimum(
                threshold, np.where(usual > _BOUT_SECONDS * rate, _THRESHOLD_OF_BOUTS, np.inf)
            ),
            background_bias=_COVERED_BIAS * is_covered,
        )

    spotter = fitted([], is_covered=is_covered)
    if not is_partial:
        return spotter
    guessed = guessed_scenes(spotter, maker, recordings, recogniser)
    guesses = np.concatenate([scene.classes[scene.classes >= 0] for scene in guessed] or [[count]])
    is_covered = not has_background and (guesses < count).mean() > _COVERED
    if is_covered:
        guessed = [s._replace(classes=np.where(s.classes < count, s.classes, -1)) for s in guessed]
    return fitted(guessed, is_covered=is_covered)


def _traits(examples: Sequence[tuple[Frames, Mark]], signals: Signals) -> tuple[bool, bool]:
    """Whether an action is a held posture, and whether it consists of repetitions."""
    from kinewarp.decode.repetition import count_repetitions  # slow to import

    rate, layout = signals.rate, signals.layout
    clips = [
        frames.values[mark.start : mark.stop][: int(_STUDIED_SECONDS * rate)]
        for frames, mark in examples[:: len(examples) // (_STUDIED + 1) + 1]
    ]
    repeats = 2 * sum(count_repetitions(c, rate, layout) is not None for c in clips) >= len(clips)
    return not repeats and 2 * sum(is_posture(c, signals) for c in clips) > len(clips), repeats


def _changes(
    training: Sequence[tuple[Frames, Annotations]], actions: Sequence[Label], hop: int
) -> tuple[Array, list[int]]:
    """Counts of what directly follows what, background last, and the rows in each pause."""
    numbers: dict[Label | None, int] = {action: n for n, action in enumerate(actions)}
    changes, pauses = np.zeros((len(actions) + 1,) * 2), []
    for _, annotations in training:
        marks = [m for m in annotations if m.is_action or (m.label is not None and len(m) > hop)]
        for one, other in pairwise(marks):
            if other.start - one.stop <= hop:
                changes[numbers.get(one.label, -1), numbers.get(other.label, -1)] += 1
                pauses += [len(one)] * (one.label not in numbers and one.start > 0)
    return changes, pauses
