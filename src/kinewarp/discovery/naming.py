"""Names for groups, from what moves in them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import body_part, words_of
from kinewarp.features.body import split_root
from kinewarp.features.resampling import resample

_FRAMES = 32
_BOTH_SIDES = 0.8


def movement(clips: Sequence[Array], layout: Layout) -> Array:
    """``(clips, movers)``: how far each joint, or else each channel, ranges in each clip."""
    values = resample(clips, _FRAMES)
    if layout.joints:
        variance = split_root(values, layout)[0].var(axis=1)
    else:
        overall = np.bincount(layout.part_index, values.var(axis=(0, 1)))[layout.part_index]
        variance = values.var(axis=1) / overall.clip(1e-30)
    return np.sqrt(layout.sum_by_mover(variance))


def name_groups(movements: Sequence[dict[str, float]], layout: Layout) -> list[str]:
    """Names such as ``right_ankle_1``, numbered in the order given."""
    used: Counter[str] = Counter()
    names = []
    for moved in movements:
        stem = layout.landmark(max(moved, key=moved.__getitem__))
        if not layout.joints:
            stem = "_".join(words_of(stem)) or "channel"
        part = body_part(stem)
        sides = [moved.get(f"{side}_{part}", 0) for side in ("left", "right")]
        if part != stem and min(sides) > _BOTH_SIDES * max(sides):
            stem = "both_feet" if part == "foot" else f"both_{part}s"
        used[stem] += 1
        names.append(f"{stem}_{used[stem]}")
    return names
