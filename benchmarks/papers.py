"""The papers' methods: their reproductions, corresponding frames, and the speed of RTW."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from dtaidistance import dtw_ndim
from loading import few_shot_accuracy, load_clips, load_episodes
from measuring import KINEWARP, run_timed, timed
from page import by_rows, decimals
from scipy.ndimage import gaussian_filter

import kinewarp as kw

PIXELS = {"msr_depth": "motion", "weizmann": "box"}  # the paper's, for ChaLearn and for KTH
# The size of fresh noise on every frame, and of one pattern added to all, against the motion's.
CHANGES = {"None": (0, 0), "Noise": (6, 0), "Another background": (1, 9)}
# A workload shaped like the Cambridge set, with the paper's settings for it.
CLASSES, WIDTH, BLOCKS, SAMPLES, INPUT, REFERENCE = 9, 192, 15, 100, 5, 40
TRAINING_CLIPS, TEST_CLIPS, DTW_CLIPS = 180, 720, 72


def precog(settings):
    """The accuracies in what ``kinewarp reproduce precog`` writes."""
    name = settings.chosen(["precog"])[0]
    with TemporaryDirectory() as out:
        run_timed(*KINEWARP, "reproduce", name, "--data", settings.data / name, "-o", out)
        sections = Path(out, f"{name}.md").read_text("utf-8").split("\n## ")
    rows = {}
    for section in (each for each in sections if re.match(r"Table \d\. ", each)):
        title = re.split(r"[:\n]| by sequence", section)[0]
        if title.startswith("Table 1"):
            lines = [line.split(" | ") for line in section.splitlines() if line.startswith("|")]
            rows[title] = {cells[0][2:]: cells[lines[0].index("mean")] for cells in lines[2:]}
        else:
            rows[title] = dict(re.findall(r"[:,] ([A-Za-z ]+) ([\d.]+)%", section))
    columns = {"paper": "Paper", "its rule": "Its rule", "true cuts": "k-means on true cuts"}
    table = by_rows(rows)[[*columns, "Kinewarp"]].rename(columns=columns)
    return {"Accuracy, %": table}


def videos(settings):
    """The RTW paper's methods with their default options, on the paper's picture features."""
    methods = {
        "RTW": kw.RTWClassifier(),
        "Hankel": kw.RTWClassifier(5, hankel=True),
        "RTW+GDA": kw.GDAClassifier(),
        "Hankel+GDA": kw.GDAClassifier(hankel=True),
        "DTW": kw.DTWClassifier(),
    }
    rows = {}
    for name in settings.chosen(PIXELS):
        episodes = load_episodes(settings.data, name, PIXELS[name])
        rows[name] = {title: few_shot_accuracy(episodes, each) for title, each in methods.items()}
    return {"Accuracy from 1/5 examples, %": by_rows(rows)}


def correspondence(settings):
    """How well ``compare`` recovers a known warp of every fourth depth clip."""
    clips, rows = load_clips(settings.data, *settings.chosen(["msr_depth"]), "grey")[0][::4], {}
    for title, sizes in CHANGES.items():
        random = np.random.default_rng(0)
        rows[title] = np.mean([errors(c.values.astype(float), *sizes, random) for c in clips], 0)
    table = pd.DataFrame(rows, ["`compare`", "DTW", "An even pace"]).T
    return {"Mean error in frames, by change to the copy": decimals(table, 2)}


def errors(clip, noise, background, random):
    """The mean distance in frames from the true warp, for compare, DTW and an even pace."""
    frames, width = clip.shape
    stages = np.linspace(0, 1, int(frames * random.uniform(0.8, 1.3)))
    warp = (frames - 1) * stages ** random.choice([0.6, 1.7])
    change = noise * random.normal(size=(len(warp), width)) + background * random.normal(size=width)
    warped = clip[warp.round().astype(int)] + clip.std(axis=0).mean() * change
    paths = kw.compare(clip, warped).path, np.array(dtw_ndim.warping_path(clip, warped, use_c=True))
    even = np.abs((frames - 1) * stages - warp).mean()
    return [*(np.abs(path[:, 0] - warp[path[:, 1]]).mean() for path in paths), even]


def clips_of(count, patterns, random):
    """Each class is a smooth film of grey levels, played at an uneven pace with noise."""
    clips = []
    for index in range(count):
        stages = np.linspace(0, 1, random.integers(37, 120)) ** random.uniform(0.7, 1.4)
        film = patterns[index % CLASSES][(stages * 199).astype(int)]
        clips.append((film + random.normal(0, 4, film.shape)).astype(np.float32))
    return clips, np.arange(count) % CLASSES


def plain_predict(clips, references, random, dtype):
    """A clip at a time, with the PCA taken from the R × R Gram matrix."""
    answers = []
    stacked = references.reshape(-1, BLOCKS * WIDTH).astype(dtype)
    for clip in clips:
        chosen = np.sort(random.random((SAMPLES, len(clip))).argsort(axis=1)[:, :BLOCKS], axis=1)
        features = clip.astype(dtype)[chosen].reshape(SAMPLES, -1)
        values, vectors = np.linalg.eigh(features @ features.T)
        basis = (vectors[:, -INPUT:] / np.sqrt(values[-INPUT:])).T @ features
        answers.append(np.square(stacked @ basis.T).reshape(CLASSES, -1).sum(axis=1).argmax())
    return np.array(answers)


def speed(_settings):
    """``RTWClassifier`` beside a plain NumPy version and DTW, on generated clips."""
    random = np.random.default_rng(0)
    patterns = 128 + 600 * gaussian_filter(random.normal(size=(CLASSES, 200, WIDTH)), (0, 15, 2))
    training = clips_of(TRAINING_CLIPS, patterns, random)
    test, truth = clips_of(TEST_CLIPS, patterns, random)
    rtw = kw.RTWClassifier(BLOCKS, SAMPLES, input_dimension=INPUT, reference_dimension=REFERENCE)
    references = rtw.fit(*training).recogniser_.rule.references
    dtw, rows = kw.DTWClassifier().fit(*training), {}
    for title, predict, rounds in (
        ("`RTWClassifier`", lambda: rtw.predict(test), 5),
        ("Plain NumPy, float64", lambda: plain_predict(test, references, random, np.float64), 3),
        ("Plain NumPy, float32", lambda: plain_predict(test, references, random, np.float32), 3),
        ("`DTWClassifier`", lambda: dtw.predict(test[:DTW_CLIPS]), 1),
    ):
        answers, seconds = zip(*(timed(predict) for _ in range(rounds)), strict=True)
        rows[title] = {
            "ms a clip": 1000 * np.median(seconds) / len(answers[0]),
            "Accuracy, %": 100 * np.mean(answers[0] == truth[: len(answers[0])]),
        }
    return {"Predicting generated clips": by_rows(rows)}
