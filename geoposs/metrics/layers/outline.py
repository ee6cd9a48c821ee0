"""Where the street data ends."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import shapely

from geoposs.metrics.kernels.lines import as_points, outline_pieces
from geoposs.metrics.layers.coverage import FEWEST_TO_JUDGE, local_hulls

# The outline bridges gaps of one or two such cells, and follows wider bays.
_CELL = 300.0
# The outline lies this many metres beyond the outermost streets.
_VERGE = 15.0
_ROUGHNESS = 5.0
# Streets stop this far short of the sea, at most, where it is the sea that stops them.
_SHORE = 500.0
# Water this far out, at both distances, is no river that the town could go on beyond.
_OFFSHORE = np.array([1_000.0, 1_500.0])

#: Marks the points x + iy that lie in a sea or a lake.
Water: TypeAlias = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Town:
    """A separate piece of the land that the streets enclose.

    Attributes
    ----------
    rows
        Positions of its segments.
    area
        It has no holes: those are lakes and forests, where the data is complete.
    edge
        The lines of its outline beyond which it may go on, with the town on their left.
    """

    rows: np.ndarray
    area: shapely.Polygon
    edge: np.ndarray

    def near_edge(self, distance: float, points: np.ndarray) -> np.ndarray:
        """Mark the points x + iy that lie within `distance` of the edge."""
        band = shapely.buffer(shapely.MultiLineString([*self.edge]), distance)
        return shapely.contains_xy(band, points.real, points.imag)

    def is_passed_by(self, outposts: np.ndarray, distance: float) -> bool:
        """Tell whether most corners of a layer's hull lie more than `distance` outside."""
        corners = shapely.extract_unique_points(shapely.multipoints(outposts).convex_hull)
        return shapely.dwithin(self.area, shapely.get_parts(corners), distance).mean() < 0.5


def find_towns(
    lines: np.ndarray, middles: np.ndarray, coast: np.ndarray, is_water: Water
) -> list[Town]:
    """Outline the streets. A handful of them apart from the rest is taken to be whole."""
    xy = _outermost(shapely.get_coordinates(shapely.segmentize(lines, _CELL / 2)))
    land = shapely.buffer(shapely.union_all(local_hulls(xy, _CELL)), _VERGE, quad_segs=2)
    filled = shapely.union_all(shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(land))))
    segments, shore = shapely.STRtree(as_points(middles)), shapely.STRtree(outline_pieces(coast))
    towns = []
    for area in shapely.orient_polygons(shapely.simplify(shapely.get_parts(filled), _ROUGHNESS)):
        rows = np.sort(segments.query(area, "intersects"))
        if len(rows) >= FEWEST_TO_JUDGE:
            pieces = outline_pieces(np.array([shapely.segmentize(area, _CELL)]))
            at_sea = shore.query(shapely.centroid(pieces), "dwithin", _SHORE)[0]
            at_sea = np.union1d(at_sea, np.flatnonzero(_face_water(pieces, is_water)))
            edge = shapely.line_merge(shapely.MultiLineString([*np.delete(pieces, at_sea)]), True)
            towns.append(Town(rows, area, shapely.simplify(shapely.get_parts(edge), 0.1)))
    return towns


def _face_water(pieces: np.ndarray, is_water: Water) -> np.ndarray:
    """Mark the pieces of an outline that have open water on their right."""
    start, end = (shapely.get_coordinates(pieces) @ [1, 1j]).reshape(-1, 2).T
    outwards = -1j * (end - start) / np.abs(end - start)
    near, far = is_water((start + end) / 2 + _OFFSHORE[:, None] * outwards)
    return near & far


def _outermost(xy: np.ndarray) -> np.ndarray:
    """Drop the points of cells that other cells with points surround, which shape no outline."""
    cells, cell = np.unique(np.floor(xy / _CELL) @ [2**24, 1], return_inverse=True)
    around = np.add.outer([-(2**24), 0, 2**24], [-1, 0, 1]).ravel()
    neighbours = np.isin(cells[:, None] + around, cells).sum(axis=1)
    return xy[neighbours[cell] < len(around)]
