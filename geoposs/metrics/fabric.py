"""The form of a segment, and of the buildings that belong to it."""

import geopandas as gpd
import numpy as np
import shapely
from scipy.spatial import KDTree

from geoposs.metrics.arrays import mean_by, median_by
from geoposs.metrics.graph import StreetGraph
from geoposs.metrics.lines import Lines, shapes
from geoposs.metrics.metric import Columns, Scene, in_threads, joined
from geoposs.metrics.nearby import BELONGING_LIMIT, belonging
from geoposs.metrics.walls import add_shared_lengths, index_walls


def segments(scene: Scene) -> Columns:
    graph = StreetGraph(shapes(scene.network))
    lines, degree = graph.lines, graph.degree
    windingness = np.maximum(1 - np.abs(lines.end - lines.start) / lines.length, 0)
    junction_types = {
        "fabric_dead_ends": degree == 1,
        "fabric_crossroads": degree == 4,
        "fabric_forks": (degree == 3) | (degree >= 5),
    }
    return {
        "fabric_length": lines.length[scene.rows],
        "fabric_windingness": windingness[scene.rows],
        **{name: graph.on_segments(1.0 * is_, scene.rows) for name, is_ in junction_types.items()},
    }


def buildings(scene: Scene) -> Columns:
    layer, count = scene.layers["buildings"], len(scene.rows)
    everything = shapes(layer)
    building, street, _ = belonging(scene, everything)
    footprints = everything[building]
    area = shapely.area(footprints)

    shape = joined(in_threads(_shape, np.array_split(footprints, scene.threads), scene.threads))
    lines = Lines(shapes(scene.streets))
    chord = np.where(lines.end == lines.start, np.nan, lines.end - lines.start)
    skew = np.angle(shape.pop("axis") * chord[street].conj(), deg=True)

    shared = np.zeros(len(everything))
    add_shared_lengths(index_walls(everything), shared)
    shared = shared[building]
    gaps = np.zeros(len(building))
    gaps[shared == 0] = _gaps(everything, building[shared == 0], scene.threads)
    medians = {
        "fabric_footprint": area,
        "fabric_volume": area * layer["height"].to_numpy()[building],
        "fabric_floor_area": area * layer["levels"].to_numpy()[building],
        **shape,
    }
    means = {
        "fabric_contiguity": shared / shapely.length(footprints),
        "fabric_alignment": np.abs((skew + 45) % 90 - 45),
        "fabric_building_gap": gaps,
    }
    return {
        **{name: median_by(street, values, count) for name, values in medians.items()},
        **{name: mean_by(street, values, count) for name, values in means.items()},
    }


def _shape(footprints: np.ndarray) -> Columns:
    import momepy

    # Millions of metres from the origin, GEOS draws enclosing rectangles visibly askew.
    xy, owner = shapely.get_coordinates(footprints, return_index=True)
    local = xy - shapely.bounds(footprints)[owner, :2]
    footprints = shapely.set_coordinates(footprints.copy(), local)
    polygons = gpd.GeoSeries(footprints)
    corners = shapely.get_coordinates(shapely.minimum_rotated_rectangle(footprints))
    side = corners[1::5] - corners[::5]
    return {
        "fabric_elongation": momepy.elongation(polygons).to_numpy(),
        "fabric_compactness": momepy.circular_compactness(polygons).to_numpy(),
        "fabric_convexity": momepy.convexity(polygons).to_numpy(),
        "fabric_rectangularity": momepy.rectangularity(polygons).to_numpy(),
        "axis": side[:, 0] + 1j * side[:, 1],
    }


def _gaps(everything: np.ndarray, rows: np.ndarray, threads: int) -> np.ndarray:
    """Distance from some footprints to the nearest other; missing if that is far away.

    The neighbour with the nearest centre bounds the search, which is several times faster than
    asking the tree for the nearest polygon.
    """
    bounds = shapely.bounds(everything)
    centres = (bounds[:, :2] + bounds[:, 2:]) / 2
    by_centre, by_extent = KDTree(centres), shapely.STRtree(everything)

    def search(batch: np.ndarray) -> np.ndarray:
        nearest = by_centre.query(centres[batch], k=2)[1] % len(everything)
        neighbour = np.where(nearest[:, 0] == batch, nearest[:, 1], nearest[:, 0])
        gaps = shapely.distance(everything[batch], everything[neighbour])
        gaps[neighbour == batch] = np.inf
        margin = np.minimum(gaps, BELONGING_LIMIT)[:, None] * [-1, -1, 1, 1]
        own, other = by_extent.query(shapely.box(*(bounds[batch] + margin).T))
        new = (other != batch[own]) & (other != neighbour[own])
        own, other = own[new], other[new]
        np.minimum.at(gaps, own, shapely.distance(everything[batch[own]], everything[other]))
        return np.where(gaps <= BELONGING_LIMIT, gaps, np.nan)

    return np.concatenate(list(in_threads(search, np.array_split(rows, threads), threads)))
