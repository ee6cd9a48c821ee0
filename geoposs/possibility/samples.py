"""From observations to counts per class, which is all that estimation needs."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from geoposs.errors import InputError, LimitError

# Families and the table of the loss grow with the square of the number of classes.
MAX_CLASSES = 1_000


def check_classes(classes: int) -> None:
    """Refuse a number of classes that makes no sense, or that would exhaust time or memory."""
    if not isinstance(classes, Real) or classes < 1 or classes % 1:
        raise InputError(f"classes must be a positive whole number, got {classes!r}.")
    if classes > MAX_CLASSES:
        raise LimitError(
            f"The number of classes is limited to {MAX_CLASSES:,}, got {classes:,}. "
            "Use fewer: 20 suit most data."
        )


def as_counts(counts: ArrayLike) -> np.ndarray:
    """Check that `counts` is one sample's counts per class, or a table of them."""
    table = np.asarray(counts)
    if table.dtype.kind not in "iu":
        table = table.astype(float)
    if table.ndim not in (1, 2) or table.shape[-1] < 2:
        raise InputError(f"Expected one column of counts per class, got shape {table.shape}.")
    valid = table >= 0
    if table.dtype.kind == "f":
        valid &= np.isfinite(table) & (table == np.round(table))
    if not valid.all():
        row = np.flatnonzero(~valid.all(axis=-1))[0]
        raise InputError(
            f"Counts must be whole numbers from 0 up, and row {row} holds something else. "
            "Write 0 for a class with no observation."
        )
    return table


def rank_classes(values: ArrayLike, *, classes: int = 20) -> np.ndarray:
    """Cut values into equally filled classes 1..k by rank. Equal values share a class.

    Examples
    --------
    >>> from geoposs.possibility import rank_classes
    >>> rank_classes([10, 40, 20, 30], classes=2).tolist()
    [1, 2, 1, 2]
    """
    check_classes(classes)
    numbers = np.asarray(values, dtype=float)
    if np.isnan(numbers).any():
        raise InputError("Missing values cannot be ranked. Leave them out first.")
    _, position, ties = np.unique(numbers, return_inverse=True, return_counts=True)
    twice_the_middle_rank = 2 * np.cumsum(ties) - ties
    return (classes * twice_the_middle_rank // (2 * numbers.size) + 1)[position]


def count_classes(
    groups: ArrayLike, labels: ArrayLike, *, classes: int = 20, size: int = 0
) -> np.ndarray:
    """Count each group's observations per class.

    Groups are numbered from 0; `size` makes room for later groups that have no observation.

    `labels` has the class of each observation, from 1 to the number of `classes`.

    Examples
    --------
    >>> from geoposs.possibility import count_classes
    >>> count_classes([0, 0, 1], [1, 3, 3], classes=3).tolist()
    [[1, 0, 1], [0, 0, 1]]
    """
    check_classes(classes)
    group, label = np.asarray(groups), np.asarray(labels)
    if group.size and (group.dtype.kind not in "iu" or group.min() < 0):
        raise InputError("Groups must be numbered from 0; pandas.factorize gives such numbers.")
    if not np.isin(label, np.arange(1, classes + 1)).all():
        raise InputError(f"Labels must be classes 1 to {classes}; rank_classes gives them.")
    cells = group.astype(np.int64) * classes + label.astype(np.int64) - 1
    rows = max(size, int(group.max()) + 1 if group.size else 0)
    return np.bincount(cells, minlength=rows * classes).reshape(rows, classes)


def sample_quantile(counts: ArrayLike, quantile: float = 0.5) -> np.ndarray:
    """Find the smallest class that has `quantile` of the sample at or below it; NaN if empty.

    `counts` has a row for each sample, and a column for each class.

    Examples
    --------
    >>> from geoposs.possibility import sample_quantile
    >>> sample_quantile([[1, 0, 1], [0, 0, 0]]).tolist()
    [1.0, nan]
    """
    table = as_counts(counts)
    return np.where(table.any(axis=-1), quantile_class(table, quantile), np.nan)


def check_quantile(quantile: float) -> None:
    if not 0 < quantile < 1:
        raise InputError(f"quantile must lie strictly between 0 and 1, got {quantile}.")


def quantile_class(masses: np.ndarray, quantile: float) -> np.ndarray:
    check_quantile(quantile)
    running = masses.cumsum(axis=-1)
    # Without the slack, rounding would decide the many cases that reach the level exactly.
    return (running < (quantile - 1e-12) * running[..., -1:]).sum(axis=-1) + 1
