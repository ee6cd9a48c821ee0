"""Columns of any name and type as fields that a GeoPackage can hold, and back."""

import json
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

_ARROW_TYPES = {
    "boolean": pa.bool_(),
    "integer": pa.int64(),
    "real": pa.float64(),
    "date": pa.date32(),
}


@dataclass(frozen=True)
class Field:
    """How one column is stored, with all that is needed to restore it."""

    name: str
    column: Hashable
    dtype: str
    stored_as: str
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def arrow_type(self) -> pa.DataType:
        return _ARROW_TYPES.get(self.stored_as, pa.string())


def free_name(wanted: str, taken: Iterable[str]) -> str:
    """`wanted`, or else ``wanted_2``, ``wanted_3``... SQLite ignores letter case."""
    folded = {name.casefold() for name in taken}
    name, number = wanted, 1
    while name.casefold() in folded:
        number += 1
        name = f"{wanted}_{number}"
    return name


def to_json(content: Any) -> str:
    return json.dumps(content, ensure_ascii=False, default=_plain)


def plan_field(name: str, values: pd.Series) -> Field:
    dtype, details = values.dtype, {}
    if isinstance(dtype, pd.CategoricalDtype):
        values = pd.Series(dtype.categories, name=values.name)
        if values.dtype.kind not in "biuf":
            values = values.astype(str)
        details = {"categories": values.tolist(), "ordered": dtype.ordered}
    elif isinstance(dtype, gpd.array.GeometryDtype):
        details = {"crs": values.array.crs and values.array.crs.to_wkt()}
    elif pd.api.types.is_object_dtype(dtype):
        missing = values.isna()
        details = {
            "none": all(cell is None for cell in values[missing].head(1)),
            "tuples": all(isinstance(cell, tuple) for cell in values[~missing]),
        }
    return Field(name, values.name, str(dtype), _storage(values), details)


def encode(values: pd.Series, field: Field) -> pa.Array:
    missing = values.isna().to_numpy()
    if field.stored_as in _ARROW_TYPES:
        return pa.array(values, from_pandas=True).cast(field.arrow_type)
    if field.stored_as == "wkt":
        texts = shapely.to_wkt(values.to_numpy(), rounding_precision=-1)
    elif field.stored_as == "json":
        texts = np.array([_cell_to_json(cell) for cell in values], dtype=object)
    else:
        texts = values.astype(str).to_numpy(object)
    return pa.array(texts, pa.string(), mask=missing)


def decode(stored: pa.ChunkedArray, field: Field) -> pd.Series:
    if field.stored_as == "wkt":
        return gpd.GeoSeries.from_wkt(stored.to_numpy(), crs=field.details["crs"])
    if field.dtype == "category":
        return stored.to_pandas().astype(pd.CategoricalDtype(**field.details))
    if field.dtype == "object":
        return _objects(stored, field)
    if field.stored_as == "date":
        stored = stored.cast(pa.timestamp("s"))
    # An edit in QGIS can leave what the old type cannot hold, such as a blank among integers.
    with suppress(TypeError, ValueError, NotImplementedError):
        if field.stored_as == "time":
            times = pd.to_datetime(stored.to_pandas(), format="ISO8601", utc="," in field.dtype)
            return times.astype(field.dtype)
        if field.stored_as == "integer":  # not by way of floats, which round long identifiers
            return stored.to_pandas(types_mapper=lambda _: pd.Int64Dtype()).astype(field.dtype)
        if not (field.dtype == "bool" and stored.null_count):
            return stored.to_pandas().astype(field.dtype)
    return stored.to_pandas()


def _storage(values: pd.Series) -> str:
    kind = values.dtype.kind
    if isinstance(values.dtype, gpd.array.GeometryDtype):
        return "wkt"
    if kind == "M":
        is_days = values.dt.tz is None and values.equals(values.dt.normalize())
        return "date" if is_days else "time"
    if kind == "u" and (values > np.iinfo(np.int64).max).any():
        return "text"
    if kind in "biuf":
        return {"b": "boolean", "f": "real"}.get(kind, "integer")
    if pd.api.types.is_object_dtype(values.dtype):
        content = pd.api.types.infer_dtype(values)
        return {"string": "text", "empty": "text", "date": "date"}.get(content, "json")
    return "text"


def _objects(stored: pa.ChunkedArray, field: Field) -> pd.Series:
    missing = None if field.details["none"] else np.nan

    def restore(cell: Any) -> Any:
        if cell is None:
            return missing
        content = _cell_from_json(cell) if field.stored_as == "json" else cell
        return tuple(content) if field.details["tuples"] else content

    return pd.Series([restore(cell) for cell in stored.to_pylist()], dtype=object)


def _cell_to_json(cell: Any) -> str:
    """Text that cannot be taken for JSON stays bare, so that street names read well in QGIS."""
    return cell if isinstance(cell, str) and _cell_from_json(cell) == cell else to_json(cell)


def _cell_from_json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _plain(content: Any) -> Any:
    if isinstance(content, np.generic | np.ndarray):
        return content.tolist()
    return list(content) if isinstance(content, set) else str(content)
