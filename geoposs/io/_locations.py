"""Placing sales through a table of parcels, postcodes or addresses."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.io import _columns
from geoposs.io._coordinates import Positions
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


def look_up(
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
