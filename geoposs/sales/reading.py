"""Reading sales, checking them before a long run, and reading homes to be valued."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError, warn
from geoposs.io.sales.joining import with_join
from geoposs.io.sales.locations import with_locations
from geoposs.io.sales.options import Options, Source
from geoposs.io.sales.parsing import as_homes, home_rows, open_table, parse_homes
from geoposs.sales.account import account, caveats, none_usable, set_aside_rows
from geoposs.sales.batches import Batch, combine, naming, read_batch
from geoposs.sales.record import Reading, recorded
from geoposs.sales.screening.filters import checked_conditions
from geoposs.sales.status import checked_screens


class CheckedSales(NamedTuple):
    """The usable sales, and the other rows with their `file`, `line`, `reason` and `column`."""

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
    plots: bool = False,
    lot: str | None = None,
) -> gpd.GeoDataFrame:
    """Read sales, with a row for each usable sale of one dwelling.

    French DVF and UK Price Paid are recognised, as are columns with usual names. Rows that are
    no usable sale are set aside, and one warning counts them by reason. A screen that would take
    most of the file stops the reading, and names its column.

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
    plots, lot
        Also keep the sales of building plots, with the ``dwelling_type`` "plot". Each sale then has
        a ``lot`` in m², from the column with a usual name or the one that `lot` names.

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
    options = {name: value for name, value in locals().items() if name != "source"}
    return accepted(read_files(source, Reading(), **options)[0])


def check_sales(source: Source | Sequence[Source], **options: Any) -> CheckedSales:
    """Read sales as `read_sales` does, and also return the rows that it sets aside.

    This takes the same options. It does not warn, and does not mind if no sale is left.

    `source` is a file, a frame, or a list of them.

    >>> import pandas as pd
    >>> rows = pd.DataFrame({"price": [250_000, 1], "year": 2024, "lon": 2.35, "lat": 48.85})
    >>> check_sales(rows).set_aside[["line", "reason", "price"]]
       line                   reason  price
    0     1  token price (under 940)      1
    """
    sales, batches = read_files(source, Reading(), keep_tables=True, **options)
    return CheckedSales(sales, set_aside_rows(batches))


def read_homes(
    source: Source,
    *,
    traits: Sequence[str] | None = None,
    like: Reading | None = None,
    **options: Any,
) -> gpd.GeoDataFrame:
    """Read every home in order, with `area` (m²), `dwelling_type` and all the file's columns.

    The options are those of `read_sales` that name columns, units and locations. A row with no
    location has no geometry. A sheet's rows of units, totals and notes are left out, with a
    warning. If `traits` are named, every other column keeps its cells as they were typed. Where the
    homes have the columns of the sales that were read `like` this, they are read alike.

    >>> import pandas as pd
    >>> rows = pd.DataFrame({"Type": ["Flat"], "sqft": [1000], "lon": 2.35, "lat": 48.85})
    >>> read_homes(rows)[["dwelling_type", "area", "geometry"]]
      dwelling_type      area            geometry
    0          Flat  92.90304  POINT (2.35 48.85)
    """
    given = with_join(with_locations(Options(**options)))
    table = open_table(source, "homes", given.encoding)
    with naming("homes", source):
        fields = parse_homes(table, (like or Reading()).options_for(table, given))
    is_frame = isinstance(source, pd.DataFrame)
    homes = as_homes(fields, np.arange(len(table)) if is_frame else home_rows(fields), traits)
    if fields.notes:
        warn(" ".join(fields.notes))
    return homes.set_axis(table.index) if is_frame else homes


def read_files(
    source: Source | Sequence[Source],
    like: Reading,
    *,
    keep_tables: bool = False,
    where: str | Sequence[str] | None = None,
    keep: str | Sequence[str] | None = None,
    **given: Any,
) -> tuple[gpd.GeoDataFrame, list[Batch]]:
    """The usable sales with their account. What is not `given` is done as it was for `like`."""
    options = Options(**like.file_options(given))
    like = replace(
        like,
        options={**like.options, **recorded(options)},
        where=list(dict.fromkeys([*(like.where or ()), *checked_conditions(where)])),
        kept=sorted({*like.kept, *checked_screens(keep)}),
    )
    sources = [source] if isinstance(source, str | os.PathLike | pd.DataFrame) else list(source)
    if not sources:
        raise InputError("No sales file was given. Check the pattern that lists the files.")
    logging.getLogger(__name__).info("Reading sales")
    options = with_join(with_locations(options))
    batches = [read_batch(each, options, like, keep_table=keep_tables) for each in sources]
    sales = combine(batches)
    sales.attrs = {"read": account(sales, batches)}
    return sales, batches


def accepted(sales: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Refuse sales that were just read, or else warn of what their reader should know."""
    read = sales.attrs["read"]
    if sales.empty or read["refusals"]:
        raise InputError(none_usable(read) if sales.empty else " ".join(read["refusals"]))
    if message := caveats(read):
        warn(message)
    return sales
