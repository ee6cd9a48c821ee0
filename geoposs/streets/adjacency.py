"""Which segments touch which."""

import geopandas as gpd
import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from geoposs.errors import InputError
from geoposs.streets.crs import metric_crs


def touching(streets: gpd.GeoDataFrame) -> sparse.csr_array:
    """A 0/1 matrix, in row order, of the segments that share an end point. The diagonal is 0."""
    lines = streets.geometry.to_numpy()
    kinds = shapely.get_type_id(lines)
    wrong = ~np.isin(kinds, [shapely.GeometryType.LINESTRING, shapely.GeometryType.MISSING])
    if wrong.any():
        raise InputError(
            f"Street segments are single lines, but {wrong.sum():,} row(s) are not, such as row "
            f"{streets.index[wrong.argmax()]}. Call streets.poss.segments() first."
        )
    xy, row = shapely.get_coordinates(lines, return_index=True)
    is_end = (np.diff(row, prepend=-1) != 0) | (np.diff(row, append=-1) != 0)
    node = np.unique(xy[is_end] @ [1, 1j], return_inverse=True)[1]
    ends = sparse.csr_array(
        (np.ones(len(node), np.int32), (row[is_end], node)), shape=(len(lines), len(node))
    )
    shared = sparse.triu(ends @ ends.T, k=1).sign()
    return (shared + shared.T).tocsr()


def component_labels(pairs: np.ndarray, size: int) -> np.ndarray:
    """Number the groups that `pairs` link the items 0..size-1 into."""
    links = sparse.coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(size, size))
    return connected_components(links, directed=False)[1]


def centres(streets: gpd.GeoDataFrame) -> np.ndarray:
    """Each segment's centre in metres, rounded so that the input's CRS leaves no trace."""
    lines = streets.geometry.to_crs(metric_crs(streets)).to_numpy()
    return np.nan_to_num(shapely.bounds(shapely.centroid(lines))[:, :2].round(3))


def spatial_order(xy: np.ndarray) -> np.ndarray:
    """Row positions in an order that depends on the map alone, to break ties and to seed."""
    return np.lexsort(xy.T)
