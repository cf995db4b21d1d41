"""The RTW paper's experiments on video: its three sets, and two that stand in for them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.typing import Array, Progress
from kinewarp.model.methods import METHODS
from kinewarp.papers import datasets as published
from kinewarp.papers.datasets import label_of
from kinewarp.papers.neighbour_methods import GDA, euclidean
from kinewarp.papers.reproductions import sweeps
from kinewarp.papers.reproductions.results import Result, Table
from kinewarp.papers.reproductions.sweeps import Trial
from kinewarp.papers.subspace_method import RTW
from kinewarp.rtw.discriminant import discriminant_directions
from kinewarp.rtw.similarity import mean_squared_cosines

_REPEATS = 5  # random draws that the paper averages

# The paper's table 1: sets 1 to 4, then their mean.
_CAMBRIDGE = {
    "RTW": (95.6, 92.9, 92.2, 93.8, 93.6),
    "Hankel": (94.4, 91.1, 94.4, 91.7, 92.9),
    "DTW": (52.8, 21.7, 26.1, 47.2, 36.9),
    "Isotonic CCA": (44.4, 13.3, 21.1, 38.3, 29.3),
    "CTW": (None, None, None, None, 21.11),
    "GTW": (None, None, None, None, 27.36),
    "Kim and Cipolla": (81, 81, 78, 86, 82),
    "Lui and Beveridge": (93, 88, 90, 91, 91),
}
_CHALEARN = {"RTW": 73.0, "Hankel": 72.8, "RTW+GDA3": 74.2, "DTW": 63.5, "Isotonic CCA": 59.7}
_KTH = {
    "Hankel+GDA": "91.97",
    "RTW+GDA": "93.39",
    "Zhang et al.": "90.2",
    "Jiang et al.": "93.43",
    "Wang et al.": "92.43",
}
_STAND_IN_METHODS = {
    "RTW": METHODS["rtw"],
    "RTW, cross-validated": METHODS["rtw-cv"],
    "Hankel": RTW(blocks=5, hankel=True),
    "RTW+GDA": METHODS["rtw-gda"],
    "Hankel+GDA": METHODS["hankel-gda"],
    "DTW": METHODS["dtw"],
    "Kinewarp's default": METHODS["default"],
}


def cambridge(folder: Path, seed: int, progress: Progress) -> Iterator[Result]:
    """The experiments on the Cambridge hand gestures, by lighting set."""
    task = published.load_cambridge(folder, progress)
    trial = Trial(task, seed)
    lighting = np.array([clip.subject for clip in task.test])

    def by_set(right: Array) -> list[float | None]:
        members = (lighting == f"Set{number}" for number in range(1, 5))
        shares = [float(100 * right[rows].mean()) if rows.any() else None for rows in members]
        return [*shares, float(100 * right.mean())]

    ours = {}
    for name, method, repeats in (("RTW", RTW(15), _REPEATS), ("Hankel", RTW(20, hankel=True), 1)):
        grid = np.mean([trial.by_dimension(method, 5, repeat) for repeat in range(repeats)], axis=0)
        first, second = (int(index) + 1 for index in np.unravel_index(grid.argmax(), grid.shape))
        best = replace(method, input_dimension=first, reference_dimension=second)
        ours[name] = by_set(
            np.mean([trial.run(best, repeat)[0] for repeat in range(repeats)], axis=0)
        )
        progress("Testing", len(ours), 3)
    right, dtw_seconds = trial.run(METHODS["dtw"])
    ours["DTW"] = by_set(right)
    for name in ("RTW, cross-validated", "Kinewarp's default"):
        ours[name] = by_set(trial.run(_STAND_IN_METHODS[name])[0])
    progress("Testing", 3, 3)
    rows = [
        [name, source, *figures[name]]
        for name in _CAMBRIDGE | ours
        for source, figures in (("paper", _CAMBRIDGE), ("here", ours))
        if name in figures
    ]
    yield Table(
        "Table 1. Cambridge gestures, recognition rate (%)",
        ["method", "from", "Set 1", "Set 2", "Set 3", "Set 4", "mean"],
        rows,
        "As in the paper, RTW (n = 15, mean of 5 runs) and Hankel (n = 20) have the dimensions "
        "that do best on the test sets. The cross-validated row chooses on Set 5 alone.",
    )
    yield from sweeps.angle_figures(trial)
    yield sweeps.sample_figure(trial)
    yield sweeps.time_figure(trial, dtw_seconds)


def chalearn(folder: Path, seed: int, progress: Progress) -> Iterator[Result]:
    """The one-shot experiments on the ChaLearn gestures."""
    trial = Trial(published.load_chalearn(folder, progress), seed)
    progress("Testing", 0, 1)
    by_size, by_dimension = sweeps.one_shot_figures(trial)
    ours = {name: float(np.asarray(curve).max()) for name, curve in by_size.series.items()}
    ours |= {
        name: trial.accuracy(_STAND_IN_METHODS[name]) for name in ("DTW", "Kinewarp's default")
    }
    yield Table(
        "ChaLearn, one example a class, recognition rate (%)",
        ["method", "paper", "here"],
        [[name, _CHALEARN.get(name), ours.get(name)] for name in _CHALEARN | ours],
        f"{len(trial.labels)} classes and {len(trial.truth)} test clips; the paper has 178 and "
        "1,557. The subspace methods show their best setting on the test clips, as in the paper. "
        "These are single runs; the paper averages five.",
    )
    yield from (by_size, by_dimension)


def kth(folder: Path, seed: int, progress: Progress) -> Iterator[Result]:
    """The leave-one-out experiments with GDA on the KTH actions."""
    recordings = published.load_kth(folder, progress)
    classes = np.unique(list(map(label_of, recordings)), return_inverse=True)[1]
    if len(set(classes)) < 2:
        raise KinewarpError(f"{folder}: has fewer than two actions. Unpack more of the videos.")
    clips = [recording.layout.arrange(recording.values) for recording in recordings]
    shortest = max(1, min(map(len, clips)) - 5)
    ours = {}
    for name, method in (
        ("Hankel+GDA", GDA(5, hankel=True, dimension=shortest)),
        ("RTW+GDA", GDA(5, 500, dimension=30)),
    ):
        subspaces = method.encode(clips, seed)
        kernel = mean_squared_cosines(subspaces, subspaces).astype(np.float64)
        ours[name] = (
            f"{100 * leave_one_out(kernel, classes, method.regularisation, progress).mean():.2f}"
        )
    yield Table(
        "Table 2. KTH, leaving one sequence out, recognition rate (%)",
        ["method", "paper", "here"],
        [[name, figure, ours.get(name)] for name, figure in _KTH.items()],
        f"{len(clips)} sequences; the paper has 2,391. It has Jiang et al.'s boxes and the best "
        f"dimension. Here boxes come from the motion, and the dimensions are {shortest} and 30.",
    )


def leave_one_out(
    kernel: Array, classes: Array, regularisation: float, progress: Progress
) -> Array:
    """Whether GDA and 1-NN, fitted without each subspace in turn, classify it correctly."""
    squared = kernel @ kernel.T
    right = np.zeros(len(kernel), bool)
    for index in range(len(kernel)):
        others = np.arange(len(kernel)) != index
        pairs, row = np.ix_(others, others), kernel[index, others]
        rest, column = kernel[pairs], kernel[others, index]
        directions = discriminant_directions(
            rest, classes[others], regularisation, squared[pairs] - np.outer(column, column)
        )
        nearest = euclidean(row[None] @ directions, rest @ directions).argmin()
        right[index] = classes[others][nearest] == classes[index]
        progress("Testing", index + 1, len(kernel))
    return right


def stand_in(
    name: str, pixels: str, folder: Path, seed: int, progress: Progress
) -> Iterator[Result]:
    """Every method with fixed options on a set's pinned episodes, then the paper's sweeps."""
    trials: dict[int, list[Trial]] = {}
    for shots, task in published.load_episodes(folder, name, pixels):
        trials.setdefault(shots, []).append(Trial(task, seed))
    fewest, most = trials[min(trials)][0], trials[max(trials)][0]
    papers: dict[str, object] = (
        {**_KTH} if pixels == "box" else {**_CHALEARN, "RTW+GDA": _CHALEARN["RTW+GDA3"]}
    )
    rows = []
    for done, (title, method) in enumerate(_STAND_IN_METHODS.items(), 1):
        means = [
            None
            if shots == 1 and method is METHODS["rtw-cv"]
            else float(np.mean([t.accuracy(method) for t in some]))
            for shots, some in trials.items()
        ]
        rows.append([title, *means, papers.get(title)])
        progress("Testing", done, len(_STAND_IN_METHODS))
    yield Table(
        f"{name}, recognition rate (%)",
        [
            "method",
            *(f"{shots}-shot" for shots in trials),
            f"paper, on {'KTH' if pixels == 'box' else 'ChaLearn'}",
        ],
        rows,
        f"Means over the pinned episodes, on '{pixels}' features, with fixed options. "
        "The paper's figures are for other data, and cannot be compared directly. Figures 9 to 14 "
        f"use the first {max(trials)}-shot episode; 16 and 17 the first {min(trials)}-shot one.",
    )
    yield from sweeps.angle_figures(most)
    yield sweeps.sample_figure(most)
    yield sweeps.time_figure(most, most.run(METHODS["dtw"])[1])
    yield from sweeps.one_shot_figures(fewest)
