"""Telling apart the trackers that all write .h5 files."""

from pathlib import Path

from kinewarp.core.errors import NotARecordingError
from kinewarp.core.recording import Recording
from kinewarp.io.hdf5 import member, open_hdf5
from kinewarp.io.options import ReadOptions
from kinewarp.io.trackers.deeplabcut import read_deeplabcut
from kinewarp.io.trackers.nwb import read_nwb
from kinewarp.io.trackers.pandas_hdf5 import find_frame
from kinewarp.io.trackers.sleap_analysis import read_sleap_analysis
from kinewarp.io.trackers.sleap_labels import read_jabs, read_slp


def read_hdf5(path: Path, read_options: ReadOptions) -> list[Recording]:
    """Read an HDF5 file with the reader that its top-level names call for."""
    with open_hdf5(path) as file:
        if hasattr(member(file, "tracks", path), "shape") and "node_names" in file:
            reader = read_sleap_analysis
        elif "poseest" in file:
            reader = read_jabs
        elif "pred_points" in file:
            reader = read_slp
        elif "nwb_version" in file.attrs:
            reader = read_nwb
        elif find_frame(file) is not None:
            reader = read_deeplabcut
        else:
            raise NotARecordingError(
                f"{path}: is not the HDF5 of DeepLabCut, SLEAP, JABS or NWB. Save it as CSV."
            )
    return reader(path, read_options)
