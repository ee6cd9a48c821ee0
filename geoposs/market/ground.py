"""The street graph as plain arrays, in an order that depends on the map alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS
from scipy.spatial import KDTree

from geoposs.errors import InputError
from geoposs.streets.layout import Layout

# Converting between coordinate systems moves a segment by far less than this.
_SAME_METRES = 0.5
_SQUARE_METRES, _CITY_METRES = 300.0, 500.0
#: The columns that say where on the ground a row lies.
SPOT = ("segment", "start", "end", "along", "x", "y")


@dataclass(frozen=True)
class Ground:
    """Per segment: its two junctions, its length and its middle, in the metres of `crs`."""

    crs: CRS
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
        return cls(layout.crs, junctions.astype(np.int32), length.round(3), middle)

    @classmethod
    def of_points(cls, crs: CRS, xy: np.ndarray) -> "Ground":
        """With no streets, each square that has a sale stands in for a segment with no ends."""
        cells = np.unique(np.floor(xy / _SQUARE_METRES) @ [1, 1j])
        middle = (np.column_stack([cells.real, cells.imag]) + 0.5) * _SQUARE_METRES
        return cls(crs, np.full((len(cells), 2), -1, np.int32), np.zeros(len(cells)), middle)

    @property
    def has_streets(self) -> bool:
        return bool(self.ends[0, 0] >= 0)

    def __len__(self) -> int:
        return len(self.length)

    def find(self, middles: np.ndarray) -> np.ndarray:
        """The segments whose middles are nearest to these."""
        return self._tree.query(middles)[1]

    def around(self, sold: np.ndarray) -> np.ndarray:
        """Mark the segments near the `sold` ones. A file of streets often runs far beyond them."""
        tree = KDTree(self.middle[np.unique(sold)])
        return tree.query(self.middle, distance_upper_bound=_CITY_METRES)[0] < np.inf

    def segments_of(self, layout: Layout, labels: pd.Index) -> np.ndarray:
        """The segment for each row of some streets, which must be some or all of those fitted."""
        metres, segment = self._tree.query(layout.centres)
        has_line = shapely.length(layout.lines.geometry.to_numpy()) > 0
        is_changed = ((metres > _SAME_METRES) & has_line) | labels.duplicated()
        is_changed |= (~has_line).cumsum() * ~has_line > (self.length == 0).sum()
        if is_changed.any():
            raise InputError(
                f"{is_changed.sum():,} of the {len(labels):,} segments, such as "
                f"{labels[is_changed.argmax()]}, are not those that were valued: they have been "
                "moved, redrawn or added, or their coordinate system is wrongly declared. Undo "
                "that, or value the streets again. To try a change to the streets, use what_if."
            )
        return segment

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
