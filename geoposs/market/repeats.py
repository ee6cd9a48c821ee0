"""Sales that belong together: copies of one deal, and later sales of one dwelling."""

import numpy as np
import pandas as pd

# Two or three like sales in one building happen by chance. More are one deal, recorded many times.
_MOST_BY_CHANCE = 3
_SAME_PRICE, _SAME_YEARS = 0.005, 0.1
_CODES = 2**20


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
        is_copy = np.bincount(group)[group] > _MOST_BY_CHANCE
        original = np.where(is_copy, original[first[group]], original)
    return original[original]


def dwelling_keys(rows: pd.DataFrame) -> np.ndarray:
    """Homes of one size at one ``address`` are taken for the same one. -1 is no known address."""
    size = np.rint(1000 * rows["size"].to_numpy()).astype(np.int64) % _CODES
    return np.where(rows["address"] < 0, -1, rows["address"].to_numpy(np.int64) * _CODES + size)


def random_keys(described: pd.DataFrame) -> np.ndarray:
    """Random bits that depend on each row alone, so that one sale more changes no other's."""
    alike = pd.util.hash_pandas_object(described, index=False)
    numbered = pd.DataFrame({"alike": alike, "number": alike.groupby(alike).cumcount()})
    return pd.util.hash_pandas_object(numbered, index=False).to_numpy()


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
