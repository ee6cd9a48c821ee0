"""The factor L of A = M' W M = L L', for a sparse matrix M and a weight for each of its rows."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from geoposs.cholesky import kernels
from geoposs.cholesky.blas import routines
from geoposs.cholesky.dissection import Fronts
from geoposs.errors import GeopossError

# A pivot under this share of its diagonal entry is zero but for rounding.
_SMALLEST_PIVOT = 1e-13


class SingularError(GeopossError):
    """The equations do not determine one of their unknowns."""


@dataclass(frozen=True)
class Factor:
    """`panels` holds the columns of L, front by front. `weights` are in the fronts' order."""

    fronts: Fronts
    weights: np.ndarray
    panels: np.ndarray

    def solve(self, sides: np.ndarray) -> np.ndarray:
        """A⁻¹ times a vector, or times all the columns of a matrix at once."""
        fronts = self.fronts
        found = np.ascontiguousarray(sides[fronts.order], float).reshape(len(sides), -1)
        if found.size:
            work = np.empty((fronts.table["width"].max(), found.shape[1]))
            kernels.substitute(fronts.table, fronts.members, self.panels, found, work, routines())
        solution = np.empty_like(found)
        solution[fronts.order] = found
        return solution.reshape(sides.shape)

    def selected(self) -> sparse.csr_array:
        """M A⁻¹ on the pattern of M, exactly, without forming the rest of the inverse.

        To get any other entries, give M a row of weight zero that holds them.
        """
        return self._as_given(self._selected())

    def influence(self) -> sparse.csr_array:
        """Each entry's part in its row's leverage w m' A⁻¹ m, which is therefore the row's sum.

        The sum of a column over some rows is the share of that unknown which those rows determine.
        """
        matrix = self.fronts.matrix
        weights = self.weights.repeat(np.diff(matrix.indptr))
        return self._as_given(self._selected() * matrix.data * weights)

    def _selected(self) -> np.ndarray:
        fronts = self.fronts
        found, work = np.zeros(fronts.matrix.nnz), np.empty(fronts.work_size)
        slopes = np.empty((fronts.table["width"] * fronts.table["pivots"]).max())
        kernels.invert(_rows(fronts), self.panels, work, slopes, found, routines())
        return found

    def _as_given(self, values: np.ndarray) -> sparse.csr_array:
        fronts, matrix = self.fronts, self.fronts.matrix
        entries = values, fronts.order.astype(np.int32)[matrix.indices], matrix.indptr
        return sparse.csr_array(entries, shape=matrix.shape)[np.argsort(fronts.rows)]


def factorise(fronts: Fronts, weights: np.ndarray) -> Factor:
    """Factorise by the multifrontal method (Duff and Reid, 1983). No weight may be negative."""
    table, weights = fronts.table, np.asarray(weights, float)[fronts.rows]
    panels, work = np.empty(table["width"] @ table["pivots"]), np.zeros(fronts.work_size)
    arguments = weights, panels, work, np.zeros(len(fronts.order)), _SMALLEST_PIVOT
    if (failed := kernels.eliminate(_rows(fronts), *arguments, routines())) >= 0:
        raise SingularError(
            f"The matrix is singular: column {fronts.order[failed]} is zero, is not finite, or "
            "is a combination of other columns. Remove it, or add a row that determines it."
        )
    return Factor(fronts, weights, panels)


def _rows(fronts: Fronts) -> kernels.Rows:
    matrix = fronts.matrix
    starts, columns = (
        each.astype(np.int32, copy=False) for each in (matrix.indptr, matrix.indices)
    )
    # Unsigned indices spare the kernels a test for negative ones in their inner loops.
    position, local = np.empty((2, len(fronts.order)), np.uint64)
    return kernels.Rows(fronts.table, fronts.members, starts, columns, matrix.data, position, local)
