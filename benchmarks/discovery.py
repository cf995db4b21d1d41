"""Discovery without labels, beside k-means and CLaP."""

import numpy as np
import pandas as pd
from loading import DISCOVERY_SETS, load_streams
from measuring import timed
from page import by_rows, decimals, paired, show, with_mean
from scipy.ndimage import uniform_filter1d
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

import kinewarp as kw
from kinewarp.core.segments import segments_from_frames
from kinewarp.decode.changes import fit_signals, signals_of
from kinewarp.evaluation.frame_metrics import adjusted_mutual_information, matched_f1
from kinewarp.evaluation.segment_metrics import score_segments
from kinewarp.features.window_statistics import RunningSums
from kinewarp.preprocess.preprocessor import Preprocessor

SEEDS = 6
STEPS_A_SECOND = 10
CLAP_ROWS, CLAP_COMPONENTS = 3000, 3  # its cost is quadratic in the rows


def frame_signals(recordings):
    """The peers get the same signals as Kinewarp, at ten steps a second, and the rows a step."""
    clips = Preprocessor.for_channels(recordings).clips(recordings)
    signals, hop = fit_signals(clips), max(1, round(clips[0].rate / STEPS_A_SECOND))
    return clips, [signals_of(signals, clip) for clip in clips], hop


def as_segments(clips, states, hop):
    """The runs of each clip's states, one a step, as segments."""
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


def by_clap(recordings, _truth):
    """CLaP's state detection with its defaults, on the recordings end to end."""
    from claspy.state_detection import AgglomerativeCLaPDetection

    clips, signals, hop = frame_signals(recordings)
    steps = [uniform_filter1d(each, hop, axis=0)[::hop] for each in signals]
    series = PCA(CLAP_COMPONENTS, random_state=0).fit_transform(np.concatenate(steps))
    try:
        states = AgglomerativeCLaPDetection(n_jobs=1).fit_predict(series.astype(np.float64))
    except ValueError as error:  # its classifier refuses the one state that it has come to
        if "at least 2 unique labels" not in str(error):
            raise
        states = np.ones(len(series), int)
    return as_segments(clips, np.split(states, np.cumsum([len(s) for s in steps])[:-1]), hop)


def shortened(recordings, truth):
    """Five minutes, from at least four recordings spread over the set."""
    frames = round(CLAP_ROWS / STEPS_A_SECOND * recordings[0].rate)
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


def by_kinewarp(recordings, _truth):
    """``discover`` with no options."""
    return kw.discover(recordings).segments


def trial(find, recordings, truth):
    """One method's figures on some recordings."""
    found, seconds = timed(find, recordings, truth)
    return {
        "ami": 100 * adjusted_mutual_information(found, truth),
        "f1": 100 * matched_f1(found, truth),
        "groups": count_labels(found),
        "labels": count_labels(truth),
        "seconds": seconds,
    }


def count_labels(segments):
    """The number of different labels among each recording's segments."""
    return len({each.label for some in segments for each in some})


def compared(sets, peers):
    """A table of Kinewarp and some peers, on ``{name: (recordings, truth)}``."""
    results = {
        method: with_mean(by_rows({name: trial(find, *marked) for name, marked in sets.items()}))
        for method, find in ({"Kinewarp": by_kinewarp} | peers).items()
    }
    table = pd.DataFrame({name: paired(each.ami, each.f1) for name, each in results.items()})
    ours = results["Kinewarp"]
    table["Kinewarp's groups"], table["Labels"] = decimals(ours.groups, 0), decimals(ours.labels, 0)
    table["Kinewarp's seconds"] = decimals(ours.seconds)
    return table


def groups(settings):
    """Each set's training recordings, and then its test recordings."""
    sets = {name: load_streams(settings.data, name) for name in settings.chosen(DISCOVERY_SETS)}
    peers = {"k-means": by_kmeans} if settings.with_peers else {}
    training = compared({name: each.train for name, each in sets.items()}, peers)
    test = compared({name: each.test for name, each in sets.items()}, peers)
    if settings.is_full and settings.with_peers:
        short = {name: shortened(*each.train) for name, each in sets.items()}
        # Five minutes of long activities hold too few labels to score.
        if varied := {name: each for name, each in short.items() if count_labels(each[1]) > 2}:
            show({"Five minutes, AMI/matched F1": compared(varied, {"CLaP": by_clap})})
    return {"Training recordings, AMI/matched F1": training, "Test recordings": test}


def cases(settings):
    """Segment scores on whole sets, and the number of groups when files are repeated."""
    rows, random = {}, np.random.default_rng(0)
    for name in settings.chosen(("precog", "actrectut", "cmu86_4d", "cmu86")):
        recordings, truth = load_streams(settings.data, name).whole
        scores = [
            score_segments(kw.discover(recordings, seed=seed).segments, truth)
            for seed in range(SEEDS if name == "precog" else 1)
        ]
        if name.startswith("cmu"):
            rows[f"{name}: covering"] = f"{100 * scores[0].covering:.1f}"
            continue
        f1 = [100 * each.labelled_f1 for each in scores]
        rows[f"{name}: labelled segment F1"] = f"{f1[0]:.1f}"
        if name == "precog":
            rows[f"{name}: mean/worst of {SEEDS} seeds"] = f"{np.mean(f1):.1f}/{min(f1):.1f}"
            files = load_streams(settings.data, name).train.recordings[::3]
            noise = 0.1 * np.concatenate([each.values for each in files]).std(axis=0).mean()
            copies = [
                each.replace(values=each.values + random.normal(0, noise, each.values.shape))
                for each in files * 4
            ]
            few, many = (len(kw.discover(some).examples) for some in (files, files + copies))
            rows[f"{name}: groups without/with four noisy copies of each file"] = f"{few}/{many}"
    return {"Case": pd.DataFrame({"Result": rows})}
