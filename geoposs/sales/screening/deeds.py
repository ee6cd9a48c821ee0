"""Which rows repeat each other, which make up one deed, and what each of them sells."""

from collections.abc import Hashable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from geoposs.io.sales import vocabulary as columns
from geoposs.io.sales.days import holds_days
from geoposs.io.sales.fields import Fields
from geoposs.io.sales.identifiers import names_deeds
from geoposs.io.sales.registers import Register
from geoposs.io.tables.alike import codes_of, first_alike, group_sizes
from geoposs.io.tables.cells import says
from geoposs.io.tables.columns import find, find_all, named_like
from geoposs.sales.screening import vocabulary as words
from geoposs.sales.screening.terms import other_uses
from geoposs.sales.status import Marks

# An id that recurs this many times more often with another date or price is not a deed's.
_CHANCE = 100


class Deeds(NamedTuple):
    """For each row of a file. One that is neither a dwelling nor a business is an annex or land."""

    number: np.ndarray
    is_duplicate: np.ndarray
    is_dwelling: np.ndarray
    is_business: np.ndarray
    #: The columns that say of some rows that they are no dwelling.
    others: list[tuple[Hashable, np.ndarray]]

    def total(self, rows: np.ndarray) -> np.ndarray:
        """For each row, how many of these its deed has."""
        return np.bincount(self.number, weights=rows)[self.number]

    def with_plots(self, is_plot: np.ndarray) -> "Deeds":
        """With the first row of each plot's deed as its dwelling."""
        rows, is_first = np.flatnonzero(is_plot), np.full(len(is_plot), False)
        is_first[rows[np.unique(self.number[rows], return_index=True)[1]]] = True
        is_dwelling = np.where(is_plot, is_first, self.is_dwelling)
        return self._replace(is_dwelling=is_dwelling, is_business=self.is_business & ~is_plot)

    def whole(self, marks: Marks) -> Marks:
        """With each mark on all the rows of its deed."""
        return ((column, self.total(rows) > 0) for column, rows in marks if rows.any())


def find_deeds(fields: Fields, kinds: list[pd.Series], is_standing: np.ndarray) -> Deeds:
    """A row that is not standing, such as a cancelled contract, is no first listing of a sale."""
    values, register = fields.values, fields.register
    runs = _runs(values)
    # Positions stand in for shapes, which are slow to compare.
    table = pd.DataFrame(fields.table).select_dtypes(exclude="geometry")
    place = [fields.positions.x, fields.positions.y]
    original = first_alike([values["price"], *place, *_cells(table)])
    repeated = original != np.arange(len(table))
    if register.lists_parts:
        repeated &= runs != runs[original]
    elif register.records is None:
        repeated &= ~_may_be_twins(fields, table, repeated)
        repeated |= _listed_again(fields, table, is_standing)
    # Duplicates make deeds of their own, so that keeping them does not double a deed's dwellings.
    copies = len(table) + (runs if register.lists_parts else np.arange(len(table)))
    numbers = np.where(repeated, copies, _numbers(fields, runs))
    annexes, businesses = _not_dwellings(fields)
    is_annex = _any(annexes, len(table))
    businesses += [(name, rows & ~is_annex) for name, rows in other_uses(fields, kinds)]
    is_business = _any(businesses, len(table))
    dwelling = ~(is_annex | is_business)
    dwelling &= ~_repeats_for_land_use(table, original, numbers, dwelling, register)
    return Deeds(numbers, repeated, dwelling, is_business, businesses + annexes)


def same_home_and_day(fields: Fields) -> np.ndarray:
    """For each row, the first that has its place, size and date."""
    known = fields.values.filter(["date", "year", "area"])
    words = [cells.mask(fields.positions.known) for cells in fields.place.cells.values()]
    return first_alike([fields.positions.x, fields.positions.y, *_cells(known), *words])


def is_pinned(fields: Fields) -> np.ndarray:
    """The rows whose day and building are both known."""
    return fields.has_days & (fields.positions.known | fields.place.any_of("address", "number"))


