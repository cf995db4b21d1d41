"""Recordings as CSV and as .npz, in the forms that the readers take."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from kinewarp.core.recording import Recording
from kinewarp.io.label_files.grid import csv_bytes, table_text
from kinewarp.io.label_files.names import guarded
from kinewarp.io.label_files.per_frame import frame_labels

_BLOCK_FRAMES = 4096  # rows that are Python objects at one time


def as_csv(recording: Recording) -> bytes:
    """Time (or, with no rate, the frame), the channels to nine digits, and any labels."""
    names = ["frame" if recording.fps is None else "time_s", *recording.channels]
    clock = np.arange(len(recording)) / (recording.fps or 1)
    if recording.fps and recording.times is not None:
        clock = recording.times
    endings = ["\n"] * len(recording)
    if recording.annotations:
        names.append("label")
        labels = frame_labels(recording, recording.annotations)
        cells = {label: table_text([["", guarded(label)]]) for label in set(labels)}
        endings = [cells[label] for label in labels]
    pattern = "%.12g" + ",%.9g" * len(recording.channels) + "%s"
    values, texts = recording.values, [table_text([map(guarded, names)])]
    for start in range(0, len(recording), _BLOCK_FRAMES):
        block = slice(start, start + _BLOCK_FRAMES)
        rows = zip(
            clock[block].round(9).tolist(), values[block].tolist(), endings[block], strict=True
        )
        texts.append("".join(pattern % (time, *row, ending) for time, row, ending in rows))
    return csv_bytes("".join(texts))


def fit_one_npz(recordings: Sequence[Recording]) -> bool:
    """Whether the recordings can lie end to end in one file: same channels, same even rate."""
    kinds = {(each.channels, each.fps) for each in recordings}
    return len(recordings) == 1 or (len(kinds) == 1 and all(r.times is None for r in recordings))


def as_npz(recordings: Sequence[Recording]) -> bytes:
    """One recording, or several that ``fit_one_npz``, end to end."""
    first = recordings[0]
    arrays: dict[str, Any] = {
        "values": np.concatenate([each.values for each in recordings]),
        "channels": first.channels,
        "fps": first.fps,
        "times": first.times,
    }
    if len(recordings) == 1:
        arrays["labels"] = frame_labels(first, first.annotations) if first.annotations else None
    else:
        arrays["offsets"] = np.cumsum([0, *map(len, recordings)])
        arrays["names"] = [each.name.rpartition("#")[2] for each in recordings]
        if len(set(arrays["names"])) < len(recordings):
            arrays["names"] = [each.name for each in recordings]
        if all(each.subject for each in recordings):
            arrays["subjects"] = [each.subject for each in recordings]
        segments = [
            (index, segment.start, segment.stop, str(segment.label))
            for index, each in enumerate(recordings)
            for segment in each.annotations
            if segment.label is not None
        ]
        keys = ("seg_recording", "seg_start", "seg_stop", "seg_label")
        arrays |= dict(zip(keys, zip(*segments, strict=True), strict=False))
    output = io.BytesIO()
    np.savez(output, **{key: value for key, value in arrays.items() if value is not None})
    return output.getvalue()
