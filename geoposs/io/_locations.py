"""Placing sales: by their own coordinates, or by a parcel, a postcode or an address."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pyproj import CRS

from geoposs.errors import InputError
from geoposs.io import _columns
from geoposs.io._coordinates import Positions, find_positions
from geoposs.io._registers import Register, with_parcel_id
from geoposs.io._sources import about
from geoposs.io._values import distinct_texts, fold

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


@dataclass(frozen=True)
class Placing:
    """The options of `read_sales` that bear on location."""

    x: str | None
    y: str | None
    crs: CRS | None
    locations: pd.DataFrame | None
    key: str | Sequence[str] | None


def locate(sales: pd.DataFrame, placing: Placing, register: Register) -> Positions:
    """Each row's own position, or else that of its key among the locations."""
    x, y, crs, locations = placing.x, placing.y, placing.crs, placing.locations
    names_locations = locations is not None and x and not _columns.find(sales, [x])
    own = None if names_locations else find_positions(sales, x=x, y=y, crs=crs)
    if locations is None:
        if own is None:
            remedy = register.how_to_locate or (
                "Name their columns with the x and y options, or give a table of parcels, "
                f"postcodes or addresses with the locations option. {_columns.listing(sales)}"
            )
            raise InputError(f"The sales have no coordinates. {remedy}")
        return own

    if own is None or not own.known.any():
        offered = _offered(locations, x=x, y=y, crs=crs)
        return _look_up(with_parcel_id(sales), locations, offered, placing.key)
    offered = _offered(locations, x=None, y=None, crs=None if crs == own.crs else crs)
    found = _look_up(with_parcel_id(sales), locations, offered, placing.key).to_crs(own.crs)
    east, north = np.where(own.known, [own.x, own.y], [found.x, found.y])
    return Positions(east, north, own.crs)


def _offered(locations: pd.DataFrame, x: str | None, y: str | None, crs: CRS | None) -> Positions:
    with about("the locations"):
        positions = find_positions(locations, x=x, y=y, crs=crs)
        if positions is None or not positions.known.any():
            raise InputError(
                "They have no geometry or readable coordinates. Name their columns with the x "
                f"and y options. {_columns.listing(locations)}"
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
        own, other = _columns.find(sales, own_names), _columns.find(locations, other_names)
        if own is not None and other is not None:
            return [(own, other)]
    raise InputError(
        "It is not clear which column joins the sales to the locations. Name it with the "
        "location_key option: 'column', or 'sales column=locations column'. "
        f"Sales: {_columns.listing(sales)} Locations: {_columns.listing(locations)}"
    )


def _named_keys(
    sales: pd.DataFrame, locations: pd.DataFrame, key: str | Sequence[str]
) -> list[tuple[Hashable, Hashable]]:
    parts = [part.partition("=") for part in (key.split(",") if isinstance(key, str) else key)]
    return [
        (
            _columns.resolve(sales, "the sales' location_key", own),
            _columns.resolve(locations, "the locations' location_key", other or own),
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
