"""Why a segment has its label: its nearest examples, and the joints that tell them apart."""

from dataclasses import dataclass

import numpy as np

from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.features.body import normalise_body, vertical_axis
from kinewarp.features.channels import channel_scales
from kinewarp.features.resampling import stretch
from kinewarp.papers.comparison import compare
from kinewarp.review.assistant import Opinion
from kinewarp.review.records import CONFIRMED, Mark
from kinewarp.review.shelf import Shelf
from kinewarp.review.similarity import SimilarityIndex

_FRAMES = 48
_OWN_EXAMPLES = 2
_CONFIRMED_BONUS = 0.1


@dataclass(frozen=True)
class Example:
    segment: Mark
    label: str
    similarity: float
    alignment: Array
    """For evenly spaced moments of the segment in question, how far through this one is, to 1."""
    differences: dict[str, float]
    """How far each joint or channel is from the segment's, once they are aligned."""


@dataclass(frozen=True)
class Explanation:
    segment: Mark
    examples: list[Example]
    """The nearest of its own group, with confirmed ones preferred."""
    rival: Example | None
    """The nearest of the group that came second."""
    decisive: dict[str, float]
    """From -1 to 1, strongest first: how much each joint or channel speaks against the rival."""


def explain(mark: Mark, opinion: Opinion, likeness: SimilarityIndex, shelf: Shelf) -> Explanation:
    marks, clip = opinion.state.live, shelf.clip(mark)
    similarity = opinion.vectors @ opinion.vectors[opinion.rows[mark.id]]
    standing = similarity + _CONFIRMED_BONUS * np.array([m.state == CONFIRMED for m in marks])
    order = [row for row in np.argsort(-standing).tolist() if opinion.vectors[row].any()]
    rival = opinion.rival(mark)
    own = [r for r in order if marks[r].group == mark.group and marks[r].id != mark.id]
    rivals = [r for r in order if marks[r].group == rival and rival is not None]
    rows = own[:_OWN_EXAMPLES] + rivals[:1]

    others = [shelf.clip(marks[row]) for row in rows]
    exact = likeness.between(clip, others).tolist()
    clips, layout = (
        stretch(likeness.preprocessor([clip, *others]), _FRAMES),
        likeness.preprocessor.layout,
    )
    if layout.joints:
        vertical = vertical_axis(clips.reshape(-1, clips.shape[2]), layout)
        frames = normalise_body(clips, layout, vertical)[..., : layout.body_width]
    else:
        frames = clips / channel_scales(clips, layout)[1]
    frames = frames - frames.mean(axis=1, keepdims=True)  # people differ in build and posture
    examples = []
    for row, other, alike in zip(rows, frames[1:], exact, strict=True):
        first, second = compare(Recording(frames[0]), Recording(other)).path.T
        squares = np.square(frames[0][first] - other[second]).mean(axis=0, keepdims=True)
        # As a share of the two movements, or a clip that hardly moves would be near to all others.
        squares /= max(np.square(frames[0]).mean() + np.square(other).mean(), 1e-30)
        apart = dict(
            zip(layout.movers, np.sqrt(layout.sum_by_mover(squares))[0].tolist(), strict=True)
        )
        alignment = np.bincount(first, second) / np.bincount(first) / (_FRAMES - 1)
        label = str(opinion.state.label_of(marks[row]))
        examples.append(Example(marks[row], label, alike, alignment, apart))
    against = examples.pop() if rivals else None
    examples.sort(key=lambda example: -example.similarity)
    return Explanation(mark, examples, against, _decisive(examples, against))


def _decisive(examples: list[Example], rival: Example | None) -> dict[str, float]:
    if rival is None:
        return {}
    gaps = {
        part: far - (float(np.mean([e.differences[part] for e in examples])) if examples else 0)
        for part, far in rival.differences.items()
    }
    largest = max(*map(abs, gaps.values()), 1e-12)
    return {part: gaps[part] / largest for part in sorted(gaps, key=lambda part: -abs(gaps[part]))}
