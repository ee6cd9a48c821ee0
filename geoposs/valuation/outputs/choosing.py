"""What a figure's ``column`` and ``segment`` stand for."""

from collections.abc import Callable, Hashable
from difflib import get_close_matches
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.errors import InputError
from geoposs.report import themes
from geoposs.report.legends import Theme, unfronted
from geoposs.report.wording import Caption
from geoposs.streets.frontage import street_names

PREDICT_FIRST = "Value them with streets.poss.value(sales), or call streets.poss.predict(model)."


def with_column(frame: gpd.GeoDataFrame, column: Any) -> tuple[gpd.GeoDataFrame, Any]:
    """As in GeoPandas, `column` is a name, or else a value for each row."""
    if isinstance(column, Hashable):
        return frame, column
    if isinstance(column, pd.Series) and column.index.is_unique:
        column = column.reindex(frame.index)
    elif np.ndim(column) != 1 or len(column) != len(frame):
        raise InputError(f"column is a name, or one value for each of the {len(frame):,} rows.")
    name = getattr(column, "name", None)
    # Under the name of one of ours, other numbers would take that column's title.
    name = "values" if name is None or name in frame else str(name)
    return frame.assign(**{name: pd.Series(column).array}), name


def chosen_theme(
    frame: pd.DataFrame, column: Any, usual: Callable[..., Theme | None], caption: Caption
) -> Theme:
    """The theme of `column`, or else the `usual` one."""
    if column == "range" and column not in frame:
        column, usual = None, themes.uncertainty_theme
    if column is None:
        if (theme := usual(frame, caption=caption)) is None:
            raise InputError(f"The streets have no values to map. Name a column. {PREDICT_FIRST}")
        return theme
    if column not in frame:
        near = get_close_matches(str(column), list(map(str, frame.columns)))
        hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
        raise InputError(f"There is no column {column!r} to map.{hint}")
    return themes.column_theme(frame, column, caption)


def segment_named(streets: gpd.GeoDataFrame, segment: Hashable) -> tuple[gpd.GeoDataFrame, str]:
    """The one segment with this index label, and what to call it."""
    rows = np.flatnonzero([segment == label for label in streets.index])
    if len(rows) != 1:
        raise InputError(
            f"{len(rows)} segments have the index label {segment!r}. Give the label of one."
        )
    street = streets.iloc[rows]
    name = street_names(street).iloc[0]
    title = f"{name}, segment {segment}" if name else f"Segment {segment}"
    return street, title + " (no homes front it)" * bool(unfronted(street)[0])
