"""Cross-validation of ``spot``: each label's frame F1 on marked time that was held out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kinewarp.core.annotations import Annotations, Mark
from kinewarp.core.segments import Label, Segment, is_nothing, true_runs
from kinewarp.core.typing import Array, Progress, no_progress
from kinewarp.evaluation.folds import groups_in, stratified_folds
from kinewarp.evaluation.frame_metrics import frame_f1_by_label
from kinewarp.model.model import Model, spot_frames
from kinewarp.model.spotting.background import with_background
from kinewarp.model.thresholds import USUAL_SENSITIVITY
from kinewarp.model.training_data import Excerpt, canonical, examples_in

LEARNED_F1 = 0.5
"""Below this frame F1, a label is more often missed or false than right."""

_FOLDS = 3  # each costs a fit
_NEVER = -1  # the fold of an isolated clip, which always teaches and is never tested
_SHORTEST_PART_SECONDS = 3  # a bout is divided among folds only into parts this long


@dataclass(frozen=True)
class HeldOut:
    """How well ``spot`` labelled frames that it was not trained on."""

    protocol: str
    frame_f1: dict[str, float | None]
    """From 0 to 1 for each label; None where it could not be both taught and tested."""
    marked_only: bool
    """Whether most unmarked time was left unscored, since it may hold unmarked actions."""

    @property
    def mean(self) -> float | None:
        """The mean over the labels that were tested."""
        tested = [f1 for f1 in self.frame_f1.values() if f1 is not None]
        return sum(tested) / len(tested) if tested else None


def held_out_frames(
    model: Model, progress: Progress = no_progress, sensitivity: float = USUAL_SENSITIVITY
) -> HeldOut:
    """Refit a model of marked recordings on three folds, and spot in what each leaves out.

    The folds keep subjects apart, or else recordings. Where most labels occur in one recording
    only, they are consecutive spans of time. The cost is bounded by the model's training data.
    """
    training, actions = model.training, [each for each in model.labels if not is_nothing(each)]
    folds, protocol = _row_folds(training, model.settings.seed)
    known = _looked_at(model, actions)
    found: list[list[Segment]] = []
    truth: list[list[Segment]] = []
    for fold in range(_FOLDS):
        progress("Testing frames", fold, _FOLDS)
        rest = [
            excerpt.cut(*span)
            for excerpt, own in zip(training, folds, strict=True)
            for span in true_runs(own != fold)
        ]
        taught = {each.label for each in examples_in(rest)}
        if taught.isdisjoint(actions) or not any((own == fold).any() for own in folds):
            continue
        trial = Model.fit(canonical(rest), model.settings)
        for (frames, _), marks, own in zip(training, known, folds, strict=True):
            if spans := list(_tested(marks, own == fold, taught)):
                found.append(spot_frames(trial, frames, sensitivity))
                truth.append(spans)
    progress("Testing frames", _FOLDS, _FOLDS)
    scores = frame_f1_by_label(found, truth, scored=truth)
    unmarked, unscored = (
        sum(marks.length - sum(map(len, marks)) for marks in side)
        for side in ([marks for _, marks in training], known)
    )
    by_label = {str(label): scores.get(str(label)) for label in actions}
    return HeldOut(protocol, by_label, 2 * unscored > unmarked)


def _looked_at(model: Model, actions: Sequence[Label]) -> list[Annotations]:
    """The marks, with ``nothing`` on the unmarked time that training takes for background."""
    marks = [mark for _, some in model.training for mark in some]
    lengths = [np.median([m.length for m in marks if m.label == action]) for action in actions]
    classes = np.array([model.labels.index(action) for action in actions])
    random = np.random.default_rng(model.settings.seed)
    filled = with_background(model.training, np.array(lengths), classes, model.recogniser, random)
    return [annotations for _, annotations in filled]


def _tested(marks: Annotations, is_held_out: Array, taught: set[Label]) -> Iterator[Segment]:
    """The held-out parts of the background's marks, and of those with a label that was taught."""
    for start, stop in true_runs(is_held_out):
        for mark in marks[start:stop]:
            if mark.label is not None and (mark.label in taught or not mark.is_action):
                yield Segment(start + mark.start, start + mark.stop, mark.label)


def _row_folds(training: list[Excerpt], seed: int) -> tuple[list[Array], str]:
    """The fold of each row of each excerpt, and the protocol's description."""
    in_context = [excerpt for excerpt in training if not excerpt.annotations.is_clip]
    examples = examples_in(in_context)
    if examples and (groups := groups_in(in_context)).kind != "segments":
        classes = np.unique([str(each.label) for each in examples], return_inverse=True)[1]
        dealt = stratified_folds(groups.numbers, classes, _FOLDS, seed).tolist()
        fold_of = {example.source: fold for example, fold in zip(examples, dealt, strict=True)}
        folds = [np.full(len(f), fold_of.get(a.source.number, _NEVER)) for f, a in training]
        kind = "subjects" if groups.kind == "groups" else groups.kind
        return folds, f"{len(set(dealt))} folds, {kind} kept apart"
    return _folds_in_time(training), "folds in time, which share recordings"


def _folds_in_time(training: list[Excerpt]) -> list[Array]:
    """The first, second and last third of each label's time. Gaps go with the nearer mark."""
    totals, seen = Counter[Label | None](), Counter[Label | None]()
    for _, marks in training:
        for mark in () if marks.is_clip else marks:
            totals[mark.label] += len(mark)

    def folds_of(mark: Mark, rate: float) -> Array:
        is_long = len(mark) >= _FOLDS * _SHORTEST_PART_SECONDS * rate
        is_divided = is_long and _FOLDS * len(mark) > totals[mark.label]
        rows = np.arange(len(mark)) if is_divided else np.full(len(mark), len(mark) // 2)
        seen[mark.label] += len(mark)
        return (seen[mark.label] - len(mark) + rows) * _FOLDS // totals[mark.label]

    result = []
    for frames, marks in training:
        folds, stop = np.full(len(frames), _NEVER), 0
        for mark in () if marks.is_clip else marks:
            own, middle = folds_of(mark, frames.rate), stop and (stop + mark.start) // 2
            folds[middle : mark.start], folds[mark.start : mark.stop] = own[0], own
            folds[mark.stop :], stop = own[-1], mark.stop
        result.append(folds)
    return result
