"""What single homes are worth."""

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geoposs.errors import warn
from geoposs.market.assessments import with_assessments
from geoposs.market.distributions import Prices
from geoposs.market.dwellings import AREA, TYPE, Kind, Number
from geoposs.market.market import Market
from geoposs.market.ranges import narrowed
from geoposs.market.vagueness import spots_of
from geoposs.progress import report_progress
from geoposs.sales.addresses.locating import Located, shapes_for
from geoposs.sales.addresses.records import as_layer
from geoposs.sales.homes import Sold, prepare_homes
from geoposs.sales.placing import StreetMap, place_homes, places_of
from geoposs.streets.columns import class_table
from geoposs.streets.dates import Date, years_after
from geoposs.streets.frontage import is_fronted
from geoposs.valuation.asking import answer_to, level_of, time_of

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

# Further than this from a street a home gets no value, and from a sale, a flag.
_REMOTE_METRES = 1_000.0
_CHUNK_ROWS = 50_000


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
        starts, found = range(0, len(self.rows) or 1, _CHUNK_ROWS), []
        for done, start in enumerate(starts, 1):
            part = slice(start, start + _CHUNK_ROWS)
            spots = self.spots[part].reset_index(drop=True)
            each = market.homes(spots, self.encoded[part], self.time[part])
            found.append([each.centre, each.scale])
            report_progress("Valuing homes", done, len(starts))
        centre, scale = np.hstack(found)
        prices = Prices(centre, scale, market.home_errors.tails)
        return with_assessments(prices, market, self.traits, self.time)

    def shapes(self, valuation: "Valuation", homes: pd.DataFrame) -> gpd.array.GeometryArray:
        """The homes' own, or the points that their addresses gave them."""
        return shapes_for(
            as_layer(homes, valuation.streets.crs, "homes"), self.found, valuation.layout
        )


def located(valuation: "Valuation", homes: gpd.GeoDataFrame) -> Located:
    """Place homes as the sales were placed."""
    limit = valuation.parameters["value"]["max_distance"]
    streets = StreetMap(valuation.named, valuation.gazetteer)
    return place_homes(homes, streets, _REMOTE_METRES, limit)


def spots_at(valuation: "Valuation", found: Located, rows: np.ndarray) -> pd.DataFrame:
    places = places_of(found, rows, valuation.layout)
    return spots_of(valuation.market.ground, valuation.layout, places, found.sets)


def sold_in(market: Market) -> Sold:
    """What homes are read for, and checked against."""
    assessed, dwellings = [each.name for each in market.assessments], market.dwellings
    numbers = [t.name for t in (*dwellings.traits, *market.setting.traits) if isinstance(t, Number)]
    sold = Sold([*dwellings.names, *market.setting.names, *assessed], [*numbers, *assessed])
    for trait, sample in zip(dwellings.traits, dwellings.sample.T, strict=True):
        if isinstance(trait, Kind) and trait.name == TYPE:
            sold = sold._replace(types=trait.known)
        elif isinstance(trait, Number) and trait.name == AREA:
            areas = np.exp(trait.centre + trait.unit * sample[np.isfinite(sample)])
            sold = sold._replace(areas=areas, area_range=(trait.low, trait.high))
    return sold


def sited(valuation: "Valuation", homes: gpd.GeoDataFrame, date: Date | None) -> Sited:
    market, segments = valuation.market, valuation.segments
    found = located(valuation, homes)
    street, distance = found.position, found.distance
    traits, dates, faults, doubts = prepare_homes(
        homes, valuation.reading, sold_in(market), dated=date is None
    )
    time = np.where(dates.isna(), time_of(valuation, date), years_after(dates, market.latest))
    faults[time < -market.span - 0.25] = "dated before the first sale, so not valued"

    rows = np.flatnonzero((street >= 0) & (faults == ""))
    spots = spots_at(valuation, found, rows)
    sold_on = market.ground.middle[segments][class_table(valuation.streets, "own").any(axis=1)]
    to_sales = KDTree(sold_on).query(spots[["x", "y"]].to_numpy())[0]
    flag = np.where(doubts == "", market.dwellings.strange(traits), doubts)
    flag[rows[~is_fronted(valuation.streets)[street[rows]]]] = (
        "no other home is known on its street"
    )
    flag[rows[to_sales > _REMOTE_METRES]] = "no sale within 1 km"
    limit = valuation.parameters["value"]["max_distance"]
    flag[distance > limit] = f"more than {limit:g} m from a street"
    flag = np.where(faults == "", np.where(found.doubt == "", flag, found.doubt), faults)
    flag[street < 0] = "more than 1 km from a street, so not valued"
    flag[found.way < 0] = found.failure[found.way < 0] + ", so not valued"
    if reasons := Counter(flag[flag != ""]):
        counts = "; ".join(f"{count:,}: {reason}" for reason, count in reasons.most_common())
        warn(f"{reasons.total():,} of {len(homes):,} homes are flagged ({counts}).")
    if absent := [name for name in market.dwellings.names if name not in traits]:
        warn(f"The homes have no {', '.join(absent)}, so the usual is assumed and ranges widen.")
    traits = traits.iloc[rows]
    encoded, spread = narrowed(market.dwellings, traits)
    spots = market.setting.added_to(spots.join(spread), traits)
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
    level = level_of(valuation, level)
    return valued(valuation, frame, sited(valuation, frame, date), level)


def valued(
    valuation: "Valuation", frame: gpd.GeoDataFrame, site: Sited, level: float
) -> gpd.GeoDataFrame:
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
    table = gpd.GeoDataFrame(table.set_axis(frame.index), geometry=site.shapes(valuation, frame))
    return answer_to("homes", table)


def _labels(index: pd.Index, rows: np.ndarray) -> pd.api.extensions.ExtensionArray:
    return pd.Series(index.to_flat_index()[rows]).convert_dtypes().array


def _dates(valuation: "Valuation", time: np.ndarray) -> pd.DatetimeIndex:
    if valuation.market.latest is None:
        return pd.DatetimeIndex([pd.NaT] * len(time))
    return valuation.market.latest + pd.to_timedelta(np.round(time * 365.25), "D")
