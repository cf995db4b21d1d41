"""Timestamps, and resampling to an even clock."""

import numpy as np

from kinewarp.core.frames import Frames, none_missing
from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.preprocess.filling import Rows

_UNEVEN = 0.01  # of a clip's duration
_BURST = 0.05  # of a frame: stamps this close show when a packet came, not when it was measured
_ROUNDING = 1e-3  # of a sample: a frame this near to one is taken as it is


def is_uneven(times: Array | None) -> bool:
    """Whether some frame lies far enough from its place on an even clock to bend a motion."""
    if times is None or len(times) < 3 or times[-1] <= times[0]:
        return False
    step = (times[-1] - times[0]) / (len(times) - 1)
    drift = np.abs(times - times[0] - step * np.arange(len(times))).max()
    return bool(drift > step * max(0.5, min(_UNEVEN * len(times), 3)))


class Clock:
    """Makes a stream's timestamps rise, using nothing from the future.

    A frame that repeats a stamp comes one frame after the one before it, and a clock that is set
    back goes on from where it was.
    """

    def __init__(self, fps: float) -> None:
        self._fps = fps
        self._stamp, self._shift, self._repeats = -np.inf, 0.0, 0

    def __call__(self, stamps: Array) -> Array:
        """The seconds of the next frames."""
        steps = np.diff(stamps, prepend=self._stamp)
        self._stamp = stamps[-1]
        is_repeat = (steps >= 0) & (steps < _BURST / self._fps)
        if steps.min() > 0 and not is_repeat.any():
            self._repeats = 0
            return stamps + self._shift
        shifts = np.cumsum(np.r_[self._shift, np.where(steps < 0, 1 / self._fps - steps, 0)])[1:]
        rows = np.arange(len(stamps))
        repeats = rows - np.maximum.accumulate(np.where(is_repeat, -1 - self._repeats, rows))
        self._shift, self._repeats = shifts[-1], repeats[-1]
        return stamps + shifts + repeats / self._fps


class Resampler:
    """Puts one unbroken run on an even clock by linear interpolation, chunk by chunk.

    Where the source is faster than ``rate``, each row is the mean of several samples.
    """

    def __init__(self, layout: Layout, fps: float, rate: float) -> None:
        self._layout, self._rate = layout, rate
        self._parts = max(1, round(fps / rate))
        self._origin: float | None = None
        self._tail: Rows | None = None
        self._made = 0

    def push(self, rows: Rows, closing: int | None = None) -> Frames | None:
        """The rows that are now complete; all of them if the run ends at frame ``closing``."""
        rows, parts = rows.after(self._tail), self._parts
        if not len(rows.values):
            return None
        if self._origin is None:
            self._origin = rows.seconds[0]
        places = (rows.seconds - self._origin) * (self._rate * parts)
        whole = np.rint(places)
        places = np.where(np.abs(places - whole) < _ROUNDING, whole, places)
        stop = (int(places[-1]) + (1 if closing is None else parts)) // parts
        wanted, self._made = np.arange(self._made * parts, stop * parts), stop
        needed = np.searchsorted(places, stop * parts, "right") - 1
        self._tail = Rows(*(part[needed:].copy() for part in rows))
        if not len(wanted):
            return None
        first = int(np.searchsorted(places, wanted[0]))
        if np.array_equal(places[first : first + len(wanted)], wanted):
            samples = rows.take(slice(first, first + len(wanted)))
        else:
            samples = _interpolated(rows, places, wanted, closing)
        values = samples.values
        if parts > 1:
            values = sum((values[part::parts] for part in range(1, parts)), values[::parts]) / parts
        edges = np.append(samples.numbers[::parts], samples.numbers[-1] + 1)
        missing, ready = samples.missing[parts // 2 :: parts], samples.ready[parts - 1 :: parts]
        return Frames(values, missing, self._rate, self._layout, edges, ready)


def _interpolated(rows: Rows, places: Array, wanted: Array, closing: int | None) -> Rows:
    """Samples at ``wanted`` of rows that lie at ``places``. A frame left out counts as missing."""
    before = np.searchsorted(places, wanted, "right") - 1
    beyond = wanted - places[before]
    after = np.minimum(before + (beyond > 0), len(places) - 1)
    share = np.where(after > before, beyond / (places[after] - places[before]).clip(1e-9), 0)
    values = rows.values.take(before, axis=0)
    values += share.astype(np.float32)[:, None] * (rows.values.take(after, axis=0) - values)
    nearest = np.where(share > 0.5, after, before)
    numbers = rows.numbers[before]
    numbers = numbers + np.rint(share * (rows.numbers[after] - numbers)).astype(int)
    missing, left_out = none_missing(values.shape), numbers != rows.numbers[nearest]
    if left_out.any() or (any(rows.missing.strides) and rows.missing.any()):
        missing = rows.missing.take(nearest, axis=0)
        missing[left_out] = True
    ready = np.where(wanted > places[-1], closing or 0, rows.ready[after])
    return Rows(values, missing, numbers, wanted, ready)
