"""Keys that depend on each sale alone, so that one sale more or less changes no other's."""

import numpy as np
import pandas as pd

#: More sales than this of one size at one address are those of like flats, and not of one home.
MOST_OWN_SALES = 4
#: Trees are cross-fitted: each fold of sales has a booster that never saw it.
FOLDS = 3
_CODES = 2**20


def dwelling_keys(rows: pd.DataFrame) -> np.ndarray:
    """Homes of one size at one ``address`` are taken for the same one. -1 is no known address."""
    size = np.rint(1000 * rows["size"].to_numpy()).astype(np.int64) % _CODES
    return np.where(rows["address"] < 0, -1, rows["address"].to_numpy(np.int64) * _CODES + size)


def hashed(described: pd.DataFrame) -> np.ndarray:
    return pd.util.hash_pandas_object(described, index=False).to_numpy()


def random_keys(described: pd.DataFrame) -> np.ndarray:
    """Random bits for each row, which differ even between rows that are alike."""
    alike = pd.Series(hashed(described))
    return hashed(pd.DataFrame({"alike": alike, "number": alike.groupby(alike).cumcount()}))


def folds(home: np.ndarray, key: np.ndarray) -> np.ndarray:
    """The few sales of one `home` share a fold, so that one booster has seen none of them."""
    which = pd.factorize(home)[0]
    is_own = np.bincount(which)[which] <= MOST_OWN_SALES
    return (np.where(is_own, home, key) // 2**32 % FOLDS).astype(int)
