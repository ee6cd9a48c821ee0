"""Streets, landscape and districts, in the coordinates of a web map."""

import json
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from geoposs.display.page.sea import rough_sea, sea_beyond
from geoposs.errors import warn
from geoposs.metrics.layers.vocabulary import read_words
from geoposs.streets.crs import align, require_crs
from geoposs.streets.layout import Layout

_EQUATOR = 2 * np.pi * 6_378_137
# The world is this many steps wide, each 60 cm at the equator. `places.js` has the same number.
_WORLD = 2**26
# The page cuts lines into tiles at their vertices, so those must not lie far apart.
_LONGEST_EDGE = 500.0
_DRAWN_KINDS = ("green", "water", "coast", "railway")
_MOST_SHAPES = 20_000


def street_lines(layout: Layout) -> dict[str, np.ndarray]:
    """Each vertex as a step from the one before, with each line's size and its segment."""
    lines = _mercator(layout.lines.geometry)
    owners = np.arange(len(lines))
    if (shapely.get_type_id(lines) != shapely.GeometryType.LINESTRING).any():
        lines, owners = shapely.get_parts(lines, return_index=True)
    is_bent, is_long = shapely.get_num_coordinates(lines) > 2, shapely.length(lines) > _LONGEST_EDGE
    lines[is_bent] = shapely.simplify(lines[is_bent], 1.0, preserve_topology=False)
    lines[is_long] = shapely.segmentize(lines[is_long], _LONGEST_EDGE)
    x, y = np.diff(_steps(shapely.get_coordinates(lines)), axis=0, prepend=0).astype(np.int32).T
    return {
        "x": x,
        "y": y,
        "sizes": shapely.get_num_coordinates(lines).astype(np.int32),
        "owners": np.diff(owners, prepend=0).astype(np.int32),
    }


def positions(shapes: gpd.GeoSeries) -> dict[str, np.ndarray]:
    """The middle of each shape, as a step from the one before."""
    middles = _steps(shapely.get_coordinates(shapely.centroid(_mercator(shapes))))
    x, y = np.diff(middles, axis=0, prepend=0).astype(np.int32).T
    return {"x": x, "y": y}


def landscape_shapes(
    landscape: gpd.GeoDataFrame | None, layout: Layout, *, is_real: bool
) -> dict[str, Any]:
    """The sea, and the green, water and railways around the streets: of very many, the largest."""
    west, south, east, north = layout.lines.total_bounds
    margin = max(east - west, north - south) / 2
    drawn = gpd.GeoDataFrame({"kind": []}, geometry=[], crs=layout.crs)
    drawn = drawn if landscape is None else _drawn(landscape, layout)
    drawn = drawn.cx[west - margin : east + margin, south - margin : north + margin]
    coast = drawn.geometry.to_numpy()[drawn["kind"] == "coast"]
    sea, centres = shapely.Polygon(), layout.centres[layout.lines.length > 0]
    if len(shore := coast[shapely.get_dimensions(coast) == 1]):
        sea = sea_beyond(shore, centres)
    elif is_real and not len(coast):
        sea = rough_sea(centres, layout.crs)
    drawn = drawn.loc[drawn.length.nlargest(_MOST_SHAPES).index]
    seas = [] if sea.is_empty else [sea]
    kinds = [{"kind": kind} for kind in [*drawn["kind"], *["sea"] * len(seas)]]
    shapes = gpd.GeoSeries([*drawn.geometry, *seas], crs=layout.crs)
    return _features(shapes, kinds, 2 + margin / 10_000)


def _drawn(landscape: gpd.GeoDataFrame, layout: Layout) -> gpd.GeoDataFrame:
    require_crs(landscape, "landscape")
    kinds = read_words(landscape, "kind", "landscape")
    if len(landscape) and not (kinds != "").any():
        warn(
            "The landscape is not drawn, since no row says what it is. "
            "Give it a column 'kind' that holds green or water."
        )
    is_drawn = np.isin(kinds, _DRAWN_KINDS)
    drawn = gpd.GeoDataFrame({"kind": kinds[is_drawn]}, geometry=landscape.geometry.array[is_drawn])
    return align(drawn, layout.lines, "landscape")


def district_shapes(districts: gpd.GeoSeries, layout: Layout, hearts: np.ndarray) -> dict[str, Any]:
    """The outlines, and a point for each name: its place in `hearts`, if that lies inside."""
    shapes = align(gpd.GeoDataFrame(geometry=districts), layout.lines, "districts").make_valid()
    middles = shapes.representative_point()
    is_inside = shapely.contains_xy(shapes.to_numpy(), *hearts.T)
    middles[is_inside] = shapely.points(hearts[is_inside])
    names = [{"name": name} for name in shapes.index]
    return {
        "outlines": _features(shapes, names, 3.0),
        "middles": _features(middles, names, 0.0),
    }


def _features(shapes: gpd.GeoSeries, properties: list[dict], tolerance: float) -> dict[str, Any]:
    simple = shapely.transform(shapely.simplify(_mercator(shapes), tolerance), _degrees)
    features = [
        {"type": "Feature", "properties": each, "geometry": json.loads(shapely.to_geojson(shape))}
        for each, shape in zip(properties, simple, strict=True)
    ]
    return {"type": "FeatureCollection", "features": features}


def _mercator(shapes: gpd.GeoSeries) -> np.ndarray:
    """A local grid is no place on Earth, so it is drawn as it is, on the equator."""
    placed = shapes if shapes.crs.geodetic_crs is None else shapes.to_crs(3857)
    return placed.to_numpy().copy()


def _steps(xy: np.ndarray) -> np.ndarray:
    return np.rint((0.5 + xy * [1, -1] / _EQUATOR) * _WORLD)


def _degrees(xy: np.ndarray) -> np.ndarray:
    east, north = 2 * np.pi * xy.T / _EQUATOR
    return np.degrees(np.column_stack([east, np.arctan(np.sinh(north))])).round(5)
