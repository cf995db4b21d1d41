"""Discovery among single actions: whole clips are compared by RTW, and grouped."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from kinewarp.core.frames import Frames
from kinewarp.core.matching import commonest_layout
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.discovery.grouping import distinct, group, stability_of_groups
from kinewarp.discovery.hierarchy import one_hot, renumbered
from kinewarp.discovery.labelling import (
    Grouped,
    Labelled,
    check_count,
    label_all,
    nearest_landmarks,
    representation,
)
from kinewarp.discovery.sampling import Span, all_cuts, draw, poorly_represented, recording_numbers
from kinewarp.discovery.shared_frames import SharedFrames
from kinewarp.learn.recogniser import Batch
from kinewarp.learn.ridge import fit_kernel_ridge
from kinewarp.learn.similarity import SimilarityIndex
from kinewarp.preprocess.axes import AxisCorrection, up_axis
from kinewarp.preprocess.preprocessor import fingerprint
from kinewarp.store.cutting import Cuts

_DRAWN = 600  # clips; comparing them costs the square
_PENALTY = 1e-3  # of the kernel ridge: so small that the sample's own clips keep their groups


def group_actions(
    cuts: Cuts, count: int | None, seed: int, by_paper: Callable[[Batch], Array] | None = None
) -> Grouped:
    """Group a sample of the cuts, and label all. Cuts unlike the sample join it for a second go.

    Args:
        count: How many groups to make; by default as many as there seem to be.
        by_paper: Groups the sample in the place of ``group``.
    """
    frames, spans = SharedFrames.of(cuts), all_cuts(cuts)
    spans = draw(cuts, spans, [1 / max(_DRAWN, count or 0)] * len(spans), seed)
    clips = frames.fetch(cuts.corpus, "Sampling", spans)
    sources = [cuts.corpus.recordings[place] for place, _ in spans]
    if axes := _axis_correction(clips, sources, spans):
        frames, clips = replace(frames, axes=axes), axes.corrected(clips, sources)
    cuts.corpus.progress("Grouping", 0, 1)
    index = SimilarityIndex.of_frames(frames.preprocessor, clips, seed)
    for is_final in (False, True):
        similarity, recordings = index.similarity(), recording_numbers(spans)
        check_count(count, len(distinct(similarity)))
        if by_paper:
            groups = renumbered(by_paper(Batch.of_frames(clips)))
        else:
            groups = group(similarity, count, recordings)
        cuts.corpus.progress("Grouping", 1, 1)
        key = frames.key, seed, fingerprint(index.landmarks[0]), fingerprint(groups)
        labelled = label_all(cuts, _ActionLabeller.fit(frames, index, groups), key)
        represented = [each.represented for each in labelled]
        if is_final or not (odd := poorly_represented(cuts, represented, spans)):
            break
        more = frames.fetch(cuts.corpus, "Sampling", odd)
        spans, clips, index = spans + odd, clips + more, index.with_landmarks(more)
    stability = stability_of_groups(similarity, groups, recordings)
    return Grouped(frames, labelled, similarity, stability)


@dataclass(frozen=True)
class _ActionLabeller:
    """A kernel ridge that gives the landmarks' groups to any other clip."""

    frames: SharedFrames
    index: SimilarityIndex
    weights: Array
    """``(landmarks, groups)``: the ridge's coefficients."""
    typicality: Array
    """``(landmarks, groups)``: weights that give about 1 for a group's most typical clip."""

    @classmethod
    def fit(cls, frames: SharedFrames, index: SimilarityIndex, groups: Array) -> "_ActionLabeller":
        members = one_hot(groups)
        weights = fit_kernel_ridge(index.gram, index.gram, members, _PENALTY)[0]
        typicality = members / (index.gram @ members * members).max(axis=0).clip(1e-12)
        return cls(frames, index, weights, typicality)

    def __call__(self, recording: Recording, cuts: list[Segment]) -> Labelled:
        kernel = self.index.kernel(self.frames.clips(recording, cuts))
        groups = (kernel @ self.weights).argmax(axis=1)
        scores = (kernel @ self.typicality)[np.arange(len(cuts)), groups].clip(0, 1)
        answers = zip(cuts, groups.tolist(), scores.tolist(), strict=True)
        segments = [replace(cut, label=number, score=score) for cut, number, score in answers]
        return Labelled(segments, nearest_landmarks(kernel), representation(kernel))


def _axis_correction(
    clips: list[Frames], sources: list[Recording], spans: list[Span]
) -> AxisCorrection | None:
    """What turns clips to the axes of the usual rig and up axis; None if all have those.

    A recording's only clip may show someone who lies down, and is taken as it is.
    """
    if up_axis(clips[:1]) is None:
        return None
    rig, owners = commonest_layout(each.layout for each in sources).keys, recording_numbers(spans)
    is_usual = np.array([each.layout.keys == rig for each in sources])
    rows = [np.flatnonzero(owners == owner) for owner in range(owners.max() + 1)]
    ups = np.array([up_axis([clips[row] for row in some]) for some in rows])[owners]
    up = (np.bincount(ups[is_usual], minlength=6) + 0.5 * np.eye(6)[1]).argmax()  # y wins a tie
    is_usual &= (ups == up) | (np.bincount(owners)[owners] == 1)
    usual = [clips[row] for row in np.flatnonzero(is_usual)]
    return None if is_usual.all() else AxisCorrection.of(usual)
