"""The closure of a set of cases under intersection (Borgelt and Kruse).

The cases that cover a state intersect in one tuple of the closure, and the weight of the cases
that contain this tuple is the state's weight. So maxima over states, which are too many to list,
can be taken over the closure instead.

Every tuple of the closure is an earlier tuple intersected with one case. An index finds the few
cases that a tuple meets: for each value, it has one bit per case, so that a word tests a group of
64 cases at once. A second index, with one bit per group, skips most groups, because the cases are
sorted and those of a group are alike.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from geoposs.compiling import allocating_kernel, step
from geoposs.errors import LimitError
from geoposs.graphs.data.boxes import SEVERAL, WORD, Boxes, allows
from geoposs.graphs.limits import MAX_BYTES

FREE = -1  # a slot of the hash table that points to no tuple
ONE = np.uint64(1)
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio: mixes bits when multiplied


def close(cases: Boxes, names: Sequence[Hashable], limit: int) -> Boxes:
    """Return the closure of sorted, distinct cases, unless it adds more than `limit` tuples."""
    if (cases.values != SEVERAL).all():
        return cases
    limit = min(limit, MAX_BYTES // cases.bits[0].nbytes)
    by_case = _index(cases.bits)
    by_group = _index(np.packbits(by_case != 0, axis=1, bitorder="little").view("<u8"))
    # The attributes that the cases are sorted by come last: they tell least within a group.
    order = np.argsort(cases.starts)
    index = (by_case, by_group, cases.starts[order], cases.sizes[order])

    bits, weights = cases.bits, np.zeros(len(cases))
    done, count = 0, len(cases)
    while done < count:
        room = min(3 * count + 1000, len(cases) + limit - count)
        bits = np.concatenate([bits, np.zeros((room, bits.shape[1]), np.uint64)])
        weights = np.concatenate([weights, np.zeros(room)])
        slots = np.full(1 << (2 * len(bits)).bit_length(), FREE, np.int32)
        done, count = _extend(index, cases.weights, bits, weights, slots, done, count)
        if done < count == len(cases) + limit:
            raise _too_large(cases, names, limit)
    return replace(cases, bits=bits[:count].copy(), weights=weights[:count].copy())


def _too_large(cases: Boxes, names: Sequence[Hashable], limit: int) -> LimitError:
    return LimitError(
        f"The closure under intersection would add more than {limit:,} tuples to the "
        f"{len(cases):,} distinct cases. The attributes most often imprecise are "
        f"{cases.vaguest(names)}. Leave out some of these, or the rows that know least; or learn "
        "a probabilistic or relational network, which needs no closure."
    )


@allocating_kernel
def _index(bits: np.ndarray) -> np.ndarray:
    """For each group of 64 rows and each bit, a word that marks the rows that have it set."""
    index = np.zeros((-(-len(bits) // WORD), bits.shape[1] * WORD), np.uint64)
    for row in range(len(bits)):
        for bit in range(index.shape[1]):
            index[row // WORD, bit] |= np.uint64(allows(bits, row, bit)) << np.uint64(row % WORD)
    return index


@step
def _constraints(index: tuple, bits: np.ndarray, box: int, wanted: np.ndarray) -> np.ndarray:
    """List the bits that a box allows, each with a flag for the last one of its attribute."""
    _, _, starts, sizes = index
    count = 0
    for attribute in range(len(starts)):
        for bit in range(starts[attribute], starts[attribute] + sizes[attribute]):
            wanted[count, 0], wanted[count, 1] = bit, False
            count += allows(bits, box, bit)
        wanted[count - 1, 1] = True
    return wanted[:count]


@step
def _rows_met(index: np.ndarray, group: int, wanted: np.ndarray) -> np.uint64:
    """Mark the rows of a group that, for every attribute, have one of the wanted bits."""
    met, either = ~np.uint64(0), np.uint64(0)
    for i in range(len(wanted)):
        either |= index[group, wanted[i, 0]]
        if wanted[i, 1]:
            met, either = met & either, np.uint64(0)
            if not met:
                break
    return met


@step
def _cases_met(index: tuple, wanted: np.ndarray, met: np.ndarray) -> int:
    """Write the cases that share a state with a box into `met`; return their number."""
    by_case, by_group, _, _ = index
    count = 0
    for block in range(len(by_group)):
        groups, group = _rows_met(by_group, block, wanted), block * WORD
        while groups:
            cases = _rows_met(by_case, group, wanted) if groups & ONE else np.uint64(0)
            case = group * WORD
            while cases:
                if cases & ONE:
                    met[count] = case
                    count += 1
                cases, case = cases >> ONE, case + 1
            groups, group = groups >> ONE, group + 1
    return count


@step
def _slot_of(box: np.ndarray, bits: np.ndarray, slots: np.ndarray) -> int:
    """Find the slot that points to `box`, or the free one where it belongs."""
    code = np.uint64(0)
    for word in range(len(box)):
        code = (code ^ box[word] ^ (box[word] >> np.uint64(32))) * GOLDEN
        code ^= code >> np.uint64(32)
    slot = np.int64(code & np.uint64(len(slots) - 1))
    while slots[slot] != FREE:
        same = True
        for word in range(len(box)):
            same &= bits[slots[slot], word] == box[word]
        if same:
            break
        slot = (slot + 1) & (len(slots) - 1)
    return int(slot)


@allocating_kernel
def _extend(
    index: tuple,
    case_weights: np.ndarray,
    bits: np.ndarray,
    weights: np.ndarray,
    slots: np.ndarray,
    done: int,
    count: int,
) -> tuple[int, int]:
    """Weigh and intersect the tuples from `done` on, until all are done or `bits` is full.

    The cases themselves are the first rows of `bits`.
    """
    cases = bits[: len(case_weights)]
    wanted = np.empty((bits.shape[1] * WORD, 2), np.int64)
    for row in range(count):
        slots[_slot_of(bits[row], bits, slots)] = row
    met = np.empty(len(cases), np.int64)
    overlap = np.empty(bits.shape[1], np.uint64)
    while done < count:
        box, weight = bits[done], 0.0
        for i in range(_cases_met(index, _constraints(index, bits, done, wanted), met)):
            contained = True
            for word in range(len(box)):
                overlap[word] = box[word] & cases[met[i], word]
                contained &= overlap[word] == box[word]
            if contained:
                weight += case_weights[met[i]]
                continue
            slot = _slot_of(overlap, bits, slots)
            if slots[slot] == FREE:
                if count == len(bits):
                    return done, count
                for word in range(len(box)):
                    bits[count, word] = overlap[word]
                slots[slot] = count
                count += 1
        weights[done] = weight
        done += 1
    return done, count
