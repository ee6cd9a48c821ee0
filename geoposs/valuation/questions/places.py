"""How possible a price is, and what whole streets and districts are worth."""

from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from geoposs.errors import InputError
from geoposs.streets.frontage import is_fronted
from geoposs.valuation.asking import (
    answer_to,
    divisor,
    level_of,
    street_prices,
    time_of,
)
from geoposs.valuation.questions.groups import By, areas_of, kinds_of_home, zones_of
from geoposs.valuation.questions.homes import sited
from geoposs.valuation.questions.time import last_year
from geoposs.valuation.questions.zones import course_of, prices_of

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation


def possibility(
    valuation: "Valuation", prices: ArrayLike, *, homes: gpd.GeoDataFrame | None = None
) -> pd.DataFrame:
    """How possible each of `prices` is, from 0 to 1, with a column for each.

    Rows are the streets, for their typical price, or else the `homes`, for one sale. The
    prices that are possible to at least 0.1 are exactly the 90% range, and so at any level.

    >>> street = valuation.streets.iloc[0]
    >>> found = valuation.possibility([street["lower_money"], street["value_money"]])
    >>> found.iloc[0].round(2).tolist()
    [0.1, 1.0]
    """
    prices = np.atleast_1d(prices)
    if prices.ndim != 1 or prices.dtype.kind not in "iuf" or not (prices > 0).all():
        raise InputError("Give one price, or a list of them, each above 0.")
    if homes is None:
        return pd.DataFrame(street_possibility(valuation, prices), valuation.streets.index, prices)
    site, degrees = sited(valuation, homes, None), np.full((len(homes), len(prices)), np.nan)
    degrees[site.rows] = site.prices(valuation.market).possibility(prices[:, None]).T
    return pd.DataFrame(degrees, homes.index, prices)


def street_possibility(
    valuation: "Valuation", prices: np.ndarray, rows: np.ndarray | slice = slice(None)
) -> np.ndarray:
    whole = prices[:, None] * divisor(valuation, valuation.home)
    return street_prices(valuation, valuation.home, rows).possibility(whole).T


def summarise(
    valuation: "Valuation", by: By = "name", *, level: float | None = None
) -> gpd.GeoDataFrame:
    """Give the value of whole streets or districts, with a range, the sales and the change.

    `by` is ``"name"``, a column of the streets or the sales, a Series, or polygons. With a trait,
    such as ``"dwelling_type"``, a row is the usual home of each kind, over the whole city. Streets
    of one name that lie apart stay apart.
    A value is the geometric mean along the fronted segments,
    and its range allows for the errors that they share. ``change`` is the last year's, in
    per cent.

    A range holds the truth with the chance `level`, which by default is the valuation's.

    >>> list(valuation.summarise(by="name"))[:5]
    ['value', 'lower', 'upper', 'sales', 'segments']
    """
    level = level_of(valuation, level)
    if kinds := kinds_of_home(valuation, by):
        city = pd.Series("city", valuation.streets.index)
        rows = [
            summarise(each, city, level=level).assign(sales=is_one.sum())
            for each, is_one in kinds.values()
        ]
        return answer_to("summarise", pd.concat(rows).set_axis(pd.Index(list(kinds), name=by)))
    groups, streets = areas_of(valuation, by), valuation.streets
    shares, time = groups.shares(valuation.frontage), time_of(valuation)
    year = last_year(valuation)
    times = np.array([time]) if year is None else np.append(year, time)
    course = course_of(valuation, shares, times, zones_of(groups, by))
    centre = shares @ np.log(streets["value_money"].to_numpy(float)) + course.own[-1]
    prices = prices_of(valuation, centre, course.errors[-1], float(valuation.market.beyond(time)))
    lower, upper = prices.bounds(level)
    change, low, high = np.full((3, len(centre)), np.nan)
    if year is not None:
        moved = prices_of(valuation, *course.moved(0, 1))
        change, low, high = 100 * (np.vstack([moved.value, moved.bounds(level)]) - 1)
    columns = {
        "value": prices.value,
        "lower": lower,
        "upper": upper,
        "sales": (groups.members @ streets["own_sales"].to_numpy()).astype(int),
        "segments": groups.members.sum(axis=1).astype(int),
        "fronted": groups.members @ is_fronted(streets).astype(float) > 0,
        "change": change,
        "change_low": low,
        "change_high": high,
    }
    return answer_to("summarise", groups.table(columns, streets))
