"""What a metric is, and what it is shown when it is computed."""

import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import geopandas as gpd
import numpy as np

from geoposs.errors import InputError
from geoposs.metrics.kernels.graph import StreetGraph

FAMILIES = ("fabric", "network", "function", "stock", "landscape")


@dataclass(frozen=True, eq=False)
class Scene:
    """Some segments and their surroundings, all in one coordinate system in metres.

    Attributes
    ----------
    streets
        The segments to measure.
    network
        Those segments, and at least every other within the metric's reach.
    rows
        Positions of `streets` in `network`.
    layers
        The layers that the metric needs, by name, each at least as far as its reach.
    names
        The metrics that this call is asked for.
    threads
        How many threads the call may use.
    """

    network: gpd.GeoDataFrame
    rows: np.ndarray
    layers: Mapping[str, Any]
    names: tuple[str, ...]
    threads: int = 1

    @cached_property
    def streets(self) -> gpd.GeoDataFrame:
        return self.network.iloc[self.rows]


@dataclass(frozen=True, eq=False, kw_only=True)
class Site(Scene):
    """The scene of a built-in metric. All those of a tile share one graph of its network."""

    graph: StreetGraph

    @cached_property
    def on_rim(self) -> np.ndarray:
        """Mark the junctions at the very edge of the data, which may have lost streets to it."""
        rim = np.zeros(len(self.graph.degree), bool)
        rim[self.graph.ends] = self.network[["_rim_start", "_rim_end"]].to_numpy().T
        return rim


@dataclass(frozen=True)
class Metric:
    """One number per street segment.

    Parameters
    ----------
    name
        Its column. It starts with a family and an underscore, as in ``landscape_trees``.
    compute
        Takes a `Scene` and returns one value per row of ``scene.streets``. Metrics may share a
        function, which is then called once and returns a dict or frame with an entry for each.
    needs
        Names of the layers it reads. Without one of them, the metric is left out.
    reach
        Metres from a segment beyond which nothing can change its value. The default, infinity,
        has the metric computed in one piece, never in tiles.
    label, unit, meaning
        What `describe` says of it.
    theme
        A plain name under which it is grouped with metrics that say much the same, such as
        ``"greenery"``. Without one, it is a theme by itself.
    beyond_coverage
        Keep values where its layers do not cover the area. By default they are missing there.

    Examples
    --------
    >>> def count_trees(scene):
    ...     trees = scene.layers["trees"].sindex
    ...     street, _ = trees.query(scene.streets.geometry, "dwithin", distance=15)
    ...     return np.bincount(street, minlength=len(scene.streets))
    >>> trees = Metric("landscape_trees", count_trees, needs=("trees",), reach=15)
    """

    name: str
    compute: Callable[[Scene], Any]
    _: KW_ONLY
    needs: tuple[str, ...] = ()
    reach: float = math.inf
    label: str = ""
    unit: str = ""
    meaning: str = ""
    theme: str = ""
    beyond_coverage: bool = False

    def __post_init__(self) -> None:
        if self.family not in FAMILIES or self.name == self.family:
            raise InputError(
                f"The metric name '{self.name}' must start with its family, or models would not "
                f"use it. Put one of these before it: {', '.join(f + '_' for f in FAMILIES)}."
            )
        if not self.reach >= 0:
            raise InputError(f"The reach of {self.name} must be zero or more metres.")
        needs = (self.needs,) if isinstance(self.needs, str) else tuple(self.needs)
        object.__setattr__(self, "needs", needs)

    @property
    def family(self) -> str:
        return self.name.partition("_")[0]


@dataclass(frozen=True)
class Edge:
    """What the edge of the data does to a metric.

    Attributes
    ----------
    found
        One of the functions of `kernels.edge`. None if the metric itself passes over the rim.
    radius
        How far it looks. None for a distance to the nearest, which looks as far as its value.
    on_foot
        The radius is along streets, not straight.
    levelled
        It varies so little in an even town that the error of `found` would show.
    most
        The largest value that it can have.
    """

    found: Callable[[np.ndarray], np.ndarray] | None = None
    radius: float | None = None
    _: KW_ONLY
    on_foot: bool = True
    levelled: bool = False
    most: float = math.inf


@dataclass(frozen=True, kw_only=True)
class Builtin(Metric):
    """A metric of this package. `radius` is set where users choose it."""

    radius: int | None = None
    edge: Edge | None = None


def declare(compute: Callable[..., Any], theme: str, **facts: Any) -> Callable[..., Builtin]:
    """Return what declares metrics that share a function, a theme and such facts as a reach."""

    def one(name: str, unit: str, label: str, meaning: str, **own: Any) -> Builtin:
        others = {"theme": theme, **facts, **own}
        return Builtin(name, compute, unit=unit, label=label, meaning=meaning, **others)

    return one


def layer_of(need: str) -> str:
    """A need is a layer (``buildings``), or a column or kind in one (``buildings.height``)."""
    return need.partition(".")[0]


def input_of(need: str) -> str:
    """Word a need as users know it: by the column they give, not the one derived from it."""
    layer, _, part = need.partition(".")
    given = {"road_class": "highway", "non_residential": "use", "house": "dwelling_type"}
    return f"{layer} ({given.get(part, part)})" if part else layer
