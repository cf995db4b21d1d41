"""The RTW paper's methods as scikit-learn estimators.

They take what ``MotionClassifier`` takes. A skeleton with named channels is body-normalised;
everything else is used as it is.
"""

from dataclasses import KW_ONLY, dataclass

from kinewarp.model.classifier import RecognisingEstimator, Seed
from kinewarp.papers.neighbour_methods import DTW, GDA
from kinewarp.papers.subspace_method import RTW


@dataclass(eq=False, repr=False)
class RTWClassifier(RecognisingEstimator):
    """Randomized Time Warping with one Hypo subspace a class (equations 3 to 5, and 8).

    Its decisions are the similarities of equation 5. After ``fit``, ``method_`` has the options
    in use.

    Args:
        blocks: n, the frames in a TE feature. A shorter clip is interpolated to 2n frames,
            or to n for Hankel.
        samples: R, the TE features drawn from a clip. None takes all of them: R → ∞, exactly.
        hankel: Take the runs of n consecutive frames instead (section 3.3).
        input_dimension: M. By default 5.
        reference_dimension: N. By default 40, or a quarter of the space if that is less.
        energy: Keep the dimensions that hold this share of the eigenvalues' sum. Dimensions that
            are given as well are upper bounds.
        angles: Average only the smallest few canonical angles.
        cross_validate: Choose n, M and N by three-fold cross-validation on the training clips.

    >>> rise = [[value] for value in range(1, 21)]
    >>> classifier = RTWClassifier(blocks=5, energy=0.99).fit([rise, rise[::-1]], ["up", "down"])
    >>> classifier.predict([rise[::2]]).tolist()
    ['up']
    """

    _method = RTW

    blocks: int = RTW.blocks
    samples: int | None = RTW.samples
    _: KW_ONLY
    hankel: bool = False
    input_dimension: int | None = None
    reference_dimension: int | None = None
    energy: float | None = None
    angles: int | None = None
    cross_validate: bool = False
    random_state: Seed = 0


@dataclass(eq=False, repr=False)
class GDAClassifier(RecognisingEstimator):
    """Grassmann discriminant analysis of Hypo subspaces, then k-NN (equations 9 and 10).

    Args:
        blocks, samples, hankel, energy: As for ``RTWClassifier``.
        dimension: Of every subspace. By default the least of 30, a quarter of the space and a third
            of the examples' median length.
        subspaces: How many to draw from each example. Hankel and exact RTW give only one.
        neighbours: k.
        regularisation: Added to the within-class scatter, as a share of the mean total scatter.
    """

    _method = GDA

    blocks: int = GDA.blocks
    samples: int | None = GDA.samples
    _: KW_ONLY
    hankel: bool = False
    dimension: int | None = None
    energy: float | None = None
    subspaces: int = GDA.subspaces
    neighbours: int = GDA.neighbours
    regularisation: float = GDA.regularisation
    random_state: Seed = 0


@dataclass(eq=False, repr=False)
class DTWClassifier(RecognisingEstimator):
    """k-NN under dynamic time warping, by dtaidistance.

    Args:
        neighbours: k.
        window: The Sakoe–Chiba band in frames. By default there is none.
    """

    _method = DTW

    neighbours: int = DTW.neighbours
    _: KW_ONLY
    window: int | None = None
