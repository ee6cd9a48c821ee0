"""Rows of sales, homes or addresses, with what each says of its place and the street it means."""

from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS
from scipy.spatial import KDTree

from geoposs.errors import InputError
from geoposs.sales.addresses.gazetteer import Gazetteer
from geoposs.sales.addresses.named import NamedStreets
from geoposs.sales.addresses.names import NEAR, SAME, Match
from geoposs.sales.addresses.parts import NAMED, PLACE_COLUMNS, distinct_rows, parts_of
from geoposs.sales.addresses.words import words_of
from geoposs.streets.crs import align, to_metric

_SAME_METRES = 0.5


@dataclass(frozen=True)
class Records:
    """`matches` has an entry for each category of ``parts["street"]``. `xy` is NaN for no point."""

    parts: pd.DataFrame
    matches: list[Match]
    shapes: np.ndarray
    xy: np.ndarray

    @property
    def has_point(self) -> np.ndarray:
        return np.isfinite(self.xy).all(axis=1)

    @property
    def has_words(self) -> bool:
        return any(any(cells.cat.categories) for _, cells in self.parts.items())

    @property
    def street(self) -> np.ndarray:
        """The one street that each row names, or -1."""
        sole = [match.streets[0] if len(match.streets) == 1 else -1 for match in self.matches]
        return np.array(sole, int)[self.parts["street"].cat.codes]

    @property
    def is_exact(self) -> np.ndarray:
        costs = np.array([match.cost for match in self.matches], int)
        return costs[self.parts["street"].cat.codes] < NEAR

    def take(self, rows: np.ndarray) -> "Records":
        parts = self.parts.iloc[rows].reset_index(drop=True)
        return Records(parts, self.matches, self.shapes[rows], self.xy[rows])

    def lies_in(self, zones: pd.DataFrame) -> np.ndarray:
        """Mark the rows that name any of these zones, each a ``kind`` and a ``label``."""
        found = np.zeros(len(self.xy), bool)
        for kind, labels in zones.groupby("kind")["label"]:
            found |= self.parts[kind].isin(labels).to_numpy()
        return found

    def without_centres(self, centres: pd.DataFrame) -> "Records":
        """Rows at one of these points lose it, and take its zone if they name none."""
        if centres.empty:
            return self
        rows, centre = _at_centres(self.xy, centres)
        shapes, xy, zone = self.shapes.copy(), self.xy.copy(), np.array(self.parts["zone"], object)
        shapes[rows], xy[rows] = None, np.nan
        zone[rows] = np.where(zone[rows] == "", centres["zone"].to_numpy()[centre], zone[rows])
        return replace(
            self, parts=self.parts.assign(zone=pd.Categorical(zone)), shapes=shapes, xy=xy
        )


def as_layer(frame: pd.DataFrame, crs: CRS | None, name: str) -> gpd.GeoDataFrame:
    """Give a table that has no points an empty geometry, in the streets' coordinate system."""
    if getattr(frame, "active_geometry_name", None) in frame.columns:
        is_bare = frame.crs is None and frame.geometry.isna().all()
        return frame.set_crs(crs) if is_bare and crs else frame
    if frame.columns.intersection(PLACE_COLUMNS).empty:
        raise InputError(
            f"The {name} layer has no geometry, and no column 'address', 'street' or 'zone'. Give "
            "a GeoDataFrame, rename the columns, or read the table with geoposs.read_sales."
        )
    nowhere = gpd.array.from_shapely(np.full(len(frame), None), crs)
    layer = gpd.GeoDataFrame(pd.DataFrame(frame).assign(geometry=nowhere), geometry="geometry")
    layer.attrs = frame.attrs
    return layer


def was_placed(frame: pd.DataFrame) -> bool:
    return "placed_by" in frame and ("segment" in frame or "segments" in frame)


def read_records(
    frame: gpd.GeoDataFrame, named: NamedStreets, gazetteer: Gazetteer, name: str
) -> Records:
    """Homes may all lie far from the streets. Other layers that do so are refused."""
    layout, frame = named.layout, as_layer(frame, named.streets.crs, name)
    shapes = frame.geometry.array
    extended = shapely.get_type_id(shapes) > shapely.GeometryType.POINT
    # The flats of one building share a point, which is projected once.
    twin, first = distinct_rows(*shapely.bounds(shapes)[:, :2].T, extended.cumsum() * extended)
    layer = gpd.GeoDataFrame(geometry=shapes[first])
    layer = (
        to_metric(layer, layout.crs, name) if name == "homes" else align(layer, layout.lines, name)
    )
    shapes = layer.geometry.to_numpy()[twin]
    xy = shapely.bounds(shapes)[:, :2]
    xy[extended] = shapely.bounds(shapely.centroid(shapes[extended]))[:, :2]
    if was_placed(frame):  # the points that it gave them are not their own
        is_given = frame["placed_by"].isin(["address", "street", "zone"]).to_numpy(copy=True)
        is_given[_at_centres(xy, gazetteer.centres)[0]] = False
        shapes[is_given], xy[is_given] = None, np.nan
    if frame.columns.intersection([*PLACE_COLUMNS, NAMED]).empty:
        return Records(parts_of(frame, None), [Match()], shapes, xy)
    parts = parts_of(frame, named.index)
    return Records(parts, _matches(parts["street"].cat.categories, named, gazetteer), shapes, xy)


def _at_centres(xy: np.ndarray, centres: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The rows that lie at a centre, and at which."""
    rows = np.flatnonzero(np.isfinite(xy).all(axis=1))
    metres, centre = KDTree(centres[["x", "y"]].to_numpy()).query(xy[rows])
    return rows[metres <= _SAME_METRES], centre[metres <= _SAME_METRES]


def _matches(written: pd.Index, named: NamedStreets, gazetteer: Gazetteer) -> list[Match]:
    index = named.index
    told = {words_of(street): name for street, name in gazetteer.names.to_numpy()}
    return [
        Match(index.exact(told[words]).streets, SAME)
        if (words := words_of(text)) in told
        else index.match(text)
        for text in written
    ]
