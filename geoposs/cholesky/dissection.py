"""The order of elimination: nested dissection of the plane (George, 1973).

Each row of the matrix ties its unknowns together, like a finite element, and lies at a point. The
plane is halved again and again, and an unknown is eliminated in the smallest part that holds all
its rows. The unknowns of one part are a *front*, which is factorised as a dense matrix.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

# A part with fewer unknowns passes them up. Smaller fronts would cost more to move than to solve.
_FEWEST_PIVOTS = 24
# Moving a front takes about as long as eliminating so many pivots in it.
_MOVING_PIVOTS = 40
# Bits of a row's code: for each axis between and within cells, and among the rows at one point.
_CELL_BITS, _FINE_BITS, _TIE_BITS = 10, 6, 20
_BITS = 2 * (_CELL_BITS + _FINE_BITS) + _TIE_BITS

FRONT = np.dtype(
    [
        (name, np.int64)
        for name in (
            "first",  # its first pivot, in the order of elimination
            "pivots",
            "width",  # its pivots, and the later unknowns that they are tied to
            "members",  # where those begin in `Fronts.members`
            "parent",  # -1 for the root
            "first_row",
            "last_row",  # exclusive
            "panel",  # where its columns begin in the factor
            "work",  # where its dense matrix begins, after those of its ancestors
        )
    ]
)


@dataclass(frozen=True)
class Fronts:
    """The symbolic factorisation, which serves for any weights of the rows.

    `matrix` holds the given rows ``rows``, front by front, and the given columns ``order``. In
    `table`, which has the type `FRONT`, children come before their parent.
    """

    matrix: sparse.csr_array
    rows: np.ndarray
    order: np.ndarray
    table: np.ndarray
    members: np.ndarray

    @property
    def work_size(self) -> int:
        return int((self.table["work"] + self.table["width"] ** 2).max())

    @cached_property
    def fork(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The `table` in three runs, of which the first two can be worked on at the same time.

        The second holds the last children of the front that begins the third, with their subtrees.
        """
        table = self.table
        before = np.append(0, np.cumsum(table["width"] ** 2 * (table["pivots"] + _MOVING_PIVOTS)))
        # A cut may follow any child. The best one has the most work on its lighter side.
        tops = np.append(0, table["parent"][:-1])
        cut = np.minimum(before[:-1], before[tops] - before[:-1]).argmax()
        top = tops[cut]
        return table[:cut], table[cut:top], table[top:]


def dissect(matrix: sparse.csr_array, points: np.ndarray) -> Fronts:
    """Order the unknowns of ``matrix.T @ matrix``, given a point for each row.

    Any points give the right answers, and good ones give them quickly. Cuts fall on whole
    coordinates and then on halves, quarters and so on, so the unit should be a lattice's spacing.
    A row at NaN lies everywhere. Stored zeros count as entries.
    """
    part = _parts(matrix, points)
    parts, front_of = _postorder(part)
    order = np.argsort(front_of, kind="stable")
    position = np.argsort(order).astype(np.int32)
    first = np.searchsorted(front_of[order], np.arange(len(parts) + 1))

    # A row is assembled in the front of its first unknown, which holds all its others too.
    columns = position[matrix.indices]
    is_filled, front = np.diff(matrix.indptr) > 0, np.full(matrix.shape[0], len(parts) - 1)
    front[is_filled] = front_of[order][np.minimum.reduceat(columns, matrix.indptr[:-1][is_filled])]
    rows = np.argsort(front, kind="stable")
    starts = np.searchsorted(front[rows], np.arange(len(parts) + 1))
    parts_of_matrix = matrix.data.astype(float, copy=False), columns, matrix.indptr.astype(np.int32)
    ordered = sparse.csr_array(parts_of_matrix, shape=matrix.shape)[rows]
    ordered.sum_duplicates()

    table = np.zeros(len(parts), FRONT)
    table["first"], table["pivots"], table["parent"] = first[:-1], np.diff(first), _parents(parts)
    table["first_row"], table["last_row"] = starts[:-1], starts[1:]
    members = _members(ordered, table)
    table["width"] = list(map(len, members))
    for name, lengths in (("members", table["width"]), ("panel", table["width"] * table["pivots"])):
        table[name] = lengths.cumsum() - lengths
    work, sizes, parents = [0] * len(table), table["width"].tolist(), table["parent"].tolist()
    for child in reversed(range(len(table) - 1)):
        work[child] = work[parents[child]] + sizes[parents[child]] ** 2
    table["work"] = work
    return Fronts(ordered, rows, order, table, np.concatenate(members))


