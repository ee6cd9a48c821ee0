"""What a home's own building, plot and position add to the typical price of its street."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geoposs.market.interplay import Interplay

# A home further than this from any building has none that is known.
_OWN_METRES = 30.0
_CANDIDATES = 4


@dataclass(frozen=True)
class Premises:
    """Buildings as discs of their own area. `ranks` are theirs in each of the `measures`."""

    centres: np.ndarray
    radii: np.ndarray
    measures: list[str]
    ranks: np.ndarray
    worth: Interplay | None = None

    @classmethod
    def of(cls, buildings: pd.DataFrame) -> "Premises":
        """From ``x``, ``y``, ``footprint`` and any other measures. An unknown one is middling."""
        measures = buildings.drop(columns=["x", "y"]).round(2)
        measures = measures.loc[:, measures.nunique() > 1]
        ranks = measures.rank(pct=True).fillna(0.5).to_numpy(np.float16)
        radii = np.sqrt(buildings["footprint"].to_numpy(np.float32) / np.pi)
        return cls(buildings[["x", "y"]].to_numpy(), radii, list(measures), ranks)

    def described(self, table: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
        """Mark the homes that have a building, and give its ranks beside their size and address."""
        nearest = [*range(1, min(_CANDIDATES, len(self.radii)) + 1)]
        metres, building = self._tree.query(table[["east", "north"]].to_numpy(float), nearest)
        gaps = metres - self.radii[building]
        has_one = gaps.min(axis=1) <= _OWN_METRES
        own = building[np.arange(len(gaps)), gaps.argmin(axis=1)][has_one]
        ranks = dict(zip(self.measures, self.ranks[own].T.astype(float), strict=True))
        return has_one, table.filter(["size", "address"])[has_one].assign(**ranks)

    def added(self, table: pd.DataFrame) -> np.ndarray:
        found = np.zeros(len(table))
        if self.worth is not None:
            has_one, described = self.described(table)
            found[has_one] = self.worth.predict(described)
        return found

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.centres)
