"""Traits that describe a home's place, such as its district or its distance to the sea.

A home that gives them is valued by its own. A street, or a home that lacks them, has those of the
nearest sales.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from geoposs.market.dwellings import Dwellings, Kind, Number

_NEAREST = 5


@dataclass(frozen=True)
class Setting:
    """`values` holds the encoded `traits` at each of the `points` where a home was sold."""

    traits: list[Number | Kind]
    points: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, traits: pd.DataFrame, xy: np.ndarray) -> "Setting":
        known = Dwellings.of(traits, list(traits))
        first = ~pd.Series(xy @ [1, 1j]).duplicated().to_numpy() & bool(known.traits)
        values = known.encode(traits[first])
        is_known = ~np.isnan(values).all(axis=0)
        return cls(
            [t for t, k in zip(known.traits, is_known, strict=True) if k],
            xy[first],
            values[:, is_known],
        )

    @property
    def names(self) -> list[str]:
        return [trait.name for trait in self.traits]

    def added_to(self, spots: pd.DataFrame, given: pd.DataFrame | None = None) -> pd.DataFrame:
        """With a column ``setting_…`` for each trait that the spots do not have yet."""
        columns = {}
        for trait, (tree, known) in zip(self.traits, self._known, strict=True):
            if (column := f"setting_{trait.column}") in spots:
                continue
            values = np.full(len(spots), np.nan)
            if given is not None and trait.name in given:
                values[:] = trait.encode(given[trait.name])
            count, gaps = 1 if isinstance(trait, Kind) else _NEAREST, np.isnan(values)
            ranks = [*range(1, min(count, len(known)) + 1)]
            values[gaps] = known[tree.query(spots[["x", "y"]].to_numpy()[gaps], ranks)[1]].mean(1)
            columns[column] = values
        return spots.assign(**columns)

    @cached_property
    def _known(self) -> list[tuple[KDTree, np.ndarray]]:
        return [(KDTree(self.points[~np.isnan(v)]), v[~np.isnan(v)]) for v in self.values.T]
