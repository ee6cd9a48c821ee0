"""One frame to and from one table of a GeoPackage, through Arrow."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyogrio
from pyproj import CRS

from geoposs.data_schemas.schema import Layer
from geoposs.errors import LimitError
from geoposs.storage.fields import (
    Field,
    dtypes_from_text,
    dtypes_to_text,
    for_arrow,
    for_gdal,
    free_name,
    restored,
)

FID, GEOMETRY = "fid", "geom"
# SQLite allows 2,000 columns, of which the two above are taken.
MOST_FIELDS = 1_998
# QGIS 3.22 warns about files of version 1.4, GDAL's default.
_FILE_OPTIONS = {"VERSION": "1.3"}


@dataclass(frozen=True)
class Table:
    """Where each part of a frame is stored. `geometry` has its column's name, place and CRS."""

    name: str
    fields: list[Field]
    levels: int  # the first so many fields are the index
    dtypes: dict[str, Any]
    geometry: dict[str, Any] | None
    is_range: bool
    attrs: dict[str, Any]

    def layout(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "fields": [
                {
                    "name": f.name,
                    "column": f.column,
                    "cells": f.cells,
                    "crs": f.crs,
                    "nan_for_none": f.nan_for_none,
                }
                for f in self.fields
            ],
            "levels": self.levels,
            "dtypes": dtypes_to_text(self.dtypes),
            "geometry": self.geometry,
            "is_range": self.is_range,
            "attrs": self.attrs,
        }

    @classmethod
    def restore(cls, layout: dict[str, Any]) -> Self:
        fields = [
            Field(f["name"], _hashable(f["column"]), f["cells"], f["crs"], f["nan_for_none"])
            for f in layout["fields"]
        ]
        rest = (layout[key] for key in ("geometry", "is_range", "attrs"))
        return cls(
            layout["name"], fields, layout["levels"], dtypes_from_text(layout["dtypes"]), *rest
        )


def write_table(
    frame: pd.DataFrame, path: Path, name: str, layer: Layer, index_name: str, credits: str
) -> Table:
    """Add `frame` to the file as `name`. An index with no name becomes the field `index_name`."""
    attrs, frame = frame.attrs, frame.copy(deep=False)
    frame.attrs = {}  # pandas would copy them for every column
    geometry_name, levels = getattr(frame, "active_geometry_name", None), frame.index.nlevels
    sources = [pd.Series(frame.index.get_level_values(level)) for level in range(levels)]
    sources += [values for column, values in frame.items() if column != geometry_name]
    if len(sources) > MOST_FIELDS:
        raise LimitError(
            f"The {name} table would have {len(sources):,} fields, and a GeoPackage holds "
            f"{MOST_FIELDS:,}. Drop some columns, or write Parquet with to_parquet()."
        )
    wanted = [index_name if values.name is None else str(values.name) for values in sources]
    columns = dict(map(for_arrow, _field_names(wanted, levels, layer), sources))
    stored = pa.table({field.name: for_gdal(values) for field, values in columns.items()})
    rows, geometry = stored.to_pandas(types_mapper=pd.ArrowDtype), None
    if geometry_name is not None:
        crs, position = frame.crs and frame.crs.to_wkt(), list(frame).index(geometry_name)
        geometry = {"column": geometry_name, "position": position, "crs": crs}
        geometry["multi"] = bool(frame.geom_type.dropna().str.startswith("Multi").any())
        rows = gpd.GeoDataFrame(rows.assign(**{GEOMETRY: frame.geometry.array}), geometry=GEOMETRY)
    write_rows(rows, path, name, layer, credits)
    dtypes = {field.name: values.dtype for field, values in columns.items()}
    is_range = isinstance(frame.index, pd.RangeIndex)
    return Table(name, list(columns), levels, dtypes, geometry, is_range, attrs)


def write_rows(rows: pd.DataFrame, path: Path, name: str, layer: Layer, credits: str = "") -> None:
    metadata = {"SOFTWARE": "geoposs"} | ({"SOURCES": credits} if credits else {})
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        pyogrio.write_dataframe(
            rows,
            path,
            layer=name,
            driver="GPKG",
            use_arrow=True,
            promote_to_multi=False,
            layer_metadata=metadata,
            dataset_options=_FILE_OPTIONS,
            layer_options={"DESCRIPTION": layer.meaning.replace("`", "")},
        )


def read_table(path: Path, table: Table) -> pd.DataFrame:
    """Restore a frame. Fields added to the table since come last; deleted ones are absent."""
    about, stored = pyogrio.read_arrow(path, layer=table.name)
    shapes_field = about["geometry_name"] or GEOMETRY
    present = set(stored.column_names)

    def columns_of(fields: list[Field]) -> list[pd.Series]:
        kept = [field for field in fields if field.name in present]
        return [restored(stored[f.name], f, table.dtypes[f.name]).rename(f.column) for f in kept]

    index, columns = map(columns_of, (table.fields[: table.levels], table.fields[table.levels :]))
    added = [name for name in stored.column_names if name not in (shapes_field, *table.dtypes)]
    columns += [stored[name].to_pandas().rename(name) for name in added]
    if geometry := table.geometry:
        crs = _declared(about["crs"], geometry["crs"])
        shapes = gpd.GeoSeries.from_wkb(stored[shapes_field].to_numpy(), crs=crs)
        # A GIS that saves a layer anew may wrap every line in a collection of one.
        if about["geometry_type"].startswith("Multi") and not geometry.get("multi"):
            shapes = shapes.where(shapes.count_geometries() != 1, shapes.get_geometry(0))
        columns.insert(geometry["position"], shapes.rename(geometry["column"]))
    frame = pd.DataFrame(dict(enumerate(columns))).set_axis([c.name for c in columns], axis=1)
    if geometry:
        frame = gpd.GeoDataFrame(frame, geometry=geometry["column"])
    if len(index) == table.levels:
        frame = frame.set_index(index)
    if table.is_range and frame.index.equals(pd.RangeIndex(len(frame))):
        frame.index = pd.RangeIndex(len(frame), name=frame.index.name)
    frame.attrs = table.attrs
    return frame


def _field_names(wanted: list[str], levels: int, layer: Layer) -> list[str]:
    """Settle clashes. The columns that geoposs declares choose first, and the index last."""
    order = sorted(range(len(wanted)), key=lambda at: (at < levels, not layer.column(wanted[at])))
    names: dict[int, str] = {}
    for position in order:
        printable = "".join(filter(str.isprintable, wanted[position])).strip() or "field"
        names[position] = free_name(printable, [FID, GEOMETRY, *names.values()])
    return [names[position] for position in range(len(wanted))]


def _declared(in_file: str | None, noted: str | None) -> str | None:
    """The layer's own system, which a GIS may have changed, in the words that it was given in."""
    if in_file and noted and CRS(in_file).equals(noted, ignore_axis_order=True):
        return noted
    return in_file


def _hashable(column: Any) -> Any:
    """JSON makes a list of a name that is a tuple."""
    return tuple(column) if isinstance(column, list) else column
