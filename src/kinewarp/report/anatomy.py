"""How to draw one body: its kind, its bones, and which points are its head, trunk and tail."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import body_part, is_body_part
from kinewarp.features.arena import arena_points

_MESH_POINTS = 60  # so many numbered points with one name are a surface: a face has 68 or more
_POSES = 50  # frames that the distances between points are measured on

_TRUNK = "hip_center spine chest shoulder_center lower_neck neck head nose"
_ARM = "clavicle shoulder elbow wrist hand_base hand hand_tip"
_LEG = "hip knee ankle foot toe"
_KNUCKLES = ("cmc", "mcp", "pip", "ip", "dip", "tip")
_FINGERS = ("thumb", "index", "index_finger", "middle", "middle_finger", "ring", "ring_finger")
_HEADS = ("snout|nose|beak|muzzle", "head", "mouth|eye")  # the foremost first
_ANIMAL = re.compile("tail|snout|paw|wing|beak|hoof|haunch|whisker")
_LIMB = re.compile("leg|knee|hock|hoof|foot|toe|ankle|elbow|wrist|hand|wing|antenna|fin(?![a-z])")
_ANATOMY = re.compile(
    "|".join([_ANIMAL.pattern, _LIMB.pattern, *_HEADS, "thumb|index|pinky|_[mpd][ci]p|body|lip"])
)
_SURROUNDINGS = re.compile("corner|arena|maze|wall|cage|^[tb][lr]$")
_TAIL_BASE = re.compile("base|root|start|proximal|tail$")


def describe_body(frames: Array, joints: Sequence[str]) -> dict[str, Any]:
    """The viewer's description of a body, from ``(frames, joints, dimensions)`` with NaN gaps.

    ``kind`` is person, hand, animal or points, and ``size`` is the body's usual length. All other
    entries hold indices into ``joints``.
    """
    mesh = mesh_points(joints)
    distances, kind = _distances(frames, mesh)[0], _kind(joints)
    boxes = np.fmax.reduce(frames, axis=1) - np.fmin.reduce(frames, axis=1)
    lengths = np.linalg.norm(boxes, axis=1)
    usual = np.quantile(lengths[lengths > 0], 0.8) if (lengths > 0).any() else 0
    body: dict[str, Any] = {
        "kind": kind,
        "size": float(max(usual, np.nan_to_num(distances).max())),  # few frames may be whole
        "bones": find_bones(frames, joints),
        "mesh": mesh,
        "head": joints.index("head") if "head" in joints else None,
    }
    if kind == "animal":
        solid = [index for index in range(len(joints)) if index not in mesh]
        body |= _animal_parts({index: joints[index] for index in solid}, distances)
    return body


def surroundings(frames: Array, names: Sequence[str]) -> Array:
    """Which of ``(frames, points, dimensions)`` are the surroundings, and no part of a body.

    These are the points that stay still while the others travel, unless their names are those of
    body parts. A name such as ``corner`` is enough, since an animal may not travel at all.
    """
    counts, mesh = Counter(names), set(mesh_points(names))
    is_of_body = [
        counts[name] > 1 or point in mesh or is_body_part(name) or bool(_ANATOMY.search(name))
        for point, name in enumerate(names)
    ]
    is_named = np.array([bool(_SURROUNDINGS.search(name)) for name in names])
    is_seen = np.isfinite(frames).all(axis=2).any(axis=0)
    found = (arena_points(frames) | is_named) & is_seen & ~np.array(is_of_body)
    return found & ~found.all()


def mesh_points(joints: Sequence[str]) -> list[int]:
    """The indices of dense numbered landmarks, such as a face's, which get no bones."""
    stems = [joint.rstrip("0123456789") for joint in joints]
    counts = Counter(stems)
    return [index for index, stem in enumerate(stems) if counts[stem] >= _MESH_POINTS]


def find_bones(frames: Array, joints: Sequence[str]) -> list[tuple[int, int]]:
    """The pairs of joints to connect, from ``(frames, joints, dimensions)`` with NaN gaps.

    Known names are connected by anatomy. A minimum spanning tree adds the other joints, and
    prefers short distances that vary little.
    """
    mesh = mesh_points(joints)
    indices = {joint: index for index, joint in enumerate(joints)}
    bones = set()
    for chain in _chains(indices):
        present = [indices[joint] for joint in chain if joint in indices]
        bones |= {(min(pair), max(pair)) for pair in pairwise(present)}
    lengths, spreads = _distances(frames, mesh)
    # An animal's flank points hang on its spine, not on each other.
    is_flank = np.array([body_part(joint) != joint and not _LIMB.search(joint) for joint in joints])
    costs = (lengths + 3 * spreads) * np.where(np.outer(is_flank, is_flank), 3, 1)
    costs = np.triu(np.nan_to_num(1 + costs), 1)  # 0 is no edge
    for bone in bones:
        costs[bone] = 0.5
    first, second = minimum_spanning_tree(costs).nonzero()
    return sorted(bones | set(zip(first.tolist(), second.tolist(), strict=True)))


