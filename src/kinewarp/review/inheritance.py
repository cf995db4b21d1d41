"""Training a review that started from a model: that model's examples stay in the training data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from kinewarp.core.annotations import Mark
from kinewarp.core.layout import Layout
from kinewarp.core.matching import shared_layout
from kinewarp.model.gathering import gather
from kinewarp.model.marking import Marked
from kinewarp.model.model import Model
from kinewarp.model.rigs import on_shared_joints
from kinewarp.model.training_data import Excerpt, canonical, examples_in, without
from kinewarp.review.records import State

START_FILE = "start.kw"


def inherited_names(state: State) -> dict[str, str]:
    """The present name of each label of the starting model that has not been discarded."""
    return {label: group.name for group in state.groups.values() for label in group.inherits}


def train_further(
    start: Model, names: Mapping[str, str], marked: Sequence[Marked], layout: Layout
) -> Model | None:
    """Train on a model's own data, under new ``names``, and on recordings with ``layout``."""

    def renamed(mark: Mark) -> Mark:
        return replace(mark, label=names[str(mark.label)]) if str(mark.label) in names else mark

    def is_discarded(mark: Mark) -> bool:
        return mark.label is not None and mark.is_action and str(mark.label) not in names

    training = [
        Excerpt(frames, replace(marks, marks=tuple(map(renamed, marks))))
        for frames, marks in without(start.training, is_discarded)
    ]
    training = canonical(training) if examples_in(training) else []
    if training and (shared := shared_layout(start.layout, layout)) is not start.layout:
        training = on_shared_joints(training, shared, "The review")
    if any(mark.example is not None for each in marked for mark in each.annotations):
        training = gather(marked, start.settings.fps, training)
    has_action = any(mark.is_action for _, marks in training for mark in marks)
    return Model.fit(training, start.settings) if has_action else None
