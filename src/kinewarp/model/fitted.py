"""A fitted recogniser as plain values and arrays, for the model file."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kinewarp.core.layout import Layout
from kinewarp.core.serialising import flatten, unflatten
from kinewarp.core.typing import Array
from kinewarp.features.body_signals import BodySignals
from kinewarp.features.clip_channels import LONGEST, SHORTEST, ClipChannels
from kinewarp.features.interaction import Interaction
from kinewarp.learn.embeddings import StatisticsEmbedding, SubspaceEmbedding, SubspaceSettings
from kinewarp.learn.encoder import Encoder
from kinewarp.learn.recogniser import Method, Recogniser
from kinewarp.learn.ridge_rtw import SUBSPACES, RidgeRule
from kinewarp.preprocess.preprocessor import Preprocessor
from kinewarp.preprocess.template import Template

ENGINE = 7
"""Goes up whenever fitted arrays change meaning. A file of another engine is refitted."""

_FEATURES = ClipChannels, Interaction, BodySignals
_LEARNED = RidgeRule, Encoder, SubspaceEmbedding, SubspaceSettings, StatisticsEmbedding


def stored(recogniser: Recogniser) -> tuple[dict[str, Any], dict[str, Array]]:
    """The papers' methods store nothing: they are fitted again from the examples as they load."""
    if not isinstance(recogniser.rule, RidgeRule):
        return {"engine": None}, {}
    description, arrays = flatten(recogniser.rule)
    template = recogniser.preprocessor.template.samples
    return {"engine": ENGINE, "rule": description}, arrays | {"template": template}


def restored(
    facts: dict[str, Any], array: Callable[[str], Array], layout: Layout, method: Method
) -> Recogniser | None:
    """The inverse of ``stored``; None where the recogniser must be fitted again."""
    if facts["engine"] != ENGINE:
        return None
    rule: RidgeRule = unflatten(facts["rule"], array, layout, (*_FEATURES, *_LEARNED))
    # These sizes set the work to be done, so a file is not trusted with them.
    encoder = rule.encoder
    settings = [e.settings for e in encoder.embeddings if isinstance(e, SubspaceEmbedding)]
    if tuple(settings) != SUBSPACES or not SHORTEST <= encoder.channels.length <= LONGEST:
        raise ValueError("the settings are not this engine's")
    preprocessor = Preprocessor(Template(layout, np.atleast_2d(array("template"))))
    return Recogniser(preprocessor, method, rule, len(rule.balance))
