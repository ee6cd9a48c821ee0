"""Which measures of the streets go with the price, and with each other."""

from geoposs.steps.dependencies.binning import PRICE
from geoposs.steps.dependencies.network import dependencies

__all__ = ["PRICE", "dependencies"]
