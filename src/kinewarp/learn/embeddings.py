"""What a clip becomes so that it can be compared: a Hypo subspace, or a vector of statistics."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import hypot

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.features.channels import principal_axes
from kinewarp.features.clip_statistics import clip_statistics
from kinewarp.features.lift import frequencies_for, lift, view_scaling
from kinewarp.features.views import posture_share
from kinewarp.rtw.draws import lenient_draw, time_elastic_features
from kinewarp.rtw.similarity import similarities
from kinewarp.rtw.subspaces import merged_subspace, soft_subspaces

Views = Mapping[str, Array]

_CENTRING_OF_TWO = 0.5  # two postures are opposites once fully centred, and a subspace has no sign
_MANY = 40  # examples: from here on, only the settings' components are kept
_POSE_GAIN = 13  # the most that the pose view's weight grows, as classes differ more in posture
_MOSTLY_POSTURE = 0.55  # the share of posture in the variance at which that gain is reached
_MOST_SIGNALS = 12  # more channels are reduced to principal components, as pairs grow by the square
_SAMPLED_FRAMES = 4096  # enough to estimate those components
_MEAN_SQUARE = 2  # the examples' mean squared distance: unlike ones get a similarity near 0
_SHRINKAGE = 0.5  # of a group's mean within-class variance, added to each: a few clips show little
_LEAST_VARIANCE = 0.01  # of a group of statistics: where the examples agree, noise is not magnified


@dataclass(frozen=True)
class SubspaceSettings:
    """How one kind of Hypo subspace is made, and its share in the similarity."""

    views: Mapping[str, float]
    """The views that are joined frame by frame, with their weights."""
    frequencies: int
    """The number of random Fourier frequencies."""
    bandwidth: float
    """The frequencies' scale, against views of unit spread."""
    blocks: int
    """The frames in a time-elastic feature: the paper's n."""
    rank: int
    """The subspace's dimension."""
    slack: int = 0
    """The grid points that may be missing at either end."""
    mixes: int | None = None
    """How many principal mixes of the blocks stand for them all."""
    components: int | None = None
    """How many principal components of the lifted frames are kept. They set a comparison's cost."""
    centring: float = 1
    """The share of the examples' mean lifted frame that is taken off."""
    taper: float = 0.22
    """The power of the half sine that weights the frames."""
    softness: float = 0.01
    """The share of the trace below which an eigenvalue's direction fades."""
    share: float = 1
    """Its weight in the similarity, where the examples are single gestures."""
    sustained_gain: float = 1
    """The factor on ``share`` where they are sustained activities."""


@dataclass(frozen=True)
class SubspaceEmbedding:
    """Lifts the frames of some views, and takes the soft Hypo subspace of exact RTW."""

    settings: SubspaceSettings
    frequencies: Array
    """``(channels of the views, frequencies)``."""
    centre: Array
    """What is taken off each lifted frame."""
    axes: Array | None
    """``(2 * frequencies, components)``: the principal axes of the examples' lifted frames."""

    @classmethod
    def fit(
        cls,
        settings: SubspaceSettings,
        views: Views,
        generator: np.random.Generator,
        classes: Array | None,
    ) -> tuple["SubspaceEmbedding", Array]:
        """The embedding, and the subspaces of the clips whose ``views`` it learned from."""
        frequencies = _fitted_frequencies(settings, views, generator, classes)
        lifted = lift(_joined(settings, views), frequencies)
        centring = settings.centring
        if classes is not None and np.count_nonzero(np.bincount(classes)) <= 2:
            centring = min(centring, _CENTRING_OF_TWO)
        centre = centring * lifted.mean(axis=(0, 1))
        # Fewer examples cost less to compare with, and show fewer of the directions that matter.
        kept = (settings.components or len(centre)) * max(_MANY, len(lifted)) // len(lifted)
        rows = lifted.reshape(-1, len(centre))
        axes = principal_axes(rows - centre, kept) if kept < len(centre) else None
        embedding = cls(settings, frequencies, centre, axes)
        return embedding, embedding._subspaces(lifted)

    def __call__(self, views: Views) -> Array:
        """``(clips, rank, width)`` subspaces."""
        return self._subspaces(lift(_joined(self.settings, views), self.frequencies))

    def kernel(self, first: Array, second: Array) -> Array:
        """The similarity of every pair of subspaces, from 0 to 1."""
        return similarities(first, second)

    def merged(self, members: Array) -> Array:
        """One subspace that stands for several."""
        return merged_subspace(members, self.settings.softness)

    def _subspaces(self, lifted: Array) -> Array:
        settings = self.settings
        lifted -= self.centre
        if self.axes is not None:
            lifted = (lifted.reshape(-1, len(self.axes)) @ self.axes).reshape(*lifted.shape[:2], -1)
        draw = lenient_draw(
            lifted.shape[1],
            settings.blocks,
            settings.rank,
            settings.slack,
            settings.taper,
            settings.mixes,
        )
        return soft_subspaces(time_elastic_features(lifted, draw), settings.softness)


