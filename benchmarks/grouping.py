"""Discovery on real recordings: python benchmarks/grouping.py DATA [PART...].

The parts are 'train' and 'test' (the eleven sets, beside k-means), 'claspy' (it needs the 'bench'
extra, and is slow), 'cases' and 'speed'. The default is all but 'claspy'.
"""

import sys
import time

import numpy as np
from scipy.ndimage import uniform_filter1d
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from streams import DISCOVERY_SETS, load_streams
from threadpoolctl import threadpool_limits

import kinewarp as kw
from kinewarp.core.segments import segments_from_frames
from kinewarp.datasets.generator import generate_sustained
from kinewarp.decode.changes import fit_signals, signals_of
from kinewarp.evaluation.frame_metrics import adjusted_mutual_information, matched_f1
from kinewarp.evaluation.segment_metrics import score_segments
from kinewarp.features.window_statistics import RunningSums
from kinewarp.preprocess.preprocessor import Preprocessor

STEPS_A_SECOND = 10
CLASPY_ROWS, CLASPY_COMPONENTS = 3000, 3  # its cost is quadratic in the rows


def frame_signals(recordings):
    """The peers get the same signals as Kinewarp, at ten steps a second, and the rows a step."""
    clips = Preprocessor.for_channels(recordings).clips(recordings)
    signals, hop = fit_signals(clips), max(1, round(clips[0].rate / STEPS_A_SECOND))
    return clips, [signals_of(signals, clip) for clip in clips], hop


def as_segments(clips, states, hop):
    runs = (segments_from_frames(map(str, each)) for each in states)
    return [
        [clip.segment(run.start * hop, min(run.stop * hop, len(clip)), run.label) for run in some]
        for clip, some in zip(clips, runs, strict=True)
    ]