def _may_be_twins(fields: Fields, table: pd.DataFrame, repeated: np.ndarray) -> np.ndarray:
    """Identical rows that may be two sales, since they have no id and are known only roughly.

    Like flats of one block sell in one month, and some of them for one price. Copies are told from
    those by being most of the rows that are alike in all but the price.
    """
    bounds = fields.values.reindex(columns=["price_low", "price_high"])
    is_rough = ~is_pinned(fields) | bounds.notna().any(axis=1).to_numpy()
    if "sale_id" in fields.values:
        is_rough &= fields.values["sale_id"].isna().to_numpy()
    if not (repeated & is_rough).any():
        return is_rough
    prices = [fields.columns["price"], "price", "price_low", "price_high"]
    others = _cells(table.drop(columns=prices, errors="ignore"))
    is_alike = first_alike([fields.positions.x, fields.positions.y, *others]) != range(len(table))
    return is_rough & (2 * (repeated & is_rough).sum() < (is_alike & is_rough).sum())


def _listed_again(fields: Fields, table: pd.DataFrame, is_standing: np.ndarray) -> np.ndarray:
    """Rows that repeat a sale, though some bookkeeping differs.

    Twin flats can sell on one day for one price. So the rows must also name one parcel and door,
    or else differ in a year or a day, as the editions of a roll do and twin flats do not.
    """
    again = np.full(len(table), False)
    same_sale = first_alike([fields.values["price"], same_home_and_day(fields), is_standing])
    rows = np.flatnonzero((group_sizes(same_sale) > 1) & is_pinned(fields))
    if not len(rows):
        return again
    twins = table.iloc[rows]
    parcels = find_all(table, columns.PARCEL_COLUMNS)
    names = [*parcels, *find_all(table, columns.ADDRESS_COLUMNS)]
    names += [cells.name for cells in named_like(table, words.DOOR_COLUMN)]
    ours = fields.values.iloc[rows].filter(["dwelling_type", *["sale_id"] * names_deeds(fields)])
    first = first_alike([same_sale[rows], *_cells(twins[names]), *_cells(ours)])
    if parcels and "area" in fields.values:
        again[rows] = (first != np.arange(len(rows))) & twins[parcels[0]].notna().to_numpy()
    for cells in _cells(twins):
        if holds_days(cells) or says(cells.head(50).astype(str), r"^(?:19|20)\d\d$").all():
            codes = codes_of(cells)
            again[rows] |= codes != codes[first]
    return again


def _cells(table: pd.DataFrame) -> Iterator[pd.Series]:
    return (column for _, column in table.items())


def _any(marks: Marks, rows: int) -> np.ndarray:
    return np.any([np.full(rows, False), *(marked for _, marked in marks)], axis=0)


def _runs(values: pd.DataFrame) -> np.ndarray:
    """Number the stretches of neighbouring rows that share their deed id, date and price."""
    starts = np.zeros(len(values), dtype=bool)
    for column in _cells(values.filter(["sale_id", "year", "date", "price"])):
        starts[1:] |= np.diff(codes_of(column)) != 0
    return starts.cumsum()


def _numbers(fields: Fields, runs: np.ndarray) -> np.ndarray:
    """Number the deeds. Ids recur between releases and resales, so date and price count too."""
    values, alone = fields.values, np.arange(len(runs))
    if "sale_id" not in values:
        return runs if fields.register.lists_parts else alone
    deeds = first_alike(_cells(values.filter(["sale_id", "year", "date", "price"])))
    if not names_deeds(fields):
        # Row numbers that start again in each of several joined files meet only by chance.
        repeats = values["sale_id"].dropna().duplicated().sum()
        if repeats > _CHANCE * max((deeds != alone).sum(), 1):
            return alone
    return np.where(values["sale_id"].isna(), alone, deeds)


def _not_dwellings(fields: Fields) -> tuple[list, list]:
    """The marks of annexes and land, and those of business premises."""
    table, annexes, businesses = fields.table, [], []
    # The file's own column tells them apart even if sales are to be typed by another, like rooms.
    # A flat may well stand on land whose use is commercial, so only the first such column counts.
    usual = find_all(table, columns.COLUMNS["dwelling_type"])[:1]
    for name in filter(None, dict.fromkeys([fields.columns.get("dwelling_type"), *usual])):
        doubtful = ~says(table[name], words.DWELLING)
        businesses.append((name, doubtful & says(table[name], words.BUSINESS)))
        annexes.append((name, doubtful & says(table[name], f"{words.ANNEX}|{words.LAND}")))
    if fields.register.lists_parts and (kind := find(table, ["type_local"])):
        annexes.append((kind, table[kind].isna().to_numpy()))
    return annexes, businesses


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
