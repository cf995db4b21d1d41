"""Classifying clips: accuracy and speed beside the peers, and what ``classify`` answers."""

import numpy as np
import pandas as pd
from clip_peers import DTW, HYDRA, MINIROCKET, OURS, PAPER, estimator, prepared
from loading import (
    CLIP_SETS,
    SENSOR_SETS,
    Episode,
    load_clips,
    load_episodes,
    load_streams,
    recorded_scores,
)
from matplotlib.figure import Figure
from measuring import timed
from page import PAGE, by_rows, decimals, paired, show, with_geometric_mean, with_mean
from sklearn.metrics import roc_auc_score

import kinewarp as kw

ROUNDS, ROUNDS_SECONDS = 3, 0.6  # a quick fit and batch are repeated, and the best time counts
SINGLE_CLIPS = 10
ACTIVITY_EPISODES, ACTIVITY_SECONDS, MOST_ACTIVITIES_TESTED = 24, 6, 300


def few_shot(settings):
    """Accuracy and time on the pinned episodes, with the methods taking turns."""
    names, rows = settings.chosen(CLIP_SETS), []
    peers = [MINIROCKET, *[HYDRA] * settings.is_full, DTW, PAPER]
    methods = [OURS, *peers * settings.with_peers]
    for name in names:
        episodes = load_episodes(settings.data, name)
        for method in methods:  # imports and compiles
            first = prepared(method, episodes[0])
            estimator(method).fit(first.clips, first.labels).predict(first.test[:2])
        rows += [
            {"set": name, "method": method, **trial(method, prepared(method, episode))}
            for episode in episodes
            for method in methods
        ]
    means = pd.DataFrame(rows).groupby(["set", "method"]).mean()
    figures = {
        column: means[column].unstack().loc[names, methods].rename_axis(None) for column in means
    }
    accuracies = []
    for shots, column in ((1, "one_shot"), (5, "five_shot")):
        table = figures[f"accuracy {shots}"].copy()
        if settings.with_peers and not settings.is_full:
            recorded = recorded_scores(settings.data, "few_shot_scores")[column]
            table.insert(2, f"{HYDRA} (quoted)", recorded["multirocket_hydra"])
        table = with_mean(table)
        if settings.with_peers:
            table["Lead over the best"] = table[OURS] - table.drop(columns=OURS).max(axis=1)
        accuracies.append(table)
    times = {key: with_geometric_mean(figures[key]) for key in ("batch", "one", "fit")}
    if settings.writes_page:
        plot(figures["accuracy 5"].mean(), times["batch"].iloc[-1])
    show({"One clip, ms": times["one"], "Fit, ms": times["fit"]})
    speed = times["batch"]
    speed.loc["One clip alone, geometric mean"] = times["one"].iloc[-1]
    speed.loc["Fitting, geometric mean"] = times["fit"].iloc[-1].mask(speed.columns == DTW)
    if settings.with_peers:
        speed[f"{MINIROCKET} ÷ {OURS}"] = speed[MINIROCKET] / speed[OURS]
    return {"Accuracy from 1/5 examples, %": paired(*accuracies), "Batch, ms a clip": speed}


def trial(method, episode):
    """One episode's accuracy and, with five examples a label, its times in milliseconds."""
    model, fits, batches = estimator(method), [], []
    rounds = ROUNDS if episode.shots == 5 else 1
    while len(fits) < rounds and sum(fits + batches) < ROUNDS_SECONDS:
        fits.append(timed(model.fit, episode.clips, episode.labels)[1])
        answers, seconds = timed(model.predict, episode.test)
        batches.append(seconds)
    figures = {f"accuracy {episode.shots}": 100 * np.mean(answers == episode.truth)}
    if episode.shots == 5:
        singles = [timed(model.predict, episode.test[i : i + 1])[1] for i in range(SINGLE_CLIPS)]
        times = {"fit": min(fits), "batch": min(batches) / len(answers), "one": np.median(singles)}
        figures |= {key: 1000 * seconds for key, seconds in times.items()}
    return figures


def plot(accuracy, milliseconds):
    """Draw each method's accuracy against its time, beside the page."""
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for method in accuracy.index:
        point = milliseconds[method], accuracy[method]
        colour = "#c2410c" if method == OURS else "#475569"
        axes.scatter(*point, color=colour)
        axes.annotate(method, point, (0, 7), textcoords="offset points", ha="center", color=colour)
    axes.set(xscale="log", xlabel="Milliseconds a clip, in a batch on one thread")
    axes.set(ylabel="Accuracy from 5 examples, %", title="Means over twelve sets")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.margins(0.15)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(PAGE.with_suffix(".png"), dpi=110)


