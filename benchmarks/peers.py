"""Kinewarp beside its peers: python benchmarks/peers.py DATA [--full] [--parts PART ...].

It needs the 'bench' extra. Each part prints its tables and rewrites them in docs/peers.md.
"""

import argparse
import os
import pickle
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import peers_methods
from measuring import KINEWARP, run_measured
from peers_alone import activities, adaptation, scaling
from peers_methods import DTW, HYDRA, METHODS, MINIROCKET, OURS, PAPER, SETS
from peers_page import geometric_mean, markdown, plot, rewrite
from threadpoolctl import threadpool_limits

import kinewarp as kw

ROUNDS = 3
SINGLE_CLIPS = 10


def timed(function, *arguments):
    """Milliseconds of CPU, and the result."""
    start = time.process_time()
    result = function(*arguments)
    return 1000 * (time.process_time() - start), result


def run(method, episode):
    """One episode's accuracy and times. Quick calls are repeated, and the best time counts."""
    clips, test = peers_methods.inputs(method, episode)
    model, fits, batches = peers_methods.estimator(method), [], []
    rounds = ROUNDS if episode.shots == 5 else 1
    while len(fits) < rounds and sum(fits + batches) < 600:
        fits.append(timed(model.fit, clips, episode.labels)[0])
        spent, answers = timed(model.predict, test)
        batches.append(spent)
    figures = {f"accuracy {episode.shots}": 100 * np.mean(answers == episode.truth)}
    if episode.shots == 5:
        singles = [timed(model.predict, test[i : i + 1])[0] for i in range(SINGLE_CLIPS)]
        figures |= {"fit": min(fits), "batch": min(batches) / len(test), "one": np.median(singles)}
    return figures


def race(data, full):
    """Accuracy and time on the same episodes. Without ``full``, the slowest peer runs only one."""
    found = defaultdict(list)
    for name in SETS:
        episodes = peers_methods.episodes(data, name)
        for method in METHODS:
            clips, test = peers_methods.inputs(method, episodes[0])
            peers_methods.estimator(method).fit(clips, episodes[0].labels).predict(test[:2])
        for episode in episodes:
            for method in METHODS:
                if full or method != HYDRA or episode is episodes[-1]:
                    for figure, value in run(method, episode).items():
                        found[figure, method, name].append(value)
    means = pd.Series({key: np.mean(values) for key, values in found.items()})
    tables = {
        figure: means[figure].unstack(0).reindex(SETS, columns=METHODS)
        for figure in means.index.levels[0]
    }
    note = "Every accuracy was measured in the run that wrote this table."
    if not full:
        recorded = pd.read_csv(data / "few_shot_scores.csv").set_index(["method", "set"])
        tables["accuracy 1"][HYDRA] = recorded["one_shot"]["multirocket_hydra"]
        tables["accuracy 5"][HYDRA] = recorded["five_shot"]["multirocket_hydra"]
        note = f"{HYDRA}'s accuracy is from the data's `few_shot_scores.csv`; the rest is measured."
    plot(tables["accuracy 5"].mean(), geometric_mean(tables["batch"]))
    return {"accuracy": f"{accuracy_tables(tables)}\n\n{note}", "speed": speed_tables(tables)}


def accuracy_tables(tables):
    parts = []
    for shots in (1, 5):
        table = tables[f"accuracy {shots}"].copy()
        table.loc["**Mean**"] = table.mean()
        table["Lead over the best peer"] = table[OURS] - table.drop(columns=OURS).max(axis=1)
        parts.append(markdown(table, f"{shots} example{'s' * (shots > 1)}, %", "{:.1f}"))
    return "\n\n".join(parts)


def speed_tables(tables):
    titles = {"batch": "Batch, ms a clip", "one": "One clip, ms", "fit": "Fit, ms"}
    return "\n\n".join(with_ratios(tables[figure], title) for figure, title in titles.items())


def with_ratios(table, title):
    table = table.drop(columns=DTW) if title.startswith("Fit") else table.copy()
    table.loc["**Geometric mean**"] = geometric_mean(table)
    for peer in (MINIROCKET, DTW):
        if peer in table:
            table[f"{peer} ÷ {OURS}"] = table[peer] / table[OURS]
    return markdown(table, title)


def processes(data, full):
    """A fresh process loads a five-shot model and classifies one CSV file."""
    methods = [method for method in METHODS if full or method != HYDRA]
    seconds, megabytes = (pd.DataFrame(index=SETS, columns=methods, dtype=float) for _ in range(2))
    for name in SETS:
        episode = peers_methods.episodes(data, name)[-1]
        for method in methods:
            with tempfile.TemporaryDirectory() as folder:
                command = classifying_command(method, episode, Path(folder))
                if name == SETS[0]:
                    run_measured(*command)  # warms the compile cache and the file cache
                seconds.loc[name, method], megabytes.loc[name, method] = run_measured(*command)
    tables = with_ratios(seconds, "Fresh process, s"), with_ratios(megabytes, "Peak memory, MB")
    return {"processes": "\n\n".join(tables)}


def classifying_command(method, episode, folder):
    clips, test = peers_methods.inputs(method, episode)
    model, clip = folder / "model.kw", folder / "clip.csv"
    if method in (OURS, PAPER):
        name = "default" if method == OURS else "rtw"
        kw.train(clips, episode.labels.tolist(), method=name).save(model)
        pd.DataFrame(test[0].values, columns=test[0].channels).to_csv(clip, index=False)
        return (*KINEWARP, "classify", model, clip, "--fps", test[0].rate)
    model.write_bytes(pickle.dumps(peers_methods.estimator(method).fit(clips, episode.labels)))
    np.savetxt(clip, test[0], delimiter=",")
    return sys.executable, peers_methods.__file__, model, clip


PARTS = {
    "race": race,
    "adaptation": adaptation,
    "activities": activities,
    "scaling": scaling,
    "processes": processes,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--full", action="store_true", help=f"run {HYDRA} on everything")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    for part in options.parts:
        with threadpool_limits(1):
            for section, text in PARTS[part](options.data, options.full).items():
                print(f"\n{text}", flush=True)
                rewrite(section, text)
