"""Streets, buildings and other layers, from any file that holds geometry."""

import geopandas as gpd
import pandas as pd
from pyproj import CRS

from geoposs.errors import InputError, warn
from geoposs.io.files import PathLike
from geoposs.io.layers.coordinates import find_positions, find_shapes, parse_crs
from geoposs.io.layers.sources import about, read_source
from geoposs.io.tables.cells import TEXT, row_name
from geoposs.io.tables.columns import listing
from geoposs.io.tables.numbers import typed


def read_layer(
    path: PathLike,
    *,
    name: str,
    layer: str | None = None,
    crs: object = None,
    encoding: str | None = None,
) -> gpd.GeoDataFrame:
    r"""Read GeoParquet (a file or a folder), a GDAL layer, or a table with WKT or coordinates.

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

    Examples
    --------
    >>> import pathlib, tempfile, geoposs
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "places.csv")
    ...     _ = file.write_text("kind;lon;lat\nschool;2,35;48,85")
    ...     geoposs.read_layer(file, name="places")
         kind   lon    lat            geometry
    0  school  2.35  48.85  POINT (2.35 48.85)
    """
    table = read_source(path, name=name, layer=layer, encoding=encoding)
    with about(f"the {name} in {path}"):
        if not len(table):
            raise InputError("The layer has no rows. Check the filter or area of its export.")
        shapes = _geometry(table, parse_crs(crs))
        drawn = ~(shapes.isna() | shapes.is_empty).to_numpy()
        if not drawn.any():
            raise InputError("No row has a geometry. Export the layer again, with its geometry.")
    if not drawn.all():
        warn(
            f"Set aside {(~drawn).sum():,} row(s) of the {name} in {path} that have no geometry "
            f"or a broken one, such as {row_name(table, table.index[drawn.argmin()])}."
        )
        table, shapes = table[drawn], shapes[drawn]
    attributes = pd.DataFrame(table).drop(columns=[shapes.name, "geometry"], errors="ignore")
    if not isinstance(table, gpd.GeoDataFrame):
        for column in attributes.select_dtypes("category"):
            attributes[column] = typed(attributes[column])
            if attributes[column].dtype == "category":
                attributes[column] = attributes[column].astype(TEXT)
    return gpd.GeoDataFrame(attributes.reset_index(drop=True), geometry=shapes.array)


def _geometry(table: pd.DataFrame, crs: CRS | None) -> gpd.GeoSeries:
    if (shapes := find_shapes(table, crs=crs)) is not None:
        return shapes
    if (positions := find_positions(table, crs=crs)) is None:
        raise InputError(
            "It has no geometry. A table needs a column of WKT named geometry, or columns named "
            f"longitude and latitude, or x and y. {listing(table)}"
        )
    return gpd.GeoSeries(positions.points(), index=table.index, name="geometry")
