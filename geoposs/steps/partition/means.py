"""Each sold segment's mean log price, and how much of its variance is the noise of its sales."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from geoposs.possibility import count_classes, rank_classes

# A price further from the median than this many robust deviations is drawn in to that distance.
_WILD = 5.0
#: A variance is estimated only from at least so many degrees of freedom.
LEAST_FREEDOM = 10


@dataclass(frozen=True)
class Means:
    """The sold `segments`, and each one's `price`: the mean over its addresses of their means.

    `counts` has its addresses in each price class, and `class_prices` the middle of each class.
    The noise of a mean is ``loadings @ noise_variances(squares.sum(axis=0))``. The columns of
    `squares` are the sum of squares within addresses and its degrees of freedom, the same between
    addresses, and the multiple of a sale's variance that is expected in the latter.
    """

    segments: np.ndarray
    price: np.ndarray
    counts: np.ndarray
    class_prices: np.ndarray
    loadings: np.ndarray
    squares: np.ndarray

    def freedom(self, rows: np.ndarray | slice = slice(None)) -> float:
        """The degrees of freedom of the better known of the two variances, from these `rows`."""
        _, repeats, _, neighbours, _ = self.squares[rows].sum(axis=0)
        return max(repeats, neighbours)


def means_of(sales: pd.DataFrame, classes: int) -> Means:
    """`sales` has a ``segment``, an ``address`` and a log ``price``."""
    off = sales["price"] - sales["price"].median()
    limit = _WILD * 1.4826 * off.abs().median() or np.inf
    keys = [sales["segment"], sales["address"]]
    addresses = off.clip(-limit, limit).groupby(keys).agg(["mean", "size", "var"])
    segments, segment = np.unique(addresses.index.get_level_values(0), return_inverse=True)
    mean, size, variance = addresses.fillna(0).to_numpy(float).T

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(segment, values)

    count, inverse = np.bincount(segment), total(1 / size)
    price = total(mean) / count
    squares = [
        total(variance * (size - 1)),
        total(size - 1),
        total((mean - price[segment]) ** 2),
        count - 1,
        inverse * (1 - 1 / count),
    ]
    return Means(
        segments=segments,
        price=price,
        counts=count_classes(
            segment, rank_classes(mean.round(8), classes=classes), classes=classes
        ),
        class_prices=np.quantile(mean, (np.arange(classes) + 0.5) / classes),
        loadings=np.column_stack([inverse / count**2, 1 / count]),
        squares=np.column_stack(squares),
    )


def noise_variances(squares: np.ndarray) -> np.ndarray:
    """The variances of a sale and of an address, from sums of `Means.squares` (the last axis).

    This is the method of moments for sales nested in addresses, nested in segments. Where few
    addresses sold twice, all the noise counts as the addresses'. Where few segments have two
    addresses, an address cannot be told from its street, and counts as part of it.
    """
    within, repeats, between, neighbours, weight = np.moveaxis(squares, -1, 0)
    of_sale = within / repeats.clip(1) * (repeats >= LEAST_FREEDOM)
    of_address = (between - of_sale * weight) / neighbours.clip(1) * (neighbours >= LEAST_FREEDOM)
    return np.stack([of_sale, of_address], axis=-1)
