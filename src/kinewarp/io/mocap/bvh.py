"""Biovision's BVH: a hierarchy of joints, then a row of offsets and angles for each frame."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import split_owners
from kinewarp.io.bodies import choose_bodies
from kinewarp.io.limits import DEEPEST, MOST_JOINTS, check_count, check_expansion
from kinewarp.io.mocap.hierarchy import name_joints
from kinewarp.io.mocap.kinematic_tree import Link, Value, forward_kinematics
from kinewarp.io.number_rows import (
    claimed_frames,
    count_notes,
    is_blank,
    numbers,
    wrong_width,
)
from kinewarp.io.options import ReadOptions
from kinewarp.io.points import points_recording
from kinewarp.io.text import read_text

# A keyword and its words, up to a brace or the next keyword on the same line; or a brace.
_STATEMENT = re.compile(
    r"[{}]|(?<![^\s{}])(root|joint|end\s+site|offset|channels)\b"
    r"((?:\s*+(?!(?:offset|channels)\s+[-+.\d])[^\s{}]++)*+)",
    re.IGNORECASE,
)
_CHANNEL = re.compile(r"[xyz](position|rotation|scale)")
_HEADING = re.compile(r"\s*(motion\s*$|frames\s*:?|frame\s*time\s*:?)(.*)", re.IGNORECASE)
_LONGEST_LINE = 2_000  # characters of a hierarchy's line that are read, which bounds the time


@dataclass
class _Joint:
    name: str
    """Empty for an end site."""
    parent: int
    root: int
    offset: list[float] = field(default_factory=lambda: [0.0] * 3)
    columns: dict[str, int] = field(default_factory=dict)


def read_bvh(path: Path, read_options: ReadOptions) -> list[Recording]:
    """Read joint positions by forward kinematics, under canonical names."""
    lines = read_text(path).splitlines()
    joints, width, start = _hierarchy(lines, path)
    claim, fps, start = _timing(lines, start, path)
    table, cut_off = _motion(lines, start, width, claim, path)
    del lines
    check_expansion(path, 24 * len(table) * len(joints))

    sizes = Counter(joint.root for joint in joints)
    roots = [joints[root].name for root in sizes]
    # Each root is a body, but one with far fewer joints than the largest is a prop.
    shares = [size * (2 * size >= max(sizes.values())) for size in sizes.values()]
    indices, notes = choose_bodies(roots, shares, read_options.body, path)
    owners = [split_owners([roots[index]])[0][0] for index in indices]
    if len(set(filter(None, owners))) < len(indices):
        owners = [str(index + 1) for index in indices]
    tracks, names = [], list[str]()
    for owner, root in zip(owners, (list(sizes)[index] for index in indices), strict=True):
        points, own, aside = _body(joints[root : root + sizes[root]], root, table)
        notes += [f"set aside, as not part of the body: {some_of(aside)}"] * bool(aside)
        tracks.append(points)
        names += [f"{owner}/" * (len(indices) > 1) + name for name in own]
    points = np.concatenate(tracks, axis=1) if len(tracks) > 1 else tracks[0]
    notes += count_notes(claim, len(table), cut_off=cut_off)
    return [points_recording(points, names, path, read_options, fps=fps, notes=notes)]


def _body(joints: list[_Joint], root: int, table: Array) -> tuple[Array, list[str], list[str]]:
    """One root's ``(frames, joints, 3)``, their names, and the nodes that are not of the body."""
    parents = [max(joint.parent - root, -1) for joint in joints]
    names = name_joints([joint.name for joint in joints], parents)
    kept = [index for index, name in enumerate(names) if name]
    aside = [j.name for j, name in zip(joints, names, strict=True) if j.name and not name]
    points = forward_kinematics(_links(joints, parents, table), len(table))
    if len(kept) < len(names):
        points = points.take(kept, axis=1)
    return points, [names[index] for index in kept], aside


def _hierarchy(lines: list[str], path: Path) -> tuple[list[_Joint], int, int]:
    """The joints, the values in a row, and the line at which the motion's heading starts."""
    joints: list[_Joint] = []
    open_joints: list[int] = []
    width = 0
    for index, line in enumerate(lines):
        line = line[:_LONGEST_LINE].strip()
        if line == "{" or is_blank(line):
            continue
        if joints and line[0] in "MmFf" and _HEADING.match(line):
            if open_joints or not width:
                raise _damaged(path, index, "ends a hierarchy that is not complete")
            return joints, width, index
        for match in _STATEMENT.finditer(line):
            word, rest = (match[1] or match[0]).lower(), (match[2] or "").strip()
            if word == "root" and not open_joints and not match.start():
                open_joints.append(len(joints))
                joints.append(_Joint(rest or "root", -1, len(joints)))
            elif word == "{" or not joints:
                continue
            elif not open_joints or word == "root":
                raise _damaged(path, index, "does not fit the braces before it")
            elif word == "}":
                if open_joints.pop() == len(joints) - 1 and _adds_nothing(joints[-1]):
                    joints.pop()
            elif word == "offset":
                offset = numbers(_cells(rest), path, index + 1)
                if len(offset) != 3:
                    raise wrong_width(path, index + 1, len(offset), 3)
                joints[open_joints[-1]].offset = offset.tolist()
            elif word == "channels":
                count, *channels = _cells(rest.lower()) or [""]
                if count != str(len(set(channels))) or not all(map(_CHANNEL.fullmatch, channels)):
                    raise _damaged(path, index, "is not a count and that many channels")
                joints[open_joints[-1]].columns = {c: width + i for i, c in enumerate(channels)}
                width += len(channels)
            else:
                name = (rest or "joint") if word == "joint" else ""
                joints.append(_Joint(name, open_joints[-1], open_joints[0]))
                open_joints.append(len(joints) - 1)
                check_count(path, len(open_joints), DEEPEST, "levels of joints")
            check_count(path, len(joints), MOST_JOINTS, "joints")
    lacks = "MOTION section" if joints else "HIERARCHY with a ROOT"
    raise KinewarpError(f"{path}: has no {lacks}. Export it again as BVH, with its motion.")


