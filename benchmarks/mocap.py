"""BVH to positions, against pybvh: python benchmarks/mocap.py FOLDER_OF_BVH_FILES.

Each file is also read with its frames repeated to 50,000. Times are CPU seconds, the best of
runs that take turns. The difference is the largest distance between the two readers' joints.
"""

import re
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pybvh

import kinewarp as kw
from kinewarp.core import vocabulary
from kinewarp.core.layout import layout_of
from kinewarp.io.mocap import hierarchy

LONG = 50_000


def ours(path):
    hierarchy._name_joints.cache_clear()  # as for a rig not seen before
    vocabulary._words.cache_clear()
    layout_of.cache_clear()
    recording = kw.read(path)
    return recording.values.reshape(len(recording), -1, 3)


def theirs(path):
    with warnings.catch_warnings(action="ignore"):
        return pybvh.read_bvh_file(path).node_positions()


def lengthened(path, folder):
    head, rows = re.split(r"(?<=\d\n)(?=[-\d])", path.read_text(), maxsplit=1)
    rows = np.resize(rows.strip().splitlines(), LONG).tolist()
    long = folder / path.name
    long.write_text(re.sub(r"Frames:\s*\d+", f"Frames: {LONG}", head) + "\n".join(rows) + "\n")
    return long


def compare(path, runs):
    seconds, positions = {ours: [], theirs: []}, {}
    for reader in [ours, theirs] * runs:
        start = time.process_time()
        positions[reader] = reader(path)
        seconds[reader].append(time.process_time() - start)
    # pybvh also lists end sites that lie on their joint, so each node meets its nearest.
    mine, other = (each[:: len(each) // 50 + 1] for each in positions.values())
    apart = np.linalg.norm(mine[:, :, None] - other[:, None], axis=3).max(axis=0)
    difference = max(apart.min(axis=0).max(), apart.min(axis=1).max())
    first, second = map(min, seconds.values())
    print(
        f"| {path.name} | {len(positions[ours]):,} | {first:.4f} | {second:.4f} "
        f"| {second / first:.1f} × | {difference:.0e} |"
    )


if __name__ == "__main__":
    print(
        "| File | Frames | Kinewarp, s | pybvh, s | Speed | Difference |\n|---|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for file in sorted(Path(sys.argv[1]).glob("*.bvh")):
            compare(file, 15)
            compare(lengthened(file, Path(scratch)), 2)
