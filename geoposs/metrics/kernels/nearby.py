"""Relate the features of a layer to the segments of a scene."""

from collections.abc import Callable
from functools import partial

import numpy as np
import shapely

from geoposs.metrics.kernels.arrays import Columns, in_threads, joined
from geoposs.metrics.kernels.lines import TIE, Lines, as_points, outline_pieces, shapes
from geoposs.metrics.scene import Scene

BELONGING_LIMIT = 100.0
_BATCH = 2_000
# Small nodes make a search for the nearest shape twice as fast.
_tree = partial(shapely.STRtree, node_capacity=4)


def in_batches(scene: Scene, describe: Callable[[Lines], Columns], *, threads: int) -> Columns:
    """Describe the scene's streets a few at a time, which bounds the memory."""
    streets = shapes(scene.streets)
    batches = np.split(streets, range(_BATCH, len(streets), _BATCH))
    return joined(in_threads(lambda batch: describe(Lines(batch)), batches, threads))


def nearest_streets(
    scene: Scene, points: np.ndarray, limit: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pair shapely points with their nearest line of the network: (point, line, distance).

    A point equally near to several lines is paired with each, so row order decides nothing.
    """
    tree = _tree(shapes(scene.network))

    def search(rows: np.ndarray) -> Columns:
        gap = _distance_to_nearest(tree, points[rows], limit)
        rows, gap = rows[~np.isnan(gap)], gap[~np.isnan(gap)]
        pair, line = tree.query(points[rows], "dwithin", distance=gap + TIE)
        return {"point": rows[pair], "line": line, "gap": gap[pair]}

    batches = np.array_split(np.arange(len(points)), scene.threads)
    pairs = joined(in_threads(search, batches, scene.threads))
    return pairs["point"], pairs["line"], pairs["gap"]


def _distance_to_nearest(tree: shapely.STRtree, points: np.ndarray, limit: float) -> np.ndarray:
    """Distance from each point to the nearest shape in the tree; missing beyond `limit`."""
    (found, _), gap = tree.query_nearest(points, all_matches=False, return_distance=True)
    distance = np.full(len(points), np.nan)
    distance[found] = np.where(gap <= limit + TIE, gap, np.nan)
    return distance


def belonging(scene: Scene, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give each feature to the segment nearest its centroid: (feature, street, share).

    Streets count within ``scene.streets``. Equally near segments share the feature.
    """
    feature, line, _ = nearest_streets(scene, shapely.centroid(features), BELONGING_LIMIT)
    share = 1 / np.bincount(feature)[feature]
    street_of_line = np.full(len(scene.network), -1)
    street_of_line[scene.rows] = np.arange(len(scene.rows))
    street = street_of_line[line]
    return feature[street >= 0], street[street >= 0], share[street >= 0]


def distance_to(scene: Scene, features: np.ndarray, limit: float) -> np.ndarray:
    """Straight distance from each segment's middle to the nearest feature within `limit`."""
    middles = as_points(Lines(shapes(scene.streets)).midpoints())
    return straight_distances(middles, features, limit, scene.threads)


def straight_distances(
    points: np.ndarray, features: np.ndarray, limit: float, threads: int
) -> np.ndarray:
    """From each shapely point to the nearest feature; missing beyond `limit`."""
    search = partial(_distance_to_nearest, _tree(outline_pieces(features)), limit=limit)
    distance = np.concatenate(list(in_threads(search, np.array_split(points, threads), threads)))
    areas = features[shapely.get_dimensions(features) == 2]
    distance[shapely.STRtree(points).query(areas, "intersects")[1]] = 0.0
    return distance
