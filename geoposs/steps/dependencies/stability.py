"""How firmly one column goes with another, judged block by block.

Neighbouring streets are alike, so any two smooth maps seem related. An edge therefore holds in a
bootstrap of the blocks only if it passes two tests there:

- across the town, the parent tells `margin` times more about the child than it does at its best
  after being moved to other parts of the town;
- within the blocks, parent and child go together in the same way as across the town. This test
  takes location out.

For the city as it is, an edge need only beat the luck that `Selection` finds by shuffling.
Each block is scored by the pattern of all the others, so that every score is out of sample.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from geoposs.graphs.limits import check_cells

BOOTSTRAPS = 4000
MOVES = np.linspace(0.1, 0.9, 49)  # shifts of the placebos, as shares of the streets' order
PRIOR = 1.0  # a pseudo-count of streets for each combination of bins
MAX_BLOCKS = 400  # with more, neighbouring blocks are resampled together


class Bootstrap:
    """Redraws of the blocks. Streets must come in an order that keeps neighbours together."""

    def __init__(self, blocks: np.ndarray, seed: int) -> None:
        # Numbered along that order, a region's blocks can be merged with their neighbours.
        _, firsts, blocks = np.unique(blocks, return_index=True, return_inverse=True)
        self.count = min(len(firsts), MAX_BLOCKS)
        self.blocks = firsts.argsort().argsort()[blocks]
        self.groups = np.arange(len(firsts)) * self.count // len(firsts)
        chances = np.full(self.count, 1 / self.count)
        self._draws = np.random.default_rng(seed).multinomial(self.count, chances, BOOTSTRAPS) * 1.0

    def totals(self, scores: np.ndarray) -> np.ndarray:
        """Add up the blocks' scores in each redraw."""
        return self._draws @ np.bincount(self.groups, scores)


class Strength(NamedTuple):
    information: float  # the gain in predicting the child from the parent, over all streets
    clarity: float  # the same within blocks, in standard errors


class Link:
    """What a parent adds to the other parents of a child.

    `child` holds each street's shares of the child's values. Parents are codes, -1 if unknown.
    """

    def __init__(
        self,
        child: np.ndarray,
        parent: np.ndarray,
        others: Sequence[np.ndarray],
        redraws: Bootstrap,
    ) -> None:
        known = (parent >= 0) & child.any(axis=1)
        strata = np.zeros(len(parent), int)
        for codes in others:
            strata = pd.factorize(strata * (codes.max() + 2) + codes + 1, sort=True)[0]
        blocks = len(redraws.groups)
        self._shape = (blocks, strata.max() + 1, parent.max() + 1)
        axes = ["blocks", "other parents", "parent", "child"]
        sizes = zip(axes, [*self._shape, child.shape[1]], strict=True)
        check_cells(dict(sizes), "Lower max_parents or bins, or merge some values.")
        self._starts = ((redraws.blocks * self._shape[1] + strata) * self._shape[2])[known]
        self._child, self._parent, self._redraws = child[known].T.copy(), parent[known], redraws

    def strength(self) -> Strength:
        across, within = self._scores()
        return Strength(across.sum(), within.sum() / max(within.std() * len(within) ** 0.5, 1e-9))

    def stability(self, margin: float, least: float = 0.0) -> float:
        """Return the share of the redraws in which the edge holds, or a bound if below `least`."""
        across, within = map(self._redraws.totals, self._scores())
        chance = 0.0
        for move in [*MOVES[: len(MOVES) * bool(margin)], None]:
            share = np.mean((across > margin * chance + 1e-9) & (within > 1e-9))
            if move is None or share < least:
                break
            counts = self._counts(np.roll(self._parent, int(move * len(self._parent))))
            chance = max(chance, float((counts * _log_ratios(counts)).sum()))
        return float(share)

    def share_above(self, information: float) -> float:
        """Return the share of the redraws in which the parent tells more than that."""
        return float(np.mean(self._redraws.totals(self._scores()[0]) > information + 1e-9))

    def _scores(self) -> tuple[np.ndarray, np.ndarray]:
        """Each block's score as it is, and less what it would be if shuffled within the block."""
        counts = self._counts(self._parent)
        totals = counts.sum(axis=(0, -1), keepdims=True).clip(1e-12)
        shuffled = counts.sum(axis=0, keepdims=True) * counts.sum(axis=-1, keepdims=True) / totals
        ratios = _log_ratios(counts)
        across, within = (
            np.sum(each * ratios, axis=(0, 2, 3)) for each in (counts, counts - shuffled)
        )
        return across, within

    def _counts(self, parent: np.ndarray) -> np.ndarray:
        """Count streets by child, block, other parents and parent."""
        cells, size = self._starts + parent, int(np.prod(self._shape))
        counts = [np.bincount(cells, shares, size) for shares in self._child]
        return np.reshape(counts, (-1, *self._shape))


def _log_ratios(counts: np.ndarray) -> np.ndarray:
    """For each block: how much likelier the parent makes each child value in the other blocks."""
    elsewhere = (counts.sum(axis=1, keepdims=True) - counts).clip(0)
    without = elsewhere.sum(axis=-1, keepdims=True) + PRIOR
    without /= without.sum(axis=0)
    given = elsewhere + PRIOR * len(counts) * without
    return np.log(given / given.sum(axis=0) / without)
