"""Which module reads which file or folder. Each loads when it is first needed."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeAlias

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.io.options import ReadOptions

Reader: TypeAlias = Callable[[Path, ReadOptions], list[Recording]]

_SUFFIXES_OF = {
    "tables.sensor_session:read_session": ".csv .tsv .txt .dat",
    "tables.parquet:read_parquet": ".parquet .pq",
    "gzip_files:read_gzip": ".gz",
    "tables.spreadsheet:read_spreadsheet": ".xlsx .xls .ods",
    "tables.sensor_export:read_sensor_export": ".zip",
    "arrays:read_arrays": ".npy .npz",
    "mocap.bvh:read_bvh": ".bvh",
    "mocap.amc:read_amc": ".amc",
    "mocap.c3d:read_c3d": ".c3d",
    "mocap.trc:read_trc": ".trc",
    "mocap.opensim:read_opensim": ".mot .sto",
    "trackers.hdf5_files:read_hdf5": ".h5 .hdf5",
    "trackers.sleap_labels:read_slp": ".slp",
    "trackers.nwb:read_nwb": ".nwb",
    "trackers.alphapose:read_alphapose": ".json",
    "collections.ts:read_ts": ".ts",
    "collections.arff:read_arff": ".arff",
    "collections.matlab:read_matlab": ".mat",
    "video:read_video": ".mp4 .avi .mov .mkv .webm .m4v .mts .m2ts .m2t .mpg .mpeg .wmv .flv .ogv "
    ".3gp .3g2 .mxf .vob .dv .f4v .qt .mj2 .h264 .264 .h265 .265 .hevc .mjpg .mjpeg .y4m .nut .ivf",
}
SUFFIXES = {suffix: name for name, some in _SUFFIXES_OF.items() for suffix in some.split()}

# Suffixes that two formats share: how to tell the less usual one, and how to read it.
_SHARED_SUFFIXES = {
    ".ts": ("video:is_transport_stream", "video:read_video"),
    ".txt": ("mocap.opensim:is_opensim", "mocap.opensim:read_opensim"),
    ".tsv": ("mocap.opensim:is_opensim", "mocap.opensim:read_opensim"),
}
_ANALYSIS = re.compile(r"(.+?)(\.\d{3}_.*)?\.analysis\.(h5|csv)")
_OTHER_SUFFIX = ("video:is_video", "video:read_video")

# A folder that is one recording: how to tell, and how to read it. OpenPose's may hold pictures too.
_FOLDERS = {
    "trackers.openpose:is_openpose_folder": "trackers.openpose:read_openpose",
    "image_folder:is_image_folder": "image_folder:read_image_folder",
    "tables.sensor_export:is_sensor_export": "tables.sensor_export:read_sensor_export",
}


def reader_of(path: Path) -> Reader | None:
    """The reader of a file, or of a folder that is one recording; None if there is none."""
    if path.is_dir():
        names = (name for test, name in _FOLDERS.items() if _named(test)(path))
        name = next(names, None)
    else:
        suffix = path.suffix.lower()
        name = SUFFIXES.get(suffix)
        if by_content := _SHARED_SUFFIXES.get(suffix) if name else _OTHER_SUFFIX:
            with suppress(OSError):
                name = by_content[1] if _named(by_content[0])(path) else name
    return None if name is None else _named(name)


def without_twins(files: list[Path], is_recording: Callable[[Path], bool]) -> list[Path]:
    """The files, but for a tracker's own file where its export of the same tracks lies beside it.

    DeepLabCut writes a.h5 with a.csv, and SLEAP exports a.slp as a.000_video.analysis.h5.
    """
    own = {path.with_suffix("") for path in files if path.suffix.lower() in (".h5", ".slp")}
    tables = (
        path for path in files if path.suffix.lower() == ".csv" and path.with_suffix("") in own
    )
    copied = {path.with_suffix("") for path in tables if is_recording(path)}
    projects = {
        path.with_name(match[1]) for path in files if (match := _ANALYSIS.fullmatch(path.name))
    }
    exported = {".h5": copied, ".slp": copied | projects}
    return [p for p in files if p.with_suffix("") not in exported.get(p.suffix.lower(), ())]


def count_recordings(paths: list[Path]) -> int:
    """How many files are recordings by their suffix alone. Most JSON files are something else."""
    return sum(path.suffix.lower() in SUFFIXES.keys() - {".json"} for path in paths)


def companions(path: Path) -> list[Path]:
    """The other files that reading ``path`` may open, without results written into a folder."""
    with suppress(KinewarpError, OSError):
        if path.is_dir():
            if _named("tables.sensor_export:is_sensor_export")(path):
                return sorted({*path.glob("[!.]*.[Cc][Ss][Vv]")} - {path / "segments.csv"})
            return _named("trackers.openpose:frame_files")(path) or _named(
                "image_folder:frames_in"
            )(path)
        if path.suffix.lower() == ".amc":
            return [_named("mocap.amc:skeleton_of")(path)]
        return _named("tables.sensor_session:session_files")(path)
    return []


def _named(name: str) -> Any:
    return resolve_name(f"kinewarp.io.{name}")
