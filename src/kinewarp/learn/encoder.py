"""Clips become Hypo subspaces, in batches of bounded size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import ceil, hypot

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.threads import in_threads
from kinewarp.core.typing import Array
from kinewarp.features.body import normalise_body, vertical_axis
from kinewarp.features.channels import channel_scales
from kinewarp.features.lift import draw_frequencies, fitted_frequencies, lift
from kinewarp.features.ranges import Ranges
from kinewarp.features.resampling import stretch
from kinewarp.features.views import (
    active_spans,
    motion_views,
    shaking_share,
    standing_share,
    started_late,
)
from kinewarp.rtw.draws import lenient_draw, time_elastic_features
from kinewarp.rtw.similarity import similarities
from kinewarp.rtw.subspaces import blended_subspaces, soft_subspaces

FIT_CLIPS = 512  # scales are learned from at most this many clips

_SHORTEST, _LONGEST = 16, 128  # bounds on the common length that clips are stretched to
_BATCH_CLIPS = 64
_BATCH_VALUES = 1 << 17  # few enough to stay in the processor's cache
_JITTER = 60
# Two held postures are opposites once fully centred, and a subspace has no sign.
_CENTRING_OF_TWO = 0.5
# The pose view grows up to this many times, as the clips come to differ mostly in where they stand.
_POSE_GAIN, _MOSTLY_STANDING = 13, 0.55
# Idle ends shift the energy's bands, which matters from this share of shaking on.
_TRIMMED_SHAKING, _LEAST_ACTIVE, _TRIMMINGS = 0.1, 0.8, 3


@dataclass(frozen=True)
class Recipe:
    """How one kind of subspace is made, and its share in the similarity."""

    views: Mapping[str, float]
    frequencies: int
    bandwidth: float
    centring: float
    """The share of the lifted training mean that is taken off."""
    blocks: int
    rank: int
    slack: int
    taper: float
    softness: float
    share: float
    """Relative to the other recipes', where the training clips do not shake."""
    shaking_gain: float = 1
    """The factor on ``share`` where they do nothing but shake."""
    mixes: int | None = None
    """How many mixes of the blocks stand for them."""
    late_weight: float = 0
    """The weight, in the subspaces that ``fit`` gives, of a copy of each clip that starts late."""


MOTION = Recipe(
    views={"pose": 0.2, "shape": 1, "direction": 1, "course": 0.8},
    frequencies=56,
    bandwidth=0.95,
    centring=1,
    blocks=6,
    rank=8,
    slack=3,
    taper=0.22,
    softness=0.01,
    share=1,
)
ENERGY = Recipe(
    views={"energy": 1, "balance": 1},
    frequencies=32,
    bandwidth=0.5,
    centring=0.57,
    blocks=4,
    rank=4,
    slack=0,
    taper=0.5,
    softness=0.04,
    share=0.3,
    shaking_gain=4.3,
)


@dataclass(frozen=True)
class Embedding:
    """A recipe with what it learned: views in, subspaces out."""

    recipe: Recipe
    frequencies: Array
    centre: Array

    @property
    def softness(self) -> float:
        return self.recipe.softness

    @classmethod
    def fit(
        cls,
        recipe: Recipe,
        views: dict[str, Array],
        generator: np.random.Generator,
        classes: Array | None,
    ) -> tuple["Embedding", Array]:
        """The embedding, and the subspaces of the clips whose ``views`` it learned from."""
        weights = dict(recipe.views)
        if "pose" in weights:
            weights["pose"] *= _POSE_GAIN ** min(standing_share(views) / _MOSTLY_STANDING, 1)
        widths = [len(views[name]) for name in weights]
        frequencies = draw_frequencies(sum(widths), recipe.frequencies, generator)
        frequencies *= recipe.bandwidth / hypot(*weights.values())
        parts = np.split(frequencies, np.cumsum(widths)[:-1])
        for part, (name, weight) in zip(parts, weights.items(), strict=True):
            part[:] = weight * fitted_frequencies(part, views[name], classes)
        lifted = lift(_joined(recipe, views), frequencies)
        centring = recipe.centring
        if classes is not None and np.count_nonzero(np.bincount(classes)) <= 2:
            centring = min(centring, _CENTRING_OF_TWO)
        embedding = cls(recipe, frequencies, centring * lifted.mean(axis=(0, 1)))
        subspaces = embedding._subspaces(lifted)
        if recipe.late_weight:
            late = embedding(started_late(views))
            subspaces = blended_subspaces(subspaces, late, recipe.late_weight)
        return embedding, subspaces

    def __call__(self, views: Mapping[str, Array]) -> Array:
        return self._subspaces(lift(_joined(self.recipe, views), self.frequencies))

    def _subspaces(self, lifted: Array) -> Array:
        recipe = self.recipe
        lifted -= self.centre
        draw = lenient_draw(
            lifted.shape[1], recipe.blocks, recipe.rank, recipe.slack, recipe.taper, recipe.mixes
        )
        return soft_subspaces(time_elastic_features(lifted, draw), recipe.softness)


