"""Making one hand stand for the other.

The other hand's shape is mirrored from left to right about its own centre. Its path is kept, so a
swipe to the left is still a swipe to the left.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from kinewarp.core.frames import Frames
from kinewarp.core.layout import Layout
from kinewarp.core.matching import take_channels
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.preprocess.clips import JoinedClips
from kinewarp.preprocess.corrections import Correction

_ROOT = re.compile(r"(wrist|palm|hand)(_cent(re|er))?$")
_PARTS = (_ROOT, *map(re.compile, ("thumb", "index|fore_?finger", "pinky|little|small")))
_FEWEST_JOINTS, _MOST_JOINTS = 11, 32  # two joints a finger and a wrist, up to OpenXR's hand
_USED_SHARE, _USED_SECONDS = 0.3, 2.0  # a hand seen for less than both is a tracker's slip
_CLEAR = 0.3  # in palm widths: a thumb this far out of the palm's plane shows the side for sure


@dataclass(frozen=True)
class HandCorrection(Correction):
    """Choice 1 mirrors the hand's shape. The side is read from the hand's chirality."""

    layout: Layout
    palm: tuple[int, int, int]
    """The joints of the wrist, and of the bases of the index and little fingers."""
    thumb: Array
    """Its joints."""
    side: float = 1
    """The sign of the examples' chirality."""

    memory = 6  # blocks, since a person may change hands

    @classmethod
    def of(
        cls, examples: Sequence[Frames], labels: Sequence[Hashable] | None = None
    ) -> "HandCorrection | None":
        """None unless the examples show one hand, and each label with the hand used most."""
        layout = examples[0].layout
        if (joints := _hand_joints(layout)) is None:
            return None
        (*_, wrist), thumb, *fingers = joints
        clips = JoinedClips.of(examples)
        points = clips.rows[:, : layout.body_width].reshape(len(clips.rows), -1, layout.dimensions)
        bases = [
            finger[np.square(points[:, finger] - points[:, [wrist]]).sum(2).mean(0).argmin()]
            for finger in fingers
        ]
        plain = cls(layout, (wrist, bases[0], bases[1]), np.array(thumb))
        sides = clips.means(plain.chirality(clips.rows)) >= 0
        usual = sides.mean() >= 0.5
        of_label = defaultdict(list)
        for label, side in zip(labels or (), sides, strict=False):
            of_label[label].append(side)
        # In a picture, a hand that is turned over looks like the other one.
        is_flat = layout.dimensions == 2 and (sides != usual).any()
        if is_flat or any(usual not in some for some in of_label.values()):
            return None
        return cls(layout, plain.palm, plain.thumb, 1 if usual else -1)

    def chirality(self, values: Array) -> Array:
        """For each row, from 1 for the examples' side to -1 for the other.

        In space, that is the side of the palm's plane on which the thumb and fingers lie. In a
        picture, it is the direction from the index to the little finger.
        """
        points = values[:, : self.layout.body_width].reshape(
            len(values), -1, self.layout.dimensions
        )
        wrist, index, little = (points[:, joint] for joint in self.palm)
        index, little = index - wrist, little - wrist
        width = np.linalg.norm(index - little, axis=1)
        if self.layout.dimensions == 2:
            signed, size = index[:, 0] * little[:, 1] - index[:, 1] * little[:, 0], width**2
        else:
            normal = np.cross(index, little)
            inner = (2 * points[:, self.thumb].mean(axis=1) + points.mean(axis=1)) / 3 - wrist
            signed, size = (normal * inner).sum(axis=1), np.linalg.norm(normal, axis=1) * width
        return self.side * signed / np.maximum(np.abs(signed), _CLEAR * size).clip(1e-30)

    @property
    def prior(self) -> Array:
        """A flat hand, which shows no side, is left as it is."""
        return np.array([0, 0.1])

    def costs(self, blocks: Array) -> Array:
        """Mirroring costs the block's mean chirality."""
        rows = blocks[:, :: blocks.shape[1] // 3 + 1]
        means = self.chirality(np.concatenate(rows)).reshape(len(blocks), -1).mean(axis=1)
        return np.c_[np.zeros(len(blocks)), means]

    def choose(self, clips: JoinedClips, is_foreign: Sequence[bool] = ()) -> Array:
        """By each clip's mean chirality."""
        return (clips.means(self.chirality(clips.rows)) + self.prior[1] < 0).astype(int)

    def flagged(self, frames: Frames) -> Frames:
        """Marked as the other hand's, whose paths may run the other way round."""
        return replace(frames, other_hand=True)

    def apply(self, values: Array, choice: int) -> Array:
        """The values with x mirrored about the middle of the hand."""
        values = values.copy()
        across = values[:, : self.layout.body_width : self.layout.dimensions]
        across[:] = 2 * across.mean(axis=1, keepdims=True) - across
        return values


def take_either_hand(values: Array, given: Layout, wanted: Layout, source: str) -> Array:
    """``take_channels``, but where the one hand that is wanted is not seen, the other stands in."""
    if not (others := _stand_ins(wanted, given)):
        return take_channels(values, given, wanted, source)
    taken, width = values.take(others[0], axis=1), wanted.body_width
    for columns in others[1:]:
        rows = np.flatnonzero(~(np.abs(taken[:, :width]) > 0).any(axis=1))
        taken[rows] = values[rows].take(columns, axis=1)
    return taken


def idle_hand(recordings: Sequence[Recording], layout: Layout) -> Array:
    """In a layout of two hands, the arranged channels of one that no recording really shows."""
    sides = np.array([part.partition("_")[0] for part in layout.parts])
    if set(sides[: layout.body_width]) == {"left", "right"} and _finger_joints(layout):
        idle = {"left", "right"}
        for each in recordings:
            seen = np.abs(take_channels(each.values, each.layout, layout, each.name)) > 0
            enough = min(_USED_SHARE * seen.any(axis=1).sum(), _USED_SECONDS * each.rate)
            idle -= {side for side in idle if seen[:, sides == side].any(axis=1).sum() > enough}
            if not idle:
                break
        if len(idle) == 1:
            return sides == idle.pop()
    return np.zeros(len(sides), bool)


@lru_cache(maxsize=64)
def _stand_ins(wanted: Layout, given: Layout) -> list[Array]:
    """The columns of each hand in ``given``, the wanted side first; none if that alone is there."""
    if wanted is given or _hand_joints(wanted) is None:
        return []
    columns, width = dict(zip(given.keys, given.order, strict=True)), wanted.body_width
    plain = [re.sub("^(left|right)", "", key) for key in wanted.keys[:width]]
    hands = [
        (*(side + key for key in plain), *wanted.keys[width:]) for side in ("", "right", "left")
    ]
    hands = [keys for keys in dict.fromkeys([wanted.keys, *hands]) if columns.keys() >= set(keys)]
    return (
        [] if hands == [wanted.keys] else [np.array([columns[k] for k in keys]) for keys in hands]
    )


def _hand_joints(layout: Layout) -> list[list[int]] | None:
    """``_finger_joints``, if the joints are those of one hand."""
    sides = {name.partition("_")[0] for name in layout.joints} & {"left", "right"}
    is_one = len(sides) < 2 and _FEWEST_JOINTS <= len(layout.joints) <= _MOST_JOINTS
    return _finger_joints(layout) if is_one else None


@lru_cache(maxsize=64)
def _finger_joints(layout: Layout) -> list[list[int]] | None:
    """The joints of the wrist or palm, thumb, index and little finger, where there is no trunk."""
    joints = [[i for i, name in enumerate(layout.joints) if part.search(name)] for part in _PARTS]
    is_alone = len(layout.bodies) == 1 and layout.hips is None and layout.top is None
    return joints if all(joints) and is_alone else None
