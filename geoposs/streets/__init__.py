"""Street segments, their layout, the sales that belong to them, and Moran's test."""

from geoposs.streets.autocorrelation import clusters, moran
from geoposs.streets.segmentation import segments

__all__ = ["clusters", "moran", "segments"]
