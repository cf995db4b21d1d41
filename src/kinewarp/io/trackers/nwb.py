"""Pose in NWB files (the ndx-pose extension): a time series for each point of each individual.

It is read with h5py, since sleap-io opens only the NWB files that it wrote itself.
"""

import re
from collections import defaultdict
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np

from kinewarp.core.errors import NotARecordingError
from kinewarp.core.recording import Recording
from kinewarp.core.roles import usual_step
from kinewarp.core.typing import Array
from kinewarp.io.hdf5 import attribute_text, groups_in, member, open_hdf5, texts_of, whole
from kinewarp.io.limits import check_expansion
from kinewarp.io.options import ReadOptions
from kinewarp.io.points import tracks_recording
from kinewarp.io.trackers.sleap_analysis import LEAST_SCORE

_LEAST_LIKELIHOOD = 0.6  # DeepLabCut's own cut-off, as for its tables
_DESCRIPTION = re.compile(r"Keypoint (.+) from individual (.+)\.")  # DeepLabCut's converters'
_TYPE_NAME = re.compile(r"^(pose_?estimation(_?series)?|track=)_?", re.IGNORECASE)
_UNITS = {"meters": "m", "centimeters": "cm", "millimeters": "mm", "m": "m", "cm": "cm", "mm": "mm"}


class _Series(NamedTuple):
    individual: str
    joint: str
    times: Array
    points: Array
    scores: Array
    unit: str
    software: str


def read_nwb(path: Path, read_options: ReadOptions) -> list[Recording]:
    """A recording for each video that was tracked, with all its individuals."""
    series_of: dict[str, list[_Series]] = defaultdict(list)
    with open_hdf5(path) as file:
        for group in groups_in(file):
            if attribute_text(group, "neurodata_type") == "PoseEstimationSeries":
                videos = texts_of(member(group.parent, "original_videos", path), path)
                video = PureWindowsPath(videos[0]).stem if videos else _name(group.parent.parent)
                if len((series := _series(group, path)).times):
                    series_of[video].append(series)
        if not series_of:
            raise NotARecordingError(
                f"{path}: has no PoseEstimation. Give a file with pose, or save its motion as CSV."
            )
        return [
            _recording(series, f"#{video}" * (len(series_of) > 1), path, read_options)
            for video, series in series_of.items()
        ]


def _name(group: Any) -> str:
    name = group.name.rpartition("/")[2]
    return _TYPE_NAME.sub("", name) or name


def _series(group: Any, path: Path) -> _Series:
    data, stamps, rated = (
        member(group, name, path) for name in ("data", "timestamps", "confidence")
    )
    points = whole(data, path) * data.attrs.get("conversion", 1.0) + data.attrs.get("offset", 0.0)
    if stamps is None:
        start = member(group, "starting_time", path)
        times = start[()] + np.arange(len(points)) / float(start.attrs["rate"])
    else:
        times = whole(stamps, path)
    scores = np.full(len(points), np.nan) if rated is None else whole(rated, path)
    described = _DESCRIPTION.fullmatch(attribute_text(group, "description"))
    joint, individual = described.groups() if described else (_name(group), _name(group.parent))
    software = "".join(texts_of(member(group.parent, "source_software", path), path)).lower()
    unit = _UNITS.get(attribute_text(data, "unit"), "")
    return _Series(individual, joint, times, points, scores, unit, software)


def _recording(series: list[_Series], suffix: str, path: Path, options: ReadOptions) -> Recording:
    """Put the series on one grid of frames. Each may have left out other frames."""
    individuals = list(dict.fromkeys(each.individual for each in series))
    joints = list(dict.fromkeys(each.joint for each in series))
    times = np.unique(np.concatenate([each.times for each in series]))
    step = usual_step(max((each.times for each in series), key=len)) or 1.0
    if step >= 1 and not (times % 1).any():  # converters that lack the video write frame numbers
        frames, clock = times.astype(int), None
    else:
        if series[0].software == "sleap":  # its times are the video's, which begins at 0
            times = np.union1d(times, [0])
        frames = np.r_[0, np.round(np.diff(times) / step).cumsum()].astype(int)
        check_expansion(path, 8 * frames[-1])
        clock = np.interp(np.arange(frames[-1] + 1), frames, times)
    shape = (len(individuals), frames[-1] + 1, len(joints))
    check_expansion(path, 8 * float(np.prod(shape, dtype=float)))
    points, scores = np.full((*shape, series[0].points.shape[1]), np.nan), np.full(shape, np.nan)
    for each in series:
        rows = frames[np.searchsorted(times, each.times)]
        index = individuals.index(each.individual), rows, joints.index(each.joint)
        points[index], scores[index] = each.points, each.scores
    return tracks_recording(
        points.reshape(-1, *points.shape[2:]),
        np.tile(np.arange(shape[1]), shape[0]),
        np.repeat(individuals, shape[1]),
        joints,
        f"{path}{suffix}",
        options,
        scores=scores.reshape(-1, len(joints)),
        least_score=_LEAST_LIKELIHOOD if series[0].software == "deeplabcut" else LEAST_SCORE,
        unit=series[0].unit,
        times=clock,
    )
