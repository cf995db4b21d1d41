"""How the segments relate to each other, in time and memory linear in their number."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.learn.encoder import ENERGY, MOTION, Encoder

# The pose view is left out: it groups by person.
_RECIPES = (
    replace(
        MOTION, views={"shape": 1, "direction": 1}, frequencies=80, softness=0.03, blocks=5, rank=5
    ),
    replace(ENERGY, views={"energy": 1}, bandwidth=0.7, centring=0.7, rank=3),
)

NEAREST = 3
_CHUNK = 1024
_WINDOWS = 5


@dataclass(frozen=True)
class SimilarityIndex:
    """Compares clips with a sample. It takes the arrays that an ``Preprocessor`` gives.

    A sustained activity has no set length or phase. Given ``widths`` in frames, a clip that is
    longer than its width is compared by the mean over several windows of that width.
    """

    encoder: Encoder
    sample: list[Array]
    counts: Array
    """How many windows each clip of the sample has."""

    @classmethod
    def of(
        cls, sample: Sequence[Array], layout: Layout, seed: int, widths: Sequence[int] = ()
    ) -> "SimilarityIndex":
        windows, counts = _windows(sample, widths)
        return cls(*Encoder.fit(windows, layout, _RECIPES, np.random.default_rng(seed)), counts)

    def within(self) -> Array:
        """The similarity of each pair of the sample: symmetric, with ones on the diagonal."""
        similarity = self._kernel(self.sample, self.counts).astype(np.float64)
        norms = np.sqrt(similarity.diagonal()).clip(1e-6)
        similarity = (similarity / norms / norms[:, None]).clip(0, 1)
        if self.counts.max() > 1:
            similarity **= 2  # means over windows lie closer together than single clips do
        np.fill_diagonal(similarity, 1)
        return (similarity + similarity.T) / 2

    def nearest(self, clips: Sequence[Array], widths: Sequence[int] = ()) -> tuple[Array, Array]:
        """Each clip's nearest members of the sample, and its mean similarity to them."""
        ranks = np.arange(NEAREST).clip(max=len(self.counts) - 1)
        places, fits = [], []
        for start in range(0, len(clips), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            windows, counts = _windows(clips[chunk], widths[chunk])
            similarity = self._kernel(self.encoder(windows), counts)
            places.append(np.argpartition(-similarity, ranks, axis=1)[:, ranks])
            fits.append(np.take_along_axis(similarity, places[-1], axis=1).mean(axis=1))
        return np.concatenate(places), np.concatenate(fits)

    def _kernel(self, encoded: list[Array], counts: Array) -> Array:
        sums = self.encoder.kernel(encoded, self.sample)
        for axis, sizes in enumerate((counts, self.counts)):
            if sizes.max() > 1:
                sums = np.add.reduceat(sums, np.cumsum(sizes) - sizes, axis=axis)
        return sums / np.outer(counts, self.counts)


@dataclass(frozen=True)
class Neighbourhood:
    """A sample of the segments compared in full, and every segment's nearest members of it."""

    similarity: Array
    nearest: Array

    def map(self, seed: int = 0) -> Array:
        """``(clips, 2)`` positions that keep like clips together, by t-SNE on the sample."""
        from sklearn.manifold import TSNE  # slow to import, and only reports need it

        count = len(self.similarity)
        if count < 4:
            return np.eye(3, 2)[self.nearest[:, 0]]
        centred = self.similarity - self.similarity.mean(axis=0)
        start = np.linalg.eigh(centred - centred.mean(axis=1, keepdims=True))[1][:, -2:]
        embedder = TSNE(
            perplexity=min(30, count / 4),
            metric="precomputed",
            init=1e-4 * start / start.std(),
            max_iter=500,
            random_state=seed,
        )
        return embedder.fit_transform(np.sqrt(1 - self.similarity))[self.nearest].mean(axis=1)


def _windows(clips: Sequence[Array], widths: Sequence[int]) -> tuple[list[Array], Array]:
    """The windows of all the clips, and how many each has. The ends hold changes of activity."""
    windows, counts = [], []
    for clip, width in zip(clips, widths or [0] * len(clips), strict=True):
        room = len(clip) - (width or len(clip))
        if room > 0:
            starts = (room * np.linspace(0.1, 0.9, _WINDOWS)).astype(int)
            windows += [clip[start : start + width] for start in starts]
        else:
            windows.append(clip)
        counts.append(_WINDOWS if room > 0 else 1)
    return windows, np.array(counts)
