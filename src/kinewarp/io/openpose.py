"""OpenPose's output: a folder with a JSON file for each frame. Other trackers write it too."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError, counted, some_of
from kinewarp.core.layout import unnamed_joints
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.io.formats import SUFFIXES
from kinewarp.io.limits import MOST_JOINTS, check_count, check_expansion
from kinewarp.io.options import ReadOptions
from kinewarp.io.points import tracks_recording
from kinewarp.io.rigs import RIGS, face_of, hand_of, joints_of_rig

_LEAST_CONFIDENCE = 0.1
_NAME = re.compile(r"(.*?)[_.\- ]?(\d{1,18})(?:_keypoints(_\d+)?)?\.json", re.IGNORECASE)
_PARTS = ("pose", "hand_left", "hand_right", "face")
_MODELS = (
    "openpose_body_25 openpose_coco openpose_mpi openpose_body_135 coco halpe_26 coco_wholebody "
    "mediapipe_pose mediapipe_hand"
)
_RIG_OF = {len(RIGS[name]): name for name in _MODELS.split()}
_MOST_SKIPPED = 100
"""Frame numbers for each file. Beyond this, the numbers are no frame numbers."""

_Person = dict[str, Array]


def frame_files(folder: Path) -> list[Path]:
    return [path for series in _series(folder).values() for path in series.values()]


def is_openpose_folder(folder: Path) -> bool:
    """Whether a folder is mostly numbered JSON files of people."""
    files = frame_files(folder)
    entries = (path for path in folder.iterdir() if not path.name.startswith("."))
    if not files or len(files) <= 2 * sum(p.suffix.lower() in SUFFIXES for p in entries):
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
    """None if the file is damaged."""
    try:
        return [_person(each) for each in json.loads(path.read_bytes())["people"]]
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RuntimeError,
        OverflowError,
        OSError,
    ):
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
    frames = _frames(np.array(list(files)))
    people = [person for each in people_of.values() for person in each or ()]
    moments = np.repeat(frames, [len(each or ()) for each in people_of.values()])
    size = sum(path.stat().st_size for path in files.values())
    points, joints = _points(people, read_options, name, size)
    ids = ["".join(person["id"]) for person in people]
    usable = "-1" not in ids and "" not in ids
    count = frames[-1] + 1
    check_expansion(Path(name), count * points[0].nbytes, size)
    notes = [f"damaged, and read as a gap: {some_of(damaged)}"] * bool(damaged)
    tracks = ids if usable else None
    return tracks_recording(
        points, moments, tracks, joints, name, read_options, frame_count=count, notes=notes
    )


def _frames(numbers: Array) -> Array:
    """Each file's frame, from 0. A missing file is a gap; an even step between them is not."""
    frames = (numbers - numbers[0]) // (np.gcd.reduce(np.diff(numbers)) or 1)
    counting = frames[-1] < _MOST_SKIPPED * len(frames) and 1 in np.diff(frames)
    return frames if counting else np.arange(len(frames))


def _points(
    people: list[_Person], read_options: ReadOptions, name: str, size: int
) -> tuple[Array, list[str]]:
    """``(people, joints, 2 or 3)`` and the joints' names. 3-D is preferred."""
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
        block, confidence = block[..., :-1], block[..., -1]
        block[~(confidence >= _LEAST_CONFIDENCE) | ~block.any(axis=2)] = np.nan
        blocks.append(block)
        joints += _names(part, block, read_options, name)
    if not blocks:
        raise KinewarpError(f"{name}: shows nobody in any frame. Run the tracker again.")
    return np.concatenate(blocks, axis=1), joints


def _names(part: str, points: Array, read_options: ReadOptions, name: str) -> tuple[str, ...]:
    count = points.shape[1]
    if part == "face":
        return face_of(count)
    if part != "pose":
        hand = hand_of(part.removeprefix("hand_"))
        return hand if count == len(hand) else tuple(f"{part}_{i + 1}" for i in range(count))
    rig = read_options.rig or ("openpose_body_25b" if _is_body_25b(points) else _RIG_OF.get(count))
    joints = joints_of_rig(rig, name) if rig else unnamed_joints(count)
    if len(joints) != count:
        raise KinewarpError(
            f"{name}: has {count} keypoints, and {rig} has {len(joints)}. Give another --rig."
        )
    return joints


def _is_body_25b(points: Array) -> bool:
    """Two models have 25 points. Only in BODY_25 are 1 and 8 midway between shoulders and hips."""
    if points.shape[1] != 25:
        return False
    middle, right, left = (points[:, each] for each in ([1, 8], [2, 9], [5, 12]))
    with np.errstate(all="ignore"):
        off = np.abs(middle - (right + left) / 2).sum(axis=2) / np.abs(right - left).sum(axis=2)
    return bool((off > 0.35).sum() > (off <= 0.35).sum())
