"""What a figure's ``column`` and ``segment`` stand for."""

from collections.abc import Hashable
from difflib import get_close_matches
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from geoposs.display import street_legends
from geoposs.display.legends import Legend
from geoposs.display.wording import Caption
from geoposs.errors import InputError
from geoposs.language import say
from geoposs.streets.frontage import is_fronted, street_names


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


def chosen_legend(frame: pd.DataFrame, column: Any, caption: Caption) -> Legend:
    """The legend of `column`, or else that of the values."""
    if column is None or (column == "range" and column not in frame):
        usual = street_legends.uncertainty_legend if column else street_legends.value_legend
        if (legend := usual(frame, caption)) is None:
            raise InputError(
                "This frame has no values to map. Name a column= or, if it is an answer that was "
                "merged with another table, its question=."
            )
        return legend
    if column not in frame:
        near = get_close_matches(str(column), list(map(str, frame.columns)))
        hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
        raise InputError(f"There is no column {column!r} to map.{hint}")
    return street_legends.column_legend(frame, column, caption)


def segment_named(streets: gpd.GeoDataFrame, segment: Hashable) -> tuple[gpd.GeoDataFrame, str]:
    """The one segment with this index label, and what to call it."""
    rows = np.flatnonzero([segment == label for label in streets.index])
    if len(rows) != 1:
        raise InputError(
            f"{len(rows)} segments have the index label {segment!r}. Give the label of one."
        )
    street = streets.iloc[rows]
    name = street_names(street).iloc[0]
    title = (
        say("{name}, segment {label}", name=name, label=str(segment))
        if name
        else say("Segment {label}", label=str(segment))
    )
    return street, title if is_fronted(street)[0] else say(
        "{street} (no homes front it)", street=title
    )
