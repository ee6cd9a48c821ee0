"""Building form: what a home's own building, plot and position add to its street's price."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geoposs.market.fourier import FourierRidge

# A home further than this from any building has none that is known.
_OWN_METRES = 30.0
_CANDIDATES = 4
_MIDDLING = 0.5


@dataclass(frozen=True)
class BuildingForm:
    """Buildings as discs of their footprint's area, with their `ranks` in each of the `measures`.

    With n sales at an address, the `effect` of form is multiplied by 1 / (1 + `absorption` n),
    since the address's own effect takes up the rest.
    """

    centres: np.ndarray
    radii: np.ndarray
    measures: list[str]
    ranks: np.ndarray
    effect: FourierRidge | None = None
    absorption: float = 0.0

    @classmethod
    def of(cls, buildings: pd.DataFrame) -> "BuildingForm":
        """From ``x``, ``y``, ``footprint`` and any other measures."""
        measures = buildings.drop(columns=["x", "y"]).round(2)
        measures = measures.loc[:, measures.nunique() > 1]
        ranks = measures.rank(pct=True).fillna(_MIDDLING).to_numpy(np.float16)
        radii = np.sqrt(buildings["footprint"].to_numpy(np.float32) / np.pi)
        return cls(buildings[["x", "y"]].to_numpy(), radii, list(measures), ranks)

    def described(
        self, table: pd.DataFrame, has_point: np.ndarray
    ) -> tuple[np.ndarray, pd.DataFrame]:
        """Mark the homes that have a building, and give its ranks. The others' are middling."""
        nearest = [*range(1, min(_CANDIDATES, len(self.radii)) + 1)]
        xy = table[["east", "north"]].to_numpy(float)[has_point]
        metres, building = self._tree.query(xy, nearest)
        gaps, has_one = metres - self.radii[building], has_point.copy()
        has_one[has_point] = is_near = gaps.min(axis=1) <= _OWN_METRES
        ranks = np.full((len(table), len(self.measures)), _MIDDLING, np.float32)
        ranks[has_one] = self.ranks[building[np.arange(len(gaps)), gaps.argmin(axis=1)][is_near]]
        return has_one, pd.DataFrame(ranks, table.index, self.measures)

    def say(self, sold_here: np.ndarray) -> np.ndarray:
        """The weight of the building's effect, given the number of sales at its address."""
        return 1 / (1 + self.absorption * sold_here)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.centres)
