"""Which of a valuation's sales are of a given home."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geoposs.errors import InputError
from geoposs.market.deletion import as_groups
from geoposs.market.dwellings import AREA, TYPE
from geoposs.market.keys import MOST_OWN_SALES
from geoposs.market.market import SAME_ADDRESS_METRES, Market
from geoposs.market.vagueness import doors
from geoposs.sales.identifiers import units_of
from geoposs.streets.crs import to_metric
from geoposs.streets.dates import dates_of, years_after
from geoposs.valuation.questions.sold import spots_of_sales

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

# Sizes and prices are the same within this share, and dates within half a day.
_SAME_SHARE, _SAME_YEARS = 0.001, 0.5 / 365.25
# A house, or a flat that is known by its unit, may have had so many sales.
_MOST_OF_A_KNOWN_HOME = 8
_FEWEST_DOORS = 10
_DOOR = ["east", "north"]


@dataclass(frozen=True)
class Register:
    """The `marks` of the used sales, by position."""

    marks: pd.DataFrame

    def own(self, homes: pd.DataFrame) -> np.ndarray:
        """For the `marks_of` each home, the group of its own sales.

        They are those at its door that have its size, unless so many do that they must be of like
        flats. A unit tells like flats apart, a house needs no size, and a row that is itself one
        of the sales is known by its price and date.
        """
        sales = self.marks
        sales = sales[_is_near(sales, homes, _DOOR) | _is_near(sales, homes, ["x", "y"])]
        is_house = homes["type"].isin(self.houses if len(sales) else [])
        found = [
            _alike(homes, sales, [*_DOOR, "size"], MOST_OWN_SALES),
            _alike(homes, sales, [*_DOOR, "size", "unit"], _MOST_OF_A_KNOWN_HOME),
            _alike(homes[is_house], sales, [*_DOOR, "type"], _MOST_OF_A_KNOWN_HOME),
            _alike(homes, sales, ["x", "y", "price", "day"], MOST_OWN_SALES),
        ]
        home, sale = np.hstack(found)
        is_other = np.abs(homes["unit"][home].to_numpy() - sales["unit"][sale].to_numpy()) > 0
        return as_groups(homes.index.get_indexer(home[~is_other]), sale[~is_other], len(homes))

    def of_sales(self, sales: np.ndarray) -> np.ndarray:
        """For each of some sales, itself and the other sales of its home."""
        distinct, which = np.unique(sales, return_inverse=True)
        return np.column_stack([distinct, self.own(self.marks.iloc[distinct])])[which]

    @cached_property
    def houses(self) -> list[float]:
        """The types with one home to a door: a door that sold again mostly had the same size."""
        door = self.marks[_DOOR].round().to_numpy() @ [1, 1j]
        sizes = self.marks.groupby(["type", pd.factorize(door)[0]])["size"]
        resold = sizes.agg(["count", "min", "max"]).query("count > 1")
        is_one = (resold["max"] - resold["min"] < 1) & (resold["count"] <= MOST_OWN_SALES)
        found = is_one.groupby("type").agg(["size", "mean"])
        return list(found.index[(found["size"] >= _FEWEST_DOORS) & (found["mean"] > 0.5)])


def register(valuation: "Valuation") -> Register:
    """Sales that have points need no streets to be found by."""
    sales, market = valuation.used_sales, valuation.market
    if set(valuation.summary.get("placed_by", ())) - {"point"}:
        spots = spots_of_sales(valuation, sales)
    else:
        points = to_metric(sales[[sales.geometry.name]], valuation.layout.crs, "sales")
        spots = points.centroid.get_coordinates()
    return Register(marks_of(market, sales, spots, market.dwellings.encode(sales), sold=True))


def marks_of(
    market: Market, table: pd.DataFrame, spots: pd.DataFrame, encoded: np.ndarray, *, sold: bool
) -> pd.DataFrame:
    """What tells homes apart, in units such that rows within 1 of each other are alike."""
    names, units = np.array(market.dwellings.names, object), units_of(table)
    places = np.hstack([doors(spots, sold=sold), spots[["x", "y"]].to_numpy(float)])
    marks = pd.DataFrame(places / SAME_ADDRESS_METRES, columns=[*_DOOR, "x", "y"])
    marks["size"] = encoded[:, names == AREA].sum(axis=1) / _SAME_SHARE
    marks["type"] = 2 * encoded[:, names == TYPE].sum(axis=1)
    marks["unit"] = 2.0 * (pd.util.hash_pandas_object(units, index=False) % 2**31)[units.notna()]
    marks["price"] = marks["day"] = np.nan
    if "price" in table:
        price = pd.to_numeric(table["price"], errors="coerce").astype(float)
        marks["price"] = np.log(price.where(price > 0)).to_numpy() / _SAME_SHARE
        with suppress(InputError):
            marks["day"] = years_after(dates_of(table), market.latest) / _SAME_YEARS
    return marks


def _is_near(sales: pd.DataFrame, homes: pd.DataFrame, by: list[str]) -> np.ndarray:
    return KDTree(homes[by]).query(sales[by], distance_upper_bound=1)[0] < np.inf


def _alike(homes: pd.DataFrame, sales: pd.DataFrame, by: list[str], most: int) -> np.ndarray:
    """The labels of the pairs that are alike `by` these marks, unless a home has over `most`."""
    homes, sales = homes[by].dropna(), sales[by].dropna()
    gaps, found = KDTree(sales).query(homes, most + 1, distance_upper_bound=1)
    home, rank = np.nonzero(np.isfinite(gaps) & np.isinf(gaps[:, -1:]))
    return np.array([homes.index[home], sales.index[found[home, rank]]], int)
