"""Generated rodents seen from above, and the files that a tracker and their raters would write."""

import cmath
from collections.abc import Sequence

import numpy as np

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.io.label_files.grid import table_text

FPS = 25  # a usual rate of laboratory cameras
SCORER = "DLC_resnet50_generatedJan1shuffle1_1000"

# Places are complex numbers, in pixels. A body lies along the real axis, and faces forward.
_BODY = {"nose": 34, "left_ear": 20 - 9j, "right_ear": 20 + 9j, "back": 0, "tail_base": -32}
_ARENA, _WALL = 560 + 420j, 70  # pixels: the far corner, and how near a wall an animal turns
_SPEEDS = {"": 2.2, "chase": 7.0, "sniff": 0.5, "groom": 0.0, "rear": 0.0}  # pixels a frame
_FOLLOWS_AT = {"chase": 95, "sniff": 68}  # pixels between the two backs
_BOUT_SECONDS = (2.0, 5.0)  # the range for both bouts and pauses
_JITTER = 0.7  # pixels
_UNSURE_SHARE = 0.01  # of the points, which get a low likelihood
_RATER_SECONDS = 0.15  # how far a rater's edges scatter
_OVERLOOKED_SHARE = 0.1  # of the bouts, by each rater


def generate_rodents(seconds: float, *, is_pair: bool, seed: int) -> Recording:
    """One mouse that grooms and rears, or a resident that also chases and sniffs an intruder.

    The bouts are the recording's annotations. Between them the animals wander.
    """
    random = np.random.default_rng(seed)
    behaviours = ("chase", "sniff", "groom") if is_pair else ("groom", "rear")
    bouts = _bouts(behaviours, round(seconds * FPS), random)
    doing = np.full(round(seconds * FPS), "", object)
    for bout in bouts:
        doing[bout.start : bout.stop] = bout.label
    social = np.where(np.isin(doing, list(_FOLLOWS_AT)), doing, "")
    intruder = _walk(social, random)
    paths = {"resident/": _walk(doing, random, intruder[0]), "intruder/": intruder}
    bodies = {
        name * is_pair: positions[:, None] + facing[:, None] * _shapes(doing if n == 0 else social)
        for n, (name, (positions, facing)) in enumerate(list(paths.items())[: 1 + is_pair])
    }
    points = np.hstack(list(bodies.values()))
    values = np.stack([points.real, points.imag], axis=2)
    joints = [body + joint for body in bodies for joint in _BODY]
    return Recording(
        values + random.normal(0, _JITTER, values.shape), FPS, joints, annotations=bouts
    )


def _bouts(behaviours: Sequence[str], frames: int, random: np.random.Generator) -> list[Segment]:
    """Every behaviour in turn, in a new order each round, with a pause before each."""
    bouts: list[Segment] = []
    stop = 0
    while True:
        for behaviour in random.permutation(behaviours).tolist():
            pause, length = (FPS * random.uniform(*_BOUT_SECONDS, 2)).astype(int).tolist()
            start, stop = stop + pause, stop + pause + length
            if stop > frames:
                return bouts
            bouts.append(Segment(start, stop, behaviour))


def _walk(
    doing: Array, random: np.random.Generator, leader: Array | None = None
) -> tuple[Array, Array]:
    """Each frame's position and unit heading. It turns from the walls, and may follow a leader."""
    position = complex(*random.uniform(0.3, 0.7, 2) * (_ARENA.real, _ARENA.imag))
    angle, turn, speed, path = random.uniform(0, 2 * np.pi), 0.0, 0.0, []
    for frame, (behaviour, noise) in enumerate(
        zip(doing, random.normal(size=len(doing)), strict=True)
    ):
        goal, wanted = None, _SPEEDS[behaviour]
        if not (
            _WALL < position.real < _ARENA.real - _WALL
            and _WALL < position.imag < _ARENA.imag - _WALL
        ):
            goal = _ARENA / 2
        if leader is not None and behaviour in _FOLLOWS_AT:
            goal = leader[frame]
            wanted = min(wanted + 0.2 * (abs(goal - position) - _FOLLOWS_AT[behaviour]), 12)
        turn = 0.9 * turn + 0.02 * noise
        if goal is not None:
            turn = 0.2 * cmath.phase((goal - position) / cmath.rect(1, angle))
        speed += 0.3 * (wanted - speed)
        angle += turn * (wanted != 0)
        position += cmath.rect(speed, angle)
        path.append((position, cmath.rect(1, angle)))
    positions, headings = np.array(path).T
    return positions, headings


