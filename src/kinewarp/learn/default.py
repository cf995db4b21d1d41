"""The default method: lifted exact RTW on several views, and a ridge decision."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.learn.encoder import ENERGY, FIT_CLIPS, MOTION, Encoder
from kinewarp.learn.recogniser import Batch, Method
from kinewarp.learn.references import merged_references, reference_counts
from kinewarp.learn.ridge import fit_kernel_ridge

RECIPES = (replace(MOTION, mixes=4, late_weight=0.45), ENERGY)
_fit_encoder = partial(Encoder.fit, ranges_share=0.07, may_trim=True)

KNOWN_SHARE = 0.55
"""About nine in ten clips of taught classes reach this share of a rule's ``typical``."""

_PENALTY = 0.015  # of the ridge, against a clip's similarity of 1 to itself
_BEYOND_ONE = 1.02  # a distance is this less a similarity, and so never zero
_LEAST_SPREAD = 0.25  # near copies of an example do not show how an action varies
_TRIMMED_SHARE = 0.15
_NEW_TO_TRIMMED = 0.39  # a new clip's confidence over that of a trimmed copy of the one example


@dataclass(frozen=True)
class RidgeRule:
    """Scores a clip by its similarities to references, whose number is bounded.

    A score is the regression's value without an intercept: about 1 for an example of the class,
    and 0 for a clip like no example. The decisions add the intercept, and sum to 1. A confidence is
    the score, less where the clip lies farther from the class than its references lie apart.
    """

    encoder: Encoder
    references: tuple[Array, ...]
    starts: Array
    """Where each class's references begin."""
    spreads: Array
    """The mean distance of a class's references from their nearest; 0 where it has just one."""
    weights: Array
    priors: Array
    typical: float
    """The confidence that a new clip of a taught class can be expected to get."""

    def __call__(self, batch: Batch) -> tuple[Array, Array]:
        similarities = self.encoder.compare(batch.clips, self.references)
        scores = similarities @ self.weights
        decisions = scores + (1 - scores.sum(axis=1, keepdims=True)) * self.priors
        distances = _BEYOND_ONE - np.maximum.reduceat(similarities, self.starts, axis=1)
        scores *= np.where(self.spreads, np.sqrt(self.spreads / distances), 1)
        return decisions, np.minimum(np.maximum(scores, 0), 1)


@dataclass(frozen=True)
class Default(Method):
    """It has no options."""

    labels_frames = True

    def fit(self, batch: Batch, classes: Array, seed: int) -> RidgeRule:
        generator = np.random.default_rng(seed)
        sizes = np.bincount(classes)
        counts = reference_counts(sizes)
        are_few, layout = counts.sum() == len(classes), batch.layout
        order = (
            np.argsort(classes, kind="stable") if are_few else generator.permutation(len(classes))
        )
        clips, classes = [batch.clips[place] for place in order], classes[order]
        if are_few:
            encoder, references = _fit_encoder(clips, layout, RECIPES, generator, classes)
            similarities = gram = encoder.kernel(references, references)
        else:
            sample = clips[:FIT_CLIPS], layout, RECIPES, generator, classes[:FIT_CLIPS]
            encoder = _fit_encoder(*sample)[0]
            of_each_class = [
                merged_references(encoder, [clips[i] for i in np.flatnonzero(classes == c)], count)
                for c, count in enumerate(counts)
                if count
            ]
            references = [np.concatenate(parts) for parts in zip(*of_each_class, strict=True)]
            similarities = encoder.compare(clips, references)
            gram = encoder.kernel(references, references)
        targets = classes[:, None] == np.arange(len(sizes))
        weights, left_out = fit_kernel_ridge(similarities, gram, targets, _PENALTY)
        lacking = (1 - similarities @ weights.sum(axis=1)) @ targets
        priors = lacking / lacking.sum()
        starts = np.cumsum(counts) - counts
        spreads = [_spread(gram[a : a + n, a : a + n]) for a, n in zip(starts, counts, strict=True)]
        rule = RidgeRule(
            encoder, tuple(references), starts, np.array(spreads, np.float32), weights, priors, 0
        )
        has_company = sizes[classes[: len(left_out)]] > 1
        if has_company.mean() > 0.5:
            typical = np.median(left_out[has_company].max(axis=1))
        else:
            typical = _NEW_TO_TRIMMED * _trimmed_confidence(rule, clips[:FIT_CLIPS])
        return replace(rule, typical=float(np.clip(typical, 0.01, 1)))


def _spread(gram: Array) -> float:
    if len(gram) < 2:
        return 0
    return max(_BEYOND_ONE - float(np.sort(gram, axis=1)[:, -2].mean()), _LEAST_SPREAD)


def _trimmed_confidence(rule: RidgeRule, clips: Sequence[Array]) -> float:
    trimmed = [clip[: len(clip) - int(len(clip) * _TRIMMED_SHARE)] for clip in clips]
    scores = rule.encoder.compare(trimmed, rule.references) @ rule.weights
    return float(np.median(scores.max(axis=1)))
