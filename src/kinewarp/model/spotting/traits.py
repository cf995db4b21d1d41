"""What kind of action each label is, measured from its marks. The user never has to say."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinewarp.core.annotations import Annotations
from kinewarp.core.frames import Frames
from kinewarp.core.segments import Label
from kinewarp.core.typing import Array
from kinewarp.features.signals import Signals

SHORTEST_HOLD_SECONDS = 1.0
"""A shorter example of a posture, such as one frame, counts as held for this long."""

_STUDIED, _STUDIED_SECONDS = 7, 60  # marks of an action, and time of each: enough for a majority
_HELD_BODY = 0.15  # in a posture no joint's deviation is more, in RMS radii of the body
_HELD_SENSOR = 0.15  # nor any channel's, in deviations of that channel over all examples
_TRAVEL_SHARE = 0.3  # a held pose drifts as a whole far more than it changes shape


@dataclass(frozen=True)
class Traits:
    """Each field but ``rate`` has an entry for each action."""

    rate: float
    lengths: list[Array]
    """The rows in each of its marks."""
    is_held: Array
    """Whether it is a posture."""
    repeats: Array
    """Whether one mark of it holds several repetitions."""
    clips: list[list[Array]]
    """The values of the marks that were looked at."""

    @classmethod
    def of(
        cls,
        training: Sequence[tuple[Frames, Annotations]],
        actions: Sequence[Label],
        signals: Signals,
    ) -> "Traits":
        """Go by the majority of a few marks of each action."""
        from kinewarp.decode.repetition import count_repetitions  # slow to import

        rate, lengths, is_held, repeats, studied = signals.rate, [], [], [], []
        for action in actions:
            members = [(f, m) for f, marks in training for m in marks if m.label == action]
            clips = [
                frames.values[mark.start : mark.stop][: int(_STUDIED_SECONDS * rate) + 1]
                for frames, mark in members[:: len(members) // (_STUDIED + 1) + 1]
            ]
            studied.append(clips)
            counted = [count_repetitions(clip, rate, signals.layout) is not None for clip in clips]
            repeats.append(np.mean(counted) >= 0.5)
            is_held.append(
                not repeats[-1] and np.mean([_is_posture(c, signals) for c in clips]) > 0.5
            )
            shortest = SHORTEST_HOLD_SECONDS * rate if is_held[-1] else 1
            lengths.append(np.maximum([mark.length for _, mark in members], shortest))
        return cls(rate, lengths, np.array(is_held), np.array(repeats), studied)

    @property
    def usual(self) -> Array:
        """The median rows in a mark."""
        return np.array([np.median(some) for some in self.lengths])

    @property
    def seconds(self) -> Array:
        """The median duration of a mark."""
        return self.usual / self.rate


def _is_posture(values: Array, signals: Signals) -> bool:
    """Whether the middle of an example hardly moves, beyond its jitter."""
    if signals.bodies and len(signals.bodies[0].joints) == 1:
        return False  # one point has no pose
    middle = values[len(values) // 5 : len(values) - len(values) // 5].astype(np.float64)
    if len(middle) < 3:
        return len(values) < 2
    layout, movements = signals.layout, []
    for body in layout.bodies:
        points = middle[:, body.columns].reshape(len(middle), -1, layout.dimensions)
        centre = points.mean(axis=1, keepdims=True)
        size = np.sqrt(np.square(points - centre).sum(axis=2).mean())
        variances = _slow_variance(points - (1 - _TRAVEL_SHARE) * centre).sum(axis=1)
        movements.append(
            np.sqrt(variances.max()) / (size or signals.bodies[0].usual_size) / _HELD_BODY
        )
    if signals.sensors:
        deviations = np.sqrt(_slow_variance(middle[:, layout.body_width :]))
        movements.append((deviations * signals.sensors.gain).max() / _HELD_SENSOR)
    return bool(max(movements) < 1)


def _slow_variance(values: Array) -> Array:
    """The variance over time, less a generous estimate of what white noise adds to it."""
    noise = np.square(np.diff(values, 2, axis=0)).mean(axis=0) / 6
    return np.maximum(values.var(axis=0) - 1.5 * noise, 0)
