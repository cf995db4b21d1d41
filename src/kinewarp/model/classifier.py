"""The scikit-learn estimators' base class, and the default method's estimator."""

from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from pandas import isna
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from kinewarp.core.errors import KinewarpError
from kinewarp.core.recording import as_recordings
from kinewarp.core.typing import Array
from kinewarp.learn.recogniser import Method, Recogniser
from kinewarp.learn.ridge_rtw import RidgeRTW

_SHARPNESS = 8  # the inverse temperature of the softmax, for decisions that sum to 1


Seed: TypeAlias = int | np.random.RandomState | None


class RecognisingEstimator(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass names its method, whose options are the estimator's parameters."""

    _method: ClassVar[type[Method]]

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from clips ``X`` and a label for each in ``y``. One example a class is enough."""
        self.classes_, classes = _numbered(y)
        options = self.get_params()
        seed = options.pop("random_state", 0)
        if not isinstance(seed, int):
            seed = check_random_state(seed).randint(2**31 - 1)
        self.recogniser_ = Recogniser.fit(
            _clips(X), classes, self._method().with_options(options), seed
        )
        self.method_ = self.recogniser_.method
        return self

    def predict(self, X: Any) -> Array:
        """The class of each clip. It always names one."""
        best = self._scored(X)[0].argmax(axis=1)
        return self.classes_[best]

    def decision_function(self, X: Any) -> Array:
        """``(clips, classes)`` scores; for two classes, the second's lead over the first."""
        decisions = self._scored(X)[0]
        return decisions[:, 1] - decisions[:, 0] if len(self.classes_) == 2 else decisions

    def confidence(self, X: Any) -> Array:
        """``(clips, classes)`` from 0 to 1; all are low for a clip unlike any example."""
        return self._scored(X)[1]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of clips named rightly, for labels of any type."""
        right = [answer == label for answer, label in zip(self.predict(X), _labels(y), strict=True)]
        return float(np.average(right, weights=sample_weight))

    def _scored(self, X: Any) -> tuple[Array, Array]:
        if not hasattr(self, "recogniser_"):  # the check alone costs a tenth of a clip's time
            check_is_fitted(self)
        return self.recogniser_(_clips(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags


class MotionClassifier(RecognisingEstimator):
    """Recognises motions from one or more examples of each, by exact Randomized Time Warping.

    ``X`` is a sequence of clips of any lengths from two frames: Recordings, or arrays of
    ``(frames, channels)``. A row of a 2-D array is a clip with one channel. Skeletons need
    channel names, and so Recordings, to be freed from place, size and facing.

    Args:
        random_state: Seeds the random features.

    >>> time = np.linspace(0, 1, 40)
    >>> classifier = MotionClassifier().fit([time, 1 - time], ["rise", "fall"])
    >>> classifier.predict([time[::3] ** 2]).tolist()
    ['rise']
    """

    _method = RidgeRTW

    def __init__(self, *, random_state: Seed = 0) -> None:
        self.random_state = random_state

    def predict_proba(self, X: Any) -> Array:
        """A softmax of the decisions. It ranks well but is not calibrated."""
        return softmax(_SHARPNESS * self._scored(X)[0].astype(np.float64), axis=1)


def _clips(X: Any) -> Any:
    return as_recordings(list(np.asarray(X)) if getattr(X, "ndim", 0) == 2 else X)


def _labels(y: Any) -> list[Any]:
    return list(np.ravel(y) if hasattr(y, "ndim") else y)


def _numbered(y: Any) -> tuple[Array, Array]:
    """The distinct labels, sorted where they can be, and each label's place among them."""
    labels = _labels(y)
    if any(isinstance(label, list) or isna(label) is True for label in labels):
        raise KinewarpError("A label is missing or is a list. Give each clip one label.")
    distinct = list(dict.fromkeys(labels))
    if all(isinstance(label, str) for label in distinct) or all(
        isinstance(label, int | float | np.number | np.bool_) for label in distinct
    ):
        classes, places = np.unique(labels, return_inverse=True)
        return classes, places
    place_of = {label: place for place, label in enumerate(distinct)}
    return np.fromiter(distinct, object), np.array([place_of[label] for label in labels])
