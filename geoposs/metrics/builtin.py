"""What the package's own metrics have besides: a shared graph, and a rule for the data's edge."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from geoposs.metrics.kernels.graph import StreetGraph
from geoposs.metrics.kernels.lines import shapes
from geoposs.metrics.metric import Metric
from geoposs.metrics.scene import Scene


class Site(Scene):
    """The scene of a built-in metric. All those of a tile share one graph of its network."""

    @property
    def graph(self) -> StreetGraph:
        return self._once("graph", lambda: StreetGraph(shapes(self.network)))

    @cached_property
    def on_rim(self) -> np.ndarray:
        """Mark the junctions at the very edge of the data, which may have lost streets to it."""
        rim = np.zeros(len(self.graph.degree), bool)
        rim[self.graph.ends] = self.network[["_rim_start", "_rim_end"]].to_numpy().T
        return rim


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
