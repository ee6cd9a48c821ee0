"""A QGIS project inside the file, which opens every map in order and in proportion."""

import io
import sqlite3
import zipfile
from itertools import groupby
from typing import NamedTuple

import geopandas as gpd
import numpy as np
from pyproj import CRS, Transformer

from geoposs.display.qgis.styles import Look, render
from geoposs.storage import database as sql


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
    return sql.add_project(database, archive.getvalue().hex())
