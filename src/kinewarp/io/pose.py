"""Body or hand landmarks from pictures. Only this module knows MediaPipe."""

import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.core.extras import load_extra
from kinewarp.core.layout import Layout, coordinate_channels
from kinewarp.core.recording import Recording
from kinewarp.core.typing import Array
from kinewarp.io.rigs import HAND, RIGS

# A body's depth, guessed from one camera, is mostly noise. A hand's tells its shapes apart.
CHANNELS = {
    "body": coordinate_channels(RIGS["mediapipe_pose"], 2),
    "hands": coordinate_channels([f"{s}_{name}" for s in ("left", "right") for name in HAND], 3),
}
PICTURE_SIZE = 960
"""Pictures need be no longer than this on either side."""

_LEAST_VISIBILITY = 0.5
_SIDE_MEMORY = 0.95  # the share of earlier evidence kept at each frame


class PoseTracker:
    """Follows one person through pictures that are given in order.

    Lengths are in picture heights from the top left, so the picture's shape distorts nothing.
    """

    def __init__(self, kind: str, source: object = "--pose") -> None:
        if kind not in CHANNELS:
            raise KinewarpError(f"pose is {kind!r}. Choose from {some_of(CHANNELS)}.")
        solutions = _solutions(source)
        self.kind, self.channels = kind, CHANNELS[kind]
        # Of the body models, only this one is bundled: the others would be downloaded.
        solution = solutions.pose.Pose if kind == "body" else solutions.hands.Hands
        self._sides = HandSides()
        warnings.filterwarnings("ignore", category=UserWarning, module="google.protobuf")
        with _quietly():
            self._model = solution(model_complexity=1)
            self(np.zeros((64, 64, 3), np.uint8))  # waits until the models have loaded

    def __call__(self, picture: Array) -> Array:
        """A value for each channel, NaN where unseen, from ``(height, width, 3)`` RGB bytes."""
        found = self._model.process(np.ascontiguousarray(picture))
        aspect = picture.shape[1] / picture.shape[0]
        if self.kind == "body":
            return _body_values(found.pose_landmarks, aspect)
        hands = [_points(hand, aspect) for hand in found.multi_hand_landmarks or ()]
        guesses = [each.classification[0] for each in found.multi_handedness or ()]
        # MediaPipe names the sides as in a mirror, and a camera's pictures are not mirrored.
        rightness = [(g.score - 0.5) * (1 if g.label == "Left" else -1) for g in guesses]
        return self._sides.arrange(hands, rightness).ravel()

    def close(self) -> None:
        """Release MediaPipe's graph."""
        self._model.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class HandSides:
    """Assigns hands to left and right by smoothing MediaPipe's guesses along each one's path."""

    def __init__(self) -> None:
        self._earlier: list[tuple[Array, float]] = []

    def arrange(self, hands: list[Array], rightness: list[float]) -> Array:
        """``(2, landmarks, 3)``: the left hand and the right. ``rightness`` is below 0 for left."""
        self._earlier = sorted(
            (
                (hand, now + self._recalled(hand))
                for hand, now in zip(hands, rightness, strict=True)
            ),
            key=lambda pair: pair[1],
        )
        both = np.full((2, len(HAND), 3), np.nan, np.float32)
        for place, (hand, evidence) in enumerate(self._earlier):
            both[place if len(hands) == 2 else int(evidence > 0)] = hand
        return both

    def _recalled(self, hand: Array) -> float:
        """The decayed evidence of the hand that was at this place in the frame before."""
        moves = [(np.abs(hand - old).mean(), evidence) for old, evidence in self._earlier]
        distance, evidence = min(moves, default=(np.inf, 0.0))
        return _SIDE_MEMORY * evidence if distance < np.ptp(hand, axis=0).max() else 0.0


def _solutions(source: object) -> Any:
    """MediaPipe's trackers with bundled models, which its later releases have dropped."""
    install = 'In Kinewarp\'s folder, run: pip install ".[pose]"'
    if sys.version_info.minor > 12:
        raise KinewarpError(f"{source}: MediaPipe needs Python 3.11 or 3.12. {install}")
    try:
        return load_extra("mediapipe", "pose", source).solutions
    except (AttributeError, TypeError, RuntimeError):  # another release, or another protobuf
        raise KinewarpError(
            f"{source}: needs MediaPipe 0.10.14, and the installed one does not work. {install}"
        ) from None


@contextmanager
def _quietly() -> Iterator[None]:
    """MediaPipe logs its start from C++, straight to standard error, and has no switch for it."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def _body_values(found: Any, aspect: float) -> Array:
    if found is None:
        return np.full(len(CHANNELS["body"]), np.nan, np.float32)
    points = _points(found, aspect)[:, :2]
    points[[each.visibility < _LEAST_VISIBILITY for each in found.landmark]] = np.nan
    return points.ravel()


def _points(found: Any, aspect: float) -> Array:
    """MediaPipe gives x and z in picture widths, and y in heights."""
    return np.array([(p.x * aspect, p.y, p.z * aspect) for p in found.landmark], np.float32)


def track_pose(pictures: Iterable[Array], kind: str, name: str) -> Recording:
    """A recording of the landmarks in RGB pictures."""
    with PoseTracker(kind, name) as tracker:
        frames = [tracker(picture) for picture in pictures]
    if not np.isfinite(values := np.array(frames)).any():
        raise KinewarpError(
            f"{name}: no {kind} could be seen in it. Film from nearer, or leave out --pose."
        )
    return Recording(values, channels=tracker.channels, name=name)


def pose_of(layout: Layout) -> str | None:
    """The ``pose`` that gives a model's channels, if that is where they came from."""
    return next(
        (kind for kind, names in CHANNELS.items() if set(layout.channels) <= set(names)), None
    )
