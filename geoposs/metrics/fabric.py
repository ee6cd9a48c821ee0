"""The form of a segment, and of the buildings that belong to it."""

from functools import partial

import geopandas as gpd
import numpy as np
import shapely

from geoposs.metrics.arrays import mean_by, median_by
from geoposs.metrics.graph import StreetGraph
from geoposs.metrics.lines import Lines, shapes
from geoposs.metrics.metric import Columns, Scene, in_threads, joined
from geoposs.metrics.nearby import BELONGING_LIMIT, belonging, distance_to_nearest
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
    medians = {
        "fabric_footprint": area,
        "fabric_volume": area * layer["height"].to_numpy()[building],
        "fabric_floor_area": area * layer["levels"].to_numpy()[building],
        **shape,
    }
    means = {
        "fabric_contiguity": shared / shapely.length(footprints),
        "fabric_alignment": np.abs((skew + 45) % 90 - 45),
        "fabric_building_gap": _gaps(footprints, shared > 0, everything, scene.threads),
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


def _gaps(
    footprints: np.ndarray, attached: np.ndarray, everything: np.ndarray, threads: int
) -> np.ndarray:
    """Distance from each footprint to the nearest other; missing if that is far away."""
    tree = shapely.STRtree(everything)
    search = partial(distance_to_nearest, tree, limit=BELONGING_LIMIT, exclusive=True)
    batches = np.array_split(footprints[~attached], threads)
    gaps = np.zeros(len(footprints))
    gaps[~attached] = np.concatenate(list(in_threads(search, batches, threads)))
    return gaps