@dataclass(frozen=True)
class StatisticsEmbedding:
    """A clip's order-free statistics, standardised, under a Gaussian kernel."""

    mixing: Array
    """``(signals, channels)``: scales the channels, or takes their principal components."""
    centre: Array
    gains: Array
    """A factor for each statistic."""

    @classmethod
    def fit(
        cls, views: Views, mixing: Array, classes: Array, *, uses_means: bool
    ) -> tuple["StatisticsEmbedding", Array]:
        """The embedding with this ``signal_mixing``, and the vectors of the clips in ``views``."""
        groups = clip_statistics(mixing @ views["channels"].swapaxes(0, 1))
        gains = [_gains(group, classes) for group in groups]
        gains[0] *= uses_means
        scale = np.float32(_MEAN_SQUARE / (2 * (len(groups) - 1 + uses_means))) ** 0.5
        statistics = np.hstack(groups)
        embedding = cls(mixing, statistics.mean(axis=0), scale * np.concatenate(gains))
        return embedding, (statistics - embedding.centre) * embedding.gains

    def __call__(self, views: Views) -> Array:
        """``(clips, statistics)`` vectors."""
        statistics = np.hstack(clip_statistics(self.mixing @ views["channels"].swapaxes(0, 1)))
        return (statistics - self.centre) * self.gains

    def kernel(self, first: Array, second: Array) -> Array:
        """exp(−squared distance) for every pair of vectors."""
        squares = np.vecdot(first, first)[:, None] + np.vecdot(second, second)
        return np.exp(np.minimum(2 * first @ second.T - squares, 0))

    def merged(self, members: Array) -> Array:
        """One vector that stands for several."""
        return members.mean(axis=0)


def signal_mixing(channels: Array) -> Array:
    """The matrix that takes ``(channels, clips, frames)`` to a few signals of mean variance 1."""
    rows = channels.reshape(len(channels), -1)
    covariance = np.atleast_2d(np.cov(rows[:, :: rows.shape[1] // _SAMPLED_FRAMES + 1]))
    variances, axes = np.diag(covariance), np.eye(len(rows))
    if len(rows) > _MOST_SIGNALS:
        variances, axes = (side[..., -_MOST_SIGNALS:] for side in np.linalg.eigh(covariance))
    return (axes.T / np.sqrt(variances.mean() + 1e-6)).astype(np.float32)


def _fitted_frequencies(
    settings: SubspaceSettings, views: Views, generator: np.random.Generator, classes: Array | None
) -> Array:
    """Frequencies for the joined views, with each view's scaling and weight folded in."""
    weights = dict(settings.views)
    if "pose" in weights:
        weights["pose"] *= _POSE_GAIN ** min(posture_share(views["pose"]) / _MOSTLY_POSTURE, 1)
    factors, scaled = zip(*(view_scaling(views[name], classes) for name in weights), strict=True)
    gains = np.repeat(np.array([*weights.values()], np.float32), [rows.shape[1] for rows in scaled])
    frequencies = frequencies_for(np.hstack(scaled) * gains, settings.frequencies, generator)
    frequencies *= gains[:, None] * (settings.bandwidth / hypot(*weights.values()))
    parts = np.split(frequencies, np.cumsum([rows.shape[1] for rows in scaled])[:-1])
    return np.vstack([np.dot(factor, part) for factor, part in zip(factors, parts, strict=True)])


def _gains(group: Array, classes: Array) -> Array:
    """Factors that shrink what varies within classes, and give the group unit total variance."""
    if not group.size:  # one signal has no pairs
        return np.zeros(0, np.float32)
    same = classes[:, None] == classes
    within = (group - (same / same.sum(axis=1)) @ group).var(axis=0)
    gains = 1 / np.sqrt(within / (within.mean() + 1e-9) + _SHRINKAGE)
    gains /= gains.mean()
    return (gains / np.sqrt((group.var(axis=0) * gains**2).sum() + _LEAST_VARIANCE)).astype(
        np.float32
    )


def _joined(settings: SubspaceSettings, views: Views) -> Array:
    return np.concatenate([views[name] for name in settings.views]).transpose(1, 2, 0)
