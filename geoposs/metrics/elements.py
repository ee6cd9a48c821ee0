"""Measure buildings, tessellation cells or streets with a function in momepy's style."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely

from geoposs.errors import InputError
from geoposs.metrics.kernels.lines import shapes
from geoposs.metrics.kernels.nearby import belonging
from geoposs.metrics.scene import Scene

# A cell holds the land that is nearest its building, as far as this.
_CELL_LIMIT = 100.0
_POINT_SPACING = 2.0
_STEPS = 3
# The margin in metres that holds a terrace or a cell, and the one for cells `_STEPS` away.
_REACH, _REACH_WITH_NEIGHBOURS = 500.0, 1_200.0
# These momepy functions mean by `graph` the buildings that touch.
_OF_TOUCHING = ("courtyards", "sunlight_optimised")


class Elements:
    """What a function may ask for, by the names that momepy gives its arguments."""

    def __init__(self, scene: Scene, of: str) -> None:
        import momepy
        from libpysal.graph import Graph

        self._momepy, self._touching = momepy, Graph.build_fuzzy_contiguity
        self._scene, self._of = scene, of
        self.streets, self.buildings = scene.network, scene.layers.get("buildings")

    @property
    def cells(self) -> gpd.GeoDataFrame:
        return self._scene._once("cells", lambda: self._tessellate(self.buildings))

    def _tessellate(self, buildings: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
        extent = shapely.box(*buildings.total_bounds).buffer(2 * _CELL_LIMIT, join_style="mitre")
        cells = self._momepy.morphological_tessellation(buildings, extent, segment=_POINT_SPACING)
        # A sliver gets no cell from momepy, so it keeps its footprint.
        cells = cells.geometry.reindex(buildings.index).fillna(buildings.geometry).make_valid()
        return buildings.set_geometry(cells.intersection(buildings.buffer(_CELL_LIMIT)))

    geometry = property(lambda self: getattr(self, self._of))
    area = property(lambda self: self.geometry.area)
    height = property(lambda self: self.buildings["height"])
    orientation = property(lambda self: self._momepy.orientation(self.geometry))
    building_orientation = property(lambda self: self._momepy.orientation(self.buildings))
    street_orientation = property(lambda self: self._momepy.orientation(self.streets))
    left_orientation = building_orientation
    right_orientation = property(lambda self: self._momepy.orientation(self.cells))
    street_index = property(
        lambda self: self._momepy.get_nearest_street(self.buildings, self.streets)
    )
    contiguity_graph = property(lambda self: self._touching(self.geometry))

    @property
    def network(self) -> Any:
        lines = self.streets[[self.streets.geometry.name]]
        return self._momepy.node_degree(self._momepy.gdf_to_nx(lines))

    @property
    def adjacency_graph(self) -> Any:
        frame = self.streets if self._of == "streets" else self.cells
        return self._scene._once(("adjacent", id(frame)), lambda: self._touching(frame))

    @property
    def neighborhood_graph(self) -> Any:
        near = self.adjacency_graph
        return self._scene._once(
            ("around", id(near)),
            lambda: near.higher_order(_STEPS, lower_order=True).assign_self_weight(),
        )


@dataclass(frozen=True)
class OfElements:
    """The `compute` of a metric made by `Metric.from_function`."""

    function: Callable[..., Any]
    of: str
    statistic: str
    values: str | Callable[[gpd.GeoDataFrame], Any] | None
    column: str | None

    def __post_init__(self) -> None:
        if self.of not in ("buildings", "cells", "streets"):
            raise InputError(f"`of` must be 'buildings', 'cells' or 'streets', not {self.of!r}.")
        if not callable(getattr(pd.Series, self.statistic, None)):
            raise InputError(f"'{self.statistic}' is no statistic. Try median, mean, max or std.")
        for name, source in self._arguments.items():
            if source not in ("y", "streets", "buildings") and not hasattr(Elements, source):
                raise InputError(
                    f"geoposs cannot tell what to give {self.plain.__name__} for `{name}`. Set it "
                    "with functools.partial; docs/metrics.md lists the arguments that it fills."
                )

    @property
    def plain(self) -> Any:
        return getattr(self.function, "func", self.function)

    @cached_property
    def _arguments(self) -> dict[str, str]:
        """For each argument without a default, the attribute of `Elements` that fills it."""
        names = [
            name
            for name, each in inspect.signature(self.function).parameters.items()
            if each.default is each.empty
            and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        ]
        sources = {name: name for name in names}
        if names[:1] == ["graph"] and self.of == "streets":
            sources["graph"] = "network"
        elif "graph" in names and self.plain.__name__ in _OF_TOUCHING:
            sources["graph"] = "contiguity_graph"
        elif "graph" in names:
            sources["graph"] = "neighborhood_graph" if "y" in names else "adjacency_graph"
        for name in names[:1]:
            if name not in ("graph", "y", "streets", "buildings") and not hasattr(Elements, name):
                sources[name] = "geometry"
        return sources

    @property
    def needs(self) -> tuple[str, ...]:
        sources = self._arguments.values()
        if "height" in sources or self.values in ("height", "levels"):
            return ("buildings.height",)
        return ("buildings",) if self.of != "streets" or "buildings" in sources else ()

    @property
    def reach(self) -> float:
        sources = self._arguments.values()
        # Streets may be of any length, so their neighbours may be at any distance.
        with_neighbours = math.inf if self.of == "streets" else _REACH_WITH_NEIGHBOURS
        return with_neighbours if any(s.endswith(("graph", "network")) for s in sources) else _REACH

    def __call__(self, scene: Scene) -> pd.Series:
        elements = Elements(scene, self.of)
        if self.needs and scene.layers["buildings"].empty:
            return pd.Series(math.nan, scene.streets.index)
        given = {
            name: self._y(elements.geometry) if source == "y" else getattr(elements, source)
            for name, source in self._arguments.items()
        }
        found = self.function(**given)
        if hasattr(found, "nodes"):
            found = _on_streets(found, scene.network)
        found = pd.Series(self._one_column(found), elements.geometry.index, float)
        if self.of == "streets":
            return found
        building, street, _ = belonging(scene, shapes(elements.buildings))
        return found.iloc[building].groupby(scene.streets.index[street]).agg(self.statistic)

    def _y(self, frame: gpd.GeoDataFrame) -> pd.Series:
        if isinstance(self.values, str):
            if self.values not in frame:
                raise InputError(f"The {self.of} have no column '{self.values}' to give as values.")
            return frame[self.values]
        if self.values is None:
            return frame.length if self.of == "streets" else frame.area
        return self.values(frame)

    def _one_column(self, found: Any) -> Any:
        if not isinstance(found, pd.DataFrame):
            return found
        if self.column is None and found.shape[1] == 1:
            return found.iloc[:, 0]
        if self.column not in found:
            raise InputError(
                f"{self.plain.__name__} returns several columns. Name one with column=: "
                f"{', '.join(map(str, found.columns))}."
            )
        return found[self.column]


def _on_streets(graph: Any, streets: gpd.GeoDataFrame) -> pd.DataFrame:
    """Read what a function noted on a graph's edges, or on its nodes as the mean of two ends."""
    rows = {}
    for start, end, edge in graph.edges(data=True):
        at_ends = {k: (v + graph.nodes[end][k]) / 2 for k, v in graph.nodes[start].items()}
        rows[edge[streets.geometry.name].wkb] = at_ends | edge
    table = pd.DataFrame([rows[line] for line in streets.geometry.to_wkb()], streets.index)
    given = ["x", "y", "mm_len", "index_position", "degree"]
    noted = table.select_dtypes("number").drop(columns=given, errors="ignore")
    return table[["degree"]] if noted.empty else noted
