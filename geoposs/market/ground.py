"""The street graph as plain arrays, in an order that depends on the map alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from geoposs.streets.layout import Layout


@dataclass(frozen=True)
class Ground:
    """Per segment: its two junctions, its length and its middle, in metres."""

    ends: np.ndarray
    length: np.ndarray
    middle: np.ndarray

    @classmethod
    def of(cls, layout: Layout) -> "Ground":
        """Segment k of the ground is row ``layout.order[k]`` of the streets."""
        order = layout.order
        junctions = pd.factorize(layout.ends[order].ravel())[0].reshape(-1, 2)
        length = np.nan_to_num(shapely.length(layout.lines.geometry.to_numpy()[order]))
        middle = layout.centres[order]
        middle[length == 0] = np.median(middle, axis=0)  # a row with no line lies nowhere
        return cls(junctions.astype(np.int32), length.round(3), middle)

    def __len__(self) -> int:
        return len(self.length)

    def find(self, middles: np.ndarray) -> np.ndarray:
        """The segments with these middles, or with the nearest ones if a line has been edited."""
        return self._tree.query(middles)[1]

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.middle)

    def spots(
        self, segment: np.ndarray, along: np.ndarray | float = 0.5, xy: np.ndarray | None = None
    ) -> pd.DataFrame:
        """Places as the field reads them; by default, the middles of the segments."""
        x, y = (self.middle[segment] if xy is None else xy).T
        start, end = self.ends[segment].T
        return pd.DataFrame(
            {"segment": segment, "start": start, "end": end, "along": along, "x": x, "y": y}
        )
