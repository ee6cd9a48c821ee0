"""The tests that an assessor puts to a row before trusting it. Each marks the rows that fail."""

import numpy as np
import pandas as pd

from geoposs.io.sales import vocabulary as words
from geoposs.io.sales.deeds import first_alike, numbers_deeds
from geoposs.io.sales.fields import Fields, is_about_something_else
from geoposs.io.tables.cells import YES, distinct_texts, fold, says
from geoposs.io.tables.columns import find, named_like, plain
from geoposs.io.tables.numbers import to_numbers

# A token price is this share of the upper quartile of the file's distinct prices, or less.
_TOKEN_SHARE = 1 / 200
# What databases and spreadsheets store for "no date".
_STAND_IN_DAYS = np.array(
    ["1800-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1901-01-01", "1970-01-01"],
    dtype="datetime64[s]",
)
_NEIGHBOURING_METRES = 100.0
# A large block has many sales in a few streets. A geocoder's guess has a street to nearly each.
_STREETS_ON_ONE_POINT = (4, 8)


def token_limit(fields: Fields, among: np.ndarray) -> float:
    """Tokens can be most of a file's rows, but they are few of its distinct prices."""
    if fields.options.where:
        among = among & fields.options.wanted(fields.table, fields.values)
    prices = fields.values["price"][among].unique()
    if fields.register.lowest_price or not (prices > 0).any():
        return fields.register.lowest_price or 0.0
    return float(f"{np.quantile(prices[prices > 0], 0.75) * _TOKEN_SHARE:.2g}")


def impossible_dates(fields: Fields) -> np.ndarray:
    years, days = fields.values["year"], fields.values["date"]
    tomorrow = pd.Timestamp.now().normalize() + pd.Timedelta(days=1)
    stand_in = np.isin(days, _STAND_IN_DAYS) & ((years < 1970).sum() < len(years) / 2)
    return ((years > tomorrow.year) | (days > tomorrow)).to_numpy() | stand_in


def listings(fields: Fields) -> np.ndarray:
    failing = _saying(fields, words.STATUS_COLUMN, words.FOR_SALE)
    undated = fields.values["year"].isna().to_numpy() if "year" in fields.values else True
    for cells in named_like(fields.table, words.STATUS_COLUMN):
        of_listings = says(cells, words.SOLD).any() or plain(cells.name)[:3] in ("lis", "mls")
        failing |= says(cells, words.UNSOLD) & (of_listings | undated)
    return failing


def not_market(fields: Fields) -> np.ndarray:
    failing = _saying(fields, words.NOT_MARKET_FLAG, YES)
    for cells in named_like(fields.table, words.MARKET_FLAG):
        # Among codes of its own, an assessor's 0 may well mean a good sale.
        if says(cells, rf"{YES}|^(?:q|qualified|valid)$").any():
            is_coded = says(cells, r"^(?:[2-9]|\d\d+)$").any()
            failing |= says(cells, words.NO) & ~is_coded
    for cells in named_like(fields.table, words.EXCLUSION_COLUMN):
        is_coded = says(cells, r"[1-9a-z]") & ~says(cells, f"{words.NO}|{words.SOUND_DEAL}|^n/?a$")
        failing |= is_coded & (is_coded.mean() < 0.7)
    terms = _saying(fields, words.TERMS_COLUMN, words.NOT_MARKET_TERMS)
    return failing | terms | fields.register.marks.get("not-market", False)


def part_shares(fields: Fields) -> np.ndarray:
    failing = _saying(fields, words.SHARE_FLAG, YES)
    for cells in named_like(fields.table, words.SHARE):
        codes, texts = distinct_texts(cells)
        above, below = texts.str.extract(r"^(\d+) ?/ ?(\d+)$").astype(float).to_numpy().T
        numbers = to_numbers(texts, decimal=fields.decimal or ".", units={"%": 1})
        numbers /= 100 if (numbers > 1).any() else 1
        shares = np.where(below > 0, above / np.maximum(below, 1), numbers)[codes]
        # Where wholes are rare, the column is about something else, such as a share of the land.
        if (shares == 1).sum() + cells.isna().sum() >= len(cells) / 3:
            failing |= (shares > 0) & (shares < 1)
    return failing


