"""Describe street segments: their fabric, network, functions, housing stock and landscape."""

from geoposs.metrics.engine.measuring import measure
from geoposs.metrics.metric import FAMILIES, Metric, Scene
from geoposs.metrics.registry import RADII, catalogue, describe

__all__ = ["FAMILIES", "RADII", "Metric", "Scene", "catalogue", "describe", "measure"]
