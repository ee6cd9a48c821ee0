"""A map's streets by name, each in the stretches that lie apart from each other."""

import re
from functools import cached_property

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from geoposs.sales.addresses.names import NameIndex
from geoposs.streets.chains import component_labels
from geoposs.streets.frontage import street_names
from geoposs.streets.layout import Layout

# A street runs on across a square or a park. Beyond this gap, it is another of the same name.
_GAP_METRES = 250.0
# Each street is searched on a copy of the map of its own, and the copies lie this far apart.
_APART_METRES = 1e7


class NamedStreets:
    """`members` has a line for each ``street`` of the `index` and each ``row`` that bears its name.

    Only the rows `among` those marked count, unless a street has no others.
    """

    def __init__(self, streets: gpd.GeoDataFrame, layout: Layout, among: np.ndarray) -> None:
        self.streets, self.layout = streets, layout
        self.length = np.nan_to_num(shapely.length(layout.lines.geometry.to_numpy())).round(3)
        self.among = among & (self.length > 0)

    @cached_property
    def _names(self) -> pd.Series:
        """By row, in the map's own order. A row may have several."""
        order = self.layout.order[self.length[self.layout.order] > 0]
        names = pd.Series(street_names(self.streets).to_numpy(object)[order], order, object)
        return names[names != ""].map(re.compile(" / |;").split).explode()

    @cached_property
    def index(self) -> NameIndex:
        return NameIndex(self._names.unique())

    @cached_property
    def members(self) -> pd.DataFrame:
        street = self._names.map(lambda name: self.index.exact(name).streets).explode().dropna()
        found = pd.DataFrame({"street": street.to_numpy(int), "row": street.index.to_numpy(int)})
        is_open = pd.Series(self.among[found["row"]])
        found = found[is_open | ~is_open.groupby(found["street"]).transform("any")]
        found = found.drop_duplicates().sort_values("street", kind="stable", ignore_index=True)
        return found.assign(stretch=self._stretches(found))

    @cached_property
    def outlines(self) -> pd.DataFrame:
        """Each street's middle (``x``, ``y``), the ``extent`` of its box, and its ``stretches``."""
        rows, street = self.members["row"].to_numpy(), self.members["street"].to_numpy()
        boxes = pd.DataFrame(shapely.bounds(self.layout.lines.geometry.to_numpy()[rows]))
        low, high = boxes[[0, 1]].groupby(street).min(), boxes[[2, 3]].groupby(street).max()
        x, y = (low.to_numpy() + high.to_numpy()).T / 2
        extent = np.hypot(*(high.to_numpy() - low.to_numpy()).T)
        stretches = self.members.groupby("street")["stretch"].nunique()
        found = pd.DataFrame({"x": x, "y": y, "extent": extent, "stretches": stretches}, low.index)
        return found.reindex(range(len(self.index.names)))

    def rows_of(self, streets: tuple[int, ...]) -> np.ndarray:
        """The rows of these streets, above the stretch of each."""
        return np.hstack([self._by_street[each] for each in streets])

    def nearest(
        self, xy: np.ndarray, street: np.ndarray, limit: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each point, the nearest of its own street's `members` (or -1), and the distance."""
        points = shapely.points(xy + np.outer(street, [_APART_METRES, 0]))
        (point, member), metres = self._tree.query_nearest(points, limit, return_distance=True)
        found, distance = np.full(len(xy), len(self.members)), np.full(len(xy), np.nan)
        np.minimum.at(found, point, member)
        distance[point] = metres
        return np.where(np.isnan(distance), -1, found), distance

    @cached_property
    def _by_street(self) -> list[np.ndarray]:
        starts = np.searchsorted(self.members["street"], np.arange(1, len(self.index.names)))
        return np.split(self.members[["row", "stretch"]].to_numpy().T, starts, axis=1)

    @cached_property
    def _tree(self) -> shapely.STRtree:
        lines = self.layout.lines.geometry.to_numpy()[self.members["row"].to_numpy()]
        xy, line = shapely.get_coordinates(lines, return_index=True)
        xy[:, 0] += _APART_METRES * self.members["street"].to_numpy()[line]
        return shapely.STRtree(shapely.set_coordinates(lines, xy))

    def _stretches(self, members: pd.DataFrame) -> np.ndarray:
        lines = self.layout.lines.geometry.to_numpy()[members["row"].to_numpy()]
        ends = np.vstack([shapely.get_coordinates(shapely.get_point(lines, at)) for at in (0, -1)])
        apart = np.tile(members["street"].to_numpy(), 2) * _APART_METRES
        near = KDTree(np.column_stack([ends, apart])).query_pairs(
            _GAP_METRES, output_type="ndarray"
        )
        return component_labels(near % max(len(members), 1), len(members))
