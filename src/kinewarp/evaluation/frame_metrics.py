"""Found segments against true ones, frame by frame: frame F1, AMI and matched F1."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kinewarp.core.segments import UNKNOWN, Segment, is_nothing
from kinewarp.core.typing import Array

Segmentations = Sequence[Sequence[Segment]]
"""The segments of each recording."""


@dataclass(frozen=True)
class FrameConfusion:
    """``counts[i, j]`` frames have the true label ``true[i]`` and were given ``found[j]``.

    One more row and one more column, the last, count the background.
    """

    true: list[str]
    found: list[str]
    counts: Array

    def f1_by_label(self, mapping: dict[str, str] | None = None) -> dict[str, float]:
        """Each true label's F1 on frames. ``mapping`` gives the true label for each found one."""
        names = self.found if mapping is None else [mapping.get(name, "") for name in self.found]
        table = self._f1_table()
        return {
            label: float(table[row, names.index(label)]) if label in names else 0.0
            for row, label in enumerate(self.true)
        }

    def best_mapping(self) -> dict[str, str]:
        """The one-to-one matching of found labels to true ones with the highest mean F1."""
        return best_mapping(self._f1_table(), self.true, self.found)

    def _f1_table(self) -> Array:
        totals = self.counts.sum(axis=1)[:-1, None] + self.counts.sum(axis=0)[:-1]
        return 2 * self.counts[:-1, :-1] / totals.clip(1)


def best_mapping(table: Array, rows: Sequence[str], columns: Sequence[str]) -> dict[str, str]:
    """Each column's row, in the one-to-one matching with the highest sum (Hungarian method)."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    pairs = zip(*linear_sum_assignment(table, maximize=True), strict=True)
    return {columns[column]: rows[row] for row, column in pairs if table[row, column]}


def frame_confusion(
    found: Segmentations, truth: Segmentations, scored: Segmentations | None = None
) -> FrameConfusion:
    """Count frames by their true and found labels, pooled over the recordings.

    Frames outside every segment, or labelled ``nothing`` or ``unknown``, are background. Where one
    side's segments overlap, the later one counts. The cost does not depend on segments' lengths.

    Args:
        scored: For each recording, the only spans to count. By default all frames count.
    """
    true_labels, found_labels = _labels_in(truth), _labels_in(found)
    counts = np.zeros((len(true_labels) + 1, len(found_labels) + 1), np.int64)
    for index, (some_found, some_true) in enumerate(zip(found, truth, strict=True)):
        spans = [*some_found, *some_true, *(scored[index] if scored else ())]
        edges = np.unique([(span.start, span.stop) for span in spans]).astype(np.int64)
        lengths = np.diff(edges)
        if scored:
            inside = np.zeros(len(lengths), bool)
            for span in scored[index]:
                inside[slice(*edges.searchsorted((span.start, span.stop)))] = True
            lengths *= inside
        cells = _painted(some_true, true_labels, edges), _painted(some_found, found_labels, edges)
        np.add.at(counts, cells, lengths)
    return FrameConfusion(true_labels, found_labels, counts)


def frame_f1_by_label(
    found: Segmentations, truth: Segmentations, scored: Segmentations | None = None
) -> dict[str, float]:
    """Each true label's F1 on frames. A label given to background frames counts against it."""
    return frame_confusion(found, truth, scored).f1_by_label()


def frame_f1(found: Segmentations, truth: Segmentations) -> float:
    """The mean over the true labels of each one's F1 on frames.

    >>> frame_f1([[Segment(0, 10, "walk")]], [[Segment(0, 30, "walk"), Segment(30, 40, "sit")]])
    0.25
    """
    return mean_f1(frame_f1_by_label(found, truth))


def matched_f1(found: Segmentations, truth: Segmentations) -> float:
    """Frame F1 after the found groups are matched one to one to the true labels."""
    confusion = frame_confusion(found, truth)
    return mean_f1(confusion.f1_by_label(confusion.best_mapping()))


def adjusted_mutual_information(found: Segmentations, truth: Segmentations) -> float:
    """AMI over the frames that have a true label. Frames left blank are one more group."""
    from sklearn.metrics import adjusted_mutual_info_score

    counts = frame_confusion(found, truth).counts[:-1]
    true, groups = (np.repeat(side.ravel(), counts.ravel()) for side in np.indices(counts.shape))
    return float(adjusted_mutual_info_score(true, groups))


def mean_f1(by_label: dict[str, float]) -> float:
    """The unweighted mean over labels; 0 where there are none."""
    return sum(by_label.values()) / max(len(by_label), 1)


def is_action(segment: Segment) -> bool:
    """Whether a segment claims an action, as those labelled ``nothing`` or ``unknown`` do not."""
    return segment.label != UNKNOWN and not is_nothing(segment.label or "")


def _labels_in(side: Segmentations) -> list[str]:
    return sorted({str(each.label) for some in side for each in some if is_action(each)})


def _painted(segments: Sequence[Segment], labels: list[str], edges: Array) -> Array:
    """The label's number for each interval between ``edges``; ``len(labels)`` for background."""
    numbers = {label: number for number, label in enumerate(labels)}
    painted = np.full(max(len(edges) - 1, 0), len(labels))
    for each in sorted(filter(is_action, segments), key=lambda each: each.start):
        painted[slice(*edges.searchsorted((each.start, each.stop)))] = numbers[str(each.label)]
    return painted
