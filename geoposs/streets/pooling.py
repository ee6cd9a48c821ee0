"""Each segment's sample of sales, from the columns that `attach` adds."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.possibility.samples import as_counts
from geoposs.streets.columns import class_table
from geoposs.streets.layout import Layout
from geoposs.streets.samples import Samples


def samples_of(streets: gpd.GeoDataFrame, layout: Layout) -> Samples:
    """Rebuild the samples of streets that `attach` has been through, or of any part of them."""
    own = as_counts(class_table(streets, "own")).astype(np.int32)
    return Samples(own, layout.adjacency)


def own_sales(streets: pd.DataFrame) -> np.ndarray:
    """The sales on each segment, with its share of its street's, but none of its zone's."""
    return class_table(streets, "own").sum(axis=1) - np.asarray(streets.get("zone_sales", 0))
