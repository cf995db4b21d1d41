"""One table in which the rows of several sensors are interleaved, as in ACC, GYR, ACC."""

from dataclasses import replace

import numpy as np

from kinewarp.core.roles import Role
from kinewarp.core.table.columns import Column, Table
from kinewarp.core.vocabulary import is_position, words_of
from kinewarp.io.tables.merging import merged_by_time

_MOST_SENSORS = 50  # distinct names in a column of sensors; a phone has about twenty
_LONGEST_BURST = 50  # rows from one sensor, on average


def sensors_to_columns(table: Table, *, by_name: bool) -> Table:
    """Merge interleaved sensors, found ``by_name`` or else by repeating in order."""
    columns = table.having(Role.TEXT, Role.IDENTIFIER) if table.having(Role.TIME) else []
    few = (column for column in columns if 1 < len(column.head.codes[1]) <= _MOST_SENSORS)
    sensor = next((c for c in few if (_names_sensors(c) if by_name else _cycles(c, table))), None)
    if sensor is None or len(sensor.codes[1]) > _MOST_SENSORS:
        return table
    codes, names = sensor.codes
    parts = {}
    for code, name in enumerate(names):
        part = table.take(np.flatnonzero(codes == code))
        unused = [column for column in part.having(Role.CHANNEL) if np.isnan(column.values).all()]
        part = part.with_role(unused, Role.EMPTY)
        parts[name] = part.with_replaced({c: _of(name, c) for c in part.having(Role.CHANNEL)})
    return merged_by_time(parts, table.source)


def _of(sensor: str, column: Column) -> Column:
    sensor = "sensor " * sensor.isdigit() + sensor
    return replace(column, name=f"{sensor} {column.name}".removesuffix(" value"))


def _names_sensors(column: Column) -> bool:
    rows = column.head
    if len(rows.starts()) <= max(2 * len(rows.codes[1]), len(rows.values) / _LONGEST_BURST):
        return False
    if {"sensor", "imu"} & set(words_of(column.name)):
        return True
    words = filter(None, column.head.codes[1])
    return all(
        len(word) > 2 and word[0].isalpha() and not is_position(f"{word} x") for word in words
    )


def _cycles(column: Column, table: Table) -> bool:
    """Whether a column's words repeat in order, while the times repeat or the values jump."""
    codes, names = column.head.codes
    period = len(names)
    if len(codes) < 3 * period or not column.is_interleaved or column.role != Role.TEXT:
        return False
    clock = table.having(Role.TIME)[0].head
    values = np.nan_to_num([channel.head.values for channel in table.having(Role.CHANNEL)]).reshape(
        -1, len(codes)
    )
    near, far = (np.abs(values[:, lag:] - values[:, :-lag]).sum() for lag in (1, period))
    shares_times = len(clock.starts()) < 0.6 * len(codes)
    return bool(
        (codes[period:] == codes[:-period]).mean() > 0.9 and (shares_times or far < near / 2)
    )
