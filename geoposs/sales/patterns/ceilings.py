"""Prices that a register has cut off at a ceiling, and writes as that ceiling."""

import numpy as np

_FEWEST, _LEAST_SHARE = 10, 0.005
# A ceiling is at least 3 times as frequent as any of the 30 next highest prices. No price is that
# frequent merely for being round.
_HEAP, _NEIGHBOURS = 3, 30
# Under a ceiling, the ratio that `_is_cut_off` takes is about 0.9. Under a list price it is 2 to 3.
_THINNING = 1.6
_ONE_ESTATE = 1 / 3


def at_ceiling(price: np.ndarray, *circumstances: np.ndarray) -> np.ndarray:
    """Mark the highest price, if so many sales have it that they must have been dearer.

    The homes of one estate share a list price too. Those are told by being far more alike than the
    next dearest in one of their `circumstances`, such as their coordinates, dates or sizes.

    >>> int(at_ceiling(np.arange(1.0, 1001).clip(max=901)).sum()), at_ceiling(np.arange(9.0)).any()
    (100, np.False_)
    """
    is_top = price == np.nanmax(price, initial=0)
    if (count := is_top.sum()) < max(_FEWEST, _LEAST_SHARE * np.isfinite(price).sum()):
        return np.zeros(len(price), bool)
    order = np.argsort(-price, kind="stable")[count : np.isfinite(price).sum()]
    repeats = np.unique(price[order], return_counts=True)[1]
    if len(repeats) < _NEIGHBOURS or count < _HEAP * repeats[-_NEIGHBOURS:].max():
        return np.zeros(len(price), bool)
    is_estate = any(
        _scatter(each[is_top]) < _ONE_ESTATE * _scatter(each[order[:count]])
        for each in circumstances
    )
    return is_top & (not is_estate and _is_cut_off(price[is_top][0], price[order], count))


def _is_cut_off(top: float, below: np.ndarray, count: int) -> bool:
    """Whether the prices are still dense where they end.

    In an exponential tail, each doubling of the number of dearer sales takes the same step in log
    price. If the heap stands for `count` dearer sales, the first two steps below it are alike.
    """
    if len(below) < 3 * count:
        return True
    first, second = np.log(top / below[count - 1]), np.log(below[count - 1] / below[3 * count - 1])
    return bool(first <= _THINNING * second)


def _scatter(values: np.ndarray) -> float:
    """The mean distance from the median, of rows of coordinates or of single numbers."""
    rows = values.reshape(len(values), -1)
    rows = rows[np.isfinite(rows).all(axis=1)]
    return np.linalg.norm(rows - np.median(rows, axis=0), axis=1).mean() if len(rows) else np.nan
