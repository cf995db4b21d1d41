"""Reading generated tables beside pandas, and real BVH files beside pybvh."""

import re
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measuring import timed
from page import by_rows

import kinewarp as kw

SIZE = 100_000_000  # bytes of each table
REPEATS = 3  # the readers take turns, and each one's best time counts
LONG_FRAMES = 50_000
SKELETON = [f"joint{n}_{axis}" for n in range(25) for axis in "xyz"]
SENSOR = [f"{sensor}_{axis}" for sensor in ("acc", "gyro") for axis in "xyz"]


def clean_text(channels, *, labels=False, dates=False):
    """A CSV file with a row a frame."""
    random = np.random.default_rng(0)
    endings = [
        "".join(f",{value:.6f}" for value in row) + labels * f",{('', 'walk', 'sit')[n // 200 % 3]}"
        for n, row in enumerate(random.normal(size=(6000, len(channels))))
    ]
    ticks = np.arange(SIZE // (len(endings[0]) + (24 if dates else 10)))
    times = np.datetime64("2026-01-01", "ms") + 10 * ticks if dates else ticks / 100
    rows = (f"{at}{endings[n % 6000]}\n" for n, at in enumerate(times.astype(str).tolist()))
    return ",".join(["time", *channels, *["label"] * labels]) + "\n" + "".join(rows)


def long_text():
    """A CSV file with a row for each of 25 joints in each frame."""
    random = np.random.default_rng(0)
    points = [",".join(f"{value:.6f}" for value in row) for row in random.normal(size=(6000, 3))]
    rows = (f"{n // 25},joint{n % 25},{points[n % 6000]}\n" for n in range(SIZE // 1050 * 25))
    return "frame,joint,x,y,z\n" + "".join(rows)


def untidy(text):
    """A byte-order mark, a title, semicolons, decimal commas, CRLF and a cut-off last row."""
    return (
        "\ufeffTitle\r\n\r\n" + text.replace(",", ";").replace(".", ",").replace("\n", "\r\n")[:-40]
    )


def best_seconds(*reads):
    """Each call's least processor time, and each one's least time by the clock."""

    def seconds(read):
        start = time.perf_counter()
        return timed(read)[1], time.perf_counter() - start

    return np.min([list(map(seconds, reads)) for _ in range(REPEATS)], axis=0).T


def tables(_settings):
    """``kinewarp.read`` against ``pandas.read_csv``, which always gets a clean copy."""
    cases = {
        "Skeleton, 76 columns": (lambda: clean_text(SKELETON), str),
        "The same, untidy": (lambda: clean_text(SKELETON), untidy),
        "Sensor, 7 columns": (lambda: clean_text(SENSOR), str),
        "Sensor with labels": (lambda: clean_text(SENSOR, labels=True), str),
        "Sensor with dates": (lambda: clean_text(SENSOR, dates=True), str),
        "Skeleton, a row a joint": (long_text, str),
    }
    rows = {}
    with TemporaryDirectory() as scratch:
        clean, given = Path(scratch, "clean.csv"), Path(scratch, "given.csv")
        for name, (make, change) in cases.items():
            clean.write_bytes((text := make()).encode())
            given.write_bytes(change(text).encode())
            (ours, theirs), clock = best_seconds(lambda: kw.read(given), lambda: pd.read_csv(clean))
            rows[name] = {
                "Kinewarp": ours,
                f"pandas {pd.__version__}": theirs,
                "Ratio": ours / theirs,
                "Ratio by the clock": clock[0] / clock[1],
            }
    return {f"Seconds for {SIZE / 1e6:.0f} MB": by_rows(rows)}


def bvh(settings):
    """Joint positions from the files in ``DATA/../formats/bvh``, with their frames repeated."""
    import pybvh

    def theirs():
        with warnings.catch_warnings(action="ignore"):
            return pybvh.read_bvh_file(long).node_positions()

    rows = {}
    with TemporaryDirectory() as scratch:
        long = Path(scratch, "long.bvh")
        for path in sorted((settings.data.parent / "formats" / "bvh").iterdir()):
            head, lines = re.split(r"(?<=\d\n)(?=[-\d])", path.read_text("utf-8"), maxsplit=1)
            lines = np.resize(lines.strip().splitlines(), LONG_FRAMES).tolist()
            head = re.sub(r"Frames:\s*\d+", f"Frames: {LONG_FRAMES}", head)
            long.write_text(head + "\n".join(lines) + "\n", "utf-8")
            seconds = best_seconds(lambda: kw.read(long), theirs)[0]
            mine = kw.read(long).values.reshape(LONG_FRAMES, -1, 3)
            rows[path.name] = {
                "Kinewarp": seconds[0],
                "pybvh": seconds[1],
                "Ratio": seconds[0] / seconds[1],
                "Largest difference": f"{largest_difference(mine[::1001], theirs()[::1001]):.0e}",
            }
    return {f"Seconds for {LONG_FRAMES:,} frames": by_rows(rows)}


def largest_difference(first, second):
    """The Hausdorff distance between two readers' ``(frames, joints, 3)`` tracks.

    Each track meets its nearest, since pybvh also lists end sites that lie on their joint.
    """
    apart = np.linalg.norm(first[:, :, None] - second[:, None], axis=3).max(axis=0)
    return max(apart.min(axis=0).max(), apart.min(axis=1).max())
