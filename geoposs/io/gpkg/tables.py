"""One frame to and from one table of a GeoPackage, through Arrow."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyogrio
import shapely

from geoposs.data_schemas.schema import Layer
from geoposs.errors import LimitError
from geoposs.io.gpkg.fields import Field, decode, encode, free_name, plan_field

FID, GEOMETRY = "fid", "geom"
# SQLite allows 2,000 columns, of which the two above are taken.
MOST_FIELDS = 1_998
_BATCH_ROWS = 32_768
# QGIS 3.22 warns about files of version 1.4, GDAL's default.
_FILE_OPTIONS = {"VERSION": "1.3"}


@dataclass(frozen=True)
class Table:
    """Where each part of a frame is stored. `geometry` has its column's name, place and CRS."""

    name: str
    index: list[Field]
    columns: list[Field]
    geometry: dict[str, Any] | None
    is_range: bool
    attrs: dict[str, Any]

    @property
    def fields(self) -> list[Field]:
        return [*self.index, *self.columns]

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        stored = dict(stored)
        for part in ("index", "columns"):
            fields = [Field(**field) for field in stored[part]]
            stored[part] = [replace(field, column=_hashable(field.column)) for field in fields]
        return cls(**stored)


def write_table(frame: pd.DataFrame, path: Path, name: str, layer: Layer, index_name: str) -> Table:
    """Add `frame` to the file as `name`. An index with no name becomes the field `index_name`."""
    geometry_name = getattr(frame, "active_geometry_name", None)
    columns = [values for column, values in frame.items() if column != geometry_name]
    levels = [
        pd.Series(frame.index.get_level_values(level)) for level in range(frame.index.nlevels)
    ]
    sources = [*levels, *columns]
    if len(sources) > MOST_FIELDS:
        raise LimitError(
            f"The {name} table would have {len(sources):,} fields, and a GeoPackage holds "
            f"{MOST_FIELDS:,}. Drop some columns, or write Parquet with to_parquet()."
        )
    wanted = [index_name if values.name is None else str(values.name) for values in sources]
    fields = list(map(plan_field, _field_names(wanted, len(levels), layer), sources))

    geometry, shapes, spatial = None, None, {}
    if geometry_name is not None:
        crs, shapes = frame.crs and frame.crs.to_wkt(), frame.geometry.to_numpy()
        position = list(frame.columns).index(geometry_name)
        geometry = {"column": geometry_name, "position": position, "crs": crs}
        spatial = {"geometry_name": GEOMETRY, "geometry_type": geometry_type(frame), "crs": crs}

    schema = pa.schema(
        [(field.name, field.arrow_type) for field in fields]
        + ([(GEOMETRY, pa.binary())] if geometry else [])
    )

    def batches() -> Iterator[pa.RecordBatch]:
        for start in range(0, len(frame), _BATCH_ROWS):
            rows = slice(start, start + _BATCH_ROWS)
            arrays = list(map(encode, (values.iloc[rows] for values in sources), fields))
            if shapes is not None:
                arrays.append(pa.array(shapely.to_wkb(shapes[rows]), pa.binary()))
            yield from pa.table(arrays, schema=schema).to_batches()

    write_arrow(pa.RecordBatchReader.from_batches(schema, batches()), path, name, layer, **spatial)
    is_range = isinstance(frame.index, pd.RangeIndex)
    return Table(
        name, fields[: len(levels)], fields[len(levels) :], geometry, is_range, frame.attrs
    )


def write_arrow(rows: Any, path: Path, name: str, layer: Layer, **spatial: Any) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        pyogrio.write_arrow(
            rows,
            path,
            layer=name,
            driver="GPKG",
            dataset_options=_FILE_OPTIONS,
            layer_options={"DESCRIPTION": layer.meaning.replace("`", "")},
            **spatial,
        )


def read_table(path: Path, table: Table) -> pd.DataFrame:
    """Restore a frame. Fields added to the table since come last; deleted ones are absent."""
    _, stored = pyogrio.read_arrow(path, layer=table.name)
    present = set(stored.column_names)
    kept = [field for field in table.columns if field.name in present]
    known = {GEOMETRY, *(field.name for field in table.fields)}
    added = [name for name in stored.column_names if name not in known]

    names = [field.column for field in kept] + added
    columns = [decode(stored[field.name], field) for field in kept]
    columns += [stored[name].to_pandas() for name in added]
    if geometry := table.geometry:
        shapes = gpd.GeoSeries.from_wkb(stored[GEOMETRY].to_numpy(), crs=geometry["crs"])
        names.insert(geometry["position"], geometry["column"])
        columns.insert(geometry["position"], shapes)
    frame = pd.DataFrame(dict(enumerate(columns))).set_axis(names, axis=1)
    if geometry:
        frame = gpd.GeoDataFrame(frame, geometry=geometry["column"])
    if all(field.name in present for field in table.index):
        frame.index = _index(stored, table)
    frame.attrs = table.attrs
    return frame


def geometry_type(frame: gpd.GeoDataFrame) -> str:
    kinds = frame.geom_type.dropna().unique()
    if len(kinds) != 1:
        return "Unknown"
    return f"{kinds[0]} Z" if frame.has_z.any() else kinds[0]


def _field_names(wanted: list[str], levels: int, layer: Layer) -> list[str]:
    """Settle clashes. The columns that geoposs declares choose first, and the index last."""
    order = sorted(range(len(wanted)), key=lambda at: (at < levels, not layer.column(wanted[at])))
    names: dict[int, str] = {}
    for position in order:
        printable = "".join(filter(str.isprintable, wanted[position])).strip() or "field"
        names[position] = free_name(printable, [FID, GEOMETRY, *names.values()])
    return [names[position] for position in range(len(wanted))]


def _index(stored: pa.Table, table: Table) -> pd.Index:
    levels = [
        pd.Index(decode(stored[field.name], field), tupleize_cols=False).rename(field.column)
        for field in table.index
    ]
    if len(levels) > 1:
        return pd.MultiIndex.from_arrays(levels)
    plain = pd.RangeIndex(len(stored), name=levels[0].name)
    return plain if table.is_range and plain.equals(levels[0]) else levels[0]


def _hashable(name: Any) -> Any:
    """JSON makes a list of a tuple."""
    return tuple(name) if isinstance(name, list) else name
