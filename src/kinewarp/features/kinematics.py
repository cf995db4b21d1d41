"""Jardim et al.'s joint features (their sections 4.2 and 4.3), in the recording's own units."""

from collections.abc import Callable

import numpy as np

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array

_LIMBS = [
    tuple(f"{side}_{part}" for part in parts)
    for parts in (("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle"))
    for side in ("right", "left")
]
EXTREMITIES = tuple(limb[2] for limb in _LIMBS)


class Body:
    """The joints of ``(frames, arranged channels)`` by name."""

    def __init__(self, values: Array, layout: Layout, rate: float) -> None:
        if absent := [name for name in EXTREMITIES if name not in layout.joints]:
            raise _lacking(absent)
        self._layout, self._rate = layout, rate
        width = layout.body_width
        self._points = values[:, :width].reshape(len(values), -1, layout.dimensions).astype(float)

    def joints(self, *names: str) -> Array:
        if absent := [name for name in names if name not in self._layout.joints]:
            raise _lacking(absent)
        return self._points[:, [self._layout.joints.index(name) for name in names]]

    def velocity(self, points: Array) -> Array:
        """Each frame's step from the one before, a second. The first frame takes the second's."""
        steps = np.diff(points, axis=0) * self._rate
        return np.concatenate([steps[:1], steps])

    def speed(self) -> Array:
        return np.linalg.norm(self.velocity(self.joints(*EXTREMITIES)), axis=2)

    def joint_speed(self) -> Array:
        return np.linalg.norm(self.velocity(self._points), axis=2)

    def axis_speed(self) -> Array:
        return np.abs(self.velocity(self.joints(*EXTREMITIES)))

    def relative_position(self) -> Array:
        return self.joints(*EXTREMITIES) - (self._layout.root @ self._points)[:, None]

    def relative_speed(self) -> Array:
        return np.linalg.norm(self.velocity(self.relative_position()), axis=2)

    def orientation(self) -> Array:
        """``(frames, limbs, upper and lower bone, dimensions)`` unit vectors."""
        return _unit(np.stack([np.diff(self.joints(*limb), axis=1) for limb in _LIMBS], axis=1))

    def angles(self) -> Array:
        """The elbows' and knees' inner angles in degrees, as the law of cosines gives them."""
        bones = self.orientation()
        return np.degrees(np.arccos(-(bones[:, :, 0] * bones[:, :, 1]).sum(axis=2).clip(-1, 1)))

    def euler_angles(self) -> Array:
        """Each bone's turn from hanging down, in degrees about the trunk's x, y and z in turn.

        The trunk's x runs to the right hip and its y up. Positions show no twist about a bone, so
        the turn is the shortest one.
        """
        from scipy.spatial.transform import Rotation  # slow to import

        if self._layout.dimensions != 3:
            raise KinewarpError("Euler angles need a 3-D skeleton. Choose other features.")
        hips = self.joints("left_hip", "right_hip")
        up = _unit((self.joints("left_shoulder", "right_shoulder") - hips).mean(axis=1))
        depth = _unit(np.cross(hips[:, 1] - hips[:, 0], up))
        trunk = np.stack([np.cross(up, depth), up, depth], axis=2)
        bones = self.orientation().reshape(len(trunk), -1, 3) @ trunk
        axes = _unit(np.cross([0, -1, 0], bones))
        turns = Rotation.from_rotvec(
            (axes * np.arccos(-bones[..., 1:2].clip(-1, 1))).reshape(-1, 3)
        )
        return turns.as_euler("xyz", degrees=True).reshape(len(trunk), -1)


FEATURES: dict[str, Callable[[Body], Array]] = {
    "speed": Body.speed,
    "joint_speed": Body.joint_speed,
    "axis_speed": Body.axis_speed,
    "relative_speed": Body.relative_speed,
    "relative_position": Body.relative_position,
    "orientation": Body.orientation,
    "angles": Body.angles,
    "euler_angles": Body.euler_angles,
}


def check_features(features: str) -> None:
    if not set(str(features).split("+")) <= set(FEATURES):
        raise KinewarpError(
            f"features is {features!r}. Join some of these by '+': {some_of(FEATURES, 20)}."
        )


def segment_features(
    values: Array, layout: Layout, rate: float, features: str, parts: int = 1
) -> Array:
    """The means of ``features``, such as ``"speed+angles"``, over equal parts of a segment."""
    body = Body(values, layout, rate)
    frames = np.hstack(
        [FEATURES[name](body).reshape(len(values), -1) for name in features.split("+")]
    )
    # Repeating each frame lets any number of frames split evenly.
    return frames.repeat(parts, axis=0).reshape(parts, len(values), -1).mean(axis=1).ravel()


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def _lacking(joints: list[str]) -> KinewarpError:
    return KinewarpError(
        f"Jardim et al.'s method needs a skeleton with {some_of(joints)}. Use the default method."
    )
