"""Where a layer says something.

Outside the area that a layer covers, the absence of features means "unknown", not "none".
"""

import numpy as np
import shapely

_CELL = 1_000.0
_DENSE_LAYERS = ("buildings", "parcels", "dwellings")
_DENSE_MARGIN = 50.0
_SPARSE_MARGIN = 600.0
# A handful of parks or stations does not show how far the survey went.
FEWEST_TO_JUDGE = 100
# Gives a hull that is a mere line an area, and decides points that lie exactly on a limit.
_HAIR = 0.01


def outposts(geometry: np.ndarray) -> np.ndarray:
    """Reduce features to the few vertices that decide their convex hull in each grid cell."""
    batches = np.array_split(geometry, len(geometry) // 50_000 + 1)
    hulls = []
    for batch in batches:
        xy = shapely.get_coordinates(batch)
        hulls.append(_hulls(xy, np.floor(xy / _CELL)))
    return shapely.get_coordinates(np.concatenate(hulls))


def covered(layer: str, features: int, corners: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Mark the points x + iy that lie in the area covered by features with these outposts."""
    if layer in _DENSE_LAYERS:
        hulls, margin = local_hulls(corners, _CELL), _DENSE_MARGIN
    elif layer != "census" and features >= FEWEST_TO_JUDGE:
        hulls, margin = _hulls(corners, np.zeros_like(corners)), _SPARSE_MARGIN
    else:
        return np.ones(len(points), bool)
    return shapely.contains_xy(_grown(hulls, margin), points.real, points.imag)


def _grown(hulls: np.ndarray, margin: float) -> shapely.Geometry:
    area = shapely.union_all(shapely.buffer(hulls, margin + _HAIR))
    shapely.prepare(area)
    return area


def local_hulls(xy: np.ndarray, size: float) -> np.ndarray:
    """Hulls of every two by two cells: together they bridge gaps of a cell, but follow bays."""
    cell = np.floor(xy / size)
    blocks = np.concatenate([cell - shift for shift in ((0, 0), (0, 1), (1, 0), (1, 1))])
    return _hulls(np.tile(xy, (4, 1)), blocks)


def _hulls(xy: np.ndarray, cell: np.ndarray) -> np.ndarray:
    key = cell[:, 0] * 2**24 + cell[:, 1]
    # Each point twice, since a line needs two. Lines are far cheaper to build than multipoints.
    order = np.repeat(np.argsort(key, kind="stable"), 2)
    group = np.cumsum(np.diff(key[order], prepend=key[order[:1]]) != 0)
    return shapely.convex_hull(shapely.linestrings(xy[order], indices=group))
