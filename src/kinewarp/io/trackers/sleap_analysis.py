"""SLEAP's analysis HDF5 files: the nodes of each tracked animal in each frame."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.io.hdf5 import member, open_hdf5, texts_of
from kinewarp.io.limits import MOST_FRAMES, MOST_JOINTS, check_count, check_expansion
from kinewarp.io.options import ReadOptions
from kinewarp.io.points import tracks_recording

LEAST_SCORE = 0.2
"""SLEAP's own threshold for a peak. Points that a person placed have no score."""
_AXES = ("frame", "track", "node", "xy")
_VALUES_AT_ONCE = 2**22  # 32 MB as float64
_EMPTY_TRACKS = 10
"""Unoccupied tracks compress this much better than anything else is allowed to."""


def read_sleap_analysis(path: Path, read_options: ReadOptions) -> list[Recording]:
    """Read the tracks of an analysis file, in SLEAP's order of axes or sleap-io's."""
    with open_hdf5(path) as file:
        tracks, nodes = member(file, "tracks", path), member(file, "node_names", path)
        axes = _axes(file, tracks)
        frames, count, joints, dimensions = (tracks.shape[axes.index(axis)] for axis in _AXES)
        check_count(path, frames, MOST_FRAMES, "frames")
        check_count(path, joints, MOST_JOINTS, "nodes")
        check_expansion(path, 8 * max(frames * joints * dimensions, tracks.size / _EMPTY_TRACKS))
        names, animals = texts_of(nodes, path), texts_of(member(file, "track_names", path), path)
        if len(names) != joints or dimensions not in (2, 3) or not tracks.size:
            raise KinewarpError(f"{path}: has no tracks that fit its nodes. Export it again.")
        rated = member(file, "point_scores", path)
        points, scores, indices = _instances(tracks, rated, axes, path)
    named = len(set(animals)) == count
    ids = np.array(animals)[indices[:, 1]] if named else None if count > 1 else indices[:, 1] + 1
    # In the order of the tracks, by which users number them.
    order = np.argsort(indices[:, 1], kind="stable")
    recording = tracks_recording(
        points[order],
        indices[order, 0],
        None if ids is None else ids[order],
        names,
        path,
        read_options,
        frame_count=frames,
        scores=scores[order],
        least_score=LEAST_SCORE,
    )
    return [recording]


def _axes(file: Any, tracks: Any) -> list[str]:
    """sleap-io names the axes. SLEAP itself writes them reversed, for MATLAB."""
    if "dims" in tracks.attrs:
        return list(json.loads(tracks.attrs["dims"]))
    return ["frame", "node", "xy", "track"][:: -1 if file.attrs.get("transpose", True) else 1]


def _instances(tracks: Any, scores: Any, axes: list[str], path: Path) -> tuple[Array, Array, Array]:
    """The points and scores of each animal that a frame shows, and its frame and track.

    Lost identities leave hundreds of nearly empty tracks, so the frames are read in blocks.
    """
    score_axes = [axis for axis in axes if axis != "xy"]
    sizes = dict(zip(axes, tracks.shape, strict=True))
    scored = getattr(scores, "shape", None) == tuple(sizes[axis] for axis in score_axes)
    frame_size = math.prod(size for axis, size in sizes.items() if axis != "frame")
    check_expansion(path, 8 * frame_size)
    step = max(_VALUES_AT_ONCE // frame_size, 1)
    found, rated, indices, size = [], [], [], 0
    for start in range(0, sizes["frame"], step):
        block = slice(start, start + step)
        points = _block(tracks, axes, block).astype(float)
        score = _block(scores, score_axes, block) if scored else np.zeros(points.shape[:3])
        shown = np.any(np.isfinite(points), axis=(2, 3))
        found.append(points[shown])
        rated.append(np.where(score[shown] > 0, score[shown], np.nan))
        indices.append(np.argwhere(shown) + np.array([start, 0]))
        check_expansion(path, size := size + found[-1].nbytes)
    return np.concatenate(found), np.concatenate(rated), np.concatenate(indices)


def _block(dataset: Any, axes: list[str], frames: slice) -> Array:
    values = dataset[tuple(frames if axis == "frame" else slice(None) for axis in axes)]
    return values.transpose([axes.index(axis) for axis in _AXES if axis in axes])
