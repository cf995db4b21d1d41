"""Which parts an action moves, and how far: a cheap way to rule a class out for a clip."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.features.body import split_root
from kinewarp.features.channels import channel_scales
from kinewarp.learn.recogniser import Batch, Rule

_GLANCES = np.linspace(0, 1, 12)
_BESIDE_A_BODY = 5  # so that a channel weighs about as much as a joint's coordinate
_JITTER = 6
_LEAST_SIZE = 0.3  # of the class's calmer examples
_POSTURE = 0.25  # a class whose range is less than this is a held posture
_LEAST_LIKENESS = 0.8  # the cosine between two sets of ranges
_LIKENESS_MARGIN = 0.05


@dataclass(frozen=True)
class Movement:
    layout: Layout
    scale: Array
    """Of the channels outside the skeleton."""
    profiles: Array
    """``(classes, parts)`` ranges of unit length."""
    least: Array
    """``(2, classes)``: the size of the ranges, and their likeness to the profile."""

    @classmethod
    def fit(cls, clips: Sequence[Array], classes: Array, layout: Layout) -> "Movement":
        scale = channel_scales(np.concatenate(clips)[None], layout, _JITTER)[1]
        scale *= _BESIDE_A_BODY if layout.joints else 1
        sizes, ranges = _ranges(_glances(clips), layout, scale)
        profiles, least = [], []
        for rows in classes == np.unique(classes)[:, None]:
            profile = ranges[rows].sum(axis=0)
            profiles.append(profile / np.linalg.norm(profile).clip(1e-30))
            likeness = np.quantile(ranges[rows] @ profiles[-1], 0.05) - _LIKENESS_MARGIN
            least.append(
                (_LEAST_SIZE * np.quantile(sizes[rows], 0.1), min(likeness, _LEAST_LIKENESS))
            )
        return cls(layout, scale, np.array(profiles), np.array(least).T)

    @property
    def is_posture(self) -> Array:
        return self.least[0] < _LEAST_SIZE * _POSTURE

    def allows(self, frames: Array, starts: Array, stops: Array, share: float = 1) -> Array:
        """``(windows, classes)``: whether a window moves enough, and in the class's parts."""
        places = starts[:, None] + ((stops - starts - 1)[:, None] * _GLANCES).astype(int)
        sizes, ranges = _ranges(frames[places], self.layout, self.scale)
        return (sizes[:, None] >= self.least[0]) & (
            ranges @ self.profiles.T >= share * self.least[1]
        )

    def liveliness(self, clips: Sequence[Array]) -> Array:
        """``(clips, classes)``: 1 where a clip moves enough for a class, falling to 0."""
        sizes = _ranges(_glances(clips), self.layout, self.scale)[0]
        shares = np.minimum(1, sizes[:, None] / self.least[0].clip(1e-12))
        return np.where(self.is_posture, 1, np.square(shares))


@dataclass(frozen=True)
class MovingRule:
    """A rule whose confidences fade for a clip that hardly moves."""

    rule: Rule
    movement: Movement

    def __call__(self, batch: Batch) -> tuple[Array, Array]:
        decisions, confidences = self.rule(batch)
        return decisions, confidences * self.movement.liveliness(batch.clips)


def _glances(clips: Sequence[Array]) -> Array:
    return np.array([clip[((len(clip) - 1) * _GLANCES).astype(int)] for clip in clips])


def _ranges(clips: Array, layout: Layout, scale: Array) -> tuple[Array, Array]:
    """Each clip's range in all, and each part's over that. A skeleton's path is one more part."""
    variances = (clips[..., layout.body_width :] / scale).var(axis=1)
    path = np.zeros(len(clips))
    if layout.joints:
        relative, root = split_root(clips, layout)
        variances, path = np.hstack([relative.var(axis=1), variances]), root.var(axis=1).sum(axis=1)
    members = layout.part_index[:, None] == np.arange(len(layout.part_names))
    ranges = np.sqrt(np.column_stack([variances @ members, path]))
    sizes = np.linalg.norm(ranges, axis=1)
    return sizes, ranges / sizes[:, None].clip(1e-30)
