"""Writing a copy of a video with its tracks and labels drawn on it."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from kinewarp.core.errors import KinewarpError, warn
from kinewarp.core.extras import load_extra
from kinewarp.core.recording import ASSUMED_FPS, Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array, PathLike, Progress, no_progress
from kinewarp.io.exporting import Exporter
from kinewarp.io.label_files.names import relative_path
from kinewarp.io.label_files.timeline import Timeline, timelines_of
from kinewarp.io.media_names import VIDEO_SUFFIXES, find_video
from kinewarp.io.video import display_matrix, open_video, oriented, stated_rate
from kinewarp.report.overlay import Overlay
from kinewarp.report.playback import Playback

_CONTAINERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska"}
_SOUNDS = ("aac", "mp3", "mp3float")  # what all of those containers take without converting
_TICK = Fraction(1, 90_000)  # seconds; MPEG's own clock, which fits every usual rate
_ENCODING = {"preset": "veryfast", "crf": "20"}  # hard to tell from the original

_Draw = Callable[[Image.Image, int, float], None]
"""Draws on a picture, given its number and its time in seconds."""


def write_video(
    path: PathLike,
    recording: Recording,
    segments: Sequence[Segment] = (),
    *,
    video: PathLike | None = None,
    force: bool = False,
) -> Path:
    """Write a copy of a recording's video, with its points and these segments drawn on it.

    Args:
        path: An ``.mp4``, ``.mov`` or ``.mkv`` file.
        video: By default, the video beside the recording's file that is named like it.
    """
    finder = VideoFinder([Path(video)] if video else [], is_for_one=True)
    return write_videos(Path(path), timelines_of([recording], [segments]), finder, force=force)


class VideoFinder:
    """Finds each recording's video among some files and folders, or else beside the recording.

    Args:
        is_for_one: Whether there is only one recording, whose video may then have any name.
    """

    def __init__(self, roots: Sequence[Path], *, is_for_one: bool) -> None:
        if missing := [root for root in roots if not root.exists()]:
            raise KinewarpError(f"{missing[0]}: no such file or folder. Check the path.")
        self._files = [root for root in roots if root.is_file()]
        self._only = self._files[0] if is_for_one and len(roots) == len(self._files) == 1 else None
        below = (path for root in roots if root.is_dir() for path in sorted(root.rglob("*")))
        self._files += [path for path in below if path.suffix.lower() in VIDEO_SUFFIXES]

    def video(self, file: Path | None) -> Path | None:
        """The video of the recording that was read from ``file``."""
        return self._only or (find_video(file, self._files or None) if file else None)

    def rate(self, file: Path) -> float | None:
        """That video's frames a second, which are its tracks' too."""
        if (video := self.video(file)) is None:
            return None
        with open_video(video) as stream:
            return stated_rate(stream)


def write_videos(
    path: Path,
    timelines: Sequence[Timeline],
    finder: VideoFinder,
    *,
    force: bool = False,
    progress: Progress = no_progress,
) -> Path:
    """Write one video, or a folder with one for each timeline. Returns which."""
    videos = []
    for timeline in timelines:
        if (video := finder.video(timeline.file)) is None:
            raise KinewarpError(f"{timeline.name}: its video was not found. Give it with --video.")
        videos.append(video)
    exporter = Exporter(path, "video", videos, force)
    targets = [path]
    if len(timelines) > 1 or path.is_dir() or not path.suffix:
        suffix = path.suffix.lower() if path.suffix.lower() in _CONTAINERS else ".mp4"
        exporter.use_folder(suffix)
        names = (f"{relative_path(each.name)}_labelled{suffix}" for each in timelines)
        targets = [exporter.root / name for name in names]
    elif path.suffix.lower() not in _CONTAINERS:
        raise KinewarpError(f"{path}: a video's name must end in {', '.join(_CONTAINERS)}.")
    exporter.check(targets)
    for timeline, video, target in zip(timelines, videos, targets, strict=True):
        size, draw = _drawing_function(timeline, video)
        container = _CONTAINERS[target.suffix.lower()]
        with exporter.writing(target, video) as partial:
            for done, total in _copy(video, partial, container, size, draw):
                progress(f"Drawing {timeline.name}", done, max(done, total))
    return exporter.root


def _drawing_function(timeline: Timeline, video: Path) -> tuple[tuple[int, int], _Draw]:
    """The size of the video's pictures, and the function that draws on them."""
    recording, _ = timeline.with_recording()
    playback = Playback(recording, video)
    described = playback.description()
    if described["problem"]:
        raise KinewarpError(described["problem"])
    if described["kind"] == "points" and not described["overlay"]:
        warn(f"{recording.name}: its points are not pixels of {video}, so only labels are drawn.")
    overlay = Overlay(timeline, playback.scene, described["video"]["size"])

    def draw(picture: Image.Image, number: int, seconds: float) -> None:
        frame = number if playback.picture_step == 1 else _frame_at(recording, seconds)
        overlay.draw(picture, frame if 0 <= frame < len(recording) else None, seconds)

    return described["video"]["size"], draw


