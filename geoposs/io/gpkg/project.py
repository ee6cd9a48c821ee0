"""A QGIS project inside the file, which opens every map in order and in proportion."""

import hashlib
import io
import sqlite3
import zipfile
from itertools import groupby
from typing import NamedTuple

import geopandas as gpd
import numpy as np
from pyproj import CRS, Transformer

from geoposs.io.gpkg.database import table_names
from geoposs.io.gpkg.fields import free_name
from geoposs.io.gpkg.styles import Look, render

PROJECTS = "qgis_projects"
_COLUMNS = "name TEXT PRIMARY KEY, metadata BLOB, content BLOB"


class Listed(NamedTuple):
    """A layer of the project. Of several in one `group`, QGIS shows one at a time."""

    table: str
    name: str
    group: str
    look: Look
    crs: CRS | None
    is_shown: bool


def add_project(
    database: sqlite3.Connection,
    file: str,
    layers: list[Listed],
    main: gpd.GeoDataFrame,
    credits: str,
) -> str | None:
    """Store a project that looks at `main`, if that is a place. Returns its fingerprint."""
    if main.crs is None or not np.isfinite(extent := main.total_bounds).all():
        return None
    crs = main.crs
    if crs.is_geographic and np.abs(extent[1::2]).max() < 80:  # where UTM ends
        crs = main.estimate_utm_crs()
        extent = np.array(
            Transformer.from_crs(main.crs, crs, always_xy=True).transform_bounds(*extent)
        )
    margin = 0.06 * np.ptp(extent.reshape(2, 2), axis=0).max()
    xml = render(
        "project.qgs",
        file=file,
        layers=layers,
        groups=[(name, list(each)) for name, each in groupby(layers, lambda layer: layer.group)],
        crs=crs,
        extent=(extent + margin * np.array([-1, -1, 1, 1])).tolist(),
        credits=credits.replace("[%", "[ %"),  # or QGIS would run it as an expression
    )
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as zipped:
        zipped.writestr(zipfile.ZipInfo("geoposs.qgs"), xml, zipfile.ZIP_DEFLATED)
    database.execute(f"CREATE TABLE IF NOT EXISTS {PROJECTS} ({_COLUMNS})")
    taken = [str(name) for (name,) in database.execute(f"SELECT name FROM {PROJECTS}")]
    content = archive.getvalue().hex()
    row = [free_name("geoposs", taken), "{}", content]
    database.execute(f"INSERT INTO {PROJECTS} (name, metadata, content) VALUES (?, ?, ?)", row)
    return _fingerprint(content)


def drop_project(database: sqlite3.Connection, fingerprint: str | None) -> None:
    """Remove the project if it is still as it was written. One that was saved is the user's."""
    if PROJECTS in table_names(database):
        stored = database.execute(f"SELECT name, content FROM {PROJECTS}").fetchall()
        ours = [[name] for name, content in stored if _fingerprint(content) == fingerprint]
        database.executemany(f"DELETE FROM {PROJECTS} WHERE name = ?", ours)


def _fingerprint(content: object) -> str:
    return hashlib.sha256(str(content).encode()).hexdigest()
