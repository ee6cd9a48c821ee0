"""Placing rows without valuing them, to see how well that goes and to correct their names."""

from collections.abc import Mapping
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.streets.addresses.gazetteer import Gazetteer
from geoposs.streets.addresses.locating import FURTHEST_METRES, Located, locate
from geoposs.streets.addresses.named import NamedStreets
from geoposs.streets.addresses.records import Records, as_layer, read_records
from geoposs.streets.addresses.surveying import given_places, surveyed
from geoposs.streets.addresses.words import words_of
from geoposs.streets.frontage import open_to_homes
from geoposs.streets.layout import Layout

Names: TypeAlias = pd.DataFrame | Mapping[str, str]
_MOST_SUGGESTED = 2_000


def place(
    streets: gpd.GeoDataFrame,
    sales: pd.DataFrame,
    *,
    addresses: gpd.GeoDataFrame | None = None,
    zones: gpd.GeoDataFrame | None = None,
    names: Names | None = None,
) -> gpd.GeoDataFrame:
    """Show where `value` would put each row, and in which way. The options are those of `value`.

    ``placed_by`` is point, address, street or zone, or else ``unplaced`` says why it is none.
    ``named_street`` is the map's name for the row's street. A row that is placed by a street or
    a zone may lie on any of its ``segments``, and its geometry is the middle of those.

    >>> import geoposs, pandas as pd
    >>> streets = geoposs.simulate_town(size=200).streets
    >>> sales = pd.DataFrame({"address": [f"12 {streets['name'][0].upper()}", "3 Nowhere Lane"]})
    >>> streets.poss.place(sales)["placed_by"].tolist()
    ['street', nan]
    """
    named, records, found = _placed(streets, sales, addresses, zones, names)
    sizes = np.append(np.diff(found.sets.indptr), 1)[found.set]
    columns = {
        "placed_by": found.placed_by,
        "named_street": named_streets(found, records, named),
        "segments": np.where(found.way < 0, 0, sizes),
        "unplaced": pd.Categorical(pd.Series(found.failure).where(found.way < 0)),
    }
    geometry = shapes_for(as_layer(sales, streets, "sales"), found, named.layout)
    return gpd.GeoDataFrame(pd.DataFrame(columns).set_axis(sales.index), geometry=geometry)


def unmatched(
    streets: gpd.GeoDataFrame,
    sales: pd.DataFrame,
    *,
    addresses: gpd.GeoDataFrame | None = None,
    zones: gpd.GeoDataFrame | None = None,
    names: Names | None = None,
) -> pd.DataFrame:
    """List the street names that were not found on the map, with the most frequent first.

    Fill in ``name`` with the map's name, perhaps the ``suggestion`` or one of the ``others``, and
    pass the table back as ``names=``. Rows that were filled in before stay at its end.

    >>> import geoposs, pandas as pd
    >>> streets = geoposs.simulate_town(size=200).streets
    >>> table = streets.poss.unmatched(pd.DataFrame({"address": ["3 Nowhere Lane"]}))
    >>> table[["street", "sales"]].to_numpy().tolist()
    [['Nowhere Lane', 1]]
    """
    named, records, found = _placed(streets, sales, addresses, zones, names)
    written = records.parts["street"].astype(object)
    counts = written[found.is_unmatched].value_counts().sort_index()
    counts = counts.sort_values(ascending=False, kind="stable")
    spellings = counts.reset_index().groupby(pd.Series(counts.index).map(words_of), sort=False)
    table = spellings.agg(street=("street", "first"), sales=("count", "sum"))
    table = table.sort_values("sales", ascending=False, kind="stable", ignore_index=True)
    alike = pd.Series(map(named.index.suggestions, table["street"][:_MOST_SUGGESTED]), dtype=object)
    table["name"] = None
    table["suggestion"] = alike.map(lambda each: each[0] if each else None)
    table["others"] = alike.map(lambda each: "; ".join(each[1:]) or None)
    told = given_places(named, names=names).names
    told = told.assign(sales=told["street"].map(written.value_counts()).fillna(0).astype(int))
    return pd.concat([table, told], ignore_index=True) if len(told) else table


def gazetteer_of(
    streets: gpd.GeoDataFrame,
    layout: Layout,
    addresses: gpd.GeoDataFrame | None = None,
    zones: gpd.GeoDataFrame | None = None,
    names: Names | None = None,
) -> Gazetteer:
    named = NamedStreets(streets, layout, open_to_homes(streets))
    return given_places(named, addresses, zones, names)


def named_streets(found: Located, records: Records, named: NamedStreets) -> pd.Categorical:
    """The map's name for the street that each row names, where that is the street it is on."""
    street = np.where(found.is_unmatched | (found.way < 0), -1, records.street)
    if (street < 0).all():
        return pd.Categorical([None] * len(street), pd.Index([], object))
    return pd.Categorical.from_codes(street, named.index.names).remove_unused_categories()


def shapes_for(layer: gpd.GeoDataFrame, found: Located, layout: Layout) -> gpd.array.GeometryArray:
    """The rows' own geometry, and for those that have none, the point that they were given."""
    shapes = layer.geometry.array.copy()
    is_given = (found.way > 0) & ~found.is_at_centre
    if is_given.any():
        given = gpd.array.from_shapely(found.shapes[is_given], layout.crs)
        shapes[is_given] = given if layer.crs == layout.crs else given.to_crs(layer.crs)
    return shapes


def _placed(
    streets: gpd.GeoDataFrame,
    sales: pd.DataFrame,
    addresses: gpd.GeoDataFrame | None,
    zones: gpd.GeoDataFrame | None,
    names: Names | None,
) -> tuple[NamedStreets, Records, Located]:
    named = NamedStreets(streets, Layout(streets), open_to_homes(streets))
    gazetteer = given_places(named, addresses, zones, names)
    records = read_records(sales, named, gazetteer, "sales")
    found = locate(records, named, surveyed(gazetteer, records, named), FURTHEST_METRES)
    return named, records, found