def _frame_at(recording: Recording, seconds: float) -> int:
    """The frame nearest to a time; -1 within a pause of the clock."""
    if recording.fps is None:
        return round(seconds * ASSUMED_FPS)
    frame = recording.frame_at(seconds)
    is_early = (recording.seconds_at(frame) or 0) - seconds > 1 / recording.fps
    return -1 if is_early and frame in recording.pauses else frame


def _copy(
    video: Path, target: Path, container: str, size: tuple[int, int], draw: _Draw
) -> Iterator[tuple[int, int]]:
    """Encode each picture after ``draw``, upright and at its own time, and copy the sound.

    Yields how many pictures are done, and how many the video says that it has.
    """
    av = load_extra("av", "video", video)
    with open_video(video) as source, av.open(str(target), "w", format=container) as output:
        rate = Fraction(stated_rate(source) or ASSUMED_FPS).limit_denominator(1001)
        encoder = output.add_stream("h264", rate, _ENCODING)
        # H.264 in the form that every player takes needs even sides.
        encoder.width, encoder.height = (side + side % 2 for side in size)
        encoder.pix_fmt, encoder.codec_context.time_base = "yuv420p", _TICK
        sounds = [each for each in source.container.streams.audio[:1] if each.name in _SOUNDS]
        copies = [output.add_stream_from_template(each) for each in sounds]

        def mux(packets: Any) -> None:
            try:
                output.mux(packets)
            except av.FFmpegError as error:  # else it would be blamed on the source
                raise KinewarpError(
                    f"The copy of {video} cannot be written ({error.strerror}). Free some space."
                ) from None

        number, first, tick = 0, None, -1
        for packet in source.container.demux(source, *sounds):
            if packet.stream.type == "audio":
                if packet.dts is not None:
                    packet.stream = copies[0]
                    mux(packet)
                continue
            for frame in packet.decode():
                time = float(number / rate) if frame.time is None else frame.time
                first = time if first is None else first
                picture = _upright(frame, size)
                draw(picture, number, time - first)
                drawn = av.VideoFrame.from_ndarray(_padded(picture), "rgb24")
                drawn.pts = tick = max(round((time if sounds else time - first) / _TICK), tick + 1)
                drawn.time_base = _TICK
                mux(encoder.encode(drawn))
                yield (number := number + 1), source.frames
        mux(encoder.encode())


def _upright(frame: Any, size: tuple[int, int]) -> Image.Image:
    """A decoded frame as a player shows it."""
    picture = Image.fromarray(oriented(frame.to_ndarray(format="rgb24"), display_matrix(frame)))
    return picture if picture.size == size else picture.resize(size)


def _padded(picture: Image.Image) -> Array:
    pixels = np.asarray(picture)
    odd = ((0, picture.height % 2), (0, picture.width % 2), (0, 0))
    return np.pad(pixels, odd, "edge") if np.any(odd) else pixels
