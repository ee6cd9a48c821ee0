"""One metric coordinate system for every layer of a job."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS, Transformer

from geoposs.errors import InputError, LimitError, warn

# Layers whose extents lie further apart than this describe different places.
_NEARBY_METRES = 5_000.0
# National grids are routinely used a little beyond their declared area.
_AREA_OF_USE_MARGIN_DEGREES = 3.0
# One projection measures a whole job, and this far from its middle it errs by a tenth.
MAX_REACH_METRES = 3_000_000.0
# Between two vertices, a street is seldom longer than the first, and never than the second.
_ODD_EDGE_METRES, MAX_EDGE_METRES = 20_000.0, 200_000.0


def require_crs(layer: gpd.GeoDataFrame, name: str) -> CRS:
    """Return the layer's coordinate system, refusing one that is absent or cannot be right."""
    if not isinstance(layer, gpd.GeoDataFrame) or layer.active_geometry_name is None:
        raise InputError(f"The {name} layer has no geometry. Give a GeoDataFrame or a GIS file.")
    if layer.crs is None:
        raise InputError(
            f"The {name} layer has no coordinate system (CRS), so its distances are unknown. "
            "Declare the one it was drawn in, with set_crs('EPSG:...') or in your GIS."
        )
    if layer.crs.is_geographic and len(layer):
        west, south, east, north = layer.total_bounds
        if max(-south, north) > 90 or max(-west, east) > 360:
            raise InputError(
                f"The {name} layer claims longitude and latitude, but reaches x={east:.6g}, "
                f"y={north:.6g}. Either x and y are swapped, or they are in metres: swap them, "
                "or declare the true CRS with set_crs(..., allow_override=True)."
            )
    return layer.crs


def metric_crs(layer: gpd.GeoDataFrame, name: str = "streets") -> CRS:
    """Choose the system to measure in: the UTM zone of the layer's median feature.

    The choice follows the place, not the input's system, so results do not depend on the
    latter. Coordinates in metres that are no real place (a local grid, a sketch near the
    origin) are taken as they are.
    """
    crs = require_crs(layer, name)
    corners = layer.geometry.bounds.dropna()
    if corners.empty:
        raise InputError(f"The {name} layer has no feature with a geometry.")
    if crs.geodetic_crs is None:
        if (metres := crs.axis_info[0].unit_conversion_factor) != 1:
            raise InputError(
                f"The {name} layer is on a local grid whose unit is the "
                f"{crs.axis_info[0].unit_name}, and which is tied to no place on Earth. Declare "
                "its true coordinate system, or give every layer in metres: layer.set_geometry("
                f"layer.scale({metres:.7g}, {metres:.7g}, origin=(0, 0))).set_crs("
                """'LOCAL_CS["grid",UNIT["metre",1]]', allow_override=True)"""
            )
        return crs
    to_degrees = Transformer.from_crs(crs, 4326, always_xy=True)
    lon, lat = to_degrees.transform(corners["minx"].median(), corners["miny"].median())
    if crs.axis_info[0].unit_name == "metre" and not _is_meant_for(crs, lon, lat):
        return crs
    zone = int((lon + 180) % 360 // 6) + 1
    return CRS.from_epsg((32600 if lat >= 0 else 32700) + zone)


def _is_meant_for(crs: CRS, lon: float, lat: float) -> bool:
    area, margin = crs.area_of_use, _AREA_OF_USE_MARGIN_DEGREES
    if not np.isfinite([lon, lat]).all():
        return False
    if area is None or area.west > area.east:
        return True
    return bool(
        area.west - margin <= lon <= area.east + margin
        and area.south - margin <= lat <= area.north + margin
    )


def check_extent(xy: np.ndarray, line: np.ndarray, labels: pd.Index, name: str) -> None:
    """Refuse vertices that a slip, such as a dropped digit, has put far from the others.

    `xy` holds the vertices in metres and in order, `line` the number of each one's line, and
    `labels` the row of each line.
    """
    if not len(xy):
        return
    steps = np.where(line[1:] == line[:-1], np.hypot(*np.diff(xy, axis=0).T), 0)
    longest = int(steps.argmax())
    jump = (
        f"Row {labels[line[longest]]} of the {name} layer has two vertices in a row that lie "
        f"{steps[longest] / 1000:,.0f} km apart"
    )
    if MAX_EDGE_METRES < steps[longest] < np.inf:
        raise LimitError(
            f"{jump}, and the limit is {MAX_EDGE_METRES / 1000:,.0f} km. A coordinate has probably "
            "lost a digit or its sign: correct the row, or delete it."
        )
    far = ~(np.hypot(*(xy - np.nanmedian(xy, axis=0)).T) <= MAX_REACH_METRES)
    if far.any():
        raise LimitError(
            f"Row {labels[line[far.argmax()]]} of the {name} layer lies more than "
            f"{MAX_REACH_METRES / 1000:,.0f} km from the middle of the others, which is the limit. "
            "Correct or delete such rows, or value distant regions apart."
        )
    if steps[longest] > _ODD_EDGE_METRES:
        warn(f"{jump}. Check that neither is misplaced.")


def to_metric(layer: gpd.GeoDataFrame, crs: CRS, name: str) -> gpd.GeoDataFrame:
    """Project a layer to the job's metric system."""
    return layer if require_crs(layer, name) == crs else layer.to_crs(crs)


def align(layer: gpd.GeoDataFrame, streets: gpd.GeoDataFrame, name: str) -> gpd.GeoDataFrame:
    """Project a layer onto streets that are in metres, refusing one that lies elsewhere."""
    projected = to_metric(layer, streets.crs, name)
    if np.isnan(projected.total_bounds).all() or _reaches(projected, streets):
        return projected
    flipped = layer.set_geometry(layer.geometry.transform(lambda xy: xy[:, ::-1]))
    if _reaches(flipped.to_crs(streets.crs), streets):
        raise InputError(
            f"The {name} layer does not overlap the streets, but would with x and y swapped. "
            "Longitude or easting goes first: swap the two coordinates."
        )
    raise InputError(
        f"The {name} layer does not overlap the streets: it lies around {_place(layer)}, and they "
        f"lie around {_place(streets)}. Check that both cover the same area, and that each "
        "declares its true coordinate system."
    )


def _reaches(layer: gpd.GeoDataFrame, streets: gpd.GeoDataFrame) -> bool:
    west, south, east, north = streets.total_bounds + _NEARBY_METRES * np.array([-1, -1, 1, 1])
    x0, y0, x1, y1 = shapely.bounds(layer.geometry.array).T
    return bool(((x1 >= west) & (x0 <= east) & (y1 >= south) & (y0 <= north)).any())


def _place(layer: gpd.GeoDataFrame) -> str:
    corners = layer.geometry.bounds
    to_degrees = Transformer.from_crs(layer.crs, 4326, always_xy=True)
    lon, lat = to_degrees.transform(corners["minx"].median(), corners["miny"].median())
    return f"longitude {lon:.2f}, latitude {lat:.2f}"
