"""An answer's shapes: what they are called, and which of them have homes."""

import geopandas as gpd
import numpy as np
import shapely
from scipy.spatial import KDTree

from geoposs.streets.frontage import is_fronted
from geoposs.streets.layout import Layout

# Lines whose middles are nearer than this are one segment, whatever their CRS.
_SAME_METRES = 0.05


def marked_fronted(
    answer: gpd.GeoDataFrame, layout: Layout, fronted: np.ndarray
) -> gpd.GeoDataFrame:
    """Mark what has no homes, going by the map, since a merge loses the index.

    A whole street is taken apart into its segments, so that its bridge gets no price.
    """
    dimension = shapely.get_dimensions(answer.geometry.array).max()
    if fronted.all() or dimension < 1 or answer.crs is None:
        return answer
    parts = answer.explode(index_parts=False) if dimension == 1 else answer
    shapes = parts.geometry.to_crs(layout.crs).to_numpy()
    if dimension == 1:
        middles = np.nan_to_num(shapely.bounds(shapely.centroid(shapes))[:, :2])
        metres, nearest = KDTree(layout.centres).query(middles)
        has_homes = fronted[nearest] | (metres >= _SAME_METRES)
    else:
        area, segment = shapely.STRtree(shapely.points(layout.centres)).query(
            shapely.make_valid(shapes), "intersects"
        )
        count, with_homes = (np.bincount(area, w, len(shapes)) for w in (None, fronted[segment]))
        has_homes = (count == 0) | (with_homes > 0)
    parts = parts.assign(fronted=has_homes & is_fronted(parts))
    parts.attrs = answer.attrs
    return parts


def without_bridges(
    areas: gpd.GeoDataFrame, layout: Layout, fronted: np.ndarray
) -> gpd.GeoDataFrame:
    """Whole streets lose the segments that have no homes, unless those are all that they have."""
    parts = marked_fronted(areas[[areas.geometry.name]].reset_index(drop=True), layout, fronted)
    if "fronted" not in parts:
        return areas
    has_homes = parts["fronted"].groupby(level=0).any()
    areas = areas.assign(fronted=has_homes.reindex(range(len(areas)), fill_value=True).to_numpy())
    if len(parts) > len(areas):
        kept = parts[parts["fronted"].to_numpy() | ~has_homes[parts.index].to_numpy()]
        lines = areas.geometry.to_numpy().copy()
        shapely.multilinestrings(kept.geometry.to_numpy(), indices=kept.index, out=lines)
        areas[areas.geometry.name] = gpd.array.from_shapely(lines, areas.crs)
    return areas
