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

    Examples
    --------
    Predicting too high costs three times as much as predicting too low:

    >>> import numpy as np
    >>> from geoposs.possibility import ErrorFunction, loss
    >>> cautious = ErrorFunction(
    ...     lambda gap: np.where(gap > 0, 3, 1) * gap**2,
    ...     lambda gap: np.where(gap > 0, 6, 2) * gap,
    ...     curvature=6,
    ... )
    >>> loss([1, 3], [0, 1, 0], error=cautious).tolist()
    [1.0, 3.0]
    """

    value: Callable[[np.ndarray], np.ndarray]
    slope: Callable[[np.ndarray], np.ndarray]
    curvature: float = 2.0

    def __post_init__(self) -> None:
        if not self.curvature > 0:
            raise InputError(f"curvature must be positive, got {self.curvature}.")


def huber(delta: float = 2.0) -> ErrorFunction:
    """Squared error within `delta` of the label, and linear beyond, so that outliers weigh less.

    Examples
    --------
    >>> from geoposs.possibility import huber, loss
    >>> loss([2, 4], [1, 0, 0, 0], error=huber(1)).tolist()
    [1.0, 5.0]
    """
    if not delta > 0:
        raise InputError(f"delta must be positive, got {delta}.")
    return ErrorFunction(partial(_huber, delta=delta), partial(_huber_slope, delta=delta))


def _huber(gap: np.ndarray, delta: float) -> np.ndarray:
    inner = np.minimum(np.abs(gap), delta)
    return inner * (2 * np.abs(gap) - inner)


def _huber_slope(gap: np.ndarray, delta: float) -> np.ndarray:
    return 2 * np.clip(gap, -delta, delta)


SQUARED = ErrorFunction(np.square, partial(np.multiply, 2))


def as_error_function(error: str | ErrorFunction, width: float = 1.0) -> ErrorFunction:
    """The error of that name, for labels on a scale where one class is `width` wide."""
    if isinstance(error, ErrorFunction):
        return error
    built_in = {
        "squared": SQUARED,
        "absolute": ErrorFunction(np.abs, np.sign, 0.5 / width),
        "huber": huber(2 * width),
    }
    if not isinstance(error, str) or error not in built_in:
        raise InputError(
            f"error must be one of {list(built_in)} or an ErrorFunction, got {error!r}."
        )
    return built_in[error]


def huber_delta(error: ErrorFunction) -> float | None:
    """The `delta` of an error that `huber` made; None for any other."""
    if isinstance(error.value, partial) and error.value.func is _huber:
        return float(error.value.keywords["delta"])
    return None