def marked_as_several(fields: Fields, listed: np.ndarray) -> np.ndarray:
    """Rows marked as part of a deed with more parcels than the `listed` ones, which can be seen."""
    marked = _saying(fields, words.SEVERAL_FLAG, YES)
    marked |= _saying(fields, words.TERMS_COLUMN, r"multi(?:ple)?.?(?:parcel|propert)")
    counts = [to_numbers(c, decimal=".") for c in named_like(fields.table, words.PARCEL_COUNT)]
    count = np.fmax.reduce([np.full(len(listed), np.nan), *counts])
    return (count > listed) | (marked & ~((count == listed) & (count > 1)))


def priced_together(fields: Fields, among: np.ndarray) -> np.ndarray:
    """Find deeds over several parcels in a file that does not number its deeds.

    Homes do sell on one day for one price by chance. So that price must also fit the homes
    together better than it fits one, and they must be neighbours, or be three or more at a price
    that was paid on no other day.
    """
    failing = np.full(len(among), False)
    values = fields.values
    listed = fields.register.lists_parts or fields.register.records is not None
    if listed or numbers_deeds(fields) or "date" not in values:
        return failing
    rows = np.flatnonzero(among & values["date"].notna().to_numpy())
    sales = values.iloc[rows]
    if (sales["date"].dt.day == 1).all():  # only months are known
        return failing
    group = first_alike([sales["price"], sales["date"]])
    size = np.bincount(group)[group]
    first = group == np.arange(len(group))
    area = sales["area"].groupby(group).transform("mean") if "area" in sales else np.nan
    dearness = [
        amount / amount.where(first).groupby(sales["year"]).transform("median")
        for amount in (sales["price"] / area, sales["price"])
    ]
    too_dear = (dearness[0].fillna(dearness[1]) > np.maximum(np.sqrt(size), 1.7)).to_numpy()
    same_price = pd.factorize(sales["price"])[0]
    only_day = np.bincount(same_price)[same_price] == size
    near = fields.positions[rows].spread(group) <= _NEIGHBOURING_METRES * (size - 1)
    if "street" in fields.place.cells:
        street = fields.place.cells["street"].cat.codes.iloc[rows].groupby(group)
        is_one = (street.transform("nunique") == 1) & (street.transform("min") >= 0)
        near = near | (is_one.to_numpy() & ~fields.positions.known[rows])
    failing[rows] = (size > 1) & too_dear & (near | (only_day & (size > 2)))
    return failing


def vague_locations(fields: Fields) -> np.ndarray:
    """Rows that the geocoder itself calls rough, or that share a point with several streets."""
    failing = _saying(fields, words.PRECISION_COLUMN, words.VAGUE)
    for cells in filter(is_about_something_else, named_like(fields.table, "type")):
        failing |= says(cells, words.VAGUE)
    address = find(fields.table, words.ADDRESS_COLUMNS)
    # Parcels and postcodes gather many addresses, and rightly.
    if address is None or fields.register.credit or fields.options.locations is not None:
        return failing
    codes, texts = distinct_texts(fields.table[address])
    doors = r"(?:\b(?:flat|apt|apartment|unit|suite|floor|lot)\b|#)\W*\w+"
    # Where the number follows the street, all that follows the number is a floor or a door.
    streets = fold(texts, " ").str.replace(doors, "", regex=True)
    streets = streets.str.replace(r"^([^\d,]*[^\d\W]{3}[^\d,]*) \d[^,]*", r"\1", regex=True)
    streets = streets.str.replace(r"[^\s,]*\d[^\s,]*|\b\w\b", "", regex=True)
    streets = fold(streets.str.replace(r"^[\s,]*([^,]*).*", r"\1", regex=True))
    point = first_alike([fields.positions.x, fields.positions.y])
    street = pd.factorize(streets)[0][codes]
    is_new = (first_alike([point, street]) == np.arange(len(point))) & (street >= 0)
    count, rows = np.bincount(point, weights=is_new)[point], np.bincount(point)[point]
    crowded = count >= np.clip(0.75 * rows, *_STREETS_ON_ONE_POINT)
    return failing | (crowded & fields.positions.known)


def _saying(fields: Fields, names: str, pattern: str) -> np.ndarray:
    """The rows in which any column with such a name holds the pattern."""
    found = np.full(len(fields.table), False)
    for cells in named_like(fields.table, names):
        found |= says(cells, pattern)
    return found
