"""A valuation's own sales as its market saw them."""

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoposs.data_schemas.sales import FIT_COLUMNS
from geoposs.errors import GeopossWarning, warn
from geoposs.market.ranges import narrowed
from geoposs.market.resolving import Resolved
from geoposs.sales.preparing import prepare_again
from geoposs.streets.crs import to_metric
from geoposs.streets.dates import dates_of, years_after
from geoposs.valuation.questions.siting import located, spots_at

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation


def has_fit(valuation: "Valuation") -> bool:
    """Whether the sales say how the field fitted them. Those stored before format 4 do not."""
    return valuation.sales is not None and set(FIT_COLUMNS) <= set(valuation.sales)


def with_fit(valuation: "Valuation") -> "Valuation":
    """Itself, unless it was stored without what leaving sales out needs."""
    return valuation if has_fit(valuation) else valuation.afresh


def afresh(valuation: "Valuation") -> "Valuation":
    """The market of the same sales fitted again, for a valuation that lacks their part in it."""
    from geoposs.valuation.fitting import map_to_refit, refitted  # it imports the learners

    sales = valuation.used_sales
    with warnings.catch_warnings(action="ignore", category=GeopossWarning):
        prepared = prepare_again(sales, map_to_refit(valuation), valuation.reading)
        fresh = refitted(valuation, prepared, explain=False)
    warn(
        "This question needs each sale's part in the fit, which geoposs 0.3 and earlier did not "
        "store, so the market was fitted afresh for that. To spare this, value the streets again."
    )
    return replace(fresh, date=valuation.date, home=valuation.home, level=valuation.level).at()


def resolved(valuation: "Valuation") -> Resolved:
    """Its sales are on their positions in `used_sales`, without the copies of a deal.

    The valuation must come from `with_fit`.
    """
    market, sales = valuation.market, valuation.used_sales
    spots = market.setting.added_to(spots_of_sales(valuation, sales), sales)
    time = years_after(dates_of(sales), market.latest)
    rows = market.home_rows(spots, narrowed(market.dwellings, sales)[0], time, sold=True)
    rows = rows.assign(**{n.removeprefix("fit_"): sales[n].to_numpy(float) for n in FIT_COLUMNS})
    return Resolved(market, rows[rows["weight"] > 0])


def spots_of_sales(valuation: "Valuation", sales: gpd.GeoDataFrame) -> pd.DataFrame:
    """Sales that were placed on these streets by their points need no new search."""
    layout = valuation.layout
    street = valuation.streets.index.to_flat_index().get_indexer(sales["segment"])
    points = to_metric(sales[[sales.geometry.name]], layout.crs, "sales").centroid.to_numpy()
    lines = layout.lines.geometry.to_numpy()[street]
    is_there = np.abs(shapely.distance(points, lines) - sales["distance"].to_numpy(float)) < 0.5
    if not (is_there & (street >= 0) & (sales.get("placed_by", "point") == "point")).all():
        return spots_at(valuation, located(valuation, sales), np.arange(len(sales)))
    along = np.nan_to_num(shapely.line_locate_point(lines, points, normalized=True), nan=0.5)
    xy = shapely.get_coordinates(points).round(3)
    return valuation.market.ground.spots(valuation.segments[street], along.round(4), xy)
