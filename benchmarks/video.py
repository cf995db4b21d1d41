"""Picture features: their accuracy, speed and memory. python benchmarks/video.py DATA [MINUTES]

DATA holds clips/*.npz with pinned episodes. The videos that are timed are generated. MINUTES is the
length of the 1080p video whose memory is measured: 60 unless given.
"""

import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
from measuring import KINEWARP, run_measured
from scipy.ndimage import gaussian_filter
from threadpoolctl import threadpool_limits

import kinewarp as kw
from kinewarp.papers.datasets import label_of, load_episodes

SETS = ("msr_depth", "weizmann")
SIZES = ((1920, 1080, 12), (1280, 720, 6), (640, 480, 2), (160, 120, 0.3))  # and Mbit/s
FRAMES = 150


def accuracy(data):
    print("| `--pixels` |", " | ".join(f"{name}, 1 / 5 examples" for name in SETS), "|")
    print("|---|---|---|")
    for pixels in ("flow", "grey", "motion"):
        cells = []
        for name in SETS:
            scores = {1: [], 5: []}
            for shots, task in load_episodes(data / "clips", name, pixels):
                model = kw.MotionClassifier().fit(task.training, list(map(label_of, task.training)))
                scores[shots].append(100 * model.score(task.test, list(map(label_of, task.test))))
            cells.append(f"{np.mean(scores[1]):.1f} / {np.mean(scores[5]):.1f}")
        print(f"| `{pixels}` |", " | ".join(cells), "|")


def write_video(path, width, height, megabits):
    """H.264 at a camera's bit rate: a textured scene, a patch that moves over it, and noise."""
    random = np.random.default_rng(0)
    scene = 128 + 300 * gaussian_filter(random.normal(size=(height, width)), 2).astype("f4")
    noise = random.normal(0, 3, (2 * height, width)).astype("f4")
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "veryfast"})
        stream.width, stream.height, stream.bit_rate = width, height, int(1e6 * megabits)
        for frame in range(FRAMES):
            picture = scene + noise[(top := random.integers(height)) : top + height]
            left = round(width * (0.3 + 0.25 * np.sin(frame / 12)))
            picture[height // 4 :, left : left + width // 4] = (
                scene[height // 4 :, : width // 4] / 2
            )
            grey = av.VideoFrame.from_ndarray(picture.clip(0, 255).astype("u1"), "gray")
            container.mux(stream.encode(grey))
        container.mux(stream.encode())


def decode(path):
    with av.open(path) as container:
        for _ in container.decode(video=0):
            pass


def cpu_seconds(function, path):
    start = time.process_time()
    function(path)
    return time.process_time() - start


def speed(folder):
    print("\n| Video | Decoding, ms a frame | To features | Ratio |\n|---|---|---|---|")
    for width, height, megabits in SIZES:
        write_video(path := folder / f"{height}.mp4", width, height, megabits)
        rounds = [[cpu_seconds(each, path) for each in (decode, kw.read)] for _ in range(6)]
        alone, ours = 1000 * np.median(rounds[1:], axis=0) / FRAMES
        print(f"| {width} × {height} | {alone:.2f} | {ours:.2f} | {ours / alone:.2f} |")


def memory(folder, minutes):
    """A short video's packets, over and over. A low bit rate keeps the file small and quick."""
    write_video(folder / "short.mp4", 1920, 1080, 0.3)
    with av.open(long := folder / "long.mp4", "w") as container:
        for turn in range(round(minutes * 1800 / FRAMES)):
            with av.open(folder / "short.mp4") as short:
                source = short.streams.video[0]
                if not turn:
                    stream = container.add_stream_from_template(source)
                for packet in (each for each in short.demux(source) if each.size):
                    shift = round(turn * FRAMES / 30 / source.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = stream
                    container.mux(packet)
    seconds, megabytes = run_measured(*KINEWARP, "inspect", long)
    print(f"\n{minutes:g} minutes of 1080p: {seconds:.0f} s, {megabytes:.0f} MB at the peak")


if __name__ == "__main__":
    with threadpool_limits(1), tempfile.TemporaryDirectory() as temporary:
        accuracy(Path(sys.argv[1]))
        speed(Path(temporary))
        memory(Path(temporary), float(sys.argv[2]) if sys.argv[2:] else 60)
