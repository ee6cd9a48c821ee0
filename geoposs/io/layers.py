"""Streets, buildings and other layers, from any file that holds geometry."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geoposs.errors import InputError, warn
from geoposs.io import _columns
from geoposs.io._coordinates import find_positions, find_shapes, parse_crs
from geoposs.io._sources import about, read_source
from geoposs.io._values import TEXT, to_numbers, where
from geoposs.io.files import PathLike

__all__ = ["read_layer"]

# Leading zeros and very long runs of digits mark codes, which stay text.
_CODE = r"^(?:0\d|\d{16}|\d+[eE]\d)"


def read_layer(
    path: PathLike,
    *,
    name: str,
    layer: str | None = None,
    crs: object = None,
    encoding: str | None = None,
) -> gpd.GeoDataFrame:
    """Read GeoParquet (a file or a folder), a GDAL layer, or a table with WKT or coordinates.

    Parameters
    ----------
    path
        The file. ``city.gpkg:roads`` names one of its layers.
    name
        What the layer is for, such as "streets". Messages use it, and of several layers the
        one with this name is read.
    layer
        The layer or sheet to read.
    crs
        The coordinate system, where the file declares none or a wrong one.
    encoding
        Encoding of a CSV file or a shapefile, if not UTF-8.

    Returns
    -------
    GeoDataFrame
        The file's rows, in its order and its coordinate system. Rows with no geometry are
        set aside, and counted in a warning.
    """
    table = read_source(path, name=name, layer=layer, encoding=encoding)
    with about(f"the {name} in {path}"):
        if not len(table):
            raise InputError("The layer has no rows. Check the filter or area of its export.")
        shapes = _geometry(table, parse_crs(crs))
        drawn = ~shapely.is_missing(shapes.to_numpy())
        if not drawn.any():
            raise InputError("No row has a geometry. Export the layer again, with its geometry.")
    if not drawn.all():
        warn(
            f"Set aside {(~drawn).sum():,} row(s) of the {name} in {path} that have no geometry, "
            f"such as {where(table, table.index[drawn.argmin()])}."
        )
        table, shapes = table[drawn], shapes[drawn]
    attributes = pd.DataFrame(table).drop(columns=[shapes.name, "geometry"], errors="ignore")
    if not isinstance(table, gpd.GeoDataFrame):
        for column in attributes.select_dtypes("category"):
            attributes[column] = _typed(attributes[column])
    return gpd.GeoDataFrame(attributes.reset_index(drop=True), geometry=shapes.array)


def _geometry(table: pd.DataFrame, crs: CRS | None) -> gpd.GeoSeries:
    if (shapes := find_shapes(table, crs=crs)) is not None:
        return shapes
    if (positions := find_positions(table, crs=crs)) is None:
        raise InputError(
            "It has no geometry. A table needs a column of WKT named geometry, or columns named "
            f"longitude and latitude, or x and y. {_columns.listing(table)}"
        )
    points = np.where(positions.known, shapely.points(positions.x, positions.y), None)
    return gpd.GeoSeries(points, crs=positions.crs, name="geometry")


def _typed(cells: pd.Series) -> pd.Series:
    """Numbers if every cell of a text column is one, as a GIS format would have stored them."""
    texts = cells.astype(TEXT)
    filled = texts.notna().to_numpy()
    if not filled.any() or texts.str.contains(_CODE).any():
        return texts
    try:
        numbers = to_numbers(cells, decimal=None if texts.str.contains(",").any() else ".")
    except InputError:  # in doubt, and perhaps never used
        return texts
    if np.isnan(numbers[filled]).any():
        return texts
    whole = filled.all() and texts.str.fullmatch(r"-?[0-9]+").all()
    return pd.Series(numbers.astype("int64") if whole else numbers, index=cells.index)
