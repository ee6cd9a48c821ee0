"""Tables and a record of the run in a GeoPackage, among whatever else the file holds."""

import binascii
import json
import shutil
import sqlite3
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
from pyogrio.errors import DataLayerError, DataSourceError

from geoposs.data_schemas.geopackage import RUN
from geoposs.data_schemas.sales import PLACED_SALES
from geoposs.data_schemas.schema import Layer
from geoposs.data_schemas.streets import VALUED_STREETS
from geoposs.errors import InputError, OutputError
from geoposs.io.files import PathLike, check_writable, replacing
from geoposs.storage import database as sql
from geoposs.storage import edits
from geoposs.storage.arrays import read_items, write_items
from geoposs.storage.fields import free_name, to_json
from geoposs.storage.migrations import gpkg_1, gpkg_2, gpkg_3
from geoposs.storage.tables import FID, GEOMETRY, Table, read_table, write_rows, write_table

VERSION = 4
MAIN_LAYER = "streets"
EVERYTHING = ("valuation", "model", "sales")
_FAILURES = (sqlite3.Error, DataSourceError, DataLayerError)

#: Adds views, styles and a project for the tables written, by role, and says which it added.
Decorate = Callable[[sqlite3.Connection, dict[str, Table]], dict[str, Any]]


class Stored(NamedTuple):
    """A frame to store as a layer. An index with no name becomes the field `index_name`."""

    layer: Layer
    frame: pd.DataFrame
    index_name: str


def write_package(
    path: PathLike,
    frames: Sequence[Stored],
    record: dict[str, str | bytes],
    decorate: Decorate,
    credits: str = "",
) -> None:
    """Write the frames, the main one first, and `record`, in place of any written earlier.

    Each item of the record is JSON text, or bytes of any size.
    """
    check_target(path, [*record, *(each.layer.name for each in frames)])
    _refuse_if_extended(Path(path), frames)
    check_unedited(path, frames)
    texts = {name: item for name, item in record.items() if isinstance(item, str)}
    binary = {name: item for name, item in record.items() if isinstance(item, bytes)}
    with replacing(path) as draft:
        try:
            taken = _keep_users_work(Path(path), draft)
            tables = {
                each.layer.name: _write(each, draft, free_name(each.layer.name, taken), credits)
                for each in frames
            }
            with sql.opened(draft) as database:
                layout = {
                    "tables": {role: table.layout() for role, table in tables.items()},
                    **decorate(database, tables),
                    "binary": write_items(database, binary),
                }
                edits.watch(database, [table.name for table in tables.values()])
            items = {"format_version": to_json(VERSION), **texts, "layout": to_json(layout)}
            rows = pd.DataFrame({"item": list(items), "json": list(items.values())})
            write_rows(rows, draft, RUN.name, RUN)
        except _FAILURES as error:
            raise OSError(str(error)) from error
        _refuse_if_open(Path(path))


def write_layer(path: PathLike, stored: Stored, decorate: Decorate, credits: str) -> None:
    """Write a file of one layer, named after the file."""
    check_layer_target(path)
    with replacing(path) as draft:
        try:
            table = _write(stored, draft, Path(path).stem, credits)
            with sql.opened(draft) as database:
                decorate(database, {stored.layer.name: table})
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
    """The record that `write_package` stored, with its text and its bytes, in today's format."""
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
    if record["format_version"] == "1":
        layout = json.loads(record["layout"])
        layout["tables"] = {role: gpkg_1.table_layout(t) for role, t in layout["tables"].items()}
        record["layout"] = to_json(layout)
    if gpkg_2.MARKET in record:
        streets, sales = (read_frame(path, record, each) for each in (VALUED_STREETS, PLACED_SALES))
        record = gpkg_2.migrated(record, streets, sales, path)
    if int(record["format_version"]) <= 3:
        try:
            record = gpkg_3.migrated(record)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged ({error!r}). Value the streets again.") from error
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


def check_target(path: PathLike, holding: Collection[str] = EVERYTHING) -> None:
    """Fail now, before a long job, if a GeoPackage cannot be written to `path` at its end.

    A file that has a valuation, a model or sales is replaced only by one `holding` them too.
    """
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
    if lost := [name for name in _held(record, names) if name not in holding]:
        raise OutputError(
            f"Cannot write {path}: its {' and '.join(lost)} would be lost. Choose another name, "
            "or delete the file first. To keep a valuation, write it with valuation.to_gpkg()."
        )
    _refuse_if_open(target)


def check_unedited(path: PathLike, frames: Sequence[Stored] = ()) -> None:
    """Fail if someone has changed rows of our tables, unless the `frames` hold those changes."""
    if not _has_content(target := Path(path)):
        return
    with sql.opened(target) as database:
        if not (record := _record(database, path)):
            return
        watched = int(record["format_version"]) >= 4
        edited = {
            role: table["name"]
            for role, table in json.loads(record["layout"])["tables"].items()
            if edits.is_edited(database, table["name"], RUN.name, watched=watched)
        }
    for each in frames:
        if each.layer.name in edited:
            rows = read_frame(path, read_record(path), each.layer)
            if rows is not None and edits.holds(each.frame, rows):
                del edited[each.layer.name]
    if edited:
        raise OutputError(
            f"Cannot write {path}: its layer '{min(edited.values())}' has been edited or saved "
            "anew since geoposs wrote it, and the changes would be lost. Choose another name, or "
            "delete the file first."
        )


def _held(record: dict[str, str], present: Collection[str]) -> list[str]:
    """Which of a valuation, a model and sales a file has."""
    if not record:
        return []
    layout = json.loads(record["layout"])
    binary = (layout.get("binary") or {}).get("crc32", {})
    held = {
        "valuation": "valuation" in record or gpkg_2.MARKET in binary,
        "model": "model" in record,
        "sales": layout["tables"].get("sales", {}).get("name") in present,
    }
    return [name for name, is_held in held.items() if is_held]


def _refuse_if_extended(target: Path, frames: Sequence[Stored]) -> None:
    """Fields that a user has added to our tables are work that nothing could make again."""
    if not _has_content(target):
        return
    columns = {each.layer.name: list(map(str, each.frame.columns)) for each in frames}
    with sql.opened(target) as database:
        record = _record(database, target)
        for role, table in json.loads(record["layout"])["tables"].items() if record else ():
            written = (table if "fields" in table else gpkg_1.table_layout(table))["fields"]
            known = {FID, GEOMETRY, *(field["name"] for field in written), *columns.get(role, ())}
            fields = database.execute(f"PRAGMA table_info({sql.quoted(table['name'])})")
            if added := [name for _, name, *_ in fields if name not in known]:
                raise OutputError(
                    f"Cannot write {target}: the fields that were added to its layer "
                    f"'{table['name']}' ({', '.join(added)}) would be lost. Choose another name, "
                    "or move them to a layer of your own."
                )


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
            sql.drop_project(database, layout.get("project"))
            database.commit()
            database.execute("VACUUM")
        shutil.copymode(target, draft)
        return list(sql.table_names(database))


def _write(stored: Stored, draft: Path, name: str, credits: str) -> Table:
    return write_table(stored.frame, draft, name, stored.layer, stored.index_name, credits)
