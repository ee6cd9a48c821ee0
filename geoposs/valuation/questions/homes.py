"""What single homes are worth, and the sales that are most like them."""

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geoposs.data_schemas.ranges import range_columns
from geoposs.errors import InputError, LimitError, warn
from geoposs.market.adjusting import spots_of
from geoposs.market.assessments import with_assessments
from geoposs.market.distributions import Prices
from geoposs.market.market import sale_variance
from geoposs.market.ranges import narrowed
from geoposs.market.vagueness import nearest_sales
from geoposs.streets.addresses.locating import Located, locate, settle_corners
from geoposs.streets.addresses.matching import shapes_for
from geoposs.streets.addresses.records import as_layer, read_records
from geoposs.streets.columns import class_table
from geoposs.streets.crs import to_metric
from geoposs.streets.dates import Date, dates_of, years_after
from geoposs.valuation.asking import (
    answer_to,
    level_of,
    time_of,
)
from geoposs.valuation.door.homes import screen_homes
from geoposs.valuation.door.imprecise import imprecise_homes

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

# Further than this from a street a home gets no value, and from a sale, a flag.
_REMOTE_METRES = 1_000.0
_CANDIDATES = 100
MOST_COMPARED = 50_000


class Sited(NamedTuple):
    """The homes that can be valued, which are `rows` of the frame, and all homes' flags."""

    rows: np.ndarray
    spots: pd.DataFrame
    encoded: np.ndarray
    time: np.ndarray
    street: np.ndarray
    distance: np.ndarray
    flag: np.ndarray
    traits: pd.DataFrame
    found: Located

    def prices(self, valuation: "Valuation") -> Prices:
        market = valuation.market
        prices = market.homes(self.spots, self.encoded, self.time)
        return with_assessments(prices, market, self.traits, self.time)


def located(valuation: "Valuation", homes: gpd.GeoDataFrame) -> Located:
    """Place homes as the sales were placed."""
    named, gazetteer = valuation.named, valuation.gazetteer
    records = read_records(homes, named, gazetteer, "homes")
    found = locate(records, named, gazetteer, _REMOTE_METRES)
    settle_corners(found, records, named, valuation.parameters["value"]["max_distance"])
    return found


def sited(valuation: "Valuation", homes: gpd.GeoDataFrame, date: Date | None) -> Sited:
    market, layout, segments = valuation.market, valuation.layout, valuation.segments
    homes = imprecise_homes(homes, valuation.streets, market.dwellings)
    found = located(valuation, homes)
    street, distance = found.position, found.distance
    traits, dates, faults, doubts = screen_homes(valuation, homes, dated=date is None)
    time = np.where(dates.isna(), time_of(valuation, date), years_after(dates, market.latest))
    faults[time < -market.span - 0.25] = "dated before the first sale, so not valued"

    rows = np.flatnonzero((street >= 0) & (faults == ""))
    spots = spots_of(market.ground, layout, found, rows)
    sold_on = market.ground.middle[segments][class_table(valuation.streets, "own").any(axis=1)]
    to_sales = KDTree(sold_on).query(spots[["x", "y"]].to_numpy())[0]
    flag = np.where(doubts == "", market.dwellings.strange(traits), doubts)
    flag[rows[to_sales > _REMOTE_METRES]] = "no sale within 1 km"
    limit = valuation.parameters["value"]["max_distance"]
    flag[distance > limit] = f"more than {limit:g} m from a street"
    flag = np.where(faults == "", flag, faults)
    flag[street < 0] = "more than 1 km from a street, so not valued"
    flag[found.way < 0] = found.failure[found.way < 0] + ", so not valued"
    if reasons := Counter(flag[flag != ""]):
        counts = "; ".join(f"{count:,}: {reason}" for reason, count in reasons.most_common())
        warn(f"{reasons.total():,} of {len(homes):,} homes are flagged ({counts}).")
    if absent := [name for name in market.dwellings.names if name not in traits]:
        warn(f"The homes have no {', '.join(absent)}, so the usual is assumed and ranges widen.")
    bounds = pd.DataFrame(homes).filter(range_columns(traits)).reset_index(drop=True)
    traits = traits.join(bounds.drop(columns=traits.columns, errors="ignore")).iloc[rows]
    encoded, spread = narrowed(market.dwellings, traits)
    spots = spots.join(spread)
    return Sited(
        rows, spots, encoded, time[rows], street[rows], distance[rows], flag, traits, found
    )


def homes(
    valuation: "Valuation",
    frame: gpd.GeoDataFrame,
    *,
    level: float | None = None,
    date: Date | None = None,
) -> gpd.GeoDataFrame:
    """Value whole homes, by point or address, with ``area``, ``dwelling_type`` and the traits.

    ``lower`` and ``upper`` are for one sale of the home, so they lie far wider than a street's.
    Each home is valued at `date`, or else at its own ``date``, or else at the valuation's.
    ``assumed`` names the traits that were missing. ``flag`` says why a value deserves no trust,
    or why there is none.

    >>> valued = valuation.homes(town.sales[["area", "dwelling_type", "geometry"]].head(3))
    >>> list(valued)[:7]
    ['value', 'lower', 'upper', 'date', 'segment', 'distance', 'placed_by']
    """
    level, site = level_of(valuation, level), sited(valuation, frame, date)
    prices = site.prices(valuation)
    lower, upper = prices.bounds(level)
    assumed = pd.Series("", range(len(site.rows)), object)
    for name, is_gap in zip(
        valuation.market.dwellings.names, np.isnan(site.encoded).T, strict=True
    ):
        assumed[is_gap] += f", {name}"
    columns = {
        "value": prices.value,
        "lower": lower,
        "upper": upper,
        "date": _dates(valuation, site.time),
        "segment": _labels(valuation.streets.index, site.street),
        "distance": site.distance,
        "placed_by": site.found.placed_by[site.rows],
        "assumed": assumed.str[2:].replace("", None).array,
    }
    table = pd.DataFrame(columns).set_axis(site.rows).reindex(range(len(frame)))
    table["flag"] = pd.Series(site.flag, dtype=object).replace({"": None})
    shapes = shapes_for(as_layer(frame, valuation.streets, "homes"), site.found, valuation.layout)
    table = gpd.GeoDataFrame(table.set_axis(frame.index), geometry=shapes)
    return answer_to("homes", table)


