"""Where a layer says something, and where the data ends.

Outside the area that a layer covers, the absence of features means "unknown", not "none".
"""

import numpy as np
import shapely

from geoposs.metrics.lines import outline_pieces

_CELL = 1_000.0
_DENSE_LAYERS = ("buildings", "parcels", "dwellings")
_DENSE_MARGIN = 50.0
_SPARSE_MARGIN = 600.0
# A handful of parks or stations does not show how far the survey went.
_FEWEST_TO_JUDGE = 100


def outposts(geometry: np.ndarray) -> np.ndarray:
    """Reduce features to the few vertices that decide their convex hull in each grid cell."""
    batches = np.array_split(geometry, len(geometry) // 50_000 + 1)
    hulls = []
    for batch in batches:
        xy = shapely.get_coordinates(batch)
        hulls.append(_hulls(xy, np.floor(xy / _CELL)))
    return shapely.get_coordinates(np.concatenate(hulls))


def covered(layer: str, features: int, corners: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Mark the shapely points that lie in the area covered by features with these outposts."""
    if layer in _DENSE_LAYERS:
        areas, margin = _local_hulls(corners), _DENSE_MARGIN
    elif layer != "census" and features >= _FEWEST_TO_JUDGE:
        areas, margin = _hulls(corners, np.zeros_like(corners)), _SPARSE_MARGIN
    else:
        return np.ones(len(points), bool)
    return _within(points, areas, margin)


def near_edge(lines: np.ndarray, middles: np.ndarray, radius: float) -> np.ndarray:
    """Mark the segments whose middle is within `radius` of the outline of the whole network."""
    area = shapely.union_all(shapely.buffer(_local_hulls(outposts(lines)), 0.01, quad_segs=1))
    # Holes are lakes and forests, where the data is complete.
    filled = shapely.union_all(shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(area))))
    outline = shapely.simplify(shapely.boundary(filled), 0.1)
    (_, _), distance = shapely.STRtree(outline_pieces(np.array([outline]))).query_nearest(
        middles, all_matches=False, return_distance=True
    )
    return (distance <= radius) | ~shapely.intersects_xy(filled, shapely.get_coordinates(middles))


def _within(points: np.ndarray, areas: np.ndarray, margin: float) -> np.ndarray:
    area = shapely.union_all(shapely.buffer(areas, margin + 0.01))
    return shapely.intersects_xy(area, shapely.get_coordinates(points))


def _local_hulls(xy: np.ndarray) -> np.ndarray:
    """Hulls of every two by two cells: together they bridge gaps of a cell, but follow bays."""
    cell = np.floor(xy / _CELL)
    blocks = np.concatenate([cell - shift for shift in ((0, 0), (0, 1), (1, 0), (1, 1))])
    return _hulls(np.tile(xy, (4, 1)), blocks)


def _hulls(xy: np.ndarray, cell: np.ndarray) -> np.ndarray:
    key = cell[:, 0] * 2**24 + cell[:, 1]
    # Each point twice, since a line needs two. Lines are far cheaper to build than multipoints.
    order = np.repeat(np.argsort(key, kind="stable"), 2)
    group = np.cumsum(np.diff(key[order], prepend=key[order[:1]]) != 0)
    return shapely.convex_hull(shapely.linestrings(xy[order], indices=group))
