"""Writing in another coordinate system, without changing any answer."""

from typing import Any

import geopandas as gpd
import numpy as np
from pyproj import CRS
from pyproj.exceptions import ProjError

from geoposs.errors import InputError
from geoposs.streets.crs import metric_crs


def output_crs(streets: gpd.GeoDataFrame, crs: Any) -> CRS:
    """The system that `crs` names, if these streets can be stored in it. "utm" is their zone."""
    measured_in = metric_crs(streets)
    if isinstance(crs, str) and crs.lower() == "utm":
        return measured_in
    try:
        wanted = CRS.from_user_input(crs)
    except ProjError as error:
        raise InputError(
            f"{crs!r} is no coordinate system. Give a code such as EPSG:2154, or 'utm'."
        ) from error
    if wanted == streets.crs:
        return wanted
    try:
        moved = streets[[streets.geometry.name]].to_crs(wanted)
        is_map = wanted.is_projected or wanted.is_geographic
        # A system that is meant for somewhere else puts the streets in another zone.
        if is_map and np.isfinite(moved.total_bounds).all() and metric_crs(moved) == measured_in:
            return wanted
    except ProjError:
        pass
    raise InputError(
        f"The streets cannot be written in {wanted.name}, which is not meant for where they lie. "
        "Give a coordinate system of their country, or 'utm'."
    )
