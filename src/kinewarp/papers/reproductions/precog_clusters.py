"""Jardim et al.'s action-by-cluster tables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.discovery.grouping import group
from kinewarp.learn.recogniser import Batch
from kinewarp.learn.similarity import SimilarityIndex
from kinewarp.papers.grouping import paper_groups
from kinewarp.papers.neighbour_methods import DTW, Centres
from kinewarp.papers.reproductions.precog_figures import ACTION_COUNTS, ClusterTable
from kinewarp.preprocess.preprocessor import Preprocessor


@dataclass(frozen=True)
class Counts:
    """``[action, cluster]`` counts of true actions, and how many of each there are in all."""

    table: Array
    totals: Array

    @classmethod
    def printed(cls, paper: ClusterTable) -> "Counts":
        """The counts behind one of the paper's tables of percentages."""
        totals = np.array(
            [12 if paper.first_sequence_only else ACTION_COUNTS[a] for a in paper.shares]
        )
        return cls(np.array(list(paper.shares.values())) / 100 * totals[:, None], totals)

    @property
    def shares(self) -> Array:
        """The percentage of each action in each cluster."""
        return 100 * self.table / self.totals.clip(1)[:, None]

    @property
    def accuracy(self) -> float:
        """The percentage of actions in their own cluster, with the two matched one to one."""
        best = linear_sum_assignment(self.table, maximize=True)
        return float(100 * self.table[best].sum() / self.totals.sum())

    def ordered_like(self, other: "Counts") -> "Counts":
        """The same counts, with the clusters in the order that best matches ``other``."""
        gaps = np.abs(other.shares[:, :, None] - self.shares[:, None]).sum(axis=0)
        return Counts(self.table[:, linear_sum_assignment(gaps)[1]], self.totals)

    def distance(self, other: "Counts") -> float:
        """The percentage of an action that would have to change cluster, averaged over actions."""
        return float((other.shares - self.ordered_like(other).shares).clip(0).sum(axis=1).mean())


def cluster_counts(
    recordings: Sequence[Recording],
    segments_of_each: Sequence[Sequence[Segment]],
    paper: ClusterTable,
    method: Centres | DTW | None,
    seed: int,
) -> Counts:
    """Cluster the segments, by Kinewarp's default where ``method`` is None, and count by action.

    A true action goes with the segment that shares most frames with it; with none, it is missed.
    """
    actions = list(paper.shares)
    clips: list[Recording] = []
    members = []
    for recording, segments in zip(recordings, segments_of_each, strict=True):
        if paper.first_sequence_only and sequence_of(recording) != 1:
            continue
        truth = [each for each in recording.annotations if each.label in actions]
        if len(truth) < len(recording.annotations):  # the upper body alone
            segments = [s for s in segments if main_partner(s, recording.annotations) in truth]
        for action in truth:
            partner = main_partner(action, segments)
            index = -1 if partner is None else len(clips) + segments.index(partner)
            members.append((actions.index(str(action.label)), index))
        clips += [recording[segment] for segment in segments]

    count = len(paper.shares[actions[0]])
    table = np.zeros((len(actions), count))
    rows, clip_indices = np.array(members, int).reshape(-1, 2).T
    if len(clips) >= count:
        groups = _groups(clips, method, count, seed)
        np.add.at(table, (rows[clip_indices >= 0], groups[clip_indices[clip_indices >= 0]]), 1)
    return Counts(table, np.bincount(rows, minlength=len(actions)))


def sequence_of(recording: Recording) -> int:
    """The number of the action sequence, from a name such as ``Seq1_2``."""
    return int(recording.name.rpartition("Seq")[2].partition("_")[0])


def main_partner(segment: Segment, others: Sequence[Segment]) -> Segment | None:
    """The segment among ``others`` that shares most frames with this one, if any does."""

    def shared(other: Segment) -> int:
        return min(segment.stop, other.stop) - max(segment.start, other.start)

    return max((other for other in others if shared(other) > 0), key=shared, default=None)


def _groups(clips: list[Recording], method: Centres | DTW | None, count: int, seed: int) -> Array:
    if method is not None:
        return paper_groups(Batch.of(clips, Preprocessor.fit(clips)), method, count, seed)
    return group(SimilarityIndex.fit(clips, seed).similarity(), count)
