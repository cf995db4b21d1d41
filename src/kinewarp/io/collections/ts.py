"""The .ts files of aeon and sktime: a clip on each line, with colons between its channels."""

import re
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError, NotARecordingError, counted
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.io.clips import clip_recordings, padded_columns
from kinewarp.io.limits import check_expansion
from kinewarp.io.number_rows import is_blank, numbers
from kinewarp.io.options import ReadOptions
from kinewarp.io.text import read_text

_STAMPED = re.compile(r"\(([^(),]*),([^(),]*)\)")
_BETWEEN_STAMPED = re.compile(r":(?![^(),]{0,40},[^(),]*\))")


def read_ts(path: Path, read_options: ReadOptions) -> list[Recording]:
    """Read each line as a labelled clip."""
    text = read_text(path)
    lines = [(i, line.strip()) for i, line in enumerate(text.splitlines(), 1) if not is_blank(line)]
    start = next((i for i, (_, line) in enumerate(lines) if line.lower() == "@data"), None)
    if start is None:
        raise NotARecordingError(f"{path}: has no @data line. Save it as aeon or sktime does.")
    words = (line.lower().split() for _, line in lines[:start] if line.startswith("@"))
    tags = {key[1:]: rest for key, *rest in words}
    stamped, classed, targeted = (
        tags.get(key, [])[:1] == ["true"] for key in ("timestamps", "classlabel", "targetlabel")
    )
    classes = " ".join(tags["classlabel"][1:]) if classed else ""
    clips: list[Array] = []
    labels = []
    notes = ["set aside: each clip's regression target"] if targeted else []
    size, width = 0, 0
    for line_number, line in lines[start + 1 :]:
        fields = _BETWEEN_STAMPED.split(line) if stamped else line.split(":")
        label = fields.pop().strip() if classed or targeted else ""
        width = width or len(fields)
        fault = ""
        if len(fields) != width or not width:
            fault = f"has {counted(len(fields), 'channel')} where {width or 'some'} belong"
        elif classes and f" {label.lower()} " not in f" {classes} ":
            fault = f"ends in {label[:30]!r}, which @classLabel does not list"
        if fault and clips and line_number == lines[-1][0] and len(fields) <= width:
            notes.append("the last clip is cut off, and left out")
            break
        if fault:
            raise KinewarpError(f"{path}: line {line_number} {fault}. Correct it.")
        size += 8 * width * (line.count("(") or max(field.count(",") for field in fields))
        check_expansion(path, size)
        clips.append((_stamped if stamped else _plain)(fields, path, line_number))
        labels.append(label if classed else "")
    return clip_recordings(clips, labels, path, fps=read_options.fps, notes=notes)


def _plain(fields: list[str], path: Path, line: int) -> Array:
    return padded_columns([numbers(field.split(","), path, line) for field in fields])


def _stamped(fields: list[str], path: Path, line: int) -> Array:
    """Channels of (time, value) pairs, with a frame for each time that any of them has."""
    pairs = [_STAMPED.findall(field) for field in fields]
    stamps = [stamp.strip() for channel in pairs for stamp, _ in channel]
    counting = all(re.fullmatch(r"-?\d*\.?\d+", stamp) for stamp in stamps)
    times, frames = np.unique(np.array(stamps, float if counting else object), return_inverse=True)
    values = np.full((len(times), len(fields)), np.nan)
    columns = np.repeat(np.arange(len(fields)), list(map(len, pairs)))
    values[frames, columns] = numbers([cell for each in pairs for _, cell in each], path, line)
    return values
