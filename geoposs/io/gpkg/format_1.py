"""Format 1 noted each column's type in words of its own. Its tables read like today's."""

from typing import Any

import pandas as pd

from geoposs.io.gpkg.fields import Field


def fields_of(layout: dict[str, Any]) -> tuple[list[Field], dict[str, Any], int]:
    """A table's fields, their types by name, and how many of them are its index."""
    notes = layout["index"] + layout["columns"]
    dtypes = {note["name"]: _dtype(note) for note in notes}
    return list(map(_field, notes)), dtypes, len(layout["index"])


def _field(note: dict[str, Any]) -> Field:
    details, cells = note["details"], note["stored_as"]
    if cells == "json" and details.get("tuples"):
        cells = "tuples"
    elif cells not in ("json", "wkt"):
        cells = ""
    nan_for_none = not details.get("none", True)
    return Field(note["name"], note["column"], cells, details.get("crs"), nan_for_none)


def _dtype(note: dict[str, Any]) -> Any:
    if note["dtype"] == "category":
        return pd.CategoricalDtype(**note["details"])
    # To pandas 2, "str" means making text of everything, even of blanks.
    return pd.Series([""]).dtype if note["dtype"] == "str" else note["dtype"]
