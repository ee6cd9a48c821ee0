"""How closely a network fits the data that it was learned from. Smaller is better."""

from collections.abc import Hashable, Iterator, Mapping
from functools import reduce

import numpy as np
from scipy.special import rel_entr

from geoposs.graphs.data.algebra import MAX_MIN, SUM_PRODUCT, Kind, nonspecificity
from geoposs.graphs.data.boxes import Boxes
from geoposs.graphs.inference.join_tree import JoinTree, Tables
from geoposs.graphs.limits import BATCH_CELLS, check_among

FEW_STATES = 256  # a case with more is propagated, not listed
VARIANTS = ("min", "avg", "max")


def quality(cases: Boxes, factors: Tables, sizes: Mapping[Hashable, int], variant: str) -> float:
    """Return Q: the weighted sum, over cases, of the degree that the network gives each."""
    return float(cases.weights @ case_degrees(cases, factors, sizes, variant))


def case_degrees(
    cases: Boxes, factors: Tables, sizes: Mapping[Hashable, int], variant: str
) -> np.ndarray:
    """Give each case the smallest, the mean or the largest degree among its states."""
    check_among("variant of Q", variant, VARIANTS)
    degrees = reduce(np.minimum, (cases.smallest_cells(scope, table) for scope, table in factors))
    if variant == "min":
        return degrees

    states = cases.states()
    is_large = states > FEW_STATES
    for batch in _batches(np.flatnonzero((states > 1) & ~is_large), FEW_STATES * len(sizes)):
        degrees[batch] = _by_listing(cases.take(batch), factors, variant)
    if is_large.any():
        tree = JoinTree([scope for scope, _ in factors], sizes)
        tables = tree.load(factors, MAX_MIN)
        for batch in _batches(np.flatnonzero(is_large), sum(tree.cells)):
            boxes = cases.take(batch)
            allowed = [boxes.members(i).T.astype(float, order="C") for i in range(len(sizes))]
            largest = tree.totals(tables, allowed, MAX_MIN)
            if variant == "max":
                degrees[batch] = largest
            else:
                degrees[batch] = _mean_degrees(tree, tables, allowed, degrees[batch], largest)
    return degrees


def _by_listing(cases: Boxes, factors: Tables, variant: str) -> np.ndarray:
    """Take the largest or the mean degree over each case's states, by writing them all out."""
    owner, states = np.arange(len(cases)), np.empty((0, len(cases)), int)
    for attribute in range(len(cases.sizes)):
        repeated, values = np.nonzero(cases.members(attribute)[owner])
        owner, states = owner[repeated], np.vstack([states[:, repeated], values])
    degrees = reduce(np.minimum, (table[tuple(states[list(scope)])] for scope, table in factors))
    if variant == "max":
        return np.maximum.reduceat(degrees, np.searchsorted(owner, np.arange(len(cases))))
    return np.bincount(owner, degrees) / np.bincount(owner)


def _batches(rows: np.ndarray, cells_per_row: int) -> Iterator[np.ndarray]:
    step = max(1, BATCH_CELLS // cells_per_row)
    return (rows[start : start + step] for start in range(0, len(rows), step))


def _mean_degrees(
    tree: JoinTree,
    tables: list[np.ndarray],
    allowed: list[np.ndarray],
    smallest: np.ndarray,
    largest: np.ndarray,
) -> np.ndarray:
    """Integrate, over alpha, the share of each case's states that lie in the alpha-cut."""
    shares = [members / members.sum(axis=0) for members in allowed]
    levels = np.unique(np.concatenate([table.ravel() for table in tables]))
    means = smallest.copy()
    for level, rise in zip(levels[1:], np.diff(levels), strict=True):
        partly = (smallest < level) & (level <= largest)
        if partly.any():
            cut = [table >= level for table in tables]
            evidence = [share[:, partly] for share in shares]
            means[partly] += rise * tree.totals(cut, evidence, SUM_PRODUCT)
    return means


def decomposes(joint: np.ndarray, model: np.ndarray) -> bool:
    return bool(np.allclose(joint, model, rtol=1e-7, atol=0))


def divergence(joint: np.ndarray, model: np.ndarray, kind: Kind) -> float:
    """Return the specificity divergence or, for probabilities, the Kullback-Leibler one."""
    if kind == "probabilistic":
        return float(rel_entr(joint, model / model.sum()).sum() / np.log(2))
    capped = np.minimum(model, joint.max())
    return float(nonspecificity(capped.ravel()) - nonspecificity(joint.ravel()))
