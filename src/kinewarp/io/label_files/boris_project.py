"""BORIS's project files (.boris), which are JSON."""

import json
import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from kinewarp.core.errors import MALFORMED, KinewarpError, as_user_error, warn
from kinewarp.io.label_files.boris import Bout, Medium, observation_rows, playlist, unpaired
from kinewarp.io.label_files.rows import Row
from kinewarp.io.label_files.timeline import Timeline
from kinewarp.io.media_names import find_video

_FORMAT_VERSION = "7.0"
_PLAYERS = [str(number) for number in range(1, 9)]
_STATE = "State event"


def is_project(document: Any) -> bool:
    """Whether parsed JSON is a BORIS project."""
    return isinstance(document, dict) and {"observations", "behaviors_conf"} <= set(document)


def read_project(project: dict[str, Any], path: Path, chosen: Sequence[str]) -> list[Row]:
    """The events of the ``chosen`` observation, or else of all.

    Among several observations, one with an unpaired state event is left out, as in BORIS's own
    exports.
    """
    rows: list[Row] = []

    with as_user_error(f"{path}: is damaged (<cause>). Save it again in BORIS.", *MALFORMED):
        behaviors, observations = project["behaviors_conf"].values(), project["observations"]
        states = {each["code"] for each in behaviors if "state" in each["type"].lower()}
        names = [name for name in observations if name in chosen] or list(observations)
        for name in (name for name in names if observations[name]["type"] != "IMAGES"):
            try:
                bouts = _bouts(observations[name], states, f"{path}, observation {name}")
            except KinewarpError as error:
                if len(names) == 1:
                    raise
                warn(f"Left out {error}")
                continue
            players = list(_players(observations[name]))
            rows += observation_rows(bouts, name, players, path.stem * (len(observations) == 1))
    return rows


def _bouts(observation: dict[str, Any], states: set[str], location: str) -> list[Bout]:
    """The events of a state alternate between its start and its stop."""
    bouts = []
    begun: dict[tuple[str, ...], Bout] = {}
    offset = float(observation.get("time offset") or 0)
    events = sorted(observation["events"], key=lambda event: float(event[0]))
    for count, (time, subject, behavior, modifier, *_) in enumerate(events, 1):
        key, seconds = (subject, behavior, modifier), float(time) - offset
        bout = Bout(f"{location}, event {count}", seconds, seconds, behavior, subject)
        if behavior not in states:
            bouts.append(bout)
        elif key in begun:
            bouts.append(begun.pop(key)._replace(stop=seconds))
        else:
            begun[key] = bout
    if begun:
        raise unpaired(location, next(iter(begun.values())).behavior)
    return sorted(bouts, key=lambda bout: bout.start)


def _players(observation: dict[str, Any]) -> Iterator[list[Medium]]:
    details = observation.get("media_info", {})
    for player, files in sorted((observation.get("file") or {}).items()):
        lengths = [details.get("length", {}).get(file, math.inf) for file in files]
        if files and observation.get("media_creation_date_as_offset"):
            starts = [details["media_creation_time"][file] for file in files]
            yield list(map(Medium, files, starts, lengths))
        elif files:
            yield playlist(files, lengths, float(details.get("offset", {}).get(player, 0)))


def as_project(timelines: Sequence[Timeline]) -> str:
    """A project with a state for each label, and an observation for each recording."""
    date = datetime.now().isoformat(timespec="seconds")
    labels = sorted({row.label or "unlabelled" for each in timelines for row in each.rows})
    blank = dict.fromkeys(("key", "description", "color", "category", "excluded", "coding map"), "")
    project = {
        "time_format": "hh:mm:ss",
        "project_date": date,
        "project_name": "Kinewarp",
        "project_description": "",
        "project_format_version": _FORMAT_VERSION,
        "subjects_conf": {},
        "behaviors_conf": {
            str(index): {"type": _STATE, "code": label, "modifiers": {}} | blank
            for index, label in enumerate(labels)
        },
        "observations": {each.name: _observation(each, date) for each in timelines},
        "behavioral_categories": [],
        "independent_variables": {},
        "coding_map": {},
        "behaviors_coding_map": [],
        "converters": {},
    }
    return json.dumps(project, indent=1) + "\n"


def _observation(timeline: Timeline, date: str) -> dict[str, Any]:
    """With the recording's video if that is found; else a live observation, which needs none."""
    observation = {
        "file": {},
        "type": "LIVE",
        "date": date,
        "description": "",
        "time offset": 0.0,
        "events": _events(timeline.rows),
        "observation time interval": [0, 0],
        "independent_variables": {},
        "visualize_spectrogram": False,
        "visualize_waveform": False,
        "close_behaviors_between_videos": False,
        "scan_sampling_time": 0,
    }
    if not (timeline.recording and timeline.file and (video := find_video(timeline.file))):
        return observation
    file, recording = video.resolve().as_posix(), timeline.recording
    facts = {
        "length": recording.duration,
        "fps": recording.fps,
        "hasVideo": True,
        "hasAudio": False,
    }
    return observation | {
        "type": "MEDIA",
        "file": {player: [file] * (player == "1") for player in _PLAYERS},
        "media_info": {key: {file: fact} for key, fact in facts.items()} | {"offset": {"1": 0.0}},
    }


def _events(rows: Sequence[Row]) -> list[list[Any]]:
    """Starts and stops in time order.

    BORIS pairs a state's events by turns, and takes no two of them at one time. So bouts of a
    label that overlap are joined, and one that touches the next ends a millisecond early.
    """
    edges: dict[str, list[int]] = {}
    for row in sorted(rows, key=Row.timed):
        start, stop = row.milliseconds()
        times = edges.setdefault(row.label or "unlabelled", [])
        if times and (start < times[-1] or start - times[-2] < 2):
            times[-1] = max(times[-1], stop)
            continue
        if times and start == times[-1]:
            times[-1] -= 1
        times += [start, stop]
    return sorted([time / 1000, "", label, "", ""] for label in edges for time in edges[label])
