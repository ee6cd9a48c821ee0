"""Where a budget reaches, and what whole streets and districts are worth."""

from collections.abc import Mapping
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.valuation.appraisal import Appraised
from geoposs.valuation.questions.groups import By, groups_of
from geoposs.valuation.questions.homes import sited
from geoposs.valuation.questions.time import yearly_change
from geoposs.valuation.summary import home_in_words

VERDICTS = ("surely", "possibly", "surely not")


def possibility(
    town: Appraised, prices: np.ndarray, homes: gpd.GeoDataFrame | None
) -> pd.DataFrame:
    if prices.ndim != 1 or prices.dtype.kind not in "iuf" or not (prices > 0).all():
        raise InputError("Give one price, or a list of them, each above 0.")
    if homes is None:
        home = town.appraisal.home
        whole = prices[:, None] * town.divisor(home)
        degrees = town.prices(home, town.time(None)).possibility(whole)
        return pd.DataFrame(degrees.T, town.streets.index, prices)
    site, degrees = sited(town, homes, None), np.full((len(homes), len(prices)), np.nan)
    degrees[site.rows] = site.prices(town).possibility(prices[:, None]).T
    return pd.DataFrame(degrees, homes.index, prices)


def under(
    town: Appraised, budget: float, home: Mapping[str, Any] | None, level: float
) -> gpd.GeoDataFrame:
    if not (np.isfinite(budget) and budget > 0):
        raise InputError(f"The budget is the price of a whole home, above 0; got {budget}.")
    home = town.home(home)
    prices = town.prices(home, town.time(None))
    possibility, necessity = prices.under(budget)
    verdict = np.where(necessity >= level, 0, np.where(possibility > 1 - level, 1, 2))
    lower, upper = prices.bounds(level)
    return town.on_streets(
        {
            "possibility": possibility,
            "necessity": necessity,
            "verdict": pd.Categorical.from_codes(verdict, VERDICTS, ordered=True),
            "value": prices.value,
            "lower": lower,
            "upper": upper,
            "budget": budget,
            "home": home_in_words(home),
        }
    )


def summarise(town: Appraised, by: By, level: float) -> gpd.GeoDataFrame:
    groups, streets = groups_of(town.streets, by), town.streets
    shares, time = groups.shares(town.frontage), town.time(None)
    draws = town.averages(shares, town.appraisal.home, time)[1]
    centre = shares @ np.log(streets["value_money"].to_numpy(float))
    prices = town.spread(centre, draws, float(town.market.beyond(time)))
    lower, upper = prices.bounds(level)
    change, low, high = yearly_change(town, shares, level)
    columns = {
        "value": prices.value,
        "lower": lower,
        "upper": upper,
        "sales": (groups.members @ streets["own_sales"].to_numpy()).astype(int),
        "segments": groups.members.sum(axis=1).astype(int),
        "fronted": groups.members @ streets["fronted"].to_numpy(float) > 0,
        "change": change,
        "change_low": low,
        "change_high": high,
    }
    return groups.table(columns, streets)
