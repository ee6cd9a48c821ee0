"""Each building's shape, plot, neighbours and position, for the homes that stand in it."""

from collections.abc import Mapping
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from joblib import cpu_count
from scipy.spatial import KDTree

from geoposs.metrics.families.fabric import shape_indices
from geoposs.metrics.kernels.lines import shapes
from geoposs.metrics.kernels.nearby import straight_distances
from geoposs.metrics.layers.raster import open_raster
from geoposs.metrics.layers.sources import open_layer

# Sheds hold no homes, and far from every sale nothing tells what a building is worth.
_LEAST_FOOTPRINT, _FROM_A_SALE = 15.0, 300.0
_AROUND_METRES, _NEAR_METRES, _SLOPE_METRES = 40.0, 200.0, 60.0
#: A larger layer is a region's, whose buildings would take longer to describe than to value.
MOST_BUILDINGS = 300_000


def usable_layers(layers: Mapping[str, Any]) -> dict[str, Any]:
    """Those that describe buildings: none, unless the buildings are a frame of a city's size."""
    buildings = layers.get("buildings")
    if (
        not isinstance(buildings, gpd.GeoDataFrame | gpd.GeoSeries)
        or len(buildings) > MOST_BUILDINGS
    ):
        return {}
    names = ("buildings", "parcels", "landscape", "elevation")
    return {name: layers[name] for name in names if layers.get(name) is not None}


def describe_buildings(
    lines: gpd.GeoDataFrame, sold_at: np.ndarray, layers: Mapping[str, Any]
) -> pd.DataFrame | None:
    """A row for each building near the points `sold_at`, with ``x``, ``y`` and its measures.

    `lines` are the streets, in the metres that all else is given in. `layers` are as for `measure`.
    """
    if not (layers := usable_layers(layers)):
        return None

    def layer(name: str) -> gpd.GeoDataFrame:
        return open_layer(name, layers[name], lines, [], map)[0].load()

    buildings = layer("buildings")
    xy = shapely.get_coordinates(shapely.centroid(shapes(buildings))).round(2)
    is_near = KDTree(sold_at).query(xy, distance_upper_bound=_FROM_A_SALE)[0] < np.inf
    kept = is_near & (buildings.area.to_numpy() >= _LEAST_FOOTPRINT)
    if not kept.any():
        return None
    buildings, xy = buildings[kept].reset_index(drop=True), xy[kept]
    points, footprint = shapely.points(xy), buildings.area.to_numpy()
    height, shape = buildings["height"].to_numpy(float), shape_indices(shapes(buildings))
    found = {
        "x": xy[:, 0],
        "y": xy[:, 1],
        "footprint": footprint,
        "height": height,
        "compactness": shape["fabric_compactness"],
        "elongation": shape["fabric_elongation"],
        **_neighbours(xy, footprint, height),
        "setback": _distances(points, shapes(lines)),
    }
    if "parcels" in layers:
        plots = shapes(layer("parcels"))
        inside, plot = shapely.STRtree(plots).query(points, "within")
        found["plot"] = np.full(len(xy), np.nan)
        found["plot"][inside] = shapely.area(plots)[plot]
    if "landscape" in layers:
        for kind, features in layer("landscape").groupby("kind", observed=True):
            found[f"{kind} distance"] = _distances(points, shapes(features))
    if "elevation" in layers:
        around = (xy @ [1, 1j])[:, None] + _SLOPE_METRES * np.array([0, 1j, -1j, 1, -1])
        here, north, south, east, west = open_raster(layers["elevation"], lines).heights(around).T
        rise = here - (north + south + east + west) / 4
        found |= {"ground": here, "southward": north - south, "rise": rise}
    return pd.DataFrame(found)


def _neighbours(xy: np.ndarray, footprint: np.ndarray, height: np.ndarray) -> dict[str, np.ndarray]:
    """The number and cover of the buildings around each one, and its height over theirs."""
    tree, is_known = KDTree(xy), np.isfinite(height)
    parts = np.column_stack([np.ones(len(xy)), footprint, is_known, np.nan_to_num(height)])
    near = tree.sparse_distance_matrix(tree, _AROUND_METRES, output_type="coo_matrix")
    near.data[:] = 1
    count, cover, known, heights = (near @ parts).T
    return {"neighbours": count, "cover": cover, "overtopping": height - heights / known.clip(1)}


def _distances(points: np.ndarray, features: np.ndarray) -> np.ndarray:
    found = straight_distances(points, features, _NEAR_METRES, cpu_count())
    return np.nan_to_num(found, nan=_NEAR_METRES)
