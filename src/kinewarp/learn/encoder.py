"""The encoder: clips become subspaces and statistics, in batches of bounded size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import ceil

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.recording import ASSUMED_FPS
from kinewarp.core.threads import in_threads
from kinewarp.core.typing import Array
from kinewarp.features.clip_channels import ClipChannels
from kinewarp.features.clip_statistics import sustained_share
from kinewarp.features.views import active_spans, motion_views, shaking_share
from kinewarp.learn.embeddings import (
    StatisticsEmbedding,
    SubspaceEmbedding,
    SubspaceSettings,
    signal_mixing,
)
from kinewarp.learn.ridge import log_evidence

FIT_CLIPS = 512  # scales are learned from at most this many clips

_BATCH_CLIPS = 128  # enough to spread the cost of calling NumPy
_BATCH_VALUES = 1 << 17  # few enough to stay in the processor's cache
# A clip that moves for less than this share of its length has its idle ends cut off. They shift
# the frequency bands, so the share is higher where the examples' power lies in those bands.
_LEAST_ACTIVE, _LEAST_ACTIVE_IF_SHAKING, _SHAKING = 0.5, 0.8, 0.1
_SHORTEST_TRIMMED = 16  # frames: a briefer movement is a glitch in a posture
_TRIMMINGS = 3  # the longer the idle ends, the more roughly one pass finds them
_STATISTICS_SHARE = 0.12  # against the first subspace's 1, for single gestures
_SUSTAINED_GAIN = 30  # on that share for sustained activities, whose phase is chance
_FACTORS = 0.3, 1, 3, 10  # further factors on it, which the labels choose among

Embedding = SubspaceEmbedding | StatisticsEmbedding


@dataclass(frozen=True)
class Encoder:
    """Turns clean, arranged clips into one array for each embedding, and compares those."""

    channels: ClipChannels
    embeddings: tuple[Embedding, ...] = ()
    shares: tuple[float, ...] = ()
    """Each embedding's share in the similarity. They sum to 1."""
    least_active: float = _LEAST_ACTIVE

    @classmethod
    def fit(
        cls,
        clips: Sequence[Array],
        layout: Layout,
        subspaces: Sequence[SubspaceSettings],
        generator: np.random.Generator,
        classes: Array | None = None,
        rate: float = ASSUMED_FPS,
    ) -> tuple["Encoder", list[Array]]:
        """The encoder, and the encoded clips.

        Given ``classes``, it learns what varies within an action, and adds order-free statistics.
        """
        chosen = np.linspace(0, len(clips) - 1, min(len(clips), FIT_CLIPS)).round().astype(int)
        sample, known = [clips[i] for i in chosen], None if classes is None else classes[chosen]
        encoder = cls(ClipChannels.fit(sample, layout, rate, known))
        views = encoder._views(sample)
        if shaking_share(views) > _SHAKING:
            encoder = replace(encoder, least_active=_LEAST_ACTIVE_IF_SHAKING)
            views = encoder._views(sample)
        mixing = signal_mixing(views["channels"])
        sustained = sustained_share(mixing @ views["channels"].swapaxes(0, 1))
        fitted: list[tuple[Embedding, Array]] = [
            SubspaceEmbedding.fit(settings, views, generator, known) for settings in subspaces
        ]
        weights = [each.share * each.sustained_gain**sustained for each in subspaces]
        if known is not None:
            # A channel's mean tells how a sensor was worn, but that of a speed tells the action.
            uses_means = encoder.channels.interaction is not None
            fitted.append(StatisticsEmbedding.fit(views, mixing, known, uses_means=uses_means))
            weights.append(_STATISTICS_SHARE * _SUSTAINED_GAIN**sustained)
            weights[-1] *= _statistics_factor(fitted, weights, known)
        embeddings, encoded = zip(*fitted, strict=True)
        shares = tuple(weight / sum(weights) for weight in weights)
        encoder = replace(encoder, embeddings=embeddings, shares=shares)
        return encoder, list(encoded) if len(chosen) == len(clips) else encoder(clips)

    def __call__(self, clips: Sequence[Array]) -> list[Array]:
        """For each embedding, an array with a row for each clip."""
        encoded = in_threads(self._encoded, self._batches(clips))
        return [np.concatenate(parts) for parts in zip(*encoded, strict=True)]

    def compare(self, clips: Sequence[Array], references: Sequence[Array]) -> tuple[Array, Array]:
        """The ``kernel`` of clips with encoded references, and how far each clip moves.

        The clips' encodings are not kept, so any number fit in memory.
        """

        def compared(few: Sequence[Array]) -> tuple[Array, Array]:
            views = self._views(few)
            encoded = [embedding(views) for embedding in self.embeddings]
            return self.kernel(encoded, references), views["amplitude"][0, :, 0]

        similarities, amplitudes = zip(*in_threads(compared, self._batches(clips)), strict=True)
        return np.concatenate(similarities), np.concatenate(amplitudes)

    def amplitudes(self, clips: Sequence[Array]) -> Array:
        """How far each clip moves: its RMS distance from its mean pose."""
        return np.concatenate(
            [self._views(few)["amplitude"].ravel() for few in self._batches(clips)]
        )

    def kernel(self, first: Sequence[Array], second: Sequence[Array]) -> Array:
        """The similarity, from 0 to 1, of every pair of encoded clips."""
        parts = zip(self.shares, self.embeddings, first, second, strict=True)
        return reduce(np.add, [share * each.kernel(a, b) for share, each, a, b in parts])

    def _batches(self, clips: Sequence[Array]) -> list[Sequence[Array]]:
        values = self.channels.length * len(self.channels.layout.order)
        step = min(_BATCH_CLIPS, max(_BATCH_VALUES // values, 8))
        return [clips[start : start + step] for start in range(0, len(clips), step)]

    def _encoded(self, clips: Sequence[Array]) -> list[Array]:
        views = self._views(clips)
        return [embedding(views) for embedding in self.embeddings]

    def _views(self, clips: Sequence[Array], passes: int = _TRIMMINGS) -> dict[str, Array]:
        """The clips' views, without long idle ends."""
        views = motion_views(self.channels(clips))
        views["channels"] = self.channels.with_gravity(views["channels"])
        (starts, stops), frames = active_spans(views["clock"]), np.array(list(map(len, clips)))
        moving = (stops - starts) * frames
        places = np.flatnonzero(
            (moving >= _SHORTEST_TRIMMED) & (moving < self.least_active * frames)
        )
        if passes and places.size:
            middles = [
                clips[i][int(starts[i] * frames[i]) : ceil(stops[i] * frames[i])]
                for i in places.tolist()
            ]
            for name, view in self._views(middles, passes - 1).items():
                views[name][:, places] = view
        return views


def _statistics_factor(
    fitted: Sequence[tuple[Embedding, Array]], weights: Sequence[float], classes: Array
) -> float:
    """A factor on the last weight: the candidates' geometric mean, by marginal likelihood."""
    sizes = np.bincount(classes)
    if sizes.max() == 1 or np.count_nonzero(sizes) == 1:  # the labels then favour no kernel
        return 1
    kernels = np.array([embedding.kernel(clips, clips) for embedding, clips in fitted])
    candidates = [np.append(weights[:-1], factor * weights[-1]) for factor in _FACTORS]
    logs = np.array([log_evidence(np.average(kernels, 0, each), classes) for each in candidates])
    return float(np.exp(np.average(np.log(_FACTORS), weights=np.exp(logs - logs.max()))))
