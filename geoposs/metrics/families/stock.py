"""The dwellings along a segment, from a register of them or from census areas."""

import numpy as np
import shapely

from geoposs.metrics.builtin import Site, declare
from geoposs.metrics.kernels.arrays import Columns, mean_by, median_by
from geoposs.metrics.kernels.lines import Lines, as_points, shapes
from geoposs.metrics.kernels.nearby import belonging
from geoposs.metrics.layers.cleaning import CLEAN_COLUMNS

_PERIODS = {
    "before_1919": (-np.inf, 1919, "before 1919"),
    "1919_1945": (1919, 1946, "from 1919 to 1945"),
    "1946_1990": (1946, 1991, "from 1946 to 1990"),
    "after_1990": (1991, np.inf, "after 1990"),
}
_OCCUPANCY = {
    "owner_occupied": ("Owner-occupied dwellings", "lived in by their owner"),
    "social": ("Social housing", "of social housing"),
    "second_homes": ("Second homes", "of second homes"),
    "vacant": ("Vacant dwellings", "of vacant dwellings"),
}
# Census boundaries follow streets, so areas are looked up to either side, not on the line.
_SIDES = np.array([-10.0, 10.0])
_SPACING = 20.0


def dwellings(scene: Site) -> Columns:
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
    for period, (start, stop, _) in _PERIODS.items():
        built_then = np.where(np.isnan(year), np.nan, (year >= start) & (year < stop))
        columns[f"stock_built_{period}"] = mean_by(street, built_then, count, weight)
    return columns


_dwelling = declare(dwellings, "housing stock", reach=200)
DWELLINGS = [
    _dwelling("stock_density", "per 100 m", "Dwellings on the street",
              "Dwellings per length of street", needs="dwellings", theme="density"),
    _dwelling("stock_houses", "share", "Houses",
              "Share of houses among its dwellings of known type", needs="dwellings.house"),
    _dwelling("stock_floor_area", "m²", "Dwelling size",
              "Median floor area of its dwellings", needs="dwellings.area"),
    _dwelling("stock_rooms", "rooms", "Rooms per dwelling",
              "Median number of rooms of its dwellings", needs="dwellings.rooms"),
    *(_dwelling(f"stock_built_{period}", "share", f"Dwellings from {when.removeprefix('from ')}",
                f"Share of its dwellings built {when}", needs="dwellings.year_built")
      for period, (_, _, when) in _PERIODS.items()),
]  # fmt: skip


def census(scene: Site) -> Columns:
    areas = scene.layers["census"]
    street, points = Lines(shapes(scene.streets)).alongside(_SPACING, _SIDES)
    area, point = shapely.STRtree(as_points(points)).query(shapes(areas), "intersects")
    return {
        f"stock_census_{name}": mean_by(
            street[point], areas[name].to_numpy()[area], len(scene.rows)
        )
        for name in CLEAN_COLUMNS["census"]
    }


_area = declare(census, "housing stock", reach=10)
_ages = {
    f"built_{period}": (f"Area's dwellings from {when.removeprefix('from ')}", f"built {when}")
    for period, (_, _, when) in _PERIODS.items()
}
CENSUS = [
    _area(f"stock_census_{share}", "share", label,
          f"Share {what} in the census areas along it", needs=f"census.{share}")
    for share, (label, what) in (_ages | _OCCUPANCY).items()
]  # fmt: skip
