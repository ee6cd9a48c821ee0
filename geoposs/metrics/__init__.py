"""Describe street segments: their fabric, network, functions, housing stock and landscape."""

from geoposs.metrics.engine.measuring import measure
from geoposs.metrics.kinds import profiles, types
from geoposs.metrics.metric import FAMILIES, Metric
from geoposs.metrics.registry import RADII, catalogue, describe
from geoposs.metrics.scene import Scene

__all__ = [
    "FAMILIES",
    "RADII",
    "Metric",
    "Scene",
    "catalogue",
    "describe",
    "measure",
    "profiles",
    "types",
]
