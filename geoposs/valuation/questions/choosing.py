"""Which sales a home is compared with, chosen as an appraiser does or by hand."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.market.breakdown import breakdown, by_field
from geoposs.market.dwellings import TYPE
from geoposs.market.market import SAME_ADDRESS_METRES, Market
from geoposs.market.vagueness import nearest_sales
from geoposs.streets.dates import Date, as_date, dates_of, years_after
from geoposs.valuation.questions.homes import own_of
from geoposs.valuation.questions.reasons import typical_homes
from geoposs.valuation.questions.siting import Sited

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

Listed: TypeAlias = pd.DataFrame | Iterable[Hashable]
Chosen: TypeAlias = Listed | Mapping[Hashable, Listed]
#: Some homes, and the positions in `Resolved.sales` among which to look for their comparables.
Search: TypeAlias = tuple[np.ndarray, np.ndarray]

#: So many of the nearest sales are weighed, and as many of the nearest recent ones.
CANDIDATES = 100
_RECENT_YEARS = 2
# A sale is an outlier below this share of the median weight, which is about five deviations off.
_WILD = 0.4
# The variogram's standard deviations: 35% of the gross adjustment, and 1% for each 100 m.
_ADJUSTMENT_ERROR, _ERROR_A_METRE = 0.35, 1e-4
# To bracket the home in size, a sale may have so many times the variance of the one it replaces.
_BRACKETING = 2.0


@dataclass(frozen=True)
class Limits:
    """The arguments of `comparables` that say which sales may be taken."""

    since: Date | None = None
    until: Date | None = None
    within: float | None = None
    same_type: bool = False
    sales: Chosen | None = None


def choose(valuation: "Valuation", site: Sited, count: int, limits: Limits) -> pd.DataFrame:
    """Pairs of a ``home`` and a ``sale`` of `used_sales`, with the best first and its ``own`` last.

    Each has ``metres``, whether that ``is_sure``, and the ``variance`` of its adjusted log price.
    No price enters the ranking.
    """
    market, sold = valuation.market, valuation.resolved.sales
    homes = market.home_rows(site.spots, site.encoded, site.time)
    time = years_after(dates_of(valuation.used_sales), market.latest)[sold.index]
    first, last = _period(market, limits, site.time)
    if limits.sales is None:
        searches = _searches(market, homes, sold, time, first, last, count, limits.same_type)
    else:
        searches, last = _by_hand(valuation, site, limits), np.full(len(homes), np.inf)

    own = valuation.resolved.positions(own_of(valuation, site))
    columns = {"home": np.nonzero(own >= 0)[0], "sale": own[own >= 0], "metres": 0.0}
    found = [pd.DataFrame(columns | {"is_sure": True, "own": True})]
    for asking, rows in searches:
        if ranks := [*range(1, min(CANDIDATES, len(rows)) + 1)]:
            metres, near, is_sure = nearest_sales(homes.iloc[asking], sold.iloc[rows], ranks)
            pairs = pd.DataFrame({"home": asking.repeat(len(ranks)), "sale": rows[near].ravel()})
            found.append(pairs.assign(metres=metres.ravel(), is_sure=is_sure.ravel(), own=False))
    pairs = pd.concat(found).drop_duplicates(["home", "sale"])
    is_near = pairs["metres"] <= (np.inf if limits.within is None else limits.within)
    pairs = pairs[is_near & (time[pairs["sale"]] <= last[pairs["home"]])].reset_index(drop=True)

    home, sale = pairs["home"].to_numpy(), pairs["sale"].to_numpy()
    years, gross = np.abs(site.time[home] - time[sale]), _gross(valuation, homes, home, sale)
    pairs["variance"] = _variance(market, pairs["metres"].to_numpy(), years, gross)
    pairs["is_other"] = _types(market, homes)[home] != _types(market, sold)[sale]
    pairs = pairs.sort_values(["home", "own", "is_other", "variance"], kind="stable")
    if limits.sales is None:
        sizes = (np.asarray(each.get("size", np.zeros(len(each)))) for each in (sold, homes))
        larger = next(sizes)[pairs["sale"]] - next(sizes)[pairs["home"]]
        pairs = pairs[_best(pairs, larger, count) | pairs["own"]]
    return pairs.assign(sale=sold.index[pairs["sale"]]).reset_index(drop=True)


def _period(market: Market, limits: Limits, time: np.ndarray) -> tuple[float, np.ndarray]:
    """The time of the first sale that may be taken, and each home's last. A year is meant whole."""
    if market.latest is None and (limits.since, limits.until) != (None, None):
        raise InputError("The sales have no dates, so comparables cannot be limited by date.")

    def edge(day: Date, end: str) -> float:
        day = as_date(f"{day}-{end}" if str(day).isdigit() else day)
        return years_after(pd.Series([day]), market.latest)[0]

    last = time if limits.until is None else np.full(len(time), edge(limits.until, "12-31"))
    return -np.inf if limits.since is None else edge(limits.since, "01-01"), last + 1e-9