def by_kmeans(recordings, truth):
    """k-means on window statistics, smoothed. It is told the number of labels and their length."""
    marks = [each for some in truth for each in some]
    has_background = sum(map(len, marks)) < 0.95 * sum(map(len, recordings))
    count = len({each.label for each in marks}) + has_background
    seconds = np.clip(np.median([len(each) for each in marks]) / recordings[0].rate / 2, 1, 6)
    clips, signals, hop = frame_signals(recordings)
    half, features = round(seconds * STEPS_A_SECOND / 2), []
    for each in signals:
        sums = RunningSums.of(each, hop)
        steps = np.arange(len(sums))
        features.append(sums.statistics(steps - half, steps + half + 1).reshape(len(steps), -1))
    pooled = np.concatenate(features)
    scale = pooled.std(axis=0) + 1e-6
    means = KMeans(count, n_init=4, random_state=0).fit(
        pooled[:: len(pooled) // 20_000 + 1] / scale
    )
    votes = (np.eye(count)[means.predict(each / scale)] for each in features)
    states = [uniform_filter1d(each, 2 * half + 1, axis=0).argmax(axis=1) for each in votes]
    return as_segments(clips, states, hop)


def by_claspy(recordings):
    """CLaP's state detection with its defaults, on the recordings end to end."""
    from claspy.state_detection import AgglomerativeCLaPDetection

    clips, signals, hop = frame_signals(recordings)
    steps = [uniform_filter1d(each, hop, axis=0)[::hop] for each in signals]
    series = PCA(CLASPY_COMPONENTS, random_state=0).fit_transform(np.concatenate(steps))
    try:
        states = AgglomerativeCLaPDetection(n_jobs=1).fit_predict(series.astype(np.float64))
    except ValueError as error:  # its classifier refuses the one state that it has come to
        if "at least 2 unique labels" not in str(error):
            raise
        states = np.ones(len(series), int)
    return as_segments(clips, np.split(states, np.cumsum([len(s) for s in steps])[:-1]), hop)


def measured(find, recordings, truth):
    start = time.process_time()
    found = find(recordings)
    seconds, labels = time.process_time() - start, {s.label for some in found for s in some}
    scores = (100 * score(found, truth) for score in (adjusted_mutual_information, matched_f1))
    return *scores, len(labels), seconds


def table(title, peer, parts):
    """``parts`` are the name, recordings and truth of each set."""
    print(
        f"\n| {title}: AMI / matched F1 (groups, CPU seconds) | Kinewarp | {peer} |\n|---|---|---|"
    )
    rows = []

    def show(name, row):
        cells = ("{:.1f} / {:.1f} ({:.0f}, {:.1f})".format(*each) for each in row)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    for name, recordings, truth in parts:
        other = by_claspy if peer == "CLaP" else lambda some, truth=truth: by_kmeans(some, truth)
        methods = (lambda some: kw.discover(some).segments), other
        rows.append([measured(find, recordings, truth) for find in methods])
        show(name, rows[-1])
    show("Mean", np.mean(rows, axis=0))


def shortened(recordings, truth):
    """Five minutes, from at least four recordings spread over the set."""
    frames = round(CLASPY_ROWS / STEPS_A_SECOND * recordings[0].rate)
    count = min(len(recordings), max(4, int(frames / np.mean([len(r) for r in recordings]))))
    places = np.linspace(0, len(recordings) - 1, count).astype(int)
    clips = [recordings[place][: frames // 4] for place in places]
    return clips, [
        [
            kw.Segment(s.start, min(s.stop, len(clip)), s.label)
            for s in truth[i]
            if s.start < len(clip)
        ]
        for i, clip in zip(places, clips, strict=True)
    ]


def cases(data):
    precog, truth = load_streams(data, "precog").whole
    f1 = [score_segments(kw.discover(precog, seed=s).segments, truth).labelled_f1 for s in range(6)]
    print(
        f"\nPRECOG, labelled F1: {f1[0]:.3f}; six seeds {np.mean(f1):.3f}, at worst {min(f1):.3f}"
    )
    for name in ("cmu86_4d", "cmu86", "actrectut"):
        recordings, truth = load_streams(data, name).whole
        cut = score_segments(kw.Archive(recordings).segment(), truth)
        found = score_segments(kw.discover(recordings).segments, truth)
        print(
            f"{name}, covering: segment {cut.covering:.3f}, discover {found.covering:.3f}; "
            f"labelled F1 {found.labelled_f1:.3f}"
        )
    exercises = load_streams(data, "ui_prmd").whole.recordings
    sets = kw.Archive(exercises).segment()
    tens = sum(len(some) == 1 and abs((some[0].repetitions or 0) - 10) <= 1 for some in sets)
    singles = sum(abs(len(some) - 10) <= 1 for some in kw.Archive(exercises).segment(seconds=2))
    print(f"ui_prmd, of {len(sets)}: {tens} one set of ten; with seconds=2, {singles} ten segments")
    random = np.random.default_rng(0)
    for name, step in (("precog", 3), ("barbell", 1), ("utkinect", 1)):
        files = load_streams(data, name).train.recordings[::step]
        noise = 0.1 * np.concatenate([each.values for each in files]).std(axis=0).mean()
        copies = [
            each.replace(values=each.values + random.normal(0, noise, each.values.shape))
            for each in files * 4
        ]
        counts = [len(kw.discover(some).examples) for some in (files, files + copies)]
        print(f"{name}, {len(files)} files: {counts[0]} groups; with four noisy copies {counts[1]}")


def speed(data):
    hand = load_streams(data, "shrec21").train.recordings
    hours = {"hand movement": (np.concatenate([each.values for each in hand]), hand[0].channels)}
    for name, made in (("actions", kw.generate(1400)), ("activities", generate_sustained(400))):
        extra = [f"marker_{number}.{axis}" for number in range(4) for axis in "xyz"]
        values = np.c_[made.values, made.values[:, :12] + 0.1]
        hours[f"generated {name}"] = values, [*made.channels, *extra]
    kw.discover(kw.generate())  # imports
    for name, (values, channels) in hours.items():
        recording = kw.Recording(np.resize(values, (108_000, 60)), 30, channels)
        start = time.process_time()
        kw.discover(recording)
        print(f"One hour of 60 channels, {name}: {time.process_time() - start:.1f} s")


def main(data, parts):
    for part in (each for each in parts if each in ("train", "test")):
        sets = ((name, *getattr(load_streams(data, name), part)) for name in DISCOVERY_SETS)
        table(f"The {part} recordings", "k-means", sets)
    if "claspy" in parts:
        sets = ((name, *shortened(*load_streams(data, name).train)) for name in DISCOVERY_SETS)
        # Five minutes of long activities hold too few labels to score.
        varied = (s for s in sets if len({each.label for some in s[2] for each in some}) > 2)
        table("Five minutes", "CLaP", varied)
    if "cases" in parts:
        cases(data)
    if "speed" in parts:
        speed(data)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1], sys.argv[2:] or ["train", "test", "cases", "speed"])
