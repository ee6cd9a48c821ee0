"""The sales that say most about a home, each adjusted to it: an appraiser's grid."""

from functools import partial
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError, LimitError, warn
from geoposs.learning.threads import plain_algebra
from geoposs.market.assessments import with_assessments
from geoposs.market.breakdown import adjustments, in_money
from geoposs.market.distributions import Prices
from geoposs.market.leaving_out import estimates_without
from geoposs.market.market import Market
from geoposs.sales.identifiers import addresses_of
from geoposs.streets.dates import Date
from geoposs.streets.frontage import name_column, street_names
from geoposs.valuation.asking import answer_to
from geoposs.valuation.questions.choosing import CANDIDATES, Chosen, Limits, choose
from geoposs.valuation.questions.drivers import LOCATION
from geoposs.valuation.questions.homes import identifiers, marks_at, own_of
from geoposs.valuation.questions.reasons import ASSESSMENT, beside
from geoposs.valuation.questions.siting import Sited, sited
from geoposs.valuation.questions.sold import with_fit

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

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
    sales: Chosen | None = None,
) -> gpd.GeoDataFrame:
    """List the `count` sales that say most about each home, indexed by home and sale.

    A sale's ``price`` and its adjustments in money (``for_date``, ``for_area``, ``for_location``
    and so on) add up to ``adjusted``, which is what it suggests for the home. Each adjustment is
    for a difference between the two homes, at a rate that was learned without the sales of either.
    ``net`` and ``gross`` are their totals, with and without signs, in per cent of the price.

    The sales are of the home's type, near, recent and in little need of adjustment, and ``weight``
    is larger for those that are more so. Where it can be, one is no smaller than the home and one
    no larger. The home's ``own`` earlier sales come after the others, and have no weight. A
    warning counts the homes whose own sales are a guess.

    `frame` holds the homes, and `date` is the day of their values, both as in `homes`.

    Parameters
    ----------
    since, until
        The first and last day of the sales. By default they end on the day of the home's value.
    within, same_type
        Take only sales within so many metres, or only of the home's type even if those are few.
    sales
        The sales to list instead: rows of `Valuation.sales`, their labels or their ``sale_id``.
        A dict gives each home's label its own.

    Examples
    --------
    >>> found = valuation.comparables(town.sales.head(1).drop(columns="date"), count=5)
    >>> found["own"].tolist(), float(found["weight"].sum().round(6))
    ([False, False, False, False, False, True], 1.0)
    >>> valuation.comparables(town.sales.head(1), sales=[7, 8]).query("not own").shape[0]
    2
    """
    if not 1 <= count <= CANDIDATES:
        raise InputError(f"count runs from 1 to {CANDIDATES}; got {count}.")
    if len(frame) > MOST_COMPARED:
        raise LimitError(f"Comparables are listed for up to {MOST_COMPARED:,} homes at a time.")
    valuation, limits = with_fit(valuation), Limits(since, until, within, same_type, sales)
    site = sited(valuation, frame, date)
    valuation.register.warn_of_doubts(marks_at(valuation, site))
    return grid(valuation, frame.index, site, count, limits)


@plain_algebra()
def grid(
    valuation: "Valuation", labels: pd.Index, site: Sited, count: int, limits: Limits
) -> gpd.GeoDataFrame:
    pairs, market = choose(valuation, site, count, limits), valuation.market
    if alone := len(site.rows) - pairs["home"][~pairs["own"]].nunique():
        warn(f"{alone:,} homes have no comparable sale within these limits.")
    home, chosen = pairs["home"].to_numpy(), valuation.used_sales.iloc[pairs["sale"]]
    paid, precision = chosen["price"].to_numpy(float), ~pairs["own"] / pairs["variance"]
    money = in_money(_steps(valuation, site, home, pairs["sale"].to_numpy()), paid).add_prefix(FOR)

    known = [
        "sale_id",
        *identifiers(valuation, chosen),
        "price",
        "date" if "date" in chosen else "year",
    ]
    stated = [*market.dwellings.names, *(each.name for each in market.assessments)]
    ours = identifiers(valuation, site.frame.iloc[site.rows[home]])
    table = chosen.filter(list(dict.fromkeys([*known, *stated]))).assign(
        distance=pairs["metres"].where(pairs["is_sure"]).array,
        **{name: amounts.array for name, amounts in money.items()},
        net=100 * money.sum(axis=1).array / paid,
        gross=100 * money.abs().sum(axis=1).array / paid,
        adjusted=paid + money.sum(axis=1).array,
        weight=(precision / precision.groupby(home).transform("sum")).fillna(0).array,
        own=pairs["own"].array,
        **{f"home_{name}": cells for name, cells in ours.items()},
    )
    if not any(addresses_of(table)) and name_column(valuation.streets) is not None:
        segments = valuation.resolved.sales["segment"][pairs["sale"]]
        names = street_names(valuation.streets).set_axis(valuation.segments)
        names = names[~names.index.duplicated()].reindex(segments).replace("", None)
        table = table.drop(columns="street", errors="ignore")
        table.insert(0, "street", names.array)
    index = [labels.to_flat_index()[site.rows[home]], chosen.index.to_flat_index()]
    table = gpd.GeoDataFrame(table, geometry=chosen.geometry.array)
    table = table.set_axis(pd.MultiIndex.from_arrays(index, names=["home", "sale"]))
    return answer_to("comparables", table)


def _steps(valuation: "Valuation", site: Sited, home: np.ndarray, sale: np.ndarray) -> pd.DataFrame:
    """Each pair's adjustments in log price, by the market without its two homes' sales."""
    market, resolved, sold = valuation.market, valuation.resolved, valuation.used_sales.iloc[sale]
    start = resolved.sales.loc[sale].reset_index(drop=True)
    end = market.home_rows(site.spots, site.encoded, site.time).iloc[home].reset_index(drop=True)
    # A trait that neither home states is filled in alike for both, and so gets no adjustment.
    is_unstated = np.isnan(market.dwellings.encode(sold)) & np.isnan(site.encoded[home])
    for trait, rows in zip(market.dwellings.traits, is_unstated.T, strict=True):
        start[trait.column] = np.where(rows, end[trait.column], start[trait.column])
    unseen = np.hstack([valuation.register.of_sales(sale), own_of(valuation, site)[home]])
    estimate = partial(estimates_without, resolved, resolved.positions(unseen))
    traits, parts = adjustments(market, start, end, estimate)

    theirs = parts.pop("sale").to_numpy()
    if market.assessments:
        ours = theirs + traits.sum(axis=1).to_numpy() + parts.sum(axis=1).to_numpy()
        parts[ASSESSMENT] = _for_assessments(market, ours, site.traits.iloc[home], site.time[home])
        parts[ASSESSMENT] -= _for_assessments(market, theirs, sold, start.get("time", 0.0))
    steps = beside(traits, parts.rename(columns={"place": LOCATION}), [])
    steps.insert(0, "date", steps.pop("date"))
    return steps


def _for_assessments(
    market: Market, centre: np.ndarray, assessed: pd.DataFrame, time: np.ndarray
) -> np.ndarray:
    prices = Prices(centre, np.ones(len(centre)), market.home_errors.tails)
    return with_assessments(prices, market, assessed, np.asarray(time)).centre - centre
