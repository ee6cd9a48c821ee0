"""Any file as a table with a place for each row."""

from geoposs.io.layers.reading import read_layer

__all__ = ["read_layer"]
