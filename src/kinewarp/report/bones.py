"""Which joints to connect in a stick figure."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.io.rigs import HAND

_TRUNK = "hip_center spine chest shoulder_center lower_neck neck head nose"
_ARM = "clavicle shoulder elbow wrist hand_base hand hand_tip"
_LEG = "hip knee ankle foot toe"
_TAIL = re.compile(r"tail_?(base|\d+|mid|middle|tip|end)")


def find_bones(frames: Array, layout: Layout) -> list[tuple[int, int]]:
    """Anatomy where the names are known; elsewhere, joints that stay at a short, steady distance.

    ``frames`` is ``(frames, joints, dimensions)``.
    """
    places = {joint: place for place, joint in enumerate(layout.joints)}
    bones = set()
    for chain in _chains(places):
        present = [places[joint] for joint in chain if joint in places]
        bones |= {(min(pair), max(pair)) for pair in pairwise(present)}

    sample = frames[:: len(frames) // 50 + 1]
    distances = np.array([np.linalg.norm(frame[:, None] - frame, axis=2) for frame in sample])
    lengths = np.ma.masked_invalid(distances)
    costs = np.triu(1 + (lengths.mean(axis=0) + 3 * lengths.std(axis=0)).filled(1e30), 1)
    for bone in bones:
        costs[bone] = 0.5
    first, second = minimum_spanning_tree(costs).nonzero()
    return sorted(bones | set(zip(first.tolist(), second.tolist(), strict=True)))


def _chains(joints: Collection[str]) -> Iterator[list[str]]:
    """Runs of joints to connect in turn, passing over those that a rig lacks."""

    def first(*choices: str) -> list[str]:
        return [joint for joint in choices if joint in joints][:1]

    def of(side: str, parts: str) -> list[str]:
        return [f"{side}{part}" for part in parts.split()]

    upper = first("shoulder_center", "neck", "chest")
    if not upper and "left_clavicle" in joints:
        upper = first("spine")
    limbed = bool(first("left_shoulder", "right_shoulder", "left_hip", "right_hip"))
    if limbed:
        yield _TRUNK.split()
        yield [*first("head", "nose"), "head_top"]
    else:  # an animal: a fly's thorax is its chest, and its abdomen its spine
        yield ["snout", *_TRUNK.split()[::-1], *_tail(joints)]
    if not upper:
        yield ["left_shoulder", "right_shoulder"]
    if "hip_center" not in joints:
        yield ["left_hip", "right_hip"]
    yield ["left_mouth", "right_mouth"]
    for side in ("left_", "right_"):
        yield upper * limbed + of(side, _ARM)
        yield ["hip_center"] * limbed + of(side, _LEG)
        if not upper or "hip_center" not in joints:
            yield of(side, "shoulder hip")
        if f"{side}ankle" in joints:
            yield of(side, "ankle heel") + first(*of(side, "foot toe"))
            yield first(*of(side, "toe foot")) + of(side, "small_toe")
        yield first("nose", "head") + of(side, "eye_inner eye eye_outer ear")
        for finger in of(side, "thumb index pinky"):
            yield [f"{side}wrist", finger]
    for side in ("left_", "right_", ""):
        base = first(*of(side, "hand_base wrist"))
        for start in range(1, len(HAND), 4):
            yield base + of(side, " ".join(HAND[start : start + 4]))
        yield of(side, " ".join(HAND[5::4]))


def _tail(joints: Collection[str]) -> list[str]:
    ranks = {"base": -1, "mid": 500, "middle": 500, "tip": 999, "end": 999}
    found = {joint: match[1] for joint in joints if (match := _TAIL.fullmatch(joint))}
    return sorted(found, key=lambda joint: ranks.get(found[joint]) or int(found[joint]))
