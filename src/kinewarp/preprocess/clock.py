"""Frames that a source stamped unevenly, put on an even clock."""

import numpy as np

from kinewarp.core.typing import Array

_UNEVEN = 0.01  # of a clip's duration


def is_uneven(times: Array | None) -> bool:
    """Whether some frame lies far enough from its place on an even clock to bend a motion."""
    if times is None or len(times) < 3 or times[-1] <= times[0]:
        return False
    step = (times[-1] - times[0]) / (len(times) - 1)
    drift = np.abs(times - times[0] - step * np.arange(len(times))).max()
    return bool(drift > step * max(0.5, min(_UNEVEN * len(times), 3)))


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


def evenly(values: Array, times: Array) -> Array:
    """As many frames, at even steps from the first time to the last."""
    times = rising(times)
    return sample_at(values, times, np.linspace(times[0], times[-1], len(times)))
