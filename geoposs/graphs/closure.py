"""The closure of a set of cases under intersection (Borgelt and Kruse).

The cases that cover a state intersect in one tuple of the closure, and the weight of the cases
that contain this tuple is the state's weight. So maxima over states, which are too many to list,
can be taken over the closure instead.

Every tuple of the closure is an earlier tuple intersected with one case. Sorted by their bits,
the cases form a trie with a level per attribute, which leads to the few that a tuple meets.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
from numba import njit

from geoposs.errors import LimitError
from geoposs.graphs.boxes import SEVERAL, WORD, Boxes
from geoposs.graphs.limits import listing

MAX_BYTES = 500_000_000  # of added tuples; only very wide tables reach it before their limit
FREE = -1  # a slot of the hash table that points to no tuple
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio: mixes bits when multiplied


def close(cases: Boxes, names: Sequence[Hashable], limit: int) -> Boxes:
    """Return the closure of sorted, distinct cases, unless it adds more than `limit` tuples."""
    if (cases.values != SEVERAL).all():
        return cases
    limit = min(limit, MAX_BYTES // cases.bits[0].nbytes)
    fields, spans = _levels(cases)
    trie = (cases.bits, fields, spans, *_branches(cases.bits, fields, spans))

    bits, weights = cases.bits, np.zeros(len(cases))
    done, count = 0, len(cases)
    while done < count:
        room = min(3 * count + 1000, len(cases) + limit - count)
        bits = np.concatenate([bits, np.zeros((room, bits.shape[1]), np.uint64)])
        weights = np.concatenate([weights, np.zeros(room)])
        slots = np.full(1 << (2 * len(bits)).bit_length(), FREE, np.int32)
        done, count = _extend(trie, cases.weights, bits, weights, slots, done, count)
        if done < count == len(cases) + limit:
            raise _too_large(cases, names, limit)
    return replace(cases, bits=bits[:count].copy(), weights=weights[:count].copy())


def _too_large(cases: Boxes, names: Sequence[Hashable], limit: int) -> LimitError:
    imprecise = (cases.values == SEVERAL).sum(axis=1)
    worst = [names[i] for i in np.argsort(-imprecise, kind="stable")[:5] if imprecise[i]]
    return LimitError(
        f"The closure under intersection would add more than {limit:,} tuples to the "
        f"{len(cases):,} distinct cases. The attributes most often imprecise are {listing(worst)}. "
        "Leave out some of these, or the rows that know least; or learn a probabilistic or "
        "relational network, which needs no closure."
    )


def _levels(cases: Boxes) -> tuple[np.ndarray, np.ndarray]:
    """For each level of the trie, its attribute's bits and the range of words that they lie in."""
    order = np.argsort(-cases.starts)
    first, last = cases.starts[order], cases.starts[order] + cases.sizes[order] - 1
    bit = np.arange(cases.bits.shape[1] * WORD)
    owned = (first[:, None] <= bit) & (bit <= last[:, None])
    fields = np.packbits(owned, axis=1, bitorder="little").view("<u8")
    return fields, np.column_stack([first // WORD, last // WORD + 1])


@njit(cache=True)
def _branches(
    cases: np.ndarray, fields: np.ndarray, spans: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return where each case leaves the one before it, and the next case off each branch."""
    levels = len(fields)
    forks = np.zeros(len(cases) + 1, np.int32)
    skips = np.empty((len(cases), levels), np.int32)
    for case in range(len(cases) - 1, -1, -1):
        for level in range(levels - 1, -1, -1):
            skips[case, level] = skips[case + 1, level] if level < forks[case + 1] else case + 1
            for word in range(spans[level, 0], spans[level, 1]):
                if case > 0 and (cases[case, word] ^ cases[case - 1, word]) & fields[level, word]:
                    forks[case] = level
    return forks, skips


@njit(cache=True)
def _cases_met(trie: tuple, box: np.ndarray, met: np.ndarray) -> int:
    """Write the cases that share a state with `box` into `met`; return their number."""
    cases, fields, spans, forks, skips = trie
    count = case = level = 0
    while case < len(cases):
        shared = np.uint64(0)
        for word in range(spans[level, 0], spans[level, 1]):
            shared |= cases[case, word] & box[word] & fields[level, word]
        if shared and level + 1 < len(fields):
            level += 1
            continue
        if shared:
            met[count] = case
            count += 1
        case = skips[case, level]
        level = forks[case]
    return count


@njit(cache=True)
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


@njit(cache=True)
def _extend(
    trie: tuple,
    case_weights: np.ndarray,
    bits: np.ndarray,
    weights: np.ndarray,
    slots: np.ndarray,
    done: int,
    count: int,
) -> tuple[int, int]:
    """Weigh and intersect the tuples from `done` on, until all are done or `bits` is full."""
    cases = trie[0]
    for row in range(count):
        slots[_slot_of(bits[row], bits, slots)] = row
    met = np.empty(len(cases), np.int64)
    overlap = np.empty(bits.shape[1], np.uint64)
    while done < count:
        box, weight = bits[done], 0.0
        for i in range(_cases_met(trie, box, met)):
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
