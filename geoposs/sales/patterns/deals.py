"""Rows that seem to belong to another row's deal: its loan, its deed, or a contract it replaced."""

from collections import Counter

import numpy as np
import pandas as pd

from geoposs.io.sales.days import holds_days
from geoposs.io.sales.fields import Fields
from geoposs.io.tables.alike import first_alike, group_sizes
from geoposs.io.tables.cells import BLANKS
from geoposs.sales.patterns.levels import Kind, levels_of
from geoposs.sales.screening.deeds import is_pinned, same_home_and_day
from geoposs.sales.screening.terms import is_filled
from geoposs.sales.status import Marks, Reason, Statuses

_REPLACED = Reason("seemingly a cancelled contract", "cancelled")
_LOAN = Reason("seemingly a loan beside a sale", "not-market")
_TOGETHER = Reason("seemingly one price for several homes", "several-parcels")
_NEIGHBOURING_METRES = 100.0
_FEWEST_PAIRS, _SAMPLE = 5, 5_000


def mark_other_deals(status: Statuses, fields: Fields, is_exact: np.ndarray) -> None:
    """Mark rows that belong to another row's deal. Equal bands or ceilings are no evidence."""
    home = same_home_and_day(fields)
    if (group_sizes(home) > 1).any():
        status.give_each(_REPLACED, _replaced(fields, home))
        status.give_each(_LOAN, _loans(fields, home, status.used))
    status.give(_TOGETHER, _priced_together(fields, status.used & is_exact), "price")


def _priced_together(fields: Fields, among: np.ndarray) -> np.ndarray:
    """Find deeds over several parcels in a file that does not number its deeds.

    Homes do sell on one day for one price by chance. So that price must also fit the homes
    together better than it fits one, and they must be neighbours, or be three or more at a price
    that was paid on no other day.
    """
    failing = np.full(len(among), False)
    rows = np.flatnonzero(among & fields.has_days)
    if fields.joins_deeds or not len(rows):
        return failing
    sales = fields.values.iloc[rows]
    group = first_alike([sales["price"], sales["date"]])
    size = group_sizes(group)
    first = group == np.arange(len(group))
    area = sales["area"].groupby(group).transform("mean") if "area" in sales else np.nan
    dearness = [
        amount / amount.where(first).groupby(sales["year"]).transform("median")
        for amount in (sales["price"] / area, sales["price"])
    ]
    too_dear = (dearness[0].fillna(dearness[1]) > np.maximum(np.sqrt(size), 1.7)).to_numpy()
    only_day = group_sizes(pd.factorize(sales["price"])[0]) == size
    near = fields.positions[rows].spread(group) <= _NEIGHBOURING_METRES * (size - 1)
    if "street" in fields.place.cells:
        street = pd.Series(pd.factorize(fields.place.cells["street"])[0][rows]).groupby(group)
        is_one = (street.transform("nunique") == 1) & (street.transform("min") >= 0)
        near = near | (is_one.to_numpy() & ~fields.positions.known[rows])
    failing[rows] = (size > 1) & too_dear & (near | (only_day & (size > 2)))
    return failing


def _replaced(fields: Fields, home: np.ndarray) -> Marks:
    """A seldom filled column of days, whose rows are often listed again without one."""
    same_sale = first_alike([fields.values["price"], home])
    if (group_sizes(same_sale) == 1).all():
        return
    for name, cells in fields.table.items():
        if name in fields.columns.values() or cells.dtype.name == "geometry":
            continue
        first = cells.head(_SAMPLE).dropna().astype(str).drop_duplicates()[:50]
        if holds_days(first[~first.isin(BLANKS)]) and (filled := is_filled(cells)).mean() < 0.5:
            again = np.bincount(same_sale, ~filled)[same_sale] > 0
            yield name, filled & (again[filled].mean() >= 0.2)


def _loans(fields: Fields, home: np.ndarray, among: np.ndarray) -> Marks:
    """A kind of row that keeps coming with a dearer one for the same home on the same day."""
    if "area" not in fields.values:
        return
    price = fields.values["price"].to_numpy()
    rows = np.flatnonzero(among & is_pinned(fields) & fields.values["area"].notna())
    rows = rows[group_sizes(home[rows]) == 2]
    pairs = rows[np.lexsort((price[rows], home[rows]))].reshape(-1, 2)
    pairs = pairs[price[pairs[:, 0]] < price[pairs[:, 1]]][:_SAMPLE]
    for name, cells in fields.table.items() if len(pairs) >= _FEWEST_PAIRS else ():
        if name == "price" or cells.dtype.name == "geometry":
            continue
        levels = levels_of(cells.iloc[pairs.ravel()])
        (loan, sale), count = Counter(map(tuple, levels.codes.reshape(-1, 2))).most_common(1)[0]
        if loan != sale and count >= max(_FEWEST_PAIRS, 0.7 * len(pairs)):
            marked = Kind.of(str(name), levels, np.arange(len(levels.texts)) == loan).marks(cells)
            yield name, marked & (count >= marked.sum() / 10) & (2 * marked.sum() <= among.sum())
