"""Finding a sensor's unit from its readings, where the channel names do not state it.

A usual factor between two units is believed when the readings are far outside the examples' range
as they are, and inside it after the factor. Gravity shows an accelerometer's unit at once. Any
other sensor also reads little at rest, so it must move as smoothly as in the examples, and in
proportion to an accelerometer beside it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.frames import Frames
from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import is_position
from kinewarp.preprocess.clips import JoinedClips
from kinewarp.preprocess.corrections import BLOCK_SECONDS, Correction, block_rows

LONE_CHANNELS = "the channels"
"""The name of the sensor that holds all channels outside vectors."""

_G, _RADIAN = 9.80665, 180 / math.pi
_FACTORS = {
    "acc": (_G, 1000 / _G, 1000.0),
    "gyr": (_RADIAN, 1000.0),
    "": (_G, _RADIAN, 1000.0),
    "place": (1000.0,),
}

_SLACK = math.log(1.6)  # how far new readings may lie outside the examples' range
_FAR = math.log(2.5)  # how far outside it they must lie before another unit is tried
_GROSS = math.log(10)  # above it, with no factor that fits, they are refused
_GRAVITY_RANGE = np.log([1 / 1.1, 2.5])  # of the level at rest: movement only adds to gravity
# Without gravity to compare with, a sensor's level is judged over a whole action.
_LONE_SECONDS = 2.0
# The seconds that must favour dividing and multiplying a sensor that does not feel gravity.
_SECONDS_TO_SHRINK, _SECONDS_TO_GROW = 1.0, 4.0
_CALM_SHARE = 0.25  # of the examples' blocks: even actions have pauses
_NEVER_SMALL = 0.5  # with gravity, nine in ten readings reach this share of the median length
_BLOCKS_TO_REFUSE = 4
_VETO = 1000.0  # blocks: readings that a factor makes too large rule it out

# The columns of ``_statistics``, all logarithms. The first two change with the unit.
_LEVEL, _PROPORTION, _ROUGHNESS, _ACTIVITY = range(4)
_SCALES = np.array([1, 1, 0, 0])


@dataclass(frozen=True)
class UnitCorrection(Correction):
    """One sensor's choices: as it is, times each of ``factors``, or, last, a refusal."""

    name: str
    columns: Array
    factors: Array
    """1, and then the usual ratios between the units of this kind of sensor."""
    reference: Array | None
    """The columns of a sensor that feels gravity: these same ones, another's, or none."""
    clip_range: Array
    """``(2, statistics)``: the least and the most in the examples."""
    block_range: Array
    others: Array
    """The columns of the other sensors."""
    others_least: float
    """Their least mean square in an example."""
    holds_throughout = True

    @property
    def feels_gravity(self) -> bool:
        """Whether the readings have a steady length, and so are never zero."""
        return self.reference is self.columns

    @property
    def block_seconds(self) -> float:
        """Longer for a sensor that has no reference."""
        return _block_seconds(self.reference)

    @property
    def prior(self) -> Array:
        """The blocks of evidence that each choice needs."""
        seconds = np.where(self.factors[1:] > 1, _SECONDS_TO_GROW, _SECONDS_TO_SHRINK)
        blocks = np.ceil(seconds / self.block_seconds)
        if self.feels_gravity:
            blocks[:] = 1
        return np.r_[0, blocks - 0.5, _BLOCKS_TO_REFUSE - 0.5]

    def costs(self, blocks: Array) -> Array:
        """-1 for each choice that a block fits; very high for a factor that it rules out."""
        frames, starts = blocks.reshape(-1, blocks.shape[2]), np.arange(len(blocks))
        statistics = _statistics(frames, starts * blocks.shape[1], self.columns, self.reference)
        return self._costs(statistics, self.block_range)

    def choose(self, clips: JoinedClips, is_foreign: Sequence[bool] = ()) -> Array:
        """Each clip is one piece of evidence."""
        if self.reference is None or self.feels_gravity:  # the level alone clears nearly all clips
            levels, (least, most) = _mean_squares(clips, self.columns), self._near
            if least <= levels.min() and levels.max() <= most:
                return np.zeros(len(clips), int)
        statistics = _statistics(clips.rows, clips.starts, self.columns, self.reference)
        choices = self._costs(statistics, self.clip_range).argmin(axis=1)
        if self.reference is None and choices.any():
            # A gentle movement reads little on every sensor, so it gets no slack to grow by.
            shifts = np.log(self.factors).take(choices, mode="clip")
            is_over = (shifts > 0) & (statistics[:, _LEVEL] + shifts > self.clip_range[1, _LEVEL])
            choices[is_over & (_mean_squares(clips, self.others) < self.others_least)] = 0
        return choices

    def apply(self, values: Array, choice: int) -> Array:
        """The values with this sensor's multiplied."""
        if choice == len(self.factors):
            raise KinewarpError(
                f"the values of {self.name} are of another size than in the examples, and no "
                "usual unit explains it. Convert them, or state the units in the channel names on "
                "both sides, as in 'acc_x (g)'."
            )
        values = values.copy()
        values[:, self.columns] *= np.float32(self.factors[choice])
        return values

    def note(self, choice: int) -> str:
        """Which factor was used."""
        factor = self.factors[choice]
        verb = f"multiplied by {factor:.4g}" if factor > 1 else f"divided by {1 / factor:.4g}"
        return f"the values of {self.name} are in another unit than the examples', and were {verb}."

    @cached_property
    def _near(self) -> Array:
        """The least and the most mean square of a clip that is not far from the examples."""
        return np.exp(2 * (self.clip_range[:, _LEVEL] + (-_FAR, _FAR)))

    def _costs(self, statistics: Array, bounds: Array) -> Array:
        shifts = np.log(self.factors)
        tried = statistics[:, None] + shifts[:, None] * _SCALES
        above = tried[..., _LEVEL] - bounds[1, _LEVEL]
        outside = np.maximum(bounds[0] - tried, tried - bounds[1])
        if self.feels_gravity:  # only a small reading may be that of a sensor without gravity
            outside[:, shifts < 0, _ACTIVITY] = 0
            # Vigorous movement reads large too, so it gets half the slack to shrink below gravity.
            outside[..., _LEVEL] *= 1 + ((above < 0) & (shifts < 0))
        fits = (outside < _SLACK).all(axis=2)
        is_far = outside[:, 0, :_ROUGHNESS].max(axis=1) > _FAR
        # A range that is wider than a factor cannot show that factor.
        fits &= is_far[:, None] & (np.abs(shifts) > (bounds[1] - bounds[0])[:_ROUGHNESS].min())
        fits[:, 0] = ~is_far & (outside[:, 0, _ROUGHNESS:] < _SLACK).all(axis=1)
        off_centre = np.abs(tried[..., _LEVEL] - bounds[:, _LEVEL] @ (0.7, 0.3))  # only breaks ties
        is_vetoed = (above > _FAR) & (shifts > 0) & (not self.feels_gravity)
        costs = fits * (0.01 * off_centre - 1) + _VETO * is_vetoed
        is_gross = above[:, 0] > _GROSS
        if self.feels_gravity:
            is_gross |= (outside[:, 0, _LEVEL] > 2 * _FAR) & (statistics[:, _ACTIVITY] < 0)
        return np.c_[costs, np.where(fits.any(axis=1) | ~is_far, _VETO, -1.0 * is_gross)]


