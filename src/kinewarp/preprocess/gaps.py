"""Finding missing values."""

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array

LARGEST_VALUE = 1e15
"""Anything larger is a gap: its square, summed, would not fit float32."""


def may_have_gaps(values: Array, layout: Layout) -> bool:
    """A quick test of arranged values that never misses a gap."""
    in_range = np.vdot(values, values) < LARGEST_VALUE**2  # not with NaN
    return not in_range or bool(layout.joints and (values[:, : layout.body_width] == 0).any())


def rows_with_gaps(values: Array, layout: Layout, at_origin: Array) -> Array:
    """The numbers of the rows in which ``find_gaps`` finds any. Only suspect rows are searched."""
    rows = _suspect_rows(values)
    return rows[find_gaps(values[rows], layout, at_origin).any(axis=1)]


def find_gaps(values: Array, layout: Layout, at_origin: Array | None = None) -> Array:
    """Which arranged values are missing: not finite, or a tracker's zeros.

    A joint is missing whole or not at all. At the exact origin it is missing, unless the rest of
    its body is elsewhere and it is the root or one of the joints ``at_origin``. Those are by
    default the joints that are never anywhere else in ``values``.
    """
    gaps = ~(np.abs(values) <= LARGEST_VALUE)
    step = layout.dimensions
    for body in layout.bodies:
        axes = [slice(body.columns.start + axis, body.columns.stop, step) for axis in range(step)]
        lost = np.logical_or.reduce([gaps[:, axis] for axis in axes])
        zero = np.logical_and.reduce([values[:, axis] == 0 for axis in axes])
        if zero.any():
            empty = (zero | lost).all(axis=1, keepdims=True)
            joints = slice(body.columns.start // step, body.columns.stop // step)
            stays = (zero | empty).all(axis=0) if at_origin is None else at_origin[joints]
            lost |= empty | (zero & ~stays & (body.layout.root != 1))
        for axis in axes:
            gaps[:, axis] = lost
    if 0 < layout.body_width < values.shape[1]:  # a tracker's zeros may fill the whole row
        gaps[(gaps | (values == 0)).all(axis=1)] = True
    return gaps


def gaps_of(recording: Recording) -> Array:
    """``find_gaps`` for a recording, in arranged order."""
    return find_gaps(recording.layout.arrange(recording.values), recording.layout)


def lost_frames(gaps: Array) -> Array:
    """The frames without any value."""
    return np.asarray(gaps.all(axis=1))


def missing_share(recording: Recording) -> tuple[float, int]:
    """The share of a recording's values that are missing, and how many frames are lost whole."""
    layout, rows = recording.layout, _suspect_rows(recording.values)
    if not len(rows):
        return 0.0, 0
    # Any other row shows every joint away from the origin.
    at_origin = np.zeros(len(layout.joints), bool) if len(rows) < len(recording) else None
    gaps = find_gaps(layout.arrange(recording.values[rows]), layout, at_origin)
    return np.count_nonzero(gaps) / recording.values.size, int(lost_frames(gaps).sum())


def _suspect_rows(values: Array) -> Array:
    """The numbers of the rows that hold a zero, or a value that is out of range."""
    is_usual = (values <= LARGEST_VALUE) & (values >= -LARGEST_VALUE) & (values != 0)
    return np.zeros(0, int) if is_usual.all() else np.flatnonzero(~is_usual.all(axis=1))
