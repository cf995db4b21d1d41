"""What the viewer draws for a recording: bodies in a space, curves, or only pictures."""

import warnings
from dataclasses import dataclass
from itertools import compress
from typing import Any, TypeAlias

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import is_position, split_axis, split_unit
from kinewarp.io.pose import pose_of
from kinewarp.report.anatomy import describe_body, surroundings
from kinewarp.report.space import OUTLIERS, Space, bounds_of, space_of, without_zeros

_SAMPLE_VALUES = 500_000  # how much of a recording is looked at to describe it
_SETTLED_FRAMES = 60  # a live scene is made again until it has seen so many
_MOST_CURVES = 36  # channels that are drawn: twelve lanes of three axes fill a screen

_Bodies: TypeAlias = list[tuple[str, dict[str, list[int]]]]


@dataclass(frozen=True)
class Scene:
    """A recording's description for the viewer, and the map from its values to the viewer's."""

    description: dict[str, Any]
    """Plain JSON data. Its ``kind`` is points, curves or pictures."""
    columns: Array
    """The source columns that are drawn: ``(points, dimensions)`` or ``(curves,)``."""
    is_settled: bool = True
    """Whether enough frames were seen that more would hardly change the description."""
    space: Space | None = None

    def frames(self, values: Array) -> Array:
        """Source ``(frames, channels)`` as float32 ``(frames, width)``. NaN is missing."""
        shown = np.asarray(values)[:, self.columns].astype("<f4")
        shown[~np.isfinite(shown)] = np.nan
        if self.space:
            shown = self.space.transform(shown)
        return shown.reshape(len(shown), shown[:1].size)


def scene_of(recording: Recording, picture: tuple[int, int] | None = None) -> Scene:
    """Describe a recording from an even sample of its frames.

    ``picture`` is the width and height of its video. Points that fit into that picture are put
    into its pixels, and the description's ``overlay`` is then true.
    """
    layout, values = recording.layout, recording.values
    sample = np.array(values[:: values.size // _SAMPLE_VALUES + 1], np.float32)
    sample[~np.isfinite(sample)] = np.nan
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all-NaN channels
        if bodies := _bodies(layout):
            return _points_scene(sample, layout, bodies, picture)
        if layout.picture:
            return Scene({"kind": "pictures"}, np.empty(0, int))
        return _curves_scene(sample, layout)


def _bodies(layout: Layout) -> _Bodies:
    """Each body's name, and the source columns of each of its points."""
    order = np.array(layout.order)
    bodies = []
    for body in layout.bodies:
        columns = order[body.columns].reshape(-1, layout.dimensions).tolist()
        bodies.append((body.name, dict(zip(body.layout.joints, columns, strict=True))))
    if bodies or layout.picture:
        return bodies
    # One or two points in a plane, such as a pen's, are too few for the layout to call a body.
    for name, columns in _vectors(layout).items():
        if len(columns) == 2 and (name == "xyz" or is_position(layout.channels[columns[0]])):
            bodies.append(("", {"point" if name == "xyz" else name: columns}))
    return bodies if 4 * len(bodies) >= len(order) else []


def _vectors(layout: Layout) -> dict[str, list[int]]:
    """The source columns of each vector or lone channel, in the source's order."""
    parts: dict[str, list[int]] = {}
    for part, column in zip(layout.parts, layout.order, strict=True):
        parts.setdefault(part, []).append(column)
    return dict(sorted(parts.items(), key=lambda item: min(item[1])))


def _points_scene(
    sample: Array, layout: Layout, bodies: _Bodies, picture: tuple[int, int] | None
) -> Scene:
    owners = [owner for owner, (_, points) in enumerate(bodies) for _ in points]
    names = [name for _, points in bodies for name in points]
    columns = np.array([each for _, points in bodies for each in points.values()])
    given = sample[:, columns]
    at_origin = ((given == 0) | np.isnan(given)).all(axis=(0, 2))
    given = without_zeros(given, at_origin)
    is_still = surroundings(given, names)
    moving = np.flatnonzero(~is_still).tolist()

    # Two hands with no body between them are two bodies.
    members: dict[tuple[int, str], list[int]] = {}
    are_hands = {"left_thumb_tip", "right_thumb_tip"} <= {*names} and "left_elbow" not in names
    for index, point in enumerate(moving):
        side = names[point].partition("_")[0] if are_hands else ""
        members.setdefault((owners[point], side), []).append(index)
    joints, given, arena = [names[p] for p in moving], given[:, moving], given[:, is_still]
    first = next(iter(members.values()))
    space = space_of(
        given, joints, first, at_origin[moving], picture, in_heights=bool(pose_of(layout))
    )
    points, arena = space.transform(given), np.nanmedian(arena @ space.axes, axis=0)
    low, high = bounds_of(points, arena)
    described = [
        describe_body(points[:, indices], [joints[index] for index in indices])
        | {"name": f"{bodies[owner][0]} {side}".strip(), "points": indices}
        for (owner, side), indices in members.items()
    ]
    for body in described:
        body["size"] = body["size"] or float(np.linalg.norm(high - low)) or 1.0
    prefixes = [f"{bodies[owners[p]][0]}/" * (len(layout.bodies) > 1) for p in moving]
    description = {
        "kind": "points",
        "names": [
            (prefix + name).lstrip("/") for prefix, name in zip(prefixes, joints, strict=True)
        ],
        "bodies": described,
        "arena": list(zip(compress(names, is_still), arena.tolist(), strict=True)),
        "low": low.tolist(),
        "high": high.tolist(),
    } | space.description(points)
    seen = np.isfinite(points).all(axis=2).sum(axis=0)
    is_settled = all(seen[indices].max() >= _SETTLED_FRAMES for indices in members.values())
    return Scene(description, columns[moving], is_settled, space)


def _curves_scene(sample: Array, layout: Layout) -> Scene:
    """A lane for each vector or lone channel. Vectors come first, and constant channels last."""
    low, high = np.nan_to_num(np.nanquantile(sample, [OUTLIERS, 1 - OUTLIERS], axis=0))
    parts = sorted(
        _vectors(layout).items(), key=lambda p: (not (high - low)[p[1]].any(), len(p[1]) == 1)
    )
    lanes, shown = [], list[int]()
    for part, columns in parts:
        if len(shown) + len(columns) > _MOST_CURVES:
            break
        name, unit = split_unit(layout.channels[columns[0]])
        axes = [split_axis(layout.channels[column])[1] for column in columns]
        lanes.append(
            {
                "name": name if len(columns) == 1 else part.replace("xyz", "").replace("_", " "),
                "unit": unit.replace("^2", "²"),
                "low": float(low[columns].min()),
                "high": float(high[columns].max()),
                "first": len(shown),
                "axes": axes if len(columns) > 1 else [""],
            }
        )
        shown += columns
    description = {"kind": "curves", "lanes": lanes, "hidden": len(layout.order) - len(shown)}
    return Scene(description, np.array(shown), len(sample) >= _SETTLED_FRAMES)
