"""Rows that lie somewhere in a set of segments, and so have the mean of the field over it.

Such rows have a `Sample` in their column ``set``. Other rows have None there, or no such column.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from geoposs.market.ground import SPOT

# A sale couples all the spots of its set in the normal matrix, so a large set is subsampled.
_MOST_SPOTS, _MOST_OF_A_ZONE = 8, 20


@dataclass(frozen=True, eq=False)
class Sample:
    """A few `spots` of a set, with the columns `SPOT`, and the `share` that each stands for."""

    spots: np.ndarray
    share: np.ndarray

    @classmethod
    def of(cls, spots: np.ndarray, share: np.ndarray) -> "Sample":
        """Take spots at even steps along the set's longer axis."""
        most = _MOST_SPOTS if len(share) < 10 * _MOST_SPOTS else _MOST_OF_A_ZONE
        if len(share) <= most:
            return cls(spots, share)
        xy = spots[:, -2:]
        order = np.argsort(xy[:, np.ptp(xy, axis=0).argmax()], kind="stable")
        steps = np.searchsorted(share[order].cumsum().round(9), (np.arange(most) + 0.5) / most)
        chosen, count = np.unique(order[steps], return_counts=True)
        return cls(spots[chosen], count / most)


def spread_out(rows: pd.DataFrame) -> tuple[pd.DataFrame, sparse.csr_array, np.ndarray]:
    """All the spots of some rows, the distinct means over those, and which mean each row has."""
    which, samples = pd.factorize(rows["set"].to_numpy())
    own = np.column_stack([rows[name].to_numpy()[which < 0] for name in SPOT])
    which[which < 0] = len(samples) + np.arange(len(own))
    share = np.concatenate([*(each.share for each in samples), np.ones(len(own))])
    sizes = np.concatenate([[0, *(len(each.share) for each in samples)], np.ones(len(own), int)])
    shape = len(sizes) - 1, len(share)
    means = sparse.csr_array((share, np.arange(len(share)), sizes.cumsum()), shape=shape)
    spots = pd.DataFrame(np.vstack([*(each.spots for each in samples), own]), columns=list(SPOT))
    return spots.astype(dict.fromkeys(SPOT[:3], int)), means, which


def at_rows(by_segment: np.ndarray, rows: pd.DataFrame) -> np.ndarray:
    """Each row's segment's value or row of values, or the mean over its set."""
    if "set" not in rows:
        return by_segment[rows["segment"].to_numpy()]
    spots, means, which = spread_out(rows)
    return (means @ by_segment[spots["segment"].to_numpy()])[which]
