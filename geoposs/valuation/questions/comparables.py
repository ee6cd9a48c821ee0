"""The sales that say most about a home, each adjusted to it: an appraiser's grid."""

from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError, LimitError, warn
from geoposs.market.assessments import with_assessments
from geoposs.market.breakdown import adjustments, in_money
from geoposs.market.dwellings import TYPE
from geoposs.market.market import SAME_ADDRESS_METRES, Market, sale_variance
from geoposs.market.vagueness import nearest_sales
from geoposs.streets.dates import Date, as_date, dates_of, years_after
from geoposs.valuation.asking import answer_to
from geoposs.valuation.questions.drivers import LOCATION
from geoposs.valuation.questions.homes import Sited, sited
from geoposs.valuation.questions.reasons import (
    ASSESSMENT,
    beside,
    own_sales,
    sold_homes,
)
from geoposs.valuation.questions.sold import spots_of_sales

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

_CANDIDATES = 100
MOST_COMPARED = 50_000
#: What the name of each adjustment's column begins with.
FOR = "for_"


def comparables(
    valuation: "Valuation",
    frame: gpd.GeoDataFrame,
    *,
    count: int = 10,
    date: Date | None = None,
    since: Date | None = None,
    until: Date | None = None,
    within: float | None = None,
    same_type: bool = False,
) -> gpd.GeoDataFrame:
    """List the `count` sales that say most about each home, indexed by home and sale.

    A sale's ``price`` and its adjustments in money (``for_date``, ``for_area``, ``for_location``
    and so on) add up to ``adjusted``, which is what it suggests for the home. ``net`` and
    ``gross`` are their totals, with and without signs, in per cent of the price. ``weight`` is
    larger for sales that are near, recent and alike. The value itself draws on all sales, so it is
    close to their weighted mean, but not equal to it. The home's ``own`` earlier sales come after
    the others, and have no weight.

    Parameters
    ----------
    since, until
        The first and last day of the sales. By default they end on the day of the home's value.
    within, same_type
        Take only sales within so many metres, or of the home's dwelling type.

    Examples
    --------
    >>> found = valuation.comparables(town.sales.head(1).drop(columns="date"), count=5)
    >>> found["own"].tolist(), float(found["weight"].sum().round(6))
    ([False, False, False, False, False, True], 1.0)
    """
    if not 1 <= count <= _CANDIDATES:
        raise InputError(f"count runs from 1 to {_CANDIDATES}; got {count}.")
    if len(frame) > MOST_COMPARED:
        raise LimitError(f"Comparables are listed for up to {MOST_COMPARED:,} homes at a time.")
    limits = {"since": since, "until": until, "within": within, "same_type": same_type}
    return grid(valuation, frame.index, sited(valuation, frame, date), count, **limits)


def grid(
    valuation: "Valuation", labels: pd.Index, site: Sited, count: int, **limits: Any
) -> gpd.GeoDataFrame:
    sales, market = valuation.used_sales, valuation.market
    places, encoded = sold_homes(valuation)
    time, price = years_after(dates_of(sales), market.latest), sales["price"].to_numpy(float)
    pairs = _candidates(valuation, site, places, encoded, time, **limits)
    if alone := len(site.rows) - pairs["home"][~pairs["own"]].nunique():
        warn(f"{alone:,} homes have no comparable sale within these limits.")

    needed, pairs["at"] = np.unique(pairs["sale"], return_inverse=True)
    sold, spots = sales.iloc[needed], spots_of_sales(valuation, sales.iloc[needed])
    theirs = market.homes(spots, encoded[needed], time[needed])
    centre = with_assessments(theirs, market, sold, time[needed]).centre[pairs["at"]]
    home, sale = pairs["home"].to_numpy(), pairs["sale"].to_numpy()
    pairs["adjustment"] = site.prices(valuation.market).centre[home] - centre
    pairs["doubt"] = _doubt(
        market,
        pairs["metres"].to_numpy(),
        years=np.abs(site.time[home] - time[sale]),
        unlikeness=market.dwellings.unlikeness(site.encoded, encoded[needed], home, pairs["at"]),
        adjustment=pairs["adjustment"].to_numpy(),
        surprise=np.log(price[sale]) - centre,
    )
    pairs = pairs.sort_values(["home", "own", "doubt"], kind="stable")
    pairs = pairs[(pairs.groupby("home").cumcount() < count) | pairs["own"]]

    home = pairs["home"].to_numpy()
    start = market.home_rows(spots, encoded[needed], time[needed]).iloc[pairs["at"]]
    end = market.home_rows(site.spots, site.encoded, site.time).iloc[home]
    traits, parts = adjustments(market, *(rows.reset_index(drop=True) for rows in (start, end)))
    if market.assessments:
        parts[ASSESSMENT] = pairs["adjustment"].array - traits.sum(axis=1) - parts.sum(axis=1)
    steps = beside(traits, parts.rename(columns={"place": LOCATION}), [])
    steps.insert(0, "date", steps.pop("date"))
    paid = price[pairs["sale"]]
    money, trust = in_money(steps, paid).add_prefix(FOR), ~pairs["own"] / pairs["doubt"]
    chosen = sales.iloc[pairs["sale"]]
    when = "date" if "date" in chosen else "year"
    table = chosen.filter(["sale_id", "address", "price", when, *market.dwellings.names]).assign(
        distance=pairs["metres"].where(pairs["is_sure"]).array,
        **{name: amounts.array for name, amounts in money.items()},
        net=100 * money.sum(axis=1).array / paid,
        gross=100 * money.abs().sum(axis=1).array / paid,
        adjusted=paid + money.sum(axis=1).array,
        weight=(trust / trust.groupby(home).transform("sum")).fillna(0).array,
        own=pairs["own"].array,
    )
    index = [labels.to_flat_index()[site.rows[home]], chosen.index.to_flat_index()]
    table = gpd.GeoDataFrame(table, geometry=chosen.geometry.array)
    table = table.set_axis(pd.MultiIndex.from_arrays(index, names=["home", "sale"]))
    return answer_to("comparables", table)


