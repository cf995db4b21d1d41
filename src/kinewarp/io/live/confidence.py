"""Low confidence becomes a gap in a live source, by the same rule as in files."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from kinewarp.core.roles import Role
from kinewarp.core.table.columns import Column, Table
from kinewarp.core.table.points import without_unsure
from kinewarp.core.typing import Array


class ConfidenceMask:
    """Takes frames of the ``channels`` and then the ``ratings``, and gives those of the channels.

    A file's ratings are judged against their highest; here, against the highest so far.
    """

    def __init__(self, channels: Sequence[str], ratings: Sequence[str]) -> None:
        self._names, self._width = (*channels, *ratings), len(channels)
        self._roles = [Role.CHANNEL] * len(channels) + [Role.CONFIDENCE] * len(ratings)
        self._highest = np.zeros(len(ratings))

    def __call__(self, frames: Array) -> Array:
        if not (len(frames) and len(self._highest)):
            return frames[:, : self._width]
        highest = np.fmax.accumulate(np.vstack([self._highest, frames[:, self._width :]]))[1:]
        self._highest = highest[-1]
        rises = np.flatnonzero(np.diff(highest, axis=0).any(axis=1)) + 1
        spans = pairwise([0, *rises, len(frames)])
        return np.concatenate([self._sure(frames[low:high], highest[low]) for low, high in spans])

    def _sure(self, frames: Array, highest: Array) -> Array:
        rows = np.vstack([np.r_[np.zeros(self._width), highest], frames])
        table = without_unsure(Table("", list(map(Column, self._names, rows.T, self._roles))))
        return np.array([column.values[1:] for column in table.having(Role.CHANNEL)]).T
