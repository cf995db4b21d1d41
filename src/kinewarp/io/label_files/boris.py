"""BORIS's exports: aggregated events, a row a bout, and tabular events, a row an edge."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from kinewarp.core.errors import KinewarpError
from kinewarp.io.label_files.grid import Record
from kinewarp.io.label_files.rows import Row, number, stem_of, without_points

_MEDIA = ("media_file_name", "media_file", "media_file_path")


def is_header(names: set[str]) -> bool:
    edges = "time" in names and names & {"status", "behavior_type"} and "subject" in names
    return "behavior" in names and "label" not in names and bool(edges or "start_s" in names)


def read_boris(records: Iterable[Record], path: Path) -> list[Row]:
    records = list(records)
    media: dict[str, set[str]] = defaultdict(set)
    for _, cells in records:
        media[cells["observation_id"]] |= {cells[name] for name in _MEDIA} - {"", "NA"}
    rows = []
    for place, cells, start, stop in _bouts(records):
        observation = cells["observation_id"]
        # Time runs on through an observation's media, so only a lone file can be the recording.
        files = [stem_of(name) for name in media[observation] if len(media[observation]) == 1]
        names = tuple(filter(None, (observation, *files, path.stem * (len(media) == 1))))
        name = names[0] if names else path.stem
        label, subject = cells["behavior"] or None, cells["subject"]
        rows.append(Row(place, name, None, (start, stop), label, hints=names, part=subject))
    return without_points(rows, path)


def _bouts(records: list[Record]) -> Iterator[tuple[str, dict[str, str], float, float]]:
    begun: dict[tuple[str, ...], Record] = {}
    for record in records:
        cells = record[1]
        if "start_s" in cells:
            yield *record, _seconds(record, "start_s"), _seconds(record, "stop_s")
            continue
        edge = (cells["status"] or cells["behavior_type"]).upper()
        modifiers = [cells[name] for name in sorted(cells) if name.startswith("modifier")]
        key = (cells["observation_id"], cells["subject"], cells["behavior"], *modifiers)
        if edge == "POINT":
            yield *record, _seconds(record, "time"), _seconds(record, "time")
        elif edge == "START" and key not in begun:
            begun[key] = record
        elif edge == "STOP" and key in begun:
            yield *begun[key], _seconds(begun.pop(key), "time"), _seconds(record, "time")
        else:
            raise _unpaired(record)
    if begun:
        raise _unpaired(next(iter(begun.values())))


def _seconds(record: Record, column: str) -> float:
    """From the start of the media: BORIS adds the observation's offset to its times."""
    place, cells = record
    value = number(cells[column], column, place)
    if value is None:
        raise KinewarpError(f"{place}: {column} is empty. Complete the row, or export it again.")
    return round(value - (number(cells["time_offset_s"], "the time offset", place) or 0), 6)


def _unpaired(record: Record) -> KinewarpError:
    return KinewarpError(
        f"{record[0]}: {record[1]['behavior']!r} lacks its START or its STOP. "
        "Fix unpaired events in BORIS, and export again."
    )
