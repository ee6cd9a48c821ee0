"""What is known of a town's places beyond its streets. A valuation keeps it, to place homes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoposs.errors import InputError
from geoposs.sales.addresses.parts import ZONE_KINDS, mapped, texts_of, zone_label
from geoposs.streets.crs import align
from geoposs.streets.layout import Layout

Names: TypeAlias = pd.DataFrame | Mapping[str, str]


@cache
def _table(*texts: str, numbers: tuple[str, ...] = ("x", "y")) -> pd.DataFrame:
    kinds = dict.fromkeys(texts, object) | dict.fromkeys(numbers, float)
    return pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in kinds.items()})


@dataclass(frozen=True, eq=False)
class Gazetteer:
    """Coordinates are in the metres of the streets' layout, and texts are in one spelling."""

    #: Buildings, with their point where it is known, under the map's name for their street.
    addresses: pd.DataFrame = field(default_factory=lambda: _table("street", "number", *ZONE_KINDS))
    #: The ``outline`` of each ``zone``.
    zones: pd.DataFrame = field(default_factory=lambda: _table("zone", "outline", numbers=()))
    #: Spots that are known to lie in the zone, postcode or town (the ``kind``) with some ``label``.
    marks: pd.DataFrame = field(default_factory=lambda: _table("kind", "label"))
    #: Points that stand for a whole ``zone``, or for a place that is unknown if that is empty.
    centres: pd.DataFrame = field(default_factory=lambda: _table("zone"))
    #: The zones, postcodes and towns that the map does not cover.
    elsewhere: pd.DataFrame = field(default_factory=lambda: _table("kind", "label", numbers=()))
    #: The map's ``name`` for a ``street`` as it is written, where the user has given one.
    names: pd.DataFrame = field(default_factory=lambda: _table("street", "name", numbers=()))


def zones_table(zones: gpd.GeoDataFrame, layout: Layout) -> pd.DataFrame:
    shapes = align(zones, layout.lines, "zones").geometry.to_numpy()
    column = next((name for name in (*ZONE_KINDS, "name") if name in zones), None)
    if column is None:
        raise InputError(
            "The zones need a column 'zone', with the names or codes that the sales use. "
            f"Their columns are: {', '.join(map(str, zones.columns))}."
        )
    labels = np.asarray(mapped(texts_of(zones, column), zone_label), object)
    kept = (shapely.get_dimensions(shapes) == 2) & ~shapely.is_empty(shapes) & (labels != "")
    if not kept.any():
        raise InputError(f"The zones hold no polygon with a '{column}'. Give their outlines.")
    parts = gpd.GeoDataFrame({"zone": labels[kept]}, geometry=shapely.make_valid(shapes[kept]))
    whole = parts.dissolve("zone").geometry
    return pd.DataFrame({"zone": whole.index.to_numpy(object), "outline": whole.to_numpy()})


def names_table(names: Names) -> pd.DataFrame:
    """The rows of a table of unmatched names for which a ``name`` was filled in."""
    if not isinstance(names, pd.DataFrame):
        names = pd.DataFrame({"street": list(names), "name": list(names.values())})
    if not {"street", "name"} <= set(names):
        raise InputError(
            "The table of names needs the columns 'street', as the sales write it, and 'name', "
            "as the map does. `unmatched` and `geoposs check --unmatched` make such a table."
        )
    table = pd.DataFrame({c: np.asarray(texts_of(names, c), object) for c in ("street", "name")})
    return table[(table != "").all(axis=1)].drop_duplicates("street", keep="last")
