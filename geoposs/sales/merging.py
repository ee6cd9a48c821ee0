"""A new download beside the sales that are already known, with no sale counted twice."""

from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geoposs.data_schemas.sales import AREA
from geoposs.sales.addresses.parts import PLACE_COLUMNS
from geoposs.streets.crs import to_metric
from geoposs.streets.dates import dates_of

# A register may geocode a sale a little differently from one edition to the next.
_SAME_PLACE_METRES = 30.0


class Overlap(NamedTuple):
    """Marks of the new sales that are `known`, and of the old ones that a new one `corrects`."""

    known: np.ndarray
    corrected: np.ndarray


def overlap(old: gpd.GeoDataFrame, new: gpd.GeoDataFrame, crs: CRS) -> Overlap:
    """A sale is known by its place, price, date and area. Two like sales need two to match.

    A sale with an old one's ``sale_id`` and place, and its price or its date, corrects it. The id
    alone is not enough, since some files only number their rows.
    """
    words = [name for name in PLACE_COLUMNS if name in old and name in new]
    ours, theirs = (_facts(sales, words, crs, AREA in old and AREA in new) for sales in (old, new))
    same = _matched(ours, theirs, ["price", "date", AREA])
    known, corrected = np.isin(range(len(new)), same["row_new"]), np.zeros(len(old), bool)
    ours, theirs = ours.drop(same["row"]).dropna(subset="id"), theirs[~known].dropna(subset="id")
    for fact in ("date", "price"):
        pairs = _matched(ours, theirs, ["id", fact])
        corrected[pairs["row"]] = True
        ours, theirs = ours.drop(pairs["row"]), theirs.drop(pairs["row_new"])
    return Overlap(known, corrected)


def _facts(sales: gpd.GeoDataFrame, words: list[str], crs: CRS, has_area: bool) -> pd.DataFrame:
    def text(name: str) -> np.ndarray:
        cells = sales[name].convert_dtypes().astype("string").fillna("")
        return cells.str.strip().str.casefold().to_numpy(object)

    ids = text("sale_id") if "sale_id" in sales else np.full(len(sales), "", object)
    points = to_metric(sales[[sales.geometry.name]], crs, "sales").geometry.to_numpy()
    facts = {
        "row": np.arange(len(sales)),
        "id": pd.Series(ids).where(ids != ""),
        "price": sales["price"].to_numpy(float, na_value=np.nan).round(2),
        "date": dates_of(sales),
        AREA: sales[AREA].to_numpy(float, na_value=np.nan).round(1) if has_area else 0.0,
        "words": sum((text(name) + "|" for name in words), np.full(len(sales), "", object)),
        "point": points,
    }
    return pd.DataFrame(facts).astype({"id": object, "words": object})


def _matched(old: pd.DataFrame, new: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Pairs that agree on `keys` and on their place, with each row in one pair at most."""
    pairs = old.merge(new, on=keys, suffixes=("", "_new"))
    metres = shapely.distance(pairs["point"].to_numpy(), pairs["point_new"].to_numpy())
    # A stored sale that has a point has no address, so its other facts must do.
    is_named_alike = (pairs["words"] == pairs["words_new"]) | (pairs["words"].str.strip("|") == "")
    is_same = (metres <= _SAME_PLACE_METRES) | (np.isnan(metres) & is_named_alike)
    pairs = pairs[["row", "row_new"]].assign(metres=metres)[is_same].sort_values("metres")
    found = [pairs[:0]]
    while len(pairs):
        found.append(best := pairs.drop_duplicates("row").drop_duplicates("row_new"))
        pairs = pairs[~pairs["row"].isin(best["row"]) & ~pairs["row_new"].isin(best["row_new"])]
    return pd.concat(found)
