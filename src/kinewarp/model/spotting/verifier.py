"""Verification: the clip recogniser rescores each decoded span as a whole.

Frame scores propose spans, but see only a few seconds at a time. The clip recogniser may move a
span's edges, rename it or reject it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from kinewarp.core.frames import Frames
from kinewarp.core.typing import Array
from kinewarp.decode.online_viterbi import Span
from kinewarp.learn.recogniser import Batch, Recogniser
from kinewarp.model.spotting.background import Background
from kinewarp.model.spotting.traits import Traits

LONGEST_CLIP = 128
"""The most steps of a span that the clip recogniser sees."""

# Shifts of a span's edges, in its lengths. A later stop would need frames that have yet to arrive.
_START_SHIFTS, _STOP_SHIFTS = (0, -0.3, 0.3), (0, -0.15, -0.3)
_CONFIDENCE_WEIGHT = 2  # in choosing the edges; the frame scores and the decision each weigh 1
_USUAL_PROBABILITY = 0.55  # of a span's frames; a likelier span needs less confidence
_POSTURE_PROBABILITY, _POSTURE_STEPS = 0.6, 8  # a posture that is only passed through has less
_LASTING_SECONDS = 3  # a longer example may be a sample of an activity, and not all of it
_LONGEST_MOVEMENT_SECONDS = 8  # a longer action has no fixed course, so its edges are not searched
_BOUT_LENGTHS = 1.6  # in usual lengths; a longer span of an activity is judged by a part

# The confidence that a span needs, in thresholds for ``unknown``.
_WITH_BACKGROUND = 0.55  # the frame scorer has then refused most of what is no action
_FROM_ONE, _FROM_FIVE = 0.75, 1.15  # without background, by the examples of each action


@dataclass(frozen=True)
class Verifier:
    """Each array has an entry for each action."""

    hop: int
    """Frames in a step."""
    classes: Array
    """Its class in the clip recogniser."""
    lengths: Array
    """Its usual length in steps."""
    thresholds: Array
    """The confidence that its spans need, in thresholds for ``unknown``. With 0, none is scored."""
    is_posture: Array
    """Whether it is a posture among background, which is judged by its frame scores alone."""
    searches_edges: Array
    may_last: Array
    """Whether its examples may be only parts of longer bouts."""

    @classmethod
    def fit(
        cls, traits: Traits, classes: Array, hop: int, background: Background, *, has_few: bool
    ) -> "Verifier":
        """``has_few`` says that the marks were too few to teach the frame scorer the edges."""
        examples = np.median([len(some) for some in traits.lengths])
        threshold = {
            Background.TAUGHT: _WITH_BACKGROUND,
            Background.UNKNOWN: float(np.interp(examples, (1, 5), (_FROM_ONE, _FROM_FIVE))),
            Background.ABSENT: 0.0,
        }[background]
        is_long = traits.seconds > _LONGEST_MOVEMENT_SECONDS
        # Two long bouts of one activity are only loosely alike.
        thresholds = np.where(is_long & traits.repeats, min(threshold, _WITH_BACKGROUND), threshold)
        return cls(
            hop,
            classes,
            (traits.usual / hop).clip(1),
            np.where(traits.is_held, 0, thresholds),
            is_posture=traits.is_held & (background is not Background.ABSENT),
            searches_edges=~is_long & has_few,
            may_last=traits.repeats | (traits.seconds > _LASTING_SECONDS),
        )

    def rescored(
        self, spans: Sequence[Span], frames: Frames, offset: int, recogniser: Recogniser
    ) -> list[tuple[Span, float]]:
        """Each span with its best edges and action, and the clip recogniser's confidence in it.

        A span may then begin before the last one ends. ``frames`` begin at step ``offset``.
        """
        results = [(span, 1.0) for span in spans]
        tried = {n: self._candidates(s) for n, s in enumerate(spans) if self.thresholds[s.action]}
        if not tried:
            return results
        clips = [self._clip(span, frames, offset) for some in tried.values() for span in some]
        scores = np.asarray(recogniser.rule(Batch.of_frames(clips)))[..., self.classes]
        bounds = np.cumsum([len(some) for some in tried.values()])[:-1]
        for number, some in zip(tried, np.split(scores, bounds, axis=1), strict=True):
            results[number] = self._best(tried[number], *some)
        return results

    def accepts(self, span: Span, confidence: float, threshold: float) -> bool:
        """Whether a rescored span is an event. ``threshold`` is the one for ``unknown``."""
        if self.is_posture[span.action]:
            is_long = span.length >= min(_POSTURE_STEPS, self.lengths[span.action] / 2)
            return bool(is_long and span.probabilities[span.action] >= _POSTURE_PROBABILITY)
        support = np.sqrt(span.probabilities[span.action] / _USUAL_PROBABILITY)
        return bool(confidence * support >= threshold * self.thresholds[span.action])

    def _best(
        self, candidates: list[Span], decisions: Array, confidences: Array
    ) -> tuple[Span, float]:
        """Choose by the clip recogniser's ``(candidates, actions)`` scores and the frame scores."""
        # A short clip matches by chance more easily, and a fragment often matches best of all.
        shares = np.array([[each.length] for each in candidates]) / self.lengths
        confidences = confidences * np.sqrt(np.minimum(shares, 1))
        votes = candidates[0].probabilities[:-1] + decisions
        if len(candidates) > 1:
            votes += _CONFIDENCE_WEIGHT * confidences
        best, action = divmod(int(votes.argmax()), len(self.classes))
        return candidates[best]._replace(action=action), float(confidences[best, action])

    def _candidates(self, span: Span) -> list[Span]:
        """The span and, where its edges are searched, copies with shifted edges."""
        is_whole = span.length <= LONGEST_CLIP and not self._is_bout(span)
        if not (is_whole and self.searches_edges[span.action]):
            return [span]
        starts = (max(0, span.start + int(shift * span.length)) for shift in _START_SHIFTS)
        stops = (span.stop + int(shift * span.length) for shift in _STOP_SHIFTS)
        return [span._replace(start=a, stop=b) for a, b in dict.fromkeys(product(starts, stops))]

    def _is_bout(self, span: Span) -> bool:
        is_long = span.length >= _BOUT_LENGTHS * self.lengths[span.action]
        return bool(is_long and self.may_last[span.action])

    def _clip(self, span: Span, frames: Frames, offset: int) -> Frames:
        """The span's frames or, of a bout, a part of the usual length near its end."""
        length = int(self.lengths[span.action]) if self._is_bout(span) else span.length
        length = min(length, LONGEST_CLIP)
        stop = span.stop - min(span.length - length, length // 2) - offset
        last = min(max(stop * self.hop, 1), len(frames))
        return frames[max(0, min((stop - length) * self.hop, last - 2)) : last]
