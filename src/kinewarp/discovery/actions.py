"""Discovery among single actions: whole clips are compared by RTW, and grouped."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from kinewarp.core.errors import KinewarpError, counted
from kinewarp.core.frames import Frames
from kinewarp.core.matching import commonest_layout
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.discovery.grouping import distinct, group, stability_of_groups
from kinewarp.discovery.hierarchy import one_hot, renumbered
from kinewarp.discovery.neighbourhood import nearest_landmarks
from kinewarp.discovery.sampling import Labelled, Sample, Span, draw, slices
from kinewarp.learn.recogniser import Batch
from kinewarp.learn.similarity import SimilarityIndex
from kinewarp.preprocess.axes import AxisCorrection, up_axis
from kinewarp.preprocess.preprocessor import Preprocessor
from kinewarp.store.cutting import Cuts

_DRAWN = 600  # clips; comparing them costs the square
_PENALTY = 1e-3  # so small that the sample's own clips keep their groups


@dataclass(frozen=True)
class ActionGroups:
    """Groups of a sample of clips, and a kernel ridge that gives them to any other clip."""

    index: SimilarityIndex
    weights: Array
    """``(landmarks, groups)``: the ridge's coefficients."""
    typicality: Array
    """``(landmarks, groups)``: weights that give about 1 for a group's most typical clip."""
    stability: Array
    similarity: Array

    @property
    def preprocessor(self) -> Preprocessor:
        """What cleans the clips."""
        return self.index.preprocessor

    @staticmethod
    def draw(cuts: Cuts, count: int | None, seed: int) -> list[Span]:
        """The cuts to learn from."""
        spans = [(place, cut) for place in cuts.originals for cut in cuts.segments[place]]
        return draw(cuts, spans, [1 / max(_DRAWN, count or 0)] * len(spans), seed)

    @classmethod
    def fit(
        cls,
        sample: Sample,
        count: int | None,
        seed: int,
        paper_grouping: Callable[[Batch], Array] | None = None,
    ) -> "ActionGroups":
        """Make ``count`` groups, or by default as many as there seem to be."""
        preprocessor, clips = _on_one_up_axis(sample)
        index = SimilarityIndex.of_frames(preprocessor, clips, seed)
        similarity = index.similarity()
        check_count(count, len(distinct(similarity)))
        if paper_grouping:
            groups = renumbered(paper_grouping(Batch.of_frames(clips)))
        else:
            groups = group(similarity, count, sample.owners)
        members = one_hot(groups)
        weights = np.linalg.solve(index.gram + _PENALTY * np.eye(len(groups)), members)
        typicality = members / (index.gram @ members * members).max(axis=0).clip(1e-12)
        stability = stability_of_groups(similarity, groups, sample.owners)
        return cls(index, weights, typicality, stability, similarity)

    def label(self, recording: Recording, cuts: list[Segment]) -> Labelled:
        """Give each cut its group, and as its score how typical of that it is."""
        kernel = self.index.kernel(slices(recording, cuts))
        groups = (kernel @ self.weights).argmax(axis=1)
        scores = (kernel @ self.typicality)[np.arange(len(cuts)), groups].clip(0, 1)
        answers = zip(cuts, groups.tolist(), scores.tolist(), strict=True)
        segments = [replace(cut, label=number, score=score) for cut, number, score in answers]
        return Labelled(segments, *nearest_landmarks(kernel))


def check_count(count: int | None, segments: int) -> None:
    """Refuse to make more groups than there are distinct segments."""
    if count is not None and not 1 <= count <= segments:
        raise KinewarpError(
            f"Cannot make {counted(count, 'group')} of {counted(segments, 'segment')}, not "
            f"counting copies. Ask for 1 to {segments}, or leave the number out."
        )


def _on_one_up_axis(sample: Sample) -> tuple[Preprocessor, list[Frames]]:
    """The clean clips, in the axes of the recordings that have the usual rig and up axis.

    A recording's only clip may show someone who lies down, and is taken as it is.
    """
    plain, owners = Preprocessor.for_channels(sample.clips), sample.owners
    clips = plain.clips(sample.clips)
    if up_axis(clips[:1]) is None:
        return plain, clips
    rig = commonest_layout(clip.layout for clip in sample.clips).keys
    is_usual = np.array([clip.layout.keys == rig for clip in sample.clips])
    rows = [np.flatnonzero(owners == owner) for owner in range(owners.max() + 1)]
    ups = np.array([up_axis([clips[row] for row in some]) for some in rows])[owners]
    up = (np.bincount(ups[is_usual], minlength=6) + 0.5 * np.eye(6)[1]).argmax()  # y wins a tie
    is_usual &= (ups == up) | (np.bincount(owners)[owners] == 1)
    axes = AxisCorrection.of([clips[row] for row in np.flatnonzero(is_usual)])
    if is_usual.all() or axes is None:
        return plain, clips
    return replace(plain, corrections=(axes,)), axes.corrected(clips, sample.clips)
