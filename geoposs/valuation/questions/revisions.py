"""Why values differ between two valuations: the market moved, or new sales revised them."""

from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.market.vagueness import nearest_sales
from geoposs.sales.linking import identities, unchanged
from geoposs.sales.placing import StreetMap
from geoposs.streets.frontage import is_fronted
from geoposs.valuation.asking import answer_to, divisor, on_streets, street_prices
from geoposs.valuation.questions.homes import identifiers, own_of, prices_of
from geoposs.valuation.questions.siting import sited
from geoposs.valuation.questions.sold import spots_of_sales, with_fit

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

_NEAR_METRES, _CANDIDATES, _NAMED = 600.0, 20, 3


def compare(
    valuation: "Valuation",
    earlier: "Valuation",
    *,
    homes: gpd.GeoDataFrame | None = None,
    large: float = 5.0,
    own_sales: bool = True,
) -> gpd.GeoDataFrame:
    """Split the change since an `earlier` valuation, for each street or each of some `homes`.

    ``before`` and ``change`` add up to ``value``, in money. Of the change, ``market`` is how far
    prices moved between the two dates, as they are now known. ``revision`` is how far the new
    evidence moves the value at the earlier date against the city's, and
    ``revised`` is that in per cent.

    Parameters
    ----------
    large
        A revision is ``large`` from so many per cent, and ``sales`` then names the new sales nearby
        that pulled most in its direction.
    own_sales
        With False, both valuations value each of the `homes` as if it had never sold.

    Examples
    --------
    >>> earlier = valuation.streets.poss.value(town.sales[town.sales["date"] < "2024"])
    >>> found = valuation.compare(earlier)
    >>> bool((found["market"] + found["revision"] - found["change"]).abs().max() < 0.01)
    True
    """
    if (valuation.date is None) != (earlier.date is None) or (
        valuation.date is not None and earlier.date > valuation.date
    ):
        raise InputError("Ask the later valuation, and give it the earlier one.")
    if homes is None and not own_sales:
        raise InputError("Only homes have sales of their own. Give homes, or leave own_sales out.")
    then = valuation if valuation.date is None else valuation.at(earlier.date)
    home = {name: valuation.home[name] for name in earlier.home if name in valuation.home}
    was, now = street_prices(earlier, home), street_prices(then, valuation.home)
    # The index is smooth, so a city-wide move also restates the earlier date. That part counts as
    # the market's, unless no time has passed in which the market could have moved.
    level = 1.0
    if valuation.date != earlier.date:
        level = np.exp(
            np.average(was.centre, weights=earlier.city) - np.average(now.centre, weights=then.city)
        )
    if homes is None:
        is_same = np.array_equal(valuation.market.ground.middle, earlier.market.ground.middle)
        if not (is_same and valuation.streets.index.equals(earlier.streets.index)):
            raise InputError("The two valuations have other streets. Compare some homes instead.")
        before, restated = np.array([was.value, now.value]) / divisor(valuation, valuation.home)
        value = valuation.streets["value_money"].to_numpy(float)
        spots, counts = valuation.market.ground.spots(valuation.segments), is_fronted(then.streets)
    else:
        if not own_sales:
            valuation, earlier = with_fit(valuation), with_fit(earlier)
        before, restated, value = found = np.full((3, len(homes)), np.nan)
        asked = (earlier, earlier.date), (valuation, earlier.date), (valuation, valuation.date)
        for row, (each, day) in zip(found, asked, strict=True):
            site = sited(each, homes, day)
            row[site.rows] = prices_of(each, site, own_sales=own_sales).value
        spots, counts = site.spots.set_axis(site.rows), np.ones(len(homes), bool)
    restated = restated * level
    revised = 100 * (restated / before - 1)
    is_large = (np.abs(revised) >= large) & counts
    behind = np.full(len(value), None, object)
    if is_large.any() and valuation.sales is not None and earlier.sales is not None:
        rows = spots.index.get_indexer(np.flatnonzero(is_large))
        unseen = np.full((len(rows), 1), -1) if own_sales else own_of(valuation, site)[rows]
        signs = np.sign(revised[is_large])
        behind[is_large] = _sales_behind(valuation, earlier, spots.iloc[rows], signs, unseen)
    columns = {
        "before": before,
        "value": value,
        "change": value - before,
        "market": value - restated,
        "revision": restated - before,
        "revised": revised,
        "large": is_large,
        "sales": behind,
    }
    if homes is None:
        table = on_streets(valuation, columns)
    else:
        columns |= identifiers(valuation, homes, columns)
        table = gpd.GeoDataFrame(columns, homes.index, geometry=site.shapes(valuation))
    days = [f"{day:%Y-%m-%d}" for day in (earlier.date, valuation.date) if day is not None]
    return answer_to("compare", table, days=days)


def _sales_behind(
    valuation: "Valuation",
    earlier: "Valuation",
    spots: pd.DataFrame,
    signs: np.ndarray,
    unseen: np.ndarray,
) -> list[str | None]:
    """The sales behind each revision, by their error under the earlier valuation and nearness.

    Those that are `unseen` by a spot's value do not count for it.
    """
    sales = valuation.used_sales
    streets = StreetMap(valuation.named, valuation.gazetteer)
    old, new = identities(earlier.used_sales, streets), identities(sales, streets)
    position = np.flatnonzero(~unchanged(old, new))
    sales = sales.iloc[position]
    if sales.empty:
        return [None] * len(spots)
    places, market = spots_of_sales(valuation, sales), earlier.market
    expected = market.homes(
        spots_of_sales(earlier, sales), market.dwellings.encode(sales), np.zeros(len(sales))
    )
    surprise = np.log(sales["price"].to_numpy(float)) - expected.centre
    # The city-wide move is taken out, and outliers are clipped, since the fit downweights them.
    surprise = (surprise - np.median(surprise)).clip(-3 * expected.scale, 3 * expected.scale)
    metres, near, _ = nearest_sales(spots, places, [*range(1, min(_CANDIDATES, len(sales)) + 1)])
    pull = signs[:, None] * surprise[near] * np.exp(-3 * metres / _NEAR_METRES)
    pull *= (metres <= _NEAR_METRES) & (position[near][..., None] != unseen[:, None]).all(axis=2)
    labels = pd.Series(sales.index.to_flat_index(), dtype=object)
    names = pd.Series(sales["sale_id"].array if "sale_id" in sales else labels, dtype=object)
    names = names.where(names.notna(), labels).map(str).to_numpy()
    best = np.argsort(-pull, axis=1)[:, :_NAMED]
    return [
        ", ".join(names[rows[top[each[top] > 0]]]) or None
        for rows, each, top in zip(near, pull, best, strict=True)
    ]
