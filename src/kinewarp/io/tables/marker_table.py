"""A table whose channels are the x, y and z of optical markers."""

from pathlib import Path

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import Recording
from kinewarp.core.roles import Role
from kinewarp.core.table.columns import Table
from kinewarp.core.table.schema import motion_of
from kinewarp.core.vocabulary import split_unit
from kinewarp.io.mocap.markers import marker_recording
from kinewarp.io.options import ReadOptions
from kinewarp.io.tables.shapes import without_blank_rows


def recording_of_markers(table: Table, read_options: ReadOptions) -> Recording:
    """A recording from channels named 'label.x (unit)', each marker's three together."""
    table = table.with_role([c for c in table.having(Role.EMPTY) if "." in c.name], Role.CHANNEL)
    motion = motion_of(without_blank_rows(table), read_options.fps)
    names, units = zip(*map(split_unit, motion.channels or [""]), strict=True)
    if "".join(name[-1:] for name in names).lower() != "xyz" * max(len(names) // 3, 1):
        raise KinewarpError(f"{table.source}: a marker lacks its X, Y or Z. Export it again.")
    return marker_recording(
        motion.values.reshape(len(motion.values), -1, 3),
        [name[:-2] for name in names[::3]],
        Path(table.source),
        read_options,
        fps=motion.fps,
        unit=units[0],
        times=motion.times,
        notes=motion.notes,
    )
