"""Forward kinematics: from a hierarchy's offsets and angles to positions."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np

from kinewarp.core.typing import Array

Value: TypeAlias = float | Array
"""One number for all frames, or one for each."""

_BLOCK = 1024  # frames at once, so that the arrays stay in the cache


class Link(NamedTuple):
    """A joint: it lies at ``offset`` in its parent's axes, and then turns those axes."""

    parent: int
    """An earlier link, or -1."""
    offset: Sequence[Value]
    turns: Sequence[tuple[int, Value]] = ()
    """Intrinsic rotations, each an axis (0 to 2) and an angle in radians, applied in order."""


def forward_kinematics(links: Sequence[Link], frames: int) -> Array:
    """``(frames, links, 3)`` positions.

    >>> arm = [Link(-1, (0, 0, 0), [(2, np.radians([0, 90]))]), Link(0, (1, 0, 0))]
    >>> forward_kinematics(arm, 2)[:, 1].round().tolist()
    [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]
    """
    positions = np.empty((frames, len(links), 3))
    with np.errstate(invalid="ignore", over="ignore"):  # what is not finite becomes a gap
        for start in range(0, frames, _BLOCK):
            block = slice(start, min(start + _BLOCK, frames))
            positions[block] = _positions(links, block).transpose(2, 0, 1)
    return positions


def _positions(links: Sequence[Link], block: slice) -> Array:
    """A turn only mixes two of the three axes, which is far cheaper than a matrix product."""
    frames = block.stop - block.start
    positions = np.zeros((len(links) + 1, 3, frames))
    axes_of = {-1: list(np.eye(3)[:, :, None].repeat(frames, axis=2))}
    parents = {link.parent for link in links}
    turning = [link.turns if index in parents else () for index, link in enumerate(links)]
    angles = np.empty((sum(map(len, turning)), frames))
    for row, (_, angle) in enumerate(chain(*turning)):
        angles[row] = _within(angle, block)
    # Repeated for x, y and z, since broadcasting costs more than the arithmetic of a short clip.
    cosines, sines = (ratio(angles)[:, None].repeat(3, axis=1) for ratio in (np.cos, np.sin))
    ratios = zip(cosines, sines, np.any(angles, axis=1).tolist(), strict=True)
    for index, (parent, offset, _) in enumerate(links):
        axes, position = axes_of[parent].copy(), positions[parent]
        for axis, length in zip(axes, offset, strict=True):
            if isinstance(length, np.ndarray) or length:
                position = position + axis * _within(length, block)
        for (about, _), (cosine, sine, moves) in zip(turning[index], ratios, strict=False):
            if moves:
                first, second = axes[about - 2], axes[about - 1]
                axes[about - 2] = cosine * first + sine * second
                axes[about - 1] = cosine * second - sine * first
        positions[index], axes_of[index] = position, axes
    return positions[:-1]


def _within(value: Value, block: slice) -> Value:
    return value[block] if isinstance(value, np.ndarray) else value
