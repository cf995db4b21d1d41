"""Type names shared by all layers."""

import os
from collections.abc import Callable
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
PathLike: TypeAlias = str | os.PathLike[str]

Progress: TypeAlias = Callable[[str, int, int], None]
"""Called with the name of a stage, the steps done and the steps in all."""


def no_progress(stage: str, done: int, total: int) -> None:
    """The default progress callback."""
