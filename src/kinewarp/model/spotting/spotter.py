"""The fitted parts that turn clean frames into labelled segments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kinewarp.core.frames import Frames
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Label, Segment
from kinewarp.core.typing import Array
from kinewarp.decode.action_chains import ActionChains
from kinewarp.decode.online_viterbi import Span
from kinewarp.features.signals import Signals
from kinewarp.learn.frame_scorer import FrameScorer
from kinewarp.learn.recogniser import Batch, Recogniser

LONGEST_CLIP = 128
"""The most steps of a segment that the clip recogniser sees."""
_TRIMS = 0, 0.15, 0.3  # the shares of a segment that RTW may cut off at each end
_CONFIDENCE_WEIGHT = 2  # in choosing a trimming; the steps and RTW's decision each weigh 1
_SURE, _DOUBT_WEIGHT = 0.82, 2  # each point of probability below this raises the threshold by two
_POSTURE_PROBABILITY, _POSTURE_STEPS = 0.6, 8  # a posture that is only passed through has less
_MOST_RAISED = 3  # times
_BOUT_LENGTHS = 1.6  # in usual lengths; a longer segment is a bout, and is judged by a part
_BOUT_THRESHOLD = 0.5  # the most that is asked of such a part


@dataclass(frozen=True)
class Spotter:
    """Signals, then a score for each step, then segments, and last a check of each segment."""

    actions: tuple[Label, ...]
    classes: Array
    """The clip recogniser's class for each action."""
    signals: Signals
    scorer: FrameScorer
    chains: ActionChains
    is_held: Array
    """The postures. RTW compares movements, so these are judged by their steps alone."""
    is_trimmed: Array
    """The actions whose edges RTW may move inwards, since few marks taught the scorer those."""
    may_last: Array
    """The actions whose examples may be only parts of longer bouts."""
    repeats: Array
    """Which actions consist of repetitions."""
    thresholds: Array
    """For each action, the share of the threshold for ``unknown`` that its segments must reach.

    It is 0 for an action that RTW does not check.
    """
    is_covered: bool
    """Whether every frame has an action, so that there is no background."""

    def checked(
        self, spans: Sequence[Span], frames: Frames, offset: int, recogniser: Recogniser
    ) -> list[tuple[Span, float]]:
        """Each span as RTW would name and trim it, and RTW's confidence in it.

        A span of an action without a threshold stays as it is. ``frames`` begin at step ``offset``.
        """
        results = [(span, 1.0) for span in spans]
        tried = {n: self._trimmings(s) for n, s in enumerate(spans) if self.thresholds[s.action]}
        if not tried:
            return results
        clips = [self._clip(span, frames, offset) for some in tried.values() for span in some]
        decisions, confidences = recogniser.rule(Batch.of_frames(clips))
        decisions, confidences = decisions[:, self.classes], confidences[:, self.classes]
        first = 0
        for number, some in tried.items():
            rows = slice(first, first := first + len(some))
            votes = spans[number].probabilities[:-1] + decisions[rows]
            votes += _CONFIDENCE_WEIGHT * confidences[rows] * (len(some) > 1)
            best, action = divmod(int(votes.argmax()), len(self.actions))
            if self._is_bout(some[best]):  # RTW saw only a part of it
                action = some[best].action
            named = some[best]._replace(action=action)
            results[number] = named, float(confidences[rows][best, action])
        return results

    def accepts(self, span: Span, confidence: float, threshold: float) -> bool:
        """Whether RTW finds a span alike enough. It must, the more so the less sure the steps were.

        ``threshold`` is the one below which a clip is ``unknown``.
        """
        if self.is_held[span.action] and not self.is_covered:
            fewest = min(_POSTURE_STEPS, self.chains.lengths[span.action] / 2)
            is_long = span.stop - span.start >= fewest
            return bool(span.probabilities[span.action] >= _POSTURE_PROBABILITY and is_long)
        least = self.thresholds[span.action]
        if self._is_bout(span):
            least = min(least, _BOUT_THRESHOLD)
        doubt = _DOUBT_WEIGHT * (_SURE - span.probabilities[:-1].max())
        return bool(confidence >= threshold * min(max(least, doubt), _MOST_RAISED * least))

    def _trimmings(self, span: Span) -> list[Span]:
        """The span, and with few marks also copies that start later or stop earlier."""
        length = span.stop - span.start
        if not self.is_trimmed[span.action] or self._is_bout(span) or length > LONGEST_CLIP:
            return [span]
        cuts = sorted({int(share * length) for share in _TRIMS})
        return [span._replace(start=span.start + a, stop=span.stop - b) for a in cuts for b in cuts]

    def _is_bout(self, span: Span) -> bool:
        is_long = span.stop - span.start >= _BOUT_LENGTHS * self.chains.lengths[span.action]
        return bool(is_long and self.may_last[span.action])

    def _clip(self, span: Span, frames: Frames, offset: int) -> Frames:
        """The span's frames or, of a bout, a part of the usual length."""
        hop, whole = self.scorer.grid.hop, span.stop - span.start
        length = min(
            int(self.chains.lengths[span.action]) if self._is_bout(span) else whole, LONGEST_CLIP
        )
        stop = span.stop - min(whole - length, length // 2) - offset
        last = min(max(stop * hop, 1), len(frames))
        return frames[max(0, min((stop - length) * hop, last - 2)) : last]

    def with_repetitions(self, segments: list[Segment], recording: Recording) -> list[Segment]:
        """The segments, with the repetitions counted in those whose action consists of them."""
        repeating = {
            action for action, repeats in zip(self.actions, self.repeats, strict=True) if repeats
        }
        if not any(segment.label in repeating for segment in segments):
            return segments
        from kinewarp.decode.repetition import count_repetitions  # slow to import

        def count(segment: Segment) -> int | None:
            values = recording.layout.arrange(recording.values[segment.start : segment.stop])
            return count_repetitions(values, recording.rate, recording.layout)

        return [replace(s, repetitions=count(s)) if s.label in repeating else s for s in segments]
