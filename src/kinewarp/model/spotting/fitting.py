"""Fitting a spotter to marked frames."""

from collections.abc import Sequence
from itertools import compress, pairwise

import numpy as np

from kinewarp.core.annotations import UNMARKED, UNSURE, Annotations
from kinewarp.core.errors import KinewarpError
from kinewarp.core.frames import Frames
from kinewarp.core.segments import NOTHING, Label, is_nothing
from kinewarp.core.typing import Array
from kinewarp.decode.action_chains import ActionChains
from kinewarp.features.signals import Signals
from kinewarp.features.step_features import StepGrid
from kinewarp.learn.frame_scorer import FrameScorer, Scene
from kinewarp.learn.recogniser import Recogniser
from kinewarp.model.spotting.background import Background, with_background
from kinewarp.model.spotting.scenes import SceneMaker
from kinewarp.model.spotting.self_training import guessed_scenes
from kinewarp.model.spotting.spotter import Spotter
from kinewarp.model.spotting.traits import SHORTEST_HOLD_SECONDS, Traits
from kinewarp.model.spotting.verifier import Verifier

_FEW, _PLENTY = 2, 12  # marks of each action in recordings; plenty need no generated variations
_SPLICED_STEPS, _COPIED_STEPS = 3000, 1500  # generated from few marks: about all the scorer samples
_FROM_CLIPS = 4000  # steps, spliced where isolated clips are all there is, so nothing is copied
_LEAST_SPLICED = 0.15  # of the spliced steps; even many marks may show only one order of actions
_LEAST_BACKGROUND = 0.02  # of the marked steps; less is only the slack between marks
_SLACK = 0.1  # a smaller share of time that is unmarked, or unexplained, is ignored
_RESTS = {Background.TAUGHT: 0.3, Background.UNKNOWN: 1.0, Background.ABSENT: 0.0}
"""The share of spliced marks that get generated rests, which stand in for real background."""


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

    # What the marks say of the actions, and of the time between them.
    signals = Signals.fit([(each.values, each.missing) for each, _ in training], layout, rate)
    traits = Traits.of(training, actions, signals)
    signals = signals.with_postures(list(compress(traits.clips, traits.is_held)))
    training = with_background(training, traits.usual, classes, recogniser, random)
    quickest = np.where(traits.is_held, SHORTEST_HOLD_SECONDS, traits.seconds)
    grid = StepGrid.for_actions(traits.seconds.min(), quickest.min(), rate)
    changes = _changes(training, actions, grid.hop)
    chains = ActionChains.fit(traits.usual / grid.hop, changes)
    # A posture or a repeated action is one bout, unless someone marked them one by one.
    is_unbroken = (traits.is_held | traits.repeats) & (changes.diagonal()[:-1] == 0)

    # The scenes that the scorer learns from: recorded ones, and more generated the fewer the marks.
    maker = SceneMaker(signals, grid, actions, traits.is_held, is_unbroken)
    recordings = [(frames, maker.recorded(frames, marks)) for frames, marks in training]
    real = [scene for _, scene in recordings]
    in_context = sum(m.is_action for _, marks in training if not marks.is_clip for m in marks)
    scarcity = float(np.interp(in_context / count, (_FEW, _PLENTY), (1, 0)))
    examples = [(f, mark) for f, marks in training for mark in marks if mark.label is not None]
    copies = maker.copies(examples, int(_COPIED_STEPS * scarcity), random)
    size = int(_SPLICED_STEPS * max(scarcity, _LEAST_SPLICED)) if in_context else _FROM_CLIPS
    background, is_partial = _background_of(real, count, has_context=bool(in_context))
    spliced = maker.spliced(examples, size, _RESTS[background], random)

    def fitted(scenes: Sequence[Scene], background: Background) -> Spotter:
        has_few = scarcity > 0.5
        scorer = FrameScorer.fit(scenes, count, seed, cross_entropy=not has_few)
        verifier = Verifier.fit(traits, classes, grid.hop, background, has_few=has_few)
        return Spotter(actions, signals, scorer, chains, verifier, traits.repeats)

    spotter = fitted([*real, *copies, spliced], background)
    if not is_partial:
        return spotter

    # Self-training. If the actions explain nearly all the unmarked time, there is no background.
    guessed = guessed_scenes(spotter, maker, recordings, recogniser)
    guesses = np.concatenate([[count], *(each.classes[each.classes >= 0] for each in guessed)])
    if background is Background.UNKNOWN and (guesses == count).mean() < _SLACK:
        background = Background.ABSENT
        spliced = maker.spliced(examples, size, _RESTS[background], random)
        for scene in guessed:
            scene.classes[scene.classes == count] = UNSURE
    return fitted([*real, *copies, spliced, *guessed], background)


def _background_of(
    recorded: Sequence[Scene], action_count: int, *, has_context: bool
) -> tuple[Background, bool]:
    """What recorded scenes show of the background, and whether much of their time is unmarked."""
    classes = np.concatenate([scene.classes for scene in recorded])
    marked = (classes >= 0).sum()
    is_partial = bool((classes == UNMARKED).sum() > _SLACK * marked)
    if (classes == action_count).sum() > _LEAST_BACKGROUND * marked:
        return Background.TAUGHT, is_partial
    return Background.ABSENT if has_context and not is_partial else Background.UNKNOWN, is_partial


def _changes(
    training: Sequence[tuple[Frames, Annotations]], actions: Sequence[Label], hop: int
) -> Array:
    """``(actions + 1, actions + 1)`` counts of what directly followed what; background is last."""
    numbers: dict[Label | None, int] = {action: n for n, action in enumerate(actions)}
    changes = np.zeros((len(actions) + 1,) * 2)
    for _, annotations in training:
        marks = [m for m in annotations if m.is_action or (m.label is not None and len(m) > hop)]
        for one, other in pairwise(marks):
            if other.start - one.stop <= hop:
                changes[numbers.get(one.label, -1), numbers.get(other.label, -1)] += 1
    return changes
