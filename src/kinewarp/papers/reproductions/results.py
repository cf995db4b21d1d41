"""What an experiment yields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from numpy.typing import ArrayLike

from kinewarp.core.layout import Layout
from kinewarp.core.segments import Segment
from kinewarp.core.typing import Array


@dataclass(frozen=True)
class Table:
    """Rows of figures under a header."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""

    def text_rows(self) -> list[list[str]]:
        """The cells as text, with one decimal."""

        def text(cell: object) -> str:
            return "" if cell is None else f"{cell:.1f}" if isinstance(cell, float) else str(cell)

        return [[text(cell) for cell in row] for row in self.rows]


@dataclass(frozen=True)
class Chart:
    """Lines or bars over ``x``, with rows of segments below them. ``name`` names the file."""

    name: str
    title: str
    axes: tuple[str, str]
    x: Sequence[object] | Array
    series: Mapping[str, ArrayLike]
    bars: bool = False
    tracks: Mapping[str, Sequence[Segment]] = field(default_factory=dict)


@dataclass(frozen=True)
class Patterns:
    """Pairs of canonical vectors, each ``(angles, blocks, channels)``."""

    name: str
    title: str
    cosines: Array
    sides: dict[str, Array]
    layout: Layout


Result: TypeAlias = Table | Chart | Patterns
