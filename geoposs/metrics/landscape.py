"""Green, water and nuisances around a segment, and the user's own layers."""

import numpy as np
import shapely

from geoposs.metrics.arrays import mean_by
from geoposs.metrics.lines import Lines, as_points, disc, shapes
from geoposs.metrics.metric import Columns, Scene
from geoposs.metrics.nearby import distance_to

_FARTHEST = 5_000.0
_FARTHEST_ROAD = 2_000.0
_PRIMARY_ROAD = 5
_NEIGHBOURHOOD = 300.0
# Shares are taken at points: every 10 m in the band, and one per 1,400 m² in the disc.
_BAND_SPACING = 10.0
_BAND_OFFSETS = np.arange(-45.0, 50.0, 10.0)
_DISC = disc(_NEIGHBOURHOOD, 200)
_BATCH = 5_000


def features_of(scene: Scene, kind: str) -> np.ndarray:
    layer = scene.layers["landscape"]
    return shapes(layer[layer["kind"] == kind])


def distances(scene: Scene) -> Columns:
    return {
        name: distance_to(scene, features_of(scene, name.split("_")[1]), _FARTHEST)
        for name in scene.names
    }


def major_roads(scene: Scene) -> np.ndarray:
    major = scene.network[scene.network["road_class"] >= _PRIMARY_ROAD]
    return distance_to(scene, shapes(major), _FARTHEST_ROAD)


def greenness(scene: Scene) -> Columns:
    patches = features_of(scene, "green")
    patches = patches[shapely.area(patches) > 0]
    streets = shapes(scene.streets)
    green = shapely.union_all(patches)
    tree = shapely.STRtree(patches)
    band, around = np.zeros((2, len(streets)))

    def near_green(limit: float) -> list[np.ndarray]:
        rows = np.unique(tree.query(shapely.box(*_grown(streets, limit).T))[0])
        return np.split(rows, range(_BATCH, len(rows), _BATCH)) if len(rows) else []

    for rows in near_green(_BAND_OFFSETS.max()):
        street, points = Lines(streets[rows]).alongside(_BAND_SPACING, _BAND_OFFSETS)
        is_green = shapely.intersects_xy(green, points.real, points.imag)
        band[rows] = mean_by(street, 1.0 * is_green, len(rows))
    for rows in near_green(_NEIGHBOURHOOD):
        points = Lines(streets[rows]).midpoints()[:, None] + _DISC
        around[rows] = shapely.intersects_xy(green, points.real, points.imag).mean(axis=1)
    return {"landscape_green_50": band, "landscape_green_300": around}


def _grown(geometry: np.ndarray, margin: float) -> np.ndarray:
    return shapely.bounds(geometry) + margin * np.array([-1, -1, 1, 1])


def own_layers(scene: Scene) -> Columns:
    middles = as_points(Lines(shapes(scene.streets)).midpoints())
    columns = {}
    for name, layer in scene.layers.items():
        features = shapes(layer)
        tree = shapely.STRtree(features)
        counts = [
            np.bincount(tree.query(batch, "dwithin", _NEIGHBOURHOOD)[0], minlength=len(batch))
            for batch in np.split(middles, range(_BATCH, len(middles), _BATCH))
        ]
        columns[f"landscape_layer_{name}_count"] = np.concatenate(counts)
        columns[f"landscape_layer_{name}_distance"] = distance_to(scene, features, _FARTHEST)
    return columns
