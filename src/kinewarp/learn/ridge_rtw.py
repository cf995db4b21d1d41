"""The default method: kernel ridge regression on exact RTW subspaces and clip statistics."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kinewarp.core.typing import Array
from kinewarp.learn.embeddings import SubspaceSettings
from kinewarp.learn.encoder import FIT_CLIPS, Encoder
from kinewarp.learn.recogniser import Batch, Method
from kinewarp.learn.references import merged_references, reference_counts
from kinewarp.learn.rejection import (
    BEYOND_ONE,
    class_spreads,
    least_amplitudes,
    rejection_threshold,
)
from kinewarp.learn.ridge import KERNEL_PENALTY, fit_kernel_ridge

PATH = SubspaceSettings(
    views={"pose": 0.2, "shape": 1, "direction": 1, "course": 1},
    frequencies=64,
    bandwidth=0.95,
    blocks=6,
    rank=8,
    slack=3,
    mixes=4,
    components=40,
)
"""Where a movement goes, in order and at any pace."""
TIMING = SubspaceSettings(
    views={"velocity": 1, "balance": 0.4, "pose": 0.1},
    frequencies=32,
    bandwidth=0.9,
    blocks=8,
    rank=6,
    slack=2,
    mixes=4,
    components=20,
    share=0.6,
    sustained_gain=0.3,
)
"""How it speeds up and slows down. The pose takes over where the examples are postures."""
ENERGY = SubspaceSettings(
    views={"energy": 1, "balance": 1},
    frequencies=32,
    bandwidth=0.5,
    blocks=4,
    rank=1,
    mixes=1,
    centring=0.57,
    share=0.15,
    sustained_gain=6,
)
"""Which channels move fast. With one dimension, it is nearly a mean over the frames."""
SUBSPACES = PATH, TIMING, ENERGY

_HALF_SCORE_EXAMPLES = 4  # with n examples, a new clip scores about n / (n + 4) of the most
_COPY_SCORE = 0.97  # an example that is left out scores this only through a copy of itself
_LEAST_THRESHOLD = 0.005  # a clip that is like nothing is always unknown
_CUT_SHARE = 0.15  # of a lone example's end is cut off, to make a copy that differs a little
_LONE_THRESHOLD = 0.175  # of that copy's score: nine in ten new clips of the class reach this
_CHANCE = 0.04  # of the same: what any clip scores by chance, shared out among the classes


@dataclass(frozen=True)
class RidgeRule:
    """Scores a clip by its similarities to a bounded number of references.

    A *score* is the regression's value: about 1 for an example of the class, and 0 for a clip
    like no example. The *decisions* are the scores, balanced for the classes' sizes and shifted
    to sum to 1. A *confidence* is the score, less where the clip is far from the class for the
    class's spread, or hardly moves.
    """

    encoder: Encoder
    references: tuple[Array, ...]
    """For each of the encoder's embeddings, the references in order of class."""
    starts: Array
    """Where each class's references begin."""
    spreads: Array
    """The mean distance of a class's references from their nearest; 0 where it has just one."""
    amplitudes: Array
    """How far a clip must move to be fully believed of each class; 0 for a posture."""
    weights: Array
    """``(references, classes)`` coefficients."""
    balance: Array
    """A factor on each class's score, which makes up for having fewer examples than the others."""
    threshold: float
    """The confidence that about nine in ten new clips of taught classes reach."""

    def __call__(self, batch: Batch) -> tuple[Array, Array]:
        """``(clips, classes)`` decisions and confidences."""
        clips = self.encoder.channels.at_own_rate(batch.clips, batch.rates)
        similarities, amplitudes = self.encoder.compare(clips, self.references)
        scores = similarities @ self.weights
        decisions = scores * self.balance
        decisions += (1 - decisions.sum(axis=1, keepdims=True)) / len(self.balance)
        distances = BEYOND_ONE - np.maximum.reduceat(similarities, self.starts, axis=1)
        scores *= np.where(self.spreads, np.sqrt(self.spreads / distances), 1)
        scores *= np.square(np.minimum((amplitudes[:, None] + 1e-9) / (self.amplitudes + 1e-9), 1))
        return decisions, np.minimum(np.maximum(scores, 0), 1)


@dataclass(frozen=True)
class RidgeRTW(Method):
    """The default method. It has no options."""

    labels_frames: ClassVar[bool] = True

    def fit(self, batch: Batch, classes: Array, seed: int) -> RidgeRule:
        """Fit the encoder, choose references, regress on them, and calibrate ``unknown``."""
        generator, sizes = np.random.default_rng(seed), np.bincount(classes)
        counts = reference_counts(sizes)
        are_few = counts.sum() == len(classes)
        order = classes.argsort(kind="stable") if are_few else generator.permutation(len(classes))
        clips, classes = [batch.clips[place] for place in order], classes[order]
        sample = slice(None if are_few else FIT_CLIPS)
        rate = float(np.median(batch.rates))
        encoder, references = Encoder.fit(
            clips[sample], batch.layout, SUBSPACES, generator, classes[sample], rate
        )
        if not are_few:
            references = merged_references(encoder, clips, classes, counts)
        gram = encoder.kernel(references, references)
        similarities, amplitudes = (
            (gram, encoder.amplitudes(clips)) if are_few else encoder.compare(clips, references)
        )

        targets = classes[:, None] == np.arange(len(sizes))
        weights, left_out = fit_kernel_ridge(similarities, gram, targets, KERNEL_PENALTY)
        balance = (1 + _HALF_SCORE_EXAMPLES / sizes).astype(np.float32)

        starts = np.cumsum(counts) - counts
        blocks = [gram[a : a + n, a : a + n] for a, n in zip(starts, counts, strict=True)]
        # Leaving one out says nothing of an example that is alone in its class, or has a copy.
        is_telling = (sizes[classes[: len(left_out)]] > 1) & (left_out.max(axis=1) < _COPY_SCORE)
        if is_telling.mean() > 0.5 or not are_few:
            left_out = left_out[is_telling] if is_telling.any() else left_out
            is_performer = bool(batch.layout.joints or encoder.channels.inertial.size)
            threshold = rejection_threshold(left_out, blocks, are_few, is_performer)
        else:
            scores = encoder.compare(_cut_short(clips[:FIT_CLIPS]), references)[0] @ weights
            share = _LONE_THRESHOLD + _CHANCE / len(sizes)
            threshold = share * float(np.median(scores.max(axis=1)))
        return RidgeRule(
            encoder,
            tuple(references),
            starts,
            class_spreads(blocks),
            least_amplitudes(amplitudes, classes),
            weights,
            balance / balance.mean(),
            max(threshold, _LEAST_THRESHOLD),
        )


def _cut_short(clips: Sequence[Array]) -> list[Array]:
    return [clip[: len(clip) - int(len(clip) * _CUT_SHARE)] for clip in clips]
