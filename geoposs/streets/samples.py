"""Each segment's sales as counts per class: pooled, thinned, or held out without leaks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

# A median of this many pooled sales is trusted as a reference.
WELL_SAMPLED = 10


@dataclass(frozen=True)
class Samples:
    """`own` has a row of counts per segment, and `adjacency` says which segments touch."""

    own: np.ndarray
    adjacency: sparse.csr_array

    @cached_property
    def pooled(self) -> np.ndarray:
        return self.pool(self.own)

    @cached_property
    def size(self) -> np.ndarray:
        """The number of sales in each pooled sample."""
        return self.pool(self.own.sum(axis=1))

    def pool(self, values: np.ndarray) -> np.ndarray:
        """Add to each segment's values those of the segments that touch it."""
        return values + self.adjacency @ values

    def take(self, rows: np.ndarray) -> "Samples":
        return Samples(self.own[rows], self.adjacency[rows][:, rows])

    def thinned(self, rate: float | np.ndarray, rng: np.random.Generator) -> "Samples":
        """Keep each sale with probability `rate`."""
        return Samples(rng.binomial(self.own, rate).astype(self.own.dtype), self.adjacency)

    def without(self, held_out: np.ndarray) -> "Samples":
        """Drop every sale that is in the pooled sample of a held-out segment."""
        shared = self.pool(held_out.astype(int)) > 0
        return Samples(self.own * ~shared[:, None], self.adjacency)
