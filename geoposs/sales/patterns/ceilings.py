"""Prices that a register has cut off at a ceiling, and writes as that ceiling."""

import numpy as np

_FEWEST, _LEAST_SHARE = 10, 0.005
# Round prices are popular, but none by this factor over all its dear neighbours.
_HEAP, _NEIGHBOURS = 3, 30


def at_ceiling(price: np.ndarray) -> np.ndarray:
    """Mark the highest price, if so many sales have it that they must have been dearer.

    >>> int(at_ceiling(np.arange(1000.0).clip(max=900)).sum()), at_ceiling(np.arange(9.0)).any()
    (100, np.False_)
    """
    values, count = np.unique(price[np.isfinite(price)], return_counts=True)
    if len(values) <= _NEIGHBOURS:
        return np.zeros(len(price), bool)
    fewest = max(_FEWEST, _LEAST_SHARE * count.sum(), _HEAP * count[-_NEIGHBOURS:-1].max())
    return (price == values[-1]) & (count[-1] >= fewest)
