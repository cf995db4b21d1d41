"""What the channels of a recording are: the joints of bodies, vectors, or plain values."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import (
    body_part,
    is_body_part,
    is_position,
    joint_name,
    joints_of_bones,
    split_axis,
    split_unit,
    words_of,
)

FEWEST_JOINTS = 3
"""Fewer points without a body's name are plain vectors."""

_REGIONS = (
    "top_left",
    "top",
    "top_right",
    "left",
    "centre",
    "right",
    "bottom_left",
    "bottom",
    "bottom_right",
)
_PIXEL = re.compile(r"[a-z]+_pixel_(\d+)_(\d+)")
_REPORTED_JOINTS = dict.fromkeys(("hand", "hand_tip", "thumb", "index", "pinky"), "wrist")
_REPORTED_JOINTS |= dict.fromkeys(("foot", "heel", "toe"), "ankle")


@dataclass(frozen=True, eq=False)
class Body:
    """One person, animal or hand among a layout's channels."""

    name: str
    """As in ``resident/nose.x``; empty for an ordinary skeleton."""
    columns: slice
    """Its coordinates among the arranged channels."""
    layout: "Layout"
    """The layout of those columns alone, with plain joint names."""
    interchangeable: bool = False
    """Whether it is one of several like bodies that are only numbered, not named for roles."""


