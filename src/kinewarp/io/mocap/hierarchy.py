"""Which joint of the body each node of an animation rig is, inferred from the tree's structure.

Rigs name a node after the bone that starts there, and disagree on the bones: ``LeftShoulder`` is
the clavicle in one and the shoulder in the next. They do agree on hands, feet and the head, so
each limb is counted back from its end.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from kinewarp.core.vocabulary import joint_name, sides_of, split_owners, words_of
from kinewarp.io.rigs import HAND

_LIMBS = {
    "hand|wrist": ("wrist", "elbow", "shoulder", "clavicle"),
    "foot|ankle": ("ankle", "knee", "hip"),
}
# For a limb whose last node is a bare end site.
_BEFORE_THE_END = {
    "hand|wrist": "fore_?arm|low(er)?_?arm|elbow",
    "foot|ankle": "shin|calf|knee|leg",
}
_HELPER = re.compile(r"twist|roll|share|dummy|_0_?0_?\d$")
_FINGERS = ("thumb", "index", "mid", "ring", "pink|little|small")
_PALM = re.compile("in_?hand|carp|palm")


class _Tree:
    """Parents come before their children. ``given`` collects the canonical names."""

    def __init__(self, names: Sequence[str], parents: Sequence[int]) -> None:
        self.names = [name for _, name in split_owners(names)]
        self.texts = ["_".join(words_of(name)) for name in self.names]
        self.sides = sides_of(self.names)
        self.above: list[list[int]] = []
        self.below: list[list[int]] = [[] for _ in names]
        for node, parent in enumerate(parents):
            self.above.append([parent, *self.above[parent]] if parent >= 0 else [])
            for ancestor in self.above[node]:
                self.below[ancestor].append(node)
            if parent >= 0 and not names[node]:
                self.sides[node] = self.sides[parent]
        self.given: dict[int, str] = {}

    def matching(self, pattern: str, nodes: Sequence[int]) -> list[int]:
        """The nodes whose names match a pattern."""
        search = re.compile(pattern).search
        return [node for node in nodes if search(self.texts[node])]

    def longest_from(self, start: int, avoiding: str = "^-") -> list[int]:
        """The nodes from ``start`` to the deepest one below it."""
        avoided = set(self.matching(avoiding, self.below[start]))
        ends = [n for n in self.below[start] if avoided.isdisjoint([n, *self.above[n]])]
        end = max(ends, key=lambda node: len(self.above[node]), default=start)
        return [*self.above[end][::-1], end][len(self.above[start]) :]

    def fork(self, nodes: Sequence[int]) -> int | None:
        """The lowest common ancestor of ``nodes``."""
        shared = (up for up in self.above[nodes[0]] if all(up in self.above[n] for n in nodes))
        return next(shared, None)

    def give(self, nodes: Sequence[int], parts: Sequence[str], side: str = "") -> None:
        """Assign canonical names to some nodes."""
        for node, part in zip(nodes, parts, strict=False):
            self.given.setdefault(node, f"{side}_{part}" if side else part)


def name_joints(names: Sequence[str], parents: Sequence[int]) -> list[str]:
    """A distinct name for each node, canonical where it is known; empty if it is not of the body.

    An end site has an empty name. A parent is an earlier node, or -1.

    >>> name_joints(["Hips", "LeftUpLeg", "LeftLeg", "LeftFoot", ""], [-1, 0, 1, 2, 3])
    ['hip_center', 'left_hip', 'left_knee', 'left_ankle', 'left_foot']
    """
    return list(_name_joints(tuple(names), tuple(parents)))


@lru_cache(maxsize=64)
def _name_joints(names: tuple[str, ...], parents: tuple[int, ...]) -> list[str]:
    tree = _Tree(names, parents)
    arms, legs = ([_name_limb(tree, end, side) for side in ("left", "right")] for end in _LIMBS)
    hips = _name_trunk(tree, *([top for top in tops if top is not None] for tops in (arms, legs)))
    body = range(len(names)) if hips is None else {hips, *tree.below[hips]}
    taken = {name.replace("_", "") for name in tree.given.values()}
    result: list[str] = []
    for node, parent in enumerate(parents):
        name = tree.given.get(node, "")
        if not name and node in body:
            own = tree.names[node] or f"{result[parent] if result else ''}_end"
            name = stem = joint_name(words_of(own)) or "joint"
            number = 1
            while name.replace("_", "") in taken:
                number += 1
                name = f"{stem}_{number}"
            taken.add(name.replace("_", ""))
        result.append(name)
    return result


def _name_limb(tree: _Tree, end: str, side: str) -> int | None:
    """Name one arm or leg, and return its highest node. Four legs are left as they are."""
    mine = [node for node, each in enumerate(tree.sides) if each == side]
    ends = set(tree.matching(end, mine))
    if not ends:
        lower = tree.matching(_BEFORE_THE_END[end], mine)
        ends = {n for n in mine if not tree.names[n] and tree.above[n][0] in lower}
    chains = [
        [node, *(up for up in tree.above[node] if tree.sides[up] == side)]
        for node in sorted(ends)
        if ends.isdisjoint(tree.above[node])
    ]
    chains = [[node for node in chain if not _HELPER.search(tree.texts[node])] for chain in chains]
    chains = [chain for chain in chains if len(chain) >= 3]
    if len({chain[-1] for chain in chains}) != 1:
        return None
    chain = max(chains, key=lambda chain: len(tree.below[chain[0]]))
    tree.give(chain, _LIMBS[end], side)
    if "hand" in end:
        _name_hand(tree, chain[0], side)
    else:
        tree.give(tree.longest_from(chain[0], "heel")[1:], ("foot", "toe"), side)
    return chain[-1]


def _name_hand(tree: _Tree, wrist: int, side: str) -> None:
    fingers = []
    for number, pattern in enumerate(_FINGERS):
        nodes = tree.matching(pattern, tree.below[wrist])
        nodes = [node for node in nodes if not (number and _PALM.search(tree.texts[node]))]
        if nodes and len(chain := tree.longest_from(nodes[0])) >= 3:
            fingers.append((chain, HAND[1 + 4 * number :][:4]))
    if len(fingers) > 1:
        for chain, parts in fingers:
            tree.give(chain, parts, side)
        return
    beyond = tree.longest_from(wrist, "thumb")[1:]
    if beyond and "hand" not in tree.texts[wrist] and "hand" in tree.texts[beyond[0]]:
        tree.give(beyond[:1], ["hand"], side)
    tree.give(beyond[-1:], ["hand_tip"], side)


def _name_trunk(tree: _Tree, arms: list[int], legs: list[int]) -> int | None:
    """Name the joints from the hips to the head, and return the hips."""
    fork = tree.fork(arms + legs) if arms + legs else None
    if fork is None:
        return None
    hips = next(iter(tree.matching("hip|pelvis", [fork, *tree.above[fork]])), None)
    if hips is None and not legs:
        return None
    hips = fork if hips is None else hips
    tree.give([hips], ["hip_center"])
    central = [node for node in tree.below[hips] if not tree.sides[node]]
    heads = tree.matching("head", central)[:1]
    top = heads[0] if heads else tree.fork(arms) if arms else None
    if top not in central or top is None:
        return hips
    path = [node for node in central if node in tree.above[top] or (node == top and not heads)]
    necks = tree.matching("neck", path)
    back = path[: path.index(necks[0])] if necks else path
    tree.give(heads, ["head"])
    tree.give(necks[:1], ["neck"])
    if heads:
        tips = [node for node in tree.below[top] if tree.above[node][0] == top]
        tree.give(tree.matching("^$|end|top|nub", tips), ["head_top"])
    tree.give(back[(len(back) - 1) // 2 :], ["spine"])
    tree.give(back[-1:], ["chest"])
    tree.give(back, [f"spine_{number + 1}" for number in range(len(back))])
    return hips
