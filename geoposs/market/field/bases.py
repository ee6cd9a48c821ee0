"""The bases that the field's terms are products of.

A basis spreads each row over a few coefficients (`design`). Its Gaussian prior has the precision
R'R, where R is the sparse `root`, scaled so that one coefficient varies by about 1.

A basis of place has coefficients only where there are sales, so that the time follows the sales.
Elsewhere a row is given one of its `spare` coefficients. No sale informs those, so they add the
prior's variance and nothing else.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree
from scipy.special import k1

#: Per row, the coefficients that it uses and their weights.
Design = tuple[np.ndarray, np.ndarray]
#: A prime, and enough that two unsold places seldom share one.
SPARE = 61

# The boundary that keeps a Matérn field's variance best (Roininen, Huttunen and Lasanen, 2014).
_ROBIN = 1.42
_CORNERS = np.array([0, 1j, 1, 1 + 1j])
_NEIGHBOURS = np.array([0, 1, -1, 1j, -1j])


class _Independent:
    """Coefficients with no ties between them."""

    def __len__(self) -> int:
        return 1

    def root(self) -> sparse.csr_array:
        return sparse.eye_array(len(self), format="csr")


@dataclass(frozen=True)
class Constant(_Independent):
    """One coefficient for all rows."""

    def design(self, rows: pd.DataFrame) -> Design:
        return np.zeros((len(rows), 1), int), np.ones((len(rows), 1))


@dataclass(frozen=True)
class Ramp(_Independent):
    """One coefficient, whose weight rises from 0 at `start` to 1 where the column is 0."""

    column: str
    start: float

    def design(self, rows: pd.DataFrame) -> Design:
        return np.zeros((len(rows), 1), int), (1 - _table(rows, self.column) / self.start).clip(0)


@dataclass(frozen=True)
class Slopes(_Independent):
    """A straight line in each of some columns."""

    columns: list[str]

    def __len__(self) -> int:
        return len(self.columns)

    def design(self, rows: pd.DataFrame) -> Design:
        values = _table(rows, *self.columns).astype(float)
        return np.broadcast_to(np.arange(len(self)), values.shape), values


@dataclass(frozen=True)
class Levels(_Independent):
    """A random effect for each of the sorted `keys`. Other values have a spare one, or none."""

    column: str
    keys: np.ndarray
    spare: int = 0

    def __len__(self) -> int:
        return len(self.keys) + self.spare

    def design(self, rows: pd.DataFrame) -> Design:
        values = _table(rows, self.column)
        columns, is_known = _look_up(self.keys, values)
        if not self.spare:
            return columns, is_known.astype(float)
        spare = len(self.keys) + values.astype(int) % self.spare
        return np.where(is_known, columns, spare), np.ones(values.shape)


@dataclass(frozen=True)
class Curve:
    """A broken line through `knots`, flat beyond them.

    Its prior is a random walk of the first order or, if `smooth`, of the second.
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

    def root(self) -> sparse.csr_array:
        gaps = np.diff(self.knots)[:, None]
        changes = np.diff(np.eye(len(self)), axis=0) / np.sqrt(gaps)
        if self.smooth:
            changes = np.diff(changes / np.sqrt(gaps), axis=0) / np.sqrt((gaps[1:] + gaps[:-1]) / 2)
        # A weak pull on the curve's level makes the prior proper.
        level = 0.2 / len(self) if self.smooth else 0.4 / len(self) / gaps.sum()
        precision = changes.T @ changes + level * np.eye(len(self))
        return sparse.csr_array(np.linalg.cholesky(precision).T)


@dataclass(frozen=True)
class Mesh(_Independent):
    """Independent values at the nodes of a grid, and a bilinear surface between them.

    `nodes` are sorted grid positions, as complex numbers.
    """

    spacing: float
    nodes: np.ndarray

    @classmethod
    def around(cls, xy: np.ndarray, spacing: float) -> "Mesh":
        return cls(spacing, np.unique(cells_of(xy, spacing)[:, None] + _CORNERS))

    def __len__(self) -> int:
        return len(self.nodes) + SPARE

    def design(self, rows: pd.DataFrame) -> Design:
        corners, cell, weights = _bilinear(rows, self.spacing)
        columns, is_known = _look_up(self.nodes, corners)
        spare = len(self.nodes) + (corners.real + 8 * corners.imag).astype(int) % SPARE
        # Weights of length 1 give the same variance between the nodes as at them.
        weights /= np.sqrt(np.einsum("ij,ij->i", weights, weights))[:, None]
        return np.where(is_known, columns, spare)[cell], weights


