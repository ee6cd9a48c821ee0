"""Columns as fields that a GIS can show, and back to the types that Arrow has noted."""

import base64
import json
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa


@dataclass(frozen=True)
class Field:
    """A column's field. `cells` is "json", "tuples" or "wkt" where its text stands for more."""

    name: str
    column: Hashable
    cells: str = ""
    crs: str | None = None
    nan_for_none: bool = False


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


def dtypes_to_text(dtypes: dict[str, Any]) -> str:
    """The types of some fields, as an empty frame in Arrow's format."""
    empty = pd.DataFrame({name: pd.Series(dtype=dtype) for name, dtype in dtypes.items()})
    return base64.b64encode(pa.ipc.serialize_pandas(empty)).decode("ascii")


def dtypes_from_text(text: str) -> dict[str, Any]:
    return dict(pa.ipc.deserialize_pandas(base64.b64decode(text)).dtypes)


def for_arrow(name: str, values: pd.Series) -> tuple[Field, pd.Series]:
    """Write as text what Arrow has no type for, such as OSMnx's mix of numbers and lists."""
    if isinstance(values, gpd.GeoSeries):
        crs = values.crs and values.crs.to_wkt()
        return Field(name, values.name, "wkt", crs), values.to_wkt(rounding_precision=-1)
    if values.dtype == "category" and values.cat.categories.dtype.kind == "O":
        values = values.cat.rename_categories(str)
    if values.dtype.type in (list, dict, np.complex128) or hasattr(values, "sparse"):
        values = values.astype(object)
    if values.dtype != object:
        return Field(name, values.name), values
    nan_for_none = any(cell is not None for cell in values[values.isna()].head(1))
    cells, known = "", values.dropna()
    if pd.api.types.infer_dtype(known) not in ("string", "date", "empty"):
        cells = "tuples" if all(isinstance(cell, tuple) for cell in known) else "json"
        values = values.map(_cell_to_json, na_action="ignore").astype(object)
    return Field(name, values.name, cells, nan_for_none=nan_for_none), values


def for_gdal(values: pd.Series) -> pa.Array:
    """Text keeps what GDAL would round or refuse: times, durations, the largest integers."""
    kind = values.dtype.kind
    if kind == "M" and values.dt.tz is None and values.equals(values.dt.normalize()):
        return pa.array(values).cast(pa.date32())
    if values.dtype == "category":
        return pa.array(values).dictionary_decode()
    if kind == "u" and not (values >= 2**63).any():
        return pa.array(values).cast(pa.int64())
    if kind in "bif":
        return pa.array(values)
    return pa.array(
        values if pd.api.types.infer_dtype(values) == "date" else values.astype("string")
    )


def restored(stored: pa.ChunkedArray, field: Field, dtype: Any) -> pd.Series:
    if field.cells == "wkt":
        return gpd.GeoSeries.from_wkt(stored.to_numpy(), crs=field.crs)
    values = stored.to_pandas(integer_object_nulls=True)  # floats would round long identifiers
    if field.cells:
        cells = [cell and _cell_from_json(cell) for cell in stored.to_pylist()]
        values = pd.Series(cells, dtype=object)
        values = values.map(tuple, na_action="ignore") if field.cells == "tuples" else values
    if pd.api.types.is_object_dtype(dtype):
        return values.astype(object).where(values.notna(), np.nan if field.nan_for_none else None)
    # An edit in QGIS can leave what the old type cannot hold, such as a blank among integers.
    with suppress(TypeError, ValueError, NotImplementedError):
        if not (dtype == "bool" and stored.null_count):
            return values.astype(dtype)
    return stored.to_pandas()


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


def flattened(answer: pd.DataFrame) -> pd.DataFrame:
    """The index as columns, and each column of one type, as any format can hold them."""
    taken = list(map(str, answer.columns))
    table = answer.reset_index(
        names=[free_name(str(name or "row"), taken) for name in answer.index.names]
    )
    table.attrs = {}
    for name, values in table.items():
        if pd.api.types.infer_dtype(values).startswith(("mixed", "period")):
            table[name] = values.astype(object).map(str, na_action="ignore")
    return table
