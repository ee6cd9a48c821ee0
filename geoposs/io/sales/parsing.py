"""From a file or a frame to its fields, and from those to rows with our columns."""

import re
from collections.abc import Collection, Hashable

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.data_schemas.ranges import range_columns
from geoposs.data_schemas.sales import LOT, PLACED_SALES
from geoposs.errors import InputError
from geoposs.io.layers.coordinates import like_degrees
from geoposs.io.layers.sources import read_source
from geoposs.io.sales import vocabulary as words
from geoposs.io.sales.addresses import find_words
from geoposs.io.sales.areas import add_area, add_lot
from geoposs.io.sales.bands import ROLES, with_columns_for_bounds
from geoposs.io.sales.days import add_date
from geoposs.io.sales.fields import Fields, add_price, add_type
from geoposs.io.sales.identifiers import add_id
from geoposs.io.sales.joining import join_in_words, joined
from geoposs.io.sales.locations import locate
from geoposs.io.sales.options import Options, Source
from geoposs.io.sales.registers import price_paid_header, recognise
from geoposs.io.tables.cells import TEXT, row_name, to_text
from geoposs.io.tables.columns import find_all
from geoposs.io.tables.numbers import typed
from geoposs.io.tables.ranges import with_ranges
from geoposs.io.tables.screening import find_extras

_OURS = [column.name for column in PLACED_SALES.columns]


def open_table(source: Source, name: str, encoding: str | None) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source.loc[:, ~source.columns.duplicated()]
    return read_source(source, name=name, encoding=encoding, headerless=price_paid_header)


def parse_homes(table: pd.DataFrame, options: Options) -> Fields:
    """Find each row's place, floor area and dwelling type."""
    fields = _parsed(table, options, are_sales=False)
    if options.plots:
        add_lot(fields)
    if (counts := fields.joined) and (counts["unmatched"] or counts["several"]):
        fields.notes.insert(0, f"Joined: {join_in_words(counts)}.")
    fields.values = fields.values.assign(**fields.bounds())
    return fields


def parse_sales(table: pd.DataFrame, options: Options) -> Fields:
    """Find each row's place, floor area, dwelling type, price, date and deed."""
    fields = _parsed(table, options, are_sales=True)
    if "area" in fields.values:
        fields.values["area"] = fields.values["area"].where(fields.values["area"] > 0)
    for add in (add_price, add_date, add_id, *[add_lot] * bool(options.plots)):
        add(fields)
    fields.values = fields.values.assign(**fields.bounds())
    return fields


def _parsed(table: pd.DataFrame, options: Options, *, are_sales: bool) -> Fields:
    if not len(table):
        raise InputError("There are no rows. Check the filter or period of the export.")
    _check_header(table)
    register, counts = recognise(table), None
    if options.join is not None:
        table, counts = joined(table, options)
    table = with_columns_for_bounds(table, options)
    place = find_words(table, options)
    positions = locate(table, options, place.name_a_place)
    fields = Fields(table, positions, register, options, are_sales, place, counts)
    if not positions.known.any() and (degrees := like_degrees(table)):
        fields.notes.append(
            f"'{degrees[0]}' and '{degrees[1]}' seem to hold degrees. If they are the longitude "
            "and the latitude, name them with the x and y options."
        )
    add_type(fields)
    add_area(fields)
    return fields


def _check_header(table: pd.DataFrame) -> None:
    """Refuse a table whose names are like its cells: sums and dates, and none that we know."""
    names = [str(name) for name in table.columns]
    are_values = [bool(re.fullmatch(r"[\W\d]*\d{2}[\W\d]*", name)) for name in names]
    are_years = [bool(re.fullmatch(r"(?:19|20)\d\d", name)) for name in names]
    is_known = find_all(table, [name for usual in words.COLUMNS.values() for name in usual])
    if (
        table.index.name
        and not is_known
        and sum(are_values) - sum(are_years) >= max(1, len(names) / 4)
    ):
        raise InputError(
            f"The file seems to have no header: its first row is {', '.join(names[:6])}. Add a "
            "first row that names the columns, such as address, price and date."
        )


