"""Rows that record one deal many times, and so count once."""

import numpy as np
import pandas as pd

# Two or three like sales in one building happen by chance. More are one deal, recorded many times.
_MOST_BY_CHANCE = 3
_SAME_PRICE, _SAME_YEARS = 0.005, 0.1
# In a large building, near prices link up into chains. One that spans more than this is no deal.
_WIDEST_DEAL = 0.05


def originals(
    point: np.ndarray, homes: np.ndarray, time: np.ndarray, price: np.ndarray
) -> np.ndarray:
    """For each sale, the row of the one that it copies, or else its own.

    Copies share a point, and either their traits (`homes`, a hash) with nearly the same price and
    date, or else their very price and date, as the flats of one deed do.
    """
    log_price = np.log(price)
    alike = _runs(_runs(_groups(point, homes), log_price, _SAME_PRICE), time, _SAME_YEARS)
    original = np.arange(len(point))
    for group in (alike, _groups(point, time, price)):
        first = np.unique(group, return_index=True)[1]
        prices = pd.Series(log_price).groupby(group)
        is_narrow = (prices.max() - prices.min()).to_numpy() <= _WIDEST_DEAL
        is_copy = (is_narrow & (np.bincount(group) > _MOST_BY_CHANCE))[group]
        original = np.where(is_copy, original[first[group]], original)
    return original[original]


def _groups(*columns: np.ndarray) -> np.ndarray:
    return (
        pd.DataFrame(dict(enumerate(columns)))
        .groupby(list(range(len(columns))))
        .ngroup()
        .to_numpy()
    )


def _runs(group: np.ndarray, values: np.ndarray, gap: float) -> np.ndarray:
    """Split each group wherever its sorted values lie further apart than `gap`."""
    order = np.lexsort((values, group))
    is_new = (np.diff(group[order], prepend=-1) != 0) | (np.diff(values[order], prepend=0) > gap)
    return (is_new.cumsum() - 1)[np.argsort(order)]
