"""The dwellings along a segment, from a register of them or from census areas."""

import numpy as np
import shapely

from geoposs.metrics.arrays import mean_by, median_by
from geoposs.metrics.layers import CLEAN_COLUMNS
from geoposs.metrics.lines import Lines, as_points, shapes
from geoposs.metrics.metric import Columns, Scene
from geoposs.metrics.nearby import belonging

_PERIODS = {
    "before_1919": (-np.inf, 1919),
    "1919_1945": (1919, 1946),
    "1946_1990": (1946, 1991),
    "after_1990": (1991, np.inf),
}
# Census boundaries follow streets, so areas are looked up to either side, not on the line.
_SIDES = np.array([-10.0, 10.0])
_SPACING = 20.0


def dwellings(scene: Scene) -> Columns:
    count = len(scene.rows)
    row, street, share = belonging(scene, shapes(scene.layers["dwellings"]))
    stock = {
        name: scene.layers["dwellings"][name].to_numpy()[row] for name in CLEAN_COLUMNS["dwellings"]
    }
    weight, year = stock["count"] * share, stock["year_built"]
    length = shapely.length(shapes(scene.streets))
    columns = {
        "stock_density": 100 * np.bincount(street, weight, count) / length,
        "stock_houses": mean_by(street, stock["house"], count, weight),
        "stock_floor_area": median_by(street, stock["area"], count, stock["count"]),
        "stock_rooms": median_by(street, stock["rooms"], count, stock["count"]),
    }
    for period, (start, stop) in _PERIODS.items():
        built_then = np.where(np.isnan(year), np.nan, (year >= start) & (year < stop))
        columns[f"stock_built_{period}"] = mean_by(street, built_then, count, weight)
    return columns


def census(scene: Scene) -> Columns:
    areas = scene.layers["census"]
    street, points = Lines(shapes(scene.streets)).alongside(_SPACING, _SIDES)
    area, point = shapely.STRtree(as_points(points)).query(shapes(areas), "intersects")
    return {
        f"stock_census_{name}": mean_by(
            street[point], areas[name].to_numpy()[area], len(scene.rows)
        )
        for name in CLEAN_COLUMNS["census"]
    }
