"""What effects are estimated from: the segments with sales, and each one's mean log price."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from geoposs.market.effects.curves import numbers
from geoposs.market.effects.location import tiles_of
from geoposs.market.effects.shapes import knots_of
from geoposs.streets.dates import dates_of

FEWEST_SEGMENTS = 30
# The intraclass correlation of sales at one address. Each of n such sales has the weight 1 / (1 +
# 0.2 (n - 1)), so that a large building does not dominate its segment's mean.
_ALIKE = 0.2
_WILD_DEVIATIONS = 3.0


@dataclass(frozen=True)
class Sample:
    """Sold segments, one tile after another. `rows` says which of all the segments they are.

    `sales` has the columns ``segment`` (a position here), ``address``, ``price`` (a logarithm)
    and perhaps ``date``. `values` holds the metrics that vary enough to be tested.
    """

    rows: np.ndarray
    tile_sizes: list[int]
    xy: np.ndarray
    values: dict[str, np.ndarray]
    sales: pd.DataFrame

    @classmethod
    def of(cls, metrics: pd.DataFrame, xy: np.ndarray, sales: pd.DataFrame) -> "Sample":
        """`metrics` and `xy` have a row for each segment, which ``sales["segment"]`` refers to.

        `metrics` is indexed by those numbers, in any order, which spares sorting a region's.
        """
        sold = np.unique(sales["segment"])
        tiles = tiles_of(xy[sold])
        rows = sold[np.concatenate(tiles)]
        sales = sales.assign(segment=pd.Index(rows).get_indexer(sales["segment"]))
        # In one order, so that of two metrics that tie, the same one always leads.
        names = sorted(metrics, key=str)
        columns = numbers(metrics.loc[rows][names]).T
        values = {name: _rounded(column) for name, column in zip(names, columns, strict=True)}
        testable = {name: each for name, each in values.items() if _is_testable(each)}
        sizes = [len(tile) for tile in tiles]
        return cls(rows, sizes, xy[rows], testable, _tamed(sales[sales["segment"] >= 0]))

    def with_sales(self, kept: pd.Series | np.ndarray) -> "Sample":
        """The same segments, of which some may be left without a sale."""
        return replace(self, sales=self.sales[kept])

    @cached_property
    def price(self) -> np.ndarray:
        """Each segment's mean, less the mean of all."""
        segment = self.sales["segment"].to_numpy()
        price = self.sales["price"].to_numpy() - self.sales["price"].mean()
        return np.bincount(segment, self._shares[0] * price, len(self.rows))

    @cached_property
    def loadings(self) -> np.ndarray:
        """The shares that each mean keeps of the variance of a sale, an address and a segment.

        They are NaN for a segment without a sale.
        """
        share, at_address = self._shares
        segment, parts = self.sales["segment"].to_numpy(), (share**2, share**2 * at_address, share)
        loadings = np.column_stack([np.bincount(segment, each, len(self.rows)) for each in parts])
        return np.where(loadings > 0, loadings.round(12), np.nan)

    @cached_property
    def _shares(self) -> tuple[np.ndarray, np.ndarray]:
        """Each sale's part in its segment's mean, and the number of sales at its address."""
        segment = self.sales["segment"].to_numpy()
        address = self.sales["address"].to_numpy(np.int64) * len(self.rows) + segment
        address = pd.factorize(address)[0]
        at_address = np.bincount(address)[address]
        weight = 1 / (1 + _ALIKE * (at_address - 1))
        return weight / np.bincount(segment, weight)[segment], at_address


def observations(segment: np.ndarray, xy: np.ndarray, placed: pd.DataFrame) -> pd.DataFrame:
    """The `placed` sales as `Sample` takes them, on an index of their positions.

    One that is known only by its zone says nothing of any street's metrics, and is left out.
    """
    address, price = pd.factorize(np.nan_to_num(xy).round(1) @ [1, 1j])[0], placed["adjusted_price"]
    # Rounding keeps the currency's scale out of every later tie.
    price = np.log(price / price.median()).to_numpy(float).round(8)
    sales = pd.DataFrame({"segment": segment, "address": address, "price": price})
    sales["date"] = dates_of(placed).to_numpy()
    return sales[(placed["placed_by"] != "zone").to_numpy(bool)] if "placed_by" in placed else sales


def _rounded(values: np.ndarray) -> np.ndarray:
    """Rounded to nine digits of the mean size, so that rounding errors make no distinct knots."""
    sizes = np.abs(values[np.abs(values) > 0])
    return values.round(8 - int(np.log10(sizes.mean()))) if len(sizes) else values


def _is_testable(values: np.ndarray) -> bool:
    return np.sum(~np.isnan(values)) >= FEWEST_SEGMENTS and len(knots_of(values)) > 1


def _tamed(sales: pd.DataFrame) -> pd.DataFrame:
    """With log prices winsorised around their segment's median."""
    groups = sales.groupby("segment")["price"]
    median, is_many = groups.transform("median"), groups.transform("size") > 2
    off = (sales["price"] - median).abs()
    limit = _WILD_DEVIATIONS * 1.4826 * off[is_many & (off > 0)].median()
    drawn_in = sales["price"].clip(median - limit, median + limit)
    return sales.assign(price=drawn_in.where(is_many, sales["price"]))
