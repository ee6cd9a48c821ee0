"""From placed sales to each segment's sample and its possibility distribution."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.possibility import count_classes, estimate, sample_quantile
from geoposs.possibility.samples import as_counts
from geoposs.streets.addresses.locating import WAYS, Located
from geoposs.streets.columns import class_names, class_table, with_results
from geoposs.streets.layout import Layout
from geoposs.streets.placement import USED, placed_counts, set_aside_counts
from geoposs.streets.samples import Samples
from geoposs.streets.sharing import dealt, evidence


def attach_placed(
    streets: gpd.GeoDataFrame,
    layout: Layout,
    placed: gpd.GeoDataFrame,
    found: Located,
    options: dict[str, Any],
) -> gpd.GeoDataFrame:
    """Count and pool sales that were placed and ranked with the `options` of `attach`."""
    used, classes = (placed["status"] == USED).to_numpy(), options["classes"]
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
        "used": int(used.sum()),
        "placed_by": placed_counts(placed),
        "set_aside": set_aside_counts(placed["status"]),
    }
    result.attrs["attach"] = options | counts
    return result


def samples_of(streets: gpd.GeoDataFrame, layout: Layout) -> Samples:
    """Rebuild the samples of streets that `attach` has been through, or of any part of them."""
    own = as_counts(class_table(streets, "own")).astype(np.int32)
    return Samples(own, layout.adjacency)


def own_sales(streets: pd.DataFrame) -> np.ndarray:
    """The sales on each segment, with its share of its street's, but none of its zone's."""
    return class_table(streets, "own").sum(axis=1) - np.asarray(streets.get("zone_sales", 0))
