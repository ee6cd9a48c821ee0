"""The hard rules: a sale has a real price and, if others have one, a real date."""

import numpy as np
import pandas as pd

from geoposs.io.sales.fields import Fields
from geoposs.sales.status import Reason, Statuses

TEXT_PRICE = Reason("price is not a number")
NO_DATE = Reason("no readable date")
_IMPOSSIBLE_DATE = Reason("date in the future, or a stand-in for none", "impossible-dates")
# A token price is this share of the upper quartile of the distinct prices, or less.
_TOKEN_SHARE = 1 / 200
_FEWEST_IN_A_YEAR = 10
# The largest number that a field holds, in binary or in digits.
_STAND_IN_PRICES = [2.0**31 - 1, 2.0**32 - 1, 2.0**63, *(10.0 ** np.arange(7, 14) - 1)]
_FAR_TOO_DEAR = 20
# What databases and spreadsheets store for "no date".
_STAND_IN_DAYS = np.array(
    ["1800-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1901-01-01", "1970-01-01"],
    dtype="datetime64[s]",
)


def token_limit(fields: Fields, among: np.ndarray, earlier: float | None) -> float:
    """Tokens can be most of a file's rows, but they are few of its distinct prices.

    The limit never rises above an `earlier` one, so sales that passed once pass again.
    """
    limit = fields.register.lowest_price or _limit(fields.values["price"].to_numpy()[among])
    return limit if earlier is None else min(limit, earlier)


def apply_limits(status: Statuses, fields: Fields, token: float) -> None:
    values, column = fields.values, fields.columns["price"]
    price = values["price"].to_numpy()
    status.give(Reason("no price"), fields.table[column].isna().to_numpy(), column)
    if "multiplied" in fields.units.get("price", ""):
        lacking = values["area"].isna().to_numpy()
        status.give(Reason("a price per area, but no floor area"), lacking, fields.columns["area"])
    status.give(TEXT_PRICE, ~np.isfinite(price), column)
    status.give(Reason("price is zero or negative"), price <= 0, column)
    if (is_huge := np.isin(price, _STAND_IN_PRICES)).any():
        is_huge &= price > _FAR_TOO_DEAR * np.nanmedian(np.unique(price))
        status.give(Reason("a stand-in for an unknown price", "token-prices"), is_huge, column)
    is_token = price < token
    if is_token.any() and "year" in values and not fields.register.lowest_price:
        # Where prices have risen a hundredfold, an early one is judged among those of its year.
        for rows in values.groupby("year").indices.values():
            if len(np.unique(price[rows])) >= _FEWEST_IN_A_YEAR:
                is_token[rows] &= price[rows] < _limit(price[rows])
    status.give(Reason(f"token price (under {token:,.10g})", "token-prices"), is_token, column)
    if "year" in values:
        status.give(NO_DATE, values["year"].isna().to_numpy(), fields.columns["date"])
        status.give(_IMPOSSIBLE_DATE, _is_impossible(values), fields.columns["date"])


def _limit(prices: np.ndarray) -> float:
    distinct = pd.unique(prices[(prices > 0) & np.isfinite(prices)])
    return float(f"{np.quantile(distinct, 0.75) * _TOKEN_SHARE:.2g}") if len(distinct) else 0.0


def _is_impossible(values: pd.DataFrame) -> np.ndarray:
    years, days = values["year"], values["date"]
    tomorrow = pd.Timestamp.now().normalize() + pd.Timedelta(days=1)
    stand_in = np.isin(days, _STAND_IN_DAYS) & ((years < 1970).sum() < len(years) / 2)
    return ((years > tomorrow.year) | (days > tomorrow)).to_numpy() | stand_in
