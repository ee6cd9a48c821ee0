"""From OpenStreetMap's features, however they came, to the layers that are measured."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoposs.errors import InputError
from geoposs.io.files import PathLike
from geoposs.io.layers import read_layer
from geoposs.io.osm import tags
from geoposs.io.tables.cells import TEXT
from geoposs.streets.crs import metric_crs, require_crs
from geoposs.streets.ways import is_street

CREDIT = "© OpenStreetMap contributors (ODbL)"
# A park or a station just beyond the boundary still bears on the streets inside it.
_SURROUNDINGS_METRES = 2_000.0


def sort_into_layers(
    points: gpd.GeoDataFrame,
    lines: gpd.GeoDataFrame,
    areas: gpd.GeoDataFrame,
    inside: shapely.Geometry | None,
    around: shapely.Geometry | None,
) -> dict[str, gpd.GeoDataFrame]:
    """The streets that touch `inside`, and the rest `around` them. Empty layers are absent."""
    points, lines, areas = map(_usable, (points, lines, areas))
    lines, areas = _touching(lines, around), _touching(areas, around)
    layers = {
        "streets": _touching(_streets(lines), inside),
        "buildings": _buildings(areas),
        "places": _places(points, areas, around),
        "landscape": _landscape(lines, areas),
    }
    found = {name: layer.reset_index(drop=True) for name, layer in layers.items() if len(layer)}
    for layer in found.values():
        layer.attrs = {"sources": [CREDIT]}
    return found


def outlines(boundary: gpd.GeoDataFrame | PathLike) -> tuple[shapely.Geometry, shapely.Geometry]:
    """The boundary, and the boundary with its surroundings, in longitude and latitude."""
    if not isinstance(boundary, pd.DataFrame):
        boundary = read_layer(boundary, name="boundary")
    require_crs(boundary, "boundary")
    polygons = boundary.geometry[boundary.geom_type.isin(["Polygon", "MultiPolygon"])]
    if polygons.is_empty.all():
        raise InputError("The boundary has no polygon. Give the outline of the area as a polygon.")
    in_metres = polygons.to_crs(metric_crs(boundary, "boundary")).make_valid()
    widened = in_metres.buffer(_SURROUNDINGS_METRES)
    return polygons.to_crs(4326).make_valid().union_all(), widened.to_crs(4326).union_all()


def _usable(features: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    features = features.astype(dict.fromkeys(tags.KEYS, TEXT))
    broken = ~features.is_valid
    repaired = features.geometry[broken].make_valid(method="structure", keep_collapsed=False)
    features.loc[broken, "geometry"] = repaired
    return features[~(features.geometry.isna() | features.is_empty)]


def _touching(layer: gpd.GeoDataFrame, outline: shapely.Geometry | None) -> gpd.GeoDataFrame:
    if outline is None:
        return layer
    return layer.iloc[np.sort(layer.sindex.query(outline, predicate="intersects"))]


def _streets(lines: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    streets = lines[is_street(lines)]
    # A passage through a building is tagged as a tunnel, but runs at street level.
    streets = streets.assign(
        tunnel=streets["tunnel"].mask(streets["tunnel"] == "building_passage"),
        layer=pd.to_numeric(streets["layer"], errors="coerce").astype(float),
        osm_id=streets["osm_id"].astype("int64"),
    )
    return streets[
        ["name", "highway", "bridge", "tunnel", "layer", "osm_id", "motorroad", "geometry"]
    ]


def _buildings(areas: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    buildings = areas[tags.is_building(areas)]
    levels = pd.to_numeric(buildings["building:levels"].str.replace(",", "."), errors="coerce")
    columns = {
        "height": buildings["height"],
        "levels": levels.astype(float).where(levels > 0),
        "use": buildings["building"].mask(buildings["building"] == "yes"),
    }
    return gpd.GeoDataFrame(columns, geometry=_single(buildings.geometry))


def _places(
    points: gpd.GeoDataFrame, areas: gpd.GeoDataFrame, around: shapely.Geometry | None
) -> gpd.GeoDataFrame:
    nodes, plots = (_with_kind(each, tags.place_kind(each)) for each in (points, areas))
    # The middle of a town's outline is not its centre, which has a node of its own.
    plots = plots[plots["kind"] != "centre"]
    # A school that is mapped as a point and as an outline is one school.
    node, plot = plots.sindex.query(nodes.geometry, predicate="intersects")
    inner, outer = nodes.iloc[node].reset_index(), plots.iloc[plot].reset_index()
    is_same = (inner["kind"] == outer["kind"]) & (
        (inner["name"] == outer["name"]) | inner["name"].isna() | outer["name"].isna()
    )
    plots = plots[~np.isin(np.arange(len(plots)), plot[is_same])]
    near = nodes.index.isin(_touching(nodes, around).index) | (nodes["kind"] == "centre")
    return pd.concat([nodes[near], plots.set_geometry(plots.representative_point())])


def _landscape(lines: gpd.GeoDataFrame, areas: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    linear = _with_kind(lines, tags.landscape_kind(lines, tags.LANDSCAPE_LINES))
    surfaces = _with_kind(areas, tags.landscape_kind(areas, tags.LANDSCAPE_AREAS))
    shapes = _single(surfaces.geometry)
    # The coast of a small island is one closed way, which GDAL takes for an area.
    shapes = shapes.where(surfaces["kind"] != "coast", shapes.boundary)
    return pd.concat([linear, surfaces.set_geometry(shapes)])


def _with_kind(features: gpd.GeoDataFrame, kind: pd.Series) -> gpd.GeoDataFrame:
    return features.assign(kind=kind.astype(TEXT))[["kind", "name", "geometry"]][kind.notna()]


def _single(shapes: gpd.GeoSeries) -> gpd.GeoSeries:
    """GDAL makes a multipolygon of every area, even of one with a single part."""
    return shapes.where(shapes.count_geometries() > 1, shapes.get_geometry(0))
