"""Homes to be valued, which need a place but neither a price nor a date."""

from collections.abc import Sequence
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import warn
from geoposs.io.sales.batches import open_fields
from geoposs.io.sales.locations import with_locations
from geoposs.io.sales.options import Options, Source
from geoposs.io.sales.registers import PRICE_PAID_TYPES
from geoposs.io.sales.traits import with_traits
from geoposs.io.tables.cells import TEXT, fold


def read_homes(
    source: Source, *, known_types: Sequence[str] = (), **options: Any
) -> gpd.GeoDataFrame:
    """Read every row in order, with `area` (m²), `dwelling_type` and all the file's columns.

    The options are those of `read_sales` that name columns, units and locations. A row with no
    location has no geometry. A type that differs from one of `known_types` only in case, accents
    or spacing takes that spelling.

    >>> import pandas as pd
    >>> rows = pd.DataFrame({"Type": ["FLAT"], "sqft": [1000], "lon": 2.35, "lat": 48.85})
    >>> read_homes(rows, known_types=["Flat"])[["dwelling_type", "area", "geometry"]]
      dwelling_type      area            geometry
    0          Flat  92.90304  POINT (2.35 48.85)
    """
    fields = open_fields(source, with_locations(Options(**options)), "homes")
    ours = fields.values
    if "dwelling_type" in ours:
        spellings = {
            code.lower(): name for code, name in PRICE_PAID_TYPES.items() if name in known_types
        }
        spellings |= dict(zip(fold(pd.Series(known_types, dtype=TEXT)), known_types, strict=True))
        labels = ours["dwelling_type"].astype(TEXT)
        ours["dwelling_type"] = fold(labels).map(spellings).astype(TEXT).fillna(labels)
    drawn = [getattr(fields.table, "active_geometry_name", None)]
    rows = np.arange(len(ours))
    homes = with_traits(ours, fields, rows, without=drawn, reserved=("area", "dwelling_type"))
    if fields.notes:
        warn(" ".join(fields.notes))
    return homes.set_axis(fields.table.index) if isinstance(source, pd.DataFrame) else homes
