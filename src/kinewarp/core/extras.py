"""Heavy libraries that are installed on request and loaded on use."""

from importlib import import_module
from typing import Any

from kinewarp.core.errors import KinewarpError


def load_extra(module: str, extra: str, source: object) -> Any:
    """Import ``module``, or say which extra ``source`` needs."""
    try:
        return import_module(module)
    except ImportError:
        raise KinewarpError(
            f'{source}: needs {module}. In Kinewarp\'s folder, run: pip install ".[{extra}]"'
        ) from None
