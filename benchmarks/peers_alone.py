"""The parts of benchmarks/peers.py beside the race on the twelve sets."""

import time

import numpy as np
import pandas as pd
from peers_methods import MINIROCKET, OURS, SETS, clips_of, episode_of, episodes, estimator, inputs
from peers_page import geometric_mean, markdown
from sklearn.metrics import roc_auc_score
from stream_clips import ACTIVITY_SETS, middle_clips, random_episode
from threadpoolctl import threadpool_limits

import kinewarp as kw
from kinewarp.features.views import ENERGY_FRAMES, GRID_FRAMES, filters_for

LARGE_BATCH = 3000
MANY = 500
ACTIVITY_EPISODES = 24


def accuracy(episode, method=OURS):
    clips, test = inputs(method, episode)
    return 100 * np.mean(
        estimator(method).fit(clips, episode.labels).predict(test) == episode.truth
    )


def adaptation(data, _full):
    """The full splits, depth video, and untaught classes."""
    published = pd.read_csv(data / "published_scores.csv", index_col=0)
    splits = {}
    for name in published.index:
        clips, arrays = clips_of(data, name)
        is_training = arrays["split"] == "train"
        splits[name] = accuracy(episode_of(clips, arrays["labels"], is_training, ~is_training))
    published.insert(0, OURS, splits)
    published.loc["**Mean**"] = published.mean()

    recorded = pd.read_csv(data / "few_shot_scores.csv").set_index(["set", "method"])
    pictures = {}
    for name in ("msr_depth", "weizmann"):
        scores = pd.DataFrame([(e.shots, accuracy(e)) for e in episodes(data, name)])
        for shots, column in ((1, "one_shot"), (5, "five_shot")):
            peers = recorded[column][name][["minirocket", "dtw", "paper_rtw"]]
            pictures[f"{name}, {shots}-shot"] = [scores[1][scores[0] == shots].mean(), *peers]
    pictures = pd.DataFrame(pictures, [OURS, "MiniRocket", "DTW", "Paper's RTW"]).T

    unknown = pd.DataFrame({name: untaught(episodes(data, name)) for name in SETS}).T
    unknown.loc["**Mean**"] = unknown.mean()
    return {
        "splits": markdown(published, "Full split, %", "{:.1f}"),
        "pictures": markdown(pictures, "Video, %", "{:.1f}"),
        "untaught": markdown(unknown, "Set, %", "{:.1f}"),
    }


def untaught(of_set):
    """What ``classify`` answers with every class taught, and with each third left out in turn."""
    rows = []
    for number, episode in enumerate(of_set):
        answers = np.array(kw.train(episode.clips, episode.labels.tolist()).classify(episode.test))
        names = np.random.default_rng(3 * number).permutation(np.unique(episode.labels))
        for absent in (names[third::3] for third in range(3)):
            taught = np.flatnonzero(~np.isin(episode.labels, absent))
            model = kw.train(
                [episode.clips[row] for row in taught], episode.labels[taught].tolist()
            )
            found, is_new = model.recognise(episode.test), np.isin(episode.truth, absent)
            is_refused = np.array([each.label == "unknown" for each in found])
            shares = answers == episode.truth, answers == "unknown", is_refused[is_new]
            area = roc_auc_score(~is_new, [each.score for each in found])
            rows.append((episode.shots, *map(np.mean, shares), area))
    columns = ["shots", "Right", "Taught lost", "Untaught refused", "AUROC"]
    means = 100 * pd.DataFrame(rows, columns=columns).groupby("shots").mean()
    return {f"{name}, {shots}": means[name][shots] for shots in (1, 5) for name in means}


def activities(data, _full):
    """Five examples of sensor activities, beside MiniRocket."""
    table = {}
    for name in ACTIVITY_SETS:
        clips, labels, people = middle_clips(data, name)
        scores = []
        for seed in range(ACTIVITY_EPISODES):
            rows = random_episode(labels, people, 5, 1000 + seed)
            episode = episode_of(clips, labels, *(np.isin(range(len(clips)), r) for r in rows))
            scores.append([accuracy(episode, method) for method in (OURS, MINIROCKET)])
        table[name] = np.mean(scores, axis=0)
    table = pd.DataFrame(table, [OURS, MINIROCKET]).T
    table.loc["**Mean**"] = table.mean()
    table["Lead"] = table[OURS] - table[MINIROCKET]
    return {"activities": markdown(table, "5 examples, %", "{:.1f}")}


def seconds(function, *arguments, clock=time.process_time):
    times = []
    for _ in range(3):
        start = clock()
        function(*arguments)
        times.append(clock() - start)
    return min(times)


def scaling(data, _full):
    """Threads, many examples, and the share of the matrix-product rate."""
    square = np.ones((1024, 1024), np.float32)
    peak = 2 * 1024**3 / seconds(np.matmul, square, square)
    rows = {}
    for name in SETS:
        episode = episodes(data, name)[-1]
        few = kw.MotionClassifier().fit(episode.clips, episode.labels)
        many = kw.MotionClassifier().fit(*multiplied(episode, MANY // 5))
        large = [episode.test[row % len(episode.test)] for row in range(LARGE_BATCH)]
        # These come first, since an idle BLAS thread adds to the processor time.
        usual, with_many = (seconds(each.predict, episode.test) for each in (few, many))
        by_threads = []
        for threads in (1, 2):
            with threadpool_limits(threads):
                by_threads.append(seconds(few.predict, large, clock=time.perf_counter))
        work = operations(few.recogniser_.rule)
        rows[name] = {
            "Two threads, speed-up": by_threads[0] / by_threads[1],
            f"Time with {MANY} examples ÷ 5": with_many / usual,
            "MFLOP a clip": work / 1e6,
            f"% of {peak / 1e9:.0f} GFLOP/s": 100 * work * len(episode.test) / usual / peak,
        }
    table = pd.DataFrame(rows).T
    table.loc["**Geometric mean**"] = geometric_mean(table)
    return {"scaling": markdown(table, "Set")}


def multiplied(episode, times):
    """Noisy copies of the examples, as no set has so many. Only their cost is measured."""
    random, clips = np.random.default_rng(0), []
    for clip in episode.clips:
        noise = random.standard_normal((times, *clip.values.shape), np.float32)
        clips += [clip.replace(values=v) for v in clip.values + 0.1 * clip.values.std(0) * noise]
    return clips, episode.labels.repeat(times)


def operations(rule):
    """Floating-point operations in the matrix products for one clip of the common length."""
    encoder = rule.encoder
    channels = len(encoder.channels.layout.order) + encoder.channels.layout.dimensions
    products = channels * sum(matrix.size for matrix in filters_for(encoder.channels.length))
    products += rule.references[-1].size  # the statistics, which have no lift
    parts = zip(encoder.embeddings, rule.references, (GRID_FRAMES, ENERGY_FRAMES), strict=False)
    for embedding, references, frames in parts:
        count, rank, width = references.shape
        products += frames * (embedding.frequencies.size + rank * width)
        products += (2 + count) * rank**2 * width
    return 2 * (products + rule.weights.size)
