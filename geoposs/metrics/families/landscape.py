"""Green, water and nuisances around a segment, and the user's own layers."""

from functools import partial

import numpy as np
import shapely

from geoposs.metrics.builtin import Builtin, Edge, Site, declare
from geoposs.metrics.kernels import edge
from geoposs.metrics.kernels.arrays import Columns, mean_by
from geoposs.metrics.kernels.lines import Lines, as_points, points_in_boxes, shapes
from geoposs.metrics.kernels.nearby import distance_to, in_batches
from geoposs.metrics.kernels.walls import cast, index_walls

_FARTHEST = 5_000.0
_FARTHEST_ROAD = 2_000.0
_PRIMARY_ROAD = 5
_NEIGHBOURHOOD = 300.0
_BAND = 50.0
# Shares of land are taken along transects: across the band, and in chords of the disc.
_BAND_SPACING = 10.0
_CHORDS = 20
# Starts are moved off the round numbers where a drawn park may have its very edge.
_NUDGE = 1e-4 * np.exp(1j)
# A city has one river or railway, not an even scatter of them, so no other is assumed outside.
_AS_FOUND = Edge(edge.average, on_foot=False)


def features_of(scene: Site, kind: str) -> np.ndarray:
    layer = scene.layers["landscape"]
    return shapes(layer[layer["kind"] == kind])


def distances(scene: Site) -> Columns:
    return {
        name: distance_to(scene, features_of(scene, name.split("_")[1]), _FARTHEST)
        for name in scene.names
    }


# Coasts and railways are few, so a distance to one is valid beyond the area that the layer covers.
_distance = declare(distances, "nuisance", reach=_FARTHEST, beyond_coverage=True, edge=_AS_FOUND)
DISTANCES = [
    _distance(f"landscape_{kind}_distance", "m", f"Distance to {label}",
              f"Straight distance to the {what}, up to 5,000 m",
              needs=f"landscape.{kind}", theme=theme)
    for kind, theme, label, what in [
        ("green", "greenery", "green space", "nearest green space"),
        ("water", "water", "water", "nearest river, canal or lake"),
        ("coast", "water", "the coast", "coast"),
        ("railway", "nuisance", "a railway", "nearest railway"),
        ("industry", "nuisance", "industry", "nearest industrial land"),
    ]
]  # fmt: skip


def major_roads(scene: Site) -> np.ndarray:
    major = scene.network[scene.network["road_class"] >= _PRIMARY_ROAD]
    return distance_to(scene, shapes(major), _FARTHEST_ROAD)


MAJOR_ROADS = declare(major_roads, "nuisance", needs="streets.road_class", reach=_FARTHEST_ROAD)(
    "landscape_major_road_distance", "m", "Distance to a major road",
    "Straight distance to the nearest primary road, trunk road or motorway, up to 2,000 m",
    edge=Edge(edge.nearest, on_foot=False),
)  # fmt: skip


def greenness(scene: Site) -> Columns:
    patches = features_of(scene, "green")
    # Copies, since preparing a geometry changes it.
    patches = shapely.force_2d(patches[shapely.area(patches) > 0])
    walls, bounds = index_walls(patches), shapely.bounds(patches)

    def green_metres(start: np.ndarray, heading: np.ndarray, length: float) -> np.ndarray:
        start = start + _NUDGE
        patch, point = points_in_boxes(start, bounds)
        inside = shapely.intersects_xy(patches[patch], start.real[point], start.imag[point])
        layers = np.bincount(point[inside], minlength=len(start))
        return cast(walls, start, heading, length, layers=layers).covered

    def describe(lines: Lines) -> Columns:
        street, middle, heading = lines.stations(_BAND_SPACING)
        band = green_metres(middle - 1j * heading * _BAND, 1j * heading, 2 * _BAND)

        middles, east = lines.midpoints(), np.ones(len(lines), complex)
        north = _NEIGHBOURHOOD * (2 * (np.arange(_CHORDS) + 0.5) / _CHORDS - 1)
        half = np.sqrt(_NEIGHBOURHOOD**2 - north**2)
        around = sum(
            green_metres(middles - x + 1j * y, east, 2 * x)
            for x, y in zip(half, north, strict=True)
        )
        return {
            "landscape_green_50": mean_by(street, band / (2 * _BAND), len(lines)),
            "landscape_green_300": np.asarray(around) / (2 * half.sum()),
        }

    shapely.prepare(patches)
    # Prepared geometry builds its index on first use, which is not safe across threads.
    return in_batches(scene, describe, threads=1)


_green = declare(greenness, "greenery", needs="landscape.green")
GREENNESS = [
    _green("landscape_green_50", "share", "Green along the street",
           "Green share of the land within 50 m to each side", reach=_BAND),
    _green("landscape_green_300", "share", "Green within 300 m",
           "Green share of the land within 300 m of its middle", reach=_NEIGHBOURHOOD,
           edge=Edge(edge.total, _NEIGHBOURHOOD, on_foot=False, most=1)),
]  # fmt: skip


def own_layers(scene: Site) -> Columns:
    columns = {}
    for name, layer in scene.layers.items():
        prefix, features = f"landscape_layer_{name}", shapes(layer)
        columns[f"{prefix}_distance"] = distance_to(scene, features, _FARTHEST)
        count = partial(_count_nearby, f"{prefix}_count", shapely.STRtree(features))
        columns |= in_batches(scene, count, threads=1)
    return columns


def of_own_layer(layer: str) -> list[Builtin]:
    """What is measured of a user's layer that none of their own metrics reads."""
    words = layer.replace("_", " ")
    one = declare(own_layers, words, needs=layer)
    return [
        one(f"landscape_layer_{layer}_distance", "m", f"Distance to {words}",
            f"Straight distance to the nearest feature of {words}, up to 5,000 m",
            reach=_FARTHEST, beyond_coverage=True, edge=_AS_FOUND),
        one(f"landscape_layer_{layer}_count", "features", f"{words.capitalize()} within 300 m",
            f"Features of {words} within 300 m of its middle", reach=_NEIGHBOURHOOD,
            edge=Edge(edge.total, _NEIGHBOURHOOD, on_foot=False)),
    ]  # fmt: skip


def _count_nearby(name: str, tree: shapely.STRtree, lines: Lines) -> Columns:
    street, _ = tree.query(as_points(lines.midpoints()), "dwithin", _NEIGHBOURHOOD)
    return {name: np.bincount(street, minlength=len(lines))}
