"""Reading an OpenStreetMap extract through GDAL."""

import logging
import re
import tempfile
import warnings
from pathlib import Path
from xml.etree.ElementTree import ParseError

import geopandas as gpd
import pandas as pd
import pyogrio
import shapely

from geoposs.errors import InputError
from geoposs.io.files import PathLike, split_source
from geoposs.io.layers.sources import GDAL_FAILURES
from geoposs.io.osm import tags
from geoposs.io.osm.repairs import cut_at_gaps, opened, rewrite_xml
from geoposs.io.osm.sorting import CREDIT, outlines, sort_into_layers
from geoposs.io.tables.reading import reading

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
_ADDRESS = {
    "addr:street": "street",
    "addr:housenumber": "number",
    "addr:postcode": "postcode",
    "addr:city": "town",
}


def read_osm(
    path: PathLike, *, boundary: gpd.GeoDataFrame | PathLike | None = None, addresses: bool = False
) -> dict[str, gpd.GeoDataFrame]:
    """Read an OpenStreetMap extract (``.osm.pbf``, ``.osm`` or ``.osm.gz``) into layers.

    Parameters
    ----------
    path
        The extract.
    boundary
        Polygons, or a file of them. Streets that touch them are kept whole. The other layers
        reach 2 km further, and town centres are kept wherever they lie.
    addresses
        Also give the layer ``addresses``, which `value` takes to place house numbers.

    Returns
    -------
    dict of GeoDataFrame
        ``streets``, ``buildings``, ``places`` and ``landscape``, in longitude and latitude.
        A layer with no feature is absent. Each has its credit in ``attrs["sources"]``.

    Examples
    --------
    >>> import pathlib, tempfile, geoposs
    >>> text = '''<osm version="0.6">
    ...   <node id="1" lat="48" lon="2"/> <node id="2" lat="48" lon="2.001"/>
    ...   <way id="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v="residential"/></way></osm>'''
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "town.osm")
    ...     _ = file.write_text(text)
    ...     geoposs.read_osm(file)["streets"][["highway", "geometry"]]
           highway                     geometry
    0  residential  LINESTRING (2 48, 2.001 48)
    """
    file, _ = split_source(path)
    inside, around = (None, None) if boundary is None else outlines(boundary)
    logging.getLogger(__name__).info("Reading the OpenStreetMap extract")
    failures = (*GDAL_FAILURES, ParseError, RuntimeError, KeyError, ValueError)
    with (
        reading(file, "an OpenStreetMap extract", *failures),
        tempfile.TemporaryDirectory() as work,
    ):
        with opened(file) as stream:
            start = stream.read(1024).replace(b"\0", b"")
        is_binary = b"OSMHeader" in start[:32]
        if not is_binary and b"<osm" not in start:
            raise InputError(f"{file} is not an OpenStreetMap extract. Give a .osm.pbf or .osm.")
        source = file if is_binary else rewrite_xml(file, Path(work) / "extract.osm")
        settings = Path(work) / "osmconf.ini"
        settings.write_text(_driver_settings(), encoding="utf-8")
        points, lines, areas = (
            _features(
                source, layer, None if layer == "points" else around, settings, is_binary, addresses
            )
            for layer in _WANTED
        )
        lines = cut_at_gaps(lines, source, "pbf" if is_binary else "osm", _WANTED["lines"])
    layers = sort_into_layers(points, lines, areas, inside, around)
    if inside is not None and "streets" not in layers:
        lon, lat = inside.centroid.coords[0]
        raise InputError(
            f"{file} has no street inside the boundary, which lies around longitude {lon:.2f}, "
            f"latitude {lat:.2f}. Check that the extract covers it."
        )
    if not layers:
        raise InputError(
            f"{file} has no street, building, place or landscape. Download the extract again, "
            "with the nodes of its ways."
        )
    if addresses and len(doors := _addresses(points, areas)):
        layers["addresses"] = doors
    return layers


def _addresses(points: gpd.GeoDataFrame, areas: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """A point for each house number. One building may list several, as "12;14"."""
    both = pd.concat([each[[*_ADDRESS, "geometry"]] for each in (points, areas)])
    both = both.rename(columns=_ADDRESS).dropna(subset=["street", "number", "geometry"])
    numbers = [re.split("[;,]", text) for text in both["number"]]
    doors = both.assign(number=numbers, geometry=shapely.centroid(both.geometry.to_numpy()))
    doors = doors.explode("number", ignore_index=True).set_crs(4326, allow_override=True)
    doors.attrs = {"sources": [CREDIT]}
    return doors


def _features(
    file: Path,
    layer: str,
    around: shapely.Geometry | None,
    settings: Path,
    is_binary: bool,
    addresses: bool,
) -> gpd.GeoDataFrame:
    """One of GDAL's layers, with a column for each tag in use."""
    keys = [*_WANTED[layer], *["addr:housenumber"] * bool(addresses and layer != "lines")]
    with warnings.catch_warnings():
        # Every extract cuts some outlines open at its edge.
        warnings.filterwarnings("ignore", "Non closed ring|organizePolygons", RuntimeWarning)
        return pyogrio.read_dataframe(
            file,
            layer=layer,
            where=" OR ".join(f'"{key}" IS NOT NULL' for key in keys),
            bbox=None if around is None else around.bounds,
            on_invalid="ignore",
            CONFIG_FILE=str(settings),
            # The fast index needs nodes in order of id, which editors do not keep in XML.
            USE_CUSTOM_INDEXING="YES" if is_binary else "NO",
        )


def _driver_settings() -> str:
    general = (
        "[general]\nattribute_name_laundering=no\n"
        f"closed_ways_are_polygons={','.join(_CLOSED_WAYS_THAT_ARE_AREAS)}\n"
    )
    fields = f"osm_id=yes\nother_tags=no\nattributes={','.join([*tags.KEYS, *_ADDRESS])}\n"
    sections = (*_WANTED, "multilinestrings", "other_relations")
    return general + "".join(f"[{section}]\n{fields}" for section in sections)
