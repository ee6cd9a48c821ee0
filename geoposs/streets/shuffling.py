"""The null distribution of a statistic of pooled sales, by permuting the sales between streets.

This is a conditional permutation test. For residuals, sales are exchanged only between segments
with like predictions, so the null hypothesis is that a sale's place says nothing beyond its
prediction. That holds on shuffled prices whatever the model has learned, and for a correct model.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import geopandas as gpd
import numpy as np
from scipy import sparse

from geoposs.errors import InputError
from geoposs.streets.columns import class_columns
from geoposs.streets.layout import Layout
from geoposs.streets.pooling import samples_of

# Narrower strata follow the predictions more closely, but leave fewer sales to exchange.
_MOST_STRATA, _SALES_IN_A_STRATUM = 50, 50


@dataclass(frozen=True)
class PooledSales:
    """The sales behind a column of some tested segments, sorted by their `stratum`.

    Each has a `price_class` from 0, and a `source`, which is its segment's column in `pools`.
    `pools` marks the segments whose sales each tested segment counts.
    """

    price_class: np.ndarray
    source: np.ndarray
    stratum: np.ndarray
    pools: sparse.csr_array
    classes: int
    quantile: float

    @classmethod
    def behind(
        cls, streets: gpd.GeoDataFrame, layout: Layout, column: str, rows: np.ndarray
    ) -> "PooledSales | None":
        """None unless `column` is made of pooled sales. `rows` are the tested segments."""
        witnesses = {"median": {"n_sales"}, "residual": {"n_sales", "predicted"}}
        if column not in witnesses or not witnesses[column] <= set(streets):
            return None
        if not class_columns(streets, "own"):
            raise InputError(
                f"'{column}' is made of pooled sales, and its test needs their counts own_01, "
                "own_02... Keep those columns, or call streets.poss.attach(sales) again."
            )
        own = samples_of(streets, layout).own
        sold = layout.order[own[layout.order].any(axis=1)]
        source, price_class = np.nonzero(own[sold])
        source, price_class = (
            np.repeat(each, own[sold][source, price_class]) for each in (source, price_class)
        )
        stratum, quantile = np.zeros(len(source), int), 0.5
        if column == "residual":
            stratum = strata_of(streets["predicted"].to_numpy(float)[sold][source])
            quantile = streets.attrs.get("predict", {}).get("quantile", 0.5)
        order = np.argsort(stratum, kind="stable")
        itself = sparse.eye_array(len(streets), format="csr")
        pools = (layout.adjacency + itself)[rows][:, sold].astype(np.float32)
        return cls(price_class[order], source[order], stratum[order], pools, own.shape[1], quantile)

    def changes(self, count: int, seed: int) -> Iterator[np.ndarray]:
        """How each of `count` shuffles changes the tested segments' pooled quantiles."""
        rng, shuffled = np.random.default_rng(seed), self.price_class.copy()
        strata = np.split(shuffled, np.flatnonzero(np.diff(self.stratum)) + 1)  # views
        observed = self._quantiles(self.price_class)
        for _ in range(count):
            for each in strata:
                rng.shuffle(each)
            yield self._quantiles(shuffled) - observed

    def scores(self, weights: sparse.csr_array) -> np.ndarray:
        """The mean class around each segment, in standard deviations of what shuffling gives.

        `weights` average the pooled samples of a segment's neighbours. The variance is that of
        drawing with replacement, which is slightly too large.
        """
        count = np.bincount(self.stratum).clip(1)
        mean = np.bincount(self.stratum, self.price_class) / count
        deviation = self.price_class - mean[self.stratum]
        variance = np.bincount(self.stratum, deviation**2) / (count - 1).clip(1)
        size = self.pools @ self._sums(np.ones(len(deviation)))
        lag = weights @ sparse.diags_array(1 / size.clip(1)) @ self.pools
        spread = np.sqrt((lag.power(2) @ self._sums(variance[self.stratum])).clip(1e-12))
        return lag @ self._sums(deviation) / spread

    def _quantiles(self, price_class: np.ndarray) -> np.ndarray:
        """As `quantile_class`, less 1: the number of classes up to which too few sales lie."""
        order, starts, pools, needed = self._counting
        ones, classes = np.ones(len(order), needed.dtype), price_class.astype(np.int32)[order]
        own = sparse.csr_array((ones, classes, starts), (pools.shape[1], self.classes))
        up_to = pools @ (own @ np.tri(self.classes, dtype=needed.dtype).T)
        return np.einsum("ij->i", up_to < needed, dtype=np.int16)

    @cached_property
    def _counting(self) -> tuple[np.ndarray, np.ndarray, sparse.csr_array, np.ndarray]:
        """The sales by source, the pools and their quantiles' ranks, in the narrowest integers."""
        own = np.bincount(self.source, minlength=self.pools.shape[1])
        size = self.pools @ own
        kind = np.min_scalar_type(int(size.max(initial=0)))
        needed = np.ceil((self.quantile - 1e-12) * size).astype(kind)[:, None]
        starts = np.append(0, own.cumsum()).astype(np.int32)
        return np.argsort(self.source, kind="stable"), starts, self.pools.astype(kind), needed

    def _sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.source, values, self.pools.shape[1])


def strata_of(predicted: np.ndarray) -> np.ndarray:
    """Number groups of about equal size by their predictions. Equal predictions stay together."""
    count = int(np.clip(len(predicted) // _SALES_IN_A_STRATUM, 1, _MOST_STRATA))
    predicted = np.nan_to_num(predicted)
    return np.searchsorted(np.sort(predicted), predicted) * count // max(len(predicted), 1)
