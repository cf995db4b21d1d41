"""C3D, the binary format of motion laboratories: a header, named parameters, then frames.

ezc3d is the tests' reference, but not the reader: it stops silently at frame 65,535, and a
damaged file can crash it or make it allocate gigabytes.
"""

import math
import re
import struct
from pathlib import Path

import numpy as np

from kinewarp.core.errors import (
    MALFORMED,
    NotARecordingError,
    as_user_error,
    counted,
)
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.io.limits import MOST_FRAMES, MOST_JOINTS, check_count
from kinewarp.io.mocap.markers import marker_recording
from kinewarp.io.number_rows import count_notes
from kinewarp.io.options import ReadOptions
from kinewarp.io.points import points_recording
from kinewarp.io.text import decode

_BLOCK = 512  # bytes; the format counts positions in these
_KEY = 0x50  # the second byte of every C3D file
_DEC = 85  # the processor type with its own floats; 84 is Intel and 86 MIPS
_BYTE_ORDERS = {84: "<", _DEC: "<", 86: ">"}
_MOST_COUNTED = 0xFFFF  # the largest count of 16 bits
_POSE_VALUES = 17  # a 4 × 4 matrix by columns, then its reliability
_COMPUTED = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")


def read_c3d(path: Path, read_options: ReadOptions) -> list[Recording]:
    """Read a file's markers or, if it has none, the poses of its body segments."""
    message = f"{path}: is damaged, or not C3D. Export it again."
    with as_user_error(message, *MALFORMED, struct.error):
        file = _File(path)
        claim = file.claimed_frames()
    check_count(path, claim, MOST_FRAMES, "frames")
    if not file.markers:
        return [_segment_recording(file, claim, read_options)]
    check_count(path, file.markers, MOST_JOINTS, "markers")
    points = file.points(claim)
    notes = count_notes(claim, len(points))
    if file.analog_values:
        channels = file.analog_values // max(file.analog_samples, 1)
        notes.append(f"set aside: {counted(channels, 'analog channel')}")
    labels = file.texts("LABELS", *(f"LABELS{number}" for number in range(2, 10)))
    recording = marker_recording(
        points,
        (labels + [""] * file.markers)[: file.markers],
        path,
        read_options,
        fps=file.rate,
        unit="".join(file.texts("UNITS")[:1]),
        notes=notes,
        computed=file.texts(*_COMPUTED),
    )
    return [recording]


def _segment_recording(file: "_File", claim: float, read_options: ReadOptions) -> Recording:
    """Markerless systems such as Theia3D store only a 4 × 4 pose matrix for each body segment.

    A segment's origin is its joint. Where no origin moves, the rotations are the motion.
    """
    path, ratio = file.path, file.rotation_ratio()
    poses = file.rotations(claim * ratio)
    if not poses.size:
        raise NotARecordingError(f"{path}: holds no markers. Export it again with trajectories.")
    labels = file.texts("LABELS", group="ROTATION")
    labels += [f"segment_{number + 1}" for number in range(len(labels), poses.shape[1])]
    kept = [index for index in range(poses.shape[1]) if not labels[index].startswith("worldbody")]
    names = [re.sub("_4x4$", "", labels[index], flags=re.IGNORECASE) for index in kept]
    poses, fps = poses[:, kept], file.rate * ratio
    notes = count_notes(claim * ratio, len(poses))
    if (np.diff(poses[..., :3, 3], axis=0) > 0).any() or not kept:
        unit = "".join(file.texts("UNITS")[:1])
        return points_recording(
            poses[..., :3, 3], names, path, read_options, fps=fps, unit=unit, notes=notes
        )
    # Two columns of a rotation matrix define it and, unlike angles or quaternions, never jump.
    channels = [f"{name}_rot{column}.{axis}" for name in names for column in "12" for axis in "xyz"]
    columns = poses[..., :3, :2].swapaxes(2, 3).reshape(len(poses), -1)
    fps_given = read_options.fps or fps or None
    return Recording(columns, fps_given, channels, name=str(path), notes=notes)


