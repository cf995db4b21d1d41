"""Acclaim's AMC motion, which moves the ASF skeleton beside it."""

import re
from array import array
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.io.image_folder import in_number_order
from kinewarp.io.limits import check_expansion
from kinewarp.io.mocap.asf import Skeleton, read_asf, words_on
from kinewarp.io.mocap.hierarchy import name_joints
from kinewarp.io.mocap.kinematic_tree import Link, Value, forward_kinematics
from kinewarp.io.number_rows import count_notes, numbers, wrong_width
from kinewarp.io.numbering import frame_indices, with_gaps
from kinewarp.io.options import ReadOptions
from kinewarp.io.points import points_recording
from kinewarp.io.text import read_text

_USUAL_FPS = 120  # that of CMU's and HDM05's files
_VICON_SCALE = 0.45
"""Vicon's exporter, and so CMU's and HDM05's files, write inches times this."""

_VICON_LIMB = {
    "hipjoint": "hip",
    "femur": "knee",
    "tibia": "ankle",
    "foot": "foot",
    "toes": "toe",
    "clavicle": "shoulder",
    "humerus": "elbow",
    "radius": "wrist",
    "wrist": "hand_base",
    "hand": "hand",
    "fingers": "hand_tip",
    "thumb": "thumb",
}
# The joint at the far end of each bone.
_VICON = {
    "root": "hip_center",
    "lowerback": "spine",
    "upperback": "chest",
    "thorax": "shoulder_center",
    "lowerneck": "lower_neck",
    "upperneck": "neck",
    "head": "head",
} | {s[0] + bone: f"{s}_{end}" for s in ("left", "right") for bone, end in _VICON_LIMB.items()}


def read_amc(path: Path, read_options: ReadOptions) -> list[Recording]:
    """Read joint positions by forward kinematics. Frame numbers that it leaves out are gaps."""
    skeleton_path = skeleton_of(path)
    skeleton = read_asf(skeleton_path)
    motion, settings, numbering, cut_off = _motion(path, skeleton, skeleton_path)
    frames = len(next(iter(motion.values())))
    in_radians = "radians" in settings or ("degrees" not in settings and skeleton.radians == 1)
    links = _links(skeleton, motion, 1 if in_radians else np.pi / 180)
    names = _joint_names(skeleton)
    kept = [index for index, name in enumerate(names) if name]
    points = forward_kinematics(links, frames).take([2 * index + 1 for index in kept], axis=1)
    unit = "m" if skeleton.scale == _VICON_SCALE else ""
    if unit:
        points *= 0.0254 / _VICON_SCALE
    indices, notes = frame_indices(numbering[:frames])
    points = with_gaps(points, indices)
    notes += count_notes(np.nan, frames, cut_off=cut_off)
    fps = settings.get("samples-per-second")
    if not (fps or read_options.fps):
        fps = _USUAL_FPS
        notes.append(f"AMC states no rate: took the usual {fps} fps; --fps gives another")
    kept_names = [names[index] for index in kept]
    return [
        points_recording(points, kept_names, path, read_options, fps=fps, unit=unit, notes=notes)
    ]


def skeleton_of(path: Path) -> Path:
    """The only .asf beside a motion, or the one named most like it: 86.asf for 86_01.amc."""
    beside = in_number_order(
        each
        for each in path.parent.iterdir()
        if each.suffix.lower() == ".asf" and not each.name.startswith(".")
    )
    alike = [
        each
        for each in beside
        if re.match(rf"{re.escape(each.stem)}(?!(?<=\d)\d)", path.stem, re.IGNORECASE)
    ]
    if alike or len(beside) == 1:
        return max(alike or beside, key=lambda each: len(each.stem))
    found = (
        f"could go with {some_of(each.name for each in beside)}" if beside else "has no skeleton"
    )
    raise KinewarpError(f"{path}: {found}. Put its skeleton beside it as {path.stem}.asf.")


