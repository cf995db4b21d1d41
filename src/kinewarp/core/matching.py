"""Finding one layout's channels in another: by name, across units, and across rigs."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from kinewarp.core.errors import KinewarpError, counted, some_of, warn
from kinewarp.core.layout import (
    FEWEST_JOINTS,
    Layout,
    coordinate_channels,
    layout_of,
)
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.core.units import conversion
from kinewarp.core.vocabulary import split_unit

_ENOUGH_JOINTS = 8  # that two rigs must share, or else half of a smaller one: the limbs' ends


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
        option = f'pixels="{wanted.pixel_kind}"' if wanted.pixel_kind else 'pose="body" or "hands"'
        raise KinewarpError(
            f"was read as {given.pixel_kind} pixels, and the examples were not. Read it as they "
            f"were read: if they are video, with {option} (--{option.partition('=')[0]})."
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
    if not share_names:
        columns |= _columns_by_body(wanted, given)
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


def _columns_by_body(wanted: Layout, given: Layout) -> dict[str, int]:
    """The columns of a lone or numbered body in ``given``'s first bodies that have its joints."""
    columns: dict[str, int] = {}
    free = list(given.bodies) if len(given.bodies) > 1 else []
    for body in wanted.bodies:
        fitting = [other for other in free if set(body.layout.keys) <= set(other.layout.keys)]
        if fitting and (body.interchangeable or len(wanted.bodies) == 1):
            other = next((each for each in fitting if each.name == body.name), fitting[0])
            free.remove(other)
            own = dict(zip(other.layout.keys, given.order[other.columns], strict=True))
            found = (own[key] for key in body.layout.keys)
            columns.update(zip(wanted.keys[body.columns], found, strict=True))
            if len(wanted.bodies) == 1 and len(fitting) > 1:
                warn(
                    f"The examples show one body, so {other.name} is followed. "
                    "--body chooses another."
                )
    return columns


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


def conform(recording: Recording, layout: Layout) -> Recording:
    """The recording with just the channels of ``layout``, in its order, spelling and units."""
    if recording.channels == layout.channels:
        return recording
    values = take_channels(recording.values, recording.layout, layout, recording.name)
    return recording.replace(values=values[:, np.argsort(layout.order)], channels=layout.channels)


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
    """Say which joints are left after ``shared_layout``."""
    warn(
        f"{cause}, so only the {counted(len(shared.joints), 'joint')} that they share are used: "
        f"{some_of(shared.joints, 20)}."
    )


@lru_cache(maxsize=256)
def _unit_factors(wanted: Layout, given: Layout) -> Array | None:
    """Each channel's factor into the wanted unit, or None if all are 1. Joints are not scaled."""
    factors = np.ones(len(wanted.order), np.float32)
    columns = match_channels(wanted, given, "")
    for index in range(wanted.body_width, len(factors)):
        name = given.channels[columns[index]]
        unit = split_unit(wanted.channels[wanted.order[index]])[1]
        if (factor := conversion(split_unit(name)[1], unit)) is None:
            raise KinewarpError(
                f"{name} measures something else than the examples' channel, which is in {unit}. "
                "Check the column names."
            )
        factors[index] = factor
    return factors if (factors != 1).any() else None
