"""Finding one layout's channels in another: by name, across units, and across rigs."""

import warnings
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from kinewarp.core.errors import KinewarpError, KinewarpWarning, counted, some_of
from kinewarp.core.layout import (
    FEWEST_JOINTS,
    Layout,
    coordinate_channels,
    layout_of,
    match_channels,
)
from kinewarp.core.typing import Array
from kinewarp.core.units import conversion
from kinewarp.core.vocabulary import split_unit

_ENOUGH_JOINTS = 8  # to share, or else half of the rig


def take_channels(values: Array, given: Layout, wanted: Layout, source: str) -> Array:
    """The arranged channels of ``wanted``, in its units."""
    if given is wanted and wanted.is_arranged:
        return values
    values = values.take(match_channels(wanted, given, source), axis=1)
    try:
        factors = _unit_factors(wanted, given)
    except KinewarpError as error:
        raise KinewarpError(f"{source}: {error}") from None
    return values if factors is None else values * factors


@lru_cache(maxsize=256)
def shared_layout(wanted: Layout, given: Layout) -> Layout:
    """``wanted``, less what ``given`` lacks if both are skeletons with enough joints in common."""
    joints = set(wanted.joints) & set(given.joints)
    enough = max(FEWEST_JOINTS, min(_ENOUGH_JOINTS, len(wanted.joints) / 2))
    are_alike = wanted.named and given.named and wanted.dimensions == given.dimensions
    are_alike &= len(wanted.bodies) == len(given.bodies) == 1
    if not are_alike or len(joints) < enough or set(wanted.keys) <= set(given.keys):
        return wanted
    # A bone's name means a joint only beside the rest of its limb, so joints take their own names.
    others = zip(wanted.order[wanted.body_width :], wanted.keys[wanted.body_width :], strict=True)
    return layout_of(
        coordinate_channels([name for name in wanted.joints if name in joints], wanted.dimensions)
        + tuple(wanted.channels[column] for column, key in others if key in given.keys)
    )


def commonest_layout(layouts: Iterable[Layout]) -> Layout:
    """The layout that occurs most; named and then smaller ones win a tie."""
    counts = Counter(layouts)
    votes: Counter[tuple[str, ...]] = Counter()
    for layout, count in counts.items():
        votes[layout.keys] += count
    return min(
        counts, key=lambda each: (-votes[each.keys], not each.named, len(each.keys), each.channels)
    )


def joint_layout(layouts: Iterable[Layout]) -> Layout:
    """The commonest layout, cut down to the joints that the other rigs have too."""
    layouts = list(layouts)
    layout = commonest = commonest_layout(layouts)
    for other in sorted(set(layouts), key=lambda each: each.channels):
        layout = shared_layout(layout, other)
    if layout is not commonest:
        warn_of_sharing("The recordings have different rigs", layout)
    return layout


def warn_of_sharing(cause: str, shared: Layout) -> None:
    warnings.warn(
        f"{cause}, so only the {counted(len(shared.joints), 'joint')} that they share are used: "
        f"{some_of(shared.joints, 20)}.",
        KinewarpWarning,
        stacklevel=3,
    )


@lru_cache(maxsize=256)
def _unit_factors(wanted: Layout, given: Layout) -> Array | None:
    """None where nothing changes. A skeleton's size never matters, so joints stay as they are."""
    factors = np.ones(len(wanted.order), np.float32)
    columns = match_channels(wanted, given, "")
    for place in range(wanted.body_width, len(factors)):
        name = given.channels[columns[place]]
        unit = split_unit(wanted.channels[wanted.order[place]])[1]
        if (factor := conversion(split_unit(name)[1], unit)) is None:
            raise KinewarpError(
                f"{name} measures something else than the examples' channel, which is in {unit}. "
                "Check the column names."
            )
        factors[place] = factor
    return factors if (factors != 1).any() else None