def unit_corrections(examples: Sequence[Frames]) -> list[UnitCorrection]:
    """A correction for each sensor that reads anything in the examples."""
    sensors = sensors_of(examples[0].layout)
    if not sensors:
        return []
    clips = JoinedClips.of(examples)
    frames, starts = clips.rows, clips.starts
    steady = [
        c
        for name, c in sensors.items()
        if "gyr" not in name and _feels_gravity(frames, starts, c, _is_place(name))
    ]
    corrections = []
    for name, columns in sensors.items():
        if frames[:, columns].any():
            own = [each for each in steady if each is columns]
            reference = next(iter(own + steady), None)
            size = block_rows(examples[0].rate, _block_seconds(reference))
            blocks = np.arange(0, max(1, len(frames) - size + 1), size)
            of_clips, of_blocks = (
                np.sort(_statistics(frames, some, columns, reference), axis=0)
                for some in (starts, blocks)
            )
            ranges = np.array([of_clips[[0, -1]], of_blocks[[0, -1]]])
            calm = of_blocks[int(_CALM_SHARE * len(of_blocks))]
            if own:
                ranges[..., :_ROUGHNESS] = calm[_LEVEL] + _GRAVITY_RANGE[:, None]
                ranges[..., _ACTIVITY] = -np.inf, max(0, of_blocks[-1, _ACTIVITY])
            else:
                ranges[1, 0] = np.where(np.arange(4) == _ROUGHNESS, of_blocks[0], calm)
            kind = (
                "place" if _is_place(name) and not own else next(k for k in _FACTORS if k in name)
            )
            factors = np.r_[1, _FACTORS[kind], np.reciprocal(_FACTORS[kind])]
            others = np.setdiff1d(np.concatenate(list(sensors.values())), columns)
            least = _mean_squares(clips, others).min() if reference is None else 0
            corrections.append(
                UnitCorrection(
                    name, columns, factors, reference, ranges[0], ranges[1], others, least
                )
            )
    return corrections


