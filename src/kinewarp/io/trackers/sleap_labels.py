"""SLEAP's .slp files and JABS's pose files, through sleap-io."""

from collections import defaultdict
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError, NotARecordingError
from kinewarp.core.extras import load_extra
from kinewarp.core.recording import Recording
from kinewarp.io.hdf5 import check_whole_file, open_hdf5
from kinewarp.io.options import ReadOptions
from kinewarp.io.points import tracks_recording
from kinewarp.io.trackers.sleap_analysis import LEAST_SCORE

_LEAST_JABS_CONFIDENCE = 0.3  # JABS's own cut-off


def read_slp(path: Path, read_options: ReadOptions) -> list[Recording]:
    """A recording for each video that has instances. A person's corrections replace predictions."""
    sleap_io = load_extra("sleap_io", "sleap", path)
    with open_hdf5(path) as file:
        check_whole_file(file, path)
        labels = sleap_io.load_slp(str(path.absolute()), open_videos=False)
    return _recordings(labels, path, read_options, LEAST_SCORE)


def read_jabs(path: Path, read_options: ReadOptions) -> list[Recording]:
    """The twelve points of each mouse, in any version of JABS's format."""
    sleap_io = load_extra("sleap_io", "sleap", path)
    with open_hdf5(path) as file:
        check_whole_file(file, path)
        labels = sleap_io.load_jabs(str(path.absolute()))
    return _recordings(labels, path, read_options, _LEAST_JABS_CONFIDENCE)


def _recordings(
    labels: Any, path: Path, read_options: ReadOptions, least_score: float
) -> list[Recording]:
    frames_of = defaultdict(list)
    for frame in labels.labeled_frames:
        frames_of[frame.video].append(frame)
    shown = [video for video, frames in frames_of.items() if any(map(len, frames))]
    if not shown:
        raise NotARecordingError(f"{path}: has no instances. Run inference, and save the result.")
    stems = [PureWindowsPath(np.ravel(video.filename)[0]).stem for video in shown]
    members = stems if len(set(stems)) == len(stems) else range(len(stems))
    names = [f"{path}#{member}" for member in members] if len(shown) > 1 else [str(path)]
    indices = {track: index for index, track in enumerate(labels.tracks)}
    return [
        _recording(frames_of[video], indices, name, read_options, least_score)
        for video, name in zip(shown, names, strict=True)
    ]


def _recording(
    frames: list[Any], indices: dict[Any, int], name: str, read_options: ReadOptions, least: float
) -> Recording:
    """``indices`` numbers the tracks, in the order by which users count them."""
    rows = [(f.frame_idx, each) for f in frames for each in f.user_instances + f.unused_predictions]
    tracked = [row for row in rows if row[1].track is not None]
    # Stray instances are what the tracker rejected, unless it was hardly run at all.
    if is_tracked := 2 * len(tracked) > len(rows):
        rows = sorted(tracked, key=lambda row: indices[row[1].track])
    numbers, instances = zip(*rows, strict=True)
    joints = instances[0].skeleton.node_names
    if any(
        each.skeleton.node_names != joints for each in {i.skeleton: i for i in instances}.values()
    ):
        raise KinewarpError(f"{name}: has several skeletons. Save each in a file of its own.")
    unscored = np.full(len(joints), np.nan)
    nodes = [each.points for each in instances]
    points = np.array([each["xy"] for each in nodes], float)
    points[~np.array([each["visible"] for each in nodes])] = np.nan
    video = frames[0].video.backend_metadata
    return tracks_recording(
        points,
        np.array(numbers, int),
        [each.track.name for each in instances] if is_tracked else None,
        joints,
        name,
        read_options,
        frame_count=max(*(video.get("shape") or ())[:1], 0, *(f.frame_idx + 1 for f in frames)),
        scores=np.array([n["score"] if "score" in n.dtype.fields else unscored for n in nodes]),
        least_score=least,
        fps=video.get("fps"),
    )
