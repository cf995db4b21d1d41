"""How large a sensor's readings are, so that data in other units is noticed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array

_STEADY_FACTOR = 5  # for a reading with a steady part, such as gravity
_LARGER_FACTOR = 10  # above the examples' highest peak
_SMALLER_FACTOR = 50


@dataclass(frozen=True)
class ScaleCheck:
    """The RMS that each sensor may have. All the channels outside vectors count as one sensor."""

    layout: Layout
    bounds: Array
    """``(3, sensors)``: the least, the most, and the least at which clean movement is believed."""

    @classmethod
    def of(cls, clips: Sequence[Array], layout: Layout) -> "ScaleCheck":
        members = _sensors(layout)[1]
        if not members.size:
            return cls(layout, np.zeros((3, 0)))
        frames = np.concatenate(clips)
        lengths = np.array([len(clip) for clip in clips])
        starts = np.cumsum(lengths) - lengths
        squares = np.square(frames) @ members
        levels = np.sqrt(np.add.reduceat(squares, starts) / lengths[:, None])
        offsets = np.sqrt(np.square(np.add.reduceat(frames, starts) / lengths[:, None]) @ members)
        low, high = levels.min(axis=0), levels.max(axis=0)
        steady = (np.median(offsets - 0.5 * levels, axis=0) > 0) & (high < 3 * low)
        steady &= members.sum(axis=0) >= 3
        most = np.where(steady, _STEADY_FACTOR * high, _LARGER_FACTOR * np.sqrt(squares.max(0)))
        most[high == 0] = np.inf
        return cls(layout, np.array([steady * low / _STEADY_FACTOR, most, low / _SMALLER_FACTOR]))

    def doubtful(self, frames: Array, starts: Array, lengths: Array) -> Array:
        """Which clips need a ``check``. They lie end to end in ``frames``, from ``starts``."""
        if not self.bounds.size:
            return np.zeros(len(starts), bool)
        squares = np.add.reduceat(np.square(frames) @ _sensors(self.layout)[1], starts)
        levels, (least, most, small) = np.sqrt(squares / lengths[:, None]), self.bounds
        return np.asarray(((levels < np.maximum(least, small)) | (levels > most)).any(axis=1))

    def check(self, values: Array, source: str, *, may_rest: bool = False) -> None:
        """Raise where a sensor's scale is grossly unlike the examples'. A spike or rest is not.

        With ``may_rest``, even clean movement that is very small passes.
        """
        names, members = _sensors(self.layout)
        if not members.size or len(values) < 3:
            return
        sizes = np.sqrt(np.square(values) @ members)
        usual, large, peak = np.quantile(sizes, [0.5, 0.9, 1], axis=0)
        spread, jitter = (
            each.var(axis=0) @ members for each in (values, np.diff(values, 2, axis=0))
        )
        least, most, small = self.bounds
        # A sensor at rest reads little too, but mostly noise. One that is lost reads zero.
        shrunk = (peak < small * 3) & (jitter < spread / 20) & (not may_rest)
        too_small = (usual > 0) & ((large < least) | shrunk)
        for name, is_large, is_small in zip(names, large > most, too_small, strict=True):
            if is_large or is_small:
                raise KinewarpError(
                    f"{source}: the values of {name} are far {'larger' if is_large else 'smaller'} "
                    "than in the examples, so their unit probably differs. Convert them, or state "
                    "the units in the channel names on both sides, as in 'acc_x (g)'."
                )


@lru_cache(maxsize=64)
def _sensors(layout: Layout) -> tuple[list[str], Array]:
    """Their names, and a ``(channels, sensors)`` matrix of members. Joints and pixels have none."""
    sizes = np.bincount(layout.part_index)[layout.part_index]
    of_channel = np.where(sizes > 1, layout.parts, "the channels")
    names = sorted(set(of_channel[layout.body_width :].tolist()) - {"pixels"})
    return names, (of_channel[:, None] == np.array(names, str)).astype(np.float32)
