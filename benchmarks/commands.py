"""The time and peak memory of every command, as a whole process, on each kind of input.

Run: python benchmarks/commands.py DATA [--kinds KIND ...] [--commands COMMAND ...] [--scale N]

Skeleton, hands, animals and watch are public recordings, joined end to end. Face and video are
generated. Each input is one file with a table of its marks, and those marks as a folder of clips.
"""

import argparse
import os
import shutil
import sys
from dataclasses import replace
from itertools import count, cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from loading import load_streams
from measuring import KINEWARP, run_timed

import kinewarp as kw

# The minutes of the small and of the large input.
MINUTES = {
    "skeleton": (2, 10),
    "hands": (2, 10),
    "543 points": (0.5, 2.5),
    "two animals": (2, 10),
    "watch": (2, 10),
    "video": (0.5, 2.5),
}
SETS = {"skeleton": "utkinect", "hands": "shrec21", "two animals": "rat_social", "watch": "swim"}
MOST_CLIPS = 40
PICTURE = (240, 320)

LIBRARY = """
import sys, kinewarp as kw
recording = kw.read(sys.argv[1])
kw.train([recording], kw.read_segments(sys.argv[2], [recording])).spot(recording)
"""
# Starts a server, and ends it once its page and, if it has recordings, a request for them answer.
PAGE = """
import subprocess, sys, urllib.request
fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
with subprocess.Popen([*sys.argv[1:], "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
    try:
        address = server.stdout.readline().split()[-1]
        fetch(address).read()
        if "studio" in sys.argv:
            fetch(address.replace("/?", "/api/formats?"), b"[]").read()
    finally:
        server.kill()
"""
COMPILE = """
import importlib, pkgutil, kinewarp
for module in pkgutil.walk_packages(kinewarp.__path__, "kinewarp."):
    importlib.import_module(module.name)
"""


def commands(file, labels, clips, out):
    """Each row's command line. ``train`` writes the model that the later ones use."""
    model, marks = out / "model.kw", ("--labels", labels)
    page = (sys.executable, "-c", PAGE, *KINEWARP)
    return {
        "inspect": (*KINEWARP, "inspect", file),
        "convert": (*KINEWARP, "convert", file, *marks, "-o", out / "copy.npz"),
        "segment": (*KINEWARP, "segment", file),
        "discover": (*KINEWARP, "discover", file, "-o", out / "groups"),
        "train": (*KINEWARP, "train", file, *marks, "-o", model),
        "train clips": (*KINEWARP, "train", clips, "-o", out / "clips.kw"),
        "classify": (*KINEWARP, "classify", model, clips),
        "spot": (*KINEWARP, "spot", model, file),
        "live": (*KINEWARP, "live", model, "--source", file, "--speed", "inf"),
        "evaluate": (*KINEWARP, "evaluate", file, *marks),
        "studio": (*page, "studio", file, *marks, "-o", out / "review"),
        "teach": (*page, "teach", clips),
        "library": (sys.executable, "-c", LIBRARY, file, labels),
    }


def parts_of(data, kind):
    """Endless pairs of a recording and its segments."""
    if kind in SETS:
        return cycle(zip(*load_streams(data, SETS[kind]).whole, strict=True))
    people = (kw.generate(12, seed=seed) for seed in count())
    return ((with_face(each) if kind != "video" else each, each.annotations) for each in people)


def with_face(person):
    """The skeleton with 543 points in all: a mesh on the head, and 21 points on each wrist."""
    points, random = person.values.reshape(len(person), -1, 3), np.random.default_rng(0)
    parts, names = [points], list(person.joints)
    sizes = {"left_wrist": 21, "right_wrist": 21, "head": 543 - 42 - len(names)}
    for joint, size in sizes.items():
        parts.append(points[:, [person.joints.index(joint)]] + random.normal(0, 0.04, (size, 3)))
        part = joint.replace("wrist", "hand").replace("head", "face")
        names += [f"{part}_{number}" for number in range(size)]
    points = np.hstack(parts)
    return kw.Recording(points + random.normal(0, 0.001, points.shape), person.fps, names)


