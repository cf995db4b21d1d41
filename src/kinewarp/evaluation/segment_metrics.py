"""Found segments against true ones, segment by segment: segment F1 and covering."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from kinewarp.core.segments import Segment
from kinewarp.evaluation.frame_metrics import Segmentations as Segmentations
from kinewarp.evaluation.frame_metrics import best_mapping

LEAST_OVERLAP = 0.5

_Pair = tuple[int, int, float]


@dataclass(frozen=True)
class SegmentScores:
    """Counts are pooled over recordings; segments match one to one at an IoU of 0.5 or more."""

    found: int
    true: int
    matched: int
    precision: float
    recall: float
    segment_f1: float
    labelled_f1: float
    covering: float
    label_mapping: dict[str, str]
    """The true label that each found label stood for; empty when they were compared by name."""


def score_segments(found: Segmentations, truth: Segmentations) -> SegmentScores:
    """Score the segments of each recording against its truth.

    Labels are compared by name. When the two sides share no name, as after a discovery, the found
    labels are first matched one to one to the true ones.
    """
    all_found: list[Segment] = []
    all_true: list[Segment] = []
    pairs: list[_Pair] = []
    coverings = []
    for some_found, some_true in zip(found, truth, strict=True):
        best = np.zeros(len(some_true))
        for f, t, overlap in _overlaps(some_found, some_true):
            best[t] = max(best[t], overlap)
            if overlap >= LEAST_OVERLAP:
                pairs.append((len(all_found) + f, len(all_true) + t, overlap))
        if some_true:
            coverings.append(np.average(best, weights=[len(segment) for segment in some_true]))
        all_found += some_found
        all_true += some_true

    found_labels, true_labels = ([str(s.label) for s in side] for side in (all_found, all_true))
    mapping = {}
    if set(found_labels).isdisjoint(true_labels):
        counts = Counter((found_labels[f], true_labels[t]) for f, t, _ in pairs)
        ours, theirs = (sorted({pair[side] for pair in counts}) for side in (0, 1))
        table = np.array([[counts[f, t] for t in theirs] for f in ours], ndmin=2)
        mapping = {f: t for t, f in best_mapping(table, ours, theirs).items()}
    agreeing = [
        p for p in pairs if mapping.get(label := found_labels[p[0]], label) == true_labels[p[1]]
    ]
    matched, total = _most_matches(pairs), max(len(all_found) + len(all_true), 1)
    return SegmentScores(
        found=len(all_found),
        true=len(all_true),
        matched=matched,
        precision=matched / max(len(all_found), 1),
        recall=matched / max(len(all_true), 1),
        segment_f1=2 * matched / total,
        labelled_f1=2 * _most_matches(agreeing) / total,
        covering=float(np.mean(coverings)) if coverings else 0.0,
        label_mapping=mapping,
    )


def _overlaps(found: Sequence[Segment], truth: Sequence[Segment]) -> list[_Pair]:
    """Every pair that may touch, without trying all pairs."""
    order = sorted(range(len(found)), key=lambda index: found[index].start)
    starts = [found[index].start for index in order]
    reaches = list(accumulate((found[index].stop for index in order), max))
    return [
        (f, t, found[f].overlap(true))
        for t, true in enumerate(truth)
        for f in order[bisect_right(reaches, true.start) : bisect_left(starts, true.stop)]
    ]


def _most_matches(pairs: list[_Pair]) -> int:
    if not pairs:
        return 0
    rows, columns, overlaps = zip(*pairs, strict=True)
    graph = csr_array((overlaps, (np.array(rows, np.int32), np.array(columns, np.int32))))
    return int((maximum_bipartite_matching(graph) >= 0).sum())
