"""Which of a valuation's sales are of a given home."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geoposs.errors import InputError, warn
from geoposs.market.deletion import as_groups
from geoposs.market.dwellings import AREA, TYPE
from geoposs.market.keys import MOST_OWN_SALES
from geoposs.market.market import SAME_ADDRESS_METRES, Market
from geoposs.market.vagueness import doors
from geoposs.sales.identifiers import door_names, units_of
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
_DOOR, _THE_SALE = ["east", "north"], ["x", "y", "price", "day"]
# A parcel or an address is the same only within so many metres, since other towns repeat them.
_NAMES, _SAME_NAME_METRES = ["parcel", "address"], 500
# Two sources may put one home so far apart.
_SHIFT_METRES = 30


@dataclass(frozen=True)
class Register:
    """The `marks` of the used sales, by position."""

    marks: pd.DataFrame

    def own(self, homes: pd.DataFrame) -> np.ndarray:
        """For the `marks_of` each home, the group of its own sales.

        They are those at its door that have its size, unless so many do that they must be of like
        flats. A unit tells like flats apart, a house needs no size, and a row that is itself one
        of the sales is known by its price and date. A door is known by its point, its parcel or
        its address.
        """
        sales = self.marks
        is_named = np.any([sales[name].isin(homes[name].dropna()) for name in _NAMES], axis=0)
        is_near = _is_near(sales, homes, _DOOR) | _is_near(sales, homes, ["x", "y"])
        sales = sales[is_near | is_named]
        is_house = homes["type"].isin(self.houses if len(sales) else [])

        def at(door: list[str]) -> np.ndarray:
            found = [
                _alike(homes, sales, [*door, "size"], MOST_OWN_SALES),
                _alike(homes, sales, [*door, "size", "unit"], _MOST_OF_A_KNOWN_HOME),
                _alike(homes[is_house], sales, [*door, "type"], _MOST_OF_A_KNOWN_HOME),
            ]
            return np.hstack(found)

        def agreeing(pairs: np.ndarray, mark: str) -> np.ndarray:
            gaps = homes[mark][pairs[0]].to_numpy() - sales[mark][pairs[1]].to_numpy()
            return pairs[:, ~(np.abs(gaps) > 0)]

        found = [
            at(_DOOR),
            # One parcel may hold several houses, which their numbers tell apart.
            *(agreeing(at([name, "town_x", "town_y"]), "number") for name in _NAMES),
            _alike(homes, sales, _THE_SALE, MOST_OWN_SALES),
        ]
        home, sale = agreeing(agreeing(np.hstack(found), "unit"), "wing")
        return as_groups(homes.index.get_indexer(home), sale, len(homes))

    def is_guessed(self, homes: pd.DataFrame) -> np.ndarray:
        """Whether each home has no unit, where sales of its size at its door have one."""
        flats, is_guessed = self.marks.dropna(subset="unit"), np.zeros(len(homes), bool)
        for door in (_DOOR, *([name, "town_x", "town_y"] for name in _NAMES)):
            is_guessed |= _is_near(homes, flats, [*door, "size"])
        return is_guessed & homes["unit"].isna().to_numpy() & ~_is_near(homes, flats, _THE_SALE)

    def warn_of_doubts(self, homes: pd.DataFrame) -> None:
        """Count the homes whose own sales are a guess, and those that may have been missed."""
        if guessed := self.is_guessed(homes).sum():
            warn(
                f"{guessed:,} homes have no unit, at a door whose sales have units, so which sales "
                "are their own is a guess from their size. Give the homes a 'unit' column."
            )
        if self.marks[_NAMES].notna().any(axis=None):
            return
        named = homes.dropna(subset=_NAMES, how="all")
        shift = dict.fromkeys(["x", "y"], _SHIFT_METRES / SAME_ADDRESS_METRES)
        scale = pd.Series({**shift, "size": 1, "type": 1})
        by = list(scale.index)
        beside = named[_is_near(named[by] / scale, self.marks[by] / scale, by)]
        if missed := np.sum(~_is_near(beside, self.marks, _DOOR)):
            warn(
                f"{missed:,} homes have no sale at their point, but one of their type and size "
                f"within {_SHIFT_METRES} m, which is taken for a neighbour's. To tell for sure, "
                "the sales need their parcel or address. A stored valuation keeps those only with "
                "--store, or sales=[...] in to_gpkg."
            )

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
    names = np.array(market.dwellings.names, object)
    places = np.hstack([doors(spots, sold=sold), spots[["x", "y"]].to_numpy(float)])
    marks = pd.DataFrame(places / SAME_ADDRESS_METRES, columns=[*_DOOR, "x", "y"])
    marks["size"] = encoded[:, names == AREA].sum(axis=1) / _SAME_SHARE
    marks["type"] = 2 * encoded[:, names == TYPE].sum(axis=1)
    marks[["town_x", "town_y"]] = places[:, 2:] / _SAME_NAME_METRES
    for name, texts in door_names(table).join(units_of(table)).items():
        hashes = pd.util.hash_pandas_object(texts.dropna().astype(object), index=False)
        marks[name] = 2.0 * (hashes % 2**31)
    marks["price"] = marks["day"] = np.nan
    if "price" in table:
        price = pd.to_numeric(table["price"], errors="coerce").astype(float)
        marks["price"] = np.log(price.where(price > 0)).to_numpy() / _SAME_SHARE
        with suppress(InputError):
            marks["day"] = years_after(dates_of(table), market.latest) / _SAME_YEARS
    return marks


def _is_near(rows: pd.DataFrame, others: pd.DataFrame, by: list[str]) -> np.ndarray:
    """Whether each of the `rows` is like any of the `others`, `by` these marks."""
    is_near = rows[by].notna().all(axis=1).to_numpy(copy=True)
    gaps = KDTree(others[by].dropna()).query(rows[by][is_near], distance_upper_bound=1)[0]
    is_near[is_near] = gaps < np.inf
    return is_near


def _alike(homes: pd.DataFrame, sales: pd.DataFrame, by: list[str], most: int) -> np.ndarray:
    """The labels of the pairs that are alike `by` these marks, unless a home has over `most`."""
    homes, sales = homes[by].dropna(), sales[by].dropna()
    gaps, found = KDTree(sales).query(homes, most + 1, distance_upper_bound=1)
    home, rank = np.nonzero(np.isfinite(gaps) & np.isinf(gaps[:, -1:]))
    return np.array([homes.index[home], sales.index[found[home, rank]]], int)