def _adds_nothing(joint: _Joint) -> bool:
    """Whether a joint is an end site that lies on its parent."""
    return not (joint.name or joint.columns or any(joint.offset))


def _damaged(path: Path, index: int, cause: str) -> KinewarpError:
    return KinewarpError(f"{path}: line {index + 1} {cause}. Correct it, or export it again.")


def _cells(line: str) -> list[str]:
    """A comma between digits is a decimal comma, unless the line shows that it is a separator."""
    cells = line.replace(";", " ").split()
    if "," in line and ("." in line or any(cell.count(",") > 1 for cell in cells)):
        return line.replace(",", " ").split()
    return cells


def _timing(lines: list[str], start: int, path: Path) -> tuple[float, float | None, int]:
    """The frames that the heading claims, the rate, and the first line after the heading."""
    claim, fps = np.nan, None
    while start < len(lines) and (
        (match := _HEADING.match(lines[start])) or is_blank(lines[start])
    ):
        start += 1
        if match and "time" in match[1].lower():
            fps = _rate(numbers([match[2]], path, start).item())
        elif match and "frames" in match[1].lower():
            claim = claimed_frames(match[2], path)
    return claim, fps, start


def _rate(seconds: float) -> float | None:
    """A frame time of 0.008333 is 120 fps, written with few digits."""
    if not 1e-9 < seconds < 1e9:
        return None
    decimals = len(np.format_float_positional(seconds).partition(".")[2])
    whole = max(round(1 / seconds), 1)
    rounded = decimals > 3 and abs(1 / whole - seconds) < 10.0**-decimals
    return whole if rounded else float(f"{1 / seconds:.6g}")


def _motion(
    lines: list[str], start: int, width: int, claim: float, path: Path
) -> tuple[Array, bool]:
    """The rows, and whether a last one was cut off."""
    filled = [index for index in range(start, len(lines)) if not is_blank(lines[index])]
    cut_off = bool(filled) and len(_cells(lines[filled[-1]])) < width
    with suppress(ValueError):
        if whole := [lines[index] for index in filled[: len(filled) - cut_off]]:
            table = np.loadtxt(whole, comments=None, ndmin=2)
            if table.shape[1] == width:
                return table, cut_off
    rows = [numbers(_cells(lines[index]), path, index + 1) for index in filled[:-1]]
    last = _cells(lines[filled[-1]]) if filled else []
    wrapped = len(filled) > claim and sum(map(len, rows)) + len(last) == claim * width
    if filled and (wrapped or not cut_off):
        rows.append(numbers(last, path, filled[-1] + 1))
    for index, row in zip(filled, () if wrapped else rows, strict=False):
        if len(row) != width:
            raise wrong_width(path, index + 1, len(row), width)
    return np.concatenate(rows or [np.empty(0)]).reshape(-1, width), cut_off and not wrapped


def _links(joints: list[_Joint], parents: list[int], table: Array) -> list[Link]:
    """Position channels take the offset's place, and rotations apply in the order written."""
    adds = _positions_add_to_offsets(joints, table)
    columns, radians = table.T, np.radians(table.T, order="C")
    links = []
    for joint, parent in zip(joints, parents, strict=True):
        offset: list[Value] = list(joint.offset)
        turns: list[tuple[int, Value]] = []
        for channel, column in joint.columns.items():
            axis = "xyz".index(channel[0])
            if channel.endswith("position"):
                offset[axis] = columns[column] + (joint.offset[axis] if adds else 0)
            elif channel.endswith("rotation"):
                turns.append((axis, radians[column]))
        links.append(Link(parent, offset, turns))
    return links


def _positions_add_to_offsets(joints: list[_Joint], table: Array) -> bool:
    """A few writers give each joint its shift from the offset, which is then near zero."""
    nearer_zero = [
        abs(value) < abs(value - offset)
        for joint in joints[1:]
        for axis, offset in zip("xyz", joint.offset, strict=True)
        if offset and len(table) and f"{axis}position" in joint.columns
        for value in [table[0, joint.columns[f"{axis}position"]].item()]
    ]
    return len(nearer_zero) > 3 and sum(nearer_zero) > 0.75 * len(nearer_zero)
