"""Which rows repeat each other, which make up one deed, and what each of them sells."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from geoposs.io.sales import vocabulary as words
from geoposs.io.sales.days import holds_days
from geoposs.io.sales.deals import other_uses
from geoposs.io.sales.fields import Fields
from geoposs.io.sales.registers import Register
from geoposs.io.tables.cells import says
from geoposs.io.tables.columns import find, find_all, named_like, plain

# An id that recurs this many times more often with another date or price is not a deed's.
_CHANCE = 100


class Deeds(NamedTuple):
    """For each row of a file."""

    number: np.ndarray
    is_duplicate: np.ndarray
    #: A row that is neither of these is an annex, land, or a dwelling that is listed again.
    is_dwelling: np.ndarray
    is_business: np.ndarray


def find_deeds(fields: Fields, kinds: list[pd.Series], same_sale: np.ndarray) -> Deeds:
    table, values, register = fields.table, fields.values, fields.register
    runs = _runs(values)
    numbers = _numbers(fields, runs)
    # Positions stand in for shapes, which are slow to compare.
    table = pd.DataFrame(table).select_dtypes(exclude="geometry")
    original = first_alike(
        [values["price"], fields.positions.x, fields.positions.y, *_cells(table)]
    )
    repeated = original != np.arange(len(table))
    if register.lists_parts:
        repeated &= runs != runs[original]
    elif register.records is None:
        repeated |= _listed_again(fields, table, same_sale)
    # Duplicates make deeds of their own, so that keeping them does not double a deed's dwellings.
    copies = len(table) + (runs if register.lists_parts else np.arange(len(table)))
    numbers = np.where(repeated, copies, numbers)
    dwelling, business = _kinds(fields)
    other_use = other_uses(fields, kinds) & dwelling
    dwelling, business = dwelling & ~other_use, business | other_use
    dwelling &= ~_repeats_for_land_use(table, original, numbers, dwelling, register)
    return Deeds(numbers, repeated, dwelling, business)


def same_home_and_day(fields: Fields) -> np.ndarray:
    """For each row, the first that has its place, size and date."""
    known = fields.values.filter(["date", "year", "area"])
    words = [cells.mask(fields.positions.known) for cells in fields.place.cells.values()]
    return first_alike([fields.positions.x, fields.positions.y, *_cells(known), *words])


def has_days(fields: Fields) -> np.ndarray:
    """The rows that are placed, and dated to the day, in a file that does not give only months."""
    if "date" not in fields.values or (fields.values["date"].dropna().dt.day == 1).all():
        return np.full(len(fields.table), False)
    is_placed = fields.positions.known | fields.place.any_of("address", "number")
    return fields.values["date"].notna().to_numpy() & is_placed


def _listed_again(fields: Fields, table: pd.DataFrame, same_sale: np.ndarray) -> np.ndarray:
    """Rows that repeat a sale, though some bookkeeping differs.

    Twin flats can sell on one day for one price. So the rows must also name one parcel and door,
    or else differ in a year or a day, as the editions of a roll do and twin flats do not.
    """
    again = np.full(len(table), False)
    rows = np.flatnonzero((np.bincount(same_sale)[same_sale] > 1) & has_days(fields))
    if not len(rows):
        return again
    twins = table.iloc[rows]
    parcels = find_all(table, words.PARCEL_COLUMNS)
    names = [*parcels, *find_all(table, words.ADDRESS_COLUMNS)]
    names += [cells.name for cells in named_like(table, words.DOOR_COLUMN)]
    ours = fields.values.iloc[rows].filter(["dwelling_type", *["sale_id"] * numbers_deeds(fields)])
    first = first_alike([same_sale[rows], *_cells(twins[names]), *_cells(ours)])
    if parcels and "area" in fields.values:
        again[rows] = (first != np.arange(len(rows))) & twins[parcels[0]].notna().to_numpy()
    for cells in _cells(twins):
        if holds_days(cells) or says(cells.head(50).astype(str), r"^(?:19|20)\d\d$").all():
            codes = _codes(cells)
            again[rows] |= codes != codes[first]
    return again


def numbers_deeds(fields: Fields) -> bool:
    """Whether a column is known to identify deeds. One called "id" may just count the rows."""
    return bool(fields.options.sale_id) or plain(fields.columns.get("sale_id", "id")) != "id"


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


def _numbers(fields: Fields, runs: np.ndarray) -> np.ndarray:
    """Number the deeds. Ids recur between releases and resales, so date and price count too."""
    values, alone = fields.values, np.arange(len(runs))
    if "sale_id" not in values:
        return runs if fields.register.lists_parts else alone
    deeds = first_alike(_cells(values.filter(["sale_id", "year", "date", "price"])))
    if not numbers_deeds(fields):
        # Row numbers that start again in each of several joined files meet only by chance.
        repeats = values["sale_id"].dropna().duplicated().sum()
        if repeats > _CHANCE * max((deeds != alone).sum(), 1):
            return alone
    return np.where(values["sale_id"].isna(), alone, deeds)


def _kinds(fields: Fields) -> tuple[np.ndarray, np.ndarray]:
    """Which rows are dwellings, and which business premises. The rest are annexes and land."""
    table = fields.table
    other, business = np.full((2, len(table)), False)
    # The file's own column tells them apart even if sales are to be typed by another, like rooms.
    usual = find_all(table, words.COLUMNS["dwelling_type"])
    # A flat may well stand on land whose use is commercial, so only the first column counts.
    for name in {*usual[:1], fields.columns.get("dwelling_type")} - {None}:
        cells = table[name]
        doubtful = ~says(cells, words.DWELLING)
        business |= doubtful & says(cells, words.BUSINESS)
        other |= doubtful & says(cells, f"{words.ANNEX}|{words.LAND}")
    if fields.register.lists_parts and (kind := find(table, ["type_local"])):
        other |= table[kind].isna().to_numpy()
    return ~(business | other), business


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
