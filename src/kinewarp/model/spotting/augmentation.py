"""Generated variations of the examples, which stand in for other people and other surroundings."""

import numpy as np

from kinewarp.core.frames import Frames, none_missing
from kinewarp.core.typing import Array
from kinewarp.features.signals import Signals

# Standard deviations of what differs between two performances.
_TEMPO, _AMPLITUDE = 0.25, 0.15  # as logarithms of factors
_BODY_TILT, _SENSOR_TILT = 0.08, 0.2  # radians about each axis
_JOINT_OFFSET = 0.03  # in body sizes

_OTHER_POSE = 0.5, 1.2  # how far a decoy's joints lie from a posture's, in RMS radii of the body

_TREMOR = 0.002, 0.02  # the least and most jitter in a held posture, in body sizes or deviations
_JITTER_FRAMES, _JITTER_QUANTILE = 64, 0.3  # a low quantile of roughness leaves the motion out
_DRIFT = 2  # times the jitter, in a second


def varied(frames: Frames, signals: Signals, random: np.random.Generator) -> Frames:
    """A copy at another tempo and amplitude, slightly tilted, by a body of another build."""
    factor = float(np.exp(random.normal(0, _TEMPO)))
    places = np.linspace(0, len(frames) - 1, max(1, round(len(frames) * factor)))
    values, layout = interpolated(frames.values, places), frames.layout
    if len(layout.bodies) < 2:
        rest = values.mean(axis=0)
        rest[: layout.body_width] = (values[0] + values[-1])[: layout.body_width] / 2
        values = rest + (values - rest) * np.float32(np.exp(random.normal(0, _AMPLITUDE)))
    if signals.bodies:
        points = values[:, : layout.body_width].reshape(len(values), -1, layout.dimensions)
        if layout.dimensions == 3:
            points = points @ _rotation(random.normal(0, _BODY_TILT, 3))
        size = _JOINT_OFFSET * signals.bodies[0].usual_size
        points = points + random.normal(0, size, points.shape[1:]).astype(np.float32)
        values[:, : layout.body_width] = points.reshape(len(values), -1)
    if signals.sensors:
        columns = layout.body_width + signals.sensors.vectors
        values[:, columns] = values[:, columns] @ _rotation(random.normal(0, _SENSOR_TILT, 3))
    rows = places.round().astype(int)
    missing = frames.missing[rows] if frames.has_gaps else none_missing(values.shape)
    return Frames(values, missing, frames.rate, layout, np.arange(len(values) + 1))


def decoy(frames: Frames, random: np.random.Generator) -> Frames:
    """A movement at an example's pace that is not that action.

    It is noise, or a faint copy, or the movement made by other parts in other directions, alone or
    on top of the example.
    """
    values, layout = frames.values, frames.layout
    base, movement = values[random.integers(len(values))], values - values.mean(axis=0)
    kind = random.choice(["noise", "faint", "elsewhere", "added"])
    if kind == "noise":
        knots = max(3, int(len(values) / random.uniform(1, 12)))
        noise = random.standard_normal((knots, values.shape[1]), np.float32)
        movement = interpolated(noise, np.linspace(0, knots - 1, len(values))) * movement.std(
            axis=0
        )
    elif kind == "faint":
        base, movement = values[0], (values - values[0]) * random.uniform(0.05, 0.3)
    else:
        if width := layout.body_width:
            points = random.permutation(
                movement[:, :width].reshape(len(values), -1, layout.dimensions), axis=1
            )
            turn = np.linalg.qr(random.standard_normal((layout.dimensions,) * 2))[0]
            movement[:, :width] = (points @ turn).reshape(len(values), -1)
        sizes = movement[:, width:].std(axis=0) + 1e-20
        shuffled = random.permutation(movement[:, width:] / sizes, axis=1)
        movement[:, width:] = shuffled * sizes * random.choice([-1, 1], len(sizes))
        base = values if kind == "added" else base
    return frames.with_values((base + movement).astype(np.float32))


def other_posture(frames: Frames, random: np.random.Generator) -> Frames:
    """A posture that is not the example: one part is elsewhere, or a sensor reads otherwise."""
    values, layout = frames.values.copy(), frames.layout
    for body in layout.bodies:
        points = values[0, body.columns].reshape(-1, layout.dimensions)
        radii = np.linalg.norm(points - points.mean(axis=0), axis=1)
        size = np.sqrt(np.square(radii).mean()) + 1e-20
        tip = points[np.argmax(radii * random.random(len(radii)))]
        nearness = np.exp(
            -np.square(np.linalg.norm(points - tip, axis=1) / (size * random.uniform(0.4, 1)))
        )
        values[:, body.columns] += np.outer(
            nearness, _direction(layout.dimensions, random) * size
        ).ravel()
    if (others := values[:, layout.body_width :]).size and not layout.bodies:
        others += _direction(others.shape[1], random) * np.linalg.norm(others.mean(axis=0))
    return frames.with_values(values)


def _direction(dimensions: int, random: np.random.Generator) -> Array:
    vector = random.standard_normal(dimensions)
    return vector * random.uniform(*_OTHER_POSE) / np.linalg.norm(vector)


def with_rests(values: Array, before: int, after: int, random: np.random.Generator) -> Array:
    """Pad ``(frames, channels)`` with their first and last rows, jittering as the frames do."""
    padded = values.take(np.arange(-before, len(values) + after), axis=0, mode="clip")
    if len(values) > 2 and before + after:
        roughness = np.sort(np.abs(np.diff(values[:_JITTER_FRAMES], 2, axis=0)), axis=0)
        jitter = roughness[int(_JITTER_QUANTILE * len(roughness))]
        for rest in padded[:before], padded[len(padded) - after :]:
            rest += random.standard_normal(rest.shape, np.float32) * jitter * random.uniform(0, 1.5)
    return padded


def held_for(frames: Frames, count: int, signals: Signals, random: np.random.Generator) -> Frames:
    """A posture over ``count`` rows, played to and fro, with any amount of jitter and drift."""
    turn, layout = 2 * len(frames), frames.layout
    rows = np.arange(count) % turn
    rows = np.minimum(rows, turn - 1 - rows)
    mean = frames.values.mean(axis=0)
    values = mean + (frames.values[rows] - mean) * np.float32(random.random())
    sizes = np.full(len(mean), signals.bodies[0].usual_size if signals.bodies else 0.0)
    if signals.sensors:
        gain = signals.sensors.gain
        sizes[layout.body_width :] = np.divide(1, gain, out=np.zeros_like(gain), where=gain > 0)
    jitter = sizes * np.exp(random.uniform(*np.log(_TREMOR)))
    values += random.standard_normal(values.shape, np.float32) * jitter
    if layout.joints:
        steps = random.normal(0, _DRIFT * jitter[0] / frames.rate**0.5, (count, layout.dimensions))
        values[:, : layout.body_width] += np.tile(steps.cumsum(axis=0), len(layout.joints))
    missing = frames.missing[rows] if frames.has_gaps else none_missing(values.shape)
    return Frames(values, missing, frames.rate, layout, np.arange(count + 1))


def interpolated(values: Array, places: Array) -> Array:
    """The rows at fractional ``places``, by linear interpolation."""
    before = places.astype(int)
    share = (places - before).astype(np.float32)[:, None]
    return values[before] * (1 - share) + values[np.minimum(before + 1, len(values) - 1)] * share


def _rotation(vector: Array) -> Array:
    """The rotation by about a small rotation vector, by the Cayley transform."""
    x, y, z = vector / 2
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.linalg.solve(np.eye(3) - skew, np.eye(3) + skew).astype(np.float32)
