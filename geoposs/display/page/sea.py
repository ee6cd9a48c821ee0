"""The sea as polygons, so that the page can draw it as water."""

import numpy as np
import shapely
from pyproj import CRS

from geoposs.metrics.layers.sea import is_sea

# A part of the map that holds this share of the streets is land.
_LAND_SHARE = 0.01
# The land mask is sampled at so many points a side, and its cells are about this wide.
_SAMPLES, _CELL_METRES = 120, 1_000.0
_SHORE_METRES = 120.0


def sea_beyond(coast: np.ndarray, centres: np.ndarray) -> shapely.Geometry:
    """What these lines cut off from the streets with these `centres`. All are in metres.

    A coast that ends is carried on, away from the town, to the edge of the map.
    """
    lines = shapely.get_parts(shapely.line_merge(shapely.union_all(coast, grid_size=0.5)))
    frame, middle = _frame(centres), np.median(centres, axis=0)
    ends = shapely.get_coordinates(shapely.boundary(shapely.multilinestrings(lines)))
    gaps = np.hypot(*(ends[:, None] - ends).T) + np.diag(np.full(len(ends), np.inf))
    joints = []
    for at, end in enumerate(ends):
        outward = (end - middle) / max(float(np.hypot(*(end - middle))), 1)
        is_gap = gaps[at].min() < _SHORE_METRES
        joints.append([end, ends[gaps[at].argmin()] if is_gap else end + outward * frame.length])
    edges = [*lines, *map(shapely.LineString, joints), frame.exterior]
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(edges, grid_size=0.5)]))
    held = shapely.STRtree(shapely.points(centres)).query(faces, "contains")[0]
    is_land = np.bincount(held, minlength=len(faces)) >= _LAND_SHARE * len(centres)
    # An island touches the sea alone, and so stays land.
    shore = shapely.intersection(shapely.union_all(faces[is_land]), shapely.boundary(faces))
    return shapely.union_all(faces[~is_land & (shapely.length(shore) > 0)])


def rough_sea(centres: np.ndarray, crs: CRS) -> shapely.Geometry:
    """With no coast to go by: the land mask's cells, smoothed and kept clear of the streets."""
    west, south, east, north = _frame(centres).bounds
    step = max(east - west, north - south) / _SAMPLES
    x, y = (
        each.ravel()
        for each in np.meshgrid(np.arange(west, east, step), np.arange(south, north, step))
    )
    wet, flooded = np.split(is_sea(np.append(x + 1j * y, centres @ [1, 1j]), crs), [len(x)])
    if not wet.any() or flooded.mean() > 0.5:  # the mask is wrong here, or the town is simulated
        return shapely.Polygon()
    sea = shapely.union_all(shapely.buffer(shapely.points(x[wet], y[wet]), step, quad_segs=2))
    sea = sea.buffer(_CELL_METRES).buffer(-2 * _CELL_METRES).buffer(_CELL_METRES)
    spots = np.unique((centres / _SHORE_METRES).round(), axis=0) * _SHORE_METRES
    spots = shapely.points(spots[shapely.contains_xy(sea.buffer(_CELL_METRES), *spots.T)])
    land = shapely.union_all(shapely.buffer(spots, 4 * _SHORE_METRES, quad_segs=3))
    return sea.difference(land.buffer(-3 * _SHORE_METRES))


def _frame(centres: np.ndarray) -> shapely.Polygon:
    """The streets' box, with as much again on each side."""
    low, high = centres.min(axis=0), centres.max(axis=0)
    margin = max((high - low).max(), _CELL_METRES)
    return shapely.box(*(low - margin), *(high + margin))
