"""The RTW paper's figures 3 to 6, which need no data."""

from collections.abc import Iterator

import numpy as np

from kinewarp.papers.reproductions.results import Chart, Result, Table
from kinewarp.papers.sampling import Sampling
from kinewarp.rtw.draws import position_probabilities, range_probabilities
from kinewarp.rtw.similarity import mean_squared_cosines

_NOISE = 1.0  # a standard deviation, equal to the sequence's step; the paper gives none
_TRIALS = 20  # noisy inputs that are averaged, for smooth curves


def toy(seed: int) -> Iterator[Result]:
    """The sampling probabilities, and the similarities of the paper's toy sequences."""
    positions = position_probabilities(10, 5)
    series = {f"y{block}": row for block, row in enumerate(positions, 1)}
    title = "Figure 3. Which of 10 frames each of 5 blocks takes (equation 1)"
    yield Chart("figure_03", title, ("frame", "probability"), range(1, 11), series)
    title = "Figure 4. The range of the 5 frames (equation 2)"
    ranges = {"range": range_probabilities(10, 5)[4:]}
    yield Chart(
        "figure_04",
        title,
        ("last frame less first", "probability"),
        range(4, 10),
        ranges,
        bars=True,
    )

    rising = np.arange(1, 21, dtype=np.float32)[:, None]
    noisy = rising + np.random.default_rng(seed).normal(0, _NOISE, (_TRIALS, 20, 1)).astype(
        np.float32
    )
    lines = {"A": rising[:, 0], "B": rising[::-1, 0], "input": noisy[0, :, 0]}
    yield Chart(
        "figure_05",
        "Figure 5. A, its reverse B, and A with noise",
        ("frame", "value"),
        range(1, 21),
        lines,
    )

    sizes = range(5, 16)
    curves = {}
    for name, hankel in (("RTW", False), ("Hankel", True)):
        samplings = (Sampling(blocks, 1000, hankel, seed) for blocks in sizes)
        means = [
            mean_squared_cosines(
                s.each(list(noisy), None, 0.99), s.each([rising, rising[::-1]], None, 0.99, 1)
            ).mean(axis=0)
            for s in samplings
        ]
        curves[f"{name}, input and A"], curves[f"{name}, input and B"] = np.transpose(means)
    title = "Figure 6. Similarity at 99% energy"
    yield Chart("figure_06", title, ("block size n", "similarity"), sizes, curves)
    yield Table(
        title,
        ["n", *curves],
        [
            [n, *(f"{curve[index]:.3f}" for curve in curves.values())]
            for index, n in enumerate(sizes)
        ],
        "The paper prints no values. It finds that RTW puts the input nearer A at every n, and "
        "that Hankel can hardly tell A from B at small n. It does not give its noise; these are "
        f"means over {_TRIALS} inputs with a standard deviation of {_NOISE:g}.",
    )
