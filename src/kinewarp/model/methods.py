"""The methods by name."""

from typing import Any

from kinewarp.core.errors import KinewarpError, some_of
from kinewarp.learn.recogniser import Method
from kinewarp.learn.ridge_rtw import RidgeRTW
from kinewarp.papers.neighbour_methods import DTW, GDA, Centres
from kinewarp.papers.subspace_method import RTW

METHODS: dict[str, Method] = {
    "default": RidgeRTW(),
    "rtw": RTW(),
    "rtw-cv": RTW(cross_validate=True),
    "hankel": RTW(hankel=True),
    "rtw-gda": GDA(),
    "hankel-gda": GDA(hankel=True),
    "dtw": DTW(),
    "jardim": Centres(cutting="jardim"),
    "jardim-dtw": DTW(cutting="jardim"),
}


def method_named(name: str, options: dict[str, Any]) -> Method:
    """The method of that name, with some options changed."""
    if name not in METHODS:
        raise KinewarpError(f"There is no method {name!r}. Choose from {some_of(METHODS, 20)}.")
    return METHODS[name].with_options(options)


def name_of(method: Method) -> str:
    """A name that gives this method back, when given all its options."""
    return next(name for name, usual in METHODS.items() if type(usual) is type(method))
