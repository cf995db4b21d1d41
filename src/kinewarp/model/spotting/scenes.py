"""What a spotter learns from: stretches of motion in which every action is marked."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.features.body import normalise_body, vertical_axis
from kinewarp.features.resampling import stretch

_SPLICED = 12  # performances in each generated scene
_TEMPO_SPREAD = 0.3
_SHORTEST = 3


@dataclass(frozen=True)
class Scene:
    values: Array
    actions: Array
    """Rows of start, stop and class."""
    unsure: Array = field(default_factory=lambda: np.zeros((0, 2), int))
    """Rows of start and stop, for what may be an action that nobody marked."""


def resized(values: Array, factor: float) -> Array:
    length = max(_SHORTEST, round(len(values) * factor))
    return values if length == len(values) else stretch([values], length)[0]


def spliced_scenes(
    clips: Sequence[Array], classes: Array, layout: Layout, count: int, random: np.random.Generator
) -> list[Scene]:
    """About ``count`` performances of the clips at many tempos, back to back and with pauses.

    Their fragments, joins and pauses are the background that isolated clips lack.
    """
    if layout.joints:
        vertical = vertical_axis(np.concatenate(clips), layout)
        clips = [_standardised(clip, layout, vertical) for clip in clips]
    members = [random.permutation(np.flatnonzero(classes == c)) for c in np.unique(classes)]
    turns = range(-(-count // len(members)))
    order = random.permutation([rows[turn % len(rows)] for turn in turns for rows in members])
    return [
        _spliced([clips[row] for row in rows], classes[rows], layout, random)
        for rows in np.array_split(order, -(-len(order) // _SPLICED))
    ]


def _spliced(
    clips: Sequence[Array], classes: Array, layout: Layout, random: np.random.Generator
) -> Scene:
    parts, actions, now = [], [], 0
    last = clips[0][0]
    for clip, number in zip(clips, classes, strict=True):
        performed = resized(clip, float(np.exp(random.normal(0, _TEMPO_SPREAD)).clip(0.5, 2)))
        if layout.joints:
            performed = performed + _shift(last - performed[0], layout)
        pause = _pause(last, performed[0], clip, random)
        now += len(pause) + len(performed)
        parts += [pause, performed]
        actions.append((now - len(performed), now, number))
        last = performed[-1]
    parts.append(_pause(last, last, clips[-1], random))
    return Scene(np.concatenate(parts).astype(np.float32), np.array(actions))


def _pause(first: Array, last: Array, clip: Array, random: np.random.Generator) -> Array:
    """From one frame to another, with a rest of any length and the jitter that ``clip`` has."""
    length = 1 + int(len(clip) * random.choice([0.05, 0.2, 0.5, 1.5]) * random.uniform(0.5, 1.5))
    middle, width = random.uniform(0.3, 0.7), random.uniform(0.3, 1)
    progress = ((np.arange(1, length + 1) / (length + 1) - middle) / width + 0.5).clip(0, 1)
    jitter = np.quantile(np.abs(np.diff(clip, 2, axis=0)), 0.3, axis=0) if len(clip) > 2 else 0
    noise = random.normal(size=(length, len(first))) * jitter * random.uniform(0, 1.2)
    return first + progress[:, None] * (last - first) + noise


def _standardised(clip: Array, layout: Layout, vertical: int | None) -> Array:
    """The clip at one size and facing, so that different people's clips can be joined."""
    width = layout.body_width
    body = normalise_body(clip[None], layout, vertical)[0]
    points = body[:, :width] + np.tile(body[:, width:], len(layout.joints))
    return np.hstack([points, clip[:, width:]])


def _shift(difference: Array, layout: Layout) -> Array:
    """What moves a whole skeleton by its root's part of a difference between two frames."""
    shift = np.zeros_like(difference)
    root = layout.root @ difference[: layout.body_width].reshape(-1, layout.dimensions)
    shift[: layout.body_width] = np.tile(root, len(layout.joints))
    return shift
