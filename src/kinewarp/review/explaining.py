"""Why a segment has its label: its nearest examples, aligned with it in time."""

from dataclasses import dataclass

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.frames import Frames
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array, Progress
from kinewarp.features.body import normalise_body, vertical_axis
from kinewarp.features.channels import channel_scales
from kinewarp.features.resampling import resample
from kinewarp.papers.comparison import compare
from kinewarp.review.records import CONFIRMED, Mark, State, overlapping
from kinewarp.review.refitting import Learner

_FRAMES = 48  # that each clip is resampled to, for aligning
_OWN_EXAMPLES = 2  # shown beside the rival; with the segment itself, four fit across the page


@dataclass(frozen=True)
class Example:
    """Another segment, compared with the one in question.

    Attributes:
        alignment: For evenly spaced moments of that segment, how far through this one is, to 1.
        differences: How far each joint or channel is from that segment's, once they are aligned.
    """

    segment: Mark
    label: str
    similarity: float
    alignment: Array
    differences: dict[str, float]


@dataclass(frozen=True)
class Explanation:
    """A segment's nearest examples. Those of a label are confirmed ones, if it has any.

    Attributes:
        examples: The nearest with its own label.
        rival: The nearest with another label.
        decisive: From -1 to 1, strongest first: how much nearer each joint or channel is to the
            examples than to the rival.
    """

    segment: Mark
    examples: list[Example]
    rival: Example | None
    decisive: dict[str, float]


def explain(mark: Mark, state: State, learner: Learner, progress: Progress) -> Explanation:
    """Explain a mark, or a stretch by the label of the segment that it lies in."""
    live = [each for each in state.by_recording[mark.recording] if each.is_live]
    touched = overlapping(live, mark.start, mark.stop)
    group = touched[0].group if mark.group is None and touched else mark.group
    others = [m for m in state.live if m.group is not None and m not in touched]
    confirmed_groups = {m.group for m in others if m.state == CONFIRMED}
    others = [m for m in others if m.state == CONFIRMED or m.group not in confirmed_groups]
    vectors = learner.vectors.of([mark, *others], state, progress)
    if not vectors[0].any():
        raise KinewarpError("Too little of this segment was tracked to compare it with others.")
    similarities = vectors[1:] @ vectors[0]
    order = [row for row in np.argsort(-similarities).tolist() if similarities[row]]
    own = [row for row in order if others[row].group == group][:_OWN_EXAMPLES]
    rows = own + [row for row in order if others[row].group != group][:1]
    comparisons = _compared(
        learner.vectors.cleaned([mark, *(others[r] for r in rows)], state, progress)
    )
    examples = [
        Example(others[row], str(state.label_of(others[row])), float(similarities[row]), *compared)
        for row, compared in zip(rows, comparisons, strict=True)
    ]
    rival = examples.pop() if len(rows) > len(own) else None
    return Explanation(mark, examples, rival, _decisive(examples, rival))


def _compared(clips: list[Frames]) -> list[tuple[Array, dict[str, float]]]:
    """The first clip's alignment with each other one, and their distance by joint or channel."""
    values, layout = resample([clip.values for clip in clips], _FRAMES), clips[0].layout
    if layout.joints:
        vertical = vertical_axis(values.reshape(-1, values.shape[2]), layout)
        frames = normalise_body(values, layout, vertical)[..., : layout.body_width]
    else:
        frames = values / channel_scales(values, layout)[1]
    frames = frames - frames.mean(axis=1, keepdims=True)  # people differ in build and posture
    comparisons = []
    for other in frames[1:]:
        first, second = compare(Recording(frames[0]), Recording(other)).path.T
        squares = np.square(frames[0][first] - other[second]).mean(axis=0, keepdims=True)
        # As a share of the two movements, or a clip that hardly moves would be near to all others.
        squares /= max(np.square(frames[0]).mean() + np.square(other).mean(), 1e-30)
        distances = np.sqrt(layout.sum_by_mover(squares))[0].tolist()
        alignment = np.bincount(first, second) / np.bincount(first) / (_FRAMES - 1)
        comparisons.append((alignment, dict(zip(layout.movers, distances, strict=True))))
    return comparisons


def _decisive(examples: list[Example], rival: Example | None) -> dict[str, float]:
    if rival is None or not examples:
        return {}
    gaps = {
        part: far - float(np.mean([example.differences[part] for example in examples]))
        for part, far in rival.differences.items()
    }
    largest = max(*map(abs, gaps.values()), 1e-12)
    return {part: gaps[part] / largest for part in sorted(gaps, key=lambda part: -abs(gaps[part]))}
