"""The street as a walker sees it: façades, heights and plots met by sight lines."""

from functools import partial

import numpy as np
import shapely

from geoposs.metrics.builtin import Site, declare
from geoposs.metrics.kernels.arrays import Columns, mean_by, ratio
from geoposs.metrics.kernels.lines import TIE, shapes
from geoposs.metrics.kernels.sightlines import (
    AHEAD_LENGTH,
    SIDE_LENGTH,
    SPACING,
    Sightlines,
    look_along,
)
from geoposs.metrics.kernels.walls import Walls, cast, index_walls

_FOOTPRINT_CLASSES = {
    "tiny": ("very small", "under 125 m²"),
    "small": ("small", "of 125 to 250 m²"),
    "medium": ("mid-sized", "of 250 to 1,000 m²"),
    "large": ("large", "of 1,000 to 4,000 m²"),
    "huge": ("very large", "of 4,000 m² or more"),
}
_FOOTPRINT_LIMITS = (125, 250, 1_000, 4_000)
_NEAR_FACADE = 15.0
_LEAST_SETBACK = 0.1
_PLOT_RAY_LENGTH = 350.0


def facades(scene: Site) -> Columns:
    buildings = scene.layers["buildings"]
    footprints = shapes(buildings)
    # A ray that meets nothing has building -1, and so reads the value appended last.
    height = np.append(buildings["height"], np.nan)
    size = np.append(np.digitize(shapely.area(footprints) + TIE, _FOOTPRINT_LIMITS), -1)
    describe = partial(_describe_facades, index_walls(footprints), height, size)
    return look_along(scene.graph, scene.rows, describe, scene.threads)


_width = declare(facades, "street width", needs="buildings", reach=300)
_height = declare(facades, "building height", needs="buildings.height", reach=300)
_density = declare(facades, "density", needs="buildings", reach=300)
_form = declare(facades, "building form", needs="buildings", reach=300)
FACADES = [
    _width("fabric_open_space", "m", "Street width",
           "Mean free width across the street, looking up to 50 m to each side"),
    _width("fabric_open_space_deviation", "m", "Variation in street width",
           "Standard deviation of the free distance to one side"),
    _width("fabric_setback", "m", "Setback",
           "Mean distance from the centre line to the façades in sight"),
    _width("fabric_setback_deviation", "m", "Variation in setback",
           "Standard deviation of the distance to the façades"),
    _width("fabric_openness", "share", "Openness",
           "Share of side views that meet no building within 50 m"),
    _height("fabric_height", "m", "Building height", "Mean height of the façades in sight"),
    _height("fabric_height_deviation", "m", "Variation in height",
            "Standard deviation of the height of the façades"),
    _height("fabric_height_ratio", "ratio", "Height to setback",
            "Mean height of a façade over its distance from the centre line"),
    _height("fabric_height_ratio_deviation", "ratio", "Variation in height to setback",
            "Standard deviation of height over setback"),
    _height("fabric_sky_angle", "degrees", "Open sky", "Mean angle of open sky across the street"),
    _width("fabric_view_depth", "m", "View along the street",
           "Mean free distance ahead plus behind, looking up to 300 m each way"),
    _width("fabric_view_ratio", "ratio", "View depth to width",
           "Mean view along the street over the free width"),
    _width("fabric_corridor", "share", "Corridor effect",
           "Share of the two sides lined by façades parallel to the street"),
    _width("fabric_corridor_built", "share", "Parallel façades",
           "Share of the built frontage that is parallel to the street"),
    _width("fabric_near_corridor", "share", "Close corridor effect",
           "Share of the two sides lined by parallel façades within 15 m"),
    _width("fabric_near_corridor_built", "share", "Close parallel façades",
           "Share of the built frontage that is parallel and within 15 m"),
    _density("fabric_building_frequency", "per 100 m", "Buildings in sight",
             "Distinct buildings in sight per length of street"),
    _density("fabric_coverage", "share", "Built coverage",
             "Built share of the land within 50 m to each side"),
    *(_form(f"fabric_frontage_{name}", "share", f"Frontage of {size} buildings",
            f"Share of built frontage with a footprint {area}")
      for name, (size, area) in _FOOTPRINT_CLASSES.items()),
]  # fmt: skip


