"""Keys for the sales of one dwelling, and for each sale's random draws."""

import numpy as np
import pandas as pd

_CODES = 2**20


def dwelling_keys(rows: pd.DataFrame) -> np.ndarray:
    """Homes of one size at one ``address`` are taken for the same one. -1 is no known address."""
    size = np.rint(1000 * rows["size"].to_numpy()).astype(np.int64) % _CODES
    return np.where(rows["address"] < 0, -1, rows["address"].to_numpy(np.int64) * _CODES + size)


def random_keys(described: pd.DataFrame) -> np.ndarray:
    """Random bits that depend on each row alone, so that one sale more changes no other's."""
    alike = pd.util.hash_pandas_object(described, index=False)
    numbered = pd.DataFrame({"alike": alike, "number": alike.groupby(alike).cumcount()})
    return pd.util.hash_pandas_object(numbered, index=False).to_numpy()
