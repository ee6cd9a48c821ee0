"""Where the segments lie and which touch which, worked out once for all the steps of a job."""

from functools import cached_property

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS
from scipy import sparse

from geoposs.errors import InputError
from geoposs.streets.crs import metric_crs

_CHUNK_POINTS = 200_000


class Layout:
    """The graph of some segments, in row order, in the metres of `crs` or else of their UTM zone.

    Each step works it out for itself, unless it is given one as ``layout=``.

    >>> import geoposs
    >>> streets = geoposs.simulate_town(size=200).streets
    >>> geoposs.Layout(streets).adjacency.shape == (len(streets), len(streets))
    True
    """

    def __init__(self, streets: gpd.GeoDataFrame, crs: CRS | None = None) -> None:
        self._given, self._crs = gpd.GeoDataFrame(geometry=streets.geometry.array.copy()), crs

    @cached_property
    def crs(self) -> CRS:
        return self._crs or metric_crs(self._given)

    @cached_property
    def lines(self) -> gpd.GeoDataFrame:
        """The segments in metres."""
        return self._given.to_crs(self.crs)

    @cached_property
    def centres(self) -> np.ndarray:
        """In metres, rounded so that the input's CRS leaves no trace."""
        points = shapely.centroid(self.lines.geometry.to_numpy())
        return np.nan_to_num(shapely.bounds(points)[:, :2].round(3))

    @cached_property
    def order(self) -> np.ndarray:
        """Row positions in an order that depends on the map alone, to break ties and to seed."""
        return np.lexsort(self.centres.T)

    @cached_property
    def ends(self) -> np.ndarray:
        """Each segment's two junctions. A row with no line has a junction to itself."""
        lines = self._given.geometry.to_numpy()
        kinds = shapely.get_type_id(lines)
        wrong = ~np.isin(kinds, [shapely.GeometryType.LINESTRING, shapely.GeometryType.MISSING])
        if wrong.any():
            raise InputError(
                f"Street segments are single lines, but {wrong.sum():,} row(s) are not, such as "
                f"the one at position {wrong.argmax()}. Call streets.poss.segments() first."
            )
        xy, row = shapely.get_coordinates(lines, return_index=True)
        first, last = np.diff(row, prepend=-1) != 0, np.diff(row, append=-1) != 0
        ends = np.repeat(2 * len(lines) + np.arange(len(lines)), 2).reshape(-1, 2)
        points = np.column_stack([xy[first] @ [1, 1j], xy[last] @ [1, 1j]])
        ends[row[first]] = np.unique(points, return_inverse=True)[1].reshape(-1, 2)
        return ends

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """A 0/1 matrix of the segments that share an end point. The diagonal is 0."""
        count = len(self.ends)
        meets = sparse.csr_array(
            (np.ones(2 * count, np.int32), (np.repeat(np.arange(count), 2), self.ends.ravel())),
            shape=(count, 3 * count),
        )
        shared = sparse.triu(meets @ meets.T, k=1).sign()
        return (shared + shared.T).tocsr()

    def is_of(self, streets: gpd.GeoDataFrame) -> bool:
        """Whether `streets` have the same lines, in the same order."""
        ours, theirs = self._given.geometry, streets.geometry
        if len(ours) != len(theirs) or ours.crs != theirs.crs:
            return False
        is_same = shapely.equals_identical(ours.to_numpy(), theirs.to_numpy())
        return bool((is_same | (ours.isna().to_numpy() & theirs.isna().to_numpy())).all())

    def nearest(
        self, points: np.ndarray, among: np.ndarray, limit: float | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each point's nearest segment `among` those marked (-1 for none), and its distance.

        Ties go by position on the map, never by row order.
        """
        order = self.order[among[self.order]]
        # Small nodes, and no limit on the search itself, make it twice as fast.
        tree = shapely.STRtree(self.lines.geometry.to_numpy()[order], node_capacity=4)
        rank, distance = np.full(len(points), len(order)), np.full(len(points), np.nan)
        xy = shapely.bounds(points)
        located = np.flatnonzero(np.isfinite(xy).all(axis=1))
        # The flats of one building share a point, which is looked up once.
        _, first, twin = np.unique(xy[located] @ [1, 1j, 1, 1j], True, True)
        for start in range(0, len(first), _CHUNK_POINTS):
            rows = located[first[start : start + _CHUNK_POINTS]]
            (point, segment), metres = tree.query_nearest(points[rows], return_distance=True)
            np.minimum.at(rank, rows[point], segment)
            distance[rows[point]] = metres
        rank[located], distance[located] = (x[located[first[twin]]] for x in (rank, distance))
        is_far = distance > (limit or np.inf)
        rank[is_far], distance[is_far] = len(order), np.nan
        return np.append(order, -1)[rank], distance


def layout_for(streets: gpd.GeoDataFrame, given: Layout | None) -> Layout:
    """The layout that a caller gave, if it is these streets', or else a new one."""
    if given is None:
        return Layout(streets)
    if not given.is_of(streets):
        raise InputError("`layout` was made from other streets. Give geoposs.Layout(streets).")
    return given
