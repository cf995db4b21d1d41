"""Picture features: their accuracy, and their speed and memory on generated video."""

from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
import pandas as pd
from loading import VIDEO_SETS, few_shot_accuracy, load_episodes, recorded_scores
from measuring import KINEWARP, run_timed, timed
from page import by_rows
from scipy.ndimage import gaussian_filter

import kinewarp as kw

SIZES = ((1920, 1080, 12), (640, 480, 2), (160, 120, 0.3))  # and Mbit/s
FRAMES = 150
MINUTES, FULL_MINUTES = 5, 60
QUOTED = {"minirocket": "MiniRocket", "dtw": "DTW", "paper_rtw": "Paper's RTW"}


def accuracy(settings):
    """Few-shot accuracy with each kind of picture feature, beside the peers' recorded scores."""
    recorded, columns = recorded_scores(settings.data, "few_shot_scores"), {}
    for name in settings.chosen(VIDEO_SETS):
        columns[name] = {
            f"Kinewarp, `{pixels}`": few_shot_accuracy(
                load_episodes(settings.data, name, pixels), kw.MotionClassifier()
            )
            for pixels in ("flow", "grey", "motion")
        } | {
            f"{title} (quoted)": "{:.1f}/{:.1f}".format(*recorded.loc[method, name])
            for method, title in QUOTED.items()
        }
    return {"Accuracy from 1/5 examples, %": by_rows(columns).T}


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
    """Decode every frame, and keep none."""
    with av.open(path) as container:
        for _ in container.decode(video=0):
            pass


def write_repeated(path, short, times):
    """A short video's packets, over and over."""
    with av.open(path, "w") as container:
        for turn in range(times):
            with av.open(short) as piece:
                source = piece.streams.video[0]
                if not turn:
                    stream = container.add_stream_from_template(source)
                for packet in (each for each in piece.demux(source) if each.size):
                    shift = round(turn * FRAMES / 30 / source.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = stream
                    container.mux(packet)


def cost(settings):
    """Reading features beside decoding alone, and the peak memory for a long video."""
    rows, minutes = {}, FULL_MINUTES if settings.is_full else MINUTES
    with TemporaryDirectory() as scratch:
        short, long = Path(scratch, "short.mp4"), Path(scratch, "long.mp4")
        for width, height, megabits in SIZES:
            write_video(short, width, height, megabits)
            rounds = [[timed(each, short)[1] for each in (decode, kw.read)] for _ in range(6)]
            alone, ours = 1000 * np.median(rounds[1:], axis=0) / FRAMES
            rows[f"{width}×{height}"] = {"Decoding alone": alone, "To features": ours}
        write_video(short, 1920, 1080, 0.3)  # a low bit rate keeps the long file small
        write_repeated(long, short, round(minutes * 1800 / FRAMES))
        megabytes = run_timed(*KINEWARP, "inspect", long)[2]
    memory = pd.DataFrame({"MB": {f"`inspect` on {minutes} minutes of 1080p": megabytes}})
    return {"Time a frame, ms": by_rows(rows), "Peak memory": memory}
