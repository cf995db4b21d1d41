"""Which way is up, and which hand the axes have, told from how a whole 3-D body is held.

A person who lies down looks like one who stands in other axes. So a clip is turned only where
that makes its postures clearly more like those of the examples.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from kinewarp.core.frames import Frames
from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.preprocess.clips import JoinedClips
from kinewarp.preprocess.corrections import Correction

_EXAMPLES = 64  # whose postures are kept
_FRAMES = 5  # of each clip
_UPRIGHT = 0.6  # the cosine between the body and the vertical
# Factors on the misfit of a turned and of a mirrored reading, so that the given one wins a tie.
_TURNING, _MIRRORING = 2.0, 1.22
_PRIOR = 0.03  # the misfit that other axes must save in a stream before they are believed


@dataclass(frozen=True)
class AxisCorrection(Correction):
    """Chooses among ``turns`` by the nearest of the examples' postures, seen in the first body."""

    layout: Layout
    postures: Array
    """``(postures, joints, 3)``, centred and of unit size."""

    opening = 4

    @classmethod
    def of(cls, clips: Sequence[Frames]) -> "AxisCorrection | None":
        """None unless the clips show a whole 3-D body."""
        layout = clips[0].layout
        if (line := _body_line(layout)) is None:
            return None
        lines = np.array([clip.values[len(clip) // 2, : len(line)] for clip in clips]) @ line
        lines /= np.linalg.norm(lines, axis=1, keepdims=True).clip(1e-30)
        by_tilt = np.argsort(lines @ lines.mean(axis=0), kind="stable")  # so that none is missed
        ranks = np.linspace(0, len(clips) - 1, min(len(clips), _EXAMPLES)).astype(int)
        chosen = [_some_frames(clips[place].values) for place in by_tilt[ranks]]
        return cls.showing(np.concatenate(chosen), layout)

    @classmethod
    def showing(cls, frames: Array, layout: Layout) -> "AxisCorrection":
        """From the postures in ``(frames, channels)``."""
        return cls(layout, _postures(frames, layout))

    @property
    def prior(self) -> Array:
        """The examples' own axes are preferred."""
        return np.r_[0, np.full(len(self.turns) - 1, _PRIOR)]

    def costs(self, blocks: Array) -> Array:
        """The ``misfits`` of each block's first row."""
        return self.misfits(blocks[:, 0])

    def choose(self, clips: JoinedClips, is_foreign: Sequence[bool] = ()) -> Array:
        """An upright clip is left alone, unless it has other channels than the examples."""
        line, choices = _body_line(self.layout), np.zeros(len(clips), int)
        assert line is not None
        lines = clips.means(line.T @ clips.rows[:, : len(line)].T).T
        doubtful = lines @ self._up < _UPRIGHT * np.sqrt(np.square(lines).sum(axis=1))
        doubtful |= self._some_lie | np.array(is_foreign or False)
        for place in np.flatnonzero(doubtful).tolist():
            choices[place] = self.misfits(_some_frames(clips[place].values)).sum(axis=0).argmin()
        return choices

    def misfits(self, frames: Array) -> Array:
        """``(frames, turns)``: how unlike the examples each frame is after each of ``turns``."""
        # Heights are compared as they are, and the plan at the best of all facings.
        given = _postures(frames, self.layout)[:, None] @ self.turns @ self._upending
        known = self.postures @ self._upending
        plans = (given[..., 0] + 1j * given[..., 1]) @ (known[..., 0] - 1j * known[..., 1]).T
        likeness = given[..., 2] @ known[..., 2].T + np.abs(plans)
        handicaps = np.repeat([1, _TURNING], [2, 10]) * np.tile([1, _MIRRORING], 6)
        return (1.002 - likeness.max(axis=2)) * handicaps

    def apply(self, values: Array, choice: int) -> Array:
        """The values with every joint turned."""
        width = self.layout.body_width
        points = values[:, :width].reshape(-1, 3) @ self.turns[choice]
        return np.hstack([points.reshape(len(values), width), values[:, width:]])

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


def up_axis(clips: Sequence[Frames]) -> int | None:
    """Which of +x, +y, +z, -x, -y and -z a whole 3-D body is usually held along, from 0."""
    if (line := _body_line(clips[0].layout)) is None:
        return None
    lines = (
        np.concatenate([clip.values[:: len(clip) // 50 + 1, : len(line)] for clip in clips]) @ line
    )
    return int(np.bincount(np.c_[lines, -lines].argmax(axis=1)).argmax())


def _upending(up: Array) -> Array:
    """A rotation of row vectors that takes an axis to z."""
    side = np.roll(np.abs(up), 1)
    return np.column_stack([side, np.cross(up, side), up]).astype(np.float32)


def _some_frames(clip: Array) -> Array:
    return clip[np.arange(_FRAMES) * (len(clip) - 1) // (_FRAMES - 1)]


def _postures(frames: Array, layout: Layout) -> Array:
    points = frames[:, layout.bodies[0].columns].reshape(len(frames), -1, 3).astype(np.float64)
    points -= points.mean(axis=1, keepdims=True)
    sizes = np.linalg.norm(points, axis=(1, 2), keepdims=True)
    return (points / sizes.clip(1e-300)).astype(np.float32)


@lru_cache(maxsize=64)
def _body_line(layout: Layout) -> Array | None:
    """The matrix that takes a frame to the line from its feet, or else hips, to its shoulders."""
    layout = layout.bodies[0].layout if layout.bodies else layout
    if layout.dimensions != 3 or layout.hips is None or layout.top is None:
        return None
    feet = layout.mean_of(("left_ankle", "right_ankle"))
    weights = layout.top - (layout.hips if feet is None else feet)
    return np.kron(weights[:, None], np.eye(3, dtype=np.float32))
