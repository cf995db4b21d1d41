"""A quick score for every window: how well it frames an action.

It is linear in the mean time-elastic feature of the window and its surroundings. So each frame is
lifted and weighed once, and a window costs a few differences of running sums.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.features.body import normalise_body, vertical_axis
from kinewarp.features.lift import draw_frequencies, lift
from kinewarp.model.spotting.windows import LEAD_IN, LEAD_OUT

_EDGES = np.array([-LEAD_IN, *np.linspace(0, 1, 6), 1 + LEAD_OUT])
_FREQUENCIES = 128
_BANDWIDTH = 0.8
_VIEW_WEIGHTS = np.array([0.7, 1, 0.5])  # pose, direction, energy
_LAGS_A_WINDOW = 10
_RIDGE = 0.5


@dataclass(frozen=True)
class FrameFeatures:
    """Lifts each frame, together with the one that came ``lag`` samples before it."""

    layout: Layout
    lag: int
    vertical: int | None
    scale: Array
    slow: float = 0.0
    """The speed below which a direction fades out."""
    frequencies: Array = field(default_factory=lambda: np.empty(0))

    @classmethod
    def fit(
        cls, clips: Sequence[Array], layout: Layout, scale: Array, generator: np.random.Generator
    ) -> "FrameFeatures":
        frames = np.concatenate(clips)
        lag = max(1, round(np.median([len(clip) for clip in clips]) / _LAGS_A_WINDOW))
        plain = cls(layout, lag, vertical_axis(frames, layout), scale)
        triples = np.concatenate([plain._triples(clip) for clip in clips])
        slow = 0.5 * float(np.linalg.norm(plain._changes(triples)[1], axis=1).mean()) + 1e-4
        views = replace(plain, slow=slow)._views(triples)
        weights = _BANDWIDTH * _VIEW_WEIGHTS / np.linalg.norm(_VIEW_WEIGHTS)
        spreads = np.array([np.sqrt(view.var(axis=0).sum()) for view in views]).clip(1e-2)
        gains = np.repeat(weights / spreads, [view.shape[1] for view in views])
        frequencies = draw_frequencies(len(gains), _FREQUENCIES, generator) * gains[:, None]
        return replace(plain, slow=slow, frequencies=frequencies.astype(np.float32))

    def __call__(self, frames: Array, skip: int = 0) -> Array:
        """``(frames - skip, features)``. The skipped frames serve as the past of the others."""
        return lift(np.hstack(self._views(self._triples(frames, skip))), self.frequencies)

    def _triples(self, frames: Array, skip: int = 0) -> Array:
        now = np.arange(skip, len(frames))[:, None]
        return frames[(now - (self.lag, 1, 0)).clip(0)]

    def _changes(self, triples: Array) -> tuple[Array, Array, Array]:
        width = self.layout.body_width
        values = triples[..., width:] / self.scale
        if width:
            values = np.dstack([normalise_body(triples, self.layout, self.vertical), values])
        earlier, previous, now = values.transpose(1, 0, 2)
        return (earlier + now) / 2, now - earlier, now - previous

    def _views(self, triples: Array) -> list[Array]:
        pose, velocity, step = self._changes(triples)
        direction = velocity / (np.linalg.norm(velocity, axis=1, keepdims=True) + self.slow)
        return [pose, direction, np.sqrt(np.abs(step) + 1e-4)]


@dataclass(frozen=True)
class Placement:
    features: FrameFeatures
    weights: Array
    """``(features, blocks, classes)``."""
    offsets: Array

    @classmethod
    def fit(cls, features: FrameFeatures, pooled: Array, targets: Array) -> "Placement":
        """Ridge regression from ``block_means`` of the features to each class's target."""
        rows = pooled.reshape(len(pooled), -1)
        mean = rows.mean(axis=0)
        rows -= mean
        gram = rows.T @ rows
        gram[np.diag_indices_from(gram)] += _RIDGE * gram.diagonal().mean() + 1e-3 * len(rows)
        weights = np.linalg.solve(gram, rows.T @ targets)
        by_block = weights.reshape(*pooled.shape[1:], -1).transpose(1, 0, 2)
        return cls(features, np.ascontiguousarray(by_block), targets.mean(axis=0) - mean @ weights)

    def votes(self, frames: Array, skip: int = 0) -> Array:
        """``(frames - skip, blocks, classes)``: what each frame adds, in each block of a window."""
        return np.tensordot(self.features(frames, skip), self.weights, 1)

    def __call__(self, votes: Array, starts: Array, stops: Array) -> Array:
        """``(windows, classes)`` scores: about 1 for a close fit, and 0 for a poor one."""
        sums, blocks = _running_sums(votes), np.arange(votes.shape[1])
        low, high = _block_bounds(starts, stops, len(votes))
        means = (sums[high, blocks] - sums[low, blocks]) / (high - low)[..., None]
        return means.sum(axis=1) + self.offsets


def block_means(features: Array, starts: Array, stops: Array) -> Array:
    """``(windows, blocks, features)``."""
    sums = _running_sums(features)
    low, high = _block_bounds(starts, stops, len(features))
    return ((sums[high] - sums[low]) / (high - low)[..., None]).astype(np.float32)


def _running_sums(values: Array) -> Array:
    sums = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, dtype=np.float64, out=sums[1:])
    return sums


def _block_bounds(starts: Array, stops: Array, count: int) -> tuple[Array, Array]:
    """Each block holds at least one frame, and those past an end hold the frame at that end."""
    edges = starts[:, None] + ((stops - starts)[:, None] * _EDGES).round().astype(int)
    low = edges[:, :-1].clip(0, count - 1)
    return low, edges[:, 1:].clip(low + 1, count)
