"""Giving each row its place: on the streets, or in metres where there are none."""

import math
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geoposs.data_schemas.sales import USED
from geoposs.errors import InputError
from geoposs.sales.addresses.gazetteer import Gazetteer, Names
from geoposs.sales.addresses.locating import (
    FURTHEST_METRES,
    WAYS,
    Located,
    locate,
    settle_corners,
)
from geoposs.sales.addresses.named import NamedStreets
from geoposs.sales.addresses.records import Records, read_records
from geoposs.sales.addresses.surveying import given_places, surveyed
from geoposs.sales.shifts import shift_of
from geoposs.streets.crs import metric_crs, to_metric
from geoposs.streets.frontage import open_to_homes, takes_sales
from geoposs.streets.layout import Layout

_STEP_METRES = 50.0
# Converting between coordinate systems moves a sale by far less than this.
_SAME_METRES = 0.5


class StreetMap(NamedTuple):
    """The streets by name, and what else is known of the town's places."""

    named: NamedStreets
    gazetteer: Gazetteer

    @property
    def layout(self) -> Layout:
        return self.named.layout


class Placed(NamedTuple):
    found: Located
    crs: CRS | None
    #: With what these rows have shown of the town's places.
    streets: StreetMap | None = None
    records: Records | None = None
    max_distance: float | None = None
    #: What is wrong, if the points lie off the streets that their rows name.
    shift: str | None = None


def street_map(
    streets: gpd.GeoDataFrame,
    layout: Layout | None = None,
    addresses: gpd.GeoDataFrame | None = None,
    zones: gpd.GeoDataFrame | None = None,
    names: Names | None = None,
) -> StreetMap:
    """What `prepare` places sales on. The last three arguments are those of `value`.

    >>> import geoposs
    >>> street_map(geoposs.simulate_town(size=200).streets).layout.crs.is_projected
    True
    """
    named = NamedStreets(streets, layout or Layout(streets), open_to_homes(streets))
    return StreetMap(named, given_places(named, addresses, zones, names))


def place_sales(
    sales: pd.DataFrame, streets: StreetMap, max_distance: float | None, among: np.ndarray
) -> Placed:
    """Read each address once. With no `max_distance`, the rows `among` those marked set one."""
    if max_distance is not None and not max_distance > 0:
        raise InputError(f"max_distance is a distance in metres, above 0; got {max_distance}.")
    named, given = streets
    records = read_records(sales, named, given, "sales")
    gazetteer = surveyed(given, records, named)
    found = locate(records, named, gazetteer, max_distance or FURTHEST_METRES)
    limit = max_distance or _usual_reach(found.distance[among])
    settle_corners(found, records, named, limit)
    shift = shift_of(records, named)
    return Placed(found, named.layout.crs, StreetMap(named, gazetteer), records, limit, shift)


def place_homes(homes: pd.DataFrame, streets: StreetMap, reach: float, limit: float) -> Located:
    """Give each home a street within `reach` metres, adding nothing to the gazetteer."""
    records = read_records(homes, *streets, "homes")
    found = locate(records, *streets, reach)
    settle_corners(found, records, streets.named, limit)
    # A home beyond the limit is placed again, this time among streets without known homes too.
    if len(rows := np.flatnonzero((found.way >= 0) & (found.set < 0) & ~(found.distance <= limit))):
        among = streets.named.among | takes_sales(streets.named.streets, by_name=True)
        nearest = streets.layout.nearest(found.shapes[rows], among, reach)
        found.position[rows], found.distance[rows] = nearest
    return found


def place_points(sales: gpd.GeoDataFrame) -> Placed:
    """With no streets, a row has its own point or no place."""
    layer = sales[[sales.geometry.name]]
    has_point = ~(layer.geometry.isna() | layer.geometry.is_empty).to_numpy()
    crs = metric_crs(layer, "sales") if has_point.any() else None
    shapes = (layer if crs is None else to_metric(layer, crs, "sales")).geometry.to_numpy()
    return Placed(Located.of_points(shapes, has_point, 0), crs)


def places_of(found: Located, rows: np.ndarray, layout: Layout | None) -> pd.DataFrame:
    """Where these rows lie, in plain numbers.

    ``x`` and ``y`` are in metres. ``street`` is a row of the streets and ``along`` a share of its
    length. A row with no point lies somewhere in a ``set``, a row of ``found.sets``, and its
    ``building`` is a number for its address. Those are -1 and 0 for the others.
    """
    points, street = found.shapes[rows], found.position[rows]
    extended = shapely.get_type_id(points) > shapely.GeometryType.POINT
    points[extended] = shapely.centroid(points[extended])
    x, y = shapely.bounds(points)[:, :2].round(3).T
    along = np.full(len(rows), 0.5)
    if layout is not None:
        lines = layout.lines.geometry.to_numpy()[street]
        along = np.nan_to_num(shapely.line_locate_point(lines, points, normalized=True), nan=0.5)
    columns = {"x": x, "y": y, "street": street, "along": along.round(4)}
    return pd.DataFrame(columns | {"set": found.set[rows], "building": found.building[rows]})


def sold_places(found: Located, rows: np.ndarray, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """Mark the segments that have one of these sales or are its street's, and list their spots."""
    sets = found.sets
    by_street = found.set[rows[found.way[rows] == WAYS.index("street")]]
    sold_on = np.zeros(len(layout.centres), bool)
    sold_on[found.position[rows[found.set[rows] < 0]]] = True
    sold_on[sets[np.unique(by_street)].indices] = True
    # A zone reaches far beyond its homes, so it counts only where little else is known.
    by_zone = found.set[rows[found.way[rows] == WAYS.index("zone")]]
    telling = np.union1d(by_street, by_zone if 4 * len(by_zone) > len(rows) else by_street)
    spots = places_of(found, rows, None)[["x", "y"]].to_numpy()
    return sold_on, np.vstack([spots, layout.centres[sets[telling].indices]])


def placed_counts(placed: pd.DataFrame) -> dict[str, int]:
    counts = placed["placed_by"].value_counts()
    return {way: int(counts[way]) for way in WAYS if counts.get(way)}


def used_sales(
    placed: gpd.GeoDataFrame, labels: pd.Index, layout: Layout, count: int
) -> gpd.GeoDataFrame:
    """Those of the `count` sales that were used, unless a GIS has since moved or added to them."""
    used = placed[(placed["status"] == USED).to_numpy(bool, na_value=False)]
    row = labels.to_flat_index().get_indexer(used["segment"])
    points = to_metric(used[[used.geometry.name]], layout.crs, "sales").geometry.to_numpy()
    distance = shapely.distance(points, layout.lines.geometry.to_numpy()[row])
    is_moved = (row >= 0) & (np.abs(distance - used["distance"].to_numpy(float)) > _SAME_METRES)
    if is_moved.any() or len(used) > count:
        fault = f"{is_moved.sum():,} have moved" if is_moved.any() else "some have been added"
        raise InputError(
            f"The sales are not those that were valued: {fault}. Undo that, or value the streets "
            "again with the sales as they now are."
        )
    return used


def _usual_reach(distance: np.ndarray) -> float:
    """Four times the usual distance to a street, in steps of 50 m."""
    found = distance[np.isfinite(distance)]
    steps = math.ceil(4 * np.median(found) / _STEP_METRES) if found.size else math.inf
    return min(max(steps, 1) * _STEP_METRES, FURTHEST_METRES)
