"""momepy's best-known characters that the default metrics lack. They are measured on request."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from geoposs.metrics.builtin import Builtin


def _momepy() -> Any:
    return importlib.import_module("momepy")


def _declare(of: str, theme: str) -> Callable[..., Builtin]:
    def one(name: str, unit: str, label: str, meaning: str, function: Any, **own: Any) -> Builtin:
        own |= {"unit": unit, "label": label, "meaning": meaning, "theme": theme}
        return Builtin.from_function(function, of=of, name=f"fabric_{name}", **own)

    return one


_form = _declare("buildings", "building form")
_spacing = _declare("buildings", "density")
_height = _declare("buildings", "building height")
_cell_form = _declare("cells", "building form")
_cell = _declare("cells", "density")

CHARACTERS = [
    _form("corners", "corners", "Corners of buildings", "Median number of corners of a footprint",
          lambda geometry: _momepy().corners(geometry)),
    _form("squareness", "degrees", "Skew corners",
          "Median of a footprint's mean deviation of its corners from a right angle",
          lambda geometry: _momepy().squareness(geometry)),
    _form("rectangular_index", "ratio", "Equivalent rectangular index",
          "Median likeness of a footprint to a rectangle, in area and in perimeter",
          lambda geometry: _momepy().equivalent_rectangular_index(geometry)),
    _form("facade_ratio", "m", "Footprint per façade", "Median footprint over its perimeter",
          lambda geometry: _momepy().facade_ratio(geometry)),
    _form("courtyard_index", "ratio", "Courtyards", "Mean area of courtyards over the footprint",
          lambda geometry: _momepy().courtyard_index(geometry), statistic="mean"),
    _height("form_factor", "ratio", "Form factor",
            "Median area of walls and roof, over the volume to the power of two thirds",
            lambda geometry, height: _momepy().form_factor(geometry, height)),
    _form("neighbour_alignment", "degrees", "Angle between neighbours",
          "Median of a building's mean difference in orientation from its neighbours",
          lambda orientation, graph: _momepy().alignment(orientation, graph)),
    _form("cell_alignment", "degrees", "Angle of buildings to their land",
          "Median difference in orientation between a building and its cell",
          lambda left_orientation, right_orientation:
          _momepy().cell_alignment(left_orientation, right_orientation)),
    _cell_form("cell_compactness", "ratio", "Compactness of cells",
               "Median area of a cell over that of its enclosing circle",
               lambda geometry: _momepy().circular_compactness(geometry)),
    _cell("cell_area", "m²", "Land per building", "Median area of a building's cell",
          lambda area: area),
    _cell("cell_coverage", "share", "Coverage ratio", "Median footprint over the area of its cell",
          lambda buildings, area: buildings.area / area),
    _cell("floor_area_ratio", "ratio", "Floor area ratio",
          "Median footprint times storeys, over the area of its cell",
          lambda buildings, y, area: buildings.area * y / area, values="levels"),
    _cell("cell_neighbours", "cells", "Neighbouring cells", "Mean number of cells around a cell",
          lambda geometry, graph: _momepy().neighbors(geometry, graph), statistic="mean"),
    _spacing("neighbour_distance", "m", "Distance to neighbours",
             "Median of a building's mean distance to those on neighbouring cells",
             lambda geometry, graph: _momepy().neighbor_distance(geometry, graph)),
    _spacing("adjacency", "ratio", "Detached buildings",
             "Median number of joined structures per building, within three cells",
             lambda contiguity_graph, neighborhood_graph:
             _momepy().building_adjacency(contiguity_graph, neighborhood_graph)),
    _form("footprint_diversity", "share", "Diversity of footprints",
          "Median chance that two buildings within three cells differ in class of footprint",
          lambda y, graph: _momepy().simpson(y, graph, gini_simpson=True, categorical=True),
          values=lambda buildings: (np.log2(buildings.area / 125) // 1).clip(-1, 5)),
    _height("height_range", "m", "Diversity of heights",
            "Median interquartile range of the heights within three cells",
            lambda y, graph: _momepy().values_range(y, graph, q=(25, 75)), values="height"),
    _cell("cell_area_range", "m²", "Diversity of land per building",
          "Median interquartile range of the areas of the cells within three cells",
          lambda y, graph: _momepy().values_range(y, graph, q=(25, 75))),
]  # fmt: skip
