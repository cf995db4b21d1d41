"""BORIS's exports (aggregated and tabular events), and the clock of an observation's videos."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.io.label_files.grid import Grid, column_name, number
from kinewarp.io.label_files.rows import DurationOf, Row, stem_of

Record = tuple[str, dict[str, str]]
"""A row's location in its file, and its cells by column name. A missing column is empty."""

_MEDIA = ("media_file_name", "media_file", "media_file_path")
_NO_MEDIA = {"", "NA", "LIVE", "Not found"}
_NO_SUBJECT = "No focal subject"
_LENGTH_TOLERANCE = 1.0  # seconds by which tracks and their video may differ in length


class Bout(NamedTuple):
    """A state event, in seconds on its observation's clock."""

    location: str
    start: float
    stop: float
    behavior: str
    subject: str


class Medium(NamedTuple):
    """A video, and when it starts and how long it lasts on its observation's clock."""

    file: str
    start: float = 0.0
    length: float = math.inf


def playlist(files: Sequence[str], lengths: Sequence[float], offset: float = 0) -> list[Medium]:
    """The videos of one player, which plays each after the one before."""
    return list(map(Medium, files, accumulate(lengths, initial=offset), lengths))


def observation_rows(
    bouts: Iterable[Bout], observation: str, players: Sequence[Sequence[Medium]], stem: str
) -> list[Row]:
    """Each bout on the clock of each video that shows it. One that spans two videos is split.

    Args:
        players: The videos of each player. The players run side by side.
        stem: The label file's name, if this is its only observation.
    """
    own_names = tuple(filter(None, (observation, stem)))
    stems = {stem_of(medium.file) for player in players for medium in player}
    views: list[tuple[Medium, str, tuple[str, ...], bool]] = []
    for count, player in enumerate(players):
        for medium in player:
            if count or len(player) > 1:
                views.append((medium, stem_of(medium.file), (medium.file,), count > 0))
            else:
                hints = (medium.file, *(name for name in own_names if name not in stems))
                views.append((medium._replace(length=math.inf), (*own_names, "")[0], hints, False))
    if not players or len(players[0]) > 1:  # a recording may also cover the whole observation
        hints = tuple(name for name in own_names if name not in stems)
        views += [(Medium(""), hints[0], hints, bool(players))] if hints else []
    rows = []
    for bout in bouts:
        for medium, name, hints, is_copy in views:
            start, stop = (round(edge - medium.start, 6) for edge in (bout.start, bout.stop))
            if (stop > 0 or start == 0) and start < medium.length:
                rows.append(
                    Row(
                        bout.location,
                        name,
                        None,
                        (max(start, 0), min(stop, medium.length)),
                        bout.behavior or None,
                        hints=hints,
                        is_named=bool(players) and len(players[0]) > 1,
                        is_copy=is_copy,
                        parts=(bout.subject or _NO_SUBJECT,),
                        rater=observation,
                    )
                )
    return rows


def is_table(grid: Grid) -> bool:
    """Whether the header is that of either export."""
    names = set(grid.names)
    if "behavior" not in names or "label" in names:
        return False
    is_tabular = {"time", "subject"} <= names and names & {"status", "behavior_type"}
    return bool(is_tabular or {"start_s", "observation_id"} <= names)


def read_table(grid: Grid, path: Path, duration_of: DurationOf) -> list[Row]:
    """The state events of every observation in an export."""
    # Up to version 7, tabular events state some things once, above the header.
    above = [(column_name(cells[0]), cells[1]) for cells in grid.above() if cells[1:]]
    shared = {name: value for name, value in above if name in ("observation_id", "time_offset_s")}
    listed = [value for name, value in above if name == "player_1"]
    observations: dict[str, list[Record]] = defaultdict(list)
    names = grid.names
    for location, row in grid.rows():
        cells = defaultdict(str, shared | dict(zip(names, row, strict=False)))
        observations[cells["observation_id"]].append((location, cells))
    rows = []
    for observation, records in observations.items():
        bouts = list(_bouts(records))
        players = _stated_players(records[0]) or _players(records, listed, bouts, duration_of)
        stem = path.stem * (len(observations) == 1 or not observation)
        rows += observation_rows(bouts, observation, players, stem)
    return rows


