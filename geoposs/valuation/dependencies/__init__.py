"""Which measures of the streets go with the price, and with each other."""

from geoposs.valuation.dependencies.binning import PRICE
from geoposs.valuation.dependencies.network import dependencies

__all__ = ["PRICE", "dependencies"]
