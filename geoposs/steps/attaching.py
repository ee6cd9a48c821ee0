"""Giving each segment its sample of sales."""

from collections.abc import Sequence
from typing import Any, Literal

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.possibility import count_classes, estimate, sample_quantile
from geoposs.possibility.estimation import estimate_mix
from geoposs.sales import Prepared, prepare, street_map
from geoposs.sales.addresses.gazetteer import Names
from geoposs.sales.addresses.locating import WAYS
from geoposs.sales.placing import placed_counts
from geoposs.sales.status import set_aside_counts
from geoposs.steps.ranking import adjusted_classes, check_classes, raw_classes
from geoposs.streets.columns import class_names, with_results
from geoposs.streets.layout import Layout, layout_for
from geoposs.streets.pooling import samples_of
from geoposs.streets.samples import Samples
from geoposs.streets.sharing import dealt, evidence


def attach(
    streets: gpd.GeoDataFrame,
    sales: gpd.GeoDataFrame,
    *,
    dwelling_type: str | None = None,
    per_area: bool = False,
    max_distance: float | None = None,
    keep: str | Sequence[str] | None = None,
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
    max_distance, keep
        As in `value`, which screens and places the sales in the same way.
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
    layout
        The `Layout` of these streets, which spares working it out again.

    Examples
    --------
    >>> import geoposs
    >>> town = geoposs.simulate_town(size=300)
    >>> streets = town.streets.poss.attach(town.sales, classes=3)
    >>> list(streets.filter(regex="^(n_sales|median|pi_)"))
    ['n_sales', 'median', 'pi_01', 'pi_02', 'pi_03']
    """
    check_classes(classes)
    if traits and not adjust:
        raise InputError("Traits serve to adjust prices. Give adjust=True too, or drop them.")
    layout = layout_for(streets, layout)
    prepared = prepare(
        sales,
        street_map(streets, layout, addresses, zones, names),
        traits=traits,
        dwelling_type=dwelling_type,
        max_distance=max_distance,
        keep=keep,
    )
    if adjust:
        prepared.accept()
        prepared = adjusted_classes(prepared, _adjusted_prices(prepared), classes)
    else:
        prepared = raw_classes(prepared, classes, per_area)
        prepared.accept(to_value=False)
    options = {"per_area": per_area, "classes": classes, "method": method, "family": family}
    return attach_prepared(streets, layout, prepared, options | {"adjust": adjust})


def _adjusted_prices(prepared: Prepared) -> np.ndarray:
    """Those of the most usual home. The market is loaded only if it is needed."""
    from geoposs.learning.threads import plain_algebra
    from geoposs.market.adjustment import adjust
    from geoposs.steps.adjusting import market_sales, warn_of_unused

    with plain_algebra():
        adjustment = adjust(sales := market_sales(prepared))
    warn_of_unused(sales, adjustment.dwellings)
    return adjustment.prices(adjustment.dwellings.typical(sales.homes, {}))


def attach_prepared(
    streets: gpd.GeoDataFrame, layout: Layout, prepared: Prepared, options: dict[str, Any]
) -> gpd.GeoDataFrame:
    """Count and pool sales that were ranked with the `options` of `attach`."""
    placed, found, reading = prepared.sales, prepared.placed.found, prepared.reading
    used, classes = prepared.status.used, options["classes"]
    price_class = placed["price_class"].to_numpy(int, na_value=0)

    def counted(group: np.ndarray, sales: np.ndarray, size: int) -> np.ndarray:
        return count_classes(
            group[used & sales], price_class[used & sales], classes=classes, size=size
        )

    own = counted(found.position, found.set < 0, len(streets))
    sure = Samples(own, layout.adjacency).pooled
    on_street, in_zone = (
        counted(found.set, found.way == WAYS.index(way), found.sets.shape[0])
        for way in ("street", "zone")
    )
    from_zones = dealt(found.sets, in_zone, layout)
    own = own + dealt(found.sets, on_street, layout) + from_zones
    pooled = Samples(own, layout.adjacency).pooled
    sample = sure + evidence(found.sets, on_street + in_zone, layout)
    pi = estimate(sample, method=options["method"], family=options.get("family", "deciles"))
    added = {
        "n_sales": pooled.sum(axis=1),
        "median": sample_quantile(pooled),
        **({"zone_sales": from_zones.sum(axis=1)} if in_zone.any() else {}),
        **dict(zip(class_names("pi", classes), pi.T, strict=True)),
        **dict(zip(class_names("own", classes), own.astype(np.int32).T, strict=True)),
    }
    result = with_results(streets, "attach", added)
    counts = {
        "dwelling_type": reading.dwelling_type,
        "max_distance": prepared.placed.max_distance,
        "keep": list(reading.kept),
        "used": int(used.sum()),
        "placed_by": placed_counts(placed),
        "set_aside": set_aside_counts(placed["status"]),
    }
    result.attrs["attach"] = options | counts
    return result


def deciles(streets: gpd.GeoDataFrame, *, family: str = "deciles") -> gpd.GeoDataFrame:
    """Show the cheap end, the middle and the dear end of each segment's pooled sales.

    Returns the classes ``d1``, ``median`` and ``d9``, and how possible and how necessary it is
    that the street is mixed: that its d1 lies in the cheapest quarter of the market while its d9
    lies in the dearest. With no sales, a mix is fully possible and not at all necessary.

    The `family` is that of `geoposs.possibility.estimate`.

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
