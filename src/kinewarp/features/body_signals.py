"""Frame signals of a body, free of its place, size and heading, and of pairs of bodies.

Points here are ``(points, axes, frames)``, so that each coordinate is contiguous in time.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.features.filters import backward_difference, frames_in, norms, trailing_mean

_MOST_JOINTS = 32  # a dense part, such as a face, is thinned out to spread these over the body
_DISTANCES = 40  # random pairs of joints; more add little to 16 principal components
_PAIR_JOINTS = 6  # of each body, for distances between bodies, whose number goes as the square
_VELOCITY_SECONDS = 0.1  # long enough to rise above a tracker's jitter
_SIZE_SECONDS = 1.0  # averages out jitter, and still follows a body that nears the camera
_UPRIGHT = 0.75  # the mean resultant length of the headings of a flat body seen from the side
_LEAST_DISTANCE = 0.1  # in body sizes; keeps logarithms finite
_LEAST_SPEED = 0.05  # in body sizes a second; keeps logarithms finite


class Posed(NamedTuple):
    """A body's points as given, with its centre, its size and the way it faces in each frame."""

    points: Array
    centre: Array
    size: Array
    heading: Array | None
    """``(2, frames)``: a unit vector in the ground plane."""


@dataclass(frozen=True)
class BodySignals:
    """What was learned about one kind of body."""

    joints: Array
    """The points that are used, the most spread out first."""
    root: Array
    """Weights over those that give the centre."""
    bones: Array
    """``(2, bones)``: the pairs of joints whose distance varies least, which measure the size."""
    pairs: Array
    """``(2, pairs)``: the joints whose distances are signals."""
    usual_size: float
    ground: Array
    """The two axes in which the body is turned to its heading; empty if it is not turned."""
    facing: Array
    """``(2, joints)``: complex weights, as real and imaginary parts, that give the heading."""

    @classmethod
    def fit(cls, points: Array, usable: Array, layout: Layout) -> "BodySignals":
        """Learn from sample frames. ``usable`` numbers the points that belong to the body."""
        sample = points[usable][..., :: points.shape[2] // 300 + 1].astype(np.float64)
        chosen = _farthest_points(sample, _MOST_JOINTS)
        joints, sample = usable[chosen], sample[chosen]
        root = layout.root[joints] if layout.root[joints].sum() > 0.99 else np.ones(len(joints))
        distances = norms(sample[:, None] - sample)
        usual = np.median(distances, axis=2)
        first, second = np.nonzero(np.triu(usual > 0))
        strain = distances[first, second].std(axis=1) / usual[first, second]
        all_pairs = np.array([first, second])
        bones = all_pairs[:, np.argsort(strain, kind="stable")[: len(joints)]]
        order = np.random.default_rng(0).permutation(len(first))
        size = float(usual[*bones].mean()) if bones.size else float(sample.std(axis=2).mean())
        ground, facing = _heading_weights(sample, joints, layout)
        weights = (root / root.sum()).astype(np.float32)
        pairs = all_pairs[:, order[:_DISTANCES]]
        return cls(joints, weights, bones, pairs, size or 1.0, ground, facing)

    def posed(self, points: Array, rate: float) -> Posed:
        """Find the centre, the size and the heading in each frame."""
        points = points[self.joints]
        centre = np.tensordot(self.root, points, 1)
        size: Array = np.full(points.shape[2], self.usual_size, np.float32)
        if self.bones.size:
            lengths = norms(points[self.bones[0]] - points[self.bones[1]]).mean(axis=0)
            size = trailing_mean(lengths, frames_in(_SIZE_SECONDS, rate)) + 1e-20
        if not self.ground.size:
            return Posed(points, centre, size, None)
        (xx, xy), (yx, yy) = np.tensordot(self.facing, points[:, self.ground], 1)
        heading = np.array([xx - yy, xy + yx])
        return Posed(points, centre, size, heading / (norms(heading) + 1e-20))

    def __call__(self, body: Posed, rate: float) -> list[Array]:
        """``(signals, frames)`` of the travel and, given several joints, of the pose."""
        lag = frames_in(_VELOCITY_SECONDS, rate)
        velocity = self.turned(backward_difference(body.centre, lag), body) * (rate / lag)
        speed = norms(velocity)[None]
        travel = [np.log(speed + _LEAST_SPEED), np.arcsinh(speed)]
        if len(self.joints) == 1:
            earlier = velocity - backward_difference(velocity, lag)
            agreement = (velocity * earlier).sum(axis=0) / (speed * norms(earlier) + 1e-3)
            return [np.concatenate([*travel, agreement, np.arcsinh(velocity)])]
        travel.append(np.arcsinh(velocity))
        if body.heading is not None:
            change = backward_difference(body.heading, lag)
            turning = body.heading[:1] * change[1:] - body.heading[1:] * change[:1]
            travel.append(np.arcsinh(turning * (rate / lag)))
        pose = self.turned(body.points - body.centre, body)
        motion = np.arcsinh(backward_difference(pose, lag) * (rate / lag))
        distances = norms(pose[self.pairs[0]] - pose[self.pairs[1]])
        flat = (-1, pose.shape[2])
        return [np.concatenate(travel), pose.reshape(flat), motion.reshape(flat), distances]

    def turned(self, vectors: Array, body: Posed) -> Array:
        """``(..., axes, frames)`` in the body's own axes and in body sizes."""
        vectors = vectors / body.size
        if body.heading is not None:
            (cosine, sine), (first, second) = body.heading, self.ground
            x, y = vectors[..., first, :], vectors[..., second, :]
            x[:], y[:] = x * cosine + y * sine, y * cosine - x * sine
        return vectors

    def towards(self, body: Posed, other: Posed, rate: float) -> Array:
        """``(signals, frames)``: where another body lies from this one, and how that changes."""
        own, others = body.points[:_PAIR_JOINTS], other.points[:_PAIR_JOINTS]
        distances = self.distances(body, own, others)
        offset = self.turned(other.centre - body.centre, body)
        gap, lag = norms(offset), frames_in(_VELOCITY_SECONDS, rate)
        direction = offset / (gap + _LEAST_DISTANCE)
        moves = [self.turned(backward_difference(b.centre, lag), body) for b in (body, other)]
        courses = [move / (norms(move) + _LEAST_SPEED * lag / rate) for move in moves]
        signals = [
            np.arcsinh((moves[0] * direction).sum(axis=0) * (rate / lag)),
            (courses[0] * direction).sum(axis=0),
            (courses[0] * courses[1]).sum(axis=0),
        ]
        if body.heading is not None and other.heading is not None:
            signals += [*direction, (body.heading * other.heading).sum(axis=0)]
        return np.concatenate([distances, signals])

    def distances(self, body: Posed, own: Array, others: Array) -> Array:
        """The log distance from each of some points to each of the others, in body sizes."""
        distances = norms(own[:, None] - others).reshape(-1, own.shape[2])
        return np.log(distances / body.size + _LEAST_DISTANCE)


def _farthest_points(points: Array, count: int) -> Array:
    """Farthest-point sampling: each next point is the farthest from those already chosen."""
    distances = norms(points - points.mean(axis=0)).mean(axis=1)
    chosen: list[int] = []
    for _ in range(min(count, len(points))):
        chosen.append(int(distances.argmax()))
        from_last = norms(points - points[chosen[-1]]).mean(axis=1)
        distances = np.minimum(distances, from_last) if len(chosen) > 1 else from_last
        distances[chosen] = -1
    return np.array(chosen)


def _heading_weights(points: Array, joints: Array, layout: Layout) -> tuple[Array, Array]:
    """The ground plane's axes, and the weights whose sum over the joints points along the body.

    A whole 3-D body faces across its hips and shoulders. A flat body seen from above faces along
    its mean shape, which is the first principal component of its poses as complex numbers.
    """
    weights, ground = np.zeros(len(joints), complex), []
    names = [layout.joints[joint] for joint in joints]
    if layout.dimensions == 3 and layout.hips is not None and layout.top is not None:
        for part in ("hip", "shoulder"):
            if {f"left_{part}", f"right_{part}"} <= set(names):
                weights[[names.index(f"left_{part}"), names.index(f"right_{part}")]] = -1, 1
        trunk = np.tensordot((layout.top - layout.hips)[joints], points - points.mean(axis=0), 1)
        ground = [axis for axis in range(3) if axis != np.abs(trunk.mean(axis=1)).argmax()]
    elif layout.dimensions == 2 and len(joints) > 1:
        poses = points[:, 0] + 1j * points[:, 1]
        poses -= poses.mean(axis=0)
        poses /= np.linalg.norm(poses, axis=0) + 1e-20
        shape = np.linalg.eigh(poses @ poses.conj().T)[1][:, -1]
        shape *= np.exp(-1j * np.angle(shape[0]))
        headings = np.exp(1j * np.angle(shape.conj() @ poses))
        if abs(headings.mean()) < _UPRIGHT or any("tail" in name for name in names):
            weights, ground = shape.conj(), [0, 1]
    facing = np.array([weights.real, weights.imag], np.float32)
    return np.array(ground if weights.any() else [], int), facing
