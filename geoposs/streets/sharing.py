"""What the sales that lie somewhere in a set of segments say of each segment.

`sets` has a row for each set, which shares 1 out among the segments. `counts` has a row for each
set too, with its sales in each price class.
"""

import numpy as np
from scipy import sparse

from geoposs.streets.layout import Layout

# A set of this radius holds about half of all the variance that prices owe to place.
_HALF_METRES = 400.0
_GOLDEN = (5**0.5 - 1) / 2


def vagueness(sets: sparse.csr_array, layout: Layout) -> np.ndarray:
    """How much places in each set may differ: 0 for a point, and towards 1 for a whole city."""
    xy, length = layout.centres - layout.centres[layout.order[0]], layout.lines.length.fillna(0)
    square = sets @ ((xy**2).sum(axis=1) + length.to_numpy() ** 2 / 12)
    metres = np.sqrt((square - ((sets @ xy) ** 2).sum(axis=1)).clip(1))
    return np.sqrt(metres / (metres + _HALF_METRES)).round(4)


def radius(vague: np.ndarray) -> np.ndarray:
    """In metres, of a set with this `vagueness`."""
    return _HALF_METRES * vague**2 / (1 - vague**2).clip(1e-4)


def dealt(sets: sparse.csr_array, counts: np.ndarray, layout: Layout) -> np.ndarray:
    """Allot each set's sales to its segments by their shares, evenly across price classes."""
    in_order, classes = sets[:, layout.order].sorted_indices(), counts.shape[1]
    of_set, price_class = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), classes)
    turn = np.arange(len(of_set)) - np.searchsorted(of_set, of_set)
    at = np.searchsorted(in_order.data.cumsum(), of_set + (0.49 + _GOLDEN * turn) % 1)
    at = at.clip(in_order.indptr[of_set], in_order.indptr[of_set + 1] - 1)
    cells = layout.order[in_order.indices[at]] * classes + price_class
    return np.bincount(cells, minlength=sets.shape[1] * classes).reshape(-1, classes)


def evidence(sets: sparse.csr_array, counts: np.ndarray, layout: Layout) -> np.ndarray:
    """As many sales as the sets are worth to each segment's pooled sample.

    A set that lies within the pool counts in full. Of a wider one the pool has only a share, and
    may differ from the rest, so that even a thousand sales of a zone count for one or two.
    """
    reach, size = (sets + sets @ layout.adjacency).tocoo(), counts.sum(axis=1)
    share, of_set = reach.data.clip(max=1), reach.row
    unlikeness = vagueness(sets, layout)[of_set] ** 2 * (1 - share)
    reach.data = share / (1 + size[of_set] * share * unlikeness)
    running = np.floor((reach.T @ counts).cumsum(axis=1).round(6) + 0.5)
    return np.diff(running, axis=1, prepend=0).astype(int)
