"""Noticing that someone has changed the rows of a table that geoposs wrote.

GDAL, and so QGIS, notes each edit in the standard's ``gpkg_contents.last_change``. Triggers make
plain SQL do the same. Unlike a checksum, this costs nothing however large the table is.
"""

import sqlite3
from collections.abc import Iterable

import pandas as pd

from geoposs.storage.database import NOW, quoted

_EVENTS = ("insert", "update", "delete")


def watch(database: sqlite3.Connection, tables: Iterable[str]) -> None:
    for table in tables:
        literal = "'" + table.replace("'", "''") + "'"
        for event in _EVENTS:
            database.execute(
                f"CREATE TRIGGER {quoted(_trigger(table, event))} AFTER {event} ON {quoted(table)} "
                f"BEGIN UPDATE gpkg_contents SET last_change = {NOW} "
                f"WHERE table_name = {literal}; END"
            )


def is_edited(
    database: sqlite3.Connection, table: str, written_last: str, *, watched: bool
) -> bool:
    """Whether a table changed after the one that was `written_last`, or has lost its triggers."""
    query = "SELECT table_name, julianday(last_change) FROM gpkg_contents"
    changed = dict(database.execute(query))
    if table not in changed:
        return False
    query = "SELECT name FROM sqlite_master WHERE type = 'trigger'"
    triggers = {name for (name,) in database.execute(query)}
    is_unwatched = watched and not triggers >= {_trigger(table, event) for event in _EVENTS}
    return is_unwatched or (changed[table] or 0) > (changed.get(written_last) or 0)


def holds(frame: pd.DataFrame, rows: pd.DataFrame) -> bool:
    """Whether `frame` has just these `rows`, as when it was read from the edited table."""
    return frame.index.equals(rows.index) and all(
        name in frame and frame[name].equals(cells) for name, cells in rows.items()
    )


def _trigger(table: str, event: str) -> str:
    return f"geoposs_{table}_{event}"
