"""Why a street, or one home, is worth what it is: parts in money that add up to its value."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geoposs.errors import InputError
from geoposs.market.breakdown import breakdown, in_money
from geoposs.market.dwellings import AREA
from geoposs.market.keys import MOST_OWN_SALES
from geoposs.market.market import SAME_ADDRESS_METRES
from geoposs.market.vagueness import doors
from geoposs.streets.crs import to_metric
from geoposs.streets.dates import Date
from geoposs.valuation.asking import answer_to, divisor, time_of
from geoposs.valuation.questions.drivers import LOCATION, by_theme, typical_value, unstable_themes
from geoposs.valuation.questions.homes import Sited, sited
from geoposs.valuation.questions.sold import spots_of_sales

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

BUILDING, OWN_SALE, ASSESSMENT = "building", "own_sale", "assessment"
_SAME_SIZE = 0.001


def reasons(
    valuation: "Valuation",
    segment: Hashable | None = None,
    *,
    homes: gpd.GeoDataFrame | None = None,
    date: Date | None = None,
) -> pd.DataFrame | pd.Series:
    """Add up from the city's ``typical`` value to each street's or home's ``value``, in money.

    Between the two stand the supported themes and ``location``. With the index label of a
    `segment`, returns that row. For `homes`, valued at `date` as `homes` does it, there are also
    each trait, the ``building``, the ``date`` and the home's ``own_sale``. ``attrs["unstable"]``
    names the themes that have an unstable driver.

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
        site = sited(valuation, homes, date)
        table = of_homes(valuation, site).set_axis(site.rows).reindex(range(len(homes)))
        return answer_to("reasons", table.set_axis(homes.index), of="homes", **facts)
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


def of_homes(valuation: "Valuation", site: Sited) -> pd.DataFrame:
    market, typical = valuation.market, typical_value(valuation)
    typical *= divisor(valuation, valuation.home)
    rows = market.home_rows(site.spots, site.encoded, site.time)
    reference = market.dwellings.one(valuation.home)
    traits, parts = breakdown(market, rows, reference, time_of(valuation))
    if market.assessments:
        estimate = traits.sum(axis=1) + parts.sum(axis=1)
        parts[ASSESSMENT] = site.prices(valuation.market).centre - estimate
    # What was learned of an address is owed to the home's own sales as far as they are its sales.
    own = np.zeros(len(rows))
    if valuation.sales is not None:
        own = (own_sales(site, *sold_homes(valuation), valuation) >= 0).sum(axis=1)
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
    return table.assign(value=table.sum(axis=1))


def beside(traits: pd.DataFrame, others: pd.DataFrame, taken: list[str]) -> pd.DataFrame:
    """A trait may bear the name of another part, and is then called ``trait_`` and that."""
    clashes = {name: f"trait_{name}" for name in (*others, *taken)}
    return pd.concat([traits.rename(columns=clashes), others], axis=1)


def sold_homes(valuation: "Valuation") -> tuple[pd.DataFrame, np.ndarray]:
    """Where the used sales are, and their encoded traits. Points need no streets for that."""
    sales = valuation.used_sales
    encoded = valuation.market.dwellings.encode(sales)
    if set(valuation.summary.get("placed_by", ())) - {"point"}:
        return spots_of_sales(valuation, sales), encoded
    points = to_metric(sales[[sales.geometry.name]], valuation.layout.crs, "sales").centroid
    return points.get_coordinates(), encoded


def own_sales(
    site: Sited, places: pd.DataFrame, encoded: np.ndarray, valuation: "Valuation"
) -> np.ndarray:
    """For each home, the rows of the sales of its size at its door, filled up with -1."""
    is_size = np.array(valuation.market.dwellings.names, object) == AREA

    def points(spots: pd.DataFrame, traits: np.ndarray, *, sold: bool) -> np.ndarray:
        size = np.nan_to_num(traits[:, is_size], nan=100 if sold else -100)
        return np.hstack([doors(spots, sold=sold), size * SAME_ADDRESS_METRES / _SAME_SIZE])

    metres, found = KDTree(points(places, encoded, sold=True)).query(
        points(site.spots, site.encoded, sold=False),
        MOST_OWN_SALES + 1,
        distance_upper_bound=SAME_ADDRESS_METRES,
    )
    return np.where(np.isfinite(metres) & np.isinf(metres[:, -1:]), found, -1)[:, :-1]


def _themes(valuation: "Valuation") -> pd.DataFrame:
    streets = valuation.streets
    return by_theme(valuation, valuation.effects.contributions(streets, valuation.frontage))
