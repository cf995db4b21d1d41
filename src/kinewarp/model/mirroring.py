"""Mirrored copies of the training data. They are made for each fit, and never stored."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinewarp.core.annotations import Annotations
from kinewarp.core.errors import KinewarpError
from kinewarp.core.frames import Frames
from kinewarp.core.layout import Layout
from kinewarp.core.segments import Label
from kinewarp.core.typing import Array
from kinewarp.model.training_data import Excerpt, examples_in, numbered_after
from kinewarp.preprocess.axes import up_axis
from kinewarp.preprocess.hands import HandCorrection

_SIDE = re.compile(r"(?<![a-z])(left|right)(?![a-z])")
_MOMENTS = 12  # at which a gesture's path is compared
_LEAST_SWEEP = 0.5  # in hand radii: a path with less RMS from side to side is its own mirror image
_TWIN_RATIO = 0.6  # a mirrored gesture this much nearer another label than its own is that label
_SWIPE_SHARE = 0.75  # of a path's variance: one that runs this straight across is a swipe
_MARGIN_SECONDS = 1.5  # copied on each side of a gesture


def with_mirror_images(training: Sequence[Excerpt]) -> list[Excerpt]:
    """The data, and a copy of it with left and right exchanged."""
    if not training[0].frames.layout.joints:
        raise KinewarpError(
            "Only bodies can be mirrored, and these channels show none. Leave out --mirror: a "
            "sensor that is worn on the other side is noticed by itself."
        )
    examples = examples_in(training)
    if HandCorrection.of([e.frames for e in examples], [e.label for e in examples]) is None:
        return _joined(training, _mirror_images(training))
    return _joined(training, [Excerpt(_path_mirrored(each), marks) for each, marks in training])


def _joined(training: Sequence[Excerpt], copies: Sequence[Excerpt]) -> list[Excerpt]:
    """The copies are further examples, and count as the same recordings."""
    pairs = zip(copies, numbered_after(training, copies), strict=True)
    return [
        *training,
        *(
            Excerpt(old.frames, replace(new.annotations, source=old[1].source))
            for old, new in pairs
        ),
    ]


def _mirror_images(training: Sequence[Excerpt]) -> list[Excerpt]:
    layout, up = training[0].frames.layout, up_axis([each.frames for each in training])
    across = int(up is not None and up % 3 == 0)  # y where x is up, and else x
    axis, columns = slice(across, layout.body_width, layout.dimensions), _other_side(layout)
    copies = []
    for frames, annotations in training:
        frames = frames.select(columns, layout)
        frames.values[:, axis] = 2 * frames.values[:, axis].mean() - frames.values[:, axis]
        copies.append(Excerpt(frames, annotations))
    return copies


def _other_side(layout: Layout) -> Array:
    """For each arranged channel, the same one of its joint's twin, or itself."""
    places = {joint.lower(): place for place, joint in enumerate(layout.joints)}
    twins = (
        _SIDE.sub(lambda side: {"left": "right"}.get(side[0], "left"), name) for name in places
    )
    joints = np.array([places.get(twin, place) for place, twin in enumerate(twins)])
    columns = np.arange(len(layout.order))
    columns[: layout.body_width] = (
        columns[: layout.body_width].reshape(len(joints), -1)[joints].ravel()
    )
    return columns


def with_other_hands_paths(training: Sequence[Excerpt]) -> list[Excerpt]:
    """A hand's data, and a copy of each gesture that sweeps sideways with its path mirrored.

    The preprocessor mirrors the other hand's shape back but keeps its path, which may run the
    other way round.
    """
    labels, copies = _mirrored_labels(training), []
    for excerpt in training:
        margin = round(_MARGIN_SECONDS * excerpt.frames.rate)
        for mark in excerpt.annotations:
            if mark.example is not None and mark.label in labels:
                frames, inside = excerpt.cut(max(0, mark.start - margin), mark.stop + margin)
                marks = tuple(
                    replace(each, label=labels[mark.label])
                    if each.example == mark.example
                    else replace(each, label=None, example=None)
                    for each in inside
                )
                copies.append(
                    Excerpt(_path_mirrored(frames), Annotations(marks, len(frames), inside.source))
                )
    return _joined(training, copies)


def _mirrored_labels(training: Sequence[Excerpt]) -> dict[Label | None, Label]:
    """What each sweeping gesture is with its path mirrored: its twin, if taught, or itself.

    A swipe without a twin is left out, since its direction is all that it says.
    """
    examples = examples_in(training)
    labels = sorted({each.label for each in examples}, key=ascii)
    outlines = np.array(
        [
            np.mean([_outline(e.frames) for e in examples if e.label == name], axis=0)
            for name in labels
        ]
    )
    mirrored = outlines.copy()
    mirrored[:, :_MOMENTS, 0] *= -1
    distances = np.linalg.norm(
        (mirrored[:, None] - outlines).reshape(len(labels), len(labels), -1), axis=2
    )
    nearest, result = distances.argmin(axis=1), dict[Label | None, Label]()
    for place, (twin, path) in enumerate(zip(nearest, outlines[:, :_MOMENTS], strict=True)):
        if path[:, 0].std() < _LEAST_SWEEP:
            continue
        is_clear = distances[place, twin] < _TWIN_RATIO * distances[place, place]
        if is_clear and nearest[twin] == place:
            result[labels[place]] = labels[twin]
        elif _straight_across(path) < _SWIPE_SHARE:
            result[labels[place]] = labels[place]
    return result


def _outline(clip: Frames) -> Array:
    """The hand's centred path at some moments, and then its mean shape, in hand radii."""
    layout, rows = clip.layout, np.linspace(0, len(clip) - 1, _MOMENTS).round().astype(int)
    points = clip.values[rows, : layout.body_width].reshape(_MOMENTS, -1, layout.dimensions)
    path = points.mean(axis=1)
    shapes = points - path[:, None]
    radius = np.sqrt(np.square(shapes).sum(axis=2).mean()).clip(1e-30)
    return np.vstack([path - path.mean(axis=0), shapes.mean(axis=0)]) / radius


def _straight_across(path: Array) -> float:
    """The share of a path's variance that one sweep along x explains."""
    across = path[:, 0]
    one_way = abs(across[-1] - across[0]) / np.abs(np.diff(across)).sum()
    return float(one_way * across.var() / path.var(axis=0).sum())


def _path_mirrored(frames: Frames) -> Frames:
    values, layout = frames.values.copy(), frames.layout
    across = values[:, : layout.body_width : layout.dimensions]
    across += 2 * (across.mean() - across.mean(axis=1, keepdims=True))
    return frames.with_values(values)
