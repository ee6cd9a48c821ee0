"""A file's other columns, carried along so that they can serve as a dwelling's traits."""

from collections.abc import Collection, Hashable

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.io.sales.fields import Fields
from geoposs.io.tables.cells import to_text
from geoposs.io.tables.numbers import typed


def with_traits(
    ours: pd.DataFrame,
    fields: Fields,
    rows: np.ndarray,
    *,
    without: Collection[Hashable],
    reserved: Collection[str],
) -> gpd.GeoDataFrame:
    """Points for these rows of the file, with `ours` and then its other columns.

    A column that bears a reserved name gains the ending ``_in_file``, unless it equals ours.
    """
    ours = ours.reset_index(drop=True).assign(geometry=fields.positions[rows].points())
    table = fields.table
    others: dict[Hashable, pd.Series] = {}
    for name in table.columns.drop(list(without), errors="ignore"):
        cells = table[name].iloc[rows].reset_index(drop=True)
        cells = typed(cells, decimal=fields.options.decimal or fields.decimal)
        if isinstance(cells.dtype, pd.CategoricalDtype):
            cells = _without_unused(cells)
        if name in reserved and name in ours and _same(cells, ours[name]):
            continue
        if name in (*reserved, "geometry"):
            while name in (*table.columns, *others):
                name = f"{name}_in_file"
        others[name] = cells
    return gpd.GeoDataFrame({**dict(ours.items()), **others}, geometry="geometry", copy=False)


def _without_unused(cells: pd.Series) -> pd.Series:
    """As `remove_unused_categories`, which sorts every row to find them."""
    used = np.bincount(cells.cat.codes + 1, minlength=len(cells.cat.categories) + 1)[1:] > 0
    codes = np.append(used.cumsum() - 1, -1)[cells.cat.codes]
    return pd.Series(
        pd.Categorical.from_codes(codes, cells.cat.categories[used], cells.cat.ordered)
    )


def _same(one: pd.Series, other: pd.Series) -> bool:
    return one.equals(other) or to_text(one).equals(to_text(other))