def _searches(
    market: Market,
    homes: pd.DataFrame,
    sold: pd.DataFrame,
    time: np.ndarray,
    first: float,
    last: np.ndarray,
    count: int,
    same_type: bool,
) -> Iterator[Search]:
    """Homes of one type and year share their searches. Other types only make up the numbers."""
    ours, theirs = _types(market, homes), _types(market, sold)
    is_usable = (time >= first) & (sold["weight"].to_numpy() > _WILD * sold["weight"].median())
    for asking in homes.groupby([ours, np.ceil(last)]).indices.values():
        is_open = is_usable & (time <= last[asking].max())
        is_like = is_open & (theirs == ours[asking[0]])
        yield asking, np.flatnonzero(is_like)
        recent = min(last[asking].min(), 0) - _RECENT_YEARS
        yield asking, np.flatnonzero(is_like & (time > recent))
        if not same_type and np.sum(is_like & (time <= last[asking].min())) <= count:
            yield asking, np.flatnonzero(is_open)


def _by_hand(valuation: "Valuation", site: Sited, limits: Limits) -> Iterator[Search]:
    if limits.same_type or (limits.since, limits.until, limits.within) != (None,) * 3:
        raise InputError("Sales that are chosen by hand need no limits. Give one or the other.")
    if not isinstance(limits.sales, Mapping):
        yield np.arange(len(site.rows)), _positions(valuation, limits.sales)
        return
    labels = site.frame.index.to_flat_index()
    for home, listed in limits.sales.items():
        if home not in labels:
            raise InputError(f"Sales are chosen for {home!r}, which is no label of the homes.")
        yield np.flatnonzero(labels[site.rows].isin([home])), _positions(valuation, listed)


def _positions(valuation: "Valuation", listed: Listed | None) -> np.ndarray:
    """Sales are named by their labels or, as text, by their ``sale_id``."""
    sales = valuation.used_sales.iloc[valuation.resolved.sales.index]
    listed = listed.index if isinstance(listed, pd.DataFrame) else listed
    names = (
        list(listed) if isinstance(listed, Iterable) and not isinstance(listed, str) else [listed]
    )
    if len(names) > CANDIDATES:
        raise InputError(f"Choose up to {CANDIDATES} sales for a home; got {len(names):,}.")
    labels, is_chosen = sales.index.to_flat_index(), np.zeros(len(sales), bool)
    for name in names:
        is_it = labels.isin([name])
        if isinstance(name, str) and not is_it.any():
            is_it = sales.filter(["sale_id"]).astype(str).eq(name).any(axis=1).to_numpy()
            is_it = is_it if is_it.any() else labels.map(str) == name
        if not is_it.any():
            raise InputError(
                f"No sale that was used has the label or sale_id {name!r}. The column 'status' "
                "of the valuation's sales says why any was set aside."
            )
        is_chosen |= is_it
    return np.flatnonzero(is_chosen)


def _types(market: Market, rows: pd.DataFrame) -> np.ndarray:
    columns = [trait.column for trait in market.dwellings.traits if trait.name == TYPE]
    return rows[columns].to_numpy(float).sum(axis=1)


def _gross(
    valuation: "Valuation", homes: pd.DataFrame, home: np.ndarray, sale: np.ndarray
) -> np.ndarray:
    """Each pair's gross adjustment by the field alone: the sum of its parts' absolute gaps."""
    market, (needed, sale) = valuation.market, np.unique(sale, return_inverse=True)
    rows = pd.concat([homes, valuation.resolved.sales.iloc[needed]], ignore_index=True)
    typical = typical_homes(valuation, _types(market, rows))[1]
    traits, parts = breakdown(market, rows, typical, 0, partial(by_field, market))
    reasons = np.hstack([traits, parts[["place", "date"]]]).T
    gaps = (np.abs(each[home] - each[len(homes) + sale]) for each in reasons)
    return sum(gaps, np.zeros(len(home)))


def _variance(
    market: Market, metres: np.ndarray, years: np.ndarray, gross: np.ndarray
) -> np.ndarray:
    """The variance of the gap between a sale's adjusted log price and the home's.

    It is a variogram: one sale's noise, and what grows with the distance, age and adjustments.
    """
    terms = market.variances.terms
    local = sum(terms.get(name, 0) for name in ("neighbourhood", "block", "segment"))
    variance = market.variances.noise + terms.get("dwelling", 0) + (_ADJUSTMENT_ERROR * gross) ** 2
    variance += 2 * terms.get("address", 0) * (metres > SAME_ADDRESS_METRES)
    variance += 2 * local * -np.expm1(-metres / 400) + (_ERROR_A_METRE * metres) ** 2
    return variance + (terms.get("local drift", 0) + 4e-4) * years


def _best(pairs: pd.DataFrame, larger: np.ndarray, count: int) -> pd.Series:
    """The first `count` of each home's ranked pairs, with one no smaller and one no larger."""
    home, rank = pairs["home"], pairs.groupby("home").cumcount().astype(float)
    worst = pairs["variance"].where(rank < count).groupby(home).transform("max")
    is_fair = ~pairs["own"] & ~pairs["is_other"] & (pairs["variance"] <= _BRACKETING * worst)
    for is_on_side in (larger >= 0, larger <= 0) if count > 1 else ():
        rank[rank[is_fair & is_on_side].groupby(home).head(1).index] -= 10 * CANDIDATES
    return rank.groupby(home).rank() <= count
