"""Giving each segment its sample of sales."""

from collections.abc import Sequence
from typing import Any, Literal

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError, warn
from geoposs.possibility import sample_quantile
from geoposs.possibility.estimation import estimate_mix
from geoposs.streets.addresses.matching import Names, gazetteer_of
from geoposs.streets.layout import Layout, layout_for
from geoposs.streets.placement import USUAL_DISTANCE, place_sales, report_set_aside
from geoposs.streets.pooling import attach_placed, samples_of
from geoposs.streets.shifts import shift_of


def attach(
    streets: gpd.GeoDataFrame,
    sales: gpd.GeoDataFrame,
    *,
    dwelling_type: str | None = None,
    per_area: bool = False,
    max_distance: float = USUAL_DISTANCE,
    classes: int = 20,
    method: Literal["likelihood", "sign"] = "likelihood",
    family: str = "deciles",
    adjust: bool = False,
    traits: Sequence[str] = (),
    addresses: gpd.GeoDataFrame | None = None,
    zones: gpd.GeoDataFrame | None = None,
    names: Names | None = None,
    seed: int = 0,
    layout: Layout | None = None,
) -> gpd.GeoDataFrame:
    """Give each segment its sample of sales and a possibility distribution over its median.

    A segment's sample is its own sales and those of the segments that touch it. Adds
    ``n_sales``, ``median``, ``pi_01``... and ``own_01``..., in place of any earlier ones, and
    drops the predictions that rested on those. Sales set aside are counted in a warning.

    Parameters
    ----------
    dwelling_type
        Use one type only. By default all are used, each ranked among its own kind.
    per_area
        Rank price per square metre rather than price.
    max_distance
        A sale further than this many metres from every segment is set aside.
    classes
        The number of price classes: 20 gives ventiles.
    method, family
        How a sample becomes a distribution; see `geoposs.possibility.estimate`.
    adjust, traits, seed
        First adjust each price to one home at one date, as `value` does. Otherwise raw prices are
        ranked within their year and type, and a street of large homes is dear for that alone.
    addresses, zones, names
        These help to place sales that have no point, as in `value`. A sale that is known only by
        its street or zone is dealt to one of its segments in ``own_01``..., and counts for less
        in ``pi_01``...

    Examples
    --------
    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> streets = town.streets.poss.attach(town.sales, classes=3)
    >>> list(streets.filter(regex="^(n_sales|median|pi_)"))
    ['n_sales', 'median', 'pi_01', 'pi_02', 'pi_03']
    """
    layout = layout_for(streets, layout)
    gazetteer = gazetteer_of(streets, layout, addresses, zones, names)
    if shift := shift_of(streets, layout, sales):
        warn(shift)
    options: dict[str, Any] = {
        "dwelling_type": dwelling_type,
        "per_area": per_area,
        "max_distance": max_distance,
        "classes": classes,
    }
    if adjust:
        from geoposs.market.adjusting import Adjustment

        adjustment = Adjustment(
            streets,
            layout,
            sales,
            traits=traits,
            dwelling_type=dwelling_type,
            max_distance=max_distance,
            seed=seed,
            gazetteer=gazetteer,
        )
        placed, found = adjustment.placed(adjustment.usual_home({}), classes), adjustment.found
    elif traits:
        raise InputError("Traits serve to adjust prices. Give adjust=True too, or drop them.")
    else:
        placed, found = place_sales(streets, layout, sales, gazetteer=gazetteer, **options)
        report_set_aside(placed["status"])
    options |= {"method": method, "family": family, "adjust": adjust}
    return attach_placed(streets, layout, placed, found, options)


def deciles(streets: gpd.GeoDataFrame, *, family: str = "deciles") -> gpd.GeoDataFrame:
    """Show the cheap end, the middle and the dear end of each segment's pooled sales.

    Returns the classes ``d1``, ``median`` and ``d9``, and how possible and how necessary it is
    that the street is mixed: that its d1 lies in the cheapest quarter of the market while its d9
    lies in the dearest. With no sales, a mix is fully possible and not at all necessary.

    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> list(town.streets.poss.attach(town.sales).poss.deciles())
    ['d1', 'median', 'd9', 'mixed_possibility', 'mixed_necessity', 'geometry']
    """
    pooled = samples_of(streets, Layout(streets)).pooled
    unmixed, mixed = estimate_mix(pooled, family).T
    found = pd.DataFrame(
        {
            name: sample_quantile(pooled, q)
            for name, q in (("d1", 0.1), ("median", 0.5), ("d9", 0.9))
        },
        streets.index,
    )
    found[["mixed_possibility", "mixed_necessity"]] = np.column_stack([mixed, 1 - unmixed])
    answer = gpd.GeoDataFrame(found, geometry=streets.geometry.array)
    answer.attrs["question"] = "deciles"
    return answer
