"""Jardim et al.'s tables 1 to 6 and figures 2, 3 and 5, with Kinewarp's defaults beside them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array, Progress
from kinewarp.decode.cutting import segment
from kinewarp.evaluation.segment_metrics import Segmentations, score_segments
from kinewarp.features.kinematics import EXTREMITIES, FEATURES
from kinewarp.papers.datasets import load_precog
from kinewarp.papers.joint_speed import (
    Overlap,
    extremity_speeds,
    regions_of_interest,
    speed_segments,
)
from kinewarp.papers.neighbour_methods import DTW, Centres
from kinewarp.papers.reproductions.precog_clusters import (
    Counts,
    cluster_counts,
    main_partner,
    sequence_of,
)
from kinewarp.papers.reproductions.precog_figures import CLUSTER_TABLES, SEGMENTATION_ACCURACY
from kinewarp.papers.reproductions.results import Chart, Result, Table


def precog(folder: Path, seed: int, progress: Progress) -> Iterator[Result]:
    """The paper's cutting and clustering experiments on the PRECOG files in ``folder``."""
    recordings = load_precog(folder, progress)
    if set(map(sequence_of, recordings)) != set(range(1, 7)):
        raise KinewarpError(f"{folder}: does not hold all six sequences. Give the whole data set.")
    found = [segment(recording, method="jardim") for recording in recordings]
    default = [segment(recording) for recording in recordings]
    truth = [recording.annotations for recording in recordings]
    yield _cutting_table(recordings, found, default)
    yield _readings_table(recordings, seed)
    for done, paper in enumerate(CLUSTER_TABLES, 1):
        printed = Counts.printed(paper)
        counts = {
            "paper": printed,
            "its rule": cluster_counts(recordings, found, paper, Centres(paper.features), seed),
            "true cuts": cluster_counts(recordings, truth, paper, Centres(paper.features), seed),
            "Kinewarp": cluster_counts(recordings, default, paper, None, seed),
        }
        shares = {name: each.ordered_like(printed).shares for name, each in counts.items()}
        rows = [
            [
                action * (name == "paper"),
                name,
                *(f"{share:.0f}" if share else "." for share in table[row]),
            ]
            for row, action in enumerate(paper.shares)
            for name, table in shares.items()
        ]
        accuracies = ", ".join(f"{name} {each.accuracy:.1f}%" for name, each in counts.items())
        yield Table(
            f"Table {paper.number}. {paper.title}: each action's share in each cluster (%)",
            ["action", "from", *map(str, range(1, printed.table.shape[1] + 1))],
            rows,
            f"Accuracy, one cluster to one action: {accuracies}.",
        )
        progress("Clustering", done, len(CLUSTER_TABLES))
    yield _features_table(recordings, found, truth, default, seed)
    yield from _figures(recordings, found, default)


def frame_accuracy(recordings: Sequence[Recording], segments_of_each: Segmentations) -> Array:
    """By sequence, the percentage of frames on which the cuts and the truth agree about acting."""

    def acting(segments: Sequence[Segment], frames: int) -> Array:
        return np.isin(np.arange(frames), [f for s in segments for f in range(s.start, s.stop)])

    shares = [
        (acting(segments, len(each)) == acting(each.annotations, len(each))).mean()
        for each, segments in zip(recordings, segments_of_each, strict=True)
    ]
    sequences = list(map(sequence_of, recordings))
    return 100 * np.bincount(sequences, shares)[1:] / np.bincount(sequences)[1:]


def _cutting_table(
    recordings: list[Recording], found: Segmentations, default: Segmentations
) -> Table:
    rows: list[list[object]] = [["paper", *SEGMENTATION_ACCURACY, 83.04, None, None]]
    for name, segments in (("its rule", found), ("Kinewarp", default)):
        accuracy = frame_accuracy(recordings, segments)
        scores = score_segments(segments, [recording.annotations for recording in recordings])
        rows.append(
            [name, *accuracy, accuracy.mean(), f"{scores.segment_f1:.2f}", f"{scores.covering:.2f}"]
        )
    return Table(
        "Table 1. Segmentation accuracy by sequence (%)",
        ["from", *"123456", "mean", "segment F1", "covering"],
        rows,
        "The paper does not define its accuracy. Here it is the share of frames on which the cuts "
        "and the truth agree about whether an action is going on. 'Its rule' is the paper's method "
        "as built here, and 'Kinewarp' the default.",
    )


