"""A fitted recogniser as plain values and arrays, for the model file."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.typing import Array
from kinewarp.features.ranges import Ranges
from kinewarp.learn.default import RECIPES, RidgeRule
from kinewarp.learn.encoder import Embedding, Encoder
from kinewarp.learn.recogniser import Method, Recogniser
from kinewarp.preprocess.preprocessor import Preprocessor
from kinewarp.preprocess.template import Template

ENGINE = 5
"""Goes up whenever fitted arrays change meaning. A file of another engine is refitted."""

_RULE_ARRAYS = ("starts", "spreads", "weights", "priors")
_EMBEDDING_ARRAYS = {Embedding: ("frequencies", "centre"), Ranges: ("centre", "gains")}


def stored(recogniser: Recogniser) -> tuple[dict[str, Any], dict[str, Array]]:
    """The papers' methods store nothing: they are fitted again from the examples as they load."""
    if not isinstance(rule := recogniser.rule, RidgeRule):
        return {"engine": None}, {}
    encoder = rule.encoder
    arrays = {
        "template": recogniser.preprocessor.template.samples,
        "centre": encoder.centre,
        "scale": encoder.scale,
        "shares": np.array(encoder.shares),
    }
    arrays |= {name: getattr(rule, name) for name in _RULE_ARRAYS}
    for index, embedding in enumerate(encoder.embeddings):
        for name in _EMBEDDING_ARRAYS[type(embedding)]:
            arrays[f"{index}/{name}"] = getattr(embedding, name)
        arrays[f"{index}/references"] = rule.references[index]
    facts = {"length": encoder.length, "vertical": encoder.vertical, "typical": rule.typical}
    return {"engine": ENGINE, "trims": encoder.trims, **facts}, arrays


def restored(
    facts: dict[str, Any], array: Callable[[str], Array], layout: Layout, method: Method
) -> Recogniser | None:
    """The inverse of ``stored``; None where the recogniser must be fitted again."""
    if facts["engine"] != ENGINE:
        return None

    def arrays(index: int, kind: type) -> list[Array]:
        return [array(f"{index}/{name}") for name in _EMBEDDING_ARRAYS[kind]]

    embeddings: tuple[Embedding | Ranges, ...] = (
        *(Embedding(recipe, *arrays(index, Embedding)) for index, recipe in enumerate(RECIPES)),
        Ranges(*arrays(len(RECIPES), Ranges)),
    )
    learned = array("centre"), array("scale"), embeddings, tuple(array("shares").tolist())
    rule = RidgeRule(
        Encoder(layout, facts["length"], facts["vertical"], *learned, bool(facts["trims"])),
        tuple(array(f"{index}/references") for index in range(len(embeddings))),
        typical=float(facts["typical"]),
        **{name: array(name) for name in _RULE_ARRAYS},
    )
    return Recogniser(
        Preprocessor(Template(layout, np.atleast_2d(array("template")))),
        method,
        rule,
        len(rule.priors),
    )
