"""Whether a model can do without the joints that another rig lacks."""

from collections.abc import Sequence

import numpy as np

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.layout import Layout
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Label
from kinewarp.features.body import split_root

_LEAST_SHARE = 0.4  # of the range of the joint that moves most


def check_shared_joints(
    examples: Sequence[Recording], labels: Sequence[Label], shared: Layout, source: str
) -> None:
    """Raise if some action happens almost wholly in joints outside ``shared``."""
    layout = examples[0].layout
    kept = np.isin(layout.joints, shared.joints)
    for label, example in dict(zip(labels, examples, strict=True)).items():
        relative, path = split_root(layout.arrange(example.values)[None], layout)
        ranges = np.sqrt(layout.sum_by_mover(relative.var(axis=1))[0] + path.var(axis=1).sum())
        if ranges[kept].max() < _LEAST_SHARE * ranges.max():
            moving = np.array(layout.joints)[ranges > _LEAST_SHARE * ranges.max()]
            raise KinewarpError(
                f"{source}: has no channel for {some_of(moving)}, where {label!r} happens. "
                "Rename its columns, or train on actions that its joints show."
            )
