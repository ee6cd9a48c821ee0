"""Families of candidate distributions. A family is a table: a row of class masses per candidate."""

from itertools import combinations_with_replacement, pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from geoposs.errors import LimitError
from geoposs.possibility.samples import check_classes

# The decile family grows with the cube of the number of classes: 171,700 candidates at 100.
MAX_DECILE_CLASSES = 100


def decile_family(classes: int = 20) -> np.ndarray:
    """One candidate per triple of deciles d1 <= d5 <= d9, flat between them.

    >>> decile_family().shape
    (1540, 20)
    """
    check_classes(classes)
    if classes > MAX_DECILE_CLASSES:
        raise LimitError(
            f"The decile family is limited to {MAX_DECILE_CLASSES} classes, got {classes}. "
            "Use fewer classes, the normal family or the sign test."
        )
    labels = np.arange(1, classes + 1)
    deciles = np.array(list(combinations_with_replacement(labels, 3)))
    cuts = [0, *deciles.T[..., None], classes]
    masses = np.zeros((len(deciles), classes))
    for share, (start, end) in zip((0.1, 0.4, 0.4, 0.1), pairwise(cuts), strict=True):
        # An empty stretch leaves its mass on its upper end.
        stretch = (labels > np.minimum(start, end - 1)) & (labels <= end)
        masses += share * stretch / stretch.sum(axis=1, keepdims=True)
    return masses


def normal_family(classes: int = 20, *, spreads: ArrayLike = (0.4, 0.6, 0.8, 1.1)) -> np.ndarray:
    """Normal distributions on the scale where the classes cut a standard normal evenly.

    Where prices are log-normal, these are the log-normal streets. A spread of 1 is as wide as
    the whole market. Four centres fall in each class.
    """
    check_classes(classes)
    centres = ndtri((np.arange(4 * classes) + 0.5) / (4 * classes))
    edges = ndtri(np.linspace(0, 1, classes + 1))
    widths = np.atleast_1d(np.asarray(spreads, dtype=float))
    below = ndtr((edges - centres[:, None, None]) / widths[:, None])
    return np.diff(below).reshape(-1, classes)


def normal_scores(classes: int) -> np.ndarray:
    """The mean of a standard normal within each of its equally likely classes."""
    density = np.exp(-(ndtri(np.linspace(0, 1, classes + 1)) ** 2) / 2) / np.sqrt(2 * np.pi)
    return -np.diff(density) * classes
