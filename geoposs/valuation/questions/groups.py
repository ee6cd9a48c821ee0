"""Gathering segments into whole streets, districts or polygons."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from geoposs.errors import InputError, LimitError
from geoposs.sales.addresses.parts import distinct_rows
from geoposs.streets.crs import align
from geoposs.streets.frontage import name_column, street_names
from geoposs.streets.layout import Layout

if TYPE_CHECKING:
    from geoposs.valuation.valuation import Valuation

By: TypeAlias = Hashable | pd.Series | gpd.GeoDataFrame

# Stretches of one name that come no nearer than this are different streets.
_APART_METRES = 400.0
MOST_GROUPS = 40
_LIKE_AN_AREA = 0.3


@dataclass(frozen=True)
class Groups:
    """`members` has a row for each of `labels`, and a 1 in the column of each of its segments."""

    labels: pd.Index
    members: sparse.csr_array
    shapes: gpd.GeoSeries | None = None
    are_streets: bool = False

    def shares(self, weight: np.ndarray) -> sparse.csr_array:
        """Weights that sum to 1 in each group that has any segment."""
        weighted = self.members @ sparse.diags_array(weight)
        return (sparse.diags_array(1 / weighted.sum(axis=1).clip(1e-300)) @ weighted).tocsr()

    def table(self, columns: dict[str, np.ndarray], streets: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
        """The groups with their shapes. Measures of a group with no segment are missing."""
        table = pd.DataFrame(columns, self.labels)
        measures = [name for name, kind in table.dtypes.items() if kind.kind not in "ib"]
        table.loc[self.members.sum(axis=1) == 0, measures] = np.nan
        if self.shapes is not None:
            return gpd.GeoDataFrame(table, geometry=self.shapes.array)
        group, segment = self.members.nonzero()
        lines = shapely.multilinestrings(streets.geometry.to_numpy()[segment], indices=group)
        return gpd.GeoDataFrame(table, geometry=lines, crs=streets.crs)


def groups_of(streets: gpd.GeoDataFrame, layout: Layout, by: By) -> Groups:
    """Group by ``"name"``, by another column, by a Series on the streets' index, or by polygons.

    Polygons are labelled by their names. The answer of ``streets.poss.types()`` stands for its
    kinds.
    """
    if isinstance(by, pd.DataFrame) and by.attrs.get("question") == "types":
        by = by["kind"]
    if isinstance(by, gpd.GeoDataFrame | gpd.GeoSeries):
        areas = align(gpd.GeoDataFrame(geometry=by.geometry), layout.lines, "areas")
        area, segment = shapely.STRtree(shapely.points(layout.centres)).query(
            shapely.make_valid(areas.geometry.to_numpy()), "intersects"
        )
        by = labelled(by) if isinstance(by, gpd.GeoDataFrame) else by
        return Groups(by.index, _members(area, segment, len(by), len(streets)), by.geometry)
    are_streets = False
    if isinstance(by, pd.Series):
        values = by.reindex(streets.index)
    elif not isinstance(by, Hashable):
        raise InputError("`by` takes a column's name, a Series, or a GeoDataFrame of polygons.")
    elif name_column(streets) is not None and by in ("name", name_column(streets)):
        values, are_streets = whole_streets(streets, layout).rename(by), True
    elif by in streets.columns:
        values = streets[by]
    else:
        raise InputError(f"The streets have no column {by!r}. Name one, or give polygons.")
    group, labels = pd.factorize(values, sort=True)
    segment = np.flatnonzero(group >= 0)
    members = _members(group[segment], segment, len(labels), len(streets))
    return Groups(pd.Index(labels, name=values.name), members, are_streets=are_streets)


def labelled(areas: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Polygons on an index of names: their own, or the first text that tells them apart.

    Namesakes are numbered, and a polygon without a name keeps its number.
    """
    if areas.index.name is not None or areas.index.dtype.kind == "O":
        return areas
    if (column := name_column(areas) or telling_text(areas, 1)) is None:
        return areas.rename_axis("area")
    names = areas[column].astype(object)
    names = names.where(names.notna(), areas.index.to_numpy()).astype(str)
    number = names.groupby(names.to_numpy()).cumcount() + 1
    names = names.where(number == 1, names + " (" + number.astype(str) + ")")
    return areas.drop(columns=column).set_axis(pd.Index(names, name=column))


def telling_text(frame: gpd.GeoDataFrame, share: float) -> Any:
    """The names, or else the first text, if it has a different value in this `share` of rows."""
    texts = [name for name, kind in frame.dtypes.items() if kind.kind == "O"]
    for name in [name_column(frame), *texts]:
        is_text = name not in (None, frame.geometry.name)
        if is_text and frame[name].astype(str).nunique() >= share * len(frame):
            return name
    return None


