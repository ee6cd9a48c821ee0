"""From placed sales to each segment's sample and its possibility distribution."""

from typing import Any

import geopandas as gpd
import numpy as np

from geoposs.possibility import count_classes, estimate, sample_quantile
from geoposs.possibility.samples import as_counts
from geoposs.streets.columns import class_names, class_table, with_results
from geoposs.streets.layout import Layout
from geoposs.streets.placement import USED, set_aside_counts
from geoposs.streets.samples import Samples


def attach_placed(
    streets: gpd.GeoDataFrame, layout: Layout, placed: gpd.GeoDataFrame, options: dict[str, Any]
) -> gpd.GeoDataFrame:
    """Count and pool sales that were placed and ranked with the `options` of `attach`."""
    used = placed.loc[(placed["status"] == USED).to_numpy(), ["segment", "price_class"]]
    classes = options["classes"]
    rows = streets.index.to_flat_index().get_indexer(used["segment"])
    own = count_classes(rows, used["price_class"].to_numpy(int), classes=classes, size=len(streets))
    pooled = Samples(own, layout.adjacency).pooled
    pi = estimate(pooled, method=options["method"], family=options.get("family", "deciles"))
    added = {
        "n_sales": pooled.sum(axis=1),
        "median": sample_quantile(pooled),
        **dict(zip(class_names("pi", classes), pi.T, strict=True)),
        **dict(zip(class_names("own", classes), own.astype(np.int32).T, strict=True)),
    }
    result = with_results(streets, "attach", added)
    counts = {"used": len(used), "set_aside": set_aside_counts(placed["status"])}
    result.attrs["attach"] = options | counts
    return result


def samples_of(streets: gpd.GeoDataFrame, layout: Layout) -> Samples:
    """Rebuild the samples of streets that `attach` has been through, or of any part of them."""
    own = as_counts(class_table(streets, "own")).astype(np.int32)
    return Samples(own, layout.adjacency)