def sensors_of(layout: Layout) -> dict[str, Array]:
    """The arranged columns of each vector outside the bodies, and of all lone channels together.

    Up to nine channels without names are taken three at a time, as an inertial sensor gives them.
    """
    columns = np.arange(layout.body_width, len(layout.order))
    if not layout.named and len(columns) in (6, 9):
        return {
            f"channels {c + 1} to {c + 3}": columns[c : c + 3] for c in range(0, len(columns), 3)
        }
    parts = layout.part_index[columns]
    names = np.where(np.bincount(parts)[parts] > 1, np.array(layout.parts)[columns], LONE_CHANNELS)
    return {name: columns[names == name] for name in sorted(set(names.tolist()) - {"pixels"})}


def _block_seconds(reference: Array | None) -> float:
    return _LONE_SECONDS if reference is None else BLOCK_SECONDS


def _mean_squares(clips: JoinedClips, columns: Array) -> Array:
    return clips.means(np.square(clips.rows.T[columns]).sum(axis=0))


def _moments(frames: Array, starts: Array, columns: Array) -> tuple[Array, Array, Array]:
    """For each span: the mean square, the variance and the mean squared step, over all columns."""
    values = frames.T[columns].astype(np.float64)
    lengths = np.append(starts[1:], len(frames)) - starts
    steps = np.zeros(len(frames))
    steps[1:] = np.square(values[:, 1:] - values[:, :-1]).sum(axis=0)
    steps[starts] = 0
    square = np.add.reduceat(np.square(values).sum(axis=0), starts) / lengths
    steady = np.square(np.add.reduceat(values, starts, axis=1) / lengths).sum(axis=0)
    return square, square - steady, np.add.reduceat(steps, starts) / lengths


def _statistics(frames: Array, starts: Array, columns: Array, reference: Array | None) -> Array:
    """``(spans, 4)``: the RMS level, that over the activity, the roughness, and the activity.

    Roughness is the step over the spread. Activity is the reference's spread over its steady part.
    """
    square, variance, step = _moments(frames, starts, columns)
    statistics = np.zeros((len(starts), 4))
    statistics[:, _LEVEL] = statistics[:, _PROPORTION] = _log_root(square)
    if reference is not columns:
        statistics[:, _ROUGHNESS] = _log_root(step) - _log_root(variance)
    if reference is not None:
        if reference is not columns:
            square, variance, _ = _moments(frames, starts, reference)
        statistics[:, _ACTIVITY] = _log_root(variance) - _log_root(square - variance)
        if reference is not columns:
            statistics[:, _PROPORTION] -= statistics[:, _ACTIVITY]
    return statistics


def _log_root(squares: Array) -> Array:
    return np.log(np.maximum(squares, 1e-30)) / 2


def _is_place(name: str) -> bool:
    """Whether a vector is named as a point would be."""
    return "channels" not in name and is_position(f"{name}.x")


def _feels_gravity(frames: Array, starts: Array, columns: Array, is_place: bool) -> bool:
    """Whether three axes are rarely small, and have a large steady part in most examples.

    A point's coordinates have that too, so under a point's name the level must also be near 1 g.
    """
    if len(columns) != 3:
        return False
    lengths = np.sort(np.linalg.norm(frames[:: len(frames) // 1000 + 1, columns], axis=1))
    if lengths[len(lengths) // 10] < _NEVER_SMALL * lengths[len(lengths) // 2]:
        return False
    square, variance, _ = _moments(frames, starts, columns)
    usual = np.median(levels := _log_root(square))
    if is_place and np.abs(usual - np.log([1, _G, 1000])).min() > _SLACK / 2:
        return False
    is_usual = (levels - usual > _GRAVITY_RANGE[0] - _SLACK) & (levels - usual < _GRAVITY_RANGE[1])
    return bool((is_usual & (variance < 0.75 * square)).mean() > 0.5)
