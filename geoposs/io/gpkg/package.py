"""A GeoPackage of styled tables and a record of the run, among whatever else the file holds."""

import binascii
import json
import shutil
import sqlite3
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyogrio.errors import DataLayerError, DataSourceError

from geoposs.data_schemas.geopackage import RUN
from geoposs.data_schemas.schema import Layer
from geoposs.errors import InputError, OutputError
from geoposs.io.files import PathLike, check_writable, replacing
from geoposs.io.gpkg import database as sql
from geoposs.io.gpkg.binary import read_items, write_items
from geoposs.io.gpkg.decoration import Content, decorate
from geoposs.io.gpkg.fields import free_name, to_json
from geoposs.io.gpkg.project import add_project, drop_project
from geoposs.io.gpkg.tables import Table, read_table, write_rows, write_table
from geoposs.memory import release_freed_memory

VERSION = 2
MAIN_LAYER = "streets"
_TOP_DOWN = ("points", "lines", "polygons", "none")
_FAILURES = (sqlite3.Error, DataSourceError, DataLayerError)


def write_package(
    path: PathLike, contents: list[Content], record: dict[str, Any], credits: str = ""
) -> None:
    """Write the frames, the main one first, and `record`, in place of any written earlier.

    Each item of the record is JSON text, or bytes of any size.
    """
    check_target(path)
    texts = {name: item for name, item in record.items() if isinstance(item, str)}
    binary = {name: item for name, item in record.items() if name not in texts}
    with replacing(path) as draft:
        try:
            taken = _keep_users_work(Path(path), draft)
            tables = {
                each.layer.name: _write(each, draft, free_name(each.layer.name, taken), credits)
                for each in contents
            }
            with sql.opened(draft) as database:
                layout = _decorate(database, contents, tables, draft.name, credits)
                layout["binary"] = write_items(database, binary)
            items = {"format_version": to_json(VERSION), **texts, "layout": to_json(layout)}
            rows = pd.DataFrame({"item": list(items), "json": list(items.values())})
            write_rows(rows, draft, RUN.name, RUN)
        except _FAILURES as error:
            raise OSError(str(error)) from error
        _refuse_if_open(Path(path))


def write_layer(path: PathLike, content: Content, credits: str) -> None:
    """Write a file of one styled layer, named after the file."""
    check_layer_target(path)
    with replacing(path) as draft:
        try:
            table = _write(content, draft, Path(path).stem, credits)
            with sql.opened(draft) as database:
                decorate(database, content, table, credits)
        except _FAILURES as error:
            raise OSError(str(error)) from error


def check_layer_target(path: PathLike) -> None:
    """Fail now if `write_layer` would lose anything but an earlier layer of that name."""
    if not _has_content(target := Path(path)):
        return
    try:
        with sql.opened(target) as database:
            names = {name for (name,) in database.execute("SELECT table_name FROM gpkg_contents")}
    except sqlite3.Error as error:
        raise _no_package(path, error) from error
    if names - {target.stem, sql.STYLES}:
        raise OutputError(
            f"Cannot write {path}: its other layers would be lost. Choose another name."
        )
    _refuse_if_open(target)


def read_record(path: PathLike) -> dict[str, Any]:
    """The record that `write_package` stored, with its text and its bytes."""
    if not Path(path).is_file():
        raise InputError(f"Cannot read {path}: there is no such file. Check the path.")
    try:
        with sql.opened(Path(path)) as database:
            record: dict[str, Any] = _record(database, path)
            if record and (binary := json.loads(record["layout"]).get("binary")):
                record |= read_items(database, binary, path)
    except sqlite3.Error as error:
        raise InputError(
            f"Cannot read {path} as a GeoPackage: {error}. Give a file that geoposs wrote."
        ) from error
    if not record:
        raise InputError(
            f"{path} was not written by geoposs: it has no table {RUN.name}. "
            "Read its layers with geopandas.read_file()."
        )
    return record


def read_frame(path: PathLike, record: dict[str, Any], layer: Layer) -> pd.DataFrame | None:
    """The frame that was stored for `layer`, if one was, and its table has not been deleted."""
    stored = json.loads(record["layout"])["tables"].get(layer.name)
    try:
        with sql.opened(Path(path)) as database:
            if stored is None or stored["name"] not in sql.table_names(database):
                return None
        return read_table(Path(path), Table.restore(stored))
    except (*_FAILURES, pa.ArrowException, binascii.Error) as error:
        raise InputError(f"{path} is damaged ({error}). Write it again.") from error


