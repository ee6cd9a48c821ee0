"""Weighted imprecise tuples, packed into bits, and the tables that they fill.

A tuple allows a set of values for each attribute, so it is a box of states. Each value of each
attribute owns one bit of a row of 64-bit words; an attribute's bits may straddle words.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from geoposs.compiling import allocating_kernel, inlined_step, step
from geoposs.graphs.data.attributes import Scope
from geoposs.graphs.data.cells import Column
from geoposs.graphs.limits import listing

Scopes = Sequence[Scope] | np.ndarray

WORD = 64
SEVERAL = -1  # stands for the value of an attribute where a box allows more than one


@dataclass(frozen=True, eq=False)
class Boxes:
    bits: np.ndarray  # (boxes, words)
    weights: np.ndarray  # (boxes,)
    starts: np.ndarray  # (attributes,) the bit of each attribute's first value
    sizes: np.ndarray  # (attributes,) the number of its values

    def __len__(self) -> int:
        return len(self.bits)

    @cached_property
    def values(self) -> np.ndarray:
        """For each attribute and box, the position of the one allowed value, or SEVERAL."""
        return _single_values(self.bits, self.starts, self.sizes)

    def take(self, rows: np.ndarray | slice) -> "Boxes":
        return replace(self, bits=self.bits[rows], weights=self.weights[rows])

    def reweighted(self, weights: np.ndarray) -> "Boxes":
        """Give the boxes other weights, and leave out those that then have none."""
        return replace(self, weights=weights).take(weights > 0)

    def merged(self) -> "Boxes":
        """Sort the boxes by their bits, and make equal ones one, of their summed weight."""
        rows = np.lexsort(self.bits.T)
        bits = self.bits[rows]
        firsts = np.flatnonzero(np.r_[True, (bits[1:] != bits[:-1]).any(axis=1)])
        return replace(self, bits=bits[firsts], weights=np.add.reduceat(self.weights[rows], firsts))

    def states(self, within: Mapping[int, np.ndarray] | None = None) -> np.ndarray:
        """Count each box's states, or those whose values are marked `within` some attributes."""
        counts = np.ones(len(self))
        for attribute in range(len(self.sizes)):
            allowed = self.members(attribute) & (within or {}).get(attribute, True)
            # The cap keeps the count of a very wide table finite.
            counts = np.minimum(counts * allowed.sum(axis=1), 1e200)
        return counts

    def vaguest(self, names: Sequence[Hashable]) -> str:
        """Name the attributes that are most often imprecise, for a message."""
        counts = (self.values == SEVERAL).sum(axis=1)
        return listing(names[i] for i in np.argsort(-counts, kind="stable")[:5] if counts[i])

    def members(self, attribute: int) -> np.ndarray:
        """For each box and each value of `attribute`, whether the box allows the value."""
        word, bit = np.divmod(self.starts[attribute] + np.arange(self.sizes[attribute]), WORD)
        return (self.bits[:, word] >> bit.astype(np.uint64) & np.uint64(1)).astype(bool)

    def maxima(self, scopes: Scopes) -> np.ndarray:
        """For each scope and cell, the largest weight of a box that meets the cell.

        The scopes must be equal in length and in number of cells; each gets one flat table.
        """
        ranked = self._heaviest_first
        return _maxima(ranked._arrays, ranked.weights, *self._frames(scopes))

    def sums(self, scopes: Scopes, *, spread: bool) -> np.ndarray:
        """Like `maxima`, adding weights; `spread` shares each among the cells that it meets."""
        return _sums(self._arrays, self.weights, *self._frames(scopes), spread)

    def smallest_cells(self, scope: Scope, table: np.ndarray) -> np.ndarray:
        """For each box, the smallest cell of `table` that it meets."""
        return _smallest_cells(self._arrays, np.array(scope), np.array(table, float).ravel())

    @cached_property
    def _heaviest_first(self) -> "Boxes":
        return self.take(np.argsort(-self.weights, kind="stable"))

    @property
    def _arrays(self) -> tuple[np.ndarray, ...]:
        return self.bits, self.values, self.starts, self.sizes

    def _frames(self, scopes: Scopes) -> tuple[np.ndarray, np.ndarray]:
        attributes = np.array(scopes, np.int64)
        return attributes, np.zeros((len(attributes), self.sizes[attributes[0]].prod()))


