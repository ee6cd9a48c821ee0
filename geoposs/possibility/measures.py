"""Possibility and necessity of a set of classes, and alpha-cuts."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from geoposs.errors import InputError
from geoposs.possibility.samples import check_classes

# Distributions survive a round trip through float32 or a rounded text file.
_TOLERANCE = 1e-6


def is_distribution(degrees: np.ndarray) -> np.ndarray:
    return (degrees.min(axis=-1) >= 0) & (np.abs(degrees.max(axis=-1) - 1) <= _TOLERANCE)


def as_distributions(pi: ArrayLike) -> np.ndarray:
    """Check that `pi` is one normalised distribution, or a table of them."""
    degrees = np.asarray(pi, dtype=float)
    if degrees.ndim not in (1, 2) or degrees.shape[-1] < 2:
        raise InputError(
            f"Expected one column of possibility degrees per class, got shape {degrees.shape}."
        )
    valid = is_distribution(degrees)
    if not valid.all():
        rows = np.flatnonzero(~valid)
        raise InputError(
            f"{len(rows)} row(s) are no possibility distribution, such as row {rows[0]}. Degrees "
            "lie in [0, 1] and the largest is 1: divide each row by its maximum, and write a "
            "label that is wholly unknown as all ones."
        )
    return degrees


def possibility(pi: ArrayLike, classes: Iterable[int]) -> np.ndarray:
    """How far the label may be among `classes`: their largest degree.

    `pi` has a degree for each class, and may have a row for each of several distributions.

    Examples
    --------
    >>> from geoposs.possibility import possibility
    >>> float(possibility([0.2, 1.0, 0.5], {1, 3}))
    0.5
    """
    degrees = as_distributions(pi)
    return degrees.max(axis=-1, where=_members(classes, degrees.shape[-1]), initial=0.0)


def necessity(pi: ArrayLike, classes: Iterable[int]) -> np.ndarray:
    """How far the label must be among `classes`: one less the possibility of all others.

    `pi` has a degree for each class, and may have a row for each of several distributions.

    Examples
    --------
    >>> from geoposs.possibility import necessity
    >>> float(necessity([0.2, 1.0, 0.5], {2, 3}))
    0.8
    """
    degrees = as_distributions(pi)
    others = ~_members(classes, degrees.shape[-1])
    return 1 - degrees.max(axis=-1, where=others, initial=0.0)


def alpha_cut(pi: ArrayLike, alpha: float) -> np.ndarray:
    """Mark the classes whose degree is at least `alpha`. A cut may have gaps.

    `pi` has a degree for each class, and may have a row for each of several distributions.

    Examples
    --------
    >>> from geoposs.possibility import alpha_cut
    >>> alpha_cut([0.2, 1.0, 0.5], 0.5).tolist()
    [False, True, True]
    """
    if not 0 <= alpha <= 1:
        raise InputError(f"alpha must lie between 0 and 1, got {alpha}.")
    return as_distributions(pi) >= alpha


def from_intervals(lower: ArrayLike, upper: ArrayLike, *, classes: int = 20) -> np.ndarray:
    """Turn "between these two classes, inclusive" into distributions. A missing end is open.

    `lower` and `upper` have an end for each distribution, from 1 to the number of `classes`.

    Examples
    --------
    >>> from geoposs.possibility import from_intervals
    >>> from_intervals([2, 3], [2, float("nan")], classes=4).tolist()
    [[0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 1.0]]
    """
    check_classes(classes)
    low, high = (np.asarray(end, dtype=float)[..., None] for end in (lower, upper))
    labels = np.arange(1, classes + 1)
    inside = ~(labels < low) & ~(labels > high)
    if (empty := np.flatnonzero(~inside.any(axis=-1))).size:
        raise InputError(
            f"{empty.size} interval(s) hold none of the classes 1 to {classes}, such as the one "
            f"in row {empty[0]}. Give the ends as class numbers, the lower one first."
        )
    return inside.astype(float)


def _members(classes: Iterable[int], size: int) -> np.ndarray:
    if not isinstance(classes, Iterable):
        raise InputError(f"Give the classes as a set or a list, such as {{{classes}}}.")
    known, members = set(range(1, size + 1)), np.zeros(size, bool)
    for label in classes:  # one by one, so that an endless range is refused at once
        if label not in known:
            raise InputError(f"Classes run from 1 to {size}, got {label}.")
        members[int(label) - 1] = True
    return members