class _File:
    """The header and parameters of a C3D file, with its frames read on demand."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            head = file.read(512 * _BLOCK)
        section = (head[0] - 1) * _BLOCK
        self.processor = head[section + 3]
        self.order = _BYTE_ORDERS[self.processor]
        words = struct.unpack_from(f"{self.order}2x4H6x2H", head)
        self.markers, self.analog_values, self.first, self.last, block, self.analog_samples = words
        self.scale, _, self.rate = self._floats(np.frombuffer(head, "u1", 12, 12)).tolist()
        self.start = (block - 1) * _BLOCK
        if head[1] != _KEY or min(section, self.start) < _BLOCK or not abs(self.scale) < np.inf:
            raise ValueError
        self.parameters = self._parameters(head, section + 4)
        # The header only copies the parameters, and writers often leave the copy stale.
        rates = (self.number("POINT:RATE"), self.rate)
        self.rate = next((float(f"{rate:.7g}") for rate in rates if 0 < rate < np.inf), 0.0)

    def _floats(self, data: Array) -> Array:
        """Bytes as numbers. DEC's have their halves swapped, and an exponent that is two more."""
        if self.processor != _DEC:
            return data.view(f"{self.order}f4")
        whole = data.view("<u4")
        with np.errstate(invalid="ignore"):
            return (whole << 16 | whole >> 16).view(np.float32) / 4

    def _parameters(self, head: bytes, at: int) -> dict[str, Array]:
        """Each parameter's texts or numbers, under a name such as 'POINT:LABELS'."""
        groups, found = {}, {}
        end = min(self.start, len(head)) if self.start > at else len(head)
        while at + 1 < end and (length := abs(struct.unpack_from("b", head, at)[0])):
            group, name, step = struct.unpack_from(f"{self.order}xb{length}sH", head, at)
            at += length + 2
            if group < 0:
                groups[-group] = name.decode("latin-1").upper()
            else:
                found[group, name.decode("latin-1").upper()] = self._value(head, at + 2)
            at += step or len(head)
        return {f"{groups.get(group)}:{name}": value for (group, name), value in found.items()}

    def _value(self, head: bytes, at: int) -> Array:
        kind, rank = struct.unpack_from("bB", head, at)
        shape = list(head[at + 2 : at + 2 + rank])
        size, at = abs(kind) * math.prod(shape), at + 2 + rank
        data = np.frombuffer(memoryview(head)[at : at + size], "u1")
        if len(data) < size or not size:
            return np.empty(0)
        if kind == -1:
            return data.view(f"S{shape[0] if shape else 1}")
        return (
            self._floats(data) if kind == 4 else data.view(f"{self.order}u2" if kind == 2 else "u1")
        )

    def texts(self, *names: str, group: str = "POINT") -> list[str]:
        """The strings of some parameters, end to end."""
        values = (self.parameters.get(f"{group}:{name}", np.empty(0)) for name in names)
        texts = [text for each in values if each.dtype.kind == "S" for text in each.tolist()]
        return [
            text.strip() for text in decode(b"\n".join([*texts, b""]), self.path).split("\n")[:-1]
        ]

    def number(self, name: str) -> float:
        """A parameter's first number; NaN if it has none."""
        values = self.parameters.get(name, np.empty(0))
        return float(values[0]) if values.size and values.dtype.kind != "S" else np.nan

    def claimed_frames(self) -> float:
        """The stated number of frames. Counts of 16 bits overflow, so long trials use others."""
        start, end = (self.parameters.get(f"TRIAL:ACTUAL_{s}_FIELD") for s in ("START", "END"))
        if start is not None and end is not None and len(start) == len(end) == 2 and end[1]:
            return float((end.astype(float) - start.astype(float)) @ [1, 2**16] + 1)
        if (stated := self.number("POINT:FRAMES")) > 0 and stated != _MOST_COUNTED:
            return stated
        if self.last < _MOST_COUNTED:
            return self.last - self.first + 1
        return self.number("POINT:LONG_FRAMES")

    def rotation_ratio(self) -> float:
        """Samples of the rotations in each frame."""
        ratios = self.number("ROTATION:RATIO"), self.number("ROTATION:RATE") / (self.rate or np.nan)
        return next((round(ratio) for ratio in ratios if 1 <= ratio < _MOST_COUNTED), 1)

    def rotations(self, claim: float) -> Array:
        """``(samples, segments, 4, 4)``, with NaN where the reliability marks a pose as invalid."""
        count, block = self.number("ROTATION:USED"), self.number("ROTATION:DATA_START")
        if not (1 <= count <= MOST_JOINTS and 1 < block < MOST_FRAMES):
            return np.empty(0)
        data = np.memmap(self.path, "u1", "r")[(int(block) - 1) * _BLOCK :]
        width = 4 * _POSE_VALUES * int(count)
        samples = int(min(len(data) // width, claim if claim > 0 else np.inf))
        values = self._floats(np.array(data[: samples * width]))
        values = values.reshape(samples, int(count), _POSE_VALUES)
        values = np.where((values[..., -1:] < 0) | ~np.isfinite(values), np.nan, values)
        return values[..., :-1].reshape(samples, int(count), 4, 4).swapaxes(2, 3)

    def points(self, claim: float) -> Array:
        """``(frames, markers, 3)``, with NaN where the residual marks a point as invalid."""
        word = 4 if self.scale < 0 else 2
        width = word * (4 * self.markers + self.analog_values)
        data = np.memmap(self.path, "u1", "r")[self.start :]
        rows = data[: len(data) // width * width].reshape(-1, width)
        frames = len(rows)
        # What follows the last frame is padding, unless the count is wrong, or it holds rotations.
        foreign = any(name.startswith("ROTATION:") for name in self.parameters)
        foreign |= bool(data[rows.size :].any()) or (frames - claim) * width < _BLOCK
        if 0 < claim < frames and foreign:
            frames = int(claim)
        while frames and not frames <= claim and not rows[frames - 1].any():
            frames -= 1
        taken = np.array(rows[:frames, : 4 * word * self.markers])
        values = self._floats(taken) if word == 4 else taken.view(f"{self.order}i2") * self.scale
        values = values.reshape(frames, self.markers, 4)
        return np.where(values[..., 3:] < 0, np.float32(np.nan), values[..., :3])