def _shapes(doing: Array) -> Array:
    """``(frames, joints)`` in the body's own axes: curled to groom, foreshortened to rear."""
    body = np.array(list(_BODY.values()), complex)
    grooming, rearing = (
        np.convolve(doing == name, np.ones(5) / 5, "same")[:, None] for name in ("groom", "rear")
    )
    strokes = np.sin(2 * np.pi * 4 * np.arange(len(doing)) / FPS)[:, None]  # four a second
    bend = np.exp(1j * grooming * (0.7 + 0.25 * strokes) * (body.real > 0))
    return (body.real * (1 - 0.5 * rearing) + 1j * body.imag) * bend


def deeplabcut_csv(recording: Recording, seed: int) -> str:
    """The tracks as DeepLabCut writes them, with a few unsure points."""
    points = recording.values.reshape(len(recording), -1, 2)
    is_unsure = np.random.default_rng(seed).random((*points.shape[:2], 1)) < _UNSURE_SHARE
    rows = np.concatenate([points, np.where(is_unsure, 0.1, 0.99)], axis=2).reshape(len(points), -1)
    names = [name.removesuffix(".x").rpartition("/") for name in recording.channels[::2]]
    header = [
        ["scorer", *[SCORER] * rows.shape[1]],
        ["individuals", *np.repeat([body for body, _, _ in names], 3)],
        ["bodyparts", *np.repeat([joint for _, _, joint in names], 3)],
        ["coords", *["x", "y", "likelihood"] * len(names)],
    ]
    pattern = "%d" + ",%.2f" * rows.shape[1] + "\n"
    lines = (pattern % (frame, *row) for frame, row in enumerate(rows.tolist()))
    return table_text(row for row in header if row[1]) + "".join(lines)


def annotator_text(recording: Recording) -> str:
    """The bouts as the Caltech Behavior Annotator writes them, with 'other' between them."""
    bouts, stop = [], 0
    for bout in recording.annotations:
        bouts += [(stop + 1, bout.start, "other"), (bout.start + 1, stop := bout.stop, bout.label)]
    bouts += [(stop + 1, len(recording), "other")] * (stop < len(recording))
    keys = [f"{label}\t{str(label)[0]}" for label in dict.fromkeys(bout[2] for bout in bouts)]
    title = ["Caltech Behavior Annotator - Annotation File", "", "Configuration file:"]
    heading = ["", "S1:\tstart\tend\ttype", "-" * 29]
    lines = [f"   \t{first}\t{last}\t{label}" for first, last, label in bouts]
    return "\n".join([*title, *keys, *heading, *lines, ""])


def raters_csv(recording: Recording, video: str, seed: int) -> str:
    """Two simulated raters' bouts in one table. Each is a little off, and overlooks a few."""
    random = np.random.default_rng(seed)
    rows: list[Sequence[object]] = [("video", "rater", "from", "to", "behaviour")]
    for rater in ("rater1", "rater2"):
        for bout in recording.annotations:
            edges = np.array([bout.start, bout.stop]) / FPS + random.normal(0, _RATER_SECONDS, 2)
            if random.random() > _OVERLOOKED_SHARE:
                rows.append((video, rater, *edges.clip(0, recording.duration).tolist(), bout.label))
    return table_text(rows)
