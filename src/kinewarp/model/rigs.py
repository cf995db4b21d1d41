"""Training data for a rig that lacks some of the model's joints."""

from collections.abc import Sequence

import numpy as np

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.layout import Layout
from kinewarp.features.body import split_root
from kinewarp.model.training_data import Excerpt, examples_in

_LEAST_SHARE = 0.4  # of the range of the joint that moves most


def on_shared_joints(training: Sequence[Excerpt], shared: Layout, source: str) -> list[Excerpt]:
    """The data with only the channels of ``shared``. An action in the others is an error."""
    layout = training[0].frames.layout
    kept = np.isin(layout.joints, shared.joints)
    for label, clip in {each.label: each.frames for each in examples_in(training)}.items():
        relative, path = split_root(clip.values[None], layout)
        ranges = np.sqrt(layout.sum_by_mover(relative.var(axis=1))[0] + path.var(axis=1).sum())
        if ranges[kept].max() < _LEAST_SHARE * ranges.max():
            moving = np.array(layout.joints)[ranges > _LEAST_SHARE * ranges.max()]
            raise KinewarpError(
                f"{source}: has no channel for {some_of(moving)}, where {label!r} happens. "
                "Rename its columns, or train on actions that its joints show."
            )
    columns = np.array([layout.keys.index(key) for key in shared.keys])
    return [Excerpt(frames.select(columns, shared), marks) for frames, marks in training]
