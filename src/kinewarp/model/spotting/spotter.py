"""The fitted parts that turn clean frames into labelled segments."""

from dataclasses import dataclass, replace

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Label, Segment
from kinewarp.core.typing import Array
from kinewarp.decode.action_chains import ActionChains
from kinewarp.features.signals import Signals
from kinewarp.learn.frame_scorer import FrameScorer
from kinewarp.model.spotting.verifier import Verifier


@dataclass(frozen=True)
class Spotter:
    """The stages in order: signals, a score for each step, decoding, and verification."""

    actions: tuple[Label, ...]
    signals: Signals
    scorer: FrameScorer
    chains: ActionChains
    verifier: Verifier
    repeats: Array
    """Which actions consist of repetitions."""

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
