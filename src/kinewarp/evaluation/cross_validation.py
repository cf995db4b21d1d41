"""Cross-validation of ``classify``: few-shot episodes, or leaving groups out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kinewarp.core.annotations import Annotations, Mark, Source
from kinewarp.core.errors import KinewarpError, counted, some_of, warn
from kinewarp.core.recording import Recording
from kinewarp.core.segments import UNKNOWN, Segment
from kinewarp.core.typing import Array, Progress, no_progress
from kinewarp.evaluation.folds import Groups, groups_in, stratified_folds
from kinewarp.model.gathering import gather, usual_fps
from kinewarp.model.marking import marked_recordings
from kinewarp.model.methods import method_named
from kinewarp.model.model import Model, recognise_frames
from kinewarp.model.model_file import Settings
from kinewarp.model.thresholds import USUAL_SENSITIVITY
from kinewarp.model.training_data import Example, Excerpt, canonical, examples_in

_EPISODES = 10
_FOLDS = 10
_MOST_GROUPS = 30  # left out one by one; more are dealt to folds, to bound the cost
_ATTEMPTS = 200  # at drawing groups that hold enough examples of every label

_Split = tuple[Array, Array]


@dataclass(frozen=True)
class CrossValidation:
    """What ``classify`` answered for clips that it was not trained on."""

    protocol: str
    clips: int
    accuracy: float
    """The share named rightly. An answer of ``unknown`` is an error."""
    best_guess_accuracy: float
    """The same if the best guess stood in for ``unknown``."""
    split_accuracies: list[float]
    labels: list[str]
    confusion: list[list[int]]
    """``[i][j]`` counts the clips of ``labels[i]`` that were called ``labels[j]``."""
    unknown: list[int]
    """How many clips of each label were called ``unknown``."""


def cross_validate(
    recordings: Sequence[Recording],
    segments_of_each: Sequence[Sequence[Segment]],
    *,
    shots: int | None = None,
    method: str = "default",
    seed: int = 0,
    sensitivity: float = USUAL_SENSITIVITY,
    progress: Progress = no_progress,
    **options: Any,
) -> CrossValidation:
    """``cross_validate_clips`` for the labelled segments of recordings."""
    marked = marked_recordings(recordings, segments_of_each)
    settings = Settings(method_named(method, options), seed, usual_fps(marked))
    training = gather(marked, settings.fps)
    return cross_validate_clips(training, settings, shots, sensitivity, progress)


def cross_validate_clips(
    training: Sequence[Excerpt],
    settings: Settings,
    shots: int | None = None,
    sensitivity: float = USUAL_SENSITIVITY,
    progress: Progress = no_progress,
) -> CrossValidation:
    """Train on some of the examples and classify the others, several times.

    No subject is on both sides, nor a recording where the labels allow, nor a clip and its copy.

    Args:
        shots: Train on this many examples a label. Without it, leave out each subject in turn
            or, where those are not known, a tenth of the recordings.
    """
    training = _numbered_by_content(training)
    examples, groups = examples_in(training), groups_in(training)
    labels, classes = np.unique([str(each.label) for each in examples], return_inverse=True)
    _check_labels(labels, classes, groups.numbers)
    splits, protocol = _splits(labels, classes, groups, shots, settings.seed)

    confusion = np.zeros((len(labels), len(labels) + 1), int)
    places = {label: place for place, label in enumerate([*labels.tolist(), UNKNOWN])}
    accuracies, guessed = [], 0
    for done, (taught, tested) in enumerate(splits, 1):
        model = Model.fit(canonical(_isolated(examples[i], i) for i in taught.tolist()), settings)
        found = recognise_frames(model, [examples[i].frames for i in tested], sensitivity)
        answers = np.array([places[str(each.label)] for each in found])
        guesses = [places[str(e.label if e.best_guess is None else e.best_guess)] for e in found]
        np.add.at(confusion, (classes[tested], answers), 1)
        accuracies.append(float((answers == classes[tested]).mean()))
        guessed += int(np.equal(guesses, classes[tested]).sum())
        progress("Testing clips", done, len(splits))
    return CrossValidation(
        protocol + ", copies kept together" * groups.has_copies,
        len(examples),
        float(confusion.trace() / confusion.sum()),
        guessed / int(confusion.sum()),
        accuracies,
        labels.tolist(),
        confusion[:, :-1].tolist(),
        confusion[:, -1].tolist(),
    )


def _numbered_by_content(training: Sequence[Excerpt]) -> list[Excerpt]:
    """Canonical excerpts are in an order fixed by content: number their examples in that order."""
    marks = [mark for _, some in training for mark in some if mark.example is not None]
    numbers = {old: new for new, old in enumerate(dict.fromkeys(m.example for m in marks))}

    def renumbered(some: Annotations) -> Annotations:
        return replace(some, marks=tuple(replace(m, example=numbers.get(m.example)) for m in some))

    return [Excerpt(frames, renumbered(some)) for frames, some in training]


def _isolated(example: Example, number: int) -> Excerpt:
    length = len(example.frames)
    mark = Mark(0, length, example.label, example=number)
    return Excerpt(example.frames, Annotations((mark,), length, Source(number)))


def _check_labels(labels: Array, classes: Array, groups: Array) -> None:
    if len(labels) < 2:
        raise KinewarpError("There are fewer than two labels to tell apart. Give clips of more.")
    if lone := [
        str(label) for c, label in enumerate(labels) if len(np.unique(groups[classes == c])) < 2
    ]:
        message = (
            "A label with one clip, or only from one recording or subject, cannot be both taught "
            f"and tested: {some_of(lone)}."
        )
        if len(lone) == len(labels):
            raise KinewarpError(f"{message} Add more clips.")
        warn(f"{message} Those count as errors.")


def _splits(
    labels: Array, classes: Array, groups: Groups, shots: int | None, seed: int
) -> tuple[list[_Split], str]:
    """The places to train on and to test on in each round, and the protocol's description."""
    count, random = groups.numbers.max() + 1, np.random.default_rng(seed)
    if shots is not None:
        splits = [_episode(labels, classes, groups, shots, random) for _ in range(_EPISODES)]
        apart = ", groups kept apart" * (groups.kind == "groups")
        return splits, f"{shots}-shot, {_EPISODES} episodes{apart}"
    if groups.kind == "groups" and count <= _MOST_GROUPS:
        folds, protocol = groups.numbers, f"leave one of {count} groups out"
    else:
        folds = stratified_folds(groups.numbers, classes, _FOLDS, seed)
        protocol = f"{len(np.unique(folds))}-fold, by {groups.kind.removesuffix('s')}"
    splits = [(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in np.unique(folds)]
    return splits, protocol


def _episode(
    labels: Array, classes: Array, groups: Groups, shots: int, random: np.random.Generator
) -> _Split:
    """Draw examples from half the groups or, if that never gives enough, from all but one.

    Without subjects, any groups may give them. The groups that gave none are tested.
    """
    count = groups.numbers.max() + 1
    for attempt in range(_ATTEMPTS):
        size = count // 2 if attempt < _ATTEMPTS / 2 else count - 1
        size = count if groups.kind != "groups" and attempt == 0 else size
        pool = np.isin(groups.numbers, random.permutation(count)[:size])
        members = [np.flatnonzero(pool & (classes == c)) for c in range(len(labels))]
        taught = np.concatenate([random.permutation(rows)[:shots] for rows in members])
        tested = np.flatnonzero(~np.isin(groups.numbers, groups.numbers[taught]))
        if len(taught) == shots * len(labels) and len(tested):
            return taught, tested
    sizes = np.bincount(classes)
    raise KinewarpError(
        f"{str(labels[sizes.argmin()])!r} has {counted(int(sizes.min()), 'clip')}: too few to "
        f"train on {shots} and test on others. Use fewer shots, or add clips."
    )
