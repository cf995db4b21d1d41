"""NumPy's .npy and .npz files. Pickled objects are never loaded."""

import math
import tokenize
import zipfile
import zlib
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from kinewarp.core.errors import MALFORMED, KinewarpError, as_user_error, some_of
from kinewarp.core.recording import Recording
from kinewarp.core.roles import label_text
from kinewarp.core.segments import Segment, segments_from_frames
from kinewarp.core.table.clock import rate_notes
from kinewarp.core.typing import Array
from kinewarp.io.clips import clip_recordings, time_first
from kinewarp.io.limits import check_expansion
from kinewarp.io.options import ReadOptions
from kinewarp.io.pictures import from_pictures

DAMAGE = (*MALFORMED, tokenize.TokenError, zipfile.BadZipFile, zlib.error)
"""What NumPy and zipfile raise on a damaged file."""

_VALUE_KEYS = ("values", "frames", "data")


def read_arrays(path: Path, read_options: ReadOptions) -> list[Recording]:
    """Read an array of frames, or the named arrays that describe one or more recordings."""
    message = (
        f"{path}: is damaged, or holds something other than arrays of numbers and text. "
        "Save it again with numpy.save or numpy.savez, without objects."
    )
    with as_user_error(message, *DAMAGE):
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            arrays = {"values": loaded} if isinstance(loaded, np.ndarray) else _unzip(loaded, path)
        for array in arrays.values():  # an array of nothing can claim any shape
            check_expansion(path, math.prod(size or 1 for size in array.shape))
        return recordings_from_arrays(arrays, path, read_options)


def _unzip(archive: Any, path: Path) -> dict[str, Array]:
    members = archive.zip.infolist()
    # zipfile keeps to a member's stated size only for the two methods that NumPy writes.
    if any(
        each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members
    ):
        raise ValueError
    check_expansion(path, sum(each.file_size for each in members))
    return {key: value for key, value in archive.items() if isinstance(value, np.ndarray)}


def recordings_from_arrays(
    arrays: dict[str, Array], path: Path, read_options: ReadOptions
) -> list[Recording]:
    """What some named arrays hold: one recording, several end to end, or a stack of clips."""
    own = arrays["fps"].item() if "fps" in arrays else None
    fps, notes = read_options.fps or own, rate_notes(read_options.fps, own)
    tables = [key for key, array in arrays.items() if array.ndim > 1]
    keys = [key for key in _VALUE_KEYS if key in arrays][:1] or tables or list(arrays)
    if len(keys) != 1:
        raise KinewarpError(
            f"{path}: cannot tell which array holds the frames ({some_of(arrays) or 'none'}). "
            "Name it 'values'."
        )
    values = arrays[keys[0]]
    channels = arrays["channels"].tolist() if "channels" in arrays else None
    if (labels := _labels_of_stack(keys[0], arrays)) is not None:
        clips, guesses = time_first(list(values), channels)
        return clip_recordings(
            clips, labels, path, fps=fps, channels=channels, notes=notes + guesses
        )
    whole = Recording(
        values,
        fps,
        channels,
        times=None if read_options.fps else arrays.get("times"),
        name=str(path),
        notes=notes,
    )
    recordings = [whole]
    if "offsets" in arrays:
        bounds = enumerate(pairwise(arrays["offsets"].tolist()))
        recordings = [_member(whole[Segment(*pair)], arrays, path, i) for i, pair in bounds]
    elif len(arrays.get("labels", ())) == len(whole):
        whole.annotations = segments_from_frames(map(label_text, arrays["labels"].tolist()))
    if "frame_shape" not in arrays:
        return recordings
    return [_pictures(each, arrays["frame_shape"], read_options.pixels) for each in recordings]


def _labels_of_stack(key: str, arrays: dict[str, Array]) -> list[str] | None:
    """A label for each clip, if the array is clips of one length rather than frames."""
    values, labels = arrays[key], arrays.get("labels", arrays.get("y"))
    if labels is None or values.ndim < 2 or labels.shape != values.shape[:1]:
        return None
    if {"offsets", "frame_shape"} & {*arrays}:
        return None
    one_recording = values.ndim == 2 or (values.ndim == 3 and values.shape[2] in (2, 3))
    named_for_learning = key.lower() == "x" and "labels" not in arrays and values.ndim > 2
    return None if one_recording and not named_for_learning else list(map(label_text, labels))


def _pictures(recording: Recording, shape: Array, pixels: str | None) -> Recording:
    pictures = recording.values.reshape(len(recording), *shape)
    features = from_pictures(pictures, fps=recording.fps, pixels=pixels)
    return recording.replace(values=features.values, channels=features.channels)


def _member(clip: Recording, arrays: dict[str, Any], path: Path, index: int) -> Recording:
    """One of several recordings that lie end to end, with its labels."""
    annotations = []
    if "labels" in arrays:
        annotations = [Segment(0, len(clip), label_text(arrays["labels"][index]) or None)]
    elif "seg_recording" in arrays:
        mine = arrays["seg_recording"] == index
        columns = (arrays[key][mine].tolist() for key in ("seg_start", "seg_stop", "seg_label"))
        annotations = [Segment(a, b, str(label)) for a, b, label in zip(*columns, strict=True)]
    return clip.replace(
        name=f"{path}#{arrays['names'][index] if 'names' in arrays else index}",
        annotations=annotations,
        subject=str(arrays["subjects"][index]) if "subjects" in arrays else None,
    )