def areas_of(valuation: "Valuation", by: By) -> Groups:
    """As `groups_of`. A column of the sales gives each segment the value of its nearest sales."""
    streets, layout = valuation.streets, valuation.layout
    if not _is_of_sales(valuation, by):
        return groups_of(streets, layout, by)
    sales = valuation.used_sales.dropna(subset=[by])
    group, labels = pd.factorize(sales[by])
    row = streets.index.to_flat_index().get_indexer(sales["segment"])
    sold = pd.DataFrame({"row": row, "group": group})[row >= 0].value_counts().reset_index()
    sold = sold.sort_values(["count", "group"]).drop_duplicates("row", keep="last")
    tree, commonest = KDTree(layout.centres[sold["row"]]), sold["group"].to_numpy()
    # A district is shared with the next segment far more often than by chance. A seller is not.
    beside = tree.query(layout.centres[row], [min(2, len(sold))])[1][:, 0]
    chance = np.sum((np.bincount(group) / len(group)) ** 2)
    if np.mean(commonest[beside] == group) - chance < _LIKE_AN_AREA * (1 - chance):
        raise InputError(
            f"The sales' column {by!r} marks out no areas, and is no trait of the valuation. To "
            "follow its groups, value the streets again with it among the traits."
        )
    nearest = labels[commonest[tree.query(layout.centres)[1]]]
    return groups_of(streets, layout, pd.Series(nearest, streets.index, name=by))


def kinds_of_home(valuation: "Valuation", by: By | None) -> dict[Any, tuple[Any, np.ndarray]]:
    """If `by` is a trait: for each of its values, the valuation of such a home, and its sales."""
    traits = {trait.name: trait for trait in valuation.market.dwellings.traits}
    if not (_is_of_sales(valuation, by) and by in traits):
        return {}
    cells = valuation.used_sales[by]
    kinds = pd.Series(traits[str(by)].encode(cells)).where(cells.notna().to_numpy())
    if kinds.nunique() > MOST_GROUPS:
        raise LimitError(
            f"{by!r} has {kinds.nunique():,} values, and the limit is {MOST_GROUPS}. Ask for a few "
            f"of them with valuation.at(home={{{by!r}: ...}})."
        )
    usual = {kind: each.mode().iloc[0] for kind, each in cells.groupby(kinds.to_numpy())}
    return {
        value: (valuation.at(home={str(by): value}), (kinds == kind).to_numpy())
        for kind, value in usual.items()
    }


def zones_of(groups: Groups | None, by: By | None) -> Groups | None:
    """The groups, if a user marked them out. A city's thousands of streets are no zones."""
    return None if by is None or groups is None or groups.are_streets else groups


def whole_city(streets: pd.DataFrame) -> Groups:
    return Groups(pd.Index(["city"]), sparse.csr_array(np.ones((1, len(streets)))))


def _is_of_sales(valuation: "Valuation", by: By | None) -> bool:
    sales = () if valuation.sales is None else valuation.sales.columns
    return isinstance(by, str) and by in sales and by not in ("name", *valuation.streets)


def whole_streets(streets: gpd.GeoDataFrame, layout: Layout) -> pd.Series:
    """Each segment's street. Namesakes that lie apart are numbered, from the longest down."""
    names = street_names(streets).str.strip()
    parts = pd.DataFrame({"name": names.to_numpy(), "length": layout.lines.length.to_numpy()})
    parts["part"] = _stretches(layout, pd.factorize(names)[0], (names != "").to_numpy())
    length = parts.groupby(["name", "part"])["length"].sum()
    rank = length.groupby("name").rank(method="first", ascending=False).astype(int)
    number = rank.reindex(pd.MultiIndex.from_frame(parts[["name", "part"]])).to_numpy()
    labels = names.where(
        number == 1, names + " (" + pd.Series(number, names.index).astype(str) + ")"
    )
    return labels.where(names != "")


def _stretches(layout: Layout, name: np.ndarray, is_named: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(is_named)
    xy, line = shapely.get_coordinates(layout.lines.geometry.to_numpy()[rows], return_index=True)
    is_end = (np.diff(line, prepend=-1) != 0) | (np.diff(line, append=-1) != 0)
    ends, rows = xy[is_end], rows[line[is_end]]
    # The name is a third axis, along which different names lie too far apart to be linked.
    points = np.column_stack([ends, name[rows] * 2 * _APART_METRES])
    # A street's segments share their ends, and only the first at each is searched around.
    twin, own = distinct_rows(*points.T)
    pairs = own[KDTree(points[own]).query_pairs(_APART_METRES, output_type="ndarray")]
    first, second = np.hstack([rows[pairs].T, [rows, rows[own[twin]]]])
    return connected_components(_members(first, second, len(name), len(name)), directed=False)[1]


def _members(
    group: np.ndarray, segment: np.ndarray, groups: int, segments: int
) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(group)), (group, segment)), shape=(groups, segments))
