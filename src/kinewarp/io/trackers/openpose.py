"""OpenPose's output: a folder with a JSON file for each frame. Other trackers write it too."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from kinewarp.core.errors import MALFORMED, KinewarpError, counted, some_of
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.io.formats import count_recordings
from kinewarp.io.limits import MOST_JOINTS, check_count, check_expansion
from kinewarp.io.numbering import frame_indices
from kinewarp.io.options import ReadOptions
from kinewarp.io.points import tracks_recording
from kinewarp.io.rigs import face_of, hand_of
from kinewarp.io.trackers.keypoints import LEAST_CONFIDENCE, body_joints

_NAME = re.compile(r"(.*?)[_.\- ]?(\d{1,18})(?:_keypoints(_\d+)?)?\.json", re.IGNORECASE)
_VIDEO_FRAME = re.compile(r"_\d{12}_keypoints")  # how OpenPose names the frames of a video
_PARTS = ("pose", "hand_left", "hand_right", "face")

_Person = dict[str, Array]


def frame_files(folder: Path) -> list[Path]:
    """The numbered JSON files in a folder, series by series."""
    return [path for series in _series(folder).values() for path in series.values()]


def is_openpose_folder(folder: Path) -> bool:
    """Whether a folder is mostly numbered JSON files of people."""
    files = frame_files(folder)
    entries = [path for path in folder.iterdir() if not path.name.startswith(".")]
    if not files or len(files) <= 2 * count_recordings(entries):
        return False
    return any(_people_in(path) is not None for path in files[:: len(files) // 5 + 1])


def read_openpose(path: Path, read_options: ReadOptions) -> list[Recording]:
    """A recording for each video whose frames the folder holds."""
    series = _series(path)
    series = {name: files for name, files in series.items() if len(files) > 1} or series
    return [
        _recording(files, f"{path}#{name}" if len(series) > 1 else str(path), read_options)
        for name, files in series.items()
    ]


def _series(folder: Path) -> dict[str, dict[int, Path]]:
    series: dict[str, dict[int, Path]] = defaultdict(dict)
    for path in folder.iterdir():
        if (match := _NAME.fullmatch(path.name)) and not path.name.startswith("."):
            series[match[1] + (match[3] or "")][int(match[2])] = path
    return {name: dict(sorted(series[name].items())) for name in sorted(series)}


def _people_in(path: Path) -> list[_Person] | None:
    """The people in one frame's file; None if it is damaged."""
    try:
        return [_person(each) for each in json.loads(path.read_bytes())["people"]]
    except (*MALFORMED, OSError):
        return None


def _person(entry: dict[str, Any]) -> _Person:
    """Each part as rows of coordinates and confidence, under a key such as 'face_2d'."""
    person = {"id": np.ravel(entry.get("person_id", -1))[:1].astype(str)}
    for part in _PARTS:
        for kind, width in (("", 3), ("_2d", 3), ("_3d", 4)):
            if values := entry.get(f"{part}_keypoints{kind}"):
                person[part + (kind or "_2d")] = np.array(values, float).reshape(-1, width)
    return person


def _recording(files: dict[int, Path], name: str, read_options: ReadOptions) -> Recording:
    people_of = {path: _people_in(path) for path in files.values()}
    damaged = [path.name for path, people in people_of.items() if people is None]
    if len(damaged) > 1 + len(files) // 10:
        raise KinewarpError(
            f"{name}: {counted(len(damaged), 'file')} are not OpenPose's JSON: "
            f"{some_of(damaged, 3)}. Remove them, or run the tracker again."
        )
    of_video = _VIDEO_FRAME.search(next(iter(files.values())).name) is not None
    frames, notes = frame_indices(list(files), of_video=of_video)
    people = [person for each in people_of.values() for person in each or ()]
    row_frames = np.repeat(frames, [len(each or ()) for each in people_of.values()])
    size = sum(path.stat().st_size for path in files.values())
    points, joints = _points(people, read_options, name, size)
    ids = ["".join(person["id"]) for person in people]
    usable = "-1" not in ids and "" not in ids
    notes += [f"damaged, and read as a gap: {some_of(damaged)}"] * bool(damaged)
    return tracks_recording(
        points[..., :-1],
        row_frames,
        ids if usable else None,
        joints,
        name,
        read_options,
        frame_count=frames[-1] + 1,
        scores=points[..., -1],
        least_score=LEAST_CONFIDENCE,
        notes=notes,
    )


def _points(
    people: list[_Person], read_options: ReadOptions, name: str, size: int
) -> tuple[Array, list[str]]:
    """``(people, joints, coordinates and confidence)`` and the joints' names. 3-D is preferred."""
    solid = any(key.endswith("3d") and each[key].any() for each in people for key in each)
    blocks = []
    joints: list[str] = []
    for part in _PARTS:
        key = f"{part}_{2 + solid}d"
        shapes = Counter(person[key].shape for person in people if key in person)
        if not shapes:
            continue
        if len(shapes) > 1:
            raise KinewarpError(
                f"{name}: its files differ in their number of {part} keypoints "
                f"({some_of(count for count, _ in shapes)}). Give each model's files a folder."
            )
        (shape,) = shapes
        check_count(Path(name), shape[0], MOST_JOINTS, "keypoints")
        check_expansion(Path(name), 8 * len(people) * shape[0] * shape[1], size)
        block = np.array([person.get(key, np.zeros(shape)) for person in people])
        block[~block[..., :-1].any(axis=2) | ~(block[..., -1] > 0)] = np.nan
        blocks.append(block)
        joints += _names(part, block[..., :-1], read_options, name)
    if not blocks:
        raise KinewarpError(f"{name}: shows nobody in any frame. Run the tracker again.")
    return np.concatenate(blocks, axis=1), joints


def _names(part: str, points: Array, read_options: ReadOptions, name: str) -> tuple[str, ...]:
    count = points.shape[1]
    if part == "pose":
        return body_joints(points, read_options, name)
    if part == "face":
        return face_of(count)
    hand = hand_of(part.removeprefix("hand_"))
    return hand if count == len(hand) else tuple(f"{part}_{i + 1}" for i in range(count))
