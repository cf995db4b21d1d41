"""Names for groups from their traits, such as ``still_lying`` or ``both_wrists_rhythmic``."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import body_part, words_of
from kinewarp.discovery.traits import Traits

_STILL_RANGE = 0.12  # in body sizes: no joint moves much farther than a tracker's jitter
_STILL_SHARE = 0.15  # of the fastest group's speed, where there is no body to measure by
_MARKED = 1.5  # a trait is worth a word from this factor above or below the middle group's
_BOTH_SIDES = 0.8  # the ratio of the two sides' ranges, from which they move alike
_TRAVEL, _TURNING = 0.7, 0.7  # body sizes and radians a second: a slow walk, a turn in 9 s
_SPIN = 1.0  # standard deviations of the gyroscope, as a mean over a clip: no mere swinging
_STILL_SHAKING = 0.1  # of gravity: a limb that moves gives more
_LYING, _BENT = np.radians(65), np.radians(30)  # the trunk's tilt; walking stays below both
_LOW_HIPS = 0.75  # of a leg's length: the knees are well bent
_MOST_WORDS = 3  # phrases in a name, before it gets a number


def typical_traits(clips: Sequence[Traits]) -> Traits:
    """The median of each trait over a group's clips."""
    return {key: np.median([each[key] for each in clips], axis=0) for key in clips[0]}


def name_groups(groups: Sequence[Traits], layout: Layout, *, are_states: bool) -> list[str]:
    """A name for each group. Names that clash get further words, and only then numbers."""
    middle = typical_traits(groups)  # the middle group, against which pace and length are told
    fastest = max(each["speed"] for each in groups)
    speeds = [each["speed"] for each in groups if not _is_still(each, fastest)]
    middle["speed"] = np.median(speeds or [fastest])
    described = [_words(each, middle, fastest, layout, are_states) for each in groups]
    names = [main for main, _ in described]
    for rank in range(len(described[0][1])):
        clashes: dict[tuple[str, ...], set[str]] = {}
        for name, (_, further) in zip(names, described, strict=True):
            clashes.setdefault(tuple(name), set()).add(further[rank])
        for name, (_, further) in zip(names, described, strict=True):
            tells_apart = len(clashes[tuple(name)]) > 1
            if tells_apart and further[rank] not in ("", *name) and len(name) < _MOST_WORDS:
                name.append(further[rank])
    stems = ["_".join(name) for name in names]
    counts, used = Counter(stems), Counter[str]()
    for place, stem in enumerate(stems):
        used[stem] += 1
        stems[place] = f"{stem}_{used[stem]}" if counts[stem] > 1 else stem
    return stems


def _words(
    traits: Traits, middle: Traits, fastest: float, layout: Layout, are_states: bool
) -> tuple[list[str], list[str]]:
    """The words that a name always has, and those that may tell it from another, or ``""``."""

    def against_middle(key: str, low: str, high: str) -> str:
        ratio = traits[key] / middle[key] if middle.get(key) else 1
        return high if ratio > _MARKED else low if ratio < 1 / _MARKED else ""

    travels = traits.get("travel", 0) > _TRAVEL
    turns = traits.get("turning", 0) > _TURNING or traits.get("spin", 0) > _SPIN
    is_still = are_states and _is_still(traits, fastest)
    rhythm = "rhythmic" if traits["tempo"] and not is_still else ""
    pace = "still" if is_still else against_middle("speed", "slow", "fast")
    posture, part = _posture(traits, middle, layout), _part(traits["ranges"], layout)
    course = "turning" if turns else "travelling" if travels else ""
    if "gap" in traits:
        main = [against_middle("gap", "close_together", "far_apart"), pace, course]
    elif is_still:
        main = [pace, posture]
    elif "tilt" in traits and not course:
        main = [posture if posture != "standing" else "", part, rhythm]
    elif are_states and ("travel" in traits or "gravity" in traits):
        main = [pace, course or rhythm or "moving"]
    else:
        main = [part, rhythm]
    # A sensor's axis or one point of an animal says nothing of an activity.
    moves_as_one = are_states and "tilt" not in traits and bool({"travel", "gravity"} & set(traits))
    further = [
        posture if posture != "standing" else "",
        pace,
        against_middle("tempo", "long_cycles", "short_cycles") if rhythm else "",
        part if not (is_still or moves_as_one) else "",
        against_middle("seconds", "brief", "lasting"),
    ]
    return [word for word in main if word] or ["moving"], further


def _is_still(traits: Traits, fastest: float) -> bool:
    if "travel" in traits:
        return bool(max(traits["travel"], traits["ranges"].max()) < _STILL_RANGE)
    if "shaking" in traits:
        return bool(traits["shaking"] < _STILL_SHAKING and not traits["tempo"])
    return bool(traits["speed"] < _STILL_SHARE * fastest)


def _part(amounts: Array, layout: Layout) -> str:
    """The mover with the largest amount, or both of a pair if they are nearly equal."""
    name = layout.landmark(layout.movers[int(amounts.argmax())])
    if not layout.joints:
        return "_".join(words_of(name)) or "channel"
    of_part = {layout.landmark(joint): 0.0 for joint in layout.joints}
    for joint, amount in zip(layout.joints, amounts.tolist(), strict=True):
        of_part[layout.landmark(joint)] = max(of_part[layout.landmark(joint)], amount)
    part = body_part(name)
    sides = [of_part.get(f"{side}_{part}", 0) for side in ("left", "right")]
    if part != name and min(sides) > _BOTH_SIDES * max(sides):
        return "both_feet" if part == "foot" else f"both_{part}s"
    return name.replace("/", "_")


def _posture(traits: Traits, middle: Traits, layout: Layout) -> str:
    """How a figure holds itself, which way up a sensor is, or the shape of another body."""
    if "tilt" in traits:
        is_low = traits.get("hip_height", 1) < _LOW_HIPS
        if traits["tilt"] > _LYING and traits.get("hip_height", 0) < _LOW_HIPS:
            return "lying"
        if traits["tilt"] > _BENT:
            return "crouching" if is_low else "bent"
        return "sitting" if is_low else "standing"
    if "gravity" in traits:
        axis = np.abs(traits["gravity"]).argmax()
        return f"{'xyz'[axis]}_{'up' if traits['gravity'][axis] > 0 else 'down'}"
    if "reach" in traits:
        beyond = traits["reach"] - middle["reach"]
        if np.abs(beyond).max() > _STILL_RANGE:
            is_out = beyond[np.abs(beyond).argmax()] > 0
            return f"{_part(np.abs(beyond), layout)}_{'out' if is_out else 'in'}"
    return ""
