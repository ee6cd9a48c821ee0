"""Opening a file of any format as a table, with its geometry if it has one."""

import glob
import gzip
import json
import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from shapely.errors import ShapelyError

from geoposs.errors import InputError
from geoposs.io.files import PathLike, split_source
from geoposs.io.tables.header import Headerless
from geoposs.io.tables.reading import (
    EXCEL_SUFFIXES,
    PARQUET_SUFFIXES,
    TEXT_SUFFIXES,
    format_suffix,
    parquet_schema,
    read_table,
    reading,
)

GDAL_FAILURES = (DataSourceError, DataLayerError, ShapelyError, UnicodeError)
# OSMnx saves a network as the layers "nodes" and "edges".
_OTHER_LAYER_NAMES = {"streets": "edges"}


def read_source(
    path: PathLike,
    *,
    name: str,
    layer: str | None = None,
    encoding: str | None = None,
    headerless: Headerless | None = None,
) -> pd.DataFrame:
    """Read a table or a GIS layer, indexed by the file's own line or row numbers."""
    file, part = split_source(path)
    part = layer or part
    suffix = format_suffix(file)
    if suffix in PARQUET_SUFFIXES or _is_parquet_folder(file):
        if b"geo" not in (parquet_schema(file).metadata or {}):
            return read_table(file)
        with reading(file, "GeoParquet", pa.ArrowException, ValueError, ShapelyError):
            table = gpd.read_parquet(file)
        table = table.reset_index(drop=not _has_own_labels(table))
    elif suffix in (*TEXT_SUFFIXES, *EXCEL_SUFFIXES) or _is_bare_text(file):
        source = f"{file}:{part}" if part else file
        return read_table(source, encoding=encoding, categorical=True, headerless=headerless)
    else:
        table = _read_gdal(file, name, part, encoding)
    table.index = pd.RangeIndex(1, len(table) + 1, name="row")
    return table


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Say which file an error is about."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"Cannot use {subject}. {error}") from error


def _is_parquet_folder(file: Path) -> bool:
    return file.is_dir() and any(
        part.suffix.lower() in PARQUET_SUFFIXES for part in file.rglob("*")
    )


def _is_bare_text(file: Path) -> bool:
    return file.is_file() and not Path(file.name.lower().removesuffix(".gz")).suffix


def _has_own_labels(table: pd.DataFrame) -> bool:
    """Whether the index holds data of its own, such as the u, v and key of OSMnx edges."""
    return all(name and name not in table.columns for name in table.index.names)


def _read_gdal(file: Path, name: str, layer: str | None, encoding: str | None) -> pd.DataFrame:
    source = f"/vsigzip/{file}" if file.suffix.lower() == ".gz" else file
    with reading(file, "a GIS layer", *GDAL_FAILURES):
        if is_shapefile := file.suffix.lower() == ".shp":
            _check_whole(file)
        layers = dict(pyogrio.list_layers(source).tolist())
        chosen = _choose_layer(layers, file, name, layer)
        # GDAL recodes a shapefile that declares its encoding, and takes any other for Latin-1.
        if is_shapefile and not encoding and pyogrio.read_info(source)["encoding"] != "UTF-8":
            encoding = "utf-8"
        table = _read_layer(source, chosen, encoding)
        if "json" in "".join(file.suffixes[-2:]).lower():
            _check_all_read(file, len(table))
        return table


def _read_layer(source: Path | str, layer: str, encoding: str | None) -> pd.DataFrame:
    """A shape that cannot be built costs its row, which is then counted as having none."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Non closed ring|Unsupported geometry type")
        try:
            return pyogrio.read_dataframe(source, layer=layer, encoding=encoding, on_invalid="fix")
        except UnicodeError as error:
            raise InputError(
                f"The text in {source} is not {encoding or 'UTF-8'}. For a shapefile, write its "
                f"encoding, such as CP1252, into a file {Path(source).stem}.cpg beside it."
            ) from error


def _check_all_read(file: Path, rows: int) -> None:
    """GDAL passes over an entry that it does not take for a feature, or stops there."""
    with (gzip.open if file.suffix.lower() == ".gz" else open)(file, "rb") as stream:
        text = stream.read().decode("utf-8-sig", errors="replace")

    def outline(entry: str) -> Any:
        """Each object's features, or else its type, so that little is kept in memory."""
        try:
            return json.loads(
                entry, object_hook=lambda each: each.get("features", each.get("type"))
            )
        except ValueError:
            return None

    entries = outline(text)
    if entries is None:  # a feature to each line or record
        records = re.split("\x1e" if text.startswith("\x1e") else "\n", text)
        entries = [outline(record) for record in records if record.strip()]
        entries = entries if entries[:1] == ["Feature"] else []
    if isinstance(entries, list) and len(entries) > rows:
        first = next((n for n, kind in enumerate(entries) if kind != "Feature"), rows) + 1
        raise InputError(
            f"{file} lists {len(entries):,} features, but only {rows:,} can be read. Number "
            f'{first:,} is not a whole object with "type": "Feature". Correct or delete it.'
        )


def _check_whole(shapefile: Path) -> None:
    """GDAL reads what a shapefile has lost as empty rows, so compare it with its own header."""
    for part in shapefile.parent.glob(f"{glob.escape(shapefile.stem)}.*"):
        if part.stem != shapefile.stem or part.suffix.lower() not in (".shp", ".shx", ".dbf"):
            continue
        with part.open("rb") as stream:
            header = stream.read(28).ljust(28, b"\x7f")
        rows, start, width = struct.unpack_from("<IHH", header, 4)
        words = struct.unpack_from(">I", header, 24)[0]
        if part.stat().st_size < (
            start + rows * width if part.suffix.lower() == ".dbf" else 2 * words
        ):
            raise InputError(f"{part} is cut short. Copy or download the shapefile again.")


def _choose_layer(layers: dict[str, str | None], file: Path, name: str, layer: str | None) -> str:
    """Pick from `layers`, which gives the geometry type of each."""
    spatial = [each for each, geometry in layers.items() if geometry] or list(layers)
    if not spatial:
        raise InputError(f"{file} holds no layer. Export it again.")
    if layer in layers:
        return str(layer)
    by_name = {each.casefold(): each for each in layers}
    for wanted in [layer] if layer else [name, _OTHER_LAYER_NAMES.get(name, name)]:
        if wanted.casefold() in by_name:
            return by_name[wanted.casefold()]
    if layer:
        raise InputError(f"{file} has no layer '{layer}'. Its layers are: {', '.join(spatial)}.")
    if len(spatial) > 1:
        raise InputError(
            f"{file} has several layers ({', '.join(spatial)}), and none is called '{name}'. "
            f"Name the one to read, as in {file}:{spatial[0]}"
        )
    return spatial[0]
