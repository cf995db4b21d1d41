"""Finding that an inertial sensor was worn turned, or on the other side of the body.

Either one changes the signs of some axes. Each of the eight patterns of signs is scored by a
kernel density estimate of the training data's moving blocks, in which gravity's direction counts
most. Still blocks are ignored: an untaught posture looks like a taught one that is upside down.
So are isolated clips, since one movement is too little evidence.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from kinewarp.core.frames import Frames
from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.preprocess.corrections import BLOCK_SECONDS, Correction, blocks_of
from kinewarp.preprocess.units import LONE_CHANNELS, sensors_of

_SIGNS = np.array(list(product([1, -1], repeat=3)), np.float32)
_AXIAL_SIGNS = _SIGNS * _SIGNS.prod(axis=1, keepdims=True)  # a mirror also reverses rotations

_KINDS = {
    "acceleration": re.compile(r"((user|linear|total|raw)_?)?(acc|grav)[a-z]*|^a$"),
    "rotation": re.compile(r"gyr[a-z]*|rotation_?rate|angular_?vel[a-z]*|^[gw]$"),
    "field": re.compile(r"mag[a-z]*(_field)?|^m$"),
}

_REFERENCES = 512  # blocks
_STILL = 0.05  # in g: a block with less spread does not move
# Kernel widths for the mean (in g), the correlations between axes, and the log spreads.
_WIDTHS = np.repeat(np.array([0.25, 0.28, 1.5], np.float32), 3)
_FLOOR = 2e-3  # the density of a movement that the training data does not show
_PRIOR = 15.0  # the log-likelihood that other signs must gain: a few seconds of clear evidence
# What they must also gain in each block. Clips alone do not show what else a wearer does, so
# more is asked until the training data has some minutes of whole recordings.
_LEAST_HANDICAP, _MOST_HANDICAP, _FADING_SECONDS = 0.1, 3.0, 60.0
_MOST_RECORDINGS = 0.85  # the others may really have been worn another way


@dataclass(frozen=True)
class WearCorrection(Correction):
    """The signs of one device's axes."""

    name: str
    accelerometer: Array
    """Its three arranged columns."""
    vectors: tuple[Array, ...]
    """The columns of the device's vectors that a mirror reflects, as it does acceleration."""
    gyroscopes: tuple[Array, ...]
    gravity: float
    references: Array
    """``(blocks, 9)`` descriptors."""
    handicap: float

    opening = 240
    corrects_examples = False

    @property
    def prior(self) -> Array:
        """The examples' own signs are preferred."""
        return np.r_[0, np.full(len(_SIGNS) - 1, _PRIOR)]

    def costs(self, blocks: Array) -> Array:
        """The negative log density of each moving block under each pattern of signs."""
        costs = np.zeros((len(blocks), len(_SIGNS)))
        descriptors, moves = _described(blocks[..., self.accelerometer] / self.gravity)
        costs[moves] = -_log_densities(descriptors[moves], self.references)
        costs[moves, 1:] += self.handicap
        return costs

    def apply(self, values: Array, choice: int) -> Array:
        """The values with the device's axes reversed."""
        signs = np.ones(values.shape[1], np.float32)
        for columns in self.vectors:
            signs[columns] = _SIGNS[choice]
        for columns in self.gyroscopes:
            signs[columns] = _AXIAL_SIGNS[choice]
        return values * signs

    def note(self, choice: int) -> str:
        """One note for all the patterns, since the evidence may pass through several."""
        return (
            f"the sensor {self.name} seems to be worn turned, or on the other side of the body, "
            "so its axes were turned to match the examples."
        )


def wear_corrections(
    accelerometers: Sequence[str],
    examples: Sequence[Frames],
    recordings: Sequence[Sequence[Frames]],
) -> list[WearCorrection]:
    """A correction for each device whose accelerometer feels gravity and moves.

    Args:
        recordings: The excerpts of each whole recording in the training data, if it has any.
    """
    if not accelerometers:
        return []
    blocks, owners = _sampled_blocks([examples, *recordings])
    seconds = np.array([sum(len(each) / each.rate for each in some) for some in recordings])
    caution = _LEAST_HANDICAP + _MOST_HANDICAP * np.exp(-seconds.sum() / _FADING_SECONDS)
    corrections = []
    for name, columns, polar, axial in _devices(examples[0].layout, accelerometers):
        gravity = float(np.median(np.linalg.norm(blocks[..., columns].mean(axis=1), axis=1))) or 1
        descriptors, moves = _described(blocks[..., columns] / gravity)
        if count := int(moves.sum()):
            ranks = np.linspace(0, count - 1, min(count, _REFERENCES)).astype(int)
            references, members = (each[moves][ranks] for each in (descriptors, owners - 1))
            handicap = float(caution + _chance_gain(references, members, seconds))
            corrections.append(
                WearCorrection(name, columns, polar, axial, gravity, references, handicap)
            )
    return corrections


