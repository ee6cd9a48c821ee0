"""A frame of sales with our columns, however it was made, as the screens read a file."""

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geoposs.data_schemas.ranges import range_columns, with_stand_ins
from geoposs.data_schemas.sales import AREA, FIT_COLUMNS, KIND, LOT, PLOT, SALES, TYPE
from geoposs.errors import InputError
from geoposs.io.layers.coordinates import Positions
from geoposs.io.sales.addresses import Words
from geoposs.io.sales.fields import Fields
from geoposs.io.sales.identifiers import add_id
from geoposs.io.sales.options import Options
from geoposs.io.sales.registers import Register
from geoposs.io.sales.vocabulary import COLUMNS
from geoposs.io.tables.columns import find_all
from geoposs.io.tables.numbers import to_numbers
from geoposs.io.tables.ranges import with_ranges
from geoposs.sales.addresses.parts import PLACE_COLUMNS
from geoposs.sales.addresses.records import as_layer
from geoposs.sales.record import AUTO, Reading
from geoposs.streets.columns import moved_aside
from geoposs.streets.crs import require_crs
from geoposs.streets.dates import dates_of

#: What preparing and ranking add to the sales.
ADDED = (
    *("adjusted_price", "price_class", "segment", "distance", "status", "status_column"),
    *("placed_by", KIND),
    *FIT_COLUMNS,
)
_NO_TRAITS = ("price", "date", "year", "geometry")


def standardised(
    sales: pd.DataFrame, crs: CRS | None, traits: Sequence[str]
) -> tuple[gpd.GeoDataFrame, list[str]]:
    """With a geometry, bounds and a stand-in for every range, and one date. Also returns notes."""
    names = ["price", AREA, *(name for name in traits if name != TYPE)]
    sales = as_layer(with_our_names(sales, traits), crs, "sales")
    sales = with_stand_ins(with_ranges(sales, names), names)
    SALES.validate(sales)
    if sales.geometry.notna().any():
        require_crs(sales, "sales")
    if not {"date", "year"} <= set(sales):
        return sales, []
    given, dated = to_numbers(sales["year"]), dates_of(sales[["date"]]).dt.year.to_numpy(float)
    apart = np.abs(given - dated)[np.isfinite(given + dated)]
    if not apart.any():
        return sales, []
    # A date is better than a year that disagrees with it, be that a fiscal year or a year built.
    is_other = (apart > 1).mean() > 0.5
    years = dated if is_other else np.where(np.isnan(dated), given, dated)
    sales = sales.assign(year=pd.array(years, "Int64"), year_in_file=sales["year"])
    note = (
        "The sales are dated by 'date'. Their 'year' is something else, and is now 'year_in_file'."
    )
    return sales, [note] if is_other else []


