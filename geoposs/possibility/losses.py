"""The possibilistic loss and its gradient.

At each level alpha, a prediction pays for the nearest label whose degree reaches alpha. Going
through the labels from nearest to furthest, each one therefore serves the levels by which it
raises the running maximum, and the loss is a mean of errors with those rises as weights.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from geoposs.errors import InputError
from geoposs.possibility.error_functions import ErrorFunction, as_error_function
from geoposs.possibility.measures import as_distributions
from geoposs.possibility.samples import check_classes

_CHUNK_ROWS = 4096


def loss(
    prediction: ArrayLike, pi: ArrayLike, *, error: str | ErrorFunction = "squared"
) -> np.ndarray:
    """The loss of each prediction against its distribution.

    `error` is ``"squared"``, ``"absolute"``, ``"huber"`` or an `ErrorFunction`.

    `pi` has a row of degrees for each `prediction`.

    Examples
    --------
    >>> from geoposs.possibility import loss
    >>> loss([3, 3], [[1, 0, 0], [1, 0, 0.5]]).tolist()
    [4.0, 2.0]
    """
    function = as_error_function(error)
    return weighted_mean(function.value, function, *_paired(prediction, pi))


def gradient(
    prediction: ArrayLike, pi: ArrayLike, *, error: str | ErrorFunction = "squared"
) -> np.ndarray:
    """The derivative of `loss` with respect to each prediction.

    `prediction`, `pi` and `error` are as in `loss`.

    Examples
    --------
    >>> from geoposs.possibility import gradient
    >>> gradient([3, 3], [[1, 0, 0], [1, 0, 0.5]]).tolist()
    [4.0, 2.0]
    """
    function = as_error_function(error)
    return weighted_mean(function.slope, function, *_paired(prediction, pi))


def pseudo_targets(pi: ArrayLike) -> np.ndarray:
    """The exact gradient table for squared error: the gradient at p is ``2 * (p - target)``.

    The order of the labels by distance changes only at multiples of one half, so k classes give
    2k - 2 cells with one target each: below 1.5, from 1.5 to 2, and so on.

    `pi` has a degree for each class, and may have a row for each of several distributions.

    Examples
    --------
    >>> from geoposs.possibility import pseudo_targets
    >>> pseudo_targets([1, 0, 0.5]).tolist()
    [1.0, 1.0, 2.0, 2.0]
    """
    degrees = as_distributions(pi)
    targets = squared_error_table(np.atleast_2d(degrees), np.float64)[..., 0].copy()
    return targets[0] if degrees.ndim == 1 else targets


def squared_error_table(pi: np.ndarray, dtype: type) -> np.ndarray:
    """Per row and cell, the pair (target, floor) with ``loss = (p - target)**2 + floor``."""
    rows, classes = pi.shape
    check_classes(classes)
    labels = np.arange(1.0, classes + 1)
    centres = 1.25 + np.arange(2 * classes - 2) / 2
    orders = np.argsort(np.abs(centres[:, None] - labels), axis=1).T
    # Side by side, a row's look-ups share a cache line, which is most of their cost.
    table: np.ndarray = np.empty((rows, len(centres), 2), dtype)
    for start in range(0, rows, _CHUNK_ROWS // 4):
        chunk = slice(start, start + _CHUNK_ROWS // 4)
        by_class = np.ascontiguousarray(pi[chunk].T)
        level, mean, square = np.zeros((3, len(centres), by_class.shape[1]))
        for nth_nearest in orders:
            rise = np.maximum(by_class[nth_nearest] - level, 0)
            level += rise
            mean += rise * labels[nth_nearest, None]
            square += rise * labels[nth_nearest, None] ** 2
        table[chunk, :, 0], table[chunk, :, 1] = mean.T, (square - mean**2).T
    return table


def cell_of(prediction: np.ndarray, classes: int) -> np.ndarray:
    """The column of the table that holds each prediction."""
    return np.clip(2 * prediction - 2, 0, 2 * classes - 3).astype(np.int16)


def weighted_mean(
    term: Callable[[np.ndarray], np.ndarray],
    error: ErrorFunction,
    prediction: np.ndarray,
    pi: np.ndarray,
) -> np.ndarray:
    """Average ``term(prediction - label)`` with the weights that the loss gives the labels."""
    points, degrees = prediction.ravel(), pi.reshape(-1, pi.shape[-1])
    labels = np.arange(1, pi.shape[-1] + 1)
    means = np.empty(len(points))
    for start in range(0, len(points), _CHUNK_ROWS):
        chunk = slice(start, start + _CHUNK_ROWS)
        gaps = points[chunk, None] - labels
        order = np.argsort(error.value(gaps), axis=1)
        levels = np.maximum.accumulate(np.take_along_axis(degrees[chunk], order, 1), axis=1)
        terms = np.take_along_axis(term(gaps), order, 1)
        means[chunk] = (np.diff(levels, prepend=0) * terms).sum(axis=1)
    return means.reshape(prediction.shape)


def _paired(prediction: ArrayLike, pi: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    points, degrees = np.asarray(prediction, dtype=float), as_distributions(pi)
    try:
        shape = np.broadcast_shapes(points.shape, degrees.shape[:-1])
    except ValueError:
        raise InputError(
            f"Got {points.size} predictions for {len(degrees)} distributions; give one for each."
        ) from None
    return np.broadcast_to(points, shape), np.broadcast_to(degrees, (*shape, degrees.shape[-1]))
