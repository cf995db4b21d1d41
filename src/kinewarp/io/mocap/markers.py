"""Optical marker sets: whose markers they are, and the joints that they mark."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from kinewarp.core.errors import some_of
from kinewarp.core.recording import Recording
from kinewarp.core.table.columns import LARGEST_CELL
from kinewarp.core.typing import Array
from kinewarp.core.vocabulary import is_position, sides_of, split_owners, words_of
from kinewarp.io.bodies import choose_bodies
from kinewarp.io.mocap.marker_joints import joints_from_markers
from kinewarp.io.options import ReadOptions
from kinewarp.io.points import points_recording

_UNLABELLED = re.compile(r"|\*\d+|(unlabell?ed|unnamed|uname|new|u)[ _:*-]*\d+", re.IGNORECASE)
_COMPUTED = re.compile(r".*(angles?|forces?|moments?|powers?|gr[fm])", re.IGNORECASE)
_ROOM = re.compile(r"(floor|ground|origin|force ?plate|fp|wand|prop)\b.*|[oxyz] ?global")
_CLUSTER = 8
"""The most markers on one rigid body."""
_OF_THE_BODY = re.compile(
    "head|hand|wrist|arm|foot|shank|shin|thigh|leg|pelv|waist|hip|trunk|torso|thorax|chest|back"
)


def marker_recording(
    points: Array,
    labels: Sequence[str],
    path: Path,
    read_options: ReadOptions,
    *,
    fps: float | None = None,
    unit: str = "",
    times: Array | None = None,
    notes: Iterable[str] = (),
    computed: Iterable[str] = (),
) -> Recording:
    """Each subject's markers under their own names, and the joints that they mark.

    ``points`` is ``(frames, markers, 3)``. ``computed`` are labels that hold a model's results.
    """
    notes, computed = list(notes), set(computed)
    seen: Array = np.all(np.isfinite(points), axis=2) & np.any(points != 0, axis=2)
    points = np.where(seen[..., None], points, np.nan)
    labels = [label.strip() for label in labels]
    owners, names = map(list, zip(*split_owners(labels) or [("", "")], strict=True))
    kept = list(range(len(labels)))

    def set_aside(reason: str, markers: Iterable[int]) -> None:
        aside = set(markers)
        if aside and len(aside) < len(kept):
            notes.append(f"set aside, as {reason}: {some_of(labels[i] for i in sorted(aside))}")
            kept[:] = [index for index in kept if index not in aside]

    results = (i for i in kept if labels[i] in computed or _COMPUTED.fullmatch(names[i]))
    set_aside("not positions", results)
    unlabelled = (i for i in kept if any(map(_UNLABELLED.fullmatch, (labels[i], names[i]))))
    set_aside("unlabelled", unlabelled)
    sample = points[:: len(points) // 200 + 1].astype(float).clip(-LARGEST_CELL, LARGEST_CELL)
    groups = _grouped(kept, owners)
    small = {owner: group for owner, group in groups.items() if len(group) <= _CLUSTER}
    rigid = {owner for owner, group in small.items() if len(sample) and _rigid(sample[:, group])}
    if len(groups) > 1 and read_options.body is None and rigid == groups.keys():
        # They are the segments of one body.
        names = [f"{owner} {name}".strip() for owner, name in zip(owners, names, strict=True)]
        groups = {"": kept}
    elif len(groups) > 1 and read_options.body is None:
        sizes = {owner: len(group) for owner, group in groups.items() if owner not in rigid}
        subjects = [owner for owner, size in sizes.items() if 2 * size > max(sizes.values())]
        set_aside("props", (index for index in kept if owners[index] not in subjects))
        groups = _grouped(kept, owners)
    bodies = [owner or "unnamed" for owner in groups]
    counts = [seen[:, group].any(axis=1).sum() for group in groups.values()]
    indices, choices = (
        choose_bodies(bodies, counts, read_options.body, path) if groups else ([], [])
    )
    notes += choices

    tracks: list[Array] = [points[:, :0]]
    joint_names: list[str] = []
    for body, group in [(body, list(groups.values())[body]) for body in indices]:
        kept = list(group)
        set_aside("props", _props(sample, names, kept))
        own = [_as_point(names[index] or str(index + 1)) for index in kept]
        if joints := joints_from_markers(points[:, kept], own):
            notes.append(f"estimated from the markers: {some_of(joints, 16)}")
        tracks += [points[:, kept], *(track[:, None] for track in joints.values())]
        joint_names += [f"{bodies[body]}/" * (len(indices) > 1) + name for name in [*own, *joints]]
    points = np.concatenate(tracks, axis=1)
    return points_recording(
        points, joint_names, path, read_options, fps=fps, unit=unit, times=times, notes=notes
    )


def _as_point(name: str) -> str:
    """A marker called 'A' or '7' would not read as a point."""
    return name if is_position(f"{name}.x") and not name.isdecimal() else f"marker_{name}"


def _grouped(markers: Iterable[int], keys: Sequence[str]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for index in markers:
        groups[keys[index]].append(index)
    return groups


def _props(sample: Array, names: Sequence[str], kept: Sequence[int]) -> list[int]:
    """Markers named for the room, and rigid sets of one name that are sometimes off the body."""
    texts = [" ".join(words_of(name)) for name in names]
    props = [index for index in kept if _ROOM.fullmatch(texts[index])]
    sides = sides_of(names)
    central = (index for index in kept if not sides[index] and index not in props)
    for word, group in _grouped(central, [text.partition(" ")[0] for text in texts]).items():
        if not 3 <= len(group) < len(kept) / 3 or _OF_THE_BODY.search(word):
            continue
        body = sample[:, sorted(set(kept) - set(group) - set(props))]
        if body.size and _rigid(sample[:, group]):
            spans = np.fmax.reduce(body, axis=1) - np.fmin.reduce(body, axis=1)
            gaps = np.fmin.reduce([_distances(body, sample[:, i]) for i in group], axis=(0, 2))
            if (gaps > 0.25 * spans.max(axis=1)).mean() > 0.1:
                props += group
    return props


def _rigid(sample: Array) -> bool:
    """Whether some markers keep their distances from the first."""
    distances = _distances(sample, sample[:, 0])
    longest, shortest = np.fmax.reduce(distances), np.fmin.reduce(distances)
    return not (longest - shortest > 0.1 * np.fmax.reduce(longest)).any()


def _distances(points: Array, point: Array) -> Array:
    return np.linalg.norm(points - point[:, None], axis=2)
