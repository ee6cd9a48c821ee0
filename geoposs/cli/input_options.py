"""The options that name the files to read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from geoposs.cli.options import option

Files = list[str] | None


def _file(text: str) -> Any:
    return option("Layers", text, metavar="FILE")


def _column(text: str, *names: str) -> Any:
    return option("Sales", text, *names, metavar="COLUMN")


Addresses = Annotated[str | None, _file("Points with a street and a number, to place sales by.")]
Zones = Annotated[str | None, _file("Polygons with a zone, to place sales by.")]
Names = Annotated[str | None, _file("The table from `check --unmatched`, with names filled in.")]


@dataclass(frozen=True)
class MapOptions:
    """The layers that place sales, for a command that measures nothing."""

    streets: Annotated[str | None, _file("Street lines, to see how the sales are placed.")] = None
    osm: Annotated[str | None, _file("OpenStreetMap extract, for the same.")] = None
    addresses: Addresses = None
    zones: Zones = None
    names: Names = None


@dataclass(frozen=True)
class LayerOptions:
    streets: Annotated[str | None, _file("Street lines. FILE:LAYER picks a layer.")] = None
    osm: Annotated[str | None, _file("OpenStreetMap extract, for every layer not given.")] = None
    download: Annotated[
        bool,
        option("Layers", "Get every layer not given from OpenStreetMap, online.", "--download"),
    ] = False
    overpass: Annotated[
        str | None, option("Layers", "The Overpass server to download from.", metavar="URL")
    ] = None
    boundary: Annotated[str | None, _file("Polygons to cut the extract or download to.")] = None
    buildings: Annotated[str | None, _file("Footprints, with heights if known.")] = None
    places: Annotated[
        Files, _file("Shops, schools, stops... Repeat it; KIND=FILE sets a kind.")
    ] = None
    landscape: Annotated[Files, _file("Green, water, railways... As for --places.")] = None
    green: Annotated[Files, _file("Parks and woods.")] = None
    water: Annotated[Files, _file("Rivers and lakes.")] = None
    coast: Annotated[Files, _file("The coastline.")] = None
    dwellings: Annotated[str | None, _file("The whole housing stock.")] = None
    census: Annotated[str | None, _file("Census areas.")] = None
    parcels: Annotated[str | None, _file("Plots of land.")] = None
    elevation: Annotated[str | None, _file("Raster of ground heights.")] = None
    layer: Annotated[Files, _file("NAME=FILE: a layer of your own, by distance and count.")] = None
    addresses: Addresses = None
    zones: Zones = None
    names: Names = None
    credit: Annotated[
        list[str] | None,
        option("Layers", "A source to name in every output. Repeat it.", metavar="TEXT"),
    ] = None
    metric: Annotated[
        list[str] | None, option("Measuring", "Measure only this family or metric. Repeat it.")
    ] = None
    radius: Annotated[
        list[int] | None, option("Measuring", "Radius of the centralities in metres. Repeat it.")
    ] = None
    work_dir: Annotated[
        Path | None, option("Measuring", "Keep finished tiles here, to resume or reuse them.")
    ] = None
    scheduler: Annotated[
        str | None, option("Measuring", "Work on this Dask cluster.", metavar="ADDRESS")
    ] = None


@dataclass(frozen=True)
class SalesOptions:
    sales: Annotated[Files, option("Sales", "Sales. Repeat it for more.", metavar="FILE")] = None
    price: Annotated[str | None, _column("The price, if its name is not a usual one.")] = None
    date: Annotated[str | None, _column("The date or the year.")] = None
    dwelling_type: Annotated[str | None, _column("The kind of dwelling.")] = None
    sale_id: Annotated[str | None, _column("The identifier of the deed.")] = None
    area: Annotated[str | None, _column("The floor area.")] = None
    x: Annotated[str | None, _column("Longitude or easting.", "--x")] = None
    y: Annotated[str | None, _column("Latitude or northing.", "--y")] = None
    crs: Annotated[str | None, option("Sales", "Their coordinate system: EPSG:2154.")] = None
    address: Annotated[str | None, _column("The address in one line, for rows with no point.")] = (
        None
    )
    street: Annotated[str | None, _column("The street's name. A,B joins two columns.")] = None
    number: Annotated[str | None, _column("The house number.")] = None
    zone: Annotated[str | None, _column("The zone or district.")] = None
    join: Annotated[
        str | None, option("Sales", "Table of traits to add by a key.", metavar="FILE")
    ] = None
    on: Annotated[
        list[str] | None, _column("That key: parcel, or parcel=pin where names differ.", "--on")
    ] = None
    locations: Annotated[
        str | None, option("Sales", "Table that places sales by a key.", metavar="FILE")
    ] = None
    location_key: Annotated[
        list[str] | None, _column("That key: postcode, or postcode=pcds where names differ.")
    ] = None
    decimal: Annotated[str | None, option("Sales", "Decimal mark, where in doubt.")] = None
    encoding: Annotated[str | None, option("Sales", "Text encoding, if not UTF-8.")] = None
    date_format: Annotated[
        str | None, option("Sales", "How dates are written, where in doubt: %d/%m/%Y.")
    ] = None
    area_unit: Annotated[
        str | None, option("Sales", "Unit of the floor area: m2, sqft, sqyd or ping.")
    ] = None
    where: Annotated[
        list[str] | None,
        option(
            "Sales",
            "Use only such rows: 'town=Leeds|York', 'year>=2020'. Repeat it.",
            metavar="TEST",
        ),
    ] = None
    keep: Annotated[
        list[str] | None,
        option("Sales", "Turn off a screen that `geoposs check` names, or all.", metavar="SCREEN"),
    ] = None
    plots: Annotated[bool, option("Sales", "Also read the sales of building plots.", "--plots")] = (
        False
    )
    lot: Annotated[str | None, _column("The size of the land, for --plots.")] = None