@dataclass(frozen=True)
class Encoder:
    """What turns the arrays that an ``Preprocessor`` gives into subspaces."""

    layout: Layout
    length: int
    vertical: int | None
    centre: Array
    scale: Array
    embeddings: tuple[Embedding | Ranges, ...] = ()
    shares: tuple[float, ...] = ()
    trims: bool = False
    """Whether long idle ends are cut off before a clip is stretched."""

    @classmethod
    def fit(
        cls,
        clips: Sequence[Array],
        layout: Layout,
        recipes: Sequence[Recipe],
        generator: np.random.Generator,
        classes: Array | None = None,
        *,
        ranges_share: float = 0,
        may_trim: bool = False,
    ) -> tuple["Encoder", list[Array]]:
        """The encoder and the clips' subspaces. ``classes`` show what varies within an action.

        With a ``ranges_share`` of the similarity, ``Ranges`` follow the recipes' embeddings.
        """
        chosen = np.linspace(0, len(clips) - 1, min(len(clips), FIT_CLIPS)).round().astype(int)
        lengths = sorted(len(clip) for clip in clips)
        length = min(max(lengths[len(lengths) // 2], _SHORTEST), _LONGEST)
        sample = [clips[index] for index in chosen]
        stretched = stretch(sample, length)
        vertical = vertical_axis(stretched[:, length // 2], layout)
        encoder = cls(layout, length, vertical, *channel_scales(stretched, layout, _JITTER))
        views = encoder._views(stretched)
        shaking = shaking_share(views)
        if trims := may_trim and shaking > _TRIMMED_SHAKING:
            encoder._trim(sample, views)
        known = None if classes is None else classes[chosen]
        fitted: list[tuple[Embedding | Ranges, Array]] = [
            Embedding.fit(recipe, views, generator, known) for recipe in recipes
        ]
        shares = [recipe.share * recipe.shaking_gain**shaking for recipe in recipes]
        shares = [(1 - ranges_share) * share / sum(shares) for share in shares]
        if ranges_share:
            fitted.append(Ranges.fit(views))
            shares.append(ranges_share)
        embeddings, subspaces = zip(*fitted, strict=True)
        encoder = replace(encoder, embeddings=embeddings, shares=tuple(shares), trims=trims)
        return encoder, list(subspaces) if len(chosen) == len(clips) else encoder(clips)

    def __call__(self, clips: Sequence[Array]) -> list[Array]:
        """For each embedding, the ``(clips, rank, width)`` subspaces."""
        encoded = in_threads(self._encoded, self._batches(clips))
        return [np.concatenate(parts) for parts in zip(*encoded, strict=True)]

    def compare(self, clips: Sequence[Array], references: Sequence[Array]) -> Array:
        """The ``kernel`` of clips with encoded references, without keeping their subspaces."""
        return np.concatenate(
            in_threads(
                lambda few: self.kernel(self._encoded(few), references), self._batches(clips)
            )
        )

    def kernel(self, first: Sequence[Array], second: Sequence[Array]) -> Array:
        """The similarity of every pair of encoded clips."""
        parts = zip(self.shares, first, second, strict=True)
        return reduce(np.add, [share * similarities(left, right) for share, left, right in parts])

    def _batches(self, clips: Sequence[Array]) -> list[Sequence[Array]]:
        step = min(_BATCH_CLIPS, -(-_BATCH_VALUES // (self.length * len(self.layout.order))))
        return [clips[start : start + step] for start in range(0, len(clips), step)]

    def _encoded(self, clips: Sequence[Array]) -> list[Array]:
        views = self._views(stretch(clips, self.length))
        if self.trims:
            self._trim(clips, views)
        return [embedding(views) for embedding in self.embeddings]

    def _trim(
        self, clips: Sequence[Array], views: dict[str, Array], passes: int = _TRIMMINGS
    ) -> None:
        """Replace the ``views`` of clips that have long idle ends with those of their movement."""
        trimmed = {}
        for place, (start, stop) in enumerate(active_spans(views).tolist()):
            frames = len(clips[place])
            if _SHORTEST / frames <= stop - start < _LEAST_ACTIVE:
                trimmed[place] = clips[place][int(start * frames) : ceil(stop * frames)]
        if trimmed:
            middles = list(trimmed.values())
            better = self._views(stretch(middles, self.length))
            if passes > 1:  # the longer the idle ends, the more roughly they are found
                self._trim(middles, better, passes - 1)
            for name, view in views.items():
                view[:, list(trimmed)] = better[name]

    def _views(self, clips: Array) -> dict[str, Array]:
        width = self.layout.body_width
        parts = [normalise_body(clips, self.layout, self.vertical)] if width else []
        if width < clips.shape[2]:
            # Beside a skeleton, a channel weighs about as much as one joint's coordinate.
            parts.append((clips[..., width:] - self.centre) / (self.scale * (5 if width else 1)))
        return motion_views(np.concatenate(parts, axis=2) if len(parts) > 1 else parts[0])


def _joined(recipe: Recipe, views: Mapping[str, Array]) -> Array:
    return np.concatenate([views[name] for name in recipe.views]).transpose(1, 2, 0)