def _stated_players(record: Record) -> list[list[Medium]]:
    """From version 8, each row lists every player's videos and their lengths."""
    location, cells = record
    players = []
    sources = re.findall(r"player #\d+:([^|]*)", cells["source"])
    durations = list(filter(None, cells["media_duration_s"].split("|")))
    for source, texts in zip(sources, durations, strict=False):
        files = source.split(";") if ";" in texts else [source]
        lengths = [number(text, "a video's duration", location) for text in texts.split(";")]
        if len(files) != len(lengths) or None in lengths[:-1]:
            return []
        players.append(playlist(files, [length or math.inf for length in lengths]))
    return players


def _players(
    records: Sequence[Record], listed: Sequence[str], bouts: Sequence[Bout], duration_of: DurationOf
) -> list[list[Medium]]:
    """Older exports give only the videos' total length, so their recordings must give the rest."""
    in_time = sorted(records, key=_start)
    named = (cells[name] for _, cells in in_time for name in _MEDIA if cells[name] not in _NO_MEDIA)
    files = list(dict.fromkeys(listed or named))
    location, cells = records[0]
    total = number(cells["total_length"], "the total length", location) or 0
    known = [duration_of(file) for file in files]
    rest = total - sum(filter(None, known))
    if len(files) == 1:
        # Labels that fit only at the observation's end: videos with no events came before.
        first, last = min(bout.start for bout in bouts), max(bout.stop for bout in bouts)
        is_late = known[0] and last > known[0] + _LENGTH_TOLERANCE and first >= rest > 0
        return [[Medium(files[0], rest if is_late else 0)]]
    if not any(known):
        return []  # the labels stay on the observation's clock, under its name
    lengths = [length or rest for length in known]
    is_complete = known.count(None) == 1 or abs(rest) <= _LENGTH_TOLERANCE * len(files)
    if not total or not is_complete or min(lengths) <= 0:
        raise KinewarpError(
            f"{location}: its observation plays several videos in turn ({some_of(files, 3)}), and "
            "this export does not say where each starts. Give the .boris project instead."
        )
    return [playlist(files, lengths)]


def _bouts(records: Sequence[Record]) -> Iterator[Bout]:
    """Aggregated events have a row for each bout; tabular events, one for each edge."""
    begun: dict[tuple[str, ...], Record] = {}
    for record in records:
        location, cells = record
        what = cells["behavior"], cells["subject"]
        edge = (cells["status"] or cells["behavior_type"]).upper()
        key = (*what, *(cells[name] for name in sorted(cells) if name.startswith("modifier")))
        if edge == "POINT":
            yield Bout(location, _start(record), _start(record), *what)
        elif edge not in ("START", "STOP"):
            yield Bout(location, _start(record), _seconds(record, "stop_s"), *what)
        elif edge == "START" and key not in begun:
            begun[key] = record
        elif edge == "STOP" and key in begun:
            first = begun.pop(key)
            yield Bout(first[0], _start(first), _start(record), *what)
        else:
            raise unpaired(location, cells["behavior"])
    for location, cells in begun.values():
        raise unpaired(location, cells["behavior"])


def _start(record: Record) -> float:
    return _seconds(record, "start_s" if record[1]["start_s"] or not record[1]["time"] else "time")


def _seconds(record: Record, column: str) -> float:
    """A time without the offset that BORIS adds to all of an observation's times."""
    location, cells = record
    value = number(cells[column], column, location)
    if value is None:
        raise KinewarpError(f"{location}: {column} is empty. Complete the row, or export it again.")
    return value - (number(cells["time_offset_s"], "the time offset", location) or 0)


def unpaired(location: str, behavior: str) -> KinewarpError:
    """The error for a state event with one edge."""
    return KinewarpError(
        f"{location}: {behavior!r} lacks its START or its STOP. Fix unpaired events in BORIS."
    )
