"""Training data for a changed body: one with fewer joints, or its mirror image."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.features.body import split_root
from kinewarp.model.training_data import Excerpt, examples_in, numbered_after
from kinewarp.preprocess.axes import up_axis

_LEAST_SHARE = 0.4  # of the range of the joint that moves most
_SIDE = re.compile(r"(?<![a-z])(left|right)(?![a-z])", re.IGNORECASE)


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


def with_mirror_images(training: Sequence[Excerpt]) -> list[Excerpt]:
    """The data, and a copy with left and right exchanged that counts as the same recordings."""
    layout = training[0].frames.layout
    if not layout.joints:
        raise KinewarpError(
            "Only bodies can be mirrored, and these channels show none. Leave out --mirror: a "
            "sensor that is worn on the other side is noticed by itself."
        )
    up = up_axis([each.frames for each in training])
    across = int(up is not None and up % 3 == 0)  # y where x is up, and else x
    axis = slice(across, layout.body_width, layout.dimensions)
    columns, copies = _other_side(layout), []
    for (frames, annotations), copy in zip(
        training, numbered_after(training, training), strict=True
    ):
        frames = frames.select(columns, layout)
        frames.values[:, axis] = 2 * frames.values[:, axis].mean() - frames.values[:, axis]
        copies.append(Excerpt(frames, replace(copy.annotations, source=annotations.source)))
    return [*training, *copies]


def _other_side(layout: Layout) -> Array:
    """For each arranged channel, the same one of its joint's twin, or itself."""
    places = {joint.lower(): place for place, joint in enumerate(layout.joints)}
    columns, step = np.arange(len(layout.order)), layout.dimensions
    for joint, place in places.items():
        twin = _SIDE.sub(lambda side: "right" if side[0] == "left" else "left", joint)
        columns[place * step : (place + 1) * step] = places.get(twin, place) * step + np.arange(
            step
        )
    return columns
