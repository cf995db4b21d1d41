"""From the name of a source to its frames."""

import re
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from threading import Event

import numpy as np

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import ASSUMED_FPS, Recording
from kinewarp.io.formats import reader_of
from kinewarp.io.live.camera import camera_shots, landmarks, video_shots
from kinewarp.io.live.lines import read_lines
from kinewarp.io.live.osc import host_and_port, listen
from kinewarp.io.live.osc_frames import osc_frames
from kinewarp.io.live.source import Chunk, Chunks, Source, follow
from kinewarp.io.options import ReadOptions
from kinewarp.io.reading import read
from kinewarp.io.video import read_video

USUAL_PORT = "9000"

_STDIN = ("stdin", "-")
_STEP_SECONDS = 1 / 60  # of playing time in a chunk: one refresh of a screen
_MOST_FRAMES = 1024  # in a chunk, however fast a file is played


def frames_from(
    name: str,
    read_options: ReadOptions,
    stop: Event,
    *,
    maps: Sequence[str],
    speed: float,
    tell: Callable[[str], None],
) -> Chunks:
    """Follow ``stdin``, ``osc[:[HOST:]PORT]``, ``camera[:NUMBER]`` or a file until ``stop``.

    Args:
        maps: The OSC addresses to take, and their channels.
        speed: How many times faster than it was recorded a file is played.
        tell: Takes a note for the user.
    """
    columns = None
    for chunk in follow(_source(name, read_options, maps, speed, tell), stop):
        if columns is None:
            frame = Recording.from_channels(chunk.values[:1], channels=chunk.channels, name=name)
            channels = (
                frame.select(read_options.channels) if read_options.channels else frame
            ).channels
            columns = [c for c, channel in enumerate(chunk.channels) if channel in channels]
        yield replace(chunk, values=chunk.values[:, columns], channels=channels)


def _source(
    name: str,
    read_options: ReadOptions,
    maps: Sequence[str],
    speed: float,
    tell: Callable[[str], None],
) -> Source:
    if (read_options.rig or read_options.body) and not (name in _STDIN or Path(name).exists()):
        raise KinewarpError(f"{name}: --rig and --body are for tables. Pick with --channels.")
    if osc := re.fullmatch(r"osc(?::(?://)?(.+))?", name):
        host, port = host_and_port(osc[1] or USUAL_PORT)
        return lambda stop: osc_frames(
            listen(host, port, stop, tell), maps, read_options.fps, read_options.confidence
        )
    if maps:
        raise KinewarpError(f"{name}: --map is for OSC. Leave it out, or give --source osc.")
    if name in _STDIN:
        # A thread that waits inside the buffered reader would keep Python from exiting.
        file = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
        return lambda _: read_lines(file, read_options)
    if camera := re.fullmatch(r"camera(?::(\d{1,4}))?", name):
        if not (kind := read_options.pose):
            raise KinewarpError(f"{name}: say what to follow, with --pose body or --pose hands.")
        shots = partial(camera_shots, int(camera[1] or 0))
        return lambda stop: landmarks(shots(stop), kind, name, read_options.fps)
    if not (path := Path(name)).exists():
        raise KinewarpError(f"{name}: no such file. A source is stdin, osc:PORT, camera or a file.")
    if read_options.pose and reader_of(path) is read_video:
        return partial(
            _paced, landmarks(video_shots(path), read_options.pose, name, read_options.fps), speed
        )
    return partial(_paced, _pieces(path, read_options, speed), speed)


def _pieces(path: Path, read_options: ReadOptions, speed: float) -> Chunks:
    recording = read(path, **asdict(read_options) | {"channels": None})
    size = int(np.clip(_STEP_SECONDS * recording.rate * speed, 1, _MOST_FRAMES))
    whole = Chunk(recording.values, recording.channels, recording.fps, recording.times)
    for start in range(0, len(recording), size):
        yield whole[start : start + size]


def _paced(chunks: Chunks, speed: float, stop: Event) -> Chunks:
    """Each chunk when its last frame is due."""
    frames, origin = 0, None
    for chunk in chunks:
        frames += len(chunk.values)
        seconds = frames / (chunk.fps or ASSUMED_FPS) if chunk.times is None else chunk.times[-1]
        origin = time.perf_counter() - seconds / speed if origin is None else origin
        if stop.wait(origin + seconds / speed - time.perf_counter()):
            return
        yield chunk