def _motion(
    path: Path, skeleton: Skeleton, skeleton_path: Path
) -> tuple[dict[str, Array], dict[str, float], list[float], bool]:
    """Each bone's values, the header's settings, the frames' numbers, and if the last is cut."""
    widths = {name: len(bone.freedoms) for name, bone in skeleton.bones.items()}
    values = {name: array("d") for name in widths}
    frames_of = {name: array("q") for name in widths}
    settings: dict[str, float] = {}
    frame, fault, numbering = -1, None, []
    for line, words in enumerate(words_on(read_text(path)), 1):
        if not words:
            continue
        if fault:  # only the last line may be cut off
            raise fault
        name = words.pop(0)
        if frame >= 0 and widths.get(name) == len(words) and frame not in frames_of[name][-1:]:
            try:
                values[name].fromlist(list(map(float, words)))
            except ValueError:
                values[name].extend(numbers(words, path, line))
            frames_of[name].append(frame)
        elif not words and name.isdecimal():
            frame += 1
            numbering.append(float(name))
        elif name.startswith(":"):
            stated = name == ":samples-per-second" and words
            settings[name[1:]] = numbers(words[:1], path, line).item() if stated else 0
        elif frame >= 0 and widths.get(name, len(words)) != len(words):
            fault = wrong_width(path, line, len(words), widths[name])
        elif frame >= 0:
            cause = "comes twice in one frame" if name in widths else f"{skeleton_path.name} lacks"
            fault = KinewarpError(
                f"{path}: line {line} moves {name[:30]!r}, which {cause}. "
                "Correct it, or put the right skeleton beside it."
            )
    moved = {name: own for name, own in frames_of.items() if own}
    if not moved:
        raise KinewarpError(f"{path}: holds no frames. Export it again as AMC, with its motion.")
    check_expansion(path, 8 * frame * (sum(widths.values()) + 6 * len(widths)))
    always = [own for own in moved.values() if len(own) >= frame] or list(moved.values())
    cut_off = frame > 0 and any(own[-1] < frame for own in always)
    frames = np.arange(frame + 1 - cut_off)
    # Unless a file is fully specified, a bone that a frame leaves out stays as it was.
    rows = {
        name: (np.searchsorted(own, frames, "right") - 1).clip(0) for name, own in moved.items()
    }
    tables = {name: np.reshape(values[name], (len(moved[name]), widths[name])) for name in moved}
    return {name: tables[name][rows[name]] for name in moved}, settings, numbering, cut_off


def _links(skeleton: Skeleton, motion: dict[str, Array], radians: float) -> list[Link]:
    """Two links a bone: one turns by C M C⁻¹, with C the bone's own axes, and one is its end."""
    indices = {name: 2 * index + 1 for index, name in enumerate(skeleton.bones)}
    links: list[Link] = []
    for name, bone in skeleton.bones.items():
        values = dict(zip(bone.freedoms, motion[name].T, strict=True)) if name in motion else {}
        # Acclaim lists turns about fixed axes, which is the reverse order about moving ones.
        own_axes = [(axis, angle * skeleton.radians) for axis, angle in bone.axes[::-1] if angle]
        turns: list[tuple[int, Value]] = [*own_axes]
        turns += [("xyz".index(f[1]), v * radians) for f, v in values.items() if f[0] == "r"][::-1]
        if bone.parent is not None:  # the root's axes are its orientation, which stays
            turns += [(axis, -angle) for axis, angle in own_axes[::-1]]
        shift = [bone.position[i] + values.get(f"t{axis}", 0) for i, axis in enumerate("xyz")]
        length = values.get("l", bone.length)
        links.append(Link(indices.get(bone.parent or "", -1), shift, turns))
        links.append(Link(len(links) - 1, [length * part for part in bone.direction]))
    return links


def _joint_names(skeleton: Skeleton) -> list[str]:
    """A name for the end of each bone. Elsewhere, that is the name of the bone that follows."""
    bones = list(skeleton.bones)
    if set(bones) <= set(_VICON):
        return [_VICON[name] for name in bones]
    parents = [bones.index(bone.parent) if bone.parent else -1 for bone in skeleton.bones.values()]
    following: dict[int, list[str]] = {}
    for name, parent in zip(bones, parents, strict=True):
        following.setdefault(parent, []).append(name)
    names = ["root"]
    for index, name in enumerate(bones[1:], 1):
        after = following.get(index, [""])
        main = [each for each in after if re.search("neck|head|spine|back|hand", each)]
        names.append((main or after)[0] if len(after) == 1 or main else name)
    return name_joints(names, parents)
