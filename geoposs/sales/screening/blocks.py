"""Whole blocks of flats that a file lists as one home, or whose price it gives to each flat."""

import numpy as np
import pandas as pd

from geoposs.io.sales.fields import Fields
from geoposs.io.tables.alike import first_alike, group_sizes
from geoposs.io.tables.cells import says
from geoposs.io.tables.columns import named_like
from geoposs.io.tables.numbers import to_numbers
from geoposs.sales.addresses.names import NameIndex
from geoposs.sales.addresses.parts import parts_of
from geoposs.sales.screening import vocabulary as words
from geoposs.sales.status import Marks

# A house may hold up to four dwellings, and up to three flats may fetch one price by chance.
_FEWEST_IN_A_BLOCK, _FEWEST_AT_ONE_PRICE = 5, 4
# A block costs at least this many times what a home usually does.
_TOO_DEAR = 2.5


def counted_as_blocks(fields: Fields, among: np.ndarray) -> Marks:
    """Rows that count their own dwellings. A flat may count its building's, at a flat's price."""
    price = fields.values["price"].to_numpy()
    counted = [
        (cells.name, to_numbers(cells, decimal=".") >= _FEWEST_IN_A_BLOCK)
        for cells in named_like(fields.table, words.DWELLING_COUNT)
    ]
    if "address" in fields.place.cells:
        is_several = says(fields.place.cells["address"], words.SEVERAL_IN_ADDRESS)
        counted.append((fields.place.columns["address"][0], is_several))
    for name, marked in counted:
        blocks, homes = price[among & marked], price[among & ~marked]
        if 0 < len(blocks) < len(homes) and np.median(blocks) >= _TOO_DEAR * np.median(homes):
            yield name, marked


def at_one_price(fields: Fields, among: np.ndarray) -> np.ndarray:
    """Many flats at one address, day and price, well above the usual, are one deed."""
    found, values = np.full(len(among), False), fields.values
    is_exact = values.reindex(columns=["price_low", "price_high"]).isna().all(axis=1).to_numpy()
    rows = np.flatnonzero(among & is_exact & fields.has_days)
    if fields.joins_deeds or not len(rows):
        return found
    sales = values.iloc[rows].reindex(columns=["price", "date", "year", "area"])
    deal = first_alike([sales["price"], sales["date"]])
    if not (is_shared := group_sizes(deal) >= _FEWEST_AT_ONE_PRICE).any():
        return found
    is_first = deal == np.arange(len(deal))
    per_area, whole = (
        amount / amount.where(is_first).groupby(sales["year"]).transform("median")
        for amount in (
            sales["price"] / sales["area"].groupby(deal).transform("mean"),
            sales["price"],
        )
    )
    # The highest price may be a ceiling, which is met all over town and on many days.
    is_top = (sales["price"] == sales["price"].max()).to_numpy()
    is_capped = is_top & (is_top.sum() > 2 * group_sizes(deal))
    is_shared &= (per_area.fillna(whole) >= _TOO_DEAR).to_numpy() & ~is_capped
    if is_shared.any():
        building = _buildings(fields, rows[is_shared])
        together = group_sizes(first_alike([deal[is_shared], building])) >= _FEWEST_AT_ONE_PRICE
        found[rows[is_shared]] = together & (building >= 0)
    return found


def _buildings(fields: Fields, rows: np.ndarray) -> np.ndarray:
    """One number for the rows that have one street and house number, or else one point. Or -1."""
    cells = {role: each.iloc[rows] for role, each in fields.place.cells.items()}
    parts = parts_of(pd.DataFrame(cells, rows), NameIndex([]))
    has_address = ((parts["street"] != "") & (parts["number"] != "")).to_numpy()
    xy = np.where(has_address[:, None], 0, fields.positions.metres()[rows].round())
    building = first_alike([parts["street"].str.casefold(), parts["number"], *xy.T])
    return np.where(np.isfinite(xy[:, 0]), building, -1)
