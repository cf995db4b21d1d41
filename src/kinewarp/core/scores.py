"""Scores of labels over time."""

from dataclasses import dataclass

from kinewarp.core.segments import Label
from kinewarp.core.typing import Array


@dataclass(frozen=True)
class Scores:
    """A probability for each span of frames and each label. The last label is ``nothing``."""

    labels: tuple[Label, ...]
    starts: Array
    """``(spans,)`` source frames. Frames that could not be used lie in no span."""
    stops: Array
    values: Array
    """``(spans, labels)``. Each row sums to 1."""
