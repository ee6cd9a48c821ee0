"""Prices and floor areas that a file gives as ranges, in one column or in two."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from geoposs.data_schemas.ranges import range_columns, ranges_of, stand_in
from geoposs.io.sales import vocabulary as words
from geoposs.io.sales.options import Options
from geoposs.io.tables.columns import find
from geoposs.io.tables.numbers import to_numbers
from geoposs.io.tables.ranges import to_ranges

ROLES = ("price", "area")


def with_columns_for_bounds(table: pd.DataFrame, options: Options) -> pd.DataFrame:
    """A file with only ``area_low`` and ``area_high`` gains the ``area`` that is looked for."""
    for role in ROLES:
        for name in filter(None, (getattr(options, role), *words.COLUMNS[role])):
            own = find(table, [name])
            if (own is None or not table[own].count()) and find(table, range_columns([name])):
                low, high = _bounds(table, name, lambda c: to_numbers(c, decimal=options.decimal))
                table = table.assign(**{str(own or name): stand_in(low, high)})
    return table


def numbers_or_ranges(
    table: pd.DataFrame, cells: pd.Series, parse: Callable[[pd.Series], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The numbers, with stand-ins for ranges, and the two bounds as multiples of those.

    Multiples hold whatever the numbers are later converted by.
    """
    low, high = to_ranges(cells, parse)
    is_written = np.isfinite(low) | np.isfinite(high)
    numbers = parse(cells.mask(is_written) if is_written.any() else cells)
    apart = dict(zip(range_columns([cells.name]), _bounds(table, cells.name, parse), strict=True))
    frame = pd.DataFrame({cells.name: numbers, **apart}, cells.index)
    bounds = np.where(is_written, [low, high], ranges_of(frame, cells.name))
    middle = stand_in(*bounds)
    return np.where(np.isnan(middle), numbers, middle), bounds / np.where(
        middle > 0, middle, np.nan
    )


def _bounds(
    table: pd.DataFrame, name: str, parse: Callable[[pd.Series], np.ndarray]
) -> list[np.ndarray]:
    columns = (find(table, [column]) for column in range_columns([name]))
    return [np.full(len(table), np.nan) if c is None else parse(table[c]) for c in columns]
