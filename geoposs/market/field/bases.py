"""The pieces that the field's terms are built from.

A basis spreads each row over a few coefficients (`design`), and says how alike neighbouring
coefficients are expected to be (`precision`, scaled so that one of them varies by about 1).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

#: Per row, the coefficients that it uses and their weights.
Design = tuple[np.ndarray, np.ndarray]

_CORNERS = np.array([0, 1j, 1, 1 + 1j])
_NEIGHBOURS = np.array([0, 1, -1, 1j, -1j])


@dataclass(frozen=True)
class Constant:
    """One coefficient for all rows."""

    def __len__(self) -> int:
        return 1

    def design(self, rows: pd.DataFrame) -> Design:
        return np.zeros((len(rows), 1), int), np.ones((len(rows), 1))

    def precision(self) -> sparse.sparray:
        return sparse.eye_array(1)


@dataclass(frozen=True)
class Slopes:
    """A straight line in each of some columns."""

    columns: list[str]

    def __len__(self) -> int:
        return len(self.columns)

    def design(self, rows: pd.DataFrame) -> Design:
        values = _table(rows, *self.columns).astype(float)
        return np.broadcast_to(np.arange(len(self)), values.shape), values

    def precision(self) -> sparse.sparray:
        return sparse.eye_array(len(self))


@dataclass(frozen=True)
class Levels:
    """An independent effect for each of the sorted `keys`, and none for other values."""

    column: str
    keys: np.ndarray

    def __len__(self) -> int:
        return len(self.keys)

    def design(self, rows: pd.DataFrame) -> Design:
        return _look_up(self.keys, _table(rows, self.column))

    def precision(self) -> sparse.sparray:
        return sparse.eye_array(len(self))


@dataclass(frozen=True)
class Curve:
    """A broken line through `knots`, flat beyond them.

    It is expected to wander like a random walk or, if `smooth`, to bend gently.
    """

    column: str
    knots: np.ndarray
    smooth: bool = False

    def __len__(self) -> int:
        return len(self.knots)

    def design(self, rows: pd.DataFrame) -> Design:
        position = np.interp(rows[self.column], self.knots, np.arange(len(self)))
        left = np.minimum(position.astype(int), len(self) - 2)
        onward = position - left
        return np.column_stack([left, left + 1]), np.column_stack([1 - onward, onward])

    def precision(self) -> sparse.sparray:
        gaps = np.diff(self.knots)[:, None]
        changes = np.diff(np.eye(len(self)), axis=0) / np.sqrt(gaps)
        if self.smooth:
            changes = np.diff(changes / np.sqrt(gaps), axis=0) / np.sqrt((gaps[1:] + gaps[:-1]) / 2)
        level = 0.2 / len(self) if self.smooth else 0.4 / len(self) / gaps.sum()
        return sparse.csr_array(changes.T @ changes + level * np.eye(len(self)))


@dataclass(frozen=True)
class Lattice:
    """A smooth surface whose values fade from each other over `reach` metres (a Matérn field).

    `nodes` are sorted grid positions, as complex numbers, and exist only where streets are.
    """

    spacing: float
    reach: float
    nodes: np.ndarray

    @classmethod
    def covering(cls, xy: np.ndarray, spacing: float, reach: float) -> "Lattice":
        corners = np.unique(np.unique(np.floor(xy / spacing) @ [1, 1j])[:, None] + _CORNERS)
        return cls(spacing, reach, np.unique(corners[:, None] + _NEIGHBOURS))

    def __len__(self) -> int:
        return len(self.nodes)

    def design(self, rows: pd.DataFrame) -> Design:
        cell, inside = np.divmod(_table(rows, "x", "y") / self.spacing, 1)
        of_row, cells = pd.factorize(cell @ [1, 1j])
        nodes = self._tree.query(_pairs(cells[:, None] + _CORNERS))[1]
        return nodes[of_row], np.abs(1 - _pairs(_CORNERS) - inside[:, None]).prod(axis=2)

    def precision(self) -> sparse.sparray:
        links = self._tree.query_pairs(1.01, output_type="ndarray")
        fading = 8 * (self.spacing / self.reach) ** 2
        root = _laplacian(links, np.ones(len(links)), len(self))
        root = root + fading * sparse.eye_array(len(self))
        return root @ root / (4 * np.pi * fading)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(_pairs(self.nodes))


@dataclass(frozen=True)
class Streets:
    """A value at each junction, linear along each segment, that fades over `reach` metres of walk.

    `links` are the segments, as positions in the sorted `junctions`.
    """

    reach: float
    junctions: np.ndarray
    links: np.ndarray
    length: np.ndarray

    @classmethod
    def along(cls, ends: np.ndarray, length: np.ndarray, reach: float) -> "Streets":
        junctions, links = np.unique(ends, return_inverse=True)
        # A stub of no length would tie its ends with infinite strength.
        return cls(reach, junctions, links.reshape(-1, 2).astype(np.int32), length.clip(5))

    def __len__(self) -> int:
        return len(self.junctions)

    def design(self, rows: pd.DataFrame) -> Design:
        columns, found = _look_up(self.junctions, _table(rows, "start", "end"))
        along = rows["along"].to_numpy()
        return columns, found * np.column_stack([1 - along, along])

    def precision(self) -> sparse.sparray:
        # The floor keeps a short street that joins no other from varying without bound.
        metres = np.bincount(self.links.ravel(), np.repeat(self.length, 2) / 2).clip(100)
        fading = sparse.diags_array(metres / self.reach**2)
        return (_laplacian(self.links, 1 / self.length, len(self)) + fading) * self.reach / 8


Basis = Constant | Slopes | Levels | Curve | Lattice | Streets


def _table(rows: pd.DataFrame, *columns: str) -> np.ndarray:
    """On a town's rows, selecting a list of columns would take longer than all the rest."""
    return np.column_stack([rows[name].to_numpy() for name in columns])


def _look_up(keys: np.ndarray, values: np.ndarray) -> Design:
    columns = np.searchsorted(keys, values).clip(max=len(keys) - 1)
    return columns, (keys[columns] == values).astype(float)


def _pairs(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)


def _laplacian(links: np.ndarray, strength: np.ndarray, size: int) -> sparse.sparray:
    ties = sparse.coo_array((strength, tuple(links.T)), shape=(size, size))
    ties = ties + ties.T
    return sparse.diags_array(ties.sum(axis=1)) - ties
