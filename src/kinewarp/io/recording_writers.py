"""Recordings as CSV and as .npz, in the forms that the readers take."""

import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.io.label_files.grid import csv_bytes, table_text
from kinewarp.io.label_files.names import guarded
from kinewarp.io.label_files.per_frame import frame_labels

_BLOCK_VALUES = 1 << 18  # that are Python objects at one time


def as_csv(recording: Recording) -> bytes:
    """Time (or, with no rate, the frame), the channels to nine digits, and any labels."""
    return b"".join(csv_blocks(recording, recording.annotations))


def csv_blocks(recording: Recording, segments: Sequence[Segment]) -> Iterator[bytes]:
    """``as_csv`` with these segments for labels: the header, and then some rows at a time."""
    names = ["frame" if recording.fps is None else "time_s", *recording.channels]
    clock = np.arange(len(recording)) / (recording.fps or 1)
    if recording.fps and recording.times is not None:
        clock = recording.times
    labels, endings = frame_labels(recording, segments), {"": "\n"}
    if segments:
        names.append("label")
        endings = {label: table_text([["", guarded(label)]]) for label in set(labels)}
    header, used = table_text([map(guarded, names)]), "".join(endings.values())
    # The labels too decide whether the file opens with a byte-order mark.
    yield csv_bytes(header + used).removesuffix(_encoded(used))
    pattern = "%.12g" + ",%.9g" * len(recording.channels) + "%s"
    values, size = recording.values, _BLOCK_VALUES // len(names) + 1
    for start in range(0, len(recording), size):
        block = slice(start, start + size)
        times = clock[block].round(9).tolist()
        rows = zip(times, values[block].tolist(), labels[block], strict=True)
        yield _encoded("".join(pattern % (time, *row, endings[label]) for time, row, label in rows))


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def fit_one_npz(recordings: Sequence[Recording]) -> bool:
    """Whether the recordings can lie end to end in one file: same channels, same even rate."""
    kinds = {(each.channels, each.fps) for each in recordings}
    return len(recordings) == 1 or (len(kinds) == 1 and all(r.times is None for r in recordings))


def write_npz(
    path: Path, recordings: Sequence[Recording], segments: Sequence[Sequence[Segment]]
) -> None:
    """One recording, or several that ``fit_one_npz`` end to end, of which one is held at a time."""
    first = recordings[0]
    arrays: dict[str, Any] = {"channels": first.channels, "fps": first.fps, "times": first.times}
    if len(recordings) == 1:
        arrays["labels"] = frame_labels(first, segments[0]) if segments[0] else None
    else:
        arrays["offsets"] = np.cumsum([0, *map(len, recordings)])
        arrays["names"] = [each.name.rpartition("#")[2] for each in recordings]
        if len(set(arrays["names"])) < len(recordings):
            arrays["names"] = [each.name for each in recordings]
        if all(each.subject for each in recordings):
            arrays["subjects"] = [each.subject for each in recordings]
        rows = [
            (index, segment.start, segment.stop, str(segment.label))
            for index, some in enumerate(segments)
            for segment in some
            if segment.label is not None
        ]
        keys = ("seg_recording", "seg_start", "seg_stop", "seg_label")
        arrays |= dict(zip(keys, zip(*rows, strict=True), strict=False))
    with zipfile.ZipFile(path, "w") as archive:
        with archive.open("values.npy", "w", force_zip64=True) as member:
            _write_values(member, recordings, path.parent)
        for key, value in arrays.items():
            if value is not None:
                with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                    np.save(member, value, allow_pickle=False)


def _write_values(file: IO[bytes], recordings: Sequence[Recording], scratch: Path) -> None:
    """All the values as one .npy array. They wait on disk, since its header needs their type."""
    with TemporaryFile(dir=scratch) as waiting:
        dtype = np.dtype(np.float32)
        for recording in recordings:
            np.save(waiting, values := recording.values)
            dtype = np.promote_types(dtype, values.dtype)
        shape = sum(map(len, recordings)), len(recordings[0].channels)
        header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        waiting.seek(0)
        for _ in recordings:
            file.write(np.ascontiguousarray(np.load(waiting), dtype).data)
