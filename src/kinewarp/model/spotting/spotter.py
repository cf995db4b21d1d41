"""The fitted parts that turn clean frames into labelled segments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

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
_CLIP_WEIGHT = 1.0  # of RTW's decision, against the mean probability of a segment's steps
_BOUT_LENGTHS = 2.5  # in usual lengths; a longer segment is a bout, and is judged by a part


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
    """Which actions are postures."""
    repeats: Array
    """Which actions consist of repetitions."""
    thresholds: Array
    """For each action, the share of the threshold for ``unknown`` that its segments must reach."""
    background_bias: float
    """Added to the background's score."""

    def judged(
        self, spans: Sequence[Span], frames: Frames, offset: int, recogniser: Recogniser
    ) -> tuple[Array, Array]:
        """Each span's action once RTW has compared it whole, and RTW's confidence in that.

        ``frames`` begin at step ``offset``.
        """
        if not spans:
            return np.zeros(0, int), np.zeros(0)
        hop, clips = self.scorer.grid.hop, []
        for span in spans:
            usual, length = self.chains.lengths[span.action], span.stop - span.start
            length = min(length if length < _BOUT_LENGTHS * usual else int(usual), LONGEST_CLIP)
            stop = span.stop - min(span.stop - span.start - length, length // 2) - offset
            last = min(max(stop * hop, 1), len(frames))
            clips.append(frames[max(0, min((stop - length) * hop, last - 2)) : last])
        decisions, confidences = recogniser.rule(Batch.of_frames(clips))
        by_steps = np.array([span.probabilities[:-1] for span in spans])
        actions = (by_steps + _CLIP_WEIGHT * decisions[:, self.classes]).argmax(axis=1)
        return actions, confidences[np.arange(len(spans)), self.classes[actions]]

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
