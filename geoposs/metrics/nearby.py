"""Relate the features of a layer to the segments of a scene."""

from collections.abc import Callable

import numpy as np
import shapely

from geoposs.metrics.lines import Lines, as_points, nearest_lines, outline_pieces, shapes
from geoposs.metrics.metric import Columns, Scene, in_threads, joined

BELONGING_LIMIT = 100.0
_BATCH = 2_000


def in_batches(scene: Scene, describe: Callable[[Lines], Columns], *, threads: int) -> Columns:
    """Describe the scene's streets a few at a time, which bounds the memory."""
    streets = shapes(scene.streets)
    batches = np.split(streets, range(_BATCH, len(streets), _BATCH))
    return joined(in_threads(lambda batch: describe(Lines(batch)), batches, threads))


def belonging(scene: Scene, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give each feature to the segment nearest its centroid: (feature, street, share).

    Streets count within ``scene.streets``. Equally near segments share the feature.
    """
    centres = shapely.centroid(features)
    feature, line, _ = nearest_lines(centres, shapes(scene.network), BELONGING_LIMIT)
    share = 1 / np.bincount(feature)[feature]
    street_of_line = np.full(len(scene.network), -1)
    street_of_line[scene.rows] = np.arange(len(scene.rows))
    street = street_of_line[line]
    return feature[street >= 0], street[street >= 0], share[street >= 0]


def distance_to(scene: Scene, features: np.ndarray, limit: float) -> np.ndarray:
    """Straight distance from each segment's middle to the nearest feature within `limit`."""
    middles = as_points(Lines(shapes(scene.streets)).midpoints())
    distance = np.full(len(middles), np.nan)
    (found, _), gap = shapely.STRtree(outline_pieces(features)).query_nearest(
        middles, all_matches=False, return_distance=True
    )
    distance[found] = np.where(gap <= limit, gap, np.nan)
    areas = features[shapely.get_dimensions(features) == 2]
    distance[shapely.STRtree(middles).query(areas, "intersects")[1]] = 0.0
    return distance