def with_our_names(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """A sheet's "Rooms" is the trait "rooms". Its "Area" may be anything."""
    lacking = {name.casefold(): name for name in names if name not in (*table, AREA, AUTO)}
    if not lacking:
        return table
    return table.rename(columns=lambda name: lacking.pop(str(name).casefold(), name))


def check_names(sales: pd.DataFrame, traits: str | Sequence[str]) -> None:
    """Refuse a frame whose date, area or type has a file's own name, and would go unused."""
    if "read" in sales.attrs:
        return
    named = {name.casefold() for name in ([traits] if isinstance(traits, str) else traits)}
    for ours, *others in (("date", "year"), (AREA, *range_columns([AREA])), (TYPE,)):
        if sales.columns.isin([ours, *others]).any():
            continue
        for theirs in find_all(sales, COLUMNS[ours]):
            if str(theirs).casefold() not in named and sales[theirs].notna().any():
                raise InputError(
                    f"The sales have no column {ours!r}, but {theirs!r} seems to hold that. Rename "
                    "it (areas must be in m²), drop it, or pass them through geoposs.read_sales."
                )


def was_prepared(sales: pd.DataFrame) -> bool:
    return "status" in sales and ("price_class" in sales or "status_column" in sales)


def without_added(sales: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Drop what an earlier pass added, or else rename the user's columns that bear those names."""
    if was_prepared(sales):
        return sales.drop(columns=list(ADDED), errors="ignore")
    return moved_aside(sales, ADDED, "sales")


def fields_of(sales: gpd.GeoDataFrame, reading: Reading) -> Fields:
    table = pd.DataFrame(sales)
    table.attrs = {}  # pandas would copy them for every column
    if was_prepared(table):
        table = table.drop(columns=list(ADDED), errors="ignore")
    box = shapely.bounds(sales.geometry.to_numpy())
    x, y = ((box[:, :2] + box[:, 2:]) / 2).T
    roles = [role for role in PLACE_COLUMNS if role in table]
    fields = Fields(
        table,
        Positions(x, y, sales.crs or CRS.from_epsg(4326)),
        Register(),
        Options(needs_place=False),
        place=Words({r: table[r].reset_index(drop=True) for r in roles}, {r: [r] for r in roles}),
    )
    numbers = table.filter(["price", AREA, *range_columns(["price", AREA])])
    values = {name: to_numbers(cells, decimal=".") for name, cells in numbers.items()}
    if AREA in values:
        values[AREA] = np.where(values[AREA] > 0, values[AREA], np.nan)
    fields.columns = {role: role for role in ("price", AREA, TYPE) if role in table}
    if (dates := dates_of(table)).notna().any():
        values |= {"date": dates, "year": dates.dt.year.astype(float)}
        fields.columns["date"] = "date" if "date" in table else "year"
    if TYPE in table:
        values[TYPE] = table[TYPE].array
    fields.values = pd.DataFrame(values, fields.values.index)
    if LOT in table:
        fields.is_plot = are_plots(table)
    add_id(fields)
    if fields.columns.get("sale_id") == "sale_id":  # the file's name for it says what it numbers
        fields.columns["sale_id"] = reading.columns.get("sale_id", "sale_id")
    fields.joins_deeds |= bool(reading.register or reading.options.get("sale_id"))
    return fields


def are_plots(table: pd.DataFrame) -> np.ndarray:
    """Mark the rows whose dwelling type is that of a building plot, in any letter case."""
    if TYPE not in table:
        return np.zeros(len(table), bool)
    names = [kind for kind in table[TYPE].unique() if str(kind).strip().casefold() == PLOT]
    return table[TYPE].isin(names).to_numpy()


def checked_traits(sales: pd.DataFrame, traits: Sequence[str]) -> list[str]:
    """A model's traits may include the kind of sale, which is found anew for other sales."""
    traits = [name for name in traits if name != KIND]
    others = [str(name) for name in with_our_names(sales, traits) if name not in _NO_TRAITS]
    known = {AUTO, *others, *(name.removesuffix("_low").removesuffix("_high") for name in others)}
    if wrong := [name for name in traits if name not in known or name in _NO_TRAITS]:
        raise InputError(
            f"{', '.join(map(repr, wrong))} cannot be a trait of the homes. Choose among the "
            f"sales' other columns: {', '.join(others[:40]) or 'they have none'}."
        )
    return list(dict.fromkeys(traits))


def of_type(sales: gpd.GeoDataFrame, dwelling_type: str | None) -> np.ndarray:
    """Mark the sales of one dwelling type, in any letter case; all of them for None."""
    if dwelling_type is None:
        return np.ones(len(sales), bool)
    known = list(sales["dwelling_type"].dropna().unique()) if "dwelling_type" in sales else []
    wanted = [kind for kind in known if str(kind).casefold() == str(dwelling_type).casefold()]
    if not wanted:
        raise InputError(
            f"No sale has the dwelling type {dwelling_type!r}. "
            f"The sales hold: {', '.join(sorted(map(str, known))[:12]) or 'no types at all'}."
        )
    return sales["dwelling_type"].isin(wanted).to_numpy()