def session_of(data, kind, minutes):
    """One recording of that length, and its segments."""
    values, segments, start = [], [], 0
    for part, marks in parts_of(data, kind):
        frames = round(60 * minutes * part.fps)
        values.append(part.values[: frames - start])
        moved = (replace(each, start=each.start + start, stop=each.stop + start) for each in marks)
        segments += [each for each in moved if each.stop <= frames]
        if (start := start + len(values[-1])) == frames:
            break
    rounded = np.concatenate(values).astype(float).round(4)  # as trackers write them
    return kw.Recording(rounded, part.fps, part.channels, name="session"), segments


def write_video(path, person):
    """H.264 of a skeleton, with a bright square on each joint."""
    import av

    path.parent.mkdir(parents=True, exist_ok=True)
    points = person.values.reshape(len(person), -1, 3)[..., 1::-1] * (-90, 90) + (220, 160)
    with av.open(path, "w") as container:
        stream = container.add_stream("h264", round(person.fps), {"preset": "ultrafast"})
        stream.height, stream.width = PICTURE
        for pose in points.astype(int).clip(0).tolist():
            picture = np.full(PICTURE, 60, np.uint8)
            for row, column in pose:
                picture[row : row + 12, column : column + 12] = 220
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray")))
        container.mux(stream.encode())


def write_inputs(data, kind, minutes, folder):
    """The paths of a recording, its labels and its clips."""
    session, segments = session_of(data, kind, minutes)
    write, suffix = (write_video, "mp4") if kind == "video" else (kw.write_recordings, "csv")
    write(file := folder / f"session.{suffix}", session)
    kw.write_segments(folder / "labels.csv", [session], [segments])
    for number, each in enumerate(segments[:MOST_CLIPS]):
        write(folder / "clips" / each.label / f"{number}.{suffix}", session[each])
    return file, folder / "labels.csv", folder / "clips"


def measure(data, kinds=MINUTES, chosen=None, scale=1):
    """Seconds on the clock, seconds of CPU and megabytes, for each kind, size and command."""
    rows = []
    with TemporaryDirectory() as scratch:
        # An installed package has its bytecode, whatever this shell says about writing it.
        shell = ("env", "-u", "PYTHONDONTWRITEBYTECODE")
        shell += (f"PYTHONPYCACHEPREFIX={os.getenv('PYTHONPYCACHEPREFIX', scratch)}",)
        run_timed(*shell, sys.executable, "-c", COMPILE)
        for kind in kinds:
            for minutes in MINUTES[kind]:
                folder = Path(scratch, "inputs")
                lines = commands(*write_inputs(data, kind, scale * minutes, folder), folder / "out")
                wanted = set(chosen or lines)
                wanted |= {"train"} if wanted & {"classify", "spot", "live"} else set()
                names = [name for name in lines if name in wanted]
                rows += [(name, kind, *run_timed(*shell, *lines[name])) for name in names]
                shutil.rmtree(folder)
    return pd.DataFrame(rows, columns=["Command", "kind", "clock", "processor", "memory"])


def tables(data: Path, *, seconds="clock", **choices) -> dict[str, pd.DataFrame]:
    """Each cell runs from the small input to the large one."""
    cells = measure(data, **choices).groupby(["Command", "kind"], sort=False)

    def table(column, form):
        texts = cells[column].agg(lambda pair: "–".join(map(form.format, pair)))
        order = map(texts.index.unique, range(2))  # pandas 2 mislabels unstack(sort=False)
        return texts.unstack().loc[tuple(order)].rename_axis(columns=None)

    scale = choices.get("scale", 1)
    usual, short = ("–".join(f"{scale * m:g}" for m in MINUTES[k]) for k in ("watch", "video"))
    sizes = f"{usual} minutes of input ({short} of 543 points and video)"
    return {
        f"Seconds for a whole process, on {sizes}": table(seconds, "{:.1f}"),
        "Peak memory in MB, on the same inputs": table("memory", "{:.0f}"),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--kinds", nargs="+", choices=MINUTES, default=MINUTES)
    parser.add_argument("--commands", nargs="+", choices=commands(*[Path()] * 4), dest="chosen")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the inputs' lengths")
    parser.add_argument("--seconds", choices=["clock", "processor"], default="clock")
    for title, found in tables(**vars(parser.parse_args())).items():
        print(f"{title}\n{found.to_string()}\n")
