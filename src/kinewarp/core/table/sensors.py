"""Telling accelerometers from joints, where both are named like ``wrist_x``."""

from collections.abc import Sequence

import numpy as np

from kinewarp.core.layout import layout_of
from kinewarp.core.table.columns import LARGEST_CELL
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import split_unit

_GRAVITY = {"g": 1.0, "m/s^2": 9.81, "mg": 1000.0}
_MOST_SENSORS = 20  # a full-body suit has 17
_SAMPLE, _FEWEST_FRAMES = 500, 10  # frames that are looked at, and that a judgement needs
# An accelerometer's median magnitude, in g. The last is for fast strokes, as in tennis.
_AT_REST, _IN_MOTION, _IN_STROKES = (0.95, 1.05), (0.75, 1.65), (0.75, 2.2)
_RIGID = 0.2  # a joint keeps its distance to some other joint within this share; readings do not
_ALIKE = 0.1  # the share by which accelerometers' median magnitudes differ
_LEAST_COUNTS = 30  # raw counts for 1 g, on the coarsest converter
# A vector's mean deviation over its magnitude: more than a distant joint's, and that of a stroke.
_TURN, _STROKE = 0.25, 0.5
_ZERO_MEAN = 0.8  # the share of a signal's energy that is variance, if it swings about zero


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
    pairs = pairs[:, (np.abs(pairs) < LARGEST_CELL).all(axis=(0, 2)) & pairs.any(axis=(0, 2))]
    if pairs.shape[1] < _FEWEST_FRAMES:
        return channels
    unit = _sensor_unit(*pairs.reshape(2, -1, len(layout.joints), 3))
    return tuple(f"{n} ({unit})" if unit and c in columns else n for c, n in enumerate(channels))


def _sensor_unit(vectors: Array, following: Array) -> str:
    """The unit of ``(frames, vectors, 3)`` readings, or "" if they may be positions.

    Accelerometers all measure gravity, and exactly so at rest. Gyroscopes, and accelerations
    without gravity, swing about zero. ``following`` holds the frame after each.
    """
    magnitudes = np.median(np.linalg.norm(vectors, axis=2), axis=0)
    if unit := _gravity_unit(magnitudes, *_AT_REST):
        return unit
    centred = vectors - vectors.mean(axis=0)
    deviations = np.linalg.norm(centred, axis=2).mean(axis=0)
    variances = np.square(centred).sum(axis=(0, 2))
    if (variances > _ZERO_MEAN * np.square(vectors).sum(axis=(0, 2))).all():
        is_smooth = np.square(following - vectors).sum() < variances.sum()  # not mere noise
        unit = "a.u." if is_smooth else ""
    else:
        is_stroke = (deviations > _STROKE * magnitudes).all()
        unit = _gravity_unit(magnitudes, *(_IN_STROKES if is_stroke else _IN_MOTION))
        # Raw counts have any scale. Like distant joints they have one magnitude, but they turn.
        is_alike = np.ptp(magnitudes) < _ALIKE * magnitudes.mean()
        if is_alike and magnitudes.min() > _LEAST_COUNTS and any(deviations > _TURN * magnitudes):
            unit = unit or "a.u."
    return "" if not unit or _is_rigid(vectors) else unit


def _gravity_unit(magnitudes: Array, low: float, high: float) -> str:
    """The unit in which all the magnitudes lie between ``low`` and ``high`` g; empty if none."""
    least, most = magnitudes.min(), magnitudes.max()
    return next((unit for unit, g in _GRAVITY.items() if low * g < least and most < high * g), "")


def _is_rigid(points: Array) -> bool:
    """Whether most of ``(frames, points, 3)`` keep their distance to another, as joints do."""
    distances = np.linalg.norm(points[:, :, None] - points[:, None], axis=3)
    spreads = distances.std(axis=0) / distances.mean(axis=0).clip(1 / LARGEST_CELL)
    return bool(np.median((spreads + np.eye(len(spreads))).min(axis=1)) < _RIGID)
