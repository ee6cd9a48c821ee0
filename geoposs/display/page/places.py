"""All that a reader can pick, as the rows of one table."""

import re
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy import sparse

from geoposs.display.page.lengths import single_lengths
from geoposs.errors import InputError
from geoposs.language import say
from geoposs.streets.crs import require_crs
from geoposs.streets.frontage import name_column
from geoposs.streets.layout import Layout
from geoposs.valuation.questions.groups import Groups, groups_of


class Places:
    """The segments, then their `groups`: whole streets, districts and, last, the city."""

    def __init__(
        self,
        streets: gpd.GeoDataFrame,
        layout: Layout,
        districts: gpd.GeoSeries | None,
        weight: np.ndarray,
        in_city: np.ndarray,
    ) -> None:
        """`weight` is each segment's in an average, and `in_city` that in the city's.

        Below a weight of 1, a segment has no value to show.
        """
        nothing = Groups(pd.Index([]), sparse.csr_array((0, len(streets))))
        self._streets = (
            nothing if name_column(streets) is None else groups_of(streets, layout, "name")
        )
        self.districts = nothing if districts is None else groups_of(streets, layout, districts)
        city = sparse.csr_array(np.ones((1, len(streets))))
        members = [self._streets.members, self.districts.members, city]
        labels = pd.Index([*self._streets.labels, *self.districts.labels, ""])
        self.groups = Groups(labels, sparse.vstack(members, format="csr"))
        #: The districts' rows, counted from the end.
        self.of_districts = slice(-1 - len(self.districts.labels), -1)
        shares = self.groups.shares(weight)[:-1], self.groups.shares(in_city)[[-1]]
        self.shares = sparse.vstack(shares, format="csr")
        self.is_valued = self.sums(weight >= 1) > 0
        self._index, self._layout = streets.index, layout

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.append(values, self.groups.members @ values.astype(float))

    def means(self, values: np.ndarray) -> np.ndarray:
        """Each row's mean of those `values` of the segments that are known."""
        known = np.isfinite(values)
        with np.errstate(invalid="ignore"):
            means = (self.shares @ np.where(known, values, 0)) / (self.shares @ known.astype(float))
        return self.shown(np.append(values, means))

    def medians(self, values: np.ndarray) -> np.ndarray:
        """Each row's median of the known `values` of its segments with homes."""
        group, segment = self.groups.members.nonzero()
        known = pd.Series(np.where(self.is_valued[segment], values[segment], np.nan))
        medians = known.groupby(group).median().reindex(range(len(self.groups.labels)))
        return self.shown(np.append(values, medians))

    def shown(self, values: np.ndarray) -> np.ndarray:
        """A figure for each row, or none where no price may be given."""
        return np.where(self.is_valued, values, np.nan)

    def described(self) -> dict[str, Any]:
        is_counted = self._index.equals(pd.RangeIndex(len(self._index)))
        street = _group_of_each(self._streets)
        metres = self.sums(single_lengths(self._layout, street.astype(int)))
        metres[: len(street)] = self._layout.lines.length.fillna(0)
        return {
            "segments": len(self._index),
            "streets": len(self._streets.labels),
            "names": [str(label) for label in self.groups.labels],
            "ids": None if is_counted else [str(label) for label in self._index],
            "streetOf": street,
            "districtOf": _group_of_each(self.districts),
            "metres": np.rint(metres).astype(np.uint32),
        }


def base_name(label: str) -> str:
    """A street's name, without the number that tells it from its namesakes."""
    return re.sub(r" \(\d+\)$", "", label)


def named_districts(districts: gpd.GeoDataFrame) -> gpd.GeoSeries:
    """The polygons under their names: a name column, a named index, or what tells them apart."""
    require_crs(districts, "districts")
    is_polygon = shapely.area(districts.geometry.to_numpy()) > 0
    if not is_polygon.all() or districts.empty:
        fault = (
            "there are none"
            if districts.empty
            else f"row {districts.index[is_polygon.argmin()]} is not one"
        )
        raise InputError(f"The districts must be polygons, but {fault}. Give their outlines.")
    texts = districts.select_dtypes(exclude=["number", "geometry"])
    column = name_column(districts)
    if column is None and districts.index.name is None and districts.index.dtype.kind == "i":
        candidates = [*texts, *districts.select_dtypes("integer")]
        column = next((name for name in candidates if districts[name].astype(str).is_unique), None)
    names = pd.Series(list(districts.index if column is None else districts[column]), dtype=object)
    names = names.fillna(say("Unnamed")).map(str)
    repeat = names.groupby(names).cumcount() + 1
    return districts.geometry.set_axis(names.where(repeat == 1, names + repeat.map(" ({})".format)))


def _group_of_each(groups: Groups) -> np.ndarray:
    found = np.full(groups.members.shape[1], -1, np.int32)
    group, segment = groups.members.nonzero()
    found[segment] = group
    return found
