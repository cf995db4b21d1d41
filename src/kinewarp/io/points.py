"""Named points over time, as a recording."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.io.options import ReadOptions


def points_recording(
    points: Array,
    names: Sequence[str],
    path: Path | str,
    read_options: ReadOptions,
    *,
    fps: float | None = None,
    unit: str = "",
    times: Array | None = None,
    notes: Iterable[str] = (),
) -> Recording:
    """``points`` is ``(frames, joints, 2 or 3)``. A rate that is not above zero is no rate."""
    if not points.size:
        lacks = "points" if len(points) else "frames"
        raise KinewarpError(f"{path}: holds no {lacks}. Export it again, with its motion.")
    suffix = f" ({unit})" if unit.isalpha() else ""
    return Recording(
        points.reshape(len(points), -1),
        read_options.fps or (fps if fps and 0 < fps < 1e9 else None),
        [f"{name}.{axis}{suffix}" for name in names for axis in "xyz"[: points.shape[2]]],
        times=None if read_options.fps else times,
        name=str(path),
        notes=notes,
    )