def as_sales(fields: Fields, rows: np.ndarray) -> gpd.GeoDataFrame:
    """These rows, with our columns and then those of the file that ours do not replace."""
    ours = fields.values.filter([*_OURS, LOT, *range_columns(ROLES)]).iloc[rows]
    ours = ours.dropna(axis="columns", how="all") if len(rows) else ours
    if "year" in ours:
        ours["year"] = ours["year"].astype("int64")
    if "dwelling_type" in ours:
        ours["dwelling_type"] = ours["dwelling_type"].astype(TEXT).fillna("unknown")
    replaced = [fields.columns.get(role) for role in ("price", "date", "sale_id")]
    replaced += [*fields.positions.columns, getattr(fields.table, "active_geometry_name", None)]
    reserved = [*_OURS, *ours.columns.intersection([LOT])]
    return _with_traits(ours, fields, rows, without=replaced, reserved=reserved)


def as_homes(fields: Fields, rows: np.ndarray, numbers: Collection[str] | None) -> gpd.GeoDataFrame:
    """These rows, with our columns and then all of the file's."""
    drawn = [getattr(fields.table, "active_geometry_name", None)]
    ours, reserved = fields.values.iloc[rows], ["area", "dwelling_type"]
    reserved += list(ours.columns.intersection([LOT]))
    return _with_traits(ours, fields, rows, without=drawn, reserved=reserved, numbers=numbers)


def home_rows(fields: Fields) -> np.ndarray:
    """Leave out units, totals and notes, but no home in a place such as Mean Street."""
    table = fields.table
    extras, cases = find_extras(table.select_dtypes("category").astype(TEXT))
    is_case = table.index.isin(cases.index)
    # A row of totals may have summed coordinates, so a position counts only above the last case.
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


def _with_traits(
    ours: pd.DataFrame,
    fields: Fields,
    rows: np.ndarray,
    *,
    without: Collection[Hashable],
    reserved: Collection[str],
    numbers: Collection[str] | None = None,
) -> gpd.GeoDataFrame:
    """Points for these rows of the file, with `ours` and then its other columns.

    A column that bears a reserved name gains the ending ``_in_file``, unless it equals ours.
    If `numbers` names some in any case, no other becomes numbers that would be written otherwise.
    """
    ours = ours.reset_index(drop=True).assign(geometry=fields.positions[rows].points())
    table = fields.table
    others: dict[Hashable, pd.Series] = {}
    # The file's own bounds of the price and the area are among ours, in our units.
    bounds = find_all(table, range_columns(str(fields.columns.get(role)) for role in ROLES))
    place = {r: cells for r, cells in fields.place.cells.items() if fields.place.columns[r] != [r]}
    reserved = [*reserved, *place, *ours.columns.intersection(range_columns(ROLES))]
    for name in table.columns.drop([*without, *bounds], errors="ignore"):
        cells = table[name].iloc[rows].reset_index(drop=True)
        read = typed(cells, decimal=fields.options.decimal or fields.decimal)
        is_asked = numbers is None or str(name).casefold() in map(str.casefold, numbers)
        if is_asked or name in reserved or read.astype(TEXT).equals(cells.astype(TEXT)):
            cells = read
        if isinstance(cells.dtype, pd.CategoricalDtype):
            cells = _without_unused(cells)
        if name in reserved and name in ours and _same(cells, ours[name]):
            continue
        if name in (*reserved, "geometry"):
            while name in (*table.columns, *others):
                name = f"{name}_in_file"
        others[name] = cells
    frame = gpd.GeoDataFrame({**dict(ours.items()), **others}, geometry="geometry", copy=False)
    no_traits = [*fields.columns.values(), *find_all(table, words.PARCEL_COLUMNS)]
    no_traits += [name for names in fields.place.columns.values() for name in names]
    traits = [name for name in others if name in table.columns and name not in no_traits]
    frame = with_ranges(frame, traits, fields.options.decimal or fields.decimal)
    for role, cells in place.items():
        frame[role] = _without_unused(cells.iloc[rows])
    return frame


def _without_unused(cells: pd.Series) -> pd.Series:
    """As `remove_unused_categories`, which sorts every row to find them."""
    used = np.bincount(cells.cat.codes + 1, minlength=len(cells.cat.categories) + 1)[1:] > 0
    codes = np.append(used.cumsum() - 1, -1)[cells.cat.codes]
    return pd.Series(
        pd.Categorical.from_codes(codes, cells.cat.categories[used], cells.cat.ordered)
    )


def _same(one: pd.Series, other: pd.Series) -> bool:
    return one.equals(other) or to_text(one).equals(to_text(other))
