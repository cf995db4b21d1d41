"""A folder of numbered pictures, as one recording."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.io.formats import count_recordings
from kinewarp.io.numbering import frame_indices, natural_order, with_gaps
from kinewarp.io.options import ReadOptions
from kinewarp.io.pictures import WORKING_SIZE, recording_of
from kinewarp.io.pose import PICTURE_SIZE

_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm")


def in_number_order(paths: Iterable[Path]) -> list[Path]:
    """Paths in natural order: 'frame2' before 'frame10'."""
    return sorted(paths, key=natural_order)


def frames_in(folder: Path) -> list[Path]:
    """The folder's largest series of pictures whose names differ only in their numbers."""
    series: dict[str, list[Path]] = {}
    for path in folder.iterdir():
        if path.suffix.lower() in _SUFFIXES and not path.name.startswith("."):
            series.setdefault(_series_of(path.name.lower()), []).append(path)
    longest = max((series[name] for name in sorted(series)), key=len, default=[])
    if len(longest) < 2:
        return []
    if all(re.fullmatch(r"\d+\.\d+", frame.stem) for frame in longest):
        return sorted(longest, key=lambda frame: float(frame.stem))  # named by time
    return in_number_order(longest)


def is_image_folder(folder: Path) -> bool:
    """Whether a folder is mostly numbered pictures."""
    entries = [path for path in folder.iterdir() if not path.name.startswith(".")]
    others = count_recordings(entries)
    return not any(path.is_dir() for path in entries) and len(frames_in(folder)) > 4 * others


def _series_of(name: str) -> str:
    """The name without its counting numbers. One that is part of a word, as in 'cam1_', stays."""
    return re.sub(r"(?<![a-z\d])\d+|\d+(?=\.\w+$)", "0", name)


def read_image_folder(path: Path, read_options: ReadOptions) -> list[Recording]:
    """Read numbered pictures as pixel features or landmarks. A missing number is a gap."""
    frames = frames_in(path)
    pictures = (_picture(frame, colour=bool(read_options.pose)) for frame in frames)
    recording = recording_of(pictures, read_options, str(path))
    indices, notes = frame_indices(_numbers(frames))
    recording = recording.replace(values=with_gaps(recording.values, indices), notes=notes)
    in_all = sum(each.suffix.lower() in _SUFFIXES for each in path.iterdir())
    if len(frames) < in_all:
        recording.notes.append(f"other pictures lie beside {frames[0].name} to {frames[-1].name}")
    return [recording]


def _numbers(frames: list[Path]) -> list[int]:
    """The last number in each name. A camera's names, such as IMG_4501, count from its first."""
    numbers = [int(re.findall(r"\d{1,18}", f"0 {frame.stem}")[-1]) for frame in frames]
    is_camera = re.fullmatch(r"[A-Z_]{4}\d{4}", frames[0].stem)
    return [number - numbers[0] for number in numbers] if is_camera else numbers


def _picture(path: Path, *, colour: bool) -> Array:
    from PIL import Image, ImageOps

    size = PICTURE_SIZE if colour else WORKING_SIZE
    try:
        with Image.open(path) as image:
            image.draft("RGB" if colour else "L", (size // 2, size // 2))
            levels = 257 if image.mode.startswith("I") else 1  # 16-bit depth pictures
            upright = ImageOps.exif_transpose(image).convert("RGB" if colour else "F")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise KinewarpError(
            f"{path}: is not a picture, or is damaged. Remove or replace it."
        ) from None
    upright.thumbnail((size, size), Image.Resampling.BOX)
    return np.asarray(upright) if colour else np.asarray(upright) / np.float32(levels)
