"""What the page plays: windows of a recording, looping clips, and the timeline's signal."""

import threading
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.report.figures import Figures, Stage
from kinewarp.review.edits import Stretch, check_stretch
from kinewarp.review.records import Mark
from kinewarp.review.review import Review
from kinewarp.studio.film import film_sheet

_EXAMPLES, _EXAMPLE_RECORDINGS = 40, 8
_CLIP_RATE, _CLIP_FRAMES = 30, (48, 300)
_MOST_FRAMES = 4096
_MOST_SAMPLES = 2_000_000
_MOST_KNOTS = 2000


class Media:
    def __init__(self, review: Review) -> None:
        self._review, self.shelf = review, review.shelf
        self._turn = threading.Lock()
        self._figures: Figures | None = None
        self._stage = lru_cache(256)(self._make_stage)

    def figures(self) -> Figures:
        with self._turn:
            self._figures = self._figures or Figures(self._examples())
            return self._figures

    def rig(self) -> dict[str, Any]:
        layout = self.shelf.layout
        return {"film": True} if layout.picture and not layout.joints else self.figures().rig

    def outline(self, place: int) -> dict[str, Any]:
        """The activity, and frames with their times, between which the clock runs evenly."""
        self._check(place, 0, 2)
        clock, activity = self.shelf.outline(place), self.shelf.activity(place)
        knots = np.array([0, len(clock)])
        if clock.times is not None:
            steps = np.diff(clock.times)
            pauses = np.flatnonzero(steps > 3 / clock.rate)
            pauses = pauses[np.argsort(-steps[pauses])[:_MOST_KNOTS]]
            even = np.linspace(0, len(clock), _MOST_KNOTS).astype(int)
            knots = np.unique(np.concatenate([even, pauses, pauses + 1]))
        starts = np.arange(0, len(activity), len(activity) // _MOST_SAMPLES + 1)
        return {
            "activity": b64encode(np.maximum.reduceat(activity, starts).tobytes()).decode(),
            "frames": knots.tolist(),
            "seconds": [round(clock.seconds_at(f) or f / clock.rate, 4) for f in knots.tolist()],
        }

    def bounds(self, place: int) -> dict[str, float]:
        self._check(place, 0, 2)
        return self._stage(place).bounds

    def window(self, place: int, start: int, count: int, step: int) -> bytes:
        """Little-endian float32 frames."""
        self._check(place, 0, 2)
        recording = self.shelf.recording(place)
        if not (
            0 <= start < len(recording)
            and 0 < count <= _MOST_FRAMES
            and 0 < step <= _MOST_FRAMES * 8
        ):
            raise KinewarpError(f"{recording.name}: has no such frames.")
        stop = min(start + count * step, len(recording))
        return self._stage(place).window(recording, start, stop, step).tobytes()

    def clips(self, stretches: Sequence[Stretch]) -> list[dict[str, Any]]:
        """Each one packed, or the reason why it cannot be shown."""
        packed = []
        for stretch in stretches:
            try:
                self._check(*stretch)
                clip = self.shelf.clip(Mark(-1, *stretch))
                frames = int(np.clip(_CLIP_RATE * len(clip) / clip.rate, *_CLIP_FRAMES))
                packed += self.figures().pack([clip], frames)
            except KinewarpError as error:
                packed.append({"error": str(error)})
        return packed

    def film(self, place: int, first: int, last: int, count: int, size: int) -> bytes:
        """A JPEG sheet of ``count`` pictures, from frame ``first`` to frame ``last``."""
        self._check(place, 0, 2)
        is_inside = 0 <= first <= last < self.shelf.origins[place].frames
        if not (is_inside and 0 < count <= 64 and 0 < size <= 640 and self.shelf.layout.picture):
            raise KinewarpError("There are no such pictures.")
        frames = np.linspace(first, last, count).round().astype(int).tolist()
        return film_sheet(self.shelf, place, frames, size)

    def _check(self, place: int, start: int, stop: int) -> None:
        check_stretch(self._review.state, place, start, stop)

    def _make_stage(self, place: int) -> Stage:
        return self.figures().stage(self.shelf.recording(place))

    def _examples(self) -> list[Recording]:
        """From the first few recordings, so that the page need not wait for the others."""
        marks, clips, opened = self._review.state.live, list[Recording](), 0
        for place in range(len(self.shelf.origins)):
            if len(clips) >= _EXAMPLES or opened >= _EXAMPLE_RECORDINGS:
                break
            with suppress(KinewarpError):
                some = [m for m in marks if m.recording == place and m.stop - m.start > 1]
                recording = self.shelf.recording(place)
                clips += [self.shelf.clip(m) for m in some[:: len(some) // _EXAMPLES + 1]]
                clips += [] if some else [recording[:300]]
                opened += 1
        return clips or [self.shelf.recording(0)]
