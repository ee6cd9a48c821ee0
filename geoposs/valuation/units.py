"""Floor areas in the user's own unit. Whatever is called ``area`` stays in square metres."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.io.sales.areas import SIZES, in_square_metres
from geoposs.io.sales.fields import area_unit

Table = TypeVar("Table", bound=pd.DataFrame)

METRIC = "m²"


def unit_for(sales: pd.DataFrame, asked: str | None) -> str:
    """The unit that was asked for, or else the one that the sales were read in."""
    if asked is None:
        return sales.attrs.get("read", {}).get("units", {}).get("area") or METRIC
    if (unit := area_unit(asked)) is None:
        raise InputError(f"area_unit is m2, sqft, sqyd or ping; got {asked!r}.")
    return unit


def unit_of(summary: Mapping[str, Any]) -> str:
    return summary.get("area_unit", METRIC)


def in_unit(square_metres: Any, unit: str) -> Any:
    return square_metres / SIZES[unit]


def metric_home(home: Mapping[str, Any]) -> dict[str, Any]:
    """An area may be written with its unit, as in "900 sq ft"."""
    if not isinstance(text := home.get("area"), str):
        return dict(home)
    if not (area := in_square_metres(pd.Series([text]), METRIC)[0]) > 0:
        raise InputError(f"Write a home's area as 80, '80 m2' or '900 sq ft'; got {text!r}.")
    return {**home, "area": float(area)}


def round_area(square_metres: float, unit: str) -> float:
    """The nearest area that has two significant digits in `unit`."""
    return float(f"{in_unit(square_metres, unit):.2g}") * SIZES[unit]


def area_column(unit: str) -> str:
    return "area" if unit == METRIC else f"area_{unit.replace(' ', '')}"


def with_own_areas(table: Table, unit: str, *, of_index: bool = False) -> Table:
    """Beside the ``area`` of a table's columns, one such as ``area_sqft``.

    The ``area`` of reasons is money, and is left. An index called so names groups, unless
    `of_index` says that it holds sizes.
    """
    is_index = of_index and table.index.name == "area"
    if area_column(unit) in ("area", *table) or not (is_index or "area" in table):
        return table
    areas = table.index if is_index else table["area"]
    is_money = table.attrs.get("question") == "reasons" or "typical" in table
    if is_money or not pd.api.types.is_numeric_dtype(areas):
        return table
    table = table.copy()
    place = 0 if is_index else table.columns.get_loc("area") + 1
    table.insert(place, area_column(unit), in_unit(np.asarray(areas, float), unit).round(2))
    return table
