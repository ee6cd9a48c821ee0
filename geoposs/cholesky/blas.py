"""SciPy's BLAS and LAPACK, called from compiled kernels.

Matrices are lower triangles or rectangles in Fortran's order. Each is given as the address of its
first entry and the distance between its columns. The routines reach a kernel as an argument,
because Numba does not cache machine code that holds an address.
"""

import ctypes
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from geoposs.compiling import address_of, step

Matrix = tuple[np.intp, int]
LOWER, RIGHT, PLAIN, TRANSPOSED = b"LRNT"
_ARGUMENTS = {"dgemm": 13, "dsyrk": 10, "dtrsm": 11, "dpotrf": 5, "dpotri": 5}


class Blas(NamedTuple):
    """Fortran takes every argument by reference, so they are written to `cells` first."""

    gemm: Any
    syrk: Any
    trsm: Any
    potrf: Any
    potri: Any
    cells: np.ndarray
    units: np.ndarray


def routines() -> Blas:
    """With cells of its own, so that threads do not share any."""
    found = {name[1:]: _routine(name) for name in _ARGUMENTS}
    return Blas(**found, cells=np.zeros(8, np.int32), units=np.array([-1.0, 0.0, 1.0]))


@cache
def _routine(name: str) -> Any:
    module = "scipy.linalg.cython_lapack" if name.startswith("dpo") else "scipy.linalg.cython_blas"
    prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_ssize_t] * _ARGUMENTS[name])
    return prototype(address_of(module, name))


@step
def block(array: np.ndarray, start: int, stride: int) -> Matrix:
    return np.intp(array.ctypes.data) + 8 * start, stride


@step
def _cell(blas: Blas, slot: int, value: int) -> np.intp:
    blas.cells[slot] = value
    return np.intp(blas.cells.ctypes.data) + 4 * slot


@step
def _unit(blas: Blas, value: int) -> np.intp:
    return np.intp(blas.units.ctypes.data) + 8 * (value + 1)


# fmt: off
@step
def multiply(
    blas: Blas, shape: tuple[int, int, int], a: Matrix, of_a: int, b: Matrix, of_b: int,
    c: Matrix, kept: int,
) -> None:
    """C = kept C - A B, where A and B are PLAIN or TRANSPOSED and `shape` is (m, n, k)."""
    blas.gemm(
        _cell(blas, 0, of_a), _cell(blas, 1, of_b),
        _cell(blas, 2, shape[0]), _cell(blas, 3, shape[1]), _cell(blas, 4, shape[2]),
        _unit(blas, -1), a[0], _cell(blas, 5, a[1]), b[0], _cell(blas, 6, b[1]),
        _unit(blas, kept), c[0], _cell(blas, 7, c[1]),
    )


@step
def subtract_square(blas: Blas, rows: int, columns: int, a: Matrix, c: Matrix) -> None:
    """C = C - A A'."""
    blas.syrk(
        _cell(blas, 0, LOWER), _cell(blas, 1, PLAIN), _cell(blas, 2, rows), _cell(blas, 3, columns),
        _unit(blas, -1), a[0], _cell(blas, 4, a[1]), _unit(blas, 1), c[0], _cell(blas, 5, c[1]),
    )


@step
def divide(blas: Blas, rows: int, columns: int, b: Matrix, lower: Matrix, of_lower: int) -> None:
    """B = B L⁻¹, where L is PLAIN or TRANSPOSED."""
    blas.trsm(
        _cell(blas, 0, RIGHT), _cell(blas, 1, LOWER), _cell(blas, 2, of_lower),
        _cell(blas, 3, PLAIN), _cell(blas, 4, rows), _cell(blas, 5, columns), _unit(blas, 1),
        lower[0], _cell(blas, 6, lower[1]), b[0], _cell(blas, 7, b[1]),
    )
# fmt: on


@step
def in_place(blas: Blas, routine: Any, size: int, a: Matrix) -> int:
    """Call `potrf` (A to L) or `potri` (L to A⁻¹). Returns the column that failed, from 1, or 0."""
    routine(
        _cell(blas, 0, LOWER), _cell(blas, 1, size), a[0], _cell(blas, 2, a[1]), _cell(blas, 3, 0)
    )
    return blas.cells[3]
