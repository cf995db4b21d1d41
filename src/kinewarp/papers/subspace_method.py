"""The paper's classifier: a Hypo subspace for each class, and the most similar wins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kinewarp.core.errors import warn
from kinewarp.core.typing import Array
from kinewarp.learn.recogniser import Batch, Method, Rule
from kinewarp.papers.sampling import Sampling, stacked
from kinewarp.rtw.similarity import dimensions_of, mean_squared_cosines, nested_similarities

# What cross-validation tries: values of n, and the largest dimensions M and N.
_BLOCK_CHOICES = (3, 5, 10, 15, 20)
_MOST_INPUT, _MOST_REFERENCE = 10, 60
_FOLDS = 3  # few, since a class often has only a few examples


@dataclass(frozen=True)
class RTW(Method):
    """Sections 3 and 4 of the paper. ``RTWClassifier`` describes the options."""

    blocks: int = 15
    samples: int | None = 100
    hankel: bool = False
    input_dimension: int | None = None
    reference_dimension: int | None = None
    energy: float | None = None
    angles: int | None = None
    cross_validate: bool = False

    def __post_init__(self) -> None:
        self.require_counts(
            "blocks", optional=("samples", "input_dimension", "reference_dimension", "angles")
        )
        self.require_share("energy")

    def sampling(self, seed: int) -> Sampling:
        """How its TE features are drawn."""
        return Sampling(self.blocks, self.samples, self.hankel, seed)

    def dimensions(self, width: int) -> tuple[int | None, int | None]:
        """The input and reference dimensions, for frames of ``width`` values."""
        if self.energy is not None:
            return self.input_dimension, self.reference_dimension
        reference = self.reference_dimension or usual_dimension(40, self.blocks * width)
        return self.input_dimension or min(5, reference), reference

    def references(self, clips: Sequence[Array], classes: Array, seed: int) -> Array:
        """A Hypo subspace for each class, from all its examples' features."""
        dimension = self.dimensions(clips[0].shape[1])[1]
        members = (
            [clips[i] for i in np.flatnonzero(classes == c).tolist()] for c in np.unique(classes)
        )
        return stacked(
            [self.sampling(seed).pooled(some, dimension, self.energy) for some in members]
        )

    def inputs(self, clips: Sequence[Array], seed: int) -> Array:
        """A Hypo subspace for each clip."""
        return self.sampling(seed).each(clips, self.dimensions(clips[0].shape[1])[0], self.energy)

    def fit(self, batch: Batch, classes: Array, seed: int) -> Rule:
        """Make the reference subspaces."""
        vertical = batch.vertical()
        references = self.references(batch.frames(vertical), classes, seed)
        warn_if_full(references)
        return SubspaceRule(self, vertical, references, seed)

    def tuned(self, batch: Batch, classes: Array, seed: int) -> Self:
        """With ``cross_validate``, the n and dimensions that do best on held-out examples."""
        if not self.cross_validate:
            return self
        clips = batch.frames(batch.vertical())
        folds = np.full(len(clips), -1)  # a class's only example always trains
        for members in (np.flatnonzero(classes == c) for c in np.unique(classes)):
            folds[members] = np.arange(len(members)) % _FOLDS if len(members) > 1 else -1
        if folds.max() < 0:
            message = "Cross-validation needs two examples of a class; the usual options are used."
            warn(message)
            return replace(self, cross_validate=False)
        choices = [n for n in _BLOCK_CHOICES if n < np.median([len(clip) for clip in clips])] or [2]
        widest = replace(self, input_dimension=_MOST_INPUT, reference_dimension=_MOST_REFERENCE)
        widest = replace(widest, energy=None, angles=None, cross_validate=False)
        right = np.zeros((len(choices), _MOST_INPUT, _MOST_REFERENCE))
        for index, blocks in enumerate(choices):
            trial = replace(widest, blocks=blocks)
            inputs = trial.inputs(clips, seed)
            for held in (folds == fold for fold in range(folds.max() + 1)):
                references = trial.references(
                    [clips[i] for i in np.flatnonzero(~held)], classes[~held], seed
                )
                right[index] += right_by_dimension(
                    inputs[held], references, classes[held], right.shape[1:]
                )
        # A choice is judged with its neighbours, since the best single one is mostly luck.
        padded = np.pad(right, ((0, 0), (1, 1), (2, 2)), mode="edge")
        right = np.lib.stride_tricks.sliding_window_view(padded, (3, 5), (1, 2)).mean(axis=(3, 4))
        best, first, second = map(int, np.unravel_index(right.argmax(), right.shape))
        return replace(
            widest, blocks=choices[best], input_dimension=first + 1, reference_dimension=second + 1
        )


@dataclass(frozen=True)
class SubspaceRule:
    """Equation 8. The similarity is both the decision and the confidence."""

    method: RTW
    vertical: int | None
    references: Array
    seed: int

    def __call__(self, batch: Batch) -> tuple[Array, Array]:
        inputs = self.method.inputs(batch.frames(self.vertical), self.seed)
        similarity = mean_squared_cosines(inputs, self.references, self.method.angles).clip(0, 1)
        return similarity, similarity


def warn_if_full(references: Array) -> None:
    """Warn where subspaces span their whole space, and so cannot tell classes apart."""
    if (dimensions_of(references) == references.shape[2]).sum() > 1:
        warn(
            f"Some subspaces fill all {references.shape[2]} dimensions, and so are equally like "
            "everything. Lower the dimension or the energy, or take more blocks."
        )


def usual_dimension(papers: int, space: int) -> int:
    """The paper's dimension, unless it would fill over a quarter of the space."""
    return max(1, min(papers, space // 4))


def right_by_dimension(
    inputs: Array, references: Array, classes: Array, shape: tuple[int, ...]
) -> Array:
    """``[M - 1, N - 1]`` counts the inputs classified correctly with those dimensions."""
    right = np.zeros((inputs.shape[1], references.shape[1]))
    for start in range(0, len(inputs), 32):
        answers = nested_similarities(inputs[start : start + 32], references).argmax(axis=1)
        right += (answers == classes[start : start + 32, None, None]).sum(axis=0)
    missing = [(0, wanted - have) for wanted, have in zip(shape, right.shape, strict=True)]
    return np.pad(right, missing, mode="edge")
