"""Reading sales, checking them before a long run, and reading homes to be valued."""

import logging
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError, warn
from geoposs.io.sales.account import account, caveats, reasons, set_aside_rows
from geoposs.io.sales.batches import Batch, combine, open_fields, read_batch, with_traits
from geoposs.io.sales.fates import NO_DATE
from geoposs.io.sales.fields import Fields
from geoposs.io.sales.joining import with_join
from geoposs.io.sales.locations import with_locations
from geoposs.io.sales.options import Options, Source
from geoposs.io.sales.registers import PRICE_PAID_TYPES
from geoposs.io.tables.cells import TEXT, fold, row_name
from geoposs.io.tables.screening import find_extras


class CheckedSales(NamedTuple):
    """The usable sales, and the other rows with their `file`, `line` and `reason`."""

    sales: gpd.GeoDataFrame
    set_aside: pd.DataFrame


def read_sales(
    source: Source | Sequence[Source],
    *,
    price: str | None = None,
    date: str | None = None,
    dwelling_type: str | None = None,
    sale_id: str | None = None,
    area: str | None = None,
    x: str | None = None,
    y: str | None = None,
    crs: object = None,
    address: str | None = None,
    street: str | None = None,
    number: str | None = None,
    zone: str | None = None,
    join: Source | None = None,
    on: str | Sequence[str] | None = None,
    locations: Source | None = None,
    location_key: str | Sequence[str] | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    date_format: str | None = None,
    area_unit: str | None = None,
    where: str | Sequence[str] | None = None,
    keep: str | Sequence[str] | None = None,
) -> gpd.GeoDataFrame:
    """Read sales, with a row for each usable sale of one dwelling.

    French DVF and UK Price Paid are recognised, as are columns with usual names. Rows that are
    no usable sale are set aside, and one warning counts them by reason.

    Parameters
    ----------
    source
        A CSV, Excel, Parquet or GIS file, a (Geo)DataFrame, or a list of them.
    price, date, dwelling_type, sale_id, area, x, y
        Names of the columns, where they are not the usual ones. `date` may hold years.
    crs
        The coordinate system, unless the file declares it or has longitude and latitude.
    address, street, number, zone
        The columns that place a row with no coordinates, where they are not the usual ones. Such
        a row has no geometry until `value` places it. ``"prefix,name,suffix"`` joins columns.
    join, on
        A second table, such as an assessor's roll, whose columns are added by a key: ``"parcel"``,
        or ``"parcel=pin"`` where the names differ, or a list of such. No sale is lost or repeated.
    locations
        A file or frame of parcels, postcodes or addresses that places sales without coordinates.
        Where the sales have none at all, `x`, `y` and `crs` describe this table.
    location_key
        The column that joins the two: ``"postcode"``, or ``"postcode=pcds"`` where the names
        differ, or a list of such for a key of several columns.
    decimal
        The decimal mark, "." or ",", for a column that leaves 1.234 in doubt.
    encoding
        Encoding of CSV files and shapefiles, if not UTF-8.
    date_format
        How dates are written, such as ``"%d/%m/%Y"``, where the column leaves it in doubt.
        ``"minguo"`` is for years counted from 1911.
    area_unit
        "m2", "sqft", "sqyd" or "ping", where neither the column's name nor its cells say.
    where
        Conditions that a sale must meet, such as ``["town=Leeds|York", "year>=2020"]``.
    keep
        Screens to turn off, or "all": "duplicates", "listings", "token-prices",
        "impossible-dates", "not-market", "part-shares", "not-homes", "off-plan",
        "several-parcels", "cancelled", "other-markets" and "vague-locations".

    Returns
    -------
    GeoDataFrame
        `price` and, where the source has them, `year`, `date`, `dwelling_type`, `area` (in m²)
        and `sale_id`; then the file's other columns, as numbers where they hold only numbers.
        Ranges such as "700-799" add ``NAME_low`` and ``NAME_high``. Last come `address`,
        `street`, `number`, `zone`, `postcode` and `town`, where the file has other names for them.
        ``attrs["read"]`` accounts for every row: its `rows` equal `sales`, plus `merged`
        (annexes and land that are part of a sale), plus the counts in `set_aside`. Its `columns`
        names the column that was taken for each role.

    Examples
    --------
    >>> import geoposs, pandas as pd
    >>> rows = pd.DataFrame({"Sold": ["31/01/2024"], "Price": ["€250,000.00"], "Rooms": ["3"]})
    >>> geoposs.read_sales(rows.assign(lon=2.35, lat=48.85), date="Sold")
          price  year       date            geometry  Rooms
    0  250000.0  2024 2024-01-31  POINT (2.35 48.85)      3
    """
    options = Options(**{name: value for name, value in locals().items() if name != "source"})
    sales, batches = _read(source, options, keep_tables=False)
    read = sales.attrs["read"]
    if sales.empty:
        files = ", ".join(batch.name for batch in batches if batch.name)
        raise InputError(
            f"None of the {read['rows']:,} rows{files and ' in ' + files} is a usable sale: "
            f"{reasons(read)}. {_remedy(read)} The price was taken from "
            f"'{read['columns']['price']}'."
        )
    if message := caveats(read):
        warn(message)
    return sales


