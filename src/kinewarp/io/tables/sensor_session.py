"""The files of one session's sensors that lie side by side, as MetaMotion writes them.

Their names differ only in the sensor and its rate: ``walk_acc.csv`` and ``walk_gyro.csv``. The
accelerometer's file stands for them all.
"""

import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from kinewarp.core.errors import some_of
from kinewarp.core.recording import Recording
from kinewarp.core.table.clock import BackwardClockError
from kinewarp.core.table.content import with_content_roles
from kinewarp.io.options import ReadOptions
from kinewarp.io.tables.delimited import read_delimited, read_table
from kinewarp.io.tables.merging import NoCommonClockError, merged_by_time
from kinewarp.io.tables.sensor_export import prefixed
from kinewarp.io.tables.shapes import recordings_of
from kinewarp.io.text import read_text

_SUFFIXES = (".csv", ".tsv", ".txt", ".dat")
_ACCELEROMETERS = "acc(el(erometer|eration)?)?|lin(ear)?[ _]?acc(el(eration)?)?"
_OTHERS = "gyro?(scope)?|mag(n|net(ometer|ic[ _]?field)?)?|gravity|quat(ernions?)?|euler ?angles"
_SENSOR = re.compile(
    rf"(?:^|(?<=[-_ .]))(?P<sensor>(?P<main>{_ACCELEROMETERS})|{_OTHERS})"
    r"(?:[-_ ][\d.]+ ?hz)?(?:[-_ .]|$)",
    re.IGNORECASE,
)


def session_files(path: Path) -> list[Path]:
    """The other sensors' files, if ``path`` is the accelerometer's of a session."""
    found = _SENSOR.search(path.stem) if path.suffix.lower() in _SUFFIXES else None
    if not found or not found["main"]:
        return []
    folder = path.absolute().parent
    names = _sessions_in(folder, folder.stat().st_mtime_ns).get(session_name(path), [])
    return [path.with_name(name) for name in names[1:]] if names[:1] == [path.name] else []


def session_name(path: Path) -> str:
    """A file's name without its sensor and rate."""
    return (
        _SENSOR.sub("", path.stem, count=1).rstrip("-_ .") or path.absolute().parent.name
    ) + path.suffix


def read_session(path: Path, read_options: ReadOptions) -> list[Recording]:
    """Read a text table: by ``read_delimited``, or merged with its session's other sensors."""
    if not (others := session_files(path)):
        return read_delimited(path, read_options)
    sensors = {}
    for file in (path, *others):
        table = with_content_roles(read_table(read_text(file), str(file), read_options))
        sensors[_sensor(file.name)] = prefixed(table, _sensor(file.name))
    try:
        return recordings_of(merged_by_time(sensors, str(path)), read_options)
    except (NoCommonClockError, BackwardClockError):
        note = f"set aside, with no clock to merge by: {some_of(file.name for file in others)}"
        alone = read_delimited(path, read_options)
        return [each.replace(notes=[*each.notes, note]) for each in alone]


def _sensor(name: str) -> str:
    return found["sensor"] if (found := _SENSOR.search(Path(name).stem)) else ""


@lru_cache(maxsize=16)
def _sessions_in(folder: Path, changed: int) -> dict[str, list[str]]:
    """The files of each session, the accelerometer's first. ``changed`` renews the cache."""
    sessions = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in _SUFFIXES and _sensor(path.name) and path.is_file():
            sessions[session_name(path)].append(path.name)
    return {
        session: sorted(names, key=lambda name: _rank(_sensor(name)))
        for session, names in sessions.items()
        if len(set(map(_sensor, names))) == len(names)  # one sensor twice is two recordings
    }


def _rank(sensor: str) -> int:
    return {"acc": 0, "lin": 1}.get(sensor[:3].lower(), 2)