def _readings_table(recordings: list[Recording], seed: int) -> Table:
    speeds = list(map(extremity_speeds, recordings))
    rows = []
    for overlap in get_args(Overlap):
        found = [speed_segments(each, overlap=overlap) for each in speeds]
        gaps = [
            cluster_counts(recordings, found, paper, Centres(paper.features), seed).distance(
                Counts.printed(paper)
            )
            for paper in CLUSTER_TABLES
        ]
        cutting_gap = np.abs(frame_accuracy(recordings, found) - SEGMENTATION_ACCURACY).mean()
        count = sum(map(len, found)) / len(found)
        rows.append([overlap, count, cutting_gap, np.mean(gaps), np.mean([cutting_gap, *gaps])])
    return Table(
        "Ways to settle overlaps, and their mean distance from the paper's tables (points)",
        ["overlaps", "segments a recording", "table 1", "tables 2 to 6", "all six"],
        rows,
        "Each recording has five actions. The first reading is the one in use.",
    )


def _features_table(
    recordings: list[Recording],
    found: Segmentations,
    truth: Segmentations,
    default: Segmentations,
    seed: int,
) -> Table:
    methods: dict[str, Centres | DTW | None] = {name: Centres(name) for name in FEATURES}
    methods |= {f"speed, in {parts} parts": Centres("speed", parts) for parts in (2, 4)}
    methods |= {"DTW between segments": DTW(), "Kinewarp's default": None}
    rows = [
        [
            name,
            *(
                cluster_counts(recordings, cuts, CLUSTER_TABLES[-1], method, seed).accuracy
                for cuts in (found, default, truth)
            ),
        ]
        for name, method in methods.items()
    ]
    return Table(
        "Table 6's accuracy with other features and the paper's next steps (%)",
        ["grouped by", "its rule's cuts", "Kinewarp's cuts", "true cuts"],
        rows,
    )


def _figures(
    recordings: list[Recording], found: Segmentations, default: Segmentations
) -> Iterator[Chart]:
    first = recordings[0]
    speeds, frames, axes = extremity_speeds(first), range(len(first)), ("frame", "speed (m/s)")
    ankle = speeds[:, EXTREMITIES.index("right_ankle")]
    levels = {
        "2 sd": np.full_like(ankle, 2 * ankle.std()),
        "mean": np.full_like(ankle, ankle.mean()),
    }
    regions = [Segment(*edges, "right_ankle") for edges in regions_of_interest(ankle)]
    title = f"Figure 2. The right ankle's regions of interest in {first.name}"
    tracks = {"regions": regions, "truth": first.annotations}
    yield Chart("figure_02", title, axes, frames, {"right_ankle": ankle} | levels, tracks=tracks)
    series = dict(zip(EXTREMITIES, speeds.T, strict=True))
    cuts = {"its rule": found[0], "Kinewarp": default[0], "truth": first.annotations}
    yield Chart(
        "figure_03", f"Figure 3. The segments of {first.name}", axes, frames, series, tracks=cuts
    )

    punches = {}
    for recording, segments in zip(recordings, found, strict=True):
        if recording.name in ("Seq1_1", "Seq1_10"):
            punch = recording.annotations[0]
            punch = main_partner(punch, segments) or punch
            wrist = extremity_speeds(recording)[punch.start : punch.stop, 0]
            punches[f"subject {recording.name[5:]}"] = wrist
    longest = max(map(len, punches.values()), default=0)
    title = "Figure 5. The right wrist in two people's right punch"
    yield Chart("figure_05", title, ("frame of the segment", axes[1]), range(longest), punches)
