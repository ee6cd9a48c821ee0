"""A GeoPackage of styled tables and a record of the run, among whatever else the file holds."""

import binascii
import json
import shutil
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field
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
from geoposs.io.gpkg.fields import Field, free_name, to_json
from geoposs.io.gpkg.styles import Style, to_qml
from geoposs.io.gpkg.tables import Table, read_table, write_rows, write_table

VERSION = 2
MAIN_LAYER = "streets"
_FAILURES = (sqlite3.Error, DataSourceError, DataLayerError)


@dataclass(frozen=True)
class Content:
    """A frame to store. Its first style is its own, and each further one gets a view.

    `aliases` go by column name. The views show the index and `view_columns`.
    """

    layer: Layer
    frame: pd.DataFrame
    index_name: str
    aliases: dict[Any, str] = field(default_factory=dict)
    styles: Sequence[Style] = ()
    view_columns: Sequence[str] = ()


def write_package(path: PathLike, contents: list[Content], record: dict[str, Any]) -> None:
    """Write the frames and `record` in place of any written earlier.

    Each item of the record is JSON text, or bytes of any size.
    """
    check_target(path)
    texts = {name: item for name, item in record.items() if isinstance(item, str)}
    binary = {name: item for name, item in record.items() if name not in texts}
    with replacing(path) as draft:
        try:
            taken = _keep_users_work(Path(path), draft)
            tables = {
                content.layer.name: write_table(
                    content.frame,
                    draft,
                    free_name(content.layer.name, taken),
                    content.layer,
                    content.index_name,
                )
                for content in contents
            }
            with sql.opened(draft) as database:
                layout = _decorate(database, contents, tables)
                layout["binary"] = write_items(database, binary)
            items = {"format_version": to_json(VERSION), **texts, "layout": to_json(layout)}
            rows = pd.DataFrame({"item": list(items), "json": list(items.values())})
            write_rows(rows, draft, RUN.name, RUN)
        except _FAILURES as error:
            raise OSError(str(error)) from error
        _refuse_if_open(Path(path))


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
        raise OutputError(
            f"Cannot write {path}: the file there cannot be opened as a GeoPackage ({error}). "
            "Close programs that use it, or choose another name."
        ) from error
    if MAIN_LAYER in names and not record:
        raise OutputError(
            f"Cannot write {path}: it has a layer '{MAIN_LAYER}' that geoposs did not write, "
            "which would be lost. Choose another file, or rename that layer."
        )
    _refuse_if_open(target)


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _refuse_if_open(path: Path) -> None:
    """A write-ahead log outlives our connection only if another has one, and would spoil ours."""
    if Path(f"{path.resolve()}-wal").exists():
        raise OutputError(
            f"Cannot write {path}: another program has it open, and it is unchanged. "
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
            database.commit()
            database.execute("VACUUM")
        shutil.copymode(target, draft)
        return list(sql.table_names(database))


def _decorate(
    database: sqlite3.Connection, contents: list[Content], tables: dict[str, Table]
) -> dict[str, Any]:
    """Add the views and the styles, and return the layout: everything that is geoposs's own."""
    views, styles = [], []
    for content in contents:
        table = tables[content.layer.name]
        own = content.styles[0] if content.styles else None
        styles.append(_add_style(database, table.name, table.fields, content, own))
        index, columns = table.fields[: table.levels], table.fields[table.levels :]
        shown = index + [f for f in columns if f.column in content.view_columns]
        for style in content.styles[1:]:
            view = free_name(f"{table.name}_{style.name}", sql.table_names(database))
            sql.add_view(database, view, table.name, [f.name for f in shown], style.title)
            views.append(view)
            styles.append(_add_style(database, view, shown, content, style))
    stored = {role: table.layout() for role, table in tables.items()}
    return {"tables": stored, "views": views, "styles": styles}


def _add_style(
    database: sqlite3.Connection,
    table: str,
    fields: list[Field],
    content: Content,
    style: Style | None,
) -> str:
    aliases = {f.name: content.aliases[f.column] for f in fields if f.column in content.aliases}
    qml = to_qml(style, aliases, points=content.layer.geometry == "points")
    name = style.name if style else "aliases"
    return sql.add_style(database, table, name, qml, spatial=style is not None)
