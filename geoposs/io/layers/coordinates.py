"""Where the rows of a table lie: by geometry, by geometry as text, or by two columns."""

import re
from collections.abc import Hashable
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import CRSError

from geoposs.errors import InputError
from geoposs.io.tables.cells import distinct_texts, row_name
from geoposs.io.tables.columns import find, plain, require
from geoposs.io.tables.numbers import decimal_mark, to_numbers

_METRES_PER_DEGREE = 111_200.0
_LONGITUDES = ("longitude", "lon", "lng", "long")
_X = (*_LONGITUDES, "x", "easting", "eastings", "x_coord", "x_coordinate", "point_x")
_Y = ("latitude", "lat", "y", "northing", "northings", "y_coord", "y_coordinate", "point_y")
# Misspelt, shortened or in another language, with a word before or a datum after.
_LIKE_LONGITUDE, _LIKE_LATITUDE = (
    rf"\w{{0,12}}?(?:{names})(?:wgs)?(?:84|dd|deg|degrees)?"
    for names in (
        r"lon(?:g?t?[ia]?t+u?d\w*|gt?|gi)?|lng|lange(?:ngrad)?|lengte\w*|д.лгота|経度|經度|经度|boylam",
        r"lat+(?:[ia]?t+u?d\w*|i)?|breite(?:ngrad)?|breedte\w*|широта|緯度|纬度|enlem",
    )
)
_ONE_REGION = 5.0
_GEOMETRY = ("geometry", "wkt", "geom", "the_geom", "wkb_geometry", "geo_shape")
_WKT = r"(?i)(?:SRID=\d+;)?(?:MULTI)?(?:POINT|LINESTRING|POLYGON) ?Z? ?\(+ ?-?\d"
_PAIR = r"(?:^|\()(-?\d{1,3}\.\d{3,})°?, ?(-?\d{1,3}\.\d{3,})°?\)?$"
_ANGLE = (
    r"^([NSEW]?)\s*(\d+(?:\.\d+)?)\s*[°º]?\s*"
    r"(?:([\d.]+)\s*['\u2032\u2019]\s*(?:([\d.]+)\s*(?:''|[\"\u2033\u201d]))?)?\s*([NSEW]?)$"
)


@dataclass(frozen=True)
class Positions:
    """One position per row, NaN where it is unknown."""

    x: np.ndarray
    y: np.ndarray
    crs: CRS
    #: The table's own columns that gave them.
    columns: tuple[Hashable, ...] = ()

    @property
    def known(self) -> np.ndarray:
        return np.isfinite(self.x) & np.isfinite(self.y)

    def to_crs(self, crs: CRS) -> "Positions":
        if crs == self.crs:
            return self
        x, y = Transformer.from_crs(self.crs, crs, always_xy=True).transform(self.x, self.y)
        return Positions(x, y, crs, self.columns)

    def __getitem__(self, rows: np.ndarray) -> "Positions":
        return Positions(self.x[rows], self.y[rows], self.crs, self.columns)

    def points(self) -> gpd.array.GeometryArray:
        points = gpd.points_from_xy(self.x, self.y, crs=self.crs)
        points[~self.known] = None
        return points

    def metres(self) -> np.ndarray:
        """Rows of x and y on a plane, good for distances within a region."""
        if not self.crs.is_geographic:
            return np.column_stack([self.x, self.y]) * self.crs.axis_info[0].unit_conversion_factor
        narrowing = np.cos(np.radians(np.median(self.y[self.known]))) if self.known.any() else 1
        return np.column_stack([self.x * narrowing, self.y]) * _METRES_PER_DEGREE

    def spread(self, groups: np.ndarray) -> np.ndarray:
        """For each row, the diagonal in metres of the box around its group."""
        ends = np.full((4, groups.max(initial=0) + 2), np.nan)  # the last is for group -1
        for end, values in zip(ends, (self.x, self.y, -self.x, -self.y), strict=True):
            np.fmax.at(end, groups, values)
        width, height = (ends[:2] + ends[2:])[:, groups]
        if not self.crs.is_geographic:
            return np.hypot(width, height) * self.crs.axis_info[0].unit_conversion_factor
        narrowing = np.cos(np.radians(ends[1, groups]))
        return np.hypot(width * narrowing, height) * _METRES_PER_DEGREE


def parse_crs(crs: object) -> CRS | None:
    try:
        return None if crs is None else CRS.from_user_input(crs)
    except CRSError as error:
        raise InputError(
            f"The coordinate system {crs!r} is unknown. Give one such as EPSG:2154."
        ) from error


