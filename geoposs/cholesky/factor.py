"""The factor L of A = M' W M = L L', for a sparse matrix M and a weight for each of its rows."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from geoposs.cholesky import kernels
from geoposs.cholesky.blas import routines
from geoposs.cholesky.dissection import Fronts
from geoposs.errors import GeopossError

# A pivot under this share of its diagonal entry is zero but for rounding.
_SMALLEST_PIVOT = 1e-13
# Fronts with fewer entries than this take about five milliseconds, which a thread does not repay.
_LEAST_FOR_A_THREAD = 2_000_000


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
        found = self._substituted(sides, passes=2)
        solution = np.empty_like(found)
        solution[self.fronts.order] = found
        return solution.reshape(sides.shape)

    def whitened(self, sides: np.ndarray | sparse.sparray) -> np.ndarray:
        """A matrix W with W'W = B' A⁻¹ B, for the columns B of `sides`.

        It takes half the time of `solve`, and far less if B is zero in most of the plane.
        """
        return self._substituted(sides, passes=1)

    def selected(self) -> sparse.csr_array:
        """M A⁻¹ on the pattern of M, exactly, without forming the rest of the inverse.

        To get any other entries, give M a row of weight zero that holds them.
        """
        fronts, matrix = self.fronts, self.fronts.matrix
        entries = self._selected(), fronts.order.astype(np.int32)[matrix.indices], matrix.indptr
        return sparse.csr_array(entries, shape=matrix.shape)[np.argsort(fronts.rows)]

    def leverage(self, groups: np.ndarray | None = None) -> np.ndarray:
        """Each row's w m' A⁻¹ m, or its parts by `groups`, whose columns mark some unknowns."""
        fronts, matrix, entries = self.fronts, self.fronts.matrix, self._selected()
        entries *= matrix.data
        parts = sparse.csr_array((entries, matrix.indices, matrix.indptr), shape=matrix.shape)
        sums = parts @ (np.ones(matrix.shape[1]) if groups is None else groups[fronts.order])
        found = np.empty_like(sums)
        found[fronts.rows] = (self.weights * sums.T).T
        return found

    def _substituted(self, sides: np.ndarray | sparse.sparray, passes: int) -> np.ndarray:
        order, table = self.fronts.order, self.fronts.table
        found = sides[order] if isinstance(sides, np.ndarray) else sides.tocsr()[order].toarray()
        found = np.ascontiguousarray(found, float).reshape(len(order), -1)
        if found.size:
            work = np.empty((table["width"].max(), found.shape[1]))
            factor = table, self.fronts.members, self.panels
            kernels.substitute(*factor, found, work, passes, routines())
        return found

    def _selected(self) -> np.ndarray:
        fronts, found = self.fronts, np.zeros(self.fronts.matrix.nnz)
        (first, second, rest), work = fronts.fork, np.empty((2, fronts.work_size))

        def invert(some: np.ndarray, side: int) -> None:
            slopes = np.empty((some["width"] * some["pivots"]).max(initial=0))
            kernels.invert(_rows(fronts), some, self.panels, work[side], slopes, found, routines())

        invert(rest, 0)
        work[1, _place(rest[0])] = work[0, _place(rest[0])]
        _together(invert, first, second)
        return found


def factorise(fronts: Fronts, weights: np.ndarray) -> Factor:
    """Factorise by the multifrontal method (Duff and Reid, 1983). No weight may be negative."""
    table, weights = fronts.table, np.asarray(weights, float)[fronts.rows]
    panels, (first, second, rest) = np.empty(table["width"] @ table["pivots"]), fronts.fork
    work, diagonal = np.zeros((2, fronts.work_size)), np.zeros((2, len(fronts.order)))

    def eliminate(some: np.ndarray, side: int) -> None:
        arguments = weights, panels, work[side], diagonal[side], _SMALLEST_PIVOT
        if (failed := kernels.eliminate(_rows(fronts), some, *arguments, routines())) >= 0:
            raise SingularError(
                f"The matrix is singular: column {fronts.order[failed]} is zero, is not finite, or "
                "is a combination of other columns. Remove it, or add a row that determines it."
            )

    _together(eliminate, first, second)
    work[0, _place(rest[0])] += work[1, _place(rest[0])]
    diagonal[0] += diagonal[1]
    eliminate(rest, 0)
    return Factor(fronts, weights, panels)


def _together(
    job: Callable[[np.ndarray, int], None], first: np.ndarray, second: np.ndarray
) -> None:
    if second["width"] @ second["width"] < _LEAST_FOR_A_THREAD:
        job(first, 0)
        job(second, 1)
        return
    with ThreadPoolExecutor(1) as beside:
        other = beside.submit(job, second, 1)
        job(first, 0)
        other.result()


def _place(front: np.void) -> slice:
    """Where a front's dense matrix lies in the work space."""
    return slice(front["work"], front["work"] + front["width"] ** 2)


def _rows(fronts: Fronts) -> kernels.Rows:
    matrix = fronts.matrix
    starts, columns = (
        each.astype(np.int32, copy=False) for each in (matrix.indptr, matrix.indices)
    )
    # Unsigned indices spare the kernels a test for negative ones in their inner loops.
    position, local = np.empty((2, len(fronts.order)), np.uint64)
    return kernels.Rows(fronts.table, fronts.members, starts, columns, matrix.data, position, local)
