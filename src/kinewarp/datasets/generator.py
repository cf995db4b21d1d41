"""A generated skeleton that performs distinct actions, with the truth attached."""

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.datasets.figure import ACTIONS, BONES, POSTURES, Action

_MOVES = ACTIONS | POSTURES


def generate(
    count: int = 12,
    *,
    actions: Sequence[str] | None = None,
    fps: float = 30.0,
    noise: float = 0.004,
    seed: int = 0,
) -> Recording:
    """One generated person performing ``count`` actions, with pauses between.

    The seed sets the person's size, place, facing, tempo and manner, and the order of the
    actions, each of which comes once before any comes again. The truth is in ``annotations``.

    Args:
        actions: Some of ``wave``, ``punch``, ``kick``, ``squat``, ``bow`` and ``jumping_jack``.
        noise: The tracker's jitter in metres.

    >>> recording = generate(4, actions=["wave", "bow"], seed=1)
    >>> sorted(segment.label for segment in recording.annotations)
    ['bow', 'bow', 'wave', 'wave']
    """
    names = _checked(actions)
    random = np.random.default_rng(seed)
    tempo = random.uniform(0.8, 1.25)
    order = [names[i] for _ in range(0, count, len(names)) for i in random.permutation(len(names))]
    segments, frame = [], round(random.uniform(1, 2) * fps)
    for name in order[:count]:
        length = max(2, round(ACTIONS[name].seconds * tempo * random.uniform(0.85, 1.15) * fps))
        segments.append(Segment(frame, frame + length, name))
        frame += length + round(random.uniform(0.5, 1.8) * fps)

    return _performance(segments, frame + round(fps), fps, noise, seed, random)


def generate_sustained(
    count: int = 6,
    *,
    actions: Sequence[str] | None = None,
    fps: float = 30.0,
    noise: float = 0.004,
    seed: int = 0,
) -> Recording:
    """Like ``generate``, but each of ``count`` activities is an action repeated without a pause.

    >>> [segment.repetitions >= 5 for segment in generate_sustained(2).annotations]
    [True, True]
    """
    random = np.random.default_rng(seed)
    names = random.permutation(_checked(actions)).tolist()
    cycles, truth, frame = [], [], 0
    for name in islice(cycle(names), count):
        start, repetitions = frame, int(random.integers(5, 13))
        for tempo in random.uniform(0.6, 0.9) * random.uniform(0.95, 1.05, repetitions):
            length = max(2, round(ACTIONS[name].seconds * tempo * fps))
            cycles.append(Segment(frame, frame + length, name))
            frame += length
        truth.append(Segment(start, frame, name, repetitions=repetitions))
    return _performance(cycles, frame, fps, noise, seed, random).replace(annotations=truth)


def generate_workout(
    rounds: int = 2, *, fps: float = 30.0, noise: float = 0.004, seed: int = 0
) -> Recording:
    """Like ``generate``, with a punch, a kick, a set of squats and a held posture in each round.

    >>> sorted(segment.label for segment in generate_workout(1).annotations)
    ['arms_up', 'kick', 'punch', 'squats']
    """
    random = np.random.default_rng(seed)
    parts, truth, frame = [], [], round(1.5 * fps)
    for _ in range(rounds):
        for label in random.permutation(["punch", "kick", "squats", "arms_up"]).tolist():
            name, start = label.removesuffix("s"), frame
            repetitions = int(random.integers(6, 15)) if label == "squats" else None
            seconds = _MOVES[name].seconds * random.uniform(
                *((0.5, 2) if name in POSTURES else (0.85, 1.15))
            )
            for _ in range(repetitions or 1):
                parts.append(Segment(frame, frame := frame + round(seconds * fps), name))
            truth.append(Segment(start, frame, label, repetitions=repetitions))
            frame += round(random.uniform(0.8, 2.5) * fps)
    return _performance(parts, frame, fps, noise, seed, random).replace(annotations=truth)


def _checked(actions: Sequence[str] | None) -> list[str]:
    names = list(ACTIONS if actions is None else actions)
    if not names or not set(names) <= set(ACTIONS):
        raise KinewarpError(f"Cannot generate {names}. Choose from {some_of(ACTIONS)}.")
    return names


def _performance(
    segments: list[Segment],
    frames: int,
    fps: float,
    noise: float,
    seed: int,
    random: np.random.Generator,
) -> Recording:
    sway = gaussian_filter1d(random.normal(size=(frames, len(BONES), 3)), fps, axis=0)
    angles = random.normal(0, 2, (len(BONES), 3)) + 0.8 * np.sqrt(fps) * sway
    for segment in segments:
        angles[segment.start : segment.stop] += _perform(
            _MOVES[str(segment.label)], len(segment), random
        )
    points = _positions(angles, random.uniform(0.8, 1.15) * random.normal(1, 0.03, len(BONES)))
    facing = Rotation.from_euler("y", random.uniform(-40, 40), degrees=True).as_matrix()
    points = points @ facing.T + (random.uniform(-1, 1), 0, random.uniform(2, 4))
    points += random.normal(0, noise, points.shape)
    return Recording(
        points.astype(np.float32),
        fps,
        list(BONES),
        name=f"generated_{seed}",
        annotations=segments,
        subject=f"generated_{seed}",
    )


def _perform(action: Action, frames: int, random: np.random.Generator) -> Array:
    """Joint angles in degrees for one performance, with its own timing and reach."""
    phase = np.linspace(0, 1, frames) ** random.uniform(0.85, 1.2)
    ramp = (np.minimum(phase, 1 - phase) / action.ramp).clip(0, 1)
    reach = np.sin(ramp * np.pi / 2)[:, None] ** 2 * random.uniform(0.85, 1.1)
    swing = np.sin(2 * np.pi * action.swings * phase)[:, None]
    angles = np.zeros((frames, len(BONES), 3))
    for index, joint in enumerate(BONES):
        if joint in action.pose:
            held = action.pose[joint] + random.normal(0, 3, 3)
            angles[:, index] = reach * (held + swing * action.swing.get(joint, (0, 0, 0)))
    return angles


def _positions(angles: Array, sizes: Array) -> Array:
    """Forward kinematics, with the lower foot kept on the floor."""
    joints = list(BONES)
    points = np.zeros(angles.shape)
    turns: dict[str, Array] = {}
    for index, (joint, (parent, offset)) in enumerate(BONES.items()):
        turns[joint] = Rotation.from_rotvec(angles[:, index], degrees=True).as_matrix()
        if parent:
            points[:, index] = (
                points[:, joints.index(parent)] + turns[parent] @ offset * sizes[index]
            )
            turns[joint] = turns[parent] @ turns[joint]
    feet = points[:, [joints.index("left_ankle"), joints.index("right_ankle")]]
    points[..., 1] -= feet[..., 1].min(axis=1, keepdims=True)
    return points