def _codes(points: np.ndarray, tie_break: np.ndarray) -> np.ndarray:
    """Morton codes: each further bit says in which half of its part a point lies."""
    code = np.zeros(len(points), np.int64)
    whole, within = np.divmod(points - np.floor(points.min(axis=0)), 1)
    cells = whole.max(axis=0) + 1
    halvings = np.ceil(np.log2(cells)).clip(max=_CELL_BITS).astype(int)
    for shift, axis in enumerate(np.argsort(cells)):
        # Cells are spread over a power of two, so that each cut leaves equal numbers of them.
        cell = (whole[:, axis] * 2.0 ** halvings[axis] // cells[axis]).astype(np.int64)
        bits = cell << _FINE_BITS | (within[:, axis] * 2**_FINE_BITS).astype(np.int64)
        for width, mask in ((8, 0x00FF00FF), (4, 0x0F0F0F0F), (2, 0x33333333), (1, 0x55555555)):
            bits = (bits | bits << width) & mask
        code |= bits << shift
    order = np.lexsort((tie_break, code))
    rank = np.arange(len(code)) - np.searchsorted(code[order], code[order])
    code[order] = code[order] << _TIE_BITS | rank.clip(max=2**_TIE_BITS - 1)
    return code


def _parts(matrix: sparse.csr_array, points: np.ndarray) -> np.ndarray:
    """Each unknown's part of the plane. The whole is 1, and the halves of p are 2p and 2p + 1."""
    lengths, count = np.diff(matrix.indptr), matrix.shape[1]
    is_placed = np.isfinite(points).all(axis=1) & (lengths > 0)
    low, high = np.zeros(len(points), np.int64), np.full(len(points), 2**_BITS - 1)
    if is_placed.any():
        last_column = matrix.indices[matrix.indptr[1:][is_placed] - 1]
        low[is_placed] = high[is_placed] = _codes(points[is_placed], last_column)
    # A row of one entry ties nothing together.
    low[lengths == 1], high[lengths == 1] = 2**_BITS - 1, 0
    least, most = np.full(count, 2**_BITS - 1), np.zeros(count, np.int64)
    np.minimum.at(least, matrix.indices, low.repeat(lengths))
    np.maximum.at(most, matrix.indices, high.repeat(lengths))
    # Unknowns that are tied to no other get fronts of their own, in the last corner.
    is_free = least > most
    least[is_free] = most[is_free] = 2**_BITS - 1 - np.arange(is_free.sum())

    height = np.frexp((least ^ most).astype(float))[1]
    part, passed_up = (least | 2**_BITS) >> height, np.empty(0, np.int64)
    by_height = np.split(np.argsort(height), np.bincount(height, minlength=_BITS + 1).cumsum())
    for own in by_height[:_BITS]:
        level = np.append(passed_up, own)
        _, which, sizes = np.unique(part[level], return_inverse=True, return_counts=True)
        passed_up = level[sizes[which] < _FEWEST_PIVOTS]
        part[passed_up] >>= 1
    return part


def _postorder(part: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct parts, each after those within it and ending with the whole, and each one's."""
    parts, which = np.unique(np.append(part, 1), return_inverse=True)
    height = _BITS + 1 - np.frexp(parts.astype(float))[1]
    order = np.lexsort((height, (parts + 1) << height))
    return parts[order], np.argsort(order)[which[:-1]]


def _parents(parts: np.ndarray) -> list[int]:
    number = {part: at for at, part in enumerate(parts.tolist())} | {0: -1}
    parents = []
    for part in parts.tolist():
        while (part := part >> 1) not in number:
            pass
        parents.append(number[part])
    return parents


def _members(matrix: sparse.csr_array, table: np.ndarray) -> list[np.ndarray]:
    """Each front's sorted unknowns: its pivots, those of its rows, and what its children leave."""
    starts = matrix.indptr[np.append(table["first_row"], matrix.shape[0])]
    entries = np.ones(matrix.nnz, bool), matrix.indices, starts
    own = sparse.csr_array(entries, shape=(len(table), matrix.shape[1]))
    own = sparse.eye_array(len(table), dtype=bool, format="csr") @ own  # without duplicates
    found = [[own.indices[start:end]] for start, end in pairwise(own.indptr.tolist())]
    members = []
    for at, (first, pivots, parent) in enumerate(table[["first", "pivots", "parent"]].tolist()):
        pivot_range = np.arange(first, first + pivots, dtype=np.int32)
        together = np.sort(np.concatenate([pivot_range, *found[at]]))
        is_new = np.ones(len(together), bool)
        is_new[1:] = together[1:] != together[:-1]
        members.append(together[is_new].astype(np.int32))
        found[parent].append(members[-1][pivots:])
    return members