def find_positions(
    table: pd.DataFrame, *, x: str | None = None, y: str | None = None, crs: CRS | None = None
) -> Positions | None:
    """A point for each row, or None if the table does not say where its rows are."""
    shapes = None if x or y else find_shapes(table, crs=crs, spare=0.5)
    if shapes is None:
        return _from_columns(table, x, y, crs)
    points = shapes.to_numpy().copy()
    extended = shapely.get_type_id(points) > shapely.GeometryType.POINT
    points[extended] = shapely.point_on_surface(points[extended])
    east, north = shapely.bounds(points)[:, :2].T
    return _checked(east, north, shapes.crs, (shapes.name,))


def find_shapes(
    table: pd.DataFrame, *, crs: CRS | None = None, spare: float = 0
) -> gpd.GeoSeries | None:
    """The table's geometry, or that of a column of WKT, WKB or GeoJSON.

    A share of less than `spare` of the cells may be broken, and gives no geometry.
    """
    if isinstance(table, gpd.GeoDataFrame) and table.active_geometry_name in table.columns:
        if crs is None and table.crs is None:
            raise InputError(
                "The geometry has no coordinate system (CRS), so its distances are unknown. "
                "Declare the one it was drawn in, with the crs option or in your GIS."
            )
        return table.geometry.set_crs(crs or table.crs, allow_override=True)
    column = find(table, _GEOMETRY)
    if column is None and find(table, _X) is None:
        column = next((name for name, cells in table.items() if _holds_wkt(cells)), None)
    if column is None or table[column].isna().all():
        return None
    cells = table[column]
    shapes, srid = _parse_shapes(cells)
    broken = cells.notna().to_numpy() & shapely.is_missing(shapes)
    if broken.any() and find(table, _X) is not None:
        return None
    if broken.any() and broken.sum() >= spare * cells.count():
        row = int(broken.argmax())
        raise InputError(
            f"Column '{column}' must hold WKT, WKB or GeoJSON, but {broken.sum():,} row(s) do "
            f"not, such as {str(cells.iloc[row])[:60]!r} in {row_name(cells, cells.index[row])}. "
            "Spreadsheets cut long cells short: export the layer again, as a GeoPackage."
        )
    east, north = shapely.bounds(shapes)[:, :2].T
    crs = crs or parse_crs(srid) or _degrees_or_refuse(east, north, f"column '{column}'")
    return gpd.GeoSeries(shapes, index=table.index, crs=crs, name=column)


def _holds_wkt(cells: pd.Series) -> bool:
    return any(re.match(_WKT, str(cell)) for cell in cells.dropna().head(3))


def _parse_shapes(cells: pd.Series) -> tuple[np.ndarray, int | None]:
    """The geometries, and the EPSG code that PostGIS writes before them."""
    first = cells.dropna().iloc[0]
    if isinstance(first, shapely.Geometry):
        return gpd.GeoSeries(cells).to_numpy(), None
    if isinstance(first, bytes):
        shapes = shapely.from_wkb(cells.to_numpy(object, na_value=None), on_invalid="ignore")
        return shapes, int(shapely.get_srid(shapes).max()) or None
    codes, texts = distinct_texts(cells)
    srid, _, text = str(first).rpartition(";")
    parsers = {"{": shapely.from_geojson, "0": shapely.from_wkb}
    parse = parsers.get(text[:1], shapely.from_wkt)
    bare = texts.str.replace(r"^SRID=\d+;", "", regex=True).to_numpy(object, na_value=None)
    shapes = parse(bare, on_invalid="ignore")
    code = int(srid[5:]) if srid[5:].isdigit() else max(int(shapely.get_srid(shapes).max()), 0)
    return shapes[codes], code or None


def _from_columns(
    table: pd.DataFrame, x: str | None, y: str | None, crs: CRS | None
) -> Positions | None:
    x_column = require(table, x, "x") if x else find(table, _X)
    y_column = require(table, y, "y") if y else find(table, _Y)
    if x_column is None or y_column is None:
        x_column = x_column or _named_in_degrees(table, _LIKE_LONGITUDE, 360)
        y_column = y_column or _named_in_degrees(table, _LIKE_LATITUDE, 90)
    if x_column is None or y_column is None:
        return None if x or y else _from_pairs(table)
    east, north = _coordinate(table[x_column]), _coordinate(table[y_column])
    if plain(x_column) in _LONGITUDES and (crs is None or crs.is_geographic):
        for column in (x_column, y_column):
            _check_not_grouped(table[column])
    # A grid named beside true longitudes is meant for another table, or as the one to work in.
    other_grid = crs is not None and crs.is_projected and not _mostly_beyond(east, 360)
    if (crs is None or other_grid) and plain(x_column) in _LONGITUDES:
        crs = CRS.from_epsg(4326)
    crs = crs or _degrees_or_refuse(east, north, f"columns '{x_column}' and '{y_column}'")
    return _checked(east, north, crs, (x_column, y_column))


