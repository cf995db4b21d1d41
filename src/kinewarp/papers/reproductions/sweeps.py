"""The RTW paper's studies of its parameters (figures 9 to 14, 16 and 17), on any task."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.learn.recogniser import Batch, Method
from kinewarp.papers.datasets import Task, label_of
from kinewarp.papers.neighbour_methods import GDA
from kinewarp.papers.reproductions.results import Chart, Patterns, Result
from kinewarp.papers.subspace_method import RTW, right_by_dimension
from kinewarp.preprocess.preprocessor import Preprocessor
from kinewarp.rtw.similarity import canonical_vectors, mean_squared_cosines, nested_similarities

MOST_DIMENSIONS = 60  # the largest reference dimension that the paper tries
ACCURACY = "recognition rate (%)"


class Trial:
    """A task's cleaned training and test clips, on which many methods can be run."""

    def __init__(self, task: Task, seed: int) -> None:
        preprocessor = Preprocessor.fit(task.training)
        self.training, self.test = (
            Batch.of(task.training, preprocessor),
            Batch.of(task.test, preprocessor),
        )
        self.labels, self.classes = np.unique(
            list(map(label_of, task.training)), return_inverse=True
        )
        indices = {label: index for index, label in enumerate(self.labels)}
        self.truth = np.array([indices.get(label_of(clip), -1) for clip in task.test])
        self.seed = seed

    def run(self, method: Method, repeat: int = 0) -> tuple[Array, float]:
        """Which test clips it classifies correctly, and the seconds that testing took."""
        seed = self.seed + repeat
        rule = method.tuned(self.training, self.classes, seed).fit(
            self.training, self.classes, seed
        )
        start = time.perf_counter()
        chunks = np.array_split(np.arange(len(self.truth)), len(self.truth) // 500 + 1)
        answers = np.concatenate([rule(self.test[chunk])[0].argmax(axis=1) for chunk in chunks])
        return answers == self.truth, time.perf_counter() - start

    def accuracy(self, method: Method) -> float:
        """The percentage of test clips that a method classifies correctly."""
        return float(100 * self.run(method)[0].mean())

    def subspaces(self, method: RTW, inputs: int, repeat: int = 0) -> tuple[Array, Array]:
        """The test clips' and the classes' subspaces, wide enough for any smaller choice."""
        widest = replace(method, input_dimension=inputs, reference_dimension=MOST_DIMENSIONS)
        seed = self.seed + repeat
        return widest.inputs(self.test.clips, seed), widest.references(
            self.training.clips, self.classes, seed
        )

    def by_dimension(self, method: RTW, inputs: int, repeat: int = 0) -> Array:
        """``[M - 1, N - 1]`` is the accuracy with those dimensions."""
        subspaces = self.subspaces(method, inputs, repeat)
        return (
            100
            * right_by_dimension(*subspaces, self.truth, (inputs, MOST_DIMENSIONS))
            / len(self.truth)
        )


def angle_figures(trial: Trial) -> Iterator[Result]:
    """Figures 9 to 12: n = 10, and an input dimension of 10."""
    inputs, references = trial.subspaces(RTW(blocks=10), 10)
    angles = range(1, 11)
    best = [
        max(
            100
            * (
                mean_squared_cosines(inputs, references[:, :size], count).argmax(axis=1)
                == trial.truth
            ).mean()
            for size in range(10, MOST_DIMENSIONS + 1, 10)
        )
        for count in angles
    ]
    title = "Figure 9. The number of canonical angles (best reference dimension)"
    yield Chart("figure_09", title, ("canonical angles", ACCURACY), angles, {"RTW": best})

    own = int(trial.truth[trial.truth >= 0].min())
    clip, references = inputs[np.argmax(trial.truth == own)][None], references[:, :40]
    for figure, number in ((10, own), (11, (own + 1) % len(references))):
        cosines, *sides = canonical_vectors(clip[0], references[number])
        names = f"input: {trial.labels[own]}", f"reference: {trial.labels[number]}"
        patterns = {
            name: side.reshape(len(side), 10, -1) for name, side in zip(names, sides, strict=True)
        }
        title = f"Figure {figure}. Canonical vectors; similarity {np.square(cosines).mean():.2f}"
        yield Patterns(f"figure_{figure}", title, cosines, patterns, trial.test.layout)
    series = {
        "first angle": mean_squared_cosines(clip, references, 1)[0],
        "all angles": nested_similarities(clip, references)[0, :, -1, -1],
    }
    title = f"Figure 12. An input of class {trial.labels[own]} against each class"
    yield Chart("figure_12", title, ("class", "similarity"), trial.labels, series, bars=True)


def sample_figure(trial: Trial) -> Chart:
    """Figure 13: accuracy against the number of random selections."""
    counts = (5, 10, 15, 20, 30, 50, 100, 200)
    best = [trial.by_dimension(RTW(blocks=10, samples=count), 5).max() for count in counts]
    title = "Figure 13. The number of random selections (n = 10, best dimensions)"
    return Chart("figure_13", title, ("R", ACCURACY), counts, {"RTW": best})


def time_figure(trial: Trial, dtw_seconds: float) -> Chart:
    """Figure 14: the time to classify a clip against n, beside DTW's."""
    sizes = (5, 10, 15, 20, 25, 30)
    series = {
        name: [1000 * trial.run(RTW(blocks=n, hankel=hankel))[1] / len(trial.truth) for n in sizes]
        for name, hankel in (("RTW", False), ("Hankel", True))
    }
    series["DTW"] = [1000 * dtw_seconds / len(trial.truth)] * len(sizes)
    return Chart(
        "figure_14",
        "Figure 14. Time to classify",
        ("block size n", "milliseconds a clip"),
        sizes,
        series,
    )


def one_shot_figures(trial: Trial) -> tuple[Chart, Chart]:
    """Figures 16 and 17, where inputs and references have the same dimension."""
    sizes, dimensions = (2, 3, 4, 5, 6, 8, 10), np.array([1, 5, 10, 20, 30, 45, 60])
    diagonals = {
        name: {
            n: trial.by_dimension(RTW(blocks=n, hankel=hankel), MOST_DIMENSIONS).diagonal()
            for n in sizes
        }
        for name, hankel in (("RTW", False), ("Hankel", True))
    }
    by_size = {name: [curves[n].max() for n in sizes] for name, curves in diagonals.items()}
    by_dimension = {"RTW, n = 6": diagonals["RTW"][6][dimensions - 1].tolist()}
    for count in (3, 5):
        by_size[f"RTW+GDA{count}"] = [
            trial.accuracy(GDA(n, dimension=30, subspaces=count)) for n in sizes
        ]
        by_dimension[f"RTW+GDA{count}, n = 5"] = [
            trial.accuracy(GDA(5, dimension=size, subspaces=count)) for size in dimensions.tolist()
        ]
    title = "Figure 16. One example a class (best dimension; GDA at 30)"
    return (
        Chart("figure_16", title, ("block size n", ACCURACY), sizes, by_size),
        Chart(
            "figure_17",
            "Figure 17. The subspaces' dimension",
            ("dimension", ACCURACY),
            dimensions,
            by_dimension,
        ),
    )
