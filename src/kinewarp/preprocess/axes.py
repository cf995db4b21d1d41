"""Which way is up, and which hand the axes have, told from how a whole 3-D body is held.

A person who lies down looks like one who stands in other axes. So a clip is turned only where
that makes its postures clearly more like those of the examples.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array

_EXAMPLES = 64
_FRAMES = 5
_UPRIGHT = 0.6  # the cosine between the body and the vertical
# What each reading of a clip's axes must overcome, as a factor on its distance.
_TURNING, _MIRRORING = 2.0, 1.22


@dataclass(frozen=True)
class AxisAlignment:
    """Some of the examples' postures: ``(postures, joints, 3)``, centred and of unit size."""

    layout: Layout
    postures: Array

    @classmethod
    def of(cls, clips: Sequence[Array], layout: Layout) -> "AxisAlignment":
        """It has no postures, and turns nothing, unless the clips show a whole 3-D body."""
        if (line := _body_line(layout)) is None:
            return cls(layout, np.zeros((0, 0, 3), np.float32))
        lines = np.array([clip[len(clip) // 2, : layout.body_width] for clip in clips]) @ line
        lines /= np.linalg.norm(lines, axis=1, keepdims=True).clip(1e-30)
        by_tilt = np.argsort(lines @ lines.mean(axis=0), kind="stable")  # so that none is missed
        ranks = np.linspace(0, len(clips) - 1, min(len(clips), _EXAMPLES)).astype(int)
        chosen = [_some_frames(clips[place]) for place in by_tilt[ranks]]
        return cls.showing(np.concatenate(chosen), layout)

    @classmethod
    def showing(cls, frames: Array, layout: Layout) -> "AxisAlignment":
        return cls(layout, _postures(frames, layout))

    def doubtful(self, frames: Array, starts: Array) -> Array:
        """Which clips may have other axes. They lie end to end in ``frames``, from ``starts``."""
        if (line := _body_line(self.layout)) is None or self._some_lie:
            return np.full(len(starts), line is not None)
        lines = np.add.reduceat(frames[:, : self.layout.body_width] @ line, starts)
        return np.asarray(lines @ self._up < _UPRIGHT * np.sqrt(np.square(lines).sum(axis=1)))

    def misfits(self, frames: Array) -> Array:
        """``(frames, turns)``: how unlike the examples each frame is after each of ``turns``."""
        # Heights are compared as they are, and the plan at the best of all facings.
        given = _postures(frames, self.layout)[:, None] @ self.turns @ self._upending
        known = self.postures @ self._upending
        plans = (given[..., 0] + 1j * given[..., 1]) @ (known[..., 0] - 1j * known[..., 1]).T
        likeness = given[..., 2] @ known[..., 2].T + np.abs(plans)
        handicaps = np.repeat([1, _TURNING], [2, 10]) * np.tile([1, _MIRRORING], 6)
        return (1.002 - likeness.max(axis=2)) * handicaps

    def turned(self, clip: Array) -> Array:
        """The clip in the examples' axes."""
        return self.apply(clip, int(self.misfits(_some_frames(clip)).sum(axis=0).argmin()))

    def apply(self, frames: Array, turn: int) -> Array:
        if not turn:
            return frames
        width = self.layout.body_width
        points = frames[:, :width].reshape(-1, 3) @ self.turns[turn]
        return np.hstack([points.reshape(len(frames), width), frames[:, width:]])

    @cached_property
    def turns(self) -> Array:
        """Each way to bring an axis upright, plain and then mirrored. The first changes nothing."""
        ups = sorted([*np.eye(3), *-np.eye(3)], key=lambda axis: -axis @ self._up)
        mirrors = np.eye(3), np.diag([-1, 1, 1])
        return np.array(
            [_upending(up) @ mirror @ self._upending.T for up in ups for mirror in mirrors],
            np.float32,
        )

    @cached_property
    def _lines(self) -> Array:
        line = _body_line(self.layout)
        assert line is not None
        lines = self.postures.reshape(len(self.postures), -1) @ line
        return lines / np.linalg.norm(lines, axis=1, keepdims=True).clip(1e-30)

    @cached_property
    def _up(self) -> Array:
        mean = self._lines.mean(axis=0)
        axis = np.abs(mean).argmax()
        return np.eye(3, dtype=np.float32)[axis] * (1 if mean[axis] >= 0 else -1)

    @cached_property
    def _upending(self) -> Array:
        return _upending(self._up)

    @cached_property
    def _some_lie(self) -> bool:
        heights = (self._lines @ self._up).reshape(-1, _FRAMES).mean(axis=1)
        return bool((heights < _UPRIGHT).any())


def up_axis(frames: Array, layout: Layout) -> int | None:
    """Which of +y, +z, +x, -y, -z and -x a whole 3-D body is usually held along, from 0."""
    if (line := _body_line(layout)) is None:
        return None
    used = line.any(axis=1)
    lines = (frames[:, : layout.body_width][:, used] @ line[used])[:, [1, 2, 0]]
    lines = lines[np.isfinite(lines).all(axis=1) & lines.any(axis=1)]
    return int(np.bincount(np.c_[lines, -lines].argmax(axis=1)).argmax()) if len(lines) else None


def _upending(up: Array) -> Array:
    """A rotation of row vectors that takes an axis to z."""
    side = np.roll(np.abs(up), 1)
    return np.column_stack([side, np.cross(up, side), up]).astype(np.float32)


def _some_frames(clip: Array) -> Array:
    return clip[np.arange(_FRAMES) * (len(clip) - 1) // (_FRAMES - 1)]


def _postures(frames: Array, layout: Layout) -> Array:
    points = frames[:, : layout.body_width].reshape(len(frames), -1, 3).astype(np.float64)
    points -= points.mean(axis=1, keepdims=True)
    sizes = np.linalg.norm(points, axis=(1, 2), keepdims=True)
    return (points / sizes.clip(1e-300)).astype(np.float32)


@lru_cache(maxsize=64)
def _body_line(layout: Layout) -> Array | None:
    """The matrix that takes a frame to the line from its feet, or else hips, to its shoulders."""
    if layout.dimensions != 3 or layout.hips is None or layout.top is None:
        return None
    feet = layout.mean_of(("left_ankle", "right_ankle"))
    weights = layout.top - (layout.hips if feet is None else feet)
    return np.kron(weights[:, None], np.eye(3, dtype=np.float32))
