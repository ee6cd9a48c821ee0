"""Rows that seem to be part of another deal: one deed's homes, or a contract that was replaced."""

import numpy as np
import pandas as pd

from geoposs.io.sales.days import holds_days
from geoposs.io.sales.fields import Fields
from geoposs.io.tables.alike import first_alike, group_sizes
from geoposs.sales.screening.deeds import same_home_and_day
from geoposs.sales.screening.terms import is_filled
from geoposs.sales.status import Marks

_NEIGHBOURING_METRES = 100.0


def priced_together(fields: Fields, among: np.ndarray) -> np.ndarray:
    """Find deeds over several parcels in a file that does not number its deeds.

    Homes do sell on one day for one price by chance. So that price must also fit the homes
    together better than it fits one, and they must be neighbours, or be three or more at a price
    that was paid on no other day.
    """
    failing = np.full(len(among), False)
    is_exact = fields.values.reindex(columns=["price_low", "price_high"]).isna().all(axis=1)
    rows = np.flatnonzero(among & fields.has_days & is_exact)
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


def cancelled_by_days(fields: Fields) -> Marks:
    """A seldom filled column of days, whose rows are often listed again without one."""
    same_sale = first_alike([fields.values["price"], same_home_and_day(fields)])
    if (group_sizes(same_sale) == 1).all():
        return
    for name, cells in fields.table.items():
        if name in fields.columns.values() or cells.dtype.name == "geometry":
            continue
        first = cells.dropna()[:5_000].astype(str)
        if holds_days(first[is_filled(first)]) and (filled := is_filled(cells)).mean() < 0.5:
            again = np.bincount(same_sale, ~filled)[same_sale] > 0
            yield name, filled & (again[filled].mean() >= 0.2)
