"""What single homes are worth."""

import warnings
from collections.abc import Container
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import GeopossWarning, InputError
from geoposs.learning.threads import plain_algebra
from geoposs.market.assessments import with_assessments
from geoposs.market.distributions import Prices
from geoposs.market.leaving_out import homes_without
from geoposs.sales.identifiers import identifying
from geoposs.streets.dates import Date
from geoposs.valuation.asking import answer_to, level_of
from geoposs.valuation.land import by_type, for_plots
from geoposs.valuation.questions.own_sales import marks_of
from geoposs.valuation.questions.siting import Sited, sited
from geoposs.valuation.questions.sold import with_fit

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

_CHUNK_ROWS = 50_000


def homes(
    valuation: "Valuation",
    frame: gpd.GeoDataFrame,
    *,
    level: float | None = None,
    date: Date | None = None,
    own_sales: bool = True,
) -> gpd.GeoDataFrame:
    """Value whole homes, by point or address, with ``area``, ``dwelling_type`` and the traits.

    ``lower`` and ``upper`` are for one sale of the home, so they lie far wider than a street's.
    ``own_sales`` counts the home's own sales that its value leans on. ``assumed`` names the traits
    that were missing. ``flag`` says why a value deserves no trust, or why there is none. The
    frame's parcel, unit, address and ids come last. A row of the type ``plot`` is valued as `land`.

    Parameters
    ----------
    level
        The share of sales that the range should hold. By default, the valuation's.
    date
        The day of the values. By default, each home's own ``date``, or else the valuation's.
    own_sales
        With False, each home gets the value and range that it would have if it had never sold.
        A tax roll needs this, so that sold and unsold homes are treated alike.

    Examples
    --------
    >>> valued = valuation.homes(town.sales[["area", "dwelling_type", "geometry"]].head(3))
    >>> list(valued)[:7]
    ['value', 'lower', 'upper', 'date', 'segment', 'distance', 'placed_by']
    >>> roll = valuation.homes(town.sales.head(3), own_sales=False)
    >>> valued["own_sales"].tolist(), roll["own_sales"].tolist()
    ([1, 1, 1], [0, 0, 0])
    """
    level = level_of(valuation, level)

    def of(valuation: "Valuation", rows: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
        valuation = valuation if own_sales else with_fit(valuation)
        return valued(valuation, sited(valuation, rows, date), level, own_sales=own_sales)

    plots = partial(of, for_plots(valuation)) if valuation.has_land else None
    return by_type(frame, partial(of, valuation), plots)


def valued(
    valuation: "Valuation", site: Sited, level: float, *, own_sales: bool
) -> gpd.GeoDataFrame:
    labels = pd.Series(valuation.streets.index.to_flat_index()[site.street]).convert_dtypes()
    count = np.full(len(site.rows), None if own_sales else 0)
    with suppress(InputError):  # a file whose sales are gone still values homes
        register, marks = valuation.register, marks_at(valuation, site)
        register.warn_of_doubts(marks)
        count = (register.own(marks) >= 0).sum(axis=1) if own_sales else count
    table = site.table(
        valuation.market,
        prices_of(valuation, site, own_sales=own_sales),
        level,
        segment=labels.array,
        distance=site.distance,
        placed_by=site.found.placed_by[site.rows],
        own_sales=pd.array(count, "Int64"),
    )
    table = table.assign(**identifiers(valuation, site.frame, table))
    table = gpd.GeoDataFrame(table.set_axis(site.frame.index), geometry=site.shapes(valuation))
    leaning = np.count_nonzero(count) / max(len(count), 1)
    return answer_to("homes", table, leaning=float(leaning))


@plain_algebra()
def prices_of(valuation: "Valuation", site: Sited, *, own_sales: bool) -> Prices:
    prices = site.prices(valuation.market)
    if own_sales:
        return prices
    own = own_of(valuation, site)
    centre, scale, evened = map(np.array, (prices.centre, prices.scale, prices.evened))
    # Homes are taken patch by patch, so that each patch is seldom solved twice.
    sold = np.flatnonzero(own[:, 0] >= 0)
    patch = valuation.market.estimator.field.patch_of_segment[site.spots["segment"].array[sold]]
    sold = sold[np.argsort(patch, kind="stable")]
    for start in range(0, len(sold), _CHUNK_ROWS):
        rows = sold[start : start + _CHUNK_ROWS]
        spots, time = site.spots.iloc[rows].reset_index(drop=True), site.time[rows]
        found = homes_without(valuation.resolved, spots, site.encoded[rows], time, own[rows])
        found = with_assessments(found, valuation.market, site.traits.iloc[rows], time)
        centre[rows], scale[rows], evened[rows] = found.centre, found.scale, found.evened
    return replace(prices, centre=centre, scale=scale, evened=evened)


def own_of(valuation: "Valuation", site: Sited) -> np.ndarray:
    """Each home's own sales, as positions in `used_sales` that are filled up with -1."""
    return valuation.register.own(marks_at(valuation, site))


def marks_at(valuation: "Valuation", site: Sited) -> pd.DataFrame:
    given = site.frame.iloc[site.rows]
    return marks_of(valuation.market, given, site.spots, site.encoded, sold=False)


def identifiers(
    valuation: "Valuation", frame: pd.DataFrame, taken: Container[str] = ()
) -> dict[str, pd.api.extensions.ExtensionArray]:
    """The columns by which the user knows these homes, unless their names are `taken`."""
    names = identifying(frame, valuation.reading, valuation.market.dwellings.names)
    return {str(name): frame[name].array for name in names if name not in taken}


def sited_again(valuation: "Valuation", site: Sited, date: Date | None) -> Sited:
    """The same homes as another valuation reads them. Their warnings have been given."""
    with warnings.catch_warnings(action="ignore", category=GeopossWarning):
        return sited(valuation, site.frame, date)
