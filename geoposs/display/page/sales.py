"""The single sales that a street's card lists, and how many each place has."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.data_schemas.sales import USED
from geoposs.display.page.geography import positions
from geoposs.display.page.places import Places
from geoposs.display.wording import Naming
from geoposs.storage.handover import counted
from geoposs.streets.dates import dates_of
from geoposs.valuation.units import in_unit

_MOST_A_SEGMENT, _MOST_IN_ALL = 6, 250_000
_READ = ("price", "date", "year", "area", "dwelling_type", "segment", "adjusted_price")


def sale_counts(streets: pd.DataFrame, places: Places, private: bool) -> np.ndarray:
    """The sales on each place itself. If `private` they are rounded down, and -1 is too few."""
    counts = pd.Series(places.sums(streets["own_sales"].to_numpy(float)))
    return (counted(counts).fillna(-1) if private else counts).to_numpy(np.int32)


def latest_sales(
    streets: pd.DataFrame, sales: gpd.GeoDataFrame | None, naming: Naming
) -> dict[str, Any] | None:
    """The latest few of each segment: their price, month, size, type and place, and no more."""
    if sales is None or not {"segment", "status"} <= set(sales) or not streets.index.is_unique:
        return None
    is_listed = sales["status"] == USED
    if "placed_by" in sales:  # a zone's sales are no one street's
        is_listed &= sales["placed_by"] != "zone"
    used = sales.filter([*_READ, sales.geometry.name])[is_listed.to_numpy()]
    dates = dates_of(used)
    table = pd.DataFrame(
        {
            "segment": streets.index.to_flat_index().get_indexer(used["segment"]),
            "month": (12 * dates.dt.year + dates.dt.month - 1).to_numpy(float, na_value=-1),
        }
    )
    # How many deviations a price lies from its street's, in tenths.
    gap = np.log(
        used["adjusted_price"].to_numpy(float) / streets["value_money"].array[table["segment"]]
    )
    gap = np.abs(gap - np.median(gap))
    table["oddness"] = np.nan_to_num(10 * gap / (1.48 * np.median(gap) + 1e-9)).clip(0, 255)
    table = table[table["segment"] >= 0].sort_values(["segment", "month"], ascending=[True, False])
    rank = table.groupby("segment").cumcount().to_numpy()
    most = np.searchsorted(np.bincount(rank).cumsum(), _MOST_IN_ALL, "right")
    table = table[rank < np.clip(most, 1, _MOST_A_SEGMENT)]
    kept = used.iloc[table.index]
    unknown = pd.Series(np.nan, kept.index)
    kind, kinds = pd.factorize(kept.get("dwelling_type", unknown))
    area = kept.get("area", unknown).to_numpy(np.float32, na_value=np.nan)
    return positions(kept.geometry) | {
        "segment": np.diff(table["segment"], prepend=0).astype(np.int32),
        "price": kept["price"].to_numpy(float).round(),
        "month": table["month"].to_numpy(np.int32),
        "oddness": table["oddness"].to_numpy(np.uint8),
        "yearsOnly": bool(dates.dt.day_of_year.nunique() <= 2),
        "area": in_unit(area, naming.unit).round(),
        "type": kind.astype(np.int32),
        "types": [naming.kind(name) for name in kinds],
    }
