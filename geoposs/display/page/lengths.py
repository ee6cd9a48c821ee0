"""How long a street is to someone who walks it, though the map draws each carriageway."""

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra

from geoposs.streets.layout import Layout

# The carriageways and pavements of one street lie within this of each other.
_ACROSS_METRES = 50.0


def single_lengths(layout: Layout, street: np.ndarray) -> np.ndarray:
    """Each segment's length, shared with the segments of its `street` that run beside it.

    The legs of a hairpin run side by side too, so no street is shorter than the way between its
    two furthest junctions. `street` is -1 for a segment with no name.
    """
    length = np.nan_to_num(layout.lines.length.to_numpy())
    rows = np.flatnonzero((street >= 0) & (length > 0))
    if not len(rows):
        return length
    street, lines = street[rows], layout.lines.geometry.to_numpy()[rows]
    before, after = (
        shapely.get_coordinates(shapely.line_interpolate_point(lines, at, normalized=True))
        for at in (0.49, 0.51)
    )
    across = (after - before) @ [[0, 1], [-1, 0]]
    across *= _ACROSS_METRES / np.hypot(*across.T).clip(1e-9)[:, None]
    cuts = shapely.linestrings(np.stack([before - across, before + across], axis=1))
    cut, met = shapely.STRtree(lines).query(cuts)
    cut, met = cut[is_own := street[cut] == street[met]], met[is_own]
    is_met = shapely.intersects(cuts[cut], lines[met])
    shared = length[rows] / np.bincount(cut, is_met, len(rows)).clip(1)
    total = np.bincount(street, shared).clip(1e-9)
    longest = _diameters(layout.ends[rows], street, length[rows])
    length[rows] = shared * np.maximum(longest / total, 1)[street]
    return length


def _diameters(ends: np.ndarray, street: np.ndarray, length: np.ndarray) -> np.ndarray:
    """The longest of the shortest ways within each street, by two sweeps of Dijkstra's search."""
    keys, nodes = np.unique(street[:, None] * (span := ends.max() + 1) + ends, return_inverse=True)
    pairs = np.sort(nodes.reshape(-1, 2))
    order = np.argsort(length)
    kept = order[np.unique(pairs[order], axis=0, return_index=True)[1]]  # the shorter of twins
    graph = sparse.csr_matrix((length[kept], tuple(pairs[kept].T)), shape=(len(keys),) * 2)
    part, reach = connected_components(graph, directed=False)[1], np.zeros(len(keys))
    for _ in range(2):
        furthest_first = np.argsort(-reach, kind="stable")
        starts = furthest_first[np.unique(part[furthest_first], return_index=True)[1]]
        reach = dijkstra(graph, directed=False, indices=starts, min_only=True)
    found = np.zeros(street.max() + 1)
    np.maximum.at(found, keys // span, reach)
    return found
