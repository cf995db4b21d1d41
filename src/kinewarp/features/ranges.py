"""How far and how fast each channel goes, in whatever order: a subspace of one dimension."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from kinewarp.core.typing import Array

_QUANTILE_STEP = 3  # in sorted grid points, so that the least and the greatest are both kept
_LEAST_SPREAD = 1e-2


@dataclass(frozen=True)
class Ranges:
    """The quantiles of a clip's centred pose and of its direction, against the examples'.

    A constant is appended before the vector is brought to unit length, so that the squared cosine
    of two clips falls with their distance.
    """

    centre: Array
    gains: Array
    softness = 0.0  # one direction has none weaker to fade

    @classmethod
    def fit(cls, views: Mapping[str, Array]) -> tuple["Ranges", Array]:
        """The embedding, and the subspaces of the clips whose ``views`` it learned from."""
        quantiles = _quantiles(views)
        spreads = np.sqrt(len(quantiles[0]) * quantiles.var(axis=0).sum(axis=1, keepdims=True))
        ranges = cls(quantiles.mean(axis=0), 1 / np.maximum(spreads, _LEAST_SPREAD))
        return ranges, ranges._subspaces(quantiles)

    def __call__(self, views: Mapping[str, Array]) -> Array:
        return self._subspaces(_quantiles(views))

    def _subspaces(self, quantiles: Array) -> Array:
        rows = np.empty((len(quantiles), 1, self.centre.size + 1), np.float32)
        rows[:, 0, 0] = 1
        rows[:, 0, 1:] = ((quantiles - self.centre) * self.gains).reshape(len(rows), -1)
        rows /= np.sqrt(rows @ rows.mT)
        return rows


def _quantiles(views: Mapping[str, Array]) -> Array:
    """``(clips, views, channels * quantiles)``."""
    values = np.array([views["swing"], views["direction"]])
    values.sort()
    return values[..., ::_QUANTILE_STEP].transpose(2, 0, 1, 3).reshape(values.shape[2], 2, -1)
