"""Placing rows: by their own coordinates, or by a parcel, a postcode or an address."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from pyproj import CRS

from geoposs.errors import InputError
from geoposs.io.files import split_source
from geoposs.io.layers.coordinates import Positions, find_positions, parse_crs
from geoposs.io.layers.sources import about, read_source
from geoposs.io.sales.keys import example, keys_of, named_keys
from geoposs.io.sales.options import Options
from geoposs.io.sales.registers import (
    CODE_POINT_COLUMNS,
    code_point_header,
    with_parcel_id,
)
from geoposs.io.tables.columns import find, find_all, listing

_BRITISH_GRID = CRS.from_epsg(27700)
# Rows further apart than this are not one place.
SAME_PLACE_METRES = 500.0

# The usual names of a key in the sales, and in the locations.
_USUAL_KEYS = (
    (("id_parcelle",), ("id_parcelle", "idu", "id")),
    (("parcel_id", "parcel"), ("parcel_id", "parcel")),
    (("uprn",), ("uprn",)),
    (("address", "adresse"), ("address", "adresse")),
    (("postcode",), ("postcode", "pcds", "pcd", "pcd7", "pcd8")),
)


def with_locations(options: Options) -> Options:
    """Read the table of locations, once for all the files that it will place."""
    if options.locations is None or isinstance(options.locations, pd.DataFrame):
        return options
    # Code-Point Open is a folder with a file for each postcode area, beside one of notes.
    folder = split_source(options.locations)[0]
    parts = [part for part in sorted(folder.rglob("*.csv")) if part.parent.name != "Doc"]
    tables = [
        read_source(part, name="locations", encoding=options.encoding, headerless=code_point_header)
        for part in parts or [Path(options.locations)]
    ]
    return replace(options, locations=pd.concat(tables) if len(tables) > 1 else tables[0])


def locate(sales: pd.DataFrame, options: Options, has_words: bool) -> Positions:
    """Each row's own position, or else that of its key among the locations.

    A file that `has_words` for its places needs neither.
    """
    x, y, crs = options.x, options.y, parse_crs(options.crs)
    locations: pd.DataFrame | None = options.locations
    names_locations = locations is not None and x and not find(sales, [x])
    own = None if names_locations else find_positions(sales, x=x, y=y, crs=crs)
    if locations is None:
        if own is None and (has_words or not options.needs_place):
            nowhere = np.full(len(sales), np.nan)
            return Positions(nowhere, nowhere, crs or CRS.from_epsg(4326))
        if own is None:
            raise InputError(
                "The rows have no coordinates, address, street or zone. Name their columns with "
                "the x and y, address, street or zone options, or give a table of parcels or "
                f"postcodes with the locations option. {listing(sales)}"
            )
        return own

    if own is None or not own.known.any():
        offered = _offered(locations, x=x, y=y, crs=crs)
        return _look_up(with_parcel_id(sales), locations, offered, options.location_key)
    offered = _offered(locations, x=None, y=None, crs=None if crs == own.crs else crs)
    found = _look_up(with_parcel_id(sales), locations, offered, options.location_key).to_crs(
        own.crs
    )
    east, north = np.where(own.known, [own.x, own.y], [found.x, found.y])
    return Positions(east, north, own.crs, own.columns)


def _offered(locations: pd.DataFrame, x: str | None, y: str | None, crs: CRS | None) -> Positions:
    if len(find_all(locations, CODE_POINT_COLUMNS[1:4])) == 3:
        crs = crs or _BRITISH_GRID
    with about("the locations"):
        positions = find_positions(locations, x=x, y=y, crs=crs)
        if positions is None or not positions.known.any():
            raise InputError(
                "They have no geometry or readable coordinates. Name their columns with the x "
                f"and y options. {listing(locations)}"
            )
    return positions


def _look_up(
    sales: pd.DataFrame,
    locations: pd.DataFrame,
    positions: Positions,
    key: str | Sequence[str] | None,
) -> Positions:
    """The position of each sale's key among `locations`, whose rows lie at `positions`."""
    pairs = (
        named_keys(sales, locations, key, "location_key") if key else _usual_key(sales, locations)
    )
    wanted = keys_of(sales, [own for own, _ in pairs])
    offered = keys_of(locations, [other for _, other in pairs])
    codes, keys = pd.factorize(offered)
    # One key in two towns would put a sale in the fields between them.
    sure = (codes >= 0) & (positions.spread(codes) <= SAME_PLACE_METRES)
    points = pd.DataFrame({"x": positions.x, "y": positions.y})[sure]
    found = points.groupby(codes[sure]).mean().reindex(keys.get_indexer(wanted))
    if found["x"].isna().all():
        own, other = pairs[0]
        raise InputError(
            f"No sale was found among the locations. The sales' '{own}' has values such as "
            f"{example(sales[own])}, and the locations' '{other}' such as "
            f"{example(locations[other])}. Check that both cover the same area and that each "
            "key stands for one place, or name other columns with the location_key option."
        )
    return Positions(found["x"].to_numpy(), found["y"].to_numpy(), positions.crs)


def _usual_key(sales: pd.DataFrame, locations: pd.DataFrame) -> list[tuple[Hashable, Hashable]]:
    for own_names, other_names in _USUAL_KEYS:
        own, other = find(sales, own_names), find(locations, other_names)
        if own is not None and other is not None:
            return [(own, other)]
    raise InputError(
        "It is not clear which column joins the sales to the locations. Name it with the "
        "location_key option: 'column', or 'sales column=locations column'. "
        f"Sales: {listing(sales)} Locations: {listing(locations)}"
    )
