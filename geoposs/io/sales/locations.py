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
from geoposs.io.sales.options import Options
from geoposs.io.sales.registers import (
    CODE_POINT_COLUMNS,
    Register,
    code_point_header,
    with_parcel_id,
)
from geoposs.io.tables.cells import distinct_texts, fold
from geoposs.io.tables.columns import find, find_all, listing, require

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


def locate(sales: pd.DataFrame, options: Options, register: Register) -> Positions:
    """Each row's own position, or else that of its key among the locations."""
    x, y, crs = options.x, options.y, parse_crs(options.crs)
    locations: pd.DataFrame | None = options.locations
    names_locations = locations is not None and x and not find(sales, [x])
    own = None if names_locations else find_positions(sales, x=x, y=y, crs=crs)
    if locations is None:
        if own is None:
            remedy = register.how_to_locate or (
                "Name their columns with the x and y options, or give a table of parcels, "
                f"postcodes or addresses with the locations option. {listing(sales)}"
            )
            raise InputError(f"The rows have no coordinates. {remedy}")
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
    pairs = _named_keys(sales, locations, key) if key else _usual_key(sales, locations)
    wanted = _keys(sales, [own for own, _ in pairs])
    offered = _keys(locations, [other for _, other in pairs])
    codes, keys = pd.factorize(offered)
    # One key in two towns would put a sale in the fields between them.
    sure = (codes >= 0) & (positions.spread(codes) <= SAME_PLACE_METRES)
    points = pd.DataFrame({"x": positions.x, "y": positions.y})[sure]
    found = points.groupby(codes[sure]).mean().reindex(keys.get_indexer(wanted))
    if found["x"].isna().all():
        own, other = pairs[0]
        raise InputError(
            f"No sale was found among the locations. The sales' '{own}' has values such as "
            f"{_example(sales[own])}, and the locations' '{other}' such as "
            f"{_example(locations[other])}. Check that both cover the same area and that each "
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


def _named_keys(
    sales: pd.DataFrame, locations: pd.DataFrame, key: str | Sequence[str]
) -> list[tuple[Hashable, Hashable]]:
    parts = [part.partition("=") for part in (key.split(",") if isinstance(key, str) else key)]
    return [
        (
            require(sales, own, "the sales' location_key"),
            require(locations, other or own, "the locations' location_key"),
        )
        for own, _, other in parts
    ]


def _keys(table: pd.DataFrame, columns: list[Hashable]) -> pd.Series:
    """One text per row, blind to case, spacing and the leading zeros that spreadsheets lose."""
    parts = []
    for column in columns:
        codes, texts = distinct_texts(table[column])
        plain = fold(texts.str.removesuffix(".0")).str.replace(",", "")
        plain = plain.str.replace(r"^0+(.)", r"\1", regex=True)
        parts.append(plain.fillna("").iloc[codes].reset_index(drop=True) + "|")
    keys = sum(parts[1:], start=parts[0])
    return keys.where(np.asarray(keys.str.len() > len(columns)))


def _example(cells: pd.Series) -> str:
    return next((f"'{cell}'" for cell in cells.dropna().head(1)), "none")