def pack(columns: Sequence[Column], weights: np.ndarray) -> Boxes:
    """Merge equal rows into boxes, sorted by their bits; rows of no weight are left out."""
    sizes = np.array([len(column.domain) for column in columns], np.int64)
    # Attributes that tell rows apart best get the highest bits, so that sorting groups by them.
    layout = np.argsort([-_chance_of_overlap(column) for column in columns], kind="stable")
    starts = np.empty_like(sizes)
    starts[layout] = np.cumsum(sizes[layout]) - sizes[layout]

    bits = np.zeros((len(weights), -(-sizes.sum() // WORD)), np.uint64)
    for column, start in zip(columns, starts.tolist(), strict=True):
        first, shift = divmod(start, WORD)
        words = -(-(shift + len(column.domain)) // WORD)
        raw = b"".join((mask << shift).to_bytes(8 * words, "little") for mask in column.masks)
        bits[:, first : first + words] |= np.frombuffer(raw, "<u8").reshape(-1, words)[column.codes]

    return Boxes(bits, weights, starts, sizes).reweighted(weights).merged()


def _chance_of_overlap(column: Column) -> float:
    """Estimate how often two rows share a value, supposing that a set overlaps everything."""
    precise = np.bincount(column.single_values() + 1)[1:].tolist()
    return 1 - (sum(precise) ** 2 - sum(n * n for n in precise)) / len(column.codes) ** 2


@inlined_step
def allows(bits: np.ndarray, box: int, bit: int) -> bool:
    return (bits[box, bit >> 6] >> np.uint64(bit & 63)) & np.uint64(1) != 0


@allocating_kernel
def _single_values(bits: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    values = np.empty((len(sizes), len(bits)), np.int32)
    for box in range(len(bits)):
        for attribute in range(len(sizes)):
            count = total = 0
            for value in range(sizes[attribute]):
                allowed = int(allows(bits, box, starts[attribute] + value))
                count += allowed
                total += allowed * value
            values[attribute, box] = total if count == 1 else SEVERAL
    return values


@step
def _only_cells(arrays: tuple, scope: np.ndarray) -> np.ndarray:
    """For each box, the flat position of the one cell that it meets, or SEVERAL."""
    _, values, _, sizes = arrays
    cells = np.zeros(values.shape[1], np.int32)
    for attribute in scope:
        size, column = sizes[attribute], values[attribute]
        for box in range(len(cells)):
            precise = (cells[box] != SEVERAL) & (column[box] != SEVERAL)
            cells[box] = cells[box] * size + column[box] if precise else SEVERAL
    return cells


@step
def _list_cells(arrays: tuple, box: int, scope: np.ndarray, cells: np.ndarray) -> int:
    """Write the flat positions of the cells that a box meets into `cells`; return their number."""
    bits, values, starts, sizes = arrays
    count, offset, stride = 1, 0, 1
    cells[0] = 0
    for axis in range(len(scope) - 1, -1, -1):
        attribute = scope[axis]
        if values[attribute, box] != SEVERAL:
            offset += stride * values[attribute, box]
        else:
            # Repeat the cells so far once for each value, stepping on from the value before.
            copies = previous = 0
            for value in range(sizes[attribute]):
                if allows(bits, box, starts[attribute] + value):
                    source = max(copies - 1, 0) * count
                    for i in range(count):
                        cells[copies * count + i] = cells[source + i] + stride * (value - previous)
                    copies, previous = copies + 1, value
            count *= copies
        stride *= sizes[attribute]
    for i in range(count):
        cells[i] += offset
    return count


@allocating_kernel
def _maxima(
    arrays: tuple, weights: np.ndarray, scopes: np.ndarray, tables: np.ndarray
) -> np.ndarray:
    """Boxes come heaviest first, so the first to meet a cell settles it."""
    cells = np.empty(tables.shape[1], np.int64)
    for k in range(len(scopes)):
        scope, table, unsettled = scopes[k], tables[k], len(cells)
        only = _only_cells(arrays, scope)
        for box in range(len(weights)):
            cells[0] = only[box]
            for i in range(_list_cells(arrays, box, scope, cells) if only[box] == SEVERAL else 1):
                if table[cells[i]] == 0:
                    table[cells[i]] = weights[box]
                    unsettled -= 1
            if unsettled == 0:
                break
    return tables


@allocating_kernel
def _sums(
    arrays: tuple, weights: np.ndarray, scopes: np.ndarray, tables: np.ndarray, spread: bool
) -> np.ndarray:
    cells = np.empty(tables.shape[1], np.int64)
    for k in range(len(scopes)):
        scope, table = scopes[k], tables[k]
        only = _only_cells(arrays, scope)
        for box in range(len(weights)):
            if only[box] != SEVERAL:
                table[only[box]] += weights[box]
                continue
            count = _list_cells(arrays, box, scope, cells)
            share = weights[box] / count if spread else weights[box]
            for i in range(count):
                table[cells[i]] += share
    return tables


@allocating_kernel
def _smallest_cells(arrays: tuple, scope: np.ndarray, table: np.ndarray) -> np.ndarray:
    cells, only = np.empty(len(table), np.int64), _only_cells(arrays, scope)
    smallest = np.empty(len(only))
    for box in range(len(only)):
        smallest[box], cells[0] = np.inf, only[box]
        for i in range(_list_cells(arrays, box, scope, cells) if only[box] == SEVERAL else 1):
            smallest[box] = min(smallest[box], table[cells[i]])
    return smallest
