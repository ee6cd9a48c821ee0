"""The form of a segment, and of the buildings that belong to it."""

import numpy as np
import shapely
from scipy.spatial import KDTree

from geoposs.metrics.builtin import Edge, Site, declare
from geoposs.metrics.kernels.arrays import Columns, in_threads, joined, mean_by, median_by
from geoposs.metrics.kernels.lines import Lines, shapes, vertices
from geoposs.metrics.kernels.nearby import BELONGING_LIMIT, belonging
from geoposs.metrics.kernels.walls import shared_lengths


def segments(scene: Site) -> Columns:
    graph = scene.graph
    lines, degree = graph.lines, graph.degree
    windingness = np.maximum(1 - np.abs(lines.end - lines.start) / lines.length, 0)
    junction_types = {
        "fabric_dead_ends": degree == 1,
        "fabric_crossroads": degree == 4,
        "fabric_forks": (degree == 3) | (degree >= 5),
    }
    segment = np.tile(np.arange(len(scene.rows)), 2)
    ends = graph.ends[:, scene.rows].ravel()
    return {
        "fabric_length": lines.length[scene.rows],
        "fabric_windingness": windingness[scene.rows],
        **{
            name: mean_by(segment, is_[ends], len(scene.rows), ~scene.on_rim[ends])
            for name, is_ in junction_types.items()
        },
    }


_segment = declare(segments, "street layout", reach=0)
_ends = declare(segments, "street layout", reach=0, edge=Edge())
SEGMENTS = [
    _segment("fabric_length", "m", "Segment length", "Length of the segment"),
    _segment("fabric_windingness", "ratio", "Windingness",
             "One minus the distance between its ends over its length"),
    _ends("fabric_dead_ends", "share", "Dead ends", "Share of its two ends that lead nowhere"),
    _ends("fabric_crossroads", "share", "Crossroads",
             "Share of its two ends where four segments meet"),
    _ends("fabric_forks", "share", "Forks and stars",
          "Share of its two ends where three, or five or more, segments meet"),
]  # fmt: skip


def buildings(scene: Site) -> Columns:
    layer, count = scene.layers["buildings"], len(scene.rows)
    everything = shapes(layer)
    building, street, _ = belonging(scene, everything)
    footprints = everything[building]
    area = shapely.area(footprints)

    shape = joined(
        in_threads(shape_indices, np.array_split(footprints, scene.threads), scene.threads)
    )
    lines = Lines(shapes(scene.streets))
    chord = np.where(lines.end == lines.start, np.nan, lines.end - lines.start)
    skew = np.angle(shape.pop("axis") * chord[street].conj(), deg=True)

    shared = shared_lengths(everything)[building]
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


_form = declare(buildings, "building form", needs="buildings", reach=200)
_bulk = declare(buildings, "building height", needs="buildings.height", reach=200)
_spacing = declare(buildings, "density", needs="buildings", reach=200)
BUILDINGS = [
    _spacing("fabric_contiguity", "share", "Shared walls",
             "Mean share of a building's perimeter that is a party wall"),
    _form("fabric_footprint", "m²", "Building footprint", "Median footprint of its buildings"),
    _bulk("fabric_volume", "m³", "Building volume", "Median footprint times height"),
    _bulk("fabric_floor_area", "m²", "Building floor area", "Median footprint times storeys"),
    _form("fabric_elongation", "ratio", "Building width to length",
          "Median short over long side of a building's enclosing rectangle"),
    _form("fabric_compactness", "ratio", "Building compactness",
          "Median footprint over the area of its enclosing circle"),
    _form("fabric_convexity", "ratio", "Building convexity",
          "Median footprint over the area of its convex hull"),
    _form("fabric_rectangularity", "ratio", "Building rectangularity",
          "Median footprint over the area of its enclosing rectangle"),
    _form("fabric_alignment", "degrees", "Angle of buildings to street",
          "Mean angle, from 0 to 45, between a building's sides and the street"),
    _spacing("fabric_building_gap", "m", "Gap between buildings",
             "Mean distance from a building to the nearest other within 100 m"),
]  # fmt: skip


def shape_indices(footprints: np.ndarray) -> Columns:
    """Four indices of momepy's, from one hull and one rectangle, and without its slow import."""
    # Millions of metres from the origin, GEOS draws enclosing rectangles visibly askew.
    xy, owner = shapely.get_coordinates(footprints, return_index=True)
    local = xy - shapely.bounds(footprints)[owner, :2]
    hulls = shapely.convex_hull(shapely.linestrings(local, indices=owner))
    corners, _ = vertices(shapely.minimum_rotated_rectangle(hulls))
    axis, area = corners[1::5] - corners[::5], shapely.area(footprints)
    sides = np.abs([axis, corners[2::5] - corners[1::5]])
    return {
        "fabric_elongation": sides.min(axis=0) / sides.max(axis=0),
        "fabric_compactness": area / (np.pi * shapely.minimum_bounding_radius(hulls) ** 2),
        "fabric_convexity": area / shapely.area(hulls),
        "fabric_rectangularity": area / sides.prod(axis=0),
        "axis": axis,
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
