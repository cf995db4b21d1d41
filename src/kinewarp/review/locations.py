"""Changes to a review's list of recordings: added, changed, moved and dropped ones."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

from kinewarp.core.errors import KinewarpError, some_of, warn
from kinewarp.core.layout import layout_of
from kinewarp.core.matching import match_channels, shared_layout
from kinewarp.core.recording import Recording
from kinewarp.core.typing import PathLike
from kinewarp.io.reading import find_sources
from kinewarp.io.video import open_video, stated_rate
from kinewarp.review.recordings import Recordings, absolute_path, relative_path
from kinewarp.review.records import Origin, State


def with_origins(state: State, added: Sequence[Origin], folder: Path) -> tuple[State, list[int]]:
    """Add recordings, and give the index of each. One that is there already keeps its own.

    A recording is known by its path or, if it moved or was renamed, by its content.
    """
    origins, indices, unchanged = list(state.recordings), [], []
    by_file = {(origin.path, origin.member): index for index, origin in enumerate(origins)}
    by_name = {origin.name: index for index, origin in enumerate(origins)}
    lost = {
        (origin.fingerprint, origin.member): index
        for index, origin in enumerate(origins)
        if origin.fingerprint and not absolute_path(origin.path, folder).exists()
    }
    names = set(by_name)
    for origin in added:
        index, name = by_file.get((origin.path, origin.member)), None
        namesake = by_name.get(origin.name)
        if index is None and namesake is not None and origins[namesake].has_content_of(origin):
            index = namesake
        renamed = lost.pop((origin.fingerprint, origin.member), None)
        if index is None:
            longer = f"{Path(origin.path).parent.name}/{origin.name}"
            choices = (origin.name, longer, *(f"{longer}_{n}" for n in range(2, len(names) + 3)))
            names.add(name := next(each for each in choices if each not in names))
            index = renamed
        if index is None:
            index = len(origins)
            origins.append(origin)
        was = origins[index]
        if not _is_read_alike(was, origin):
            unchanged.append(origin.name)
            origin = replace(was, path=origin.path)
        origin = replace(origin, video=was.video, video_offset=was.video_offset)
        origins[index] = replace(origin, name=name or was.name)
        indices.append(index)
    if unchanged:
        warn(
            f"{some_of(unchanged, 3)}: kept as reviewed, with the earlier reading options. To read "
            "them another way, discover into another folder."
        )
    return replace(state, recordings=origins), indices


def with_shared_channels(state: State, recordings: Iterable[Recording]) -> State:
    """Drop the joints that some recordings' rigs lack, and refuse any other difference."""
    layouts = {recording.layout: recording.name for recording in recordings}
    layout = reduce(shared_layout, layouts, layout_of(tuple(state.channels)))
    for given, name in layouts.items():
        match_channels(layout, given, name)
    return replace(state, channels=list(layout.channels))


def relocated(state: State, inputs: Sequence[PathLike], folder: Path) -> State:
    """Point the recordings at the files among ``inputs`` that have their names."""
    paths = {source.name: source.path for source in find_sources(inputs).sources}
    found = [paths.get(origin.name.removesuffix(origin.member)) for origin in state.recordings]
    if not any(found):
        raise KinewarpError(
            f"{some_of(inputs)}: has none of this review's recordings. Give the folder that "
            f"holds {some_of((origin.name for origin in state.recordings), 3)}."
        )
    origins = [
        replace(origin, path=relative_path(path, folder)) if path else origin
        for origin, path in zip(state.recordings, found, strict=True)
    ]
    return with_inputs(replace(state, recordings=origins), inputs, folder)


def with_inputs(state: State, inputs: Iterable[PathLike], folder: Path) -> State:
    """Remember more files and folders in which to look for new recordings."""
    paths = [*state.inputs, *(relative_path(Path(each), folder) for each in inputs)]
    return replace(state, inputs=list(dict.fromkeys(paths)))


def with_rate(state: State, fps: float) -> State:
    """Give a frame rate to the recordings that have none."""
    if not 0 < fps < math.inf:
        raise KinewarpError(f"The frame rate is {fps}. Give a number above 0.")

    def timed(origin: Origin) -> Origin:
        options = origin.read_options | {"fps": fps}
        return replace(origin, fps=fps, seconds=origin.frames / fps, read_options=options)

    return _with_clocks(state, [each if each.fps else timed(each) for each in state.recordings])


def with_video_rates(state: State, recordings: Recordings) -> State:
    """Give tracks that have no frame rate that of their video."""
    origins = list(state.recordings)
    for index, origin in enumerate(origins):
        if recordings.layout.joints and not origin.fps and (video := recordings.video(index)):
            with suppress(KinewarpError), open_video(video) as stream:
                if fps := stated_rate(stream):
                    origins[index] = replace(origin, fps=fps, seconds=origin.frames / fps)
    return _with_clocks(state, origins)


def with_video(state: State, index: int, video: str | None, offset: float | None) -> State:
    """Set a recording's video or its offset. None leaves either as it is."""
    if not (0 <= index < len(state.recordings) and math.isfinite(offset or 0)):
        raise KinewarpError("Give a recording's index, and an offset in seconds.")
    origins = list(state.recordings)
    changes: dict[str, Any] = {"video": video, "video_offset": offset}
    origins[index] = replace(origins[index], **{k: v for k, v in changes.items() if v is not None})
    return replace(state, recordings=origins)


def without_recordings(state: State, indices: Iterable[int]) -> State:
    """Drop recordings with their marks. Files that are still there are not added again."""
    gone = set(indices)
    kept = [index for index in range(len(state.recordings)) if index not in gone]
    if not kept or len(kept) + len(gone) != len(state.recordings):
        raise KinewarpError(
            f"Choose some of the recordings 0 to {len(state.recordings) - 1}, and leave one."
        )
    renumbered = {index: number for number, index in enumerate(kept)}
    marks = (mark for mark in state.marks.values() if mark.recording in renumbered)
    dropped = {state.recordings[n].path: state.recordings[n].fingerprint for n in gone}
    return replace(
        state,
        recordings=[state.recordings[index] for index in kept],
        marks={mark.id: mark._replace(recording=renumbered[mark.recording]) for mark in marks},
        passed_over={**state.passed_over, **dropped},
    ).with_new_history()


def _with_clocks(state: State, origins: list[Origin]) -> State:
    return state if origins == state.recordings else replace(state, recordings=origins, saved_at=-1)


def _is_read_alike(was: Origin, now: Origin) -> bool:
    """Whether the read options agree, but for the frame rate. Others may pick another body."""
    rate = {"fps": now.fps} if "fps" in now.read_options and was.frames == now.frames else {}
    return was.read_options | rate == now.read_options | rate
