"""Drawing time-elastic (TE) features from clips of any lengths, and their Hypo subspaces."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.features.resampling import resample
from kinewarp.rtw.draws import hankel_draw, random_draw
from kinewarp.rtw.similarity import dimensions_of
from kinewarp.rtw.subspaces import hypo_subspaces

_MOST_LISTED = 600  # features or frames of one clip, past which their Gram matrix is too large
_BATCH_VALUES = 1 << 21  # in a batch's Gram matrices, which bounds the memory


@dataclass(frozen=True)
class Sampling:
    """How TE features are taken: ``samples`` random ones, all of them (None), or Hankel's.

    A draw depends on the seed, the clip's length and a ``copy`` number alone, so a clip's
    subspace is the same in any batch. A clip with fewer frames than ``blocks`` is first
    interpolated: to twice ``blocks``, so that there is a choice, or for Hankel to just enough.
    """

    blocks: int
    samples: int | None
    hankel: bool
    seed: int

    def draw(self, frames: int, copy: int = 0) -> Array | None:
        """``(features, blocks)`` frame numbers; None stands for all possible features."""
        if self.hankel:
            return hankel_draw(frames, self.blocks)
        if self.samples is None:
            return None
        generator = np.random.default_rng([self.seed, frames, copy])
        return random_draw(frames, self.blocks, self.samples, generator)

    def pooled(
        self, clips: Sequence[Array], dimension: int | None, energy: float | None, copy: int = 1
    ) -> Array:
        """One subspace for all the clips' features together, as orthonormal rows."""
        from kinewarp.rtw.pooling import pooled_subspace  # slow to import

        clips = [self._long_enough(clip) for clip in clips]
        draws = [self.draw(len(clip), copy + index) for index, clip in enumerate(clips)]
        listed = [draw for draw in draws if draw is not None] or None
        return pooled_subspace(clips, self.blocks, listed, dimension, energy).astype(np.float32)

    def each(
        self, clips: Sequence[Array], dimension: int | None, energy: float | None, copy: int = 0
    ) -> Array:
        """A subspace for each clip, stacked."""
        clips = [self._long_enough(clip) for clip in clips]
        by_length = defaultdict(list)
        for index, clip in enumerate(clips):
            by_length[len(clip)].append(index)
        found: dict[int, Array] = {}
        for frames, indices in by_length.items():
            draw = self.draw(frames, copy)
            if draw is None or max(len(draw), frames) > _MOST_LISTED:
                found |= {i: self.pooled([clips[i]], dimension, energy, copy) for i in indices}
                continue
            step = max(1, _BATCH_VALUES // max(len(draw), *clips[indices[0]].shape) ** 2)
            for start in range(0, len(indices), step):
                some = indices[start : start + step]
                subspaces = _subspaces(np.array([clips[i] for i in some]), draw, dimension, energy)
                found |= dict(zip(some, subspaces, strict=True))
        return stacked([found[index] for index in range(len(clips))])

    def _long_enough(self, clip: Array) -> Array:
        frames = self.blocks if self.hankel else 2 * self.blocks
        return clip if len(clip) >= self.blocks else resample([clip], frames)[0]


def _subspaces(clips: Array, draw: Array, dimension: int | None, energy: float | None) -> Array:
    """In float32, and again in float64 for clips with directions too faint for that."""
    if dimension is None or energy is not None:
        subspaces = hypo_subspaces(clips.astype(np.float64), draw, dimension, energy=energy)
        return subspaces[:, : max(1, dimensions_of(subspaces).max())].astype(np.float32)
    subspaces = hypo_subspaces(clips, draw, dimension)
    faint = ~subspaces[:, -1].any(axis=1)
    if faint.any():
        subspaces[faint] = hypo_subspaces(clips[faint].astype(np.float64), draw, dimension)
    return subspaces


def stacked(subspaces: Sequence[Array]) -> Array:
    """Subspaces of different dimensions in one array, filled up with rows of zeros."""
    result = np.zeros((len(subspaces), max(map(len, subspaces)), subspaces[0].shape[1]), np.float32)
    for padded, subspace in zip(result, subspaces, strict=True):
        padded[: len(subspace)] = subspace
    return result
