"""Placing rows without valuing them, to see how well that goes and to correct their names."""

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.sales.addresses.doubts import NEARLY, OTHER_TOWN
from geoposs.sales.addresses.gazetteer import Names
from geoposs.sales.addresses.locating import named_streets, shapes_for
from geoposs.sales.addresses.names import NameIndex
from geoposs.sales.addresses.records import as_layer
from geoposs.sales.addresses.words import words_of
from geoposs.sales.placing import Placed, place_sales, street_map

_MOST_SUGGESTED = 2_000


def place(
    streets: gpd.GeoDataFrame,
    sales: pd.DataFrame,
    *,
    addresses: gpd.GeoDataFrame | None = None,
    zones: gpd.GeoDataFrame | None = None,
    names: Names | None = None,
) -> gpd.GeoDataFrame:
    """Show where `value` would put each row, and in which way.

    ``placed_by`` is point, address, street or zone, or else ``unplaced`` says why it is none.
    ``named_street`` is the map's name for the row's street, and ``flag`` says why that may be
    another street: its name matches only nearly, or the row names an unknown town. A row that is
    placed by a street or a zone may lie on any of its ``segments``, and its geometry is the middle
    of those.

    The `sales`, `addresses`, `zones` and `names` are as in `value`.

    >>> import geoposs, pandas as pd
    >>> streets = geoposs.simulate_town(size=200).streets
    >>> sales = pd.DataFrame({"address": [f"12 {streets['name'][0].upper()}", "3 Nowhere Lane"]})
    >>> streets.poss.place(sales)["placed_by"].tolist()
    ['street', nan]
    """
    on = street_map(streets, None, addresses, zones, names)
    found, _, _, records, *_ = place_sales(sales, on, None, np.full(len(sales), True))
    assert records is not None
    sizes = np.append(np.diff(found.sets.indptr), 1)[found.set]
    columns = {
        "placed_by": found.placed_by,
        "named_street": named_streets(found, records, on.named),
        "segments": np.where(found.way < 0, 0, sizes),
        "unplaced": pd.Categorical(pd.Series(found.failure).where(found.way < 0)),
        "flag": pd.Categorical(pd.Series(found.doubt).where(found.doubt != "")),
    }
    geometry = shapes_for(as_layer(sales, streets.crs, "sales"), found, on.layout)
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
    pass the table back as ``names=``. Next come the names that match only nearly, with the street
    that each was ``taken_for``. Rows that were filled in before stay at the end.

    The `sales`, `addresses`, `zones` and `names` are as in `value`.

    >>> import geoposs, pandas as pd
    >>> streets = geoposs.simulate_town(size=200).streets
    >>> table = streets.poss.unmatched(pd.DataFrame({"address": ["3 Nowhere Lane"]}))
    >>> table[["street", "sales"]].to_numpy().tolist()
    [['Nowhere Lane', 1]]
    """
    on = street_map(streets, None, addresses, zones, names)
    return unmatched_names(place_sales(sales, on, None, np.full(len(sales), True)))


def unmatched_names(placed: Placed) -> pd.DataFrame:
    assert placed.streets is not None and placed.records is not None
    (named, gazetteer), written = placed.streets, placed.records.parts["street"].astype(object)
    table = _counted(written[placed.found.is_unmatched])
    alike = pd.Series(map(named.index.suggestions, table["street"][:_MOST_SUGGESTED]), dtype=object)
    table["name"] = None
    table["suggestion"] = alike.map(lambda each: each[0] if each else None)
    table["others"] = alike.map(lambda each: "; ".join(each[1:]) or None)
    near = _counted(written[placed.found.doubt == NEARLY])
    near["taken_for"] = [_taken_for(name, named.index) for name in near["street"]]
    told = gazetteer.names
    told = told.assign(sales=told["street"].map(written.value_counts()).fillna(0).astype(int))
    return pd.concat([table, *(each for each in (near, told) if len(each))], ignore_index=True)


def doubts_in_words(placed: Placed, among: np.ndarray) -> list[str]:
    """Tell of the sales `among` those marked whose address may be that of another street."""
    if placed.streets is None or placed.records is None:
        return []
    notes, parts, doubt = [], placed.records.parts, placed.found.doubt
    if (is_near := among & (doubt == NEARLY)).any():
        subject = "1 sale names" if is_near.sum() == 1 else f"{is_near.sum():,} sales name"
        name = _counted(parts["street"][is_near].astype(object))["street"][0]
        notes.append(
            f"{subject} a street that matches the map's only nearly, such as "
            f"{name!r} for {_taken_for(name, placed.streets.named.index)!r}. `unmatched` and "
            "`geoposs check --unmatched` list them."
        )
    is_stray = among & (doubt == OTHER_TOWN)
    if 0 < is_stray.sum() < among.sum():
        labels = parts["town"].astype(object).replace("", None).fillna(parts["postcode"])[is_stray]
        notes.append(
            f"{is_stray.sum():,} sales name a town or postcode that too few others have, such as "
            f"{labels.mode()[0]!r}. If it is not on the map, leave it out with the where option."
        )
    return notes


def _counted(written: pd.Series) -> pd.DataFrame:
    """Each ``street`` in its commonest spelling, with its ``sales``. The commonest comes first."""
    counts = written.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    spellings = counts.reset_index().groupby(pd.Series(counts.index).map(words_of), sort=False)
    table = spellings.agg(street=("street", "first"), sales=("count", "sum"))
    return table.sort_values("sales", ascending=False, kind="stable", ignore_index=True)


def _taken_for(name: str, index: NameIndex) -> str:
    return "; ".join(index.names[street] for street in index.match(name).streets)