def comparables(
    valuation: "Valuation", frame: gpd.GeoDataFrame, *, count: int = 10, date: Date | None = None
) -> gpd.GeoDataFrame:
    """List the `count` sales that say most about each home, indexed by home and sale.

    ``adjusted`` is what a sale's price suggests for the home, allowing for traits, date and
    place. ``weight`` is larger for sales that are near, recent and alike. The value itself
    draws on all sales, so it is close to their weighted mean, but not equal to it.

    >>> found = valuation.comparables(town.sales.head(1), count=5)
    >>> len(found), float(found["weight"].sum().round(6))
    (5, 1.0)
    """
    if not 1 <= count <= _CANDIDATES:
        raise InputError(f"count runs from 1 to {_CANDIDATES}; got {count}.")
    if len(frame) > MOST_COMPARED:
        raise LimitError(f"Comparables are listed for up to {MOST_COMPARED:,} homes at a time.")
    site, sales, market = sited(valuation, frame, date), valuation.used_sales, valuation.market
    nearest = [*range(1, min(_CANDIDATES, len(sales)) + 1)]
    metres, candidate, is_sure = nearest_sales(site.spots, _places(valuation, sales), nearest)

    # Each sale is adjusted by the ratio of the home's value to that of the home that was sold.
    needed, position = np.unique(candidate, return_inverse=True)
    position, sold = position.reshape(candidate.shape), sales.iloc[needed]
    spots = _spots(valuation, sold)
    encoded, time = (
        market.dwellings.encode(sold),
        years_after(dates_of(sold), valuation.market.latest),
    )
    theirs = with_assessments(market.homes(spots, encoded, time), market, sold, time).centre
    adjustment = site.prices(valuation).centre[:, None] - theirs[position]
    price = sold["price"].to_numpy(float)

    # A sale weighs less the further its adjusted price may be expected to lie from the home's.
    terms, noise = market.variances.terms, sale_variance(market.variances)
    local = sum(terms.get(name, 0) for name in ("neighbourhood", "street graph", "segment"))
    doubt = noise * np.maximum(1, (np.log(price) - theirs) ** 2 / (4 * noise))[position]
    doubt += terms.get("address", 0) * (metres > 3) + 2 * local * -np.expm1(-metres / 400)
    doubt += (terms.get("local drift", 0) + 4e-4) * np.abs(site.time[:, None] - time[position])
    doubt += 0.2 * market.dwellings.unlikeness(site.encoded, encoded, position) * noise
    doubt += (0.25 * adjustment) ** 2
    best = np.argsort(doubt, axis=1, kind="stable")[:, :count]
    metres = np.where(is_sure, metres, np.nan)
    doubt, metres, adjustment, position = (
        np.take_along_axis(each, best, 1) for each in (doubt, metres, adjustment, position)
    )
    chosen = sold.iloc[position.ravel()]
    table = chosen.filter(["price", "date", "year", *market.dwellings.names, sales.geometry.name])
    if "date" in table:
        table = table.drop(columns="year", errors="ignore")
    table = table.assign(
        distance=metres.ravel(),
        adjusted=(price[position] * np.exp(adjustment)).ravel(),
        weight=(1 / doubt / (1 / doubt).sum(axis=1, keepdims=True)).ravel(),
    )
    labels = [
        frame.index.to_flat_index()[site.rows].repeat(best.shape[1]),
        chosen.index.to_flat_index(),
    ]
    table.attrs = {}
    return table.set_axis(pd.MultiIndex.from_arrays(labels, names=["home", "sale"]))


def _spots(valuation: "Valuation", sales: gpd.GeoDataFrame) -> pd.DataFrame:
    found = located(valuation, sales)
    return spots_of(valuation.market.ground, valuation.layout, found, np.arange(len(sales)))


def _places(valuation: "Valuation", sales: gpd.GeoDataFrame) -> pd.DataFrame:
    """Where all the sales are. Points alone need no search for their streets."""
    if set(valuation.summary.get("placed_by", ())) - {"point"}:
        return _spots(valuation, sales)
    points = to_metric(sales[[sales.geometry.name]], valuation.layout.crs, "sales").centroid
    return points.get_coordinates()


def _labels(index: pd.Index, rows: np.ndarray) -> pd.api.extensions.ExtensionArray:
    return pd.Series(index.to_flat_index()[rows]).convert_dtypes().array


def _dates(valuation: "Valuation", time: np.ndarray) -> pd.DatetimeIndex:
    if valuation.market.latest is None:
        return pd.DatetimeIndex([pd.NaT] * len(time))
    return valuation.market.latest + pd.to_timedelta(np.round(time * 365.25), "D")
