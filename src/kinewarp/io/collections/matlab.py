"""MATLAB's .mat files: a matrix, a cell array of clips, or a Qualisys export."""

import re
from pathlib import Path

import numpy as np

from kinewarp.core.errors import (
    MALFORMED,
    KinewarpError,
    NotARecordingError,
    as_user_error,
    some_of,
)
from kinewarp.core.recording import Recording
from kinewarp.core.roles import label_text
from kinewarp.core.typing import Array
from kinewarp.io.arrays import recordings_from_arrays
from kinewarp.io.clips import clip_recordings, time_first
from kinewarp.io.collections.matlab_files import Variables, load_variables
from kinewarp.io.mocap.markers import marker_recording
from kinewarp.io.options import ReadOptions

# The names that the arrays of an .npz file have, and what MATLAB's users call them.
_SPELLINGS = {
    "fps": "fps|fs|s?rate|framerate|sampl(e|ing)(rate|freq|frequency)",
    "channels": "channels|(channel|joint|column|marker)(name|label)s",
    "times": "t|times?",
    "labels": r"(train|test)?(y|\w*labels?|class|classes|targets?)(train|test)?",
    "values": "values|frames|data|x",
}
_LISTS = "offsets|names|subjects|frame_shape|seg_(recording|start|stop|label)"


def read_matlab(path: Path, read_options: ReadOptions) -> list[Recording]:
    """Read a Qualisys export, cell arrays of clips, or one matrix of frames."""
    variables = load_variables(path)
    message = (
        f"{path}: its variables do not fit each other ({some_of(variables)}). "
        "Save the frames as 'values', with any 'labels', 'channels' and 'fps'."
    )
    with as_user_error(message, *MALFORMED):
        markers = _qualisys(variables, path, read_options)
        return markers or _recordings(variables, path, read_options)


def _recordings(variables: Variables, path: Path, read_options: ReadOptions) -> list[Recording]:
    meanings = {name: _meaning(name) for name in variables}
    known = {
        meaning: _as_array(variables[name])
        for name, meaning in meanings.items()
        if meaning and meaning != "values"
    }
    fps = read_options.fps or (known["fps"].flat[0].item() if "fps" in known else None)
    channels = known["channels"].tolist() if "channels" in known else None
    candidates = {
        n: v for n, v in variables.items() if meanings[n] in ("", "values") and _is_data(v)
    }
    cells = {name: value for name, value in candidates.items() if isinstance(value, list)}
    recordings = []
    for name, cell in cells.items():
        clips, notes = time_first(cell, channels)
        labels = _labels_for(name, len(clips), variables)
        stem = f"{name.rpartition('.')[2]}_" if len(cells) > 1 else ""
        recordings += clip_recordings(
            clips, labels, path, fps=fps, channels=channels, notes=notes, stem=stem
        )
    if recordings:
        return recordings
    values, notes = _frames(candidates, known, path)
    if known.get("times", values).shape != values.shape[:1]:
        known.pop("times", None)
    recordings = recordings_from_arrays(known | {"values": values}, path, read_options)
    for recording in recordings:
        recording.notes += notes
    return recordings


def _meaning(name: str) -> str:
    last = name.rpartition(".")[2].lower()
    found = (key for key, each in _SPELLINGS.items() if re.fullmatch(each, last.replace("_", "")))
    return last if re.fullmatch(_LISTS, last) else next(found, "")


def _as_array(value: Array | list[Array]) -> Array:
    """A short list of numbers or texts. MATLAB pads texts, and counts in doubles."""
    if isinstance(value, list):
        value = np.array([each.flat[0] if each.size else "" for each in value])
    if value.dtype.kind == "U":
        return np.char.strip(value)
    whole = value.dtype.kind == "f" and (np.abs(value) < 2**53).all() and not (value % 1).any()
    return value.astype(int) if whole else value


def _is_data(value: Array | list[Array]) -> bool:
    parts = value if isinstance(value, list) else [value]
    return all(part.dtype.kind in "fiu" and part.size > 1 for part in parts) and bool(parts)


def _labels_for(name: str, count: int, variables: Variables) -> list[str]:
    """Of the lists with a label for each clip, the one for the same half of the data."""
    half = re.findall("train|test", name.lower())[-1:]
    for key, value in variables.items():
        if _meaning(key) == "labels" and re.findall("train|test", key.lower())[-1:] in (half, []):
            labels = _as_array(value)
            if labels.shape == (count,):
                return list(map(label_text, labels))
    return [""] * count


def _frames(candidates: Variables, known: dict[str, Array], path: Path) -> tuple[Array, list[str]]:
    """The one array of motion, with its frames or its clips on the first axis."""
    named = [name for name in candidates if _meaning(name) == "values"]
    tables = [name for name, value in candidates.items() if np.ndim(value) > 1]
    names = [name for name in named if name in tables] or tables or list(candidates)
    if not names:
        raise NotARecordingError(f"{path}: holds no matrix of numbers. Save one as 'values'.")
    if len(names) > 1:
        raise KinewarpError(
            f"{path}: cannot tell which variable holds the frames ({some_of(names)}). "
            "Name it 'values', or save it alone."
        )
    values = np.asarray(candidates[names[0]])
    aside = [name for name in candidates if name != names[0]]
    notes = [f"set aside: {some_of(aside)}"] if aside else []
    listed = known.get("times", known.get("labels", np.empty(0)))
    if listed.size in values.shape and "offsets" not in known:
        return np.moveaxis(values, values.shape.index(listed.size), 0), notes
    (values,), guesses = time_first([values], known.get("channels", np.empty(0)).tolist())
    return values, notes + guesses


def _qualisys(variables: Variables, path: Path, read_options: ReadOptions) -> list[Recording]:
    """Its trajectories are (markers, x y z residual, frames), in millimetres."""
    data = next((name for name in variables if name.endswith(".Trajectories.Labeled.Data")), "")
    if not data:
        return []
    rate = variables[data.replace("Trajectories.Labeled.Data", "FrameRate")]
    labels = _as_array(variables[data.removesuffix("Data") + "Labels"]).ravel().tolist()
    points = np.reshape(variables[data], (len(labels), 4, -1))[:, :3].transpose(2, 0, 1)
    fps = _as_array(rate).item()
    return [
        marker_recording(points, list(map(str, labels)), path, read_options, fps=fps, unit="mm")
    ]
