"""Telling accelerometers from joints, where both are named like ``wrist_x``."""

from collections.abc import Sequence

import numpy as np

from kinewarp.core.layout import layout_of
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import split_unit

_GRAVITY = {"g": 1.0, "m/s^2": 9.81, "mg": 1000.0}
_MOST_SENSORS = 20  # a full-body suit has 17
_SAMPLE = 500  # frames
# A joint keeps its distance to some other joint within this share. Readings do not.
_RIGID = 0.2
_ALIKE = 0.1  # the share by which accelerometers' usual lengths differ
_LEAST_COUNTS = 30  # for 1 g
_TURN = 0.25  # radians, on average; a joint seen from afar moves less


def with_sensor_units(values: Sequence[Array], channels: tuple[str, ...]) -> tuple[str, ...]:
    """The channels' names, with a unit added where each one's ``values`` show it to be a sensor."""
    layout = layout_of(channels)
    columns = list(layout.order[: layout.body_width])
    if not (layout.named and layout.dimensions == 3 and len(layout.joints) <= _MOST_SENSORS):
        return channels
    if any(split_unit(channels[column])[1] for column in columns):
        return channels
    rows = np.arange(0, len(values[0]) - 1, len(values[0]) // _SAMPLE + 1)
    pairs = np.stack([values[c][np.stack([rows, rows + 1])] for c in columns], -1, dtype=float)
    pairs = pairs[:, (np.abs(pairs) < 1e30).all(axis=(0, 2)) & pairs.any(axis=(0, 2))]
    unit = _sensor_unit(*pairs.reshape(2, -1, len(layout.joints), 3)) if pairs.shape[1] > 9 else ""
    return tuple(f"{n} ({unit})" if unit and c in columns else n for c, n in enumerate(channels))


def _sensor_unit(vectors: Array, following: Array) -> str:
    """The unit of ``(frames, vectors, 3)`` readings, or "" if they may be positions.

    Accelerometers all measure gravity, and exactly so at rest. Gyroscopes, and accelerations
    without gravity, swing about zero. ``following`` holds the frame after each.
    """
    lengths = np.median(np.linalg.norm(vectors, axis=2), axis=0)
    centred = vectors - vectors.mean(axis=0)
    unit = next((u for u, g in _GRAVITY.items() if (np.abs(lengths / g - 1.2) < 0.45).all()), "")
    if unit and (np.abs(lengths / _GRAVITY[unit] - 1) < 0.05).all():
        return unit
    # Raw counts have any scale. Like distant joints they have one length, but they also turn.
    is_alike = lengths.min() > _LEAST_COUNTS and np.ptp(lengths) < _ALIKE * lengths.mean()
    turns = (np.linalg.norm(centred, axis=2).mean(axis=0) > _TURN * lengths).any()
    unit = unit or "a.u." * bool(is_alike and turns)
    swings = (np.square(centred).sum(axis=(0, 2)) > 0.8 * np.square(vectors).sum(axis=(0, 2))).all()
    is_smooth = np.square(following - vectors).sum() < np.square(centred).sum()  # not mere noise
    if not (is_smooth if swings else unit):
        return ""
    distances = np.linalg.norm(vectors[:, :, None] - vectors[:, None], axis=3)
    spreads = distances.std(axis=0) / distances.mean(axis=0).clip(1e-30) + np.eye(len(lengths))
    return "" if np.median(spreads.min(axis=1)) < _RIGID else "a.u." if swings else unit
