"""What the questions share: the home, date and level that are asked about, and their prices."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.data_schemas.sales import PLOT, TYPE
from geoposs.errors import InputError, warn
from geoposs.market.distributions import Prices, check_level
from geoposs.market.market import Market
from geoposs.sales.preparing import FEWEST_SALES
from geoposs.streets.dates import YEAR, Date, as_date, years_after
from geoposs.valuation.units import in_unit, metric_home

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

Answer = TypeVar("Answer", pd.DataFrame, pd.Series)
NO_PLOTS = (
    "Land cannot be told from building without sales of bare plots, since the price of a home "
    f"covers both. Give at least {FEWEST_SALES} of them beside the homes' sales, with "
    "read_sales(..., plots=True) or --plots, or as rows with the dwelling_type 'plot' and a lot."
)


def answer_to(question: str, table: Answer, **asked: Any) -> Answer:
    """Note on a new table which question it answers, so that it can be drawn and written."""
    table.attrs = {"question": question, **asked}
    return table


def on_streets(valuation: "Valuation", columns: dict[str, Any]) -> gpd.GeoDataFrame:
    streets = valuation.streets
    return gpd.GeoDataFrame(columns, streets.index, geometry=streets.geometry.array)


def level_of(valuation: "Valuation", level: float | None) -> float:
    level = valuation.level if level is None else level
    check_level(level)
    return level


def is_a_plot(home: Mapping[str, Any] | None) -> bool:
    return str((home or {}).get(TYPE)).strip().casefold() == PLOT


def home_of(valuation: "Valuation", given: Mapping[str, Any] | None) -> dict[str, Any]:
    """The reference home, or `given` completed with what is usual for such a home."""
    dwellings, reference = valuation.market.dwellings, valuation.home
    if given is None:
        return reference
    if is_a_plot(given) and not any(PLOT in getattr(t, "known", ()) for t in dwellings.traits):
        raise InputError(NO_PLOTS)
    if "dwelling_type" in reference:
        given = {"dwelling_type": reference["dwelling_type"], **given}
    sold = [reference] if valuation.sales is None else valuation.used_sales
    home = dwellings.typical(pd.DataFrame(sold), metric_home(given))
    if reason := dwellings.strange(pd.DataFrame([home], index=[0]))[0]:
        warn(f"This home is unusual ({reason}), so its values deserve less trust.")
    return home


def time_of(valuation: "Valuation", date: Date | None = None) -> float:
    """Years from the latest sale to `date`, which by default is the valuation's."""
    return years_to(valuation.market, valuation.date if date is None else date)


def years_to(market: Market, date: Date | None) -> float:
    """From the market's latest sale, which is also the default."""
    if date is None:
        return 0.0
    if market.latest is None:
        raise InputError("The sales have no dates, so values cannot be given at a date.")
    time = float(years_after(pd.Series([day := as_date(date)]), market.latest)[0])
    if time < -market.span - 1:
        first = market.latest - market.span * YEAR
        raise InputError(f"The sales begin in {first:%B %Y}, so {day:%Y-%m-%d} cannot be valued.")
    return time


def street_prices(
    valuation: "Valuation",
    home: Mapping[str, Any],
    rows: np.ndarray | slice = slice(None),
    client: Any = None,
) -> Prices:
    """The typical price of a whole home on each street, or on some `rows` of them."""
    market = valuation.market
    return market.streets(
        valuation.segments[rows], market.dwellings.one(home), time_of(valuation), client
    )


def divisor(valuation: "Valuation", home: Mapping[str, Any]) -> float:
    """What turns the price of the home into the unit of ``value_money``."""
    return in_unit(float(home["area"]), valuation.area_unit) if valuation.per_area else 1.0


def per_cent(log_ratio: np.ndarray | float) -> np.ndarray:
    return 100 * np.expm1(log_ratio)
