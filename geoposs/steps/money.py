"""From price classes back to money, and from money to classes."""

import geopandas as gpd
import numpy as np

from geoposs.errors import InputError
from geoposs.streets.columns import class_table, label, meaning_of, with_results
from geoposs.streets.placement import dates_of, of_type, ranked_amounts


class PriceScale:
    """The price that each point of the class scale stands for in one market."""

    def __init__(self, prices: np.ndarray, classes: int) -> None:
        self._points = np.linspace(1, classes, 10 * classes)
        self._prices = np.quantile(prices, (self._points - 0.5) / classes)

    def money(self, points: np.ndarray) -> np.ndarray:
        return np.interp(points, self._points, self._prices)

    def classes(self, money: np.ndarray) -> np.ndarray:
        return np.interp(money, self._prices, self._points)


def in_money(
    streets: gpd.GeoDataFrame,
    sales: gpd.GeoDataFrame,
    *,
    year: int | None = None,
    dwelling_type: str | None = None,
    per_area: bool | None = None,
) -> gpd.GeoDataFrame:
    """Add ``value_money``, ``lower_money`` and ``upper_money``: the prices that hold those ranks.

    The market is that of one year and dwelling type: by default the type that was attached, or
    else the most often sold, and its latest year with enough sales to rank. A street keeps its
    rank in every year, so this is no time series, and money stops at the top class. `value` has
    neither limit.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> streets = town.streets.poss.measure(**town.layers, metrics=["landscape"])
    >>> streets = streets.poss.attach(town.sales)
    >>> priced = streets.poss.predict(streets.poss.fit()).poss.in_money(town.sales)
    >>> priced["money_year"].unique().tolist(), priced["money_type"].unique().tolist()
    ([2024], ['flat'])
    """
    if not {"value", "lower", "upper"} <= set(streets.columns):
        raise InputError("The streets have no 'value' column. Call streets.poss.predict() first.")
    meaning = meaning_of(streets)
    if meaning.adjusted:
        raise InputError(
            "These classes rank adjusted prices, which the sales of one year cannot put in money. "
            "Use streets.poss.value(sales), and valuation.at(date, home=...) for another market."
        )
    if per_area is None:
        per_area = meaning.per_area
    if per_area is None:
        raise InputError(
            "These streets no longer record whether price or price per area was ranked. "
            "Say which: streets.poss.in_money(sales, per_area=False), or True."
        )
    classes = class_table(streets, "own").shape[1]
    amounts = ranked_amounts(sales, per_area=per_area)
    market = np.isfinite(amounts) & (amounts > 0)

    dwelling_type = dwelling_type or meaning.dwelling_type
    if dwelling_type is None and "dwelling_type" in sales:
        dwelling_type = next(iter(sales["dwelling_type"].mode()), None)
    market &= of_type(sales, dwelling_type)

    if (sold_in := dates_of(sales).dt.year).notna().any():
        sold = sold_in[market].value_counts()
        years = sorted(int(y) for y in sold.index[sold >= classes])
        year = years[-1] if year is None and years else year
        if year not in years:
            raise InputError(
                f"Too few such sales in {year or 'any year'} to put a price on {classes} classes. "
                f"Choose another dwelling type, or one of these years: {years}."
            )
        market &= (sold_in == year).to_numpy()
    elif year is not None:
        raise InputError(f"The sales have no years, so there is no market of {year} to choose.")

    money = PriceScale(amounts[market], classes).money(streets[["value", "lower", "upper"]].T)
    return with_money(streets, money, year, dwelling_type, per_area)


def with_money(
    streets: gpd.GeoDataFrame,
    money: np.ndarray,
    year: int | None,
    dwelling_type: str | None,
    per_area: bool,
) -> gpd.GeoDataFrame:
    """Add the columns of `in_money`. `money` has a row each for value, lower and upper."""
    columns = dict(zip(("value_money", "lower_money", "upper_money"), money, strict=True))
    columns["money_year"] = np.nan if year is None else year
    columns["money_type"] = label(dwelling_type, len(streets))
    result = with_results(streets, "money", columns)
    result.attrs["money"] = {
        "year": year,
        "dwelling_type": None if dwelling_type is None else str(dwelling_type),
        "per_area": per_area,
    }
    return result