def _candidates(
    valuation: "Valuation",
    site: Sited,
    places: pd.DataFrame,
    encoded: np.ndarray,
    time: np.ndarray,
    since: Date | None = None,
    until: Date | None = None,
    within: float | None = None,
    same_type: bool = False,
) -> pd.DataFrame:
    """Pairs of a ``home`` and a ``sale``: the nearest that the limits allow, and its ``own``."""
    market = valuation.market
    if market.latest is None and (since, until) != (None, None):
        raise InputError("The sales have no dates, so comparables cannot be limited by date.")
    # A bare year is meant whole.
    since, until = (
        f"{day}-{end}" if str(day).isdigit() else day
        for day, end in ((since, "01-01"), (until, "12-31"))
    )
    first, last = (
        usual if day is None else years_after(pd.Series([as_date(day)]), market.latest)[0]
        for day, usual in ((since, -np.inf), (until, site.time))
    )
    last = np.broadcast_to(last + 1e-9, len(site.rows))
    is_type = (np.array(market.dwellings.names, object) == TYPE) & same_type
    ours, theirs = (each[:, is_type].sum(axis=1) for each in (site.encoded, encoded))

    own = own_sales(site, places, encoded, valuation)
    home = np.nonzero(own >= 0)[0]
    columns = {"home": home, "sale": own[own >= 0], "metres": 0.0, "is_sure": True, "own": True}
    found = [pd.DataFrame(columns)]
    # Homes of one type and year share a search, so that the limits leave them enough sales.
    alike = pd.DataFrame({"type": np.nan_to_num(ours, nan=-1), "year": np.ceil(last)})
    for homes in alike.groupby(["type", "year"]).indices.values():
        is_open = (time >= first) & (time <= last[homes].max())
        rows = np.flatnonzero(is_open & ((theirs == ours[homes[0]]) | np.isnan(ours[homes[0]])))
        if ranks := [*range(1, min(_CANDIDATES, len(rows)) + 1)]:
            metres, near, is_sure = nearest_sales(site.spots.iloc[homes], places.iloc[rows], ranks)
            pairs = pd.DataFrame({"home": homes.repeat(len(ranks)), "sale": rows[near].ravel()})
            found.append(pairs.assign(metres=metres.ravel(), is_sure=is_sure.ravel(), own=False))
    pairs = pd.concat(found).drop_duplicates(["home", "sale"])
    is_near = pairs["metres"] <= (np.inf if within is None else within)
    return pairs[is_near & (time[pairs["sale"]] <= last[pairs["home"]])].reset_index(drop=True)


def _doubt(
    market: Market,
    metres: np.ndarray,
    *,
    years: np.ndarray,
    unlikeness: np.ndarray,
    adjustment: np.ndarray,
    surprise: np.ndarray,
) -> np.ndarray:
    """The variance of the gap to expect between a sale's adjusted log price and the home's."""
    terms, noise = market.variances.terms, sale_variance(market.variances)
    local = sum(terms.get(name, 0) for name in ("neighbourhood", "street graph", "segment"))
    doubt = noise * (np.maximum(1, surprise**2 / (4 * noise)) + 0.2 * unlikeness)
    doubt += terms.get("address", 0) * (metres > SAME_ADDRESS_METRES)
    doubt += 2 * local * -np.expm1(-metres / 400)
    return doubt + (terms.get("local drift", 0) + 4e-4) * years + (0.25 * adjustment) ** 2
