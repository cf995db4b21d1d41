"""What the channels of a recording are: the joints of a skeleton, vectors, or plain values."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from kinewarp.core.errors import KinewarpError, counted, some_of
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import (
    body_part,
    is_position,
    joint_name,
    joints_of_bones,
    split_axis,
    words_of,
)

FEWEST_JOINTS = 3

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
_ANCHORS = dict.fromkeys(("hand", "hand_tip", "thumb", "index", "pinky"), "wrist")
_ANCHORS |= dict.fromkeys(("foot", "heel", "toe"), "ankle")


@dataclass(frozen=True, eq=False)
class Layout:
    """The meaning of a list of channel names.

    The algorithms take values in *arranged* order, ``values[:, order]``: the joints by name with
    their axes together, then the other channels by name. Column order and spelling vanish there.
    """

    channels: tuple[str, ...]
    """The names as the source gives them."""
    order: tuple[int, ...]
    keys: tuple[str, ...]
    """Each arranged channel's name, free of spelling."""
    parts: tuple[str, ...]
    """The joint, vector or lone channel that each arranged channel belongs to."""
    joints: tuple[str, ...]
    dimensions: int
    named: bool

    @property
    def body_width(self) -> int:
        """How many arranged channels are coordinates of joints."""
        return len(self.joints) * self.dimensions

    @cached_property
    def is_arranged(self) -> bool:
        return self.order == tuple(range(len(self.order)))

    @cached_property
    def part_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.parts))

    @cached_property
    def part_index(self) -> Array:
        """For each arranged channel, its place in ``part_names``."""
        places = {name: place for place, name in enumerate(self.part_names)}
        return np.array([places[part] for part in self.parts])

    @cached_property
    def movers(self) -> tuple[str, ...]:
        """What a movement is put down to: the joints, a picture's regions, or the channels."""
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
        """The name to call a movement by: a hand goes with its wrist, and a foot with its ankle."""
        tip = body_part(part)
        anchor = part.removesuffix(tip) + _ANCHORS.get(tip, tip)
        return anchor if anchor in self.joints and self.hips is not None else part

    def mean_of(self, *choices: tuple[str, ...]) -> Array | None:
        """Weights over the joints that average the first choice of joints that all exist."""
        for names in choices:
            if set(names) <= set(self.joints):
                return np.isin(self.joints, names).astype(np.float32) / len(names)
        return None

    @cached_property
    def hips(self) -> Array | None:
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
        return values.take(match_channels(self, self, ""), axis=1)


@lru_cache(maxsize=256)
def unnamed_channels(count: int) -> tuple[str, ...]:
    return tuple(f"channel_{number}" for number in range(1, count + 1))


def unnamed_joints(count: int) -> tuple[str, ...]:
    return tuple(f"joint_{number}" for number in range(1, count + 1))


def pixel_channels(kind: str, shape: tuple[int, int]) -> tuple[str, ...]:
    """Names that sort row by row, and mark the channels as one picture."""
    return tuple(f"{kind}_pixel_{row:03}_{column:03}" for row, column in np.ndindex(shape))


def coordinate_channels(joints: Sequence[str], dimensions: int) -> tuple[str, ...]:
    return tuple(f"{joint}.{axis}" for joint in joints for axis in "xyz"[:dimensions])


@lru_cache(maxsize=256)
def layout_of(channels: tuple[str, ...]) -> Layout:
    """Understand channel names. Three or more points with the same axes make a skeleton."""
    if channels == unnamed_channels(len(channels)):
        return Layout(channels, tuple(range(len(channels))), channels, channels, (), 0, False)
    vectors = _vectors(channels)
    points = {
        name: columns for name, columns in vectors.items() if is_position(channels[columns[0]])
    }
    sizes = Counter(len(columns) for columns in points.values())
    dimensions, count = sizes.most_common(1)[0] if sizes else (0, 0)
    if count < FEWEST_JOINTS:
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


def match_channels(wanted: Layout, given: Layout, source: str) -> Array:
    """The columns of ``given`` that hold the arranged channels of ``wanted``.

    Channels match by name, or by position when either side has no names.
    """
    try:
        return _matching_columns(wanted, given)
    except KinewarpError as error:
        raise KinewarpError(f"{source}: {error}") from None


@lru_cache(maxsize=256)
def _matching_columns(wanted: Layout, given: Layout) -> Array:
    if given.pixel_kind and wanted.named and wanted.pixel_kind != given.pixel_kind:
        wish = f'pixels="{wanted.pixel_kind}"' if wanted.pixel_kind else 'pose="body" or "hands"'
        raise KinewarpError(
            f"was read as {given.pixel_kind} pixels, and the examples were not. Read it as they "
            f"were read: if they are video, with {wish} (--{wish.partition('=')[0]})."
        )
    share_names = wanted.named and set(wanted.keys) <= set(given.keys)
    if not (share_names or (wanted.named and given.named)):
        if len(wanted.channels) != len(given.channels):
            raise KinewarpError(
                f"has {counted(len(given.channels), 'channel')} where {len(wanted.channels)} are "
                "needed, and without names on both sides they can only be matched by position. "
                "Give the same channels as in the examples, as (frames, channels)."
            )
        return np.array(wanted.order)
    columns = dict(zip(given.keys, given.order, strict=True))
    absent = [
        wanted.channels[column]
        for key, column in zip(wanted.keys, wanted.order, strict=True)
        if key not in columns
    ]
    if absent:
        raise KinewarpError(
            f"has no channel for {some_of(absent)}. Rename its columns, or train on the channels "
            "that all recordings share (--channels)."
        )
    return np.array([columns[key] for key in wanted.keys])
