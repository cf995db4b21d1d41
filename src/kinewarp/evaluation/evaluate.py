"""Cross-validation of labelled files, both as clips and frame by frame."""

from dataclasses import replace
from typing import Any

from kinewarp.core.typing import PathLike
from kinewarp.evaluation.cross_validation import CrossValidation, cross_validate_clips
from kinewarp.evaluation.folds import groups_by_name
from kinewarp.evaluation.held_out import HeldOut, held_out_frames
from kinewarp.model.methods import method_named
from kinewarp.model.thresholds import USUAL_SENSITIVITY
from kinewarp.store.archive import Archive
from kinewarp.store.corpus import READING
from kinewarp.store.training import train_on


def evaluate_files(
    archive: Archive,
    labels: PathLike | None = None,
    *,
    shots: int | None = None,
    group_by: str | None = None,
    sensitivity: float = USUAL_SENSITIVITY,
    method: str = "default",
    seed: int = 0,
    **options: Any,
) -> tuple[CrossValidation | None, HeldOut | None]:
    """The scores of ``classify`` and of ``spot``, where the labels allow each.

    Both use the training data that ``train`` would keep, which is cleaned once and bounded in size.
    What the regular expression ``group_by`` finds in a recording's name stands for its subject.
    """
    archive.map_all(READING, alike=True)
    if group_by is not None:
        groups = groups_by_name([each.name for each in archive.recordings], group_by)
        for recording, group in zip(archive.recordings, groups, strict=True):
            recording.subject = group
    model = train_on(archive, archive.find_labels(labels), method=method, seed=seed, **options)
    frames = None
    if model.has_context and model.method.labels_frames and not shots:
        frames = held_out_frames(model, archive.progress, sensitivity)
        if not 1 < len(model.labels) < len(model.example_labels):
            return None, frames
    # Each fold chooses the method's options anew, from its own examples.
    untuned = replace(model.settings, method=method_named(method, options))
    clips = cross_validate_clips(model.training, untuned, shots, sensitivity, archive.progress)
    return clips, frames
