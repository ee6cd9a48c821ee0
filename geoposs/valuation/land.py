"""Land beside homes: which market values a row, and a home's value split in two."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.data_schemas.sales import AREA, LOT, PLOT, TYPE, USED
from geoposs.errors import GeopossWarning, InputError
from geoposs.sales import Reading
from geoposs.sales.frames import are_plots, with_our_names
from geoposs.sales.patterns.traits import as_numbers
from geoposs.sales.status import FOR_LAND
from geoposs.valuation.asking import NO_PLOTS, answer_to
from geoposs.valuation.describing import warn_of_flags

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

#: What gives the table of `homes` for some rows.
Valuer = Callable[[gpd.GeoDataFrame], gpd.GeoDataFrame]
# A range whose ends are further apart than this factor says next to nothing.
_WIDEST = 30


def for_plots(valuation: "Valuation") -> "Valuation":
    """With the market and the sales of the plots, which is enough to value single ones."""
    if valuation.land_market is None:
        raise InputError(NO_PLOTS)
    sales, steps = valuation.sales, valuation.parameters
    if sales is not None:
        sales = sales[sales["status"].isin([FOR_LAND.text]).to_numpy()].assign(status=USED)
        steps = steps | {"attach": steps["attach"] | {"used": valuation.summary["plots_used"]}}
    return replace(
        valuation,
        market=valuation.land_market,
        land_market=None,
        sales=sales,
        reading=of_plots(valuation.reading),
        parameters=steps,
    )


def of_plots(reading: Reading) -> Reading:
    """Plots are read without the homes' traits."""
    none: dict = dict.fromkeys(("traits", "chosen", "kinds", "unweighted"), ())
    return replace(reading, dwelling_type=PLOT, **none)


def by_type(frame: gpd.GeoDataFrame, homes: Valuer, plots: Valuer | None) -> gpd.GeoDataFrame:
    """Value each row in its own market."""
    is_plot = are_plots(frame)
    if plots is None or not is_plot.any():
        return homes(frame)
    if is_plot.all():
        return plots(frame)
    both = pd.concat([homes(frame[~is_plot]), plots(frame[is_plot])], ignore_index=True)
    order = np.argsort(np.argsort(is_plot, kind="stable"))
    return answer_to("homes", both.iloc[order].set_axis(frame.index))


def split(frame: gpd.GeoDataFrame, homes: Valuer, plots: Valuer) -> gpd.GeoDataFrame:
    """Each home's lot is valued as a bare plot, and the rest of the home's value is building."""
    frame = with_our_names(frame, [LOT])
    if LOT not in frame:
        raise InputError(
            "The homes have no column 'lot'. Give it, with the size of each home's land in m²."
        )
    has_lot = as_numbers(frame[LOT]) > 0
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*homes are flagged", GeopossWarning)  # counted below
        whole = homes(frame)
        bare = plots(frame.drop(columns=AREA, errors="ignore").assign(**{TYPE: PLOT}))
    land, lower, upper = bare[["value", "lower", "upper"]].to_numpy(float).T
    land, lower, upper = np.where(has_lot, [land, lower, upper], np.nan)
    value = np.where(are_plots(frame) & has_lot, land, whole["value"])

    flag = np.where(bare["flag"].isna(), whole["flag"], bare["flag"])
    flag[(land > value) & pd.isna(flag)] = "the land is worth more than the whole home"
    flag[upper > _WIDEST * lower] = "too few plots like its lot were sold to value its land"
    flag = np.where(whole["value"].isna(), whole["flag"], flag)
    flag[~has_lot & np.isfinite(value)] = "no lot, so no land of its own"
    warn_of_flags(flag)
    columns = {"land": land, "lower": lower, "upper": upper, "building": value - land}
    columns |= {"total": value, "date": whole["date"].array, "flag": flag}
    return answer_to("land", gpd.GeoDataFrame(columns, frame.index, geometry=whole.geometry.array))
