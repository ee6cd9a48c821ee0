"""The homes and areas of a stored GeoPackage, as they were asked for, to be valued again."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from geoposs.data_schemas.geopackage import AREAS, HOMES
from geoposs.errors import warn
from geoposs.io.files import PathLike
from geoposs.storage.package import read_frame, read_record
from geoposs.streets.frontage import name_column
from geoposs.valuation.questions.groups import By
from geoposs.valuation.valuation import Valuation

# Lines whose middles are nearer than this are one segment, whatever their CRS.
_SAME_METRES = 0.5


def added_layers(path: PathLike, valuation: Valuation) -> dict[str, Any]:
    """The `homes` and `areas` of `to_gpkg` that write the file's two layers for `valuation`."""
    record, found = read_record(path), {}
    if (areas := read_frame(path, record, AREAS)) is not None:
        found["areas"] = grouping_behind(areas, valuation)
    if (valued := read_frame(path, record, HOMES)) is not None:
        if (homes := homes_behind(valued, valuation)) is None:
            warn(
                f"The layer 'homes' of {path} is left out, since it has the homes' values but not "
                "their traits. To keep it, give to_gpkg the homes themselves."
            )
        found["homes"] = homes
    return found


def homes_behind(valued: gpd.GeoDataFrame, valuation: Valuation) -> gpd.GeoDataFrame | None:
    """Valued homes without their values, or None if they lack what they were valued from."""
    has_value, assumed = valued["value"].notna(), valued["assumed"].fillna("").astype(str)
    for name in valuation.market.dwellings.names:
        is_given = has_value & ~assumed.str.split(", ").map(lambda names, name=name: name in names)
        if is_given.any() and not _can_give(valued, name, valuation):
            return None
    placed_by = valued.get("placed_by", pd.Series("point", valued.index))
    homes = valued.drop(columns=[*(c.name for c in HOMES.columns), "placed_by"], errors="ignore")
    # A home without a point of its own was drawn at its house number, street or zone.
    homes[homes.geometry.name] = homes.geometry.mask(
        placed_by.isin(["address", "street", "zone"]).to_numpy()
    )
    homes.attrs = {}
    return homes


def _can_give(homes: pd.DataFrame, trait: str, valuation: Valuation) -> bool:
    """A trait may be a column, a range, or the column that the sales' file had for it."""
    in_file = valuation.reading.columns.get(trait)
    return any(name in homes for name in (trait, f"{trait}_low", f"{trait}_high", str(in_file)))


def grouping_behind(areas: gpd.GeoDataFrame, valuation: Valuation) -> By:
    """What `summarise` takes to give the rows of one of its answers again."""
    if areas.index.name in valuation.market.dwellings.names:
        return areas.index.name
    if shapely.get_dimensions(areas.geometry.array).max(initial=0) == 2:
        return gpd.GeoDataFrame(geometry=areas.geometry)
    layout, column = valuation.layout, name_column(valuation.streets)
    if column is not None and areas.index.name in ("name", column):
        return areas.index.name
    lines, area = shapely.get_parts(areas.geometry.to_crs(layout.crs).array, return_index=True)
    middles = np.nan_to_num(shapely.bounds(shapely.centroid(lines))[:, :2])
    metres, line = KDTree(middles).query(layout.centres)
    labels = pd.Series(areas.index[area[line]], valuation.streets.index, name=areas.index.name)
    return labels.where(metres < _SAME_METRES)
