"""The three passes over the fronts. Dense work goes to BLAS, and these loops only move entries.

A front of width f with k pivots is an f by f matrix in Fortran's order, so entry (i, j) lies at
``j * f + i``. Its first k columns are the panel [L11; L21] of the factor.
"""

from typing import NamedTuple

import numpy as np

from geoposs.cholesky.blas import (
    PLAIN,
    TRANSPOSED,
    Blas,
    block,
    divide,
    in_place,
    multiply,
    subtract_square,
)
from geoposs.compiling import kernel, step


class Rows(NamedTuple):
    """The fronts and their rows in CSR form. `position` and `local` are scratch space."""

    table: np.ndarray
    members: np.ndarray
    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    position: np.ndarray
    local: np.ndarray


@step
def _enter(rows: Rows, front: np.record) -> None:
    """Note each member's `position` in this front."""
    for i in range(front.width):
        rows.position[rows.members[front.members + i]] = i


@step
def _localise(rows: Rows, unknowns: np.ndarray) -> None:
    """Put the positions of some unknowns, in the front last entered, into `local`."""
    for i in range(len(unknowns)):
        rows.local[i] = rows.position[np.uint32(unknowns[i])]


@step
def _localise_in_parent(rows: Rows, front: np.record) -> None:
    """Put the positions of the unknowns that a front leaves to its parent into `local`."""
    _enter(rows, rows.table[front.parent])
    _localise(rows, rows.members[front.members + front.pivots : front.members + front.width])


@step
def _is_zero(rows: np.ndarray) -> bool:
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            if rows[i, j] != 0:
                return False
    return True


@kernel
def eliminate(
    rows: Rows,
    fronts: np.ndarray,
    weights: np.ndarray,
    panels: np.ndarray,
    work: np.ndarray,
    diagonal: np.ndarray,
    smallest: float,
    blas: Blas,
) -> int:
    """Fill the `panels` of some `fronts`, in order. Returns the first unknown with no pivot, or -1.

    `work` and `diagonal` start as zeros. Each front leaves its part of `work` as it found it.
    """
    local = rows.local
    for front in fronts:
        f, k, at = front.width, front.pivots, front.work
        _enter(rows, front)
        for row in range(front.first_row, front.last_row):
            columns = rows.columns[rows.starts[row] : rows.starts[row + 1]]
            values = rows.values[rows.starts[row] : rows.starts[row + 1]]
            _localise(rows, columns)
            for j in range(len(values)):
                start, weighted = np.uint64(at + f * np.int64(local[j])), weights[row] * values[j]
                diagonal[columns[j]] += weighted * values[j]
                for i in range(np.uint64(j), np.uint64(len(values))):
                    work[start + local[i]] += weighted * values[i]
        if k:
            l11, l21 = block(work, at, f), block(work, at + k, f)
            failed = in_place(blas, blas.potrf, k, l11)
            for j in range(k):
                pivot = work[at + j * f + j]
                if j + 1 == failed or not pivot * pivot > smallest * diagonal[front.first + j]:
                    return front.first + j
            divide(blas, f - k, k, l21, l11, TRANSPOSED)
            subtract_square(blas, f - k, k, l21, block(work, at + k * f + k, f))
        panel, pivot_columns = panels[front.panel :], work[at : at + k * f]
        for i in range(len(pivot_columns)):
            panel[i], pivot_columns[i] = pivot_columns[i], 0.0
        if front.parent >= 0:  # Extend-add: the Schur complement goes to the parent.
            parent = rows.table[front.parent]
            _localise_in_parent(rows, front)
            for j in range(f - k):
                start = np.uint64(parent.work + parent.width * np.int64(local[j]))
                column = work[at + (k + j) * f + k :]
                for i in range(np.uint64(j), np.uint64(f - k)):
                    work[start + local[i]] += column[i]
                    column[i] = 0.0
    return -1


@kernel
def substitute(
    table: np.ndarray,
    members: np.ndarray,
    panels: np.ndarray,
    sides: np.ndarray,
    work: np.ndarray,
    passes: int,
    blas: Blas,
) -> None:
    """Solve L y = b in place and, in a second pass, L' x = y.

    To Fortran, the rows of `sides` are columns.
    """
    count = sides.shape[1]
    for turn in range(passes * len(table)):
        is_forward = turn < len(table)
        front = table[turn if is_forward else 2 * len(table) - 1 - turn]
        f, k, later = front.width, front.pivots, members[front.members + front.pivots :]
        if not k or (is_forward and _is_zero(sides[front.first : front.first + k])):
            continue
        l11, l21 = block(panels, front.panel, f), block(panels, front.panel + k, f)
        own, other = block(sides, front.first * count, count), block(work, 0, count)
        if is_forward:
            divide(blas, count, k, own, l11, TRANSPOSED)
            multiply(blas, (count, f - k, k), own, PLAIN, l21, TRANSPOSED, other, 0)
            for i in range(f - k):
                target, source = sides[later[i]], work[i]
                for side in range(count):
                    target[side] += source[side]
        else:
            for i in range(f - k):
                target, source = work[i], sides[later[i]]
                for side in range(count):
                    target[side] = source[side]
            multiply(blas, (count, k, f - k), other, PLAIN, l21, PLAIN, own, 1)
            divide(blas, count, k, own, l11, PLAIN)


@kernel
def invert(
    rows: Rows,
    fronts: np.ndarray,
    panels: np.ndarray,
    work: np.ndarray,
    slopes: np.ndarray,
    found: np.ndarray,
    blas: Blas,
) -> None:
    """Fill `found` with the rows of some `fronts` times Z = A⁻¹, last first (Takahashi, 1973).

    The parent gives Z22. With T = L21 L11⁻¹, Z21 = -Z22 T and Z11 = (L11 L11')⁻¹ - T' Z21.
    """
    local = rows.local
    for number in range(len(fronts) - 1, -1, -1):
        front = fronts[number]
        f, k, at = front.width, front.pivots, front.work
        if front.parent >= 0:
            parent = rows.table[front.parent]
            _localise_in_parent(rows, front)
            for j in range(f - k):
                start = np.uint64(parent.work + parent.width * np.int64(local[j]))
                column = work[at + (k + j) * f + k :]
                for i in range(f - k):
                    column[i] = work[start + local[i]]
        if k:
            panel, pivot_columns = panels[front.panel :], work[at : at + k * f]
            for i in range(len(pivot_columns)):
                slopes[i] = pivot_columns[i] = panel[i]
            t, z11, z21 = block(slopes, k, f), block(work, at, f), block(work, at + k, f)
            divide(blas, f - k, k, t, z11, PLAIN)
            multiply(
                blas, (f - k, k, f - k), block(work, at + k * f + k, f), PLAIN, t, PLAIN, z21, 0
            )
            in_place(blas, blas.potri, k, z11)
            multiply(blas, (k, k, f - k), t, TRANSPOSED, z21, PLAIN, z11, 1)
            for i in range(1, f):  # The upper triangle mirrors the lower.
                for j in range(i if i < k else k):
                    work[np.uint64(at + i * f + j)] = work[np.uint64(at + j * f + i)]
        _enter(rows, front)
        for row in range(front.first_row, front.last_row):
            values = rows.values[rows.starts[row] : rows.starts[row + 1]]
            products = found[rows.starts[row] : rows.starts[row + 1]]
            _localise(rows, rows.columns[rows.starts[row] : rows.starts[row + 1]])
            for j in range(len(values)):
                start, value = np.uint64(at + f * np.int64(local[j])), values[j]
                for i in range(len(values)):
                    products[i] += work[start + local[i]] * value