def _sampled_blocks(groups: Sequence[Sequence[Frames]]) -> tuple[Array, Array]:
    """An even sample of the whole blocks, and the group that each is from."""
    found = [(place, blocks_of(each)) for place, some in enumerate(groups) for each in some]
    size = max(blocks.shape[1] for _, blocks in found)
    stride = sum(len(blocks) for _, blocks in found) // (4 * _REFERENCES) + 1
    sample, owners, skip = [], [], 0
    for place, blocks in found:
        if blocks.shape[1] == size:
            sample.append(blocks[skip::stride])
            owners += [place] * len(sample[-1])
            skip = (skip - len(blocks)) % stride
    return np.concatenate(sample), np.array(owners)


def _chance_gain(references: Array, owners: Array, seconds: Array) -> float:
    """What wrong signs gain in a block of a training recording that is left out, for most of them.

    It is large where the sensor sat differently in each recording, as a collar does.
    """
    references, owners = references[owners >= 0], owners[owners >= 0]
    gains = []
    for owner in np.unique(owners) if len(set(owners.tolist())) > 1 else ():
        own, others = references[owners == owner], references[owners != owner]
        fits = _log_densities(own, others).mean(axis=0)
        gains.append(fits[1:].max() - fits[0] - _PRIOR * BLOCK_SECONDS / seconds[owner])
    return max(0, float(np.quantile(gains, _MOST_RECORDINGS, method="higher"))) if gains else 0


def _log_densities(descriptors: Array, references: Array) -> Array:
    """``(descriptors, patterns of signs)``, by a Gaussian kernel at each reference."""
    signs = np.hstack([_SIGNS, _AXIAL_SIGNS, np.ones_like(_SIGNS)])
    tried = (descriptors[:, None] * signs).reshape(-1, signs.shape[1])
    # With these two columns more, one product gives -|a - b|^2 / 2.
    first, second = (
        np.column_stack([each, *[np.ones(len(each), "f4"), -np.square(each).sum(1) / 2][::step]])
        for each, step in ((tried, 1), (references, -1))
    )
    kernels = np.maximum(first @ second.T, np.float32(-30))  # denormal numbers are slow
    means = np.exp(kernels, out=kernels) @ np.full(len(references), 1 / len(references), "f4")
    return np.log(means + _FLOOR).reshape(len(descriptors), len(signs))


def _devices(
    layout: Layout, steady: Sequence[str]
) -> list[tuple[str, Array, tuple[Array, ...], tuple[Array, ...]]]:
    """Each accelerometer's name and columns, and its device's polar and axial vectors.

    The vectors of one device have the same name apart from the kind. Without names, three
    channels after an accelerometer's are its gyroscope.
    """
    sensors = {name: c for name, c in sensors_of(layout).items() if len(c) == 3}
    if not layout.named:
        names = list(sensors)
        if not names or names[0] not in steady or len(names) > 2:
            return []
        polar = tuple(sensors[name] for name in names if name in steady)
        axial = tuple(sensors[name] for name in names if name not in steady)
        return [(names[0], sensors[names[0]], polar, axial)]
    sensors.pop(LONE_CHANNELS, None)
    members: dict[str, list[tuple[str, str]]] = {}
    for name in sensors:
        kind = next((kind for kind, pattern in _KINDS.items() if pattern.search(name)), "")
        owner = _KINDS[kind].sub("", name).strip("_") if kind else name
        members.setdefault(owner, []).append((kind, name))
    devices = []
    for some in members.values():
        found = [name for kind, name in some if name in steady and kind in ("acceleration", "")]
        polar = tuple(sensors[name] for kind, name in some if kind != "rotation")
        axial = tuple(sensors[name] for kind, name in some if kind == "rotation")
        devices += [(name, sensors[name], polar, axial) for name in found[:1]]
    return devices


def _described(blocks: Array) -> tuple[Array, Array]:
    """``(blocks, rows, 3)`` in g to descriptors in kernel widths, and which blocks move."""
    means = blocks.mean(axis=1)
    centred = blocks - means[:, None]
    products = centred.swapaxes(1, 2) @ centred / blocks.shape[1]
    variances = products[:, [0, 1, 2], [0, 1, 2]]
    total = variances.sum(axis=1, keepdims=True)
    correlations = products[:, [1, 0, 0], [2, 2, 1]] / (total + _STILL**2)
    descriptors = np.c_[means, correlations, np.log(np.sqrt(variances) + _STILL)] / _WIDTHS
    return descriptors.astype(np.float32), total[:, 0] > _STILL**2
