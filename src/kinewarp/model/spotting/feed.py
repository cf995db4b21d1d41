"""A source's frames become clean samples at a spotter's rate, using nothing from the future."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.matching import take_channels
from kinewarp.core.typing import Array
from kinewarp.preprocess.clock import sample_at
from kinewarp.preprocess.gaps import LONGEST_BRIDGE_SECONDS, fill_unseen, hold
from kinewarp.preprocess.preprocessor import LARGEST_VALUE, Preprocessor

_POSTURE_STRIDE = 16
_TRUST_IN_AXES = 0.03  # the misfit that other axes must save before they are believed
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Samples:
    values: Array
    frames: Array
    """The source frame at which each sample begins."""
    ready: Array
    """The source frame that completed each sample."""


class Feed:
    """Gives ``Samples``, and the frame number at which an unbroken stretch turns out to be over."""

    def __init__(
        self, preprocessor: Preprocessor, given: Layout, fps: float, rate: float, source: str
    ) -> None:
        self._intake, self._given, self._source = preprocessor, given, source
        self._fps, self._rate = fps, rate
        parts = max(1, round(fps / rate))  # a faster source is averaged
        self._offsets = (np.arange(parts) + 1 - parts) / parts
        self._misfits = np.r_[0, np.full(11, _TRUST_IN_AXES)]
        self._seen_at = self._last_time = -np.inf
        self._rewound = 0.0
        self.count = 0
        self.restart()

    def restart(self) -> None:
        self._made = 0
        self._previous: tuple[Array, Array] | None = None
        self._tail: tuple[Array, Array, Array] | None = None

    def push(self, values: Array, times: Array | None) -> Iterator[Samples | int]:
        numbers = self.count + np.arange(len(values))
        self.count += len(values)
        clock = numbers / self._fps if times is None else self._forwards(times)
        values, seen = self._marked(values)
        seen_at = np.maximum.accumulate(np.r_[self._seen_at, np.where(seen, clock, -np.inf)])
        self._seen_at = seen_at[-1]
        late = clock - seen_at[:-1] > LONGEST_BRIDGE_SECONDS + 1.5 / self._fps
        late[1:] &= ~late[:-1] | seen[:-1]
        for first, last in pairwise(sorted({0, *np.flatnonzero(late), len(values)})):
            if late[first]:
                yield int(numbers[first])
                self.restart()
            rows = first + np.flatnonzero(seen[first:last])
            if len(rows):
                yield self._sampled(self._filled(values[rows]), clock[rows], numbers[rows])

    def _forwards(self, times: Array) -> Array:
        """A clock that is set back goes on from where it was."""
        steps = np.diff(times, prepend=self._last_time)
        rewound = self._rewound + np.cumsum(np.where(steps < 0, 1 / self._fps - steps, 0))
        self._last_time, self._rewound = times[-1], rewound[-1]
        return times + rewound

    def _marked(self, values: Array) -> tuple[Array, Array]:
        """Arranged values with NaN in their gaps, and the frames that show enough to be used."""
        layout, levels = self._intake.layout, self._intake.levels
        values = take_channels(values, self._given, layout, self._source)
        gaps = ~(np.abs(values) <= LARGEST_VALUE)
        if layout.joints:
            shape = (-1, len(layout.joints), layout.dimensions)
            zero = ~values[:, : layout.body_width].reshape(shape).any(axis=2)
            may_be_zero = ~self._intake.template[: layout.body_width].reshape(shape).any(axis=2)
            lost = gaps[:, : layout.body_width].reshape(shape).any(axis=2)
            seen = (lost | zero).mean(axis=1) <= 0.5
            lost |= zero & ~may_be_zero & (layout.root != 1)
            gaps[:, : layout.body_width] = lost.repeat(layout.dimensions, axis=1)
        else:
            seen = ~gaps.all(axis=1)
            if levels and levels.bounds[0].any():  # a sensor that feels gravity never reads zero
                seen &= values.any(axis=1)
        return np.where(gaps, np.nan, values).astype(np.float32), seen

    def _filled(self, values: Array) -> Array:
        layout = self._intake.layout
        if self._previous is None:
            self._previous = values[0], fill_unseen(values[:1], layout, self._intake.template)[0]
        filled = hold(values, *self._previous, layout) if np.isnan(values).any() else values
        self._previous = values[-1], filled[-1]
        return filled

    def _sampled(self, values: Array, clock: Array, numbers: Array) -> Samples:
        if self._tail is None:
            self._origin = clock[0]
        places = (clock - self._origin) * self._rate
        if self._tail is not None:
            pairs = zip(self._tail, (values, places, numbers), strict=True)
            values, places, numbers = (np.concatenate(pair) for pair in pairs)
        due = np.arange(self._made, int(places[-1] + _ROUNDING) + 1)
        wanted = due[:, None] + self._offsets
        samples = sample_at(values, places, wanted.ravel()).reshape(*wanted.shape, values.shape[1])
        self._made += len(due)
        needed = max(0, np.searchsorted(places, self._made + self._offsets[0]) - 1)
        self._tail = values[needed:], places[needed:], numbers[needed:]
        return Samples(
            self._upright(samples.mean(axis=1), due),
            np.interp(wanted[:, 0], places, numbers).round().astype(int),
            numbers[np.searchsorted(places, due - _ROUNDING).clip(max=len(places) - 1)],
        )

    def _upright(self, samples: Array, places: Array) -> Array:
        """Turned by what the postures so far say about the source's axes."""
        stance = self._intake.stance
        if stance is None or not stance.postures.size:
            return samples
        is_studied = places % _POSTURE_STRIDE == 0
        totals = self._misfits[None]
        if is_studied.any():
            totals = np.vstack([totals, stance.misfits(samples[is_studied])]).cumsum(axis=0)
            self._misfits = totals[-1]
        turns = totals.argmin(axis=1)[is_studied.cumsum()]
        for turn in set(turns.tolist()) - {0}:
            samples[turns == turn] = stance.apply(samples[turns == turn], turn)
        return samples
