"""What a metric is given to measure."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import geopandas as gpd
import numpy as np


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

    Examples
    --------
    >>> import geoposs
    >>> own = geoposs.metrics.Metric("fabric_span", lambda scene: scene.streets.length)
    >>> "fabric_span" in geoposs.simulate_town(size=200).streets.poss.measure(metrics=own)
    True
    """

    network: gpd.GeoDataFrame
    rows: np.ndarray
    layers: Mapping[str, Any]
    names: tuple[str, ...]
    threads: int = 1
    _shared: dict[Any, Any] = field(default_factory=dict, repr=False)

    @cached_property
    def streets(self) -> gpd.GeoDataFrame:
        return self.network.iloc[self.rows]

    def _once(self, key: Any, build: Callable[[], Any]) -> Any:
        """Build something costly once for all the scenes of a tile."""
        if key not in self._shared:
            self._shared[key] = build()
        return self._shared[key]