def _distances(frames: Array, mesh: Sequence[int]) -> tuple[Array, Array]:
    """The mean and standard deviation of each pair's distance; NaN if never seen together."""
    solid = np.delete(np.arange(frames.shape[1]), list(mesh))
    poses = frames[:, solid]
    poses = poses[np.isfinite(poses).all(axis=2).sum(axis=1) > 1]
    poses = poses[:: len(poses) // max(_POSES, 20_000 // (len(solid) ** 2 + 1)) + 1]
    means, spreads = np.full((2, frames.shape[1], frames.shape[1]), np.nan)
    if len(poses):
        lengths = np.ma.masked_invalid(np.linalg.norm(poses[:, :, None] - poses[:, None], axis=3))
        means[np.ix_(solid, solid)] = lengths.mean(axis=0).filled(np.nan)
        spreads[np.ix_(solid, solid)] = lengths.std(axis=0).filled(np.nan)
    return means, spreads


def _kind(joints: Sequence[str]) -> str:
    parts = set(map(body_part, joints))
    if len(joints) < 2:
        return "points"
    if any(map(_ANIMAL.search, joints)):
        return "animal"
    if parts & {"elbow", "knee"} or ("head" in parts and parts & {"hand", "wrist"}):
        return "person"
    if sum(part.startswith((*_FINGERS, "pinky")) for part in parts) >= 5:
        return "hand"
    return "animal" if any(re.search(_HEADS[0] + "|head", joint) for joint in joints) else "points"


def _animal_parts(joints: dict[int, str], distances: Array) -> dict[str, Any]:
    """The foremost point, the head's points, the trunk from the front, the tail and the ears."""
    distances = np.nan_to_num(distances)
    tail = [index for index, name in joints.items() if "tail" in name]
    rest = [index for index in joints if index not in tail] or list(joints)
    named = [index for pattern in _HEADS for index in rest if re.search(pattern, joints[index])]
    head, *others = named or [max(rest, key=lambda index: distances[index, tail].sum())]
    tail.sort(key=lambda index: distances[head, index])
    trunk = [index for index in rest if not _LIMB.search(joints[index])] or [head]
    if tail and (len(trunk) < 2 or _TAIL_BASE.search(joints[tail[0]])):
        trunk.append(tail[0])
    elif tail:
        tail.insert(0, min(trunk, key=lambda index: distances[tail[0], index]))
    trunk.sort(key=lambda index: distances[head, index])
    return {
        "head": head,
        "face": [head, *others],
        "trunk": trunk,
        "tail": tail,
        "ears": [index for index in trunk if body_part(joints[index]).startswith("ear")],
        "length": float(distances[head, trunk[-1]]),
    }


def _chains(joints: Collection[str]) -> Iterator[list[str]]:
    """Runs of joints to connect in turn. Those that a rig lacks are passed over."""

    def first(*choices: str) -> list[str]:
        return [joint for joint in choices if joint in joints][:1]

    def of(side: str, parts: str) -> list[str]:
        return [f"{side}{part}" for part in parts.split()]

    if any(map(_ANIMAL.search, joints)):
        return  # animals' names vary too much, and their distances tell more
    upper = first("shoulder_center", "neck", "chest")
    if not upper and "left_clavicle" in joints:
        upper = first("spine")
    yield _TRUNK.split()
    yield [*first("head", "nose"), "head_top"]
    if not upper:
        yield ["left_shoulder", "right_shoulder"]
    if "hip_center" not in joints:
        yield ["left_hip", "right_hip"]
    yield ["left_mouth", "right_mouth"]
    for side in ("left_", "right_"):
        yield upper + of(side, _ARM)
        yield ["hip_center", *of(side, _LEG)]
        if not upper or "hip_center" not in joints:
            yield of(side, "shoulder hip")
        if f"{side}ankle" in joints:
            yield of(side, "ankle heel") + first(*of(side, "foot toe"))
            yield first(*of(side, "toe foot")) + of(side, "small_toe")
        yield first("nose", "head") + of(side, "eye_inner eye eye_outer ear")
        for finger in of(side, "thumb index pinky"):
            yield [f"{side}wrist", finger]
    for side in ("left_", "right_", ""):
        fingers = [f"{side}{finger}_" for finger in (*_FINGERS, "pinky")]
        for finger in fingers:
            yield first(*of(side, "hand_base wrist palm")) + [finger + k for k in _KNUCKLES]
        yield [f"{finger}mcp" for finger in fingers[1:]]
