"""The methods that decide by distance: GDA, DTW and the nearest centre of joint features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.features.kinematics import check_features, segment_features
from kinewarp.learn.recogniser import Batch, Method, Rule
from kinewarp.papers.sampling import Sampling, stacked
from kinewarp.papers.subspace_method import usual_dimension, warn_if_full
from kinewarp.rtw.similarity import mean_squared_cosines


@dataclass(frozen=True)
class Vote:
    """k-NN. Ties go to the nearer class; confidence is a half at the distance ``scale``."""

    classes: Array
    neighbours: int
    scale: float

    def __call__(self, distances: Array) -> tuple[Array, Array]:
        numbers = np.arange(self.classes.max() + 1)
        nearest = np.argsort(distances, axis=1, kind="stable")[:, : self.neighbours]
        votes = (self.classes[nearest][..., None] == numbers).sum(axis=1)
        least = np.stack(
            [distances[:, self.classes == number].min(axis=1) for number in numbers], 1
        )
        closeness = 1 / (1 + least / (self.scale or 1))
        return votes + closeness, closeness


@dataclass(frozen=True)
class GDA(Method):
    """Section 5 of the RTW paper. ``GDAClassifier`` describes the options."""

    blocks: int = 5
    samples: int | None = 100
    hankel: bool = False
    dimension: int | None = None
    energy: float | None = None
    subspaces: int = 3
    neighbours: int = 1
    regularisation: float = 0.01

    def __post_init__(self) -> None:
        self.require_counts("blocks", "subspaces", "neighbours", optional=("samples", "dimension"))
        self.require_share("energy")
        self.require_share("regularisation", optional=False)

    def tuned(self, batch: Batch, classes: Array, seed: int) -> Self:
        """Choose the subspaces' dimension, unless it or the energy is given."""
        if self.dimension or self.energy:
            return self
        frames = int(np.median([len(clip) for clip in batch.clips]))
        space = self.blocks * len(batch.layout.order)
        return replace(self, dimension=usual_dimension(min(30, frames // 3), space))

    def encode(self, clips: Sequence[Array], seed: int, copy: int = 0) -> Array:
        """A Hypo subspace for each clip. Each ``copy`` number gives another random draw."""
        sampling = Sampling(self.blocks, self.samples, self.hankel, seed)
        return sampling.each(clips, self.dimension, self.energy, copy)

    def fit(self, batch: Batch, classes: Array, seed: int) -> Rule:
        """Find the discriminant directions of the examples' subspaces."""
        from kinewarp.rtw.discriminant import discriminant_directions  # slow to import

        vertical = batch.vertical()
        clips = batch.frames(vertical)
        copies = 1 if self.hankel or self.samples is None else self.subspaces  # else all alike
        references = stacked(
            [s for copy in range(copies) for s in self.encode(clips, seed, copy + 1)]
        )
        warn_if_full(references)
        classes = np.tile(classes, copies)
        kernel = mean_squared_cosines(references, references).astype(np.float64)
        directions = discriminant_directions(kernel, classes, self.regularisation)
        mapped = kernel @ directions
        vote = Vote(classes, self.neighbours, spread_of(mapped))
        return DiscriminantRule(self, vertical, references, directions, mapped, vote, seed)


@dataclass(frozen=True)
class DiscriminantRule:
    """Maps a clip's subspace to the discriminant space, and takes the k-NN vote there."""

    method: GDA
    vertical: int | None
    references: Array
    directions: Array
    mapped: Array
    vote: Vote
    seed: int

    def __call__(self, batch: Batch) -> tuple[Array, Array]:
        inputs = self.method.encode(batch.frames(self.vertical), self.seed)
        kernel = mean_squared_cosines(inputs, self.references)
        decisions, confidences = self.vote(euclidean(kernel @ self.directions, self.mapped))
        if not self.directions.size:  # one class leaves no direction to map on
            confidences = kernel.max(axis=1, keepdims=True).clip(0, 1)
        return decisions, confidences


@dataclass(frozen=True)
class DTW(Method):
    """The RTW paper's baseline. ``DTWClassifier`` describes the options."""

    neighbours: int = 1
    window: int | None = None

    def __post_init__(self) -> None:
        self.require_counts("neighbours", optional=("window",))

    def distances(self, batch: Batch) -> tuple[Array, Array | None]:
        """``(clips, clips)`` DTW distances. No feature vectors go with them."""
        return dtw_distances(batch.frames(batch.vertical()), None, self.window), None

    def fit(self, batch: Batch, classes: Array, seed: int) -> Rule:
        """Keep the examples, and a typical distance by which to scale confidences."""
        vertical = batch.vertical()
        references = batch.frames(vertical)
        some = references[:8]
        scale = dtw_distances(some, None, self.window).sum() / max(1, len(some) * (len(some) - 1))
        return WarpingRule(vertical, references, self.window, Vote(classes, self.neighbours, scale))


@dataclass(frozen=True)
class WarpingRule:
    """The k-NN vote under DTW distances."""

    vertical: int | None
    references: list[Array]
    window: int | None
    vote: Vote

    def __call__(self, batch: Batch) -> tuple[Array, Array]:
        return self.vote(dtw_distances(batch.frames(self.vertical), self.references, self.window))


@dataclass(frozen=True)
class Centres(Method):
    """Jardim et al.: a segment is its mean joint features, and takes the nearest centre's label."""

    features: str = "speed"
    parts: int = 1

    def __post_init__(self) -> None:
        self.require_counts("parts")
        check_features(self.features)

    def distances(self, batch: Batch) -> tuple[Array, Array | None]:
        """``(clips, clips)`` Euclidean distances, and the feature vectors that they are between."""
        points = self.describe(batch)
        return euclidean(points, points), points

    def describe(self, batch: Batch) -> Array:
        """``(clips, features)``: the mean joint features of each part of each clip."""
        pairs = zip(batch.clips, batch.rates, strict=True)
        return np.array(
            [
                segment_features(c, batch.layout, rate, self.features, self.parts)
                for c, rate in pairs
            ]
        )

    def fit(self, batch: Batch, classes: Array, seed: int) -> Rule:
        """Average the features of each class's examples."""
        points, numbers = self.describe(batch), np.unique(classes)
        centres = np.array([points[classes == number].mean(axis=0) for number in numbers])
        return CentreRule(self, centres, Vote(numbers, 1, spread_of(points)))


@dataclass(frozen=True)
class CentreRule:
    """The nearest class centroid of the joint features."""

    method: Centres
    centres: Array
    vote: Vote

    def __call__(self, batch: Batch) -> tuple[Array, Array]:
        return self.vote(euclidean(self.method.describe(batch), self.centres))


def euclidean(first: Array, second: Array) -> Array:
    """The distance from each row of ``first`` to each row of ``second``."""
    squares = np.square(first).sum(axis=1)[:, None] + np.square(second).sum(axis=1)
    return np.sqrt((squares - 2 * first @ second.T).clip(0))


def spread_of(points: Array) -> float:
    """The RMS distance of the rows from their mean."""
    return float(np.sqrt(points.var(axis=0).sum()))


def dtw_distances(
    first: Sequence[Array], second: Sequence[Array] | None, window: int | None = None
) -> Array:
    """Dependent DTW between two sets of clips or, with no ``second``, among the first."""
    from dtaidistance import dtw_ndim

    series = [np.ascontiguousarray(clip, np.float64) for clip in (*first, *(second or ()))]
    options: dict[str, Any] = {
        "ndim": series[0].shape[1],
        "window": window,
        "use_c": True,
        "compact": True,
    }
    if second is not None:
        block = ((0, len(first)), (len(first), len(series)))
        distances = dtw_ndim.distance_matrix(series, block=block, **options)
        return np.asarray(distances).reshape(len(first), len(second))
    matrix = np.zeros((len(first), len(first)))
    if len(first) > 1:
        matrix[np.triu_indices(len(first), 1)] = dtw_ndim.distance_matrix(series, **options)
    return matrix + matrix.T
