"""GeoPackage format 1, which noted each column's type in words of its own."""

from typing import Any

import pandas as pd

from geoposs.storage.fields import dtypes_to_text


def table_layout(stored: dict[str, Any]) -> dict[str, Any]:
    notes = stored["index"] + stored["columns"]
    return stored | {
        "fields": list(map(_field, notes)),
        "levels": len(stored["index"]),
        "dtypes": dtypes_to_text({note["name"]: _dtype(note) for note in notes}),
    }


def _field(note: dict[str, Any]) -> dict[str, Any]:
    details, cells = note["details"], note["stored_as"]
    if cells == "json" and details.get("tuples"):
        cells = "tuples"
    return {
        "name": note["name"],
        "column": note["column"],
        "cells": cells if cells in ("json", "tuples", "wkt") else "",
        "crs": details.get("crs"),
        "nan_for_none": not details.get("none", True),
    }


def _dtype(note: dict[str, Any]) -> Any:
    if note["stored_as"] == "wkt":
        return object
    if note["dtype"] == "category":
        return pd.CategoricalDtype(**note["details"])
    # To pandas 2, "str" means making text of everything, even of blanks.
    return pd.Series([""]).dtype if note["dtype"] == "str" else note["dtype"]
