"""Why a street, or one home, is worth what it is: parts in money that add up to its value."""

from collections.abc import Hashable
from functools import partial
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.learning.threads import plain_algebra
from geoposs.market.breakdown import breakdown, by_market, in_money
from geoposs.market.dwellings import TYPE, Kind
from geoposs.market.leaving_out import estimates_without, unsold
from geoposs.streets.dates import Date
from geoposs.valuation.asking import answer_to, divisor, street_prices, time_of
from geoposs.valuation.questions.drivers import LOCATION, by_theme, typical_value, unstable_themes
from geoposs.valuation.questions.homes import own_of, prices_of
from geoposs.valuation.questions.siting import Sited, sited
from geoposs.valuation.questions.sold import with_fit

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

BUILDING, OWN_SALE, ASSESSMENT = "building", "own_sale", "assessment"


def reasons(
    valuation: "Valuation",
    segment: Hashable | None = None,
    *,
    homes: gpd.GeoDataFrame | None = None,
    date: Date | None = None,
    own_sales: bool = True,
) -> pd.DataFrame | pd.Series:
    """Add up from the city's ``typical`` value to each street's or home's ``value``, in money.

    Between the two stand the supported themes and ``location``. ``attrs["unstable"]`` names the
    themes that have an unstable driver.

    Parameters
    ----------
    segment
        The index label of the one row to return.
    homes
        Each starts from the typical home of its own type, and also has a part for each trait, its
        ``building``, its ``date`` and its ``own_sale``.
    date, own_sales
        How the homes are valued, as in `homes`.

    Examples
    --------
    >>> parts = valuation.reasons(0)
    >>> bool(abs(parts.drop("value").sum() - parts["value"]) < 0.01)
    True
    >>> list(valuation.reasons(homes=town.sales.head(1)))[:5]
    ['typical', 'area', 'dwelling_type', 'building', 'date']
    """
    if homes is not None and segment is not None:
        raise InputError("Give a segment or homes, and not both.")
    facts = {"unstable": unstable_themes(valuation)}
    if homes is not None:
        valuation = valuation if own_sales else with_fit(valuation)
        site = sited(valuation, homes, date)
        table, starts = of_homes(valuation, site, own_sales=own_sales)
        table = table.set_axis(site.rows).reindex(range(len(homes))).set_axis(homes.index)
        return answer_to("reasons", table, of="homes", typical=starts, **facts)
    if date is not None:
        raise InputError("For the streets at another date, ask valuation.at(date).reasons().")
    if segment is not None and segment not in valuation.streets.index:
        raise InputError(f"No segment has the index label {segment!r}. Give the label of one.")
    typical, parts = typical_value(valuation), _themes(valuation)
    value = valuation.streets["value_money"].to_numpy(float)
    parts[LOCATION] = np.log(value / typical) - parts.sum(axis=1)
    table = in_money(parts, typical).assign(value=value)
    table.insert(0, "typical", typical)
    return answer_to("reasons", table if segment is None else table.loc[segment], **facts)


@plain_algebra()
def of_homes(
    valuation: "Valuation", site: Sited, *, own_sales: bool
) -> tuple[pd.DataFrame, dict[float, dict[str, Any]]]:
    """The reasons, and the home that each of their ``typical`` values is for."""
    market, estimate = valuation.market, partial(by_market, valuation.market)
    rows, own = market.home_rows(site.spots, site.encoded, site.time), np.zeros(len(site.rows))
    if not own_sales:
        unseen = valuation.resolved.positions(own_of(valuation, site))
        rows, estimate = (
            unsold(rows, unseen),
            partial(estimates_without, valuation.resolved, unseen),
        )
    elif valuation.sales is not None:
        own = (own_of(valuation, site) >= 0).sum(axis=1)
    is_type = np.array(market.dwellings.names, object) == TYPE
    starts, table, which = typical_homes(valuation, site.encoded[:, is_type].sum(axis=1))
    values = [_typical_price(valuation, home) for home in starts]
    typical = np.array(values)[which]
    traits, parts = breakdown(market, rows, table, time_of(valuation), estimate)
    if market.assessments:
        centre = prices_of(valuation, site, own_sales=own_sales).centre
        parts[ASSESSMENT] = centre - traits.sum(axis=1) - parts.sum(axis=1)
    # The address's effect is credited to the home's own sales by their share of the sales there.
    at_address = np.append(market.sales_at_address, 0)[rows["address"].to_numpy()]
    owed = (own / at_address.clip(1)).clip(0, 1) * parts["address"] + (own > 0) * parts["dwelling"]
    themes = _themes(valuation).iloc[site.street].set_axis(parts.index)
    others = {
        BUILDING: parts[["building", "address", "dwelling"]].sum(axis=1) - owed,
        "date": parts["date"],
        **themes,
        LOCATION: parts["place"] - np.log(typical) - themes.sum(axis=1),
        OWN_SALE: owed,
        **parts.filter([ASSESSMENT]),
    }
    table = in_money(beside(traits, pd.DataFrame(others), ["typical", "value"]), typical)
    table.insert(0, "typical", typical)
    return table.assign(value=table.sum(axis=1)), dict(zip(values, starts, strict=True))


def typical_homes(
    valuation: "Valuation", types: np.ndarray
) -> tuple[list[dict[str, Any]], pd.DataFrame, np.ndarray]:
    """The typical home of each distinct encoded type; a table with each row's; and which that is.

    The reference home stands for its own type, and for an unknown one.
    """
    dwellings, reference = valuation.market.dwellings, valuation.home
    kind = next((t for t in dwellings.traits if isinstance(t, Kind) and t.name == TYPE), None)
    codes, which = np.unique(np.nan_to_num(types, nan=-1).astype(int), return_inverse=True)
    homes = [reference] * max(len(codes), 1)
    if kind is not None and valuation.sales is not None:
        sales = pd.DataFrame(valuation.used_sales).filter(dwellings.names)
        sold, usual = kind.encode(sales[TYPE]), kind.encode(pd.Series([reference.get(TYPE)]))[0]
        for at, code in enumerate(codes):
            if code != usual and len(names := sales[TYPE][sold == code].dropna()):
                homes[at] = dwellings.typical(sales, {TYPE: names.iloc[0]})
    return homes, pd.concat(map(dwellings.one, homes)).iloc[which], which


def _typical_price(valuation: "Valuation", home: dict[str, Any]) -> float:
    """That of a whole `home` on a typical street."""
    if home == valuation.home:
        return typical_value(valuation) * divisor(valuation, home)
    prices = street_prices(valuation, home)
    return float(np.exp(np.average(np.log(prices.value), weights=valuation.city)))


def beside(traits: pd.DataFrame, others: pd.DataFrame, taken: list[str]) -> pd.DataFrame:
    """A trait may bear the name of another part, and is then called ``trait_`` and that."""
    clashes = {name: f"trait_{name}" for name in (*others, *taken)}
    return pd.concat([traits.rename(columns=clashes), others], axis=1)


def _themes(valuation: "Valuation") -> pd.DataFrame:
    streets = valuation.streets
    return by_theme(valuation, valuation.effects.contributions(streets, valuation.city))
