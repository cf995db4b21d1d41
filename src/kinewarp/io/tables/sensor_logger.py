"""Sensor Logger's files, whose units are in the app's documentation and not in the header."""

from dataclasses import replace

from kinewarp.core.roles import Role
from kinewarp.core.table.columns import Table
from kinewarp.io.tables.header import with_unit

_ACCELERATION, _TURNING, _FIELD = "m/s^2", "rad/s", "µT"
_ANGLES = dict.fromkeys(("yaw", "pitch", "roll"), "rad")
# For each sensor's file, the unit of the columns that start so.
_UNITS: dict[str, dict[str, str]] = {
    "accelerometer": {"": _ACCELERATION},
    "totalacceleration": {"": _ACCELERATION},
    "gravity": {"": _ACCELERATION},
    "gyroscope": {"": _TURNING},
    "gyroscopeuncalibrated": {"": _TURNING},
    "magnetometer": {"": _FIELD},
    "magnetometeruncalibrated": {"": _FIELD},
    "orientation": _ANGLES,
    "headphone": {"acceleration": "g", "gravity": _ACCELERATION, **_ANGLES},
    "wristmotion": {"acceleration": "g", "gravity": "g", "rotation": _TURNING},
}
SENSORS = frozenset({*_UNITS, "accelerometeruncalibrated"})


def with_documented_units(table: Table, sensor: str) -> Table:
    """The table with its units, if it is one of this app's and still has its sensor's name."""
    if not any(column.name.lower() == "seconds_elapsed" for column in table.having(Role.TIME)):
        return table
    return table.with_replaced(
        {
            column: replace(column, name=with_unit(column.name, unit))
            for start, unit in _UNITS.get(sensor.lower(), {}).items()
            for column in table.having(Role.CHANNEL)
            if column.name.lower().startswith(start)
        }
    )
