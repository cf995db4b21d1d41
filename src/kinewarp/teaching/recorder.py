"""Recording a *take* of one label's examples: a countdown, then repetitions or a held pose."""

import time
from itertools import takewhile

import numpy as np

from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array
from kinewarp.io.live.source import Chunk
from kinewarp.model.take_cutting import is_one_way, trimmed
from kinewarp.model.takes import Take
from kinewarp.teaching.folder import Example, ExampleFolder

COUNTDOWN_SECONDS = 3.0  # to get from the keyboard into position
HOLD_SECONDS = 4.0
"""So long without a repetition makes a held pose. Few people wait as long before they begin."""
NOTHING_SECONDS = 10.0  # of background in a take, about as long as a few repetitions

_POSE_SECONDS = 2.0  # the end of the hold, when the person has settled
_PATIENCE_SECONDS = 8.0  # for the next repetition
_LONGEST_SECONDS = 120.0  # of a take, in case nobody stops it


class Recorder:
    """Saves each repetition as soon as it is over, and knows when the take is complete.

    Args:
        count: How many repetitions complete it; None waits for ``finish``.
        ignores_pauses: No pause completes it, however long. That suits a file, which has an end.

    Attributes:
        saved: The examples so far.
        progress: From 0 to 1, how much of a held pose or of ``nothing`` has been recorded.
    """

    def __init__(
        self,
        folder: ExampleFolder,
        label: str,
        count: int | None,
        countdown: float,
        *,
        ignores_pauses: bool = False,
    ) -> None:
        self.label, self.count = folder.with_usual_case(label), count
        self.saved: list[Example] = []
        self.progress, self.is_complete = 0.0, False
        self._folder, self._take = folder, Take(self.label, folder.path)
        self._ignores_pauses = ignores_pauses
        self._spans: list[Segment] = []
        self._begins = time.monotonic() + countdown

    @property
    def countdown(self) -> float:
        """Seconds until it begins."""
        return max(0.0, self._begins - time.monotonic())

    def add_stroke(self, stroke: Recording) -> None:
        """A stroke is a whole repetition, and one that comes early ends the countdown."""
        self._begins = time.monotonic()
        self.saved.append(self._folder.add(self.label, stroke))
        self.is_complete = len(self.saved) == self.count

    def add(self, chunk: Chunk) -> None:
        """Take a source's frames. Those that come during the countdown are dropped."""
        take = self._take
        if self.countdown:
            return
        take.add(chunk)
        if take.is_background:
            self.progress = take.seconds / (NOTHING_SECONDS if self.count else _LONGEST_SECONDS)
            self.is_complete = self.progress >= 1
            return
        recording = take.recording()
        found = _repetitions(recording, take.found)
        over = found[: min(take.finished, self.count or len(found))]
        if len(over) != len(self._spans):
            self._save(over)
        # Time without anyone in view is no part of a held pose.
        unseen = np.flatnonzero(np.isnan(recording.values).all(axis=1))
        last = max([0, *(each.stop for each in take.found), *([] if found else _losses(unseen))])
        quiet = take.seconds - (recording.seconds_at(last) or last / recording.rate)
        self.progress = 0.0 if found or self._ignores_pauses else quiet / HOLD_SECONDS
        has_given_up = bool(self.count) and not self._ignores_pauses and quiet >= _PATIENCE_SECONDS
        self.is_complete = (
            len(over) == self.count
            or self.progress >= 1
            or has_given_up
            or take.seconds >= _LONGEST_SECONDS
        )

    def finish(self, *, is_interrupted: bool = False) -> None:
        """Save the final cut. A take with no repetition is a pose, unless it was interrupted."""
        if not self._take.frames:
            return
        recording = self._take.recording()
        if self._take.is_background:
            spans = [Segment(0, len(recording))]
        else:
            spans = _repetitions(recording, self._take.cut())[: self.count]
        self._save(spans)
        is_pose = not (spans or is_interrupted)
        if is_pose and (pose := latest_pose(recording, _POSE_SECONDS)) is not None:
            self.saved.append(self._folder.add(self.label, pose))

    def _save(self, spans: list[Segment]) -> None:
        """A longer take is cut better, so examples whose edges have moved are saved again."""
        recording, pairs = self._take.recording(), zip(spans, self._spans, strict=False)
        same = len(list(takewhile(lambda pair: pair[0].overlap(pair[1]) == 1, pairs)))
        outdated, self.saved, self._spans = self.saved[same:], self.saved[:same], self._spans[:same]
        for example in outdated:
            self._folder.withdraw(example)
        for span in spans[same:]:
            clip = recording[span] if self._take.is_background else trimmed(recording[span])
            if np.count_nonzero(np.isfinite(clip.values).any(axis=1)) > 1:
                self.saved.append(self._folder.add(self.label, clip))
                self._spans.append(span)


def latest_pose(recording: Recording, seconds: float) -> Recording | None:
    """The last seconds of a recording; None unless most of their frames show something."""
    if recording.times is None:
        start = max(0, len(recording) - round(seconds * recording.rate))
    else:
        start = int(np.searchsorted(recording.times, recording.times[-1] - seconds))
    seen: Array = np.any(np.isfinite(recording.values[start:]), axis=1)
    return recording[start:] if seen.sum() > max(1, len(seen) / 2) else None


def _repetitions(recording: Recording, found: list[Segment]) -> list[Segment]:
    """A lone movement that does not come back is the way into a pose, and no repetition."""
    return [] if len(found) == 1 and is_one_way(recording[found[0]]) else found


def _losses(unseen: Array) -> list[int]:
    """Where the last loss of two frames or more ends, if there is one."""
    return (unseen[1:][np.diff(unseen) == 1][-1:] + 1).tolist()
