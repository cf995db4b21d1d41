"""The exports of phyphox and Sensor Logger: a folder or a zip with a file for each sensor."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from zipfile import ZipFile, ZipInfo

from kinewarp.core.errors import KinewarpError, NotARecordingError, some_of
from kinewarp.core.recording import Recording
from kinewarp.core.roles import Role
from kinewarp.core.table.columns import Table
from kinewarp.core.vocabulary import split_axis, words_of
from kinewarp.io.options import ReadOptions
from kinewarp.io.tables.delimited import read_table
from kinewarp.io.tables.merging import merged_by_time
from kinewarp.io.tables.sensor_logger import SENSORS, with_documented_units
from kinewarp.io.tables.shapes import recording_of
from kinewarp.io.text import decode, read_text
from kinewarp.io.zip_files import opened_zip, read_member

_MOTION_SENSORS = SENSORS | {"linearacceleration", "linearaccelerometer"}
_NOT_SENSORS = ("metadata", "annotation", "tags", "studymetadata")


def is_sensor_export(folder: Path) -> bool:
    """Whether a folder is one export of a sensor app."""
    names = [path.name for path in folder.iterdir() if not path.name.startswith(".")]
    if "meta" in names and (folder / "meta").is_dir():
        names += [f"meta/{path.name}" for path in (folder / "meta").iterdir()]
    return _is_export(names)


def read_sensor_export(path: Path, read_options: ReadOptions) -> list[Recording]:
    """The recording in a folder, or those in a zip file."""
    if path.is_dir():
        tables = (file for file in sorted(path.iterdir()) if _is_table(file.name))
        files = {file.stem: partial(read_text, file) for file in tables}
        return [merged_sensors(files, str(path), read_options)]
    with opened_zip(path) as archive:
        folders: dict[str, dict[str, Callable[[], str]]] = defaultdict(dict)
        for member in archive.infolist():
            *above, name = member.filename.replace("\\", "/").split("/")
            if above[-1:] == ["meta"]:
                name = f"{above.pop()}/{name}"
            if name and not name.startswith("."):
                folders["/".join(above)][name] = partial(_member_text, archive, member)
        exports = {
            folder: files
            for folder, files in sorted(folders.items())
            if _is_export(files) or list(files) == ["Raw Data.csv"]  # from an early phyphox
        }
        if not exports:
            raise NotARecordingError(
                f"{path}: is not an export of phyphox or Sensor Logger. Unpack it first."
            )
        return [
            merged_sensors(
                {PurePosixPath(name).stem: read for name, read in files.items() if _is_table(name)},
                f"{path}#{folder}" if len(exports) > 1 else str(path),
                read_options,
            )
            for folder, files in exports.items()
        ]


def merged_sensors(
    files: Mapping[str, Callable[[], str]], source: str, read_options: ReadOptions
) -> Recording:
    """One recording from the text of each sensor. Those that do not sense motion are set aside."""
    sensors = {}
    for name, read in files.items():
        is_duplicate = name.endswith("Uncalibrated") and name.removesuffix("Uncalibrated") in files
        if not is_duplicate and _key(name) not in _NOT_SENSORS:
            text = read()
            is_motion = len(files) == 1 or _key(name) in _MOTION_SENSORS or _has_axes(text)
            # A sensor that gave no readings leaves an empty file, or just a header.
            if is_motion and text[:100_000].strip().count("\n") > 1:
                table = read_table(text, f"{source}/{name}", read_options)
                sensors[name] = _named(with_documented_units(table, name), name)
    if not sensors:
        raise KinewarpError(
            f"{source}: holds no readings of a motion sensor. Give one of its files instead."
        )
    aside = [name for name in files if name not in sensors and _key(name) != "metadata"]
    notes = [f"set aside: {some_of(aside, 12)}"] * bool(aside)
    return recording_of(
        merged_by_time(_with_distinct_names(sensors), source).with_notes(*notes), read_options
    )


def _member_text(archive: ZipFile, member: ZipInfo) -> str:
    return decode(read_member(archive, member), archive.filename)


def _is_export(names: Iterable[str]) -> bool:
    """Whether some files include an app's metadata, or are mostly named after sensors."""
    names = [name.lower() for name in names]
    keys = {_key(PurePosixPath(name).stem) for name in names if _is_table(name)}
    if keys and {"meta/device.csv", "meta/time.csv"} & set(names):
        return True
    sensors = keys & _MOTION_SENSORS
    is_logged = "metadata" in keys and bool(sensors)
    return is_logged or (len(sensors) > 1 and 2 * len(sensors) > len(names))


def _is_table(name: str) -> bool:
    return name.lower().endswith(".csv") and "/" not in name and not name.startswith(".")


def _key(name: str) -> str:
    return "".join(words_of(name))


def _has_axes(text: str) -> bool:
    words = set(words_of(text[:300] + "."))
    return {"x", "y"} <= words or {"qx", "qy"} <= words or {"pitch", "roll"} <= words


def _named(table: Table, sensor: str) -> Table:
    """Give a bare 'x' its sensor's name, and keep only the clock that all sensors share."""
    clocks = table.having(Role.TIME)
    if any(clock.name == "seconds_elapsed" for clock in clocks):
        table = table.with_role([c for c in clocks if c.name != "seconds_elapsed"], Role.UNUSED)
        return prefixed(table, sensor)
    is_bare = any(split_axis(column.name) == ([], "x") for column in table.columns)
    return prefixed(table, sensor) if is_bare else table


def _with_distinct_names(sensors: dict[str, Table]) -> dict[str, Table]:
    names = [column.name for table in sensors.values() for column in table.having(Role.CHANNEL)]
    return {
        sensor: prefixed(table, sensor)
        if any(names.count(column.name) > 1 for column in table.having(Role.CHANNEL))
        else table
        for sensor, table in sensors.items()
    }


def prefixed(table: Table, sensor: str) -> Table:
    """The table with a sensor's name in front of each channel's."""
    channels = enumerate(table.having(Role.CHANNEL), 1)
    return table.with_replaced({c: replace(c, name=f"{sensor} {c.name or n}") for n, c in channels})
