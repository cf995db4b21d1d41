"""Pictures for the page, as JPEG sheets: so any video that can be read can be played, exactly."""

import io
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from kinewarp.core.errors import KinewarpError
from kinewarp.core.extras import load_extra
from kinewarp.core.typing import Array
from kinewarp.io.formats import SUFFIXES
from kinewarp.io.image_folder import frames_in
from kinewarp.review.shelf import Shelf

_COLUMNS = 8
_NO_NETWORK = {"protocol_whitelist": "none"}
_files_in = lru_cache(maxsize=8)(frames_in)


def film_sheet(shelf: Shelf, place: int, frames: Sequence[int], size: int) -> bytes:
    """The pictures of some frames, which never go backward, in rows of eight."""
    path = shelf.path(place)
    try:
        if path.is_dir():
            files = _files_in(path)
            pictures = [_from_file(files[frame]) for frame in frames]
        elif SUFFIXES.get(path.suffix.lower(), "").startswith("video"):
            pictures = _from_video(path, frames, shelf.origins[place].frames, size)
        else:
            pictures = _from_values(shelf, place, frames)
        cell = ImageOps.contain(pictures[0], (min(size, 2 * max(pictures[0].size)),) * 2).size
    except (OSError, IndexError, ValueError):
        raise KinewarpError(f"{path}: its pictures cannot be read. Check that it plays.") from None
    sheet = Image.new("RGB", (cell[0] * _COLUMNS, cell[1] * -(-len(frames) // _COLUMNS)))
    for index, picture in enumerate(pictures):
        row, column = divmod(index, _COLUMNS)
        sheet.paste(
            picture.resize(cell, Image.Resampling.BILINEAR), (column * cell[0], row * cell[1])
        )
    output = io.BytesIO()
    sheet.save(output, "JPEG", quality=85)
    return output.getvalue()


def _from_file(path: Path) -> Image.Image:
    with Image.open(path) as image:
        image.draft("RGB", (640, 640))
        if image.mode.startswith(("I", "F")):
            return _stretched(np.asarray(image, np.float32)[None])[0]
        return ImageOps.contain(ImageOps.exif_transpose(image).convert("RGB"), (640, 640))


def _from_values(shelf: Shelf, place: int, frames: Sequence[int]) -> list[Image.Image]:
    assert shelf.layout.picture
    columns, shape = shelf.layout.picture
    values = shelf.layout.arrange(shelf.recording(place).values[list(frames)])[:, columns]
    return _stretched(np.nan_to_num(values).reshape(-1, *shape))


def _stretched(pictures: Array) -> list[Image.Image]:
    levels = 255 * (pictures - pictures.min()) / max(np.ptp(pictures), 1e-30)
    return [Image.fromarray(picture.astype(np.uint8)) for picture in levels]


def _from_video(path: Path, frames: Sequence[int], length: int, size: int) -> list[Image.Image]:
    av = load_extra("av", "video", path)
    try:
        stamps = _stamps(path, path.stat().st_mtime_ns)
        with path.open("rb") as file, av.open(file, options=_NO_NETWORK) as container:
            stream = container.streams.video[0]
            stretch = float(stream.sample_aspect_ratio or 1)
            chosen = _chosen(container, frames, stamps if len(stamps) == length else None)
            converter, pictures = av.video.reformatter.VideoReformatter(), []
            for frame in chosen:
                shrink = max(1, stretch * frame.width / size, frame.height / size)
                sides = (
                    round(side / shrink) or 1 for side in (stretch * frame.width, frame.height)
                )
                picture = converter.reformat(frame, *sides, "rgb24").to_image()
                pictures.append(picture.rotate(90 * round(frame.rotation / 90), expand=True))
            return pictures
    except av.FFmpegError as error:
        raise ValueError from error


def _chosen(container: Any, frames: Sequence[int], stamps: Array | None) -> Iterator[Any]:
    """Seek where the packets' times tell the frames' numbers, and else count from the start."""
    if stamps is not None and frames[0]:
        container.seek(int(stamps[frames[0]]), stream=container.streams.video[0])
    left, frame = list(reversed(frames)), None
    for number, frame in enumerate(container.decode(video=0)):
        if stamps is not None and frames[0]:
            number = int(np.searchsorted(stamps, frame.pts or 0))
        while left and left[-1] <= number:
            left.pop()
            yield frame
        if not left:
            return
    yield from [frame] * len(left) * (frame is not None)


@lru_cache(maxsize=64)
def _stamps(path: Path, modified: int) -> Array:
    av = load_extra("av", "video", path)
    with path.open("rb") as file, av.open(file, options=_NO_NETWORK) as container:
        packets = container.demux(video=0)
        return np.unique([p.pts for p in packets if p.pts is not None and not p.is_discard])
