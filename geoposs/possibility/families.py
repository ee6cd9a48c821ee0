"""Families of candidate distributions. A family is a table: a row of class masses per candidate."""

from itertools import combinations_with_replacement, pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from geoposs.errors import InputError, LimitError
from geoposs.possibility.samples import check_classes

# Triples of deciles grow with the cube of the number of classes: there are 171,700 at 100.
MAX_DECILE_CLASSES = 100
_HUMP_CENTRES, _HUMP_SPREADS = 20, (0.15, 0.3, 0.6)
_HUMP_SHARES = (0.1, 0.2, 0.35, 0.65, 0.8, 0.9)


def decile_triples(classes: int) -> np.ndarray:
    """Every (d1, d5, d9) with d1 <= d5 <= d9, in ascending order."""
    _check_few(classes, "Triples of deciles are")
    return np.array(list(combinations_with_replacement(np.arange(1, classes + 1), 3)))


def decile_family(classes: int = 20) -> np.ndarray:
    """One candidate per triple of deciles d1 <= d5 <= d9, flat between them.

    Each row holds the masses of one candidate, over so many `classes`.

    Examples
    --------
    >>> from geoposs.possibility import decile_family
    >>> decile_family().shape
    (1540, 20)
    """
    deciles = decile_triples(classes)
    labels = np.arange(1, classes + 1)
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

    There is a candidate for each centre and each of the `spreads`.

    Examples
    --------
    >>> from geoposs.possibility import normal_family
    >>> normal_family(3, spreads=0.5)[6].round(2).tolist()
    [0.14, 0.6, 0.26]
    """
    check_classes(classes)
    return _bells(classes, 4 * classes, spreads).reshape(-1, classes)


def two_humped_family(classes: int = 20) -> np.ndarray:
    """Single bells of the normal family, and mixtures of two that are equally wide.

    In the gap between two humps, the median leaps with the slightest change in their shares. So
    besides a few fixed shares, each pair comes in the share that puts the median in each class.
    """
    _check_few(classes, "The two-humped family is")
    bells = _bells(classes, _HUMP_CENTRES, _HUMP_SPREADS)
    low, high = (bells[ends].reshape(-1, classes) for ends in np.triu_indices(_HUMP_CENTRES, 1))
    below_low, below_high = (hump.cumsum(axis=1) - hump / 2 for hump in (low, high))
    pair, median = np.nonzero((below_high < 0.5) & (below_low > 0.5))
    share = (0.5 - below_high[pair, median]) / (below_low - below_high)[pair, median]
    by_median = high[pair] + share[:, None] * (low - high)[pair]
    by_share = [high + share * (low - high) for share in _HUMP_SHARES]
    return np.vstack([normal_family(classes, spreads=(*_HUMP_SPREADS, 1)), by_median, *by_share])


def normal_scores(classes: int) -> np.ndarray:
    """The mean of a standard normal within each of its equally likely classes."""
    density = np.exp(-(ndtri(np.linspace(0, 1, classes + 1)) ** 2) / 2) / np.sqrt(2 * np.pi)
    return -np.diff(density) * classes


def _bells(classes: int, count: int, spreads: ArrayLike) -> np.ndarray:
    """Masses by centre, spread and class, for `count` centres that are evenly spaced in rank."""
    widths = np.asarray(spreads, dtype=float).ravel()
    if not (widths.size and np.isfinite(widths).all() and (widths > 0).all()):
        raise InputError(f"spreads must be one or more numbers above 0, got {spreads!r}.")
    centres = ndtri((np.arange(count) + 0.5) / count)
    edges = ndtri(np.linspace(0, 1, classes + 1))
    return np.diff(ndtr((edges - centres[:, None, None]) / widths[:, None]))


def _check_few(classes: int, subject: str) -> None:
    check_classes(classes)
    if classes > MAX_DECILE_CLASSES:
        raise LimitError(
            f"{subject} limited to {MAX_DECILE_CLASSES} classes, got {classes}. "
            "Use fewer classes, or estimate with the normal family or the sign test."
        )