def like_degrees(table: pd.DataFrame) -> list[Hashable]:
    """The two columns whose cells are those of points in one region, if just two are."""
    found = [name for name, cells in table.items() if _holds_degrees(cells, 360, _ONE_REGION)]
    return found if len(found) == 2 else []


def _named_in_degrees(table: pd.DataFrame, pattern: str, limit: float) -> Hashable | None:
    found = (name for name in table if re.fullmatch(pattern, plain(name)))
    return next((name for name in found if _holds_degrees(table[name], limit, limit)), None)


def _holds_degrees(cells: pd.Series, limit: float, span: float) -> bool:
    first = [str(cell).replace(",", ".") for cell in cells.head(200).dropna()]
    degrees = [float(text) for text in first if re.fullmatch(r"-?\d{1,3}\.\d{3,}", text)]
    if len(degrees) <= len(first) / 2:
        return False
    return max(map(abs, degrees)) <= limit and 0 < max(degrees) - min(degrees) <= span


def _from_pairs(table: pd.DataFrame) -> Positions | None:
    """Portals write "(48.8566, 2.3522)" with the latitude first, unless the name says otherwise."""
    for name, cells in table.items():
        if any(re.search(_PAIR, str(cell)) for cell in cells.dropna().head(3)):
            codes, texts = distinct_texts(cells)
            pairs = texts.str.extract(_PAIR).astype(float).to_numpy()[codes].T
            x, y = pairs if re.search("lo?ng?.*lat|xy", plain(name)) else pairs[::-1]
            return _checked(x, y, CRS.from_epsg(4326), (name,))
    return None


def _coordinate(cells: pd.Series) -> np.ndarray:
    """Coordinates are not written with thousands marks, so 2.351 and 2,351 are both small."""
    numbers = to_numbers(cells, decimal=decimal_mark(cells) or ".", units={"[°o]": 1})
    others = np.isnan(numbers) & cells.notna().to_numpy()
    if others.any():  # such as 0.1276° W and 51°30'26"N
        parts = cells[others].astype(str).str.upper().str.replace(",", ".").str.extract(_ANGLE)
        whole, minutes, seconds = (pd.to_numeric(parts[at], errors="coerce") for at in (1, 2, 3))
        degrees = whole + minutes.fillna(0) / 60 + seconds.fillna(0) / 3600
        sign = (parts[0] + parts[4]).map({"": 1, "N": 1, "E": 1, "S": -1, "W": -1})
        numbers[others] = degrees * sign
    return numbers


def _check_not_grouped(cells: pd.Series) -> None:
    """-235.641.208 may have been 2.35, 23.5 or 235 degrees, so it cannot be mended."""
    first = cells.dropna().head(1_000).astype(str)
    grouped = first[first.str.fullmatch(r"-?\d{1,3}(?:[.,]\d{3}){2,}")]
    if len(grouped) > len(first) / 10:
        raise InputError(
            f"Column '{cells.name}' holds {grouped.iloc[0]!r} in "
            f"{row_name(cells, grouped.index[0])}. A spreadsheet has taken these degrees for a "
            "large number and put thousands marks into it, so the decimal point is lost. Use the "
            "original file, or import that column into the spreadsheet as text."
        )


def _mostly_beyond(values: np.ndarray, limit: float) -> bool:
    return bool((np.abs(values) > limit).sum() > np.isfinite(values).sum() / 2)


def _degrees_or_refuse(x: np.ndarray, y: np.ndarray, source: str) -> CRS:
    if _mostly_beyond(x, 360) or _mostly_beyond(y, 360):
        raise InputError(
            f"The coordinates in {source} are not longitude and latitude, and have no coordinate "
            "system (CRS). Name it with the crs option, such as EPSG:2154 or EPSG:27700."
        )
    return CRS.from_epsg(4326)


def _checked(x: np.ndarray, y: np.ndarray, crs: CRS, columns: tuple[Hashable, ...]) -> Positions:
    """Refuse degrees that cannot be right, and blank the stand-ins for "not found"."""
    unknown = np.isnan(x) | np.isnan(y)
    # (0, 0) is a geocoder's stand-in for "not found", except in a local grid.
    unknown |= (x == 0) & (y == 0) & (crs.geodetic_crs is not None)
    if crs.is_geographic:
        impossible = (np.abs(x) > 360) | (np.abs(y) > 90)
        if impossible.sum() > (~unknown).sum() / 2:
            row = int(impossible.argmax())
            raise InputError(
                f"x={x[row]:.8g}, y={y[row]:.8g} cannot be longitude and latitude. Either x and y "
                "are swapped, or they are in metres: name the columns with the x and y options, "
                "or their coordinate system with the crs option."
            )
        unknown |= impossible
    return Positions(np.where(unknown, np.nan, x), np.where(unknown, np.nan, y), crs, columns)