@dataclass(frozen=True, eq=False)
class Layout:
    """The meaning of a list of channel names.

    The algorithms take values in *arranged* order, ``values[:, order]``: body by body, the joints
    by name with their axes together, and then the other channels by name. That order does not
    depend on the source's column order or spelling.
    """

    channels: tuple[str, ...]
    """The names as the source gives them."""
    order: tuple[int, ...]
    keys: tuple[str, ...]
    """Each arranged channel's name, free of spelling."""
    parts: tuple[str, ...]
    """The joint, vector or lone channel that each arranged channel belongs to."""
    joints: tuple[str, ...]
    """The joints of all bodies. Where there are several, each has its body's name in front."""
    dimensions: int
    named: bool
    """Whether the source names its channels, so that they match by name and not by position."""
    _bodies: tuple[Body, ...] = ()

    @cached_property
    def bodies(self) -> tuple[Body, ...]:
        """The bodies in arranged order: one for an ordinary skeleton, and none for sensors."""
        if self._bodies or not self.joints:
            return self._bodies
        width = self.body_width
        own = self if width == len(self.order) and self.is_arranged else _first(self, width)
        return (Body("", slice(0, width), own),)

    @property
    def interchangeable(self) -> bool:
        """Whether some bodies are only numbered, so that their order must not matter."""
        return any(body.interchangeable for body in self.bodies)

    @property
    def body_width(self) -> int:
        """How many arranged channels are coordinates of joints."""
        return len(self.joints) * self.dimensions

    @cached_property
    def is_arranged(self) -> bool:
        """Whether the source's order is already the arranged one."""
        return self.order == tuple(range(len(self.order)))

    @cached_property
    def part_names(self) -> tuple[str, ...]:
        """The joints, vectors and lone channels, each once, in arranged order."""
        return tuple(dict.fromkeys(self.parts))

    @cached_property
    def part_index(self) -> Array:
        """For each arranged channel, its index in ``part_names``."""
        indices = {name: index for index, name in enumerate(self.part_names)}
        return np.array([indices[part] for part in self.parts])

    @cached_property
    def movers(self) -> tuple[str, ...]:
        """The parts that movement is reported for: joints, a picture's regions, or channels."""
        if self.picture and not self.joints:
            return _REGIONS
        return self.joints or tuple(self.channels[column] for column in self.order)

    @cached_property
    def picture(self) -> tuple[Array, tuple[int, int]] | None:
        """The arranged channels that are pixels, and the picture's height and width."""
        columns = np.flatnonzero(np.array(self.parts) == "pixels")
        last = _PIXEL.fullmatch(self.channels[self.order[columns[-1]]]) if len(columns) else None
        shape = (int(last[1]) + 1, int(last[2]) + 1) if last else (0, 0)
        return (columns, shape) if last and np.prod(shape) == len(columns) else None

    @property
    def pixel_kind(self) -> str | None:
        """Which frame feature the pixels are."""
        return self.picture and self.channels[self.order[self.picture[0][0]]].partition("_")[0]

    def sum_by_mover(self, values: Array) -> Array:
        """``(rows, arranged channels)`` to ``(rows, movers)``."""
        if self.picture and not self.joints:
            columns, shape = self.picture
            row, column = (3 * np.indices(shape).reshape(2, -1).T // shape).T
            return values[:, columns] @ np.eye(9, dtype=values.dtype)[3 * row + column]
        if not self.joints:
            return values
        step = self.dimensions
        return np.add.reduce([values[:, axis : self.body_width : step] for axis in range(step)])

    def landmark(self, part: str) -> str:
        """The joint to report for a part: the wrist for a hand, and the ankle for a foot."""
        tip = body_part(part)
        anchor = part.removesuffix(tip) + _REPORTED_JOINTS.get(tip, tip)
        return anchor if anchor in self.joints and self.hips is not None else part

    def mean_of(self, *choices: tuple[str, ...]) -> Array | None:
        """Weights over the joints that average the first choice of joints that all exist."""
        for names in choices:
            if set(names) <= set(self.joints):
                return np.isin(self.joints, names).astype(np.float32) / len(names)
        return None

    @cached_property
    def hips(self) -> Array | None:
        """Weights over the joints that give the middle of the hips."""
        return self.mean_of(("hip_center",), ("left_hip", "right_hip"))

    @cached_property
    def top(self) -> Array | None:
        """Weights over the joints that give the top of the trunk."""
        return self.mean_of(("left_shoulder", "right_shoulder"), ("neck",), ("head",), ("nose",))

    @cached_property
    def root(self) -> Array:
        """Weights over the joints that give the hips or, on other rigs, the centroid."""
        centroid = np.ones(len(self.joints), np.float32) / max(len(self.joints), 1)
        return centroid if self.hips is None else self.hips

    def arrange(self, values: Array) -> Array:
        """``(frames, channels)`` from the source's order to the arranged one."""
        return values.take(self.order, axis=1)


@lru_cache(maxsize=256)
def unnamed_channels(count: int) -> tuple[str, ...]:
    """The names of channels that came with none."""
    return tuple(f"channel_{number}" for number in range(1, count + 1))


def unnamed_joints(count: int) -> tuple[str, ...]:
    """The names of joints that came with none."""
    return tuple(f"joint_{number}" for number in range(1, count + 1))


def pixel_channels(kind: str, shape: tuple[int, int]) -> tuple[str, ...]:
    """Names that sort row by row, and mark the channels as one picture."""
    return tuple(f"{kind}_pixel_{row:03}_{column:03}" for row, column in np.ndindex(shape))


def coordinate_channels(joints: Sequence[str], dimensions: int) -> tuple[str, ...]:
    """Names such as ``nose.x`` for each axis of each joint."""
    return tuple(f"{joint}.{axis}" for joint in joints for axis in "xyz"[:dimensions])


@lru_cache(maxsize=256)
def layout_of(channels: tuple[str, ...]) -> Layout:
    """Interpret channel names.

    Three or more points with the same axes make a skeleton. A point named ``body/joint`` belongs
    to that body, which needs no other.

    >>> layout = layout_of(("fish2/centre.x", "fish2/centre.y", "fish1/centre.x", "fish1/centre.y"))
    >>> [body.name for body in layout.bodies], layout.interchangeable
    (['fish1', 'fish2'], True)
    """
    if channels == unnamed_channels(len(channels)):
        return Layout(channels, tuple(range(len(channels))), channels, channels, (), 0, False)
    return _layout_of_bodies(channels) or _plain_layout(channels, FEWEST_JOINTS)


def _layout_of_bodies(channels: tuple[str, ...]) -> Layout | None:
    """The layout of names such as ``resident/nose.x``; None if no body is named."""
    owners = [_owner(channel) for channel in channels]
    if not any(owners):
        return None
    columns = {name: [c for c, o in enumerate(owners) if o == name] for name in set(owners)}
    own = {
        name: _plain_layout(tuple(channels[c][len(name) + bool(name) :] for c in members), 1)
        for name, members in columns.items()
    }
    sizes = Counter(each.dimensions for name, each in own.items() if name for _ in each.joints)
    dimensions = sizes.most_common(1)[0][0] if sizes else -1
    names = [
        name
        for name, each in own.items()
        if each.dimensions == dimensions and (len(each.joints) > 1 or not is_body_part(name))
    ]
    # One point with a slash in its name, such as 'butt/tail', beside others is no second body.
    if not any(names) or (len(names) == 2 and "" in names and len(own[max(names)].joints) == 1):
        return None
    numbered = _numbered({name: own[name].joints for name in names})
    names = numbered + sorted(set(names) - set(numbered), key=lambda name: (words_of(name), name))

    # Each entry is a channel's key, column and part. Numbered bodies are keyed by their rank.
    points: list[tuple[str, int, str]] = []
    others, bodies = [], []
    for rank, name in enumerate(names):
        each, start = own[name], len(points)
        key, part = (
            f"{rank + 1}/" if name in numbered else f"{''.join(words_of(name))}/",
            f"{name}/",
        )
        if len(names) == 1 or not name:
            key = part = ""
        entries = [
            (key + own_key, columns[name][column], part + own_part)
            for own_key, column, own_part in zip(each.keys, each.order, each.parts, strict=True)
        ]
        points += entries[: each.body_width]
        others += entries[each.body_width :]
        bodies.append(
            Body(name, slice(start, len(points)), each.bodies[0].layout, name in numbered)
        )
    if loose := [column for column, owner in enumerate(owners) if owner not in names]:
        rest = _plain_layout(tuple(channels[column] for column in loose), len(loose) + 1)
        others += zip(rest.keys, (loose[column] for column in rest.order), rest.parts, strict=True)
    keys, order, parts = zip(*points, *sorted(others), strict=True)
    joints = parts[: len(points) : dimensions]
    return Layout(channels, order, keys, parts, joints, dimensions, True, tuple(bodies))


def _owner(channel: str) -> str:
    """The body in a name such as ``resident/nose.x``. A unit's slash or a sensor names none."""
    if "/" not in channel:
        return ""
    owner, _, rest = split_unit(channel)[0].rpartition("/")
    is_point = split_axis(rest)[0] and is_position(f"{owner} place.x".replace("/", " "))
    return owner if is_point and channel.startswith(owner) else ""


def _numbered(joints: dict[str, tuple[str, ...]]) -> list[str]:
    """The most bodies with the same joints whose names differ only in a number or a last letter."""
    families = defaultdict(list)
    for name in filter(None, joints):
        words = words_of(name)
        numbers = [int(word) for word in words if word.isdecimal()]
        stem = [word for word in words if not word.isdecimal()]
        if not numbers and stem and len(stem[-1]) == 1 and stem[-1] not in "lr":
            numbers = [ord(stem.pop())]
        if numbers:
            families[*stem, joints[name]].append((numbers, name))
    largest = max(sorted(map(sorted, families.values())), key=len, default=[])
    return [name for _, name in largest] if len(largest) > 1 else []


def _first(layout: Layout, width: int) -> Layout:
    """The layout of the first arranged channels, which must include all the joints."""
    channels = tuple(layout.channels[column] for column in layout.order[:width])
    keys, parts = layout.keys[:width], layout.parts[:width]
    order = tuple(range(width))
    return Layout(channels, order, keys, parts, layout.joints, layout.dimensions, layout.named)


def _plain_layout(channels: tuple[str, ...], fewest_joints: int) -> Layout:
    vectors = _vectors(channels)
    points = {
        name: columns for name, columns in vectors.items() if is_position(channels[columns[0]])
    }
    sizes = Counter(len(columns) for columns in points.values())
    dimensions, count = sizes.most_common(1)[0] if sizes else (0, 0)
    if count < fewest_joints:
        dimensions = 0
    joints = [name for name, columns in points.items() if len(columns) == dimensions]

    entries = [
        (name not in joints, f"{name.replace('_', '')}.{axis}", column, name)
        for name, columns in vectors.items()
        for axis, column in zip("xyz", columns, strict=False)
    ]
    taken = {column for columns in vectors.values() for column in columns}
    repeats: Counter[str] = Counter()
    for column in sorted(set(range(len(channels))) - taken):
        words = words_of(channels[column]) or [channels[column]]
        key = "".join(words)
        repeats[key] += 1
        suffix = f"#{repeats[key]}" if repeats[key] > 1 else ""
        part = "pixels" if _PIXEL.fullmatch(channels[column]) else "_".join(words) + suffix
        entries.append((True, key + suffix, column, part))
    _, keys, order, parts = zip(*sorted(entries), strict=True)
    arranged_joints = parts[: len(joints) * dimensions : dimensions or 1]
    named = channels != coordinate_channels(unnamed_joints(len(joints)), dimensions)
    return Layout(channels, order, keys, parts, arranged_joints, dimensions, named)


def _vectors(channels: tuple[str, ...]) -> dict[str, list[int]]:
    """The columns of each named x, y and perhaps z. A name that comes again is a new vector."""
    # 'Subject:Head' is the head, unless the prefix tells two bodies apart.
    prefixes = {name.rpartition(":")[0] for name in channels if name.count(":") == 1}
    prefix = f"{prefixes.pop()}:" if len(prefixes) == 1 else ""
    axes_of: dict[str, dict[str, int]] = defaultdict(dict)
    for column, channel in enumerate(channels):
        words, axis = split_axis(channel.removeprefix(prefix))
        if axis:
            name = joint_name(words) or "xyz"
            while axis in axes_of[name]:
                name += "_again"
            axes_of[name][axis] = column
    vectors = {
        name: [axes[axis] for axis in sorted(axes)]
        for name, axes in axes_of.items()
        if "x" in axes and "y" in axes
    }
    return dict(zip(joints_of_bones(list(vectors)), vectors.values(), strict=True))
