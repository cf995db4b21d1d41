"""Trees of fitted dataclasses as JSON and named arrays, without pickle."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array


def flatten(tree: Any) -> tuple[Any, dict[str, Array]]:
    """A JSON value that describes the tree, and the arrays that it refers to by name.

    The tree is made of dataclasses, named tuples, tuples, mappings with text keys, arrays and
    JSON's scalars. All its layouts must be the same one, which is not stored.
    """
    arrays: dict[str, Array] = {}

    def describe(value: Any, path: str) -> Any:
        if isinstance(value, np.ndarray):
            arrays[path] = value
            return {"array": path}
        if isinstance(value, Layout):
            return {"layout": True}
        if isinstance(value, Mapping):
            return {"items": {k: describe(v, f"{path}/{k}".lstrip("/")) for k, v in value.items()}}
        if is_dataclass(value) or hasattr(value, "_fields"):
            names = [each.name for each in fields(value)] if is_dataclass(value) else value._fields
            members = {name: getattr(value, name) for name in names}
            return {"type": type(value).__name__} | describe(members, path)
        if isinstance(value, tuple | list):
            return [describe(each, f"{path}/{index}") for index, each in enumerate(value)]
        return value.item() if isinstance(value, np.generic) else value

    return describe(tree, ""), arrays


def unflatten(
    description: Any, array: Callable[[str], Array], layout: Layout, types: Iterable[type]
) -> Any:
    """The inverse of ``flatten``. It builds only the given ``types``; others raise KeyError."""
    allowed = {each.__name__: each for each in types}

    def build(node: Any) -> Any:
        if isinstance(node, list):
            return tuple(map(build, node))
        if not isinstance(node, dict):
            return node
        if "array" in node:
            return array(node["array"])
        if "layout" in node:
            return layout
        members = {name: build(member) for name, member in node["items"].items()}
        return allowed[node["type"]](**members) if "type" in node else members

    return build(description)