def check_target(path: PathLike) -> None:
    """Fail now, before a long job, if a GeoPackage cannot be written to `path` at its end."""
    check_writable(path)
    target = Path(path)
    if target.suffix.lower() != ".gpkg":
        raise OutputError(f"Cannot write {path}: a GeoPackage's name must end in .gpkg.")
    if not _has_content(target):
        return
    try:
        with sql.opened(target) as database:
            names, record = sql.table_names(database), _record(database, path)
        if "gpkg_contents" not in names:
            raise sqlite3.DatabaseError("it has no gpkg_contents")
    except sqlite3.Error as error:
        raise _no_package(path, error) from error
    if MAIN_LAYER in names and not record:
        raise OutputError(
            f"Cannot write {path}: it has a layer '{MAIN_LAYER}' that geoposs did not write, "
            "which would be lost. Choose another file, or rename that layer."
        )
    _refuse_if_open(target)


def _no_package(path: PathLike, error: Exception) -> OutputError:
    return OutputError(
        f"Cannot write {path}: the file there cannot be opened as a GeoPackage ({error}). "
        "Close programs that use it, or choose another name."
    )


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _refuse_if_open(path: Path) -> None:
    """Another program's write-ahead log would spoil the new file. QGIS makes one only to edit."""
    if Path(f"{path.resolve()}-wal").exists():
        raise OutputError(
            f"Cannot write {path}: another program is editing it, or has been, so it is unchanged. "
            "Remove its layers from QGIS or close that program, or choose another name."
        )


def _record(database: sqlite3.Connection, path: PathLike) -> dict[str, str]:
    if RUN.name not in sql.table_names(database):
        return {}
    record = dict(database.execute(f"SELECT item, json FROM {RUN.name}"))
    try:
        version = int(record["format_version"])
        if version <= VERSION:
            json.loads(record["layout"])
            return record
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"The table {RUN.name} of {path} is damaged. Write the result again, to a new file."
        ) from error
    raise InputError(
        f"{path} has format version {version}, and this geoposs knows up to {VERSION}. "
        "Upgrade geoposs."
    )


def _keep_users_work(target: Path, draft: Path) -> list[str]:
    """Start the draft as the old file less what geoposs put there. Returns the names in use."""
    if not _has_content(target):
        return []
    with sql.opened(target) as old, sql.opened(draft) as database:
        old.backup(database)
        database.execute("PRAGMA journal_mode = DELETE")
        if record := _record(database, target):
            layout = json.loads(record["layout"])
            tables = [table["name"] for table in layout["tables"].values()]
            tables += [layout["binary"]["table"]] if layout.get("binary") else []
            sql.drop_tables(database, [*layout["views"], *tables, RUN.name])
            sql.drop_styles(database, layout["styles"])
            drop_project(database, layout.get("project"))
            database.commit()
            database.execute("VACUUM")
        shutil.copymode(target, draft)
        return list(sql.table_names(database))


def _write(content: Content, draft: Path, name: str, credits: str) -> Table:
    release_freed_memory()
    return write_table(content.frame, draft, name, content.layer, content.index_name, credits)


def _decorate(
    database: sqlite3.Connection,
    contents: list[Content],
    tables: dict[str, Table],
    file: str,
    credits: str,
) -> dict[str, Any]:
    """Add all that QGIS needs, and return the layout: everything that is geoposs's own."""
    layers, views, styles, project = [], [], [], None
    for content in sorted(contents, key=lambda each: _TOP_DOWN.index(each.layer.geometry)):
        listed, fingerprints = decorate(database, content, tables[content.layer.name], credits)
        layers += listed
        views += [view.table for view in listed[1:]]
        styles += fingerprints
    if contents and contents[0].layer.geometry != "none":
        project = add_project(database, file, layers, contents[0].frame, credits)
    stored = {role: table.layout() for role, table in tables.items()}
    return {"tables": stored, "views": views, "styles": styles, "project": project}
