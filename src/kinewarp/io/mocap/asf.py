"""Acclaim's ASF: the skeleton that AMC files move."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.io.limits import DEEPEST, MOST_JOINTS, check_count
from kinewarp.io.number_rows import numbers, wrong_width
from kinewarp.io.text import read_text


@dataclass
class Bone:
    """A bone, which starts at its parent's end, with its direction and axes in the rest pose."""

    parent: str | None = None
    position: list[float] = field(default_factory=lambda: [0.0] * 3)
    direction: list[float] = field(default_factory=lambda: [0.0] * 3)
    length: float = 0.0
    angles: list[float] = field(default_factory=lambda: [0.0] * 3)
    order: str = "xyz"
    freedoms: list[str] = field(default_factory=list)
    """What each of its values in a frame is: tx to rz, or l for its length."""

    @property
    def axes(self) -> list[tuple[int, float]]:
        """The turns about fixed axes that give the bone's own."""
        return [(axis, self.angles[axis]) for axis in map("xyz".index, self.order)]


@dataclass
class Skeleton:
    """The bones of an ASF file, and its units."""

    bones: dict[str, Bone]
    """The root first, and parents before their children."""
    scale: float = 1.0
    radians: float = np.pi / 180
    """In one unit of its angles."""


def words_on(text: str) -> Iterator[list[str]]:
    """Each line's words in lower case. Commas are space, unless they are the decimal mark."""
    text = re.sub(r"#[^\r\n]*", "", text.lower())
    if "," in text:
        decimal = len(re.findall(r"\d,\d", text[:100_000])) > text.count(".", 0, 100_000)
        text = text.replace(",", "." if decimal else " ")
    return map(str.split, text.replace("(", " ").replace(")", " ").splitlines())


def read_asf(path: Path) -> Skeleton:
    """Parse a skeleton, and check that its bones form one tree."""
    bone = Bone(freedoms=["tx", "ty", "tz", "rx", "ry", "rz"])
    skeleton = Skeleton({"root": bone})
    defined: dict[str, Bone] = {}
    children: dict[str, list[str]] = {}
    section = ""
    for line, words in enumerate(words_on(read_text(path)), 1):
        key, *rest = words or [""]
        if key.startswith(":"):
            section, bone = key, skeleton.bones["root"]
        elif section == ":units" and key == "length":
            skeleton.scale = _numbers(rest, 1, path, line)[0]
        elif section == ":units" and key == "angle" and "".join(rest).startswith("rad"):
            skeleton.radians = 1
        elif section == ":bonedata" and key == "begin":
            bone = Bone()
        elif section == ":bonedata" and key == "name" and rest:
            defined[rest[0]] = bone
            check_count(path, len(defined), MOST_JOINTS, "bones")
        elif section in (":root", ":bonedata"):
            _describe(bone, key, rest, path, line)
        elif section == ":hierarchy" and rest:
            children.setdefault(key, []).extend(rest)
    _connect(skeleton, defined, children, path)
    return skeleton


def _describe(bone: Bone, key: str, words: list[str], path: Path, line: int) -> None:
    if key == "direction":
        bone.direction = _numbers(words, 3, path, line)
    elif key == "position":
        bone.position = _numbers(words, 3, path, line)
    elif key == "orientation":
        bone.angles = _numbers(words, 3, path, line)
    elif key == "length":
        bone.length = _numbers(words, 1, path, line)[0]
    elif key == "axis" and words and sorted(words[-1]) == list("xyz"):
        bone.order = words[-1]
        bone.angles = _numbers(words[:-1], 3, path, line) if words[:-1] else bone.angles
    elif key in ("dof", "order") and all(re.fullmatch("[tr][xyz]|l", word) for word in words):
        bone.freedoms = words
    elif key in ("axis", "dof", "order"):
        raise KinewarpError(f"{path}: line {line} is not a valid {key}. Correct it.")


def _numbers(words: list[str], count: int, path: Path, line: int) -> list[float]:
    if len(words) != count:
        raise wrong_width(path, line, len(words), count)
    return numbers(words, path, line).tolist()


def _connect(
    skeleton: Skeleton, defined: dict[str, Bone], children: dict[str, list[str]], path: Path
) -> None:
    waiting = [(child, "root", 1) for child in children.get("root", [])[::-1]]
    while waiting:
        name, parent, depth = waiting.pop()
        if name in skeleton.bones or name not in defined or defined[name].parent:
            raise KinewarpError(
                f"{path}: its hierarchy has {name[:30]!r} twice, or without bone data. Correct it."
            )
        check_count(path, depth, DEEPEST, "levels of bones")
        skeleton.bones[name] = defined[name]
        defined[name].parent = parent
        waiting += [(child, name, depth + 1) for child in children.get(name, [])[::-1]]
    loose = [name for name in defined if name not in skeleton.bones]
    if loose or not defined or skeleton.bones["root"].parent:
        raise KinewarpError(
            f"{path}: its hierarchy does not join {some_of(loose) or 'any bone'} to the root. "
            "Export it again as ASF."
        )