def _describe_facades(
    walls: Walls, heights: np.ndarray, sizes: np.ndarray, sight: Sightlines
) -> Columns:
    segments, points = len(sight.length), len(sight.point)
    hits = cast(walls, sight.ray_origin, sight.ray_heading, SIDE_LENGTH)
    ahead = cast(walls, sight.point, sight.heading, AHEAD_LENGTH, through=False)
    behind = cast(walls, sight.point, -sight.heading, AHEAD_LENGTH, through=False)

    # Where the street passes under a building there is no view to describe.
    indoors = ahead.starts_inside | behind.starts_inside
    indoors[sight.ray_view[hits.starts_inside] // 2] = True
    outdoors = np.where(indoors, np.nan, 1.0)
    met = (hits.polygon >= 0) & ~indoors[sight.ray_view // 2]

    def per_view(values: np.ndarray) -> np.ndarray:
        return mean_by(sight.ray_view, values, 2 * points).reshape(-1, 2) * outdoors[:, None]

    def per_segment(values: np.ndarray) -> np.ndarray:
        segment = sight.segment if values.ndim == 1 else np.repeat(sight.segment, 2)
        return mean_by(segment, values.ravel(), segments)

    open_space = per_view(hits.distance)
    setback = per_view(np.where(met, hits.distance, np.nan))
    height = per_view(heights[hits.polygon])
    height_ratio = height / np.maximum(setback, _LEAST_SETBACK)
    skyline = np.where(np.isnan(setback), 0, np.degrees(np.arctan(height_ratio)))
    view_depth = (ahead.distance + behind.distance) * outdoors
    has_view = np.where(np.isnan(per_segment(outdoors)), np.nan, 1.0)

    columns = {
        "fabric_open_space": 2 * per_segment(open_space),
        "fabric_open_space_deviation": _deviation(sight, open_space),
        "fabric_setback": per_segment(setback),
        "fabric_setback_deviation": _deviation(sight, setback),
        "fabric_openness": per_segment(per_view(1.0 - met)),
        "fabric_height": per_segment(height),
        "fabric_height_deviation": _deviation(sight, height),
        "fabric_height_ratio": per_segment(height_ratio),
        "fabric_height_ratio_deviation": _deviation(sight, height_ratio),
        "fabric_sky_angle": per_segment((180 - skyline[:, 0] - skyline[:, 1]) * outdoors),
        "fabric_view_depth": per_segment(view_depth),
        "fabric_view_ratio": per_segment(ratio(view_depth, open_space[:, 0] + open_space[:, 1])),
        "fabric_coverage": per_segment(per_view(hits.covered)) / SIDE_LENGTH,
        "fabric_building_frequency": _frequency(sight, met, hits.polygon) * has_view,
    }
    for name, limit in (("corridor", SIDE_LENGTH), ("near_corridor", _NEAR_FACADE)):
        of_street, of_frontage = _corridor(sight, setback, limit, ~indoors)
        columns[f"fabric_{name}"], columns[f"fabric_{name}_built"] = of_street, of_frontage

    classes = len(_FOOTPRINT_CLASSES)
    slot = sight.ray_segment[met] * classes + sizes[hits.polygon[met]]
    frontage = np.bincount(slot, _view_shares(sight, met), segments * classes).reshape(-1, classes)
    for name, views in zip(_FOOTPRINT_CLASSES, frontage.T, strict=True):
        columns[f"fabric_frontage_{name}"] = ratio(views, frontage.sum(axis=1))
    return columns


def _deviation(sight: Sightlines, values: np.ndarray) -> np.ndarray:
    """Standard deviation of the views of a segment, each side taken about its own mean."""
    segments = len(sight.length)
    squares, count = np.zeros(segments), np.zeros(segments)
    for side in values.T:
        known = ~np.isnan(side)
        segment, side = sight.segment[known], side[known]
        views = np.bincount(segment, minlength=segments)
        mean = ratio(np.bincount(segment, side, segments), views)
        squares += np.bincount(segment, (side - mean[segment]) ** 2, segments)
        count += views
    return np.sqrt(ratio(squares, count - 1))


def _corridor(
    sight: Sightlines, setback: np.ndarray, limit: float, outdoors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Share of steps along which the façade runs parallel: of all steps, and of built ones."""
    segments = len(sight.length)
    same_segment = sight.segment[1:] == sight.segment[:-1]
    parallel, built_steps = np.zeros(segments), np.zeros(segments)
    for side in setback.T:
        steady = np.abs(np.diff(side)) < SPACING / 3 - TIE
        near = np.maximum(side[1:], side[:-1]) <= limit + TIE
        parallel += np.bincount(sight.segment[1:], steady & near & same_segment, segments)
        built_steps += np.maximum(np.bincount(sight.segment, ~np.isnan(side), segments) - 1, 0)
    steps = 2 * (np.bincount(sight.segment, outdoors, segments) - 1)
    return ratio(parallel, steps), ratio(parallel, built_steps)


def _view_shares(sight: Sightlines, met: np.ndarray) -> np.ndarray:
    """Weigh the rays that met something, so that a fan counts as much as a single ray."""
    view = sight.ray_view[met]
    return 1 / np.bincount(view)[view]


def _pairs(sight: Sightlines, met: np.ndarray, polygon: np.ndarray) -> tuple[np.ndarray, ...]:
    """Number the distinct (segment, polygon) pairs: their segments, and each ray's pair."""
    base = polygon.max(initial=0) + 1
    pairs, of_ray = np.unique(sight.ray_segment[met] * base + polygon[met], return_inverse=True)
    return pairs // base, of_ray


def _frequency(sight: Sightlines, met: np.ndarray, polygon: np.ndarray) -> np.ndarray:
    segment, _ = _pairs(sight, met, polygon)
    return 100 * np.bincount(segment, minlength=len(sight.length)) / sight.length


def plots(scene: Site) -> Columns:
    walls = index_walls(shapes(scene.layers["parcels"]))
    return look_along(scene.graph, scene.rows, partial(_describe_plots, walls), scene.threads)


_plot = declare(plots, "building form", needs="parcels", reach=_PLOT_RAY_LENGTH)
PLOTS = [
    _plot("fabric_plot_frequency", "per 100 m", "Plots in sight",
          "Distinct plots in sight per length of street"),
    _plot("fabric_plot_depth", "m", "Plot depth",
          "Mean depth of the plots in sight, square to the street"),
    _plot("fabric_plot_proportion", "ratio", "Plot width to depth",
          "Frontage of a plot over its depth, averaged by frontage"),
]  # fmt: skip


def _describe_plots(walls: Walls, sight: Sightlines) -> Columns:
    segments = len(sight.length)
    hits = cast(walls, sight.ray_origin, sight.ray_heading, _PLOT_RAY_LENGTH)
    met = hits.distance < SIDE_LENGTH
    share, depth = _view_shares(sight, met), np.maximum(hits.depth[met], 1.0)

    segment, plot = _pairs(sight, met, hits.polygon)
    views = np.bincount(plot, share)
    proportion = views * SPACING / mean_by(plot, depth, len(segment), share)
    has_view = np.where(np.bincount(sight.segment, minlength=segments) > 0, 1.0, np.nan)
    return {
        "fabric_plot_frequency": _frequency(sight, met, hits.polygon) * has_view,
        "fabric_plot_depth": mean_by(sight.ray_segment[met], depth, segments, share),
        "fabric_plot_proportion": mean_by(segment, proportion, segments, views),
    }
