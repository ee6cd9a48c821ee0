"""From the rows of a file to sales of one dwelling each, with a reason for every other row."""

from collections.abc import Iterable, Iterator
from itertools import chain

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.io._columns import find
from geoposs.io._coordinates import Positions
from geoposs.io._locations import SAME_PLACE_METRES
from geoposs.io._registers import NO_DWELLING, Register
from geoposs.io._values import is_among

SALE, MERGED = "sale", "merged"
DUPLICATE = "duplicate row"
NO_PRICE = "no price"
TEXT_PRICE = "price is not a number"
NO_DATE = "no readable date"
NO_LOCATION = "no location"

_ANNEXES = ("Dépendance", "annex", "cellar", "garage", "outbuilding", "parking")
_BUSINESSES = ("Local industriel. commercial ou assimilé",)


class Fates:
    """What becomes of each row. The first reason that applies to a row is the one it keeps."""

    def __init__(self, rows: int) -> None:
        self._names = [SALE]
        self._codes = np.zeros(rows, dtype=np.int8)

    @property
    def undecided(self) -> np.ndarray:
        return self._codes == 0

    def mark(self, reason: str, rows: np.ndarray) -> None:
        if reason not in self._names:
            self._names.append(reason)
        self._codes[self.undecided & rows] = self._names.index(reason)

    def to_series(self, index: pd.Index) -> pd.Series:
        return pd.Series(pd.Categorical.from_codes(self._codes, self._names), index=index)


def judge(
    table: pd.DataFrame, values: pd.DataFrame, positions: Positions, register: Register
) -> pd.Series:
    """The fate of each row of `table`: SALE, MERGED into a sale, or why it is set aside.

    `values` holds the parsed columns, and `has_price` for whether the price cell is filled.
    """
    fates = Fates(len(table))
    runs = _runs(values)
    deeds = _deeds(values, runs, register)
    original = first_alike([values["price"], positions.x, *_cells(table)])
    repeated = original != np.arange(len(table))
    fates.mark(DUPLICATE, repeated & (runs != runs[original]) if register.lists_parts else repeated)

    for reason, rows in register.excluded.items():
        fates.mark(reason, rows)
    price = values["price"].to_numpy()
    fates.mark(NO_PRICE, ~values["has_price"].to_numpy())
    fates.mark(TEXT_PRICE, np.isnan(price))
    fates.mark("price is zero or negative", price <= 0)
    fates.mark(f"token price (under {register.lowest_price:,.0f})", price < register.lowest_price)
    if "year" in values:
        fates.mark(NO_DATE, values["year"].isna().to_numpy())

    def in_deed(rows: np.ndarray) -> np.ndarray:
        """For each row, how many of these its deed has."""
        return np.bincount(deeds[rows & fates.undecided], minlength=len(deeds))[deeds]

    dwelling, business = _kinds(table, values, register)
    dwelling &= ~_repeats_for_land_use(table, original, deeds, dwelling, register)
    fates.mark(NO_DWELLING, in_deed(dwelling) == 0)
    fates.mark("one price for several dwellings", in_deed(dwelling) > 1)
    fates.mark("one price for a dwelling and business premises", in_deed(business) > 0)
    fates.mark(
        f"parts of the sale lie over {SAME_PLACE_METRES:.0f} m apart",
        positions.spread(deeds) > SAME_PLACE_METRES,
    )
    fates.mark(NO_LOCATION, in_deed(dwelling & positions.known) == 0)
    fates.mark(MERGED, ~dwelling)
    return fates.to_series(table.index)


def first_alike(columns: Iterable[pd.Series | np.ndarray]) -> np.ndarray:
    """For each row, the position of the first row that equals it in every column."""
    others = iter(columns)
    original = _first_with(_codes(pd.Series(next(others))))
    codes = np.zeros_like(original)
    repeats = np.flatnonzero(original != np.arange(len(original)))
    for column in others:
        # Only rows still alike need comparing, and most soon stand alone.
        compared = np.zeros(len(original), dtype=bool)
        compared[repeats] = compared[original[repeats]] = True
        codes[compared] = _codes(pd.Series(column)[compared])
        differing = repeats[codes[repeats] != codes[original[repeats]]]
        pairs = original[differing] * len(original) + codes[differing]
        original[differing] = differing[_first_with(pd.factorize(pairs)[0])]
        repeats = repeats[original[repeats] != repeats]
    return original


def _first_with(codes: np.ndarray) -> np.ndarray:
    """Where each code first appears, for codes that are numbered in order of appearance."""
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    return firsts[codes]


def _codes(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, gpd.array.GeometryDtype):
        column = gpd.GeoSeries(column).to_wkb()
    try:
        return pd.factorize(column, use_na_sentinel=False)[0]
    except TypeError:  # cells that hold lists
        return pd.factorize(column.map(repr))[0]


def _cells(table: pd.DataFrame) -> Iterator[pd.Series]:
    return (column for _, column in table.items())


def _runs(values: pd.DataFrame) -> np.ndarray:
    """Number the stretches of neighbouring rows that share their deed id, date and price."""
    starts = np.zeros(len(values), dtype=bool)
    for column in _cells(values.filter(["sale_id", "year", "date", "price"])):
        starts[1:] |= np.diff(_codes(column)) != 0
    return starts.cumsum()


def _deeds(values: pd.DataFrame, runs: np.ndarray, register: Register) -> np.ndarray:
    """Number the deeds. Ids recur between releases and resales, so date and price count too."""
    alone = np.arange(len(values))
    if "sale_id" not in values:
        return runs if register.lists_parts else alone
    deeds = first_alike(_cells(values.filter(["sale_id", "year", "date", "price"])))
    return np.where(values["sale_id"].isna(), alone, deeds)


def _kinds(
    table: pd.DataFrame, values: pd.DataFrame, register: Register
) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are dwellings, and which business premises. The rest are annexes and land."""
    # DVF's own column tells them apart even if sales are to be typed by another, such as rooms.
    own_column = find(table, ["type_local"])
    kind = values.get("dwelling_type") if own_column is None else table[own_column]
    if kind is None:
        return np.ones(len(values), dtype=bool), np.zeros(len(values), dtype=bool)
    business = is_among(kind, _BUSINESSES)
    land = kind.isna().to_numpy() & register.lists_parts
    return ~(business | land | is_among(kind, _ANNEXES)), business


def _repeats_for_land_use(
    table: pd.DataFrame,
    original: np.ndarray,
    deeds: np.ndarray,
    dwelling: np.ndarray,
    register: Register,
) -> np.ndarray:
    """Rows that list a dwelling again, under another use of its land (garden, orchard)."""
    repeats = np.zeros(len(table), dtype=bool)
    if register.land_use:
        rows = np.flatnonzero(dwelling)
        others = (column[dwelling] for column in _cells(table.drop(columns=register.land_use)))
        first_listing = rows[first_alike(chain([deeds[rows]], others))]
        repeats[rows] = original[rows] != original[first_listing]
    return repeats