def check_sales(source: Source | Sequence[Source], **options: Any) -> CheckedSales:
    """Read sales as `read_sales` does, and also return the rows that it sets aside.

    This takes the same options. It does not warn, and does not mind if no sale is left.

    >>> import pandas as pd
    >>> rows = pd.DataFrame({"price": [250_000, 1], "year": 2024, "lon": 2.35, "lat": 48.85})
    >>> check_sales(rows).set_aside[["line", "reason", "price"]]
       line                   reason  price
    0     1  token price (under 940)      1
    """
    sales, batches = _read(source, Options(**options), keep_tables=True)
    return CheckedSales(sales, set_aside_rows(batches))


def read_homes(
    source: Source,
    *,
    known_types: Sequence[str] = (),
    traits: Sequence[str] | None = None,
    like: Mapping[str, Any] | None = None,
    **options: Any,
) -> gpd.GeoDataFrame:
    """Read every home in order, with `area` (m²), `dwelling_type` and all the file's columns.

    The options are those of `read_sales` that name columns, units and locations. A row with no
    location has no geometry. A type that differs from one of `known_types` only in case, accents
    or spacing takes that spelling. A sheet's rows of units, totals and notes are left out, with a
    warning. If `traits` are named, every other column keeps its cells as they were typed.
    `like` is the ``attrs["read"]`` of some sales: where the homes have the same columns,
    they are read in the same way.

    >>> import pandas as pd
    >>> rows = pd.DataFrame({"Type": ["FLAT"], "sqft": [1000], "lon": 2.35, "lat": 48.85})
    >>> read_homes(rows, known_types=["Flat"])[["dwelling_type", "area", "geometry"]]
      dwelling_type      area            geometry
    0          Flat  92.90304  POINT (2.35 48.85)
    """
    fields = open_fields(source, with_join(with_locations(Options(**options))), "homes", like)
    ours = fields.values.assign(**fields.bounds())
    if "dwelling_type" in ours:
        spellings = {
            code.lower(): name for code, name in PRICE_PAID_TYPES.items() if name in known_types
        }
        spellings |= dict(zip(fold(pd.Series(known_types, dtype=TEXT)), known_types, strict=True))
        labels = ours["dwelling_type"].astype(TEXT)
        ours["dwelling_type"] = fold(labels).map(spellings).astype(TEXT).fillna(labels)
    drawn = [getattr(fields.table, "active_geometry_name", None)]
    rows = np.arange(len(ours)) if isinstance(source, pd.DataFrame) else _home_rows(fields)
    reserved = ("area", "dwelling_type")
    homes = with_traits(
        ours.iloc[rows], fields, rows, without=drawn, reserved=reserved, numbers=traits
    )
    if fields.notes:
        warn(" ".join(fields.notes))
    return homes.set_axis(fields.table.index) if isinstance(source, pd.DataFrame) else homes


def _home_rows(fields: Fields) -> np.ndarray:
    """Leave out units, totals and notes, but no home in a place such as Mean Street."""
    table = fields.table
    extras, cases = find_extras(table.select_dtypes("category").astype(TEXT))
    is_case = table.index.isin(cases.index)
    # Totals have a position too where they add up the coordinates, but no home comes below them.
    has_case_below = np.cumsum(is_case[::-1])[::-1] > 0
    is_placed = fields.positions.known if fields.positions.known.any() else fields.is_placed
    is_home = is_case | (is_placed & has_case_below)
    for what, rows in extras.items():
        rows = rows.intersection(table.index[~is_home])
        if len(rows) == 1:
            where = row_name(table, rows[0])
            fields.notes.append(f"Left out {where}, which holds {what} and not a home.")
        elif len(rows):
            fields.notes.append(
                f"Left out {len(rows):,} rows that hold {what} and not a home. "
                f"The first is {row_name(table, rows[0])}."
            )
    return np.flatnonzero(is_home)


def _read(
    source: Source | Sequence[Source], options: Options, *, keep_tables: bool
) -> tuple[gpd.GeoDataFrame, list[Batch]]:
    sources = [source] if isinstance(source, str | os.PathLike | pd.DataFrame) else list(source)
    if not sources:
        raise InputError("No sales file was given. Check the pattern that lists the files.")
    logging.getLogger(__name__).info("Reading sales")
    options = with_join(with_locations(options))
    batches = [read_batch(each, options, keep_table=keep_tables) for each in sources]
    sales = combine(batches)
    sales.attrs = {"read": account(sales, batches)}
    return sales, batches


def _remedy(read: dict[str, Any]) -> str:
    commonest = next(iter(read["set_aside"]))
    if screen := read["screens"].get(commonest):
        return f"To use such rows all the same, set the keep option to {screen}."
    if commonest == NO_DATE:
        return "Say how dates are written with the date_format option, or name another column."
    return "Correct the file or the options that name its columns: price, date, x and y."
