"""The unbroken stretches of a recording, read a piece at a time so that memory stays small."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.preprocess.cleaner import LONGEST_LOSS_SECONDS
from kinewarp.preprocess.clock import is_uneven
from kinewarp.preprocess.filling import bridge
from kinewarp.preprocess.gaps import (
    find_gaps,
    lost_frames,
    may_have_gaps,
)

_WORKING_FPS = 30  # faster recordings are averaged down to about this
_PIECE_SAMPLES = 100_000
_FEWEST_SAMPLES = 5


@dataclass(frozen=True)
class Stretch:
    """Frames between long losses of the whole body, as evenly spaced samples."""

    recording: Recording
    rate: float
    """Samples a second."""
    step: int
    """How many frames are averaged into a sample."""
    edges: Array
    """The source frame at which each sample begins, and then the stretch's end."""
    real: Array
    """Which samples hold no lost frame."""
    times: Array | None
    """The seconds of the stretch's frames from its first, if they are uneven."""

    def __len__(self) -> int:
        return len(self.real)

    def segment(self, first: int, last: int, movement: Array, score: float) -> Segment:
        """Some samples as source frames, named by the mover with the most ``movement``."""
        layout = self.recording.layout
        dominant = layout.landmark(layout.movers[movement.argmax()])
        start, stop = int(self.edges[first]), int(self.edges[last])
        return Segment(min(start, stop - 1), stop, dominant, score, dominant)

    def pieces(self) -> list[tuple[int, int]]:
        return _pieces(len(self), _PIECE_SAMPLES)

    def samples(self, first: int, last: int) -> Array:
        """Arranged and without gaps. A joint that is never seen is NaN.

        Without a skeleton, channels are in standard deviations, and zero where never seen.
        """
        values = self._bridged(first, last)
        if self.recording.layout.joints:
            return values
        centre, scale = self._standard
        return np.nan_to_num((values - centre) / scale, copy=False).astype(np.float32)

    def _bridged(self, first: int, last: int) -> Array:
        layout, start = self.recording.layout, self.edges[0]
        low, high = first * self.step, last * self.step
        if self.times is not None:
            wanted = np.arange(low, high) / (self.rate * self.step)
            low, high = max(self.edges[first] - start - 1, 0), self.edges[last] - start + 1
            high = min(high, len(self.times))
        values = layout.arrange(self.recording.values[start + low : start + high])
        if may_have_gaps(values, layout):
            values = bridge(values, layout)
        if self.times is not None:
            values = sample_at(values, self.times[low:high], wanted)
        return _averaged(values, self.step)

    @cached_property
    def _standard(self) -> tuple[Array, Array]:
        """Each channel's centre and scale. Jitter counts extra, so that noise stays small."""
        moments = np.ma.masked_invalid([_moments(self._bridged(*p)) for p in self.pieces()])
        centre, variance, jitter = moments.mean(axis=0).filled(0)
        variance += moments[:, 0].var(axis=0).filled(0) + 12 * jitter
        parts = self.recording.layout.part_index
        scale = np.sqrt(np.bincount(parts, variance)[parts])
        return centre, np.where(scale > 1e-12 * np.abs(centre), scale, np.inf)


def unbroken_stretches(recording: Recording) -> list[Stretch]:
    lost = np.concatenate(
        [_lost(recording, *piece) for piece in _pieces(len(recording), _PIECE_SAMPLES)]
    )
    seen = np.flatnonzero(~lost)
    if not len(seen):
        return []
    times = seen / recording.rate if recording.times is None else recording.times[seen]
    breaks = np.flatnonzero(np.diff(times) > LONGEST_LOSS_SECONDS + 1.5 / recording.rate) + 1
    bounds = [(int(seen[a]), int(seen[b - 1]) + 1) for a, b in pairwise([0, *breaks, len(seen)])]
    stretches = (_stretch(recording, start, lost[start:stop]) for start, stop in bounds)
    return [stretch for stretch in stretches if len(stretch) >= _FEWEST_SAMPLES]


def _stretch(recording: Recording, start: int, lost: Array) -> Stretch:
    fps, times = recording.rate, None
    stamps = None if recording.times is None else recording.times[start : start + len(lost)]
    if stamps is not None and is_uneven(stamps):
        times = rising(stamps - stamps[0])
        fps = (len(times) - 1) / times[-1]
    step = max(1, round(fps / _WORKING_FPS))
    firsts = np.arange(len(lost) // step) * step
    if times is not None:
        firsts = np.searchsorted(times, firsts / fps - 1e-9)
    real = ~np.logical_or.reduceat(lost, firsts)
    return Stretch(recording, fps / step, step, start + np.r_[firsts, len(lost)], real, times)


def _pieces(length: int, longest: int) -> list[tuple[int, int]]:
    count = -(-length // longest)
    return list(pairwise(length * index // count for index in range(count + 1)))


def _lost(recording: Recording, start: int, stop: int) -> Array:
    layout = recording.layout
    values = layout.arrange(recording.values[start:stop])
    if not may_have_gaps(values, layout):
        return np.zeros(len(values), bool)
    return lost_frames(find_gaps(values, layout))


def _averaged(values: Array, step: int) -> Array:
    whole = len(values) // step
    return values if step == 1 else values[: whole * step].reshape(whole, step, -1).mean(axis=1)


def _moments(values: Array) -> tuple[Array, Array, Array]:
    """The mean, the variance, and the variance of the jitter."""
    mean = values.mean(axis=0, dtype=np.float64)
    centred = values - mean
    return mean, centred.var(axis=0), np.square(np.diff(centred, 2, axis=0)).mean(axis=0) / 6


def rising(times: Array) -> Array:
    """Times with no repeats: frames that share a stamp are spread out up to the next stamp."""
    firsts = np.flatnonzero(np.diff(times, prepend=-np.inf))
    if len(firsts) in (1, len(times)):
        return times
    end = times[-1] + (times[-1] - times[0]) * (len(times) - firsts[-1]) / firsts[-1]
    return np.interp(np.arange(len(times)), [*firsts, len(times)], [*times[firsts], end])


def sample_at(values: Array, times: Array, wanted: Array) -> Array:
    """``values`` at the ``wanted`` times, by straight lines between the frames."""
    positions = np.interp(wanted, times, np.arange(len(times)))
    before = positions.astype(np.intp)
    share = (positions - before).astype(values.dtype)[:, None]
    return values[before] + share * (values[np.ceil(positions).astype(np.intp)] - values[before])
