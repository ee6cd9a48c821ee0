"""The columns of a study, from the names, arrays, polygons or valuation that it is given."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from geoposs.data_schemas.ranges import ranges_of
from geoposs.errors import InputError, warn
from geoposs.io.sales.fields import scale_in
from geoposs.io.sales.vocabulary import SCALES, SCALES_IN_CELLS
from geoposs.io.tables.columns import find
from geoposs.io.tables.numbers import to_numbers
from geoposs.streets.crs import require_crs
from geoposs.streets.dates import Date, dates_of

_USUAL_LIKENESS = ("dwelling_type", "area")
_NEARLY_ALL = 0.9


def cells_of(
    given: Any, what: str, sales: pd.DataFrame | None, index: pd.Index | None
) -> pd.Series:
    """One cell for each sale. A Series is matched by its labels, and anything else by position."""
    if isinstance(given, str):
        if sales is None or (name := given if given in sales else find(sales, [given])) is None:
            held = "" if sales is None else f" They have {', '.join(map(str, sales.columns))}."
            raise InputError(f"`{what}` names the column {given!r}, so give sales with it.{held}")
        return sales[name]
    if np.ndim(given) != 1:
        raise InputError(f"`{what}` takes one cell for each sale, or the name of a column.")
    cells = pd.Series(given, name=getattr(given, "name", None) or what)
    if index is None or (isinstance(given, pd.Series) and cells.index.equals(index)):
        return cells
    if isinstance(given, pd.Series):
        if not cells.index.is_unique or not index.isin(cells.index).any():
            raise InputError(
                f"The index of `{what}` does not match the sales'. Give them one index, or give "
                "arrays in one order."
            )
        return cells.reindex(index)
    if len(cells) != len(index):
        raise InputError(f"There are {len(index):,} sales, but `{what}` has {len(cells):,} cells.")
    return cells.set_axis(index)


def money_of(
    given: Any, what: str, sales: pd.DataFrame | None, index: pd.Index | None
) -> pd.Series:
    """Amounts, read as a file's prices are. Rolls write 0 or a word for what they do not value.

    A column that is given by its name is in the scale which that name states.
    """
    cells = cells_of(given, what, sales, index)
    scale = SCALES[scale_in(cells.name) if isinstance(given, str) else ""]
    numbers = pd.Series(
        to_numbers(cells.infer_objects(), units=SCALES_IN_CELLS, bare=scale), cells.index
    )
    if len(unread := cells[numbers.isna() & cells.notna()]) > cells.count() / 2:
        raise InputError(
            f"{cells.name!r} must hold numbers, but row {unread.index[0]} holds "
            f"{unread.iloc[0]!r}. Correct it or leave it empty."
        )
    return numbers.where(numbers > 0)


def is_banded(given: Any, sales: pd.DataFrame | None, count: int) -> np.ndarray:
    """Which amounts only stand in for a range, as `read_sales` gives them."""
    name = given if isinstance(given, str) else getattr(given, "name", None)
    if sales is None or (name := find(sales, [str(name)])) is None:
        return np.zeros(count, bool)
    low, high = ranges_of(sales, str(name))
    return (low != high) & ~(np.isnan(low) & np.isnan(high))


def values_by(values: Any, sales: pd.DataFrame | None, date: Date | None) -> Any:
    """A valuation values each home as if it had never sold, on the `date` or that of its sale."""
    if isinstance(values, pd.DataFrame | pd.Series) or not hasattr(values, "homes"):
        return values
    if sales is None:
        raise InputError("To test a valuation, give `sales`, such as its used_sales.")
    return values.homes(sales, date=date, own_sales=False)["value"]


def leans_on_its_sales(values: Any) -> bool:
    """Whether these are values of `homes` of which nearly all rest on the home's own sales."""
    if is_leaning := getattr(values, "attrs", {}).get("leaning", 0) > _NEARLY_ALL:
        warn(
            "These values lean on the homes' own sales, so they look better than those of unsold "
            "homes. Give the valuation itself as the values, or use homes(own_sales=False)."
        )
    return is_leaning


def traits_of(like: Any, sales: pd.DataFrame | None) -> pd.DataFrame | None:
    """The columns by which homes are alike, if there are any."""
    if like is not None:
        names = [like] if isinstance(like, str) else like
        names = [cells_of(name, "like", sales, None).name for name in names]
    else:
        names = [name for name in _USUAL_LIKENESS if sales is not None and name in sales]
    if sales is None or not names:
        return None
    if isinstance(sales, gpd.GeoDataFrame) and sales.crs and np.isfinite(sales.total_bounds).all():
        names.append(sales.geometry.name)
    return pd.DataFrame(sales[list(dict.fromkeys(names))])


def labels_of(by: Any, sales: pd.DataFrame | None, index: pd.Index) -> pd.Series:
    if not isinstance(by, gpd.GeoDataFrame | gpd.GeoSeries):
        return cells_of(by, "by", sales, index)
    if not isinstance(sales, gpd.GeoDataFrame):
        raise InputError("To group by polygons, give `sales` as a GeoDataFrame with their points.")
    require_crs(sales, "sales")
    require_crs(gpd.GeoDataFrame(geometry=by.geometry), "areas")
    areas = shapely.make_valid(by.geometry.to_crs(sales.crs).to_numpy())
    points = shapely.point_on_surface(sales.geometry.to_numpy())
    area, sale = shapely.STRtree(points).query(areas, "intersects")
    first = pd.Series(area).groupby(sale).min().reindex(range(len(sales)), fill_value=-1)
    codes, labels = by.index.to_flat_index().factorize()
    return pd.Series(pd.Categorical.from_codes(np.append(codes, -1)[first], labels), index)


def days_of(sales: pd.DataFrame | None, count: int, *, is_needed: bool) -> pd.Series:
    days = dates_of(pd.DataFrame(index=range(count)) if sales is None else sales)
    if is_needed and days.isna().all():
        raise InputError("start, end and date need `sales` with a 'date' or a 'year' column.")
    return days
