"""Named points over time, as a recording."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.table.clock import rate_notes
from kinewarp.core.table.confidence import confidence_notes
from kinewarp.core.table.schema import rate_of
from kinewarp.core.typing import Array
from kinewarp.io.bodies import follow_bodies
from kinewarp.io.limits import MOST_FRAMES, check_count, check_expansion
from kinewarp.io.options import ReadOptions


def points_recording(
    points: Array,
    names: Sequence[str],
    path: Path | str,
    read_options: ReadOptions,
    *,
    fps: float | None = None,
    unit: str = "",
    times: Array | None = None,
    notes: Iterable[str] = (),
) -> Recording:
    """A recording of ``(frames, joints, 2 or 3)`` points. A rate must be above zero to count."""
    if not points.size:
        lacks = "points" if len(points) else "frames"
        raise KinewarpError(f"{path}: holds no {lacks}. Export it again, with its motion.")
    fps = fps if fps and 0 < fps < 1e9 else None
    suffix = f" ({unit})" if unit.isalpha() else ""
    return Recording.from_channels(
        points.reshape(len(points), -1),
        read_options.fps or fps,
        [f"{name}.{axis}{suffix}" for name in names for axis in "xyz"[: points.shape[2]]],
        times=None if read_options.fps else times,
        name=str(path),
        notes=[*notes, *rate_notes(read_options.fps, rate_of(times, fps))],
    )


def tracks_recording(
    points: Array,
    frames: Array,
    ids: Sequence[object] | Array | None,
    joints: Sequence[str],
    path: Path | str,
    read_options: ReadOptions,
    *,
    frame_count: int | None = None,
    scores: Array | None = None,
    least_score: float = 0,
    notes: Iterable[str] = (),
    **details: Any,
) -> Recording:
    """A tracker's instances as one recording, with channels ``body/joint.x`` for several bodies.

    Args:
        points: ``(instances, joints, 2 or 3)``: one body in one frame each, NaN where unseen.
        frames: Each instance's frame, from 0. A frame without an instance is a gap.
        ids: Each instance's track or individual, or None where the tracker gives none.
        frame_count: The length of the video, if that is known.
        scores: ``(instances, joints)`` confidences; NaN for points that have none.
        least_score: The tracker's own cut-off, which ``read_options.confidence`` overrides.
        details: ``fps``, ``unit`` and ``times``, as for ``points_recording``.
    """
    notes = list(notes)
    if scores is not None:
        least = least_score if read_options.confidence is None else read_options.confidence
        seen = np.isfinite(points[..., 0])
        notes += confidence_notes(int((seen & (scores < least)).sum()), int(seen.sum()), least)
        points = np.where((scores < least)[..., None], np.nan, points)
    bodies, choices = follow_bodies(points, frames, ids, read_options.body, path)
    count = max(frame_count or 0, int(np.max(frames, initial=-1)) + 1)
    check_count(Path(path), count, MOST_FRAMES, "frames")
    shape = (count, len(bodies) * len(joints), points.shape[2])
    check_expansion(Path(path), 8 * math.prod(shape), points.nbytes + 1)
    tracks = np.full(shape, np.nan)
    for index, rows in enumerate(bodies.values()):
        tracks[frames[rows], index * len(joints) : (index + 1) * len(joints)] = points[rows]
    joints = [joint.replace("/", " ") for joint in joints]
    names = [f"{body}/{joint}" if len(bodies) > 1 else joint for body in bodies for joint in joints]
    return points_recording(tracks, names, path, read_options, notes=notes + choices, **details)
