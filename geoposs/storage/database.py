"""What GDAL does not offer through pyogrio, done in SQLite: views, styles and deletion."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from geoposs.storage.fields import free_name
from geoposs.storage.tables import FID, GEOMETRY

STYLES, _PROJECTS = "layer_styles", "qgis_projects"
# The registers that may name a table, gpkg_contents last because the others refer to it.
_REGISTERS = (
    "gpkg_data_columns",
    "gpkg_extensions",
    "gpkg_geometry_columns",
    "gpkg_metadata_reference",
    "gpkg_ogr_contents",
    "gpkg_contents",
)
# The columns that QGIS itself gives this table, so that it can save more styles there.
_CREATE_STYLES = f"""
    CREATE TABLE IF NOT EXISTS {STYLES} (
        id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
        f_table_catalog TEXT(256), f_table_schema TEXT(256), f_table_name TEXT(256),
        f_geometry_column TEXT(256), styleName TEXT(30), styleQML TEXT, styleSLD TEXT,
        useAsDefault BOOLEAN, description TEXT, owner TEXT(30), ui TEXT(30), update_time DATETIME
    )"""
NOW = "strftime('%Y-%m-%dT%H:%M:%fZ', 'now')"


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path)) as database, database:
        yield database


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def table_names(database: sqlite3.Connection) -> dict[str, str]:
    """Whether each name, in lower case, is a "table" or a "view"."""
    query = "SELECT lower(name), type FROM sqlite_master WHERE type IN ('table', 'view')"
    return dict(database.execute(query))


def drop_tables(database: sqlite3.Connection, names: Iterable[str]) -> None:
    present = table_names(database)
    for name in names:
        for table in (name, f"rtree_{name}_{GEOMETRY}"):
            if table in present:
                database.execute(f"DROP {present[table]} {quoted(table)}")
        if "gpkg_metadata_reference" in present:
            database.execute(
                """DELETE FROM gpkg_metadata WHERE id IN (
                    SELECT md_file_id FROM gpkg_metadata_reference WHERE table_name = ?1 EXCEPT
                    SELECT md_file_id FROM gpkg_metadata_reference WHERE table_name IS NOT ?1)""",
                [name],
            )
        for register in _REGISTERS:
            if register in present:
                database.execute(f"DELETE FROM {register} WHERE table_name = ?", [name])


def add_view(
    database: sqlite3.Connection, name: str, table: str, fields: list[str], description: str
) -> None:
    """Show `table` as a second layer, which can have its own default style and stores no row."""
    # By the name OGC_FID, GDAL knows the view's key and uses the table's spatial index.
    selected = ", ".join([f"{FID} AS OGC_FID", GEOMETRY, *map(quoted, fields)])
    database.execute(f"CREATE VIEW {quoted(name)} AS SELECT {selected} FROM {quoted(table)}")
    database.execute(
        """INSERT INTO gpkg_contents
            (table_name, identifier, description, data_type, min_x, min_y, max_x, max_y, srs_id)
        SELECT ?1, ?1, ?2, data_type, min_x, min_y, max_x, max_y, srs_id
        FROM gpkg_contents WHERE table_name = ?3""",
        [name, description, table],
    )
    database.execute(
        """INSERT INTO gpkg_geometry_columns
        SELECT ?, column_name, geometry_type_name, srs_id, z, m
        FROM gpkg_geometry_columns WHERE table_name = ?""",
        [name, table],
    )


def add_metadata(database: sqlite3.Connection, table: str, standard: str, xml: str) -> None:
    """Describe a table. GDAL made the tables of metadata when it wrote its own."""
    added = database.execute(
        "INSERT INTO gpkg_metadata (md_scope, md_standard_uri, mime_type, metadata) "
        "VALUES ('dataset', ?, 'text/xml', ?)",
        [standard, xml],
    )
    database.execute(
        "INSERT INTO gpkg_metadata_reference (reference_scope, table_name, timestamp, md_file_id) "
        f"VALUES ('table', ?, {NOW}, ?)",
        [table, added.lastrowid],
    )


def add_style(
    database: sqlite3.Connection, table: str, name: str, qml: str, *, spatial: bool
) -> str:
    """Store a style, as the default unless the table has one. Returns its fingerprint."""
    database.execute(_CREATE_STYLES)
    database.execute(
        "INSERT OR IGNORE INTO gpkg_contents (table_name, identifier, data_type, srs_id) "
        "VALUES (?1, ?1, 'attributes', 0)",
        [STYLES],
    )
    columns = {column.lower() for _, column, *_ in database.execute(f"PRAGMA table_info({STYLES})")}
    for column in ("f_table_catalog", "styleName", "description"):
        if column.lower() not in columns:  # the table was made by a program that left it out
            database.execute(f"ALTER TABLE {STYLES} ADD COLUMN {column} TEXT")
    query = f"SELECT styleName, useAsDefault FROM {STYLES} WHERE f_table_name = ?"
    others = database.execute(query, [table]).fetchall()
    row = {
        "f_table_catalog": "",
        "f_table_schema": "",
        "f_table_name": table,
        "f_geometry_column": GEOMETRY if spatial else "",
        "styleName": free_name(name, [str(other) for other, _ in others]),
        "styleQML": qml,
        "useAsDefault": not any(is_default for _, is_default in others),
        "description": name,
    }
    database.execute(
        f"INSERT INTO {STYLES} ({', '.join(row)}, update_time) VALUES ({'?, ' * len(row)}{NOW})",
        list(row.values()),
    )
    return _fingerprint(f"{table}\n{qml}")


def drop_styles(database: sqlite3.Connection, fingerprints: list[str]) -> None:
    """Remove styles that are still as they were written. One that was edited is the user's."""
    if STYLES not in table_names(database):
        return
    styles = database.execute(f"SELECT rowid, f_table_name, styleQML FROM {STYLES}").fetchall()
    ours = [[row] for row, table, qml in styles if _fingerprint(f"{table}\n{qml}") in fingerprints]
    database.executemany(f"DELETE FROM {STYLES} WHERE rowid = ?", ours)


def add_project(database: sqlite3.Connection, content: str) -> str:
    """Store a QGIS project, given as its zip file in hexadecimal. Returns its fingerprint."""
    columns = "name TEXT PRIMARY KEY, metadata BLOB, content BLOB"
    database.execute(f"CREATE TABLE IF NOT EXISTS {_PROJECTS} ({columns})")
    taken = [str(name) for (name,) in database.execute(f"SELECT name FROM {_PROJECTS}")]
    row = [free_name("geoposs", taken), "{}", content]
    database.execute(f"INSERT INTO {_PROJECTS} (name, metadata, content) VALUES (?, ?, ?)", row)
    return _fingerprint(content)


def drop_project(database: sqlite3.Connection, fingerprint: str | None) -> None:
    """Remove the project if it is still as it was written. One that was saved is the user's."""
    if _PROJECTS in table_names(database):
        stored = database.execute(f"SELECT name, content FROM {_PROJECTS}").fetchall()
        ours = [[name] for name, content in stored if _fingerprint(str(content)) == fingerprint]
        database.executemany(f"DELETE FROM {_PROJECTS} WHERE name = ?", ours)


def _fingerprint(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()
