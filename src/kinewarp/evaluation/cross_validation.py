"""How well labelled clips can be recognised: few-shot episodes, or leaving groups out."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError, KinewarpWarning, counted, some_of
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array, Progress, no_progress
from kinewarp.learn.recogniser import Recogniser
from kinewarp.model.clips import labelled_clips
from kinewarp.model.methods import method_named
from kinewarp.preprocess.preprocessor import fingerprint

_EPISODES = 10
_FOLDS = 10
_ATTEMPTS = 200

_Split = tuple[Array, Array]


@dataclass(frozen=True)
class CrossValidation:
    """``confusion[i][j]`` counts clips of ``labels[i]`` that were called ``labels[j]``."""

    protocol: str
    clips: int
    accuracy: float
    split_accuracies: list[float]
    labels: list[str]
    confusion: list[list[int]]


def cross_validate(
    recordings: Sequence[Recording],
    segments_of_each: Sequence[Sequence[Segment]],
    *,
    shots: int | None = None,
    group_by: str | None = None,
    method: str = "default",
    seed: int = 0,
    progress: Progress = no_progress,
    **options: Any,
) -> CrossValidation:
    """Train on some of the labelled segments and test on the others, several times.

    No group is ever on both sides. Groups are what the regular expression ``group_by`` finds in
    the recordings' names, or else their subjects, where all have one.

    Args:
        shots: Train on this many examples a label. Without it, leave out each group in turn or,
            where there are no groups, a tenth of the recordings.
    """
    chosen = method_named(method, options)
    order = sorted(range(len(recordings)), key=lambda i: fingerprint(recordings[i].values))
    recordings = [recordings[index] for index in order]
    clips, names, sources = labelled_clips(recordings, [segments_of_each[index] for index in order])
    labels, classes = np.unique([str(name) for name in names], return_inverse=True)
    if len(labels) < 2:
        raise KinewarpError("There are fewer than two labels to tell apart. Give clips of more.")
    if lone := labels[np.bincount(classes) < 2].tolist():
        message = f"A label with one clip cannot be both taught and tested: {some_of(lone)}."
        if len(lone) == len(labels):
            raise KinewarpError(f"{message} Add more clips.")
        warnings.warn(f"{message} Those count as errors.", KinewarpWarning, stacklevel=2)
    groups = _groups([recordings[source] for source in sources], group_by)
    random = np.random.default_rng(seed)
    if shots is not None:
        splits = [_episode(classes, labels, groups, shots, random) for _ in range(_EPISODES)]
        protocol = f"{shots}-shot, {_EPISODES} episodes" + ", groups kept apart" * (
            groups is not None
        )
    else:
        folds = _folds(classes, np.array(sources), random) if groups is None else groups
        splits = [
            (np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in np.unique(folds)
        ]
        protocol = (
            f"{len(splits)}-fold" if groups is None else f"leave one of {len(splits)} groups out"
        )

    confusion = np.zeros((len(labels), len(labels)), int)
    accuracies = []
    for done, (training, test) in enumerate(splits, 1):
        taught, numbers = np.unique(classes[training], return_inverse=True)
        recogniser = Recogniser.fit([clips[index] for index in training], numbers, chosen, seed)
        answers = taught[recogniser([clips[index] for index in test])[0].argmax(axis=1)]
        np.add.at(confusion, (classes[test], answers), 1)
        accuracies.append(float((answers == classes[test]).mean()))
        progress("Testing", done, len(splits))
    accuracy = float(confusion.trace() / confusion.sum())
    return CrossValidation(
        protocol, len(clips), accuracy, accuracies, labels.tolist(), confusion.tolist()
    )


def _groups(recordings: list[Recording], pattern: str | None) -> Array | None:
    if pattern is None:
        subjects = [recording.subject for recording in recordings]
        return np.array(subjects) if all(subjects) and len(set(subjects)) > 1 else None
    try:
        matches = [re.search(pattern, recording.name) for recording in recordings]
    except re.error as error:
        raise KinewarpError(f"{pattern!r} is not a regular expression: {error}.") from None
    if unmatched := [r.name for r, match in zip(recordings, matches, strict=True) if not match]:
        raise KinewarpError(
            f"{some_of(dict.fromkeys(unmatched))}: {pattern!r} finds no group in the name. "
            "Give a pattern that fits every recording."
        )
    groups = [match[match.lastindex or 0] for match in matches if match]
    if len(set(groups)) < 2:
        raise KinewarpError(f"{pattern!r} finds one group only. Give a pattern that finds more.")
    return np.array(groups)


def _episode(
    classes: Array, labels: Array, groups: Array | None, shots: int, random: np.random.Generator
) -> _Split:
    """Examples come from half the groups or, if that never gives enough, from all but one."""
    distinct = np.unique(groups) if groups is not None else np.empty(0)
    for attempt in range(_ATTEMPTS):
        pool = np.ones(len(classes), bool)
        if groups is not None:
            size = len(distinct) // 2 if attempt < _ATTEMPTS / 2 else len(distinct) - 1
            pool = np.isin(groups, random.permutation(distinct)[:size])
        members = [np.flatnonzero(pool & (classes == c)) for c in range(len(labels))]
        if min(map(len, members)) >= shots + (groups is None):
            training = np.concatenate([random.permutation(rows)[:shots] for rows in members])
            test = np.flatnonzero(pool if groups is None else ~pool)
            return training, np.setdiff1d(test, training)
    rarest, count = Counter(classes.tolist()).most_common()[-1]
    raise KinewarpError(
        f"{str(labels[rarest])!r} has {counted(count, 'clip')}: too few to train on {shots} and "
        "test on others. Use fewer shots, or add clips."
    )


def _folds(classes: Array, sources: Array, random: np.random.Generator) -> Array:
    """Deal whole recordings to the folds, label by label. A lone recording is dealt by segment."""
    units = sources if len(set(sources)) > 1 else np.arange(len(sources))
    _, firsts, places = np.unique(units, return_index=True, return_inverse=True)
    order = np.lexsort((random.random(len(firsts)), classes[firsts]))
    return (np.argsort(order) % _FOLDS)[places]
