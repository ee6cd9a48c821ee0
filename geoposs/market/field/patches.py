"""A fitted field, as patches that each serve a part of the map. A city is one patch."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd
from scipy import sparse

from geoposs.market.field.bases import cells_of
from geoposs.market.field.terms import MOST_CELLS, NEIGHBOURHOOD_METRES, ROLES, Term, design
from geoposs.market.ground import Ground

# A market that has to be split gets smaller patches, since several are solved at once.
_MOST_SALES, _MOST_ONCE_SPLIT = 200_000, 100_000
# A patch learns the worth of traits and dates from its own sales, so it needs a few thousand.
_FEWEST_TO_SPLIT = 8_000
# Sales this far beyond a patch take part in its fit, so that neighbouring patches agree.
_MARGIN_METRES = 1_200.0
_CHUNK_ROWS = 100_000


@dataclass(frozen=True)
class Patch:
    """Coefficients, with draws of their `errors` for all but the addresses'."""

    terms: list[Term]
    coefficients: np.ndarray
    errors: np.ndarray

    def parts(self, matrix: sparse.csr_array) -> np.ndarray:
        """For rows of this patch's design, the sum of the terms of each role."""
        role = np.repeat([ROLES.index(t.role) for t in self.terms], list(map(len, self.terms)))
        return matrix @ (self.coefficients[:, None] * (role[:, None] == np.arange(len(ROLES))))

    def only(self, roles: Collection[str], but: Collection[str] = ()) -> "Patch":
        """The terms of these roles, `but` for those named, with no draws."""
        is_kept = [term.role in roles and term.name not in but for term in self.terms]
        coefficients = self.coefficients[np.repeat(is_kept, list(map(len, self.terms)))]
        return Patch(list(compress(self.terms, is_kept)), coefficients, np.empty((0, 0)))

    def draws(self, matrix: sparse.csr_array) -> np.ndarray:
        return matrix[:, : len(self.errors)].astype(np.float32) @ self.errors.astype(np.float32)


@dataclass(frozen=True)
class Field:
    patches: list[Patch]
    patch_of_segment: np.ndarray

    def parts(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Each row's estimate, as a column for each role."""
        return pd.DataFrame(self._each(rows, Patch.parts), rows.index, list(ROLES))

    def estimate(self, rows: pd.DataFrame) -> np.ndarray:
        return self._each(rows, lambda patch, matrix: matrix @ patch.coefficients)

    def only(self, roles: Collection[str], but: Collection[str] = ()) -> "Field":
        return Field([patch.only(roles, but) for patch in self.patches], self.patch_of_segment)

    def draws(self, rows: pd.DataFrame) -> np.ndarray:
        """Draws of each estimate's error. Any sum of rows has the same sum of draws."""
        return self._each(rows, Patch.draws)

    def variance(self, rows: pd.DataFrame) -> np.ndarray:
        return self._each(rows, lambda patch, matrix: np.mean(patch.draws(matrix) ** 2, axis=1))

    def combined(
        self, rows: pd.DataFrame, weights: sparse.csr_array
    ) -> tuple[np.ndarray, np.ndarray]:
        """``weights @ estimate(rows)`` and its draws, at far less cost for a few combinations."""
        estimate, draws, by_row = np.zeros(()), np.zeros(()), weights.tocsc()
        for patch, chosen, matrix in self._chunks(rows):
            summed = (by_row[:, chosen] @ matrix).tocsr()
            estimate, draws = estimate + summed @ patch.coefficients, draws + patch.draws(summed)
        return estimate, draws

    def _each(
        self, rows: pd.DataFrame, compute: Callable[[Patch, sparse.csr_array], np.ndarray]
    ) -> np.ndarray:
        no_rows = sparse.csr_array((0, len(self.patches[0].coefficients)))
        first = compute(self.patches[0], no_rows)
        found = np.empty((len(rows), *first.shape[1:]), first.dtype)
        for patch, chosen, matrix in self._chunks(rows):
            found[chosen] = compute(patch, matrix)
        return found

    def _chunks(self, rows: pd.DataFrame) -> Iterator[tuple[Patch, np.ndarray, sparse.csr_array]]:
        owner = self.patch_of_segment[rows["segment"].to_numpy()]
        for number in np.unique(owner):
            patch, owned = self.patches[number], np.flatnonzero(owner == number)
            for chosen in np.array_split(owned, 1 + len(owned) // _CHUNK_ROWS):
                yield patch, chosen, design(patch.terms, rows.iloc[chosen])


def divide(ground: Ground, sales_per_segment: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Halve the map until each part can be solved at once, which keeps the time linear.

    Returns the patch that serves each segment, and each patch's segments with its margin.
    """
    reaches: list[np.ndarray] = []
    owner, waiting = np.zeros(len(ground), np.int32), [np.arange(len(ground))]
    most = _MOST_SALES
    while waiting:
        core = waiting.pop()
        xy, sales = ground.middle[core], sales_per_segment[core]
        cells = len(cells_of(xy[sales > 0], NEIGHBOURHOOD_METRES))
        too_large = cells > MOST_CELLS or sales.sum() > most
        if too_large and sales.sum() >= _FEWEST_TO_SPLIT:
            along = xy[:, np.ptp(xy, axis=0).argmax()]
            is_low = along < np.median(np.repeat(along, sales))
            if min(sales[is_low].sum(), sales[~is_low].sum()) >= _FEWEST_TO_SPLIT / 4:
                waiting += [core[is_low], core[~is_low]]
                most = min(most, _MOST_ONCE_SPLIT)
                continue
        owner[core] = len(reaches)
        reaches.append(np.flatnonzero(reach_of(ground, core)))
    return owner, reaches


def reach_of(ground: Ground, core: np.ndarray) -> np.ndarray:
    """Mark the segments whose sales take part in the fit of the patch that serves `core`."""
    xy = ground.middle[core]
    low, high = xy.min(axis=0) - _MARGIN_METRES, xy.max(axis=0) + _MARGIN_METRES
    return ((ground.middle >= low) & (ground.middle <= high)).all(axis=1)