@dataclass(frozen=True)
class Lattice:
    """A Matérn field on a grid (Lindgren, Rue and Lindström, 2011), bilinear between its `nodes`.

    Its correlation is 0.14 at `reach` metres. Beyond the nodes, it is kriged from the nearest one.
    With no `spare` coefficient, it keeps that node's value.
    """

    spacing: float
    reach: float
    nodes: np.ndarray
    spare: int = 1

    @classmethod
    def covering(cls, xy: np.ndarray, spacing: float, reach: float, margin: int = 1) -> "Lattice":
        """With the corners of the points' cells, and the nodes within `margin` steps of those."""
        nodes = Mesh.around(xy, spacing).nodes
        for _ in range(margin):
            nodes = np.unique(nodes[:, None] + _NEIGHBOURS)
        return cls(spacing, reach, nodes)

    def __len__(self) -> int:
        return len(self.nodes) + self.spare

    def design(self, rows: pd.DataFrame) -> Design:
        corners, cell, weights = _bilinear(rows, self.spacing)
        steps, nodes = self._tree.query(_pairs(corners))
        if not (self.spare and steps.any()):
            return nodes[cell], weights
        distance = np.maximum(self._kappa * steps, 1e-9)
        correlation = np.where(steps > 0, distance * k1(distance), 1)[cell]
        unknown = np.sum(weights * np.sqrt(1 - correlation**2), axis=1)
        spare = np.full(len(rows), len(self.nodes))
        return np.c_[nodes[cell], spare], np.c_[weights * correlation, unknown]

    def root(self) -> sparse.csr_array:
        """(κ² - Δ) / √(4πκ²), where Δ is the grid's Laplacian with a Robin boundary.

        A free boundary would double the variance at a city's edge, and multiply a village's by ten.
        """
        links, count = self._tree.query_pairs(1.01, output_type="ndarray"), len(self.nodes)
        scale = 1 / np.sqrt(4 * np.pi * self._kappa**2)
        degree = np.bincount(links.ravel(), minlength=count)
        own = self._kappa**2 + degree + (4 - degree) * self._kappa / _ROBIN
        diagonal = np.append(scale * own, np.ones(self.spare))
        ties = sparse.coo_array((np.full(len(links), -scale), tuple(links.T)), (len(self),) * 2)
        return (ties + ties.T + sparse.diags_array(diagonal)).tocsr()

    @property
    def points(self) -> np.ndarray:
        """Where each row of the root lies: just within the cell that its node begins."""
        return _pairs(np.resize(self.nodes, len(self))) * self.spacing + 1

    @property
    def _kappa(self) -> float:
        return np.sqrt(8) * self.spacing / self.reach

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(_pairs(self.nodes))


@dataclass(frozen=True)
class Junctions(_Independent):
    """A value at each junction, linear along each segment. Only markets of format 3 or less."""

    junctions: np.ndarray

    def __len__(self) -> int:
        return len(self.junctions)

    def design(self, rows: pd.DataFrame) -> Design:
        columns, is_known = _look_up(self.junctions, _table(rows, "start", "end"))
        along = rows["along"].to_numpy()
        return columns, is_known * np.column_stack([1 - along, along])


Basis = Constant | Ramp | Slopes | Levels | Curve | Mesh | Lattice | Junctions


def reads_the_place(basis: Basis) -> bool:
    return isinstance(basis, Mesh | Lattice | Junctions) or (
        isinstance(basis, Levels) and basis.column == "segment"
    )


def cells_of(xy: np.ndarray, spacing: float) -> np.ndarray:
    """The distinct grid cells that hold some points, as complex numbers."""
    return pd.unique(np.floor(xy / spacing) @ [1, 1j])


def _bilinear(rows: pd.DataFrame, spacing: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The corners of the distinct cells, each row's cell, and its weights on those corners."""
    x, y = (rows[name].to_numpy() / spacing for name in "xy")
    left, bottom = np.floor(x), np.floor(y)
    cell, cells = pd.factorize(left + 1j * bottom)
    x, y = x - left, y - bottom
    weights = np.column_stack([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y])
    return cells[:, None] + _CORNERS, cell, weights


def _table(rows: pd.DataFrame, *columns: str) -> np.ndarray:
    """Some columns as one array. On small frames, this is much faster than ``rows[[...]]``."""
    return np.column_stack([rows[name].to_numpy() for name in columns])


def _look_up(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    columns = np.searchsorted(keys, values).clip(max=len(keys) - 1)
    return columns, keys[columns] == values


def _pairs(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)
