"""AlphaPose's JSON: one list of every person in every picture, as in COCO's results files."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from kinewarp.core.errors import MALFORMED, NotARecordingError, as_user_error
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.io.numbering import frame_indices, natural_order
from kinewarp.io.options import ReadOptions
from kinewarp.io.points import tracks_recording
from kinewarp.io.trackers.keypoints import LEAST_CONFIDENCE, body_joints

_OPENING_BYTES = 4096  # which reach the keys of the first person
# The default layout, and those of --format cmu and open, which map a picture's name to its people.
_OPENING = re.compile(
    rb'\W*(\[\s*\{.*"(keypoints|image_id)"|\{\s*"[^"]+"\s*:\s*\{.*"(bodies|people)")', re.DOTALL
)
_NUMBERED = re.compile(r"(.*?)(\d{1,15})(\.\w+)?")


def read_alphapose(path: Path, read_options: ReadOptions) -> list[Recording]:
    """Read the people of one video. Pictures in which nobody was found are gaps."""
    with path.open("rb") as file:
        if not _OPENING.match(file.read(_OPENING_BYTES)):
            raise NotARecordingError(
                f"{path}: is not AlphaPose's results. For OpenPose, give the whole folder."
            )
    message = f"{path}: is cut off, shows nobody, or mixes models. Run AlphaPose again."
    with as_user_error(message, *MALFORMED):
        pictures, keypoints, ids = zip(*_people(json.loads(path.read_bytes())), strict=True)
        values = np.array(keypoints, float).reshape(len(keypoints), -1, 3)
    frames, notes = _frames(pictures)
    points = values[..., :2]
    recording = tracks_recording(
        points,
        frames,
        ids if all(ids) else None,
        body_joints(points, read_options, str(path)),
        path,
        read_options,
        scores=values[..., 2],
        least_score=LEAST_CONFIDENCE,
        notes=notes,
    )
    return [recording]


def _people(content: Any) -> list[tuple[str, Any, str]]:
    """Each person's picture, keypoints and id. Without tracking, the id is 0 or a list."""
    if isinstance(content, list):
        return [
            (str(each["image_id"]), each["keypoints"], _id_text(each.get("idx")))
            for each in content
        ]
    return [
        (picture, each.get("joints") or each["pose_keypoints_2d"], "")
        for picture, found in content.items()
        for each in found.get("bodies") or found.get("people", ())
    ]


def _id_text(value: Any) -> str:
    return f"{value:.0f}" if isinstance(value, int | float) else ""


def _frames(pictures: tuple[str, ...]) -> tuple[Array, list[str]]:
    """The frame of each picture's name. A video's frames are called 0.jpg, 1.jpg and so on."""
    names = sorted(set(pictures), key=natural_order)
    matches = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    stems = {match[1] for match in matches}
    is_series = len(matches) == len(names) and len(stems) == 1
    numbers = [int(match[2]) for match in matches] if is_series else range(len(names))
    of_video = is_series and all(match[0].startswith(str(int(match[2]))) for match in matches)
    indices, notes = frame_indices(numbers, of_video=of_video)
    index_of = dict(zip(names, indices, strict=True))
    return np.array([index_of[name] for name in pictures]), notes