def default_answers(settings):
    """What ``classify`` answers with every label taught, and with each third left out in turn."""
    rows = {}
    for name in settings.chosen(CLIP_SETS):
        episodes = load_episodes(settings.data, name)
        figures = pd.DataFrame([answers(each, 3 * number) for number, each in enumerate(episodes)])
        rows[name] = 100 * figures.groupby(np.array([each.shots for each in episodes])).mean()
    by_shots = (with_mean(by_rows({name: rows[name].loc[n] for name in rows})) for n in (1, 5))
    return {"From 1/5 examples, %": paired(*by_shots)}


def answers(episode, seed):
    """One episode's shares of right and ``unknown`` answers, and its area under the ROC curve."""
    labels = np.array(kw.train(episode.clips, episode.labels.tolist()).classify(episode.test))
    names = np.random.default_rng(seed).permutation(np.unique(episode.labels))
    refused, areas = [], []
    for absent in (names[third::3] for third in range(3)):
        taught = np.flatnonzero(~np.isin(episode.labels, absent))
        model = kw.train([episode.clips[row] for row in taught], episode.labels[taught].tolist())
        found, is_new = model.recognise(episode.test), np.isin(episode.truth, absent)
        refused.append(np.mean([each.label == "unknown" for each in found], where=is_new))
        areas.append(roc_auc_score(~is_new, [each.score for each in found]))
    return {
        "Right": np.mean(labels == episode.truth),
        "Taught called `unknown`": np.mean(labels == "unknown"),
        "Untaught called `unknown`": np.mean(refused),
        "AUROC": np.mean(areas),
    }


def full_splits(settings):
    """Accuracy on the UEA archive's own splits, beside the published figures."""
    published, ours = pd.read_csv(settings.data / "published_scores.csv", index_col=0), {}
    for name in settings.chosen(published.index):
        clips, arrays = load_clips(settings.data, name)
        is_training = arrays["split"] == "train"
        episode = Episode.of(clips, arrays["labels"], is_training, ~is_training)
        ours[name] = episode.accuracy(estimator(OURS))
    table = pd.DataFrame({OURS: ours}).join(published).rename_axis(None)
    return {"Full split, %": decimals(with_mean(table))}


def activities(settings):
    """Five examples of each sensor activity, beside MiniRocket."""
    methods, rows = [OURS, *[MINIROCKET] * settings.with_peers], {}
    for name in settings.chosen(SENSOR_SETS):
        episodes = list(activity_episodes(load_streams(settings.data, name).whole))
        rows[name] = {
            method: np.mean([prepared(method, e).accuracy(estimator(method)) for e in episodes])
            for method in methods
        }
    table = with_mean(by_rows(rows))
    if settings.with_peers:
        table["Lead"] = table[OURS] - table[MINIROCKET]
    return {"Activities from 5 examples, %": decimals(table)}


def activity_episodes(marked):
    """Random episodes of the middles of segments. Half the people teach, and the others test."""
    clips, labels, people = [], [], []
    for recording, segments in zip(*marked, strict=True):
        frames = round(ACTIVITY_SECONDS * recording.fps)
        for segment in segments:
            start = segment.start + max(len(segment) - frames, 0) // 2
            clip = recording[start : min(start + frames, segment.stop)]
            if np.isfinite(clip.values).any(axis=1).sum() >= 4:
                clips.append(clip)
                labels.append(segment.label)
                people.append(recording.subject or recording.name)
    labels, distinct, places = np.array(labels), np.unique(people), range(len(clips))
    for number in range(ACTIVITY_EPISODES):
        random = np.random.default_rng(1000 + number)
        is_teacher = np.isin(people, random.permutation(distinct)[: (len(distinct) + 1) // 2])
        members = [np.flatnonzero(is_teacher & (labels == label)) for label in np.unique(labels)]
        training = np.concatenate([random.permutation(rows)[:5] for rows in members])
        others = np.flatnonzero(~is_teacher & np.isin(labels, labels[training]))
        test = random.permutation(others)[:MOST_ACTIVITIES_TESTED]
        yield Episode.of(clips, labels, np.isin(places, training), np.isin(places, test), 5)
