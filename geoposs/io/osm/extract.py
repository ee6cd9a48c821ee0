"""Streets, buildings, places and landscape from one OpenStreetMap extract."""

import logging
import tempfile
import warnings
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely

from geoposs.errors import InputError
from geoposs.io.files import PathLike, split_source
from geoposs.io.layers import read_layer
from geoposs.io.layers.sources import GDAL_FAILURES
from geoposs.io.osm import tags
from geoposs.io.tables.cells import TEXT
from geoposs.io.tables.reading import reading
from geoposs.streets.crs import metric_crs, require_crs

__all__ = ["read_osm"]

# A park or a station just beyond the boundary still bears on the streets inside it.
_SURROUNDINGS_METRES = 2_000.0
_CLOSED_WAYS_THAT_ARE_AREAS = (
    *("amenity", "building", "landuse", "leisure", "natural", "shop", "tourism"),
    *("railway=station", "railway=halt", "waterway=riverbank", "waterway=dock"),
)
# GDAL's layers, and the keys without which a feature of each is of no use.
_WANTED = {
    "points": tags.keys_of(*tags.PLACES.values()),
    "lines": ["highway", *tags.keys_of(*tags.LANDSCAPE_LINES.values())],
    "multipolygons": [
        "building",
        *tags.keys_of(*tags.PLACES.values(), *tags.LANDSCAPE_AREAS.values()),
    ],
}


def read_osm(
    path: PathLike, *, boundary: gpd.GeoDataFrame | PathLike | None = None
) -> dict[str, gpd.GeoDataFrame]:
    """Read an OpenStreetMap extract (``.osm.pbf`` or ``.osm``) into layers.

    Parameters
    ----------
    path
        The extract.
    boundary
        Polygons, or a file of them. Streets that touch them are kept whole. The other layers
        reach 2 km further, and town centres are kept wherever they lie.

    Returns
    -------
    dict of GeoDataFrame
        ``streets``, ``buildings``, ``places`` and ``landscape``, in longitude and latitude.
        A layer with no feature is absent.
    """
    file, _ = split_source(path)
    inside, around = (None, None) if boundary is None else _outlines(boundary)
    logging.getLogger(__name__).info("Reading the OpenStreetMap extract")
    points = _features(file, "points", None)
    lines = _features(file, "lines", around)
    areas = _features(file, "multipolygons", around)
    layers = {
        "streets": _touching(_streets(lines), inside),
        "buildings": _buildings(areas),
        "places": _places(points, areas, around),
        "landscape": _landscape(lines, areas),
    }
    if inside is not None and layers["streets"].empty:
        lon, lat = inside.centroid.coords[0]
        raise InputError(
            f"{file} has no street inside the boundary, which lies around longitude {lon:.2f}, "
            f"latitude {lat:.2f}. Check that the extract covers it."
        )
    found = {name: layer.reset_index(drop=True) for name, layer in layers.items() if len(layer)}
    if not found:
        raise InputError(
            f"{file} has no street, building, place or landscape. Download the extract again, "
            "with the nodes of its ways."
        )
    return found


def _outlines(boundary: gpd.GeoDataFrame | PathLike) -> tuple[shapely.Geometry, shapely.Geometry]:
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


def _features(file: Path, layer: str, around: shapely.Geometry | None) -> gpd.GeoDataFrame:
    """One of GDAL's layers, with a column for each tag in use."""
    with (
        reading(file, "an OpenStreetMap extract", *GDAL_FAILURES),
        tempfile.TemporaryDirectory() as folder,
        warnings.catch_warnings(),
    ):
        # Every extract cuts some outlines open at its edge.
        warnings.filterwarnings("ignore", "Non closed ring|organizePolygons", RuntimeWarning)
        if pyogrio.list_layers(file)[:, 0].tolist()[:2] != ["points", "lines"]:
            raise InputError(f"{file} is not an OpenStreetMap extract. Give a .osm.pbf or .osm.")
        settings = Path(folder) / "osmconf.ini"
        settings.write_text(_driver_settings(), encoding="utf-8")
        features = pyogrio.read_dataframe(
            file,
            layer=layer,
            where=" OR ".join(f'"{key}" IS NOT NULL' for key in _WANTED[layer]),
            bbox=None if around is None else around.bounds,
            on_invalid="ignore",
            CONFIG_FILE=str(settings),
            # The fast index needs nodes in order of id, which editors do not keep in XML.
            USE_CUSTOM_INDEXING="YES" if file.suffix.lower() == ".pbf" else "NO",
        )
    features = features.astype(dict.fromkeys(tags.KEYS, TEXT))
    broken = ~features.is_valid
    repaired = features.geometry[broken].make_valid(method="structure", keep_collapsed=False)
    features.loc[broken, "geometry"] = repaired
    return _touching(features[~(features.geometry.isna() | features.is_empty)], around)


def _driver_settings() -> str:
    general = (
        "[general]\nattribute_name_laundering=no\n"
        f"closed_ways_are_polygons={','.join(_CLOSED_WAYS_THAT_ARE_AREAS)}\n"
    )
    fields = f"osm_id=yes\nother_tags=no\nattributes={','.join(tags.KEYS)}\n"
    sections = (*_WANTED, "multilinestrings", "other_relations")
    return general + "".join(f"[{section}]\n{fields}" for section in sections)


def _touching(layer: gpd.GeoDataFrame, outline: shapely.Geometry | None) -> gpd.GeoDataFrame:
    if outline is None:
        return layer
    return layer.iloc[np.sort(layer.sindex.query(outline, predicate="intersects"))]


def _streets(lines: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    streets = lines[tags.is_street(lines)]
    # A passage through a building is tagged as a tunnel, but runs at street level.
    streets = streets.assign(
        tunnel=streets["tunnel"].mask(streets["tunnel"] == "building_passage"),
        layer=pd.to_numeric(streets["layer"], errors="coerce").astype(float),
        osm_id=streets["osm_id"].astype("int64"),
    )
    return streets[["name", "highway", "bridge", "tunnel", "layer", "osm_id", "geometry"]]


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
    nodes, outlines = (_with_kind(each, tags.place_kind(each)) for each in (points, areas))
    # The middle of a town's outline is not its centre, which has a node of its own.
    outlines = outlines[outlines["kind"] != "centre"]
    near = nodes.index.isin(_touching(nodes, around).index) | (nodes["kind"] == "centre")
    return pd.concat([nodes[near], outlines.set_geometry(outlines.representative_point())])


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
