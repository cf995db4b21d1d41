"""report.html: one self-contained page about a discovery."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array, PathLike
from kinewarp.discovery.discover import Discovery
from kinewarp.io.output import write_file
from kinewarp.model.clips import cut
from kinewarp.report.figures import Figures, as_bytes

_EXAMPLE_FRAMES = 72
_PREVIEW_FRAMES = 24
_PREVIEW_BYTES = 2_000_000
_ACTIVITY_SAMPLES = 1_500_000
_ACTIVITY_RATE = 30
_DOTS = 3000


def write_report(
    path: PathLike,
    found: Discovery,
    *,
    title: str = "Recordings",
    notes: Sequence[str] = (),
    force: bool = False,
) -> None:
    """Write a page that needs no network and no other file."""
    environment = Environment(loader=PackageLoader("kinewarp.report", "assets"), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.get_template("report.html").render(
        title=title, notes=notes, data=_data(found)
    )
    write_file(path, page.encode(errors="backslashreplace"), force=force)


def _data(found: Discovery) -> dict[str, Any]:
    figures = Figures(found.model)
    places: dict[Any, int] = {name: place for place, name in enumerate(found.examples)}
    follows = np.zeros((len(places), len(places)), int)
    for segments in found.segments:
        for before, after in pairwise(segments):
            follows[places[before.label], places[after.label]] += 1
    examples = figures.pack(list(found.examples.values()), _EXAMPLE_FRAMES)
    seconds = sum(_seconds(recording, len(recording)) for recording in found.recordings)
    rate = min(_ACTIVITY_RATE, _ACTIVITY_SAMPLES / seconds)
    dots = _dots(np.array([places[each.label] for some in found.segments for each in some]))
    positions = found.neighbourhood.map()[dots].astype(float).round(2)

    def describe(recording: Recording, segment: Segment) -> list[float]:
        frames = segment.start, segment.stop
        seconds = [_seconds(recording, frame) for frame in frames]
        return [places[segment.label], *frames, *seconds, round(segment.score or 0, 2)]

    return {
        "rig": figures.rig,
        "rateAssumed": any(recording.fps is None for recording in found.recordings),
        "follows": follows.tolist(),
        "dots": [[dot, *at] for dot, at in zip(dots.tolist(), positions.tolist(), strict=True)],
        "previews": _previews(found, figures),
        "groups": [
            {
                "name": name,
                "source": example.name,
                "clip": clip,
                "movement": {part: round(v, 2) for part, v in found.movement[name].items()},
            }
            for (name, example), clip in zip(found.examples.items(), examples, strict=True)
        ],
        "recordings": [
            {
                "name": recording.name,
                "seconds": _seconds(recording, len(recording)),
                "activity": _activity(recording, activity, rate),
                "segments": [describe(recording, segment) for segment in segments],
            }
            for recording, activity, segments in zip(
                found.recordings, found.activity, found.segments, strict=True
            )
        ],
    }


def _seconds(recording: Recording, frame: int) -> float:
    return round(recording.seconds_at(frame) or frame / recording.rate, 3)


def _activity(recording: Recording, distance: Array, rate: float) -> str:
    seconds = _seconds(recording, len(recording))
    times = (
        np.arange(len(recording)) / recording.rate if recording.times is None else recording.times
    )
    samples = np.interp(np.linspace(0, seconds, int(seconds * rate) + 2), times, distance)
    return as_bytes(127 * (samples / max(np.quantile(distance, 0.995), 1e-9)).clip(0, 1))


def _dots(groups: Array) -> Array:
    """The segments that the map shows: all, or an even share of each group and all of the rare."""
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    if len(groups) > _DOTS:
        members = [rows[:: -(-len(rows) * len(members) // _DOTS)] for rows in members]
    return np.sort(np.concatenate(members))


def _previews(found: Discovery, figures: Figures) -> list[dict[str, Any] | None]:
    """The first segments, as many as keep the page small."""
    most = _PREVIEW_BYTES // (_PREVIEW_FRAMES * figures.width)
    previews: list[dict[str, Any] | None] = []
    for recording, segments in zip(found.recordings, found.segments, strict=True):
        if wanted := segments[: most - len(previews)]:
            try:
                previews += figures.pack(cut(recording, wanted), _PREVIEW_FRAMES)
            except KinewarpError:  # such as a file that has changed since
                previews += [None] * len(wanted)
    return previews
