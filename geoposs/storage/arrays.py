"""Named binary items in a table of their own, and nested descriptions whose arrays lie there."""

import io
import sqlite3
import zlib
from typing import Any

import numpy as np

from geoposs.errors import InputError
from geoposs.io.files import PathLike
from geoposs.storage.database import quoted, table_names
from geoposs.storage.fields import free_name

# SQLite refuses a value above 1 GB, and copies each one whole.
_PART_BYTES = 2**24


def write_items(database: sqlite3.Connection, items: dict[str, bytes]) -> dict[str, Any] | None:
    """Store the items, if there are any, and return what `read_items` needs to find them."""
    if not items:
        return None
    table = free_name("geoposs_binary", table_names(database))
    database.execute(f"CREATE TABLE {table} (part INTEGER PRIMARY KEY, item TEXT, bytes BLOB)")
    database.execute(
        "INSERT INTO gpkg_contents (table_name, identifier, data_type, srs_id) "
        "VALUES (?1, ?1, 'attributes', 0)",
        [table],
    )
    parts = (
        (name, memoryview(content)[start : start + _PART_BYTES])
        for name, content in items.items()
        for start in range(0, len(content), _PART_BYTES)
    )
    database.executemany(f"INSERT INTO {table} (item, bytes) VALUES (?, ?)", parts)
    return {"table": table, "crc32": {name: zlib.crc32(content) for name, content in items.items()}}


def read_items(
    database: sqlite3.Connection, layout: dict[str, Any], path: PathLike
) -> dict[str, bytes]:
    query = f"SELECT bytes FROM {quoted(layout['table'])} WHERE item = ? ORDER BY part"
    is_there, items = layout["table"] in table_names(database), {}
    for name, checksum in layout["crc32"].items():
        parts = database.execute(query, [name]) if is_there else []
        items[name] = b"".join(part for (part,) in parts)
        if zlib.crc32(items[name]) != checksum:
            raise InputError(
                f"{path} is damaged: its table {layout['table']} has lost all or part of "
                f"'{name}'. Write it again; geopandas.read_file() still reads its layers."
            )
    return items


def without_arrays(described: Any, name: str, items: dict[str, bytes]) -> Any:
    """Move each array into `items`, in NumPy's format, under the path that leads to it."""
    if isinstance(described, np.ndarray):
        np.save(buffer := io.BytesIO(), described, allow_pickle=False)
        items[name] = buffer.getvalue()
        return {"$array": name}
    if isinstance(described, dict):
        return {k: without_arrays(part, f"{name}/{k}", items) for k, part in described.items()}
    if isinstance(described, list):
        return [without_arrays(part, f"{name}/{k}", items) for k, part in enumerate(described)]
    return described


def with_arrays(described: Any, items: dict[str, bytes]) -> Any:
    if isinstance(described, dict):
        if described.keys() == {"$array"}:
            return np.load(io.BytesIO(items[described["$array"]]), allow_pickle=False)
        return {key: with_arrays(part, items) for key, part in described.items()}
    if isinstance(described, list):
        return [with_arrays(part, items) for part in described]
    return described
