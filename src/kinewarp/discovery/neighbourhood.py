"""How the segments relate to each other, in time and memory linear in their number."""

from dataclasses import dataclass

import numpy as np

from kinewarp.core.typing import Array

NEAREST = 3
"""How many landmarks place a segment on the map."""
_COMPANY = 5  # like landmarks, with which a segment is represented well enough to form a group


@dataclass(frozen=True)
class Neighbourhood:
    """A sample of the segments, the *landmarks*, and every segment's nearest ones."""

    similarity: Array
    """``(landmarks, landmarks)``, with ones on the diagonal."""
    nearest: Array
    """``(segments, few)`` numbers of landmarks."""

    def map(self, seed: int = 0) -> Array:
        """``(segments, 2)`` positions that keep like segments together, by t-SNE."""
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


def nearest_landmarks(similarities: Array) -> tuple[Array, Array]:
    """From ``(segments, landmarks)``: each one's nearest, and its similarity to the fifth."""
    ranks = np.arange(_COMPANY).clip(max=similarities.shape[1] - 1)
    places = np.argpartition(-similarities, ranks, axis=1)[:, ranks]
    fits = np.take_along_axis(similarities, places[:, -1:], axis=1)[:, 0]
    return places[:, :NEAREST].astype(np.int32), fits.astype(np.float32)
