"""Processor time of the readers of trackers' files, on a sample and on ten times its frames.

python benchmarks/readers.py FORMATS, where FORMATS is the folder of sample files.
"""

import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import sleap_io

import kinewarp as kw


def deeplabcut(formats, folder, times):
    path = shutil.copyfile(next(formats.glob("deeplabcut/*.h5")), folder / "a.h5")
    with h5py.File(path, "r+") as file:
        table = file["df_with_missing/table"]
        records = np.tile(table[()], times)
        records["index"] = np.arange(len(records))
        table.resize(records.shape)
        table[:] = records
    return path


def nwb(formats, folder, times):
    path = shutil.copyfile(formats / "nwb/sample.nwb", folder / "a.nwb")
    with h5py.File(path, "r+") as file:
        for series in file["processing/behavior/PoseEstimation"].values():
            for name in ("data", "confidence", "timestamps") * isinstance(series, h5py.Group):
                values = np.concatenate([series.pop(name)[()]] * times)
                series[name] = np.arange(len(values)) if name == "timestamps" else values
    return path


def slp(formats, folder, times):
    labels = sleap_io.load_slp(str(next(formats.glob("sleap/*.slp"))), open_videos=False)
    frames = [
        sleap_io.LabeledFrame(each.video, number, each.instances)
        for number, each in enumerate(labels.labeled_frames * times)
    ]
    sleap_io.Labels(frames).save(str(folder / "a.slp"))
    return folder / "a.slp"


def jabs(_, folder, times):
    """Generated: three mice for ten seconds."""
    shape = (300 * times, 3, 12)
    with h5py.File(folder / "a_pose_est_v4.h5", "w") as file:
        file["poseest/points"] = np.random.default_rng(0).integers(1, 800, (*shape, 2), np.uint16)
        file["poseest/confidence"] = np.ones(shape, np.float32)
        file["poseest/instance_embed_id"] = np.tile([1, 2, 3], (shape[0], 1))
        file["poseest"].attrs["version"] = [4, 0]
    return folder / "a_pose_est_v4.h5"


def alphapose(formats, folder, times):
    people = json.loads((formats / "alphapose/alphapose-results.json").read_text())
    repeated = [p | {"image_id": f"{i}{p['image_id']}"} for i in range(times) for p in people]
    (folder / "a.json").write_text(json.dumps(repeated))
    return folder / "a.json"


def opensim(formats, folder, times):
    header, table = (formats / "opensim/walking_orientations.sto").read_text().split("endheader\n")
    labels, *rows = table.splitlines()
    rows = [f"{i / 100}\t{row.split(maxsplit=1)[1]}" for i, row in enumerate(rows * times)]
    (folder / "a.sto").write_text("\n".join([header + "endheader", labels, *rows]))
    return folder / "a.sto"


def measured(path):
    seconds = []
    for _ in range(3):
        start = time.process_time()
        frames = len(kw.read(path))
        seconds.append(time.process_time() - start)
    return f"{frames:,} | {1000 * min(seconds):.0f}"


if __name__ == "__main__":
    print("| Reader | Frames | ms | Ten times: frames | ms |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for write in (deeplabcut, nwb, slp, jabs, alphapose, opensim):
            cells = [measured(write(Path(sys.argv[1]), Path(scratch), n)) for n in (1, 10)]
            print(f"| {write.__name__} | {' | '.join(cells)} |", flush=True)
