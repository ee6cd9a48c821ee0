"""The errors e(prediction, label) that the possibilistic loss can be built on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from geoposs.errors import InputError


@dataclass(frozen=True)
class ErrorFunction:
    """An error, as a function of ``prediction - label``, with what boosting needs to follow it.

    `slope` is the derivative of `value`. `curvature` stands in for the second derivative: a
    step is the slope divided by it, so it must be positive even where the true one is zero.
    """

    value: Callable[[np.ndarray], np.ndarray]
    slope: Callable[[np.ndarray], np.ndarray]
    curvature: float = 2.0

    def __post_init__(self) -> None:
        if not self.curvature > 0:
            raise InputError(f"curvature must be positive, got {self.curvature}.")


def huber(delta: float = 2.0) -> ErrorFunction:
    """Squared error within `delta` classes of the label, and linear beyond."""
    if not delta > 0:
        raise InputError(f"delta must be positive, got {delta}.")
    return ErrorFunction(partial(_huber, delta=delta), partial(_huber_slope, delta=delta))


def _huber(gap: np.ndarray, delta: float) -> np.ndarray:
    inner = np.minimum(np.abs(gap), delta)
    return inner * (2 * np.abs(gap) - inner)


def _huber_slope(gap: np.ndarray, delta: float) -> np.ndarray:
    return 2 * np.clip(gap, -delta, delta)


SQUARED = ErrorFunction(np.square, partial(np.multiply, 2))
_BUILT_IN = {"squared": SQUARED, "absolute": ErrorFunction(np.abs, np.sign, 0.5), "huber": huber()}


def as_error_function(error: str | ErrorFunction) -> ErrorFunction:
    if isinstance(error, ErrorFunction):
        return error
    if error not in _BUILT_IN:
        raise InputError(
            f"error must be one of {list(_BUILT_IN)} or an ErrorFunction, got {error!r}."
        )
    return _BUILT_IN[error]
