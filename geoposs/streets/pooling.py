"""From placed sales to each segment's sample and its possibility distribution."""

from typing import Any

import geopandas as gpd
import numpy as np

from geoposs.possibility import count_classes, estimate, sample_quantile
from geoposs.possibility.samples import as_counts
from geoposs.streets.columns import class_names, class_table, label, with_results
from geoposs.streets.layout import layout_of
from geoposs.streets.placement import USED, set_aside_counts
from geoposs.streets.samples import Samples


def attach_placed(
    streets: gpd.GeoDataFrame, placed: gpd.GeoDataFrame, options: dict[str, Any]
) -> gpd.GeoDataFrame:
    """Count and pool sales that were placed and ranked with the `options` of `attach`."""
    used = placed.loc[(placed["status"] == USED).to_numpy(), ["segment", "price_class"]]
    classes = options["classes"]
    rows = streets.index.to_flat_index().get_indexer(used["segment"])
    own = count_classes(rows, used["price_class"].to_numpy(int), classes=classes, size=len(streets))
    pooled = Samples(own, layout_of(streets).adjacency).pooled
    pi = estimate(pooled, method=options["method"], family=options.get("family", "deciles"))
    added = {
        "n_sales": pooled.sum(axis=1),
        "median": sample_quantile(pooled),
        **dict(zip(class_names("pi", classes), pi.T, strict=True)),
        **dict(zip(class_names("own", classes), own.astype(np.int32).T, strict=True)),
        "ranked_per_area": bool(options["per_area"]),
        "ranked_adjusted": bool(options.get("adjust")),
        "ranked_type": label(options["dwelling_type"], len(streets)),
        "ranked_within": float(options["max_distance"]),
    }
    result = with_results(streets, "attach", added)
    counts = {"used": len(used), "set_aside": set_aside_counts(placed["status"])}
    result.attrs["attach"] = options | counts
    return result


def samples_of(streets: gpd.GeoDataFrame) -> Samples:
    """Rebuild the samples of streets that `attach` has been through, or of any part of them."""
    own = as_counts(class_table(streets, "own")).astype(np.int32)
    return Samples(own, layout_of(streets).adjacency)
