"""Simple kriging of each held-out block from the sold segments of the other folds.

The segments are first averaged in small cells, and a block is predicted from the cells nearest to
it, so that the work grows only with the number of blocks.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from geoposs.streets.blocks import squares

_CELLS_ACROSS, _NEAREST_CELLS = 4, 64
# The ranges that are tried, in blocks.
_RANGES = np.array([0.25, 0.5, 1, 2])
# Each street's own variance, beside 1 for the smooth field.
_NUGGET = 0.15


def kriged(
    values: np.ndarray,
    noise: np.ndarray,
    xy: np.ndarray,
    fold: np.ndarray,
    size: float,
    wanted: np.ndarray,
) -> np.ndarray:
    """Predictions (range, wanted segment, column) under Matérn 3/2 covariances of several ranges.

    `values` runs over (segment, fold, column), and a segment in fold k is predicted from
    ``values[:, k]`` of the other folds. `noise` is each segment's error variance, in units of the
    field's. The blocks, which each lie in one `fold`, are the squares of this `size`.
    """
    cell, precision = squares(xy, size / _CELLS_ACROSS), 1 / (noise + _NUGGET)
    cell_noise, first = 1 / np.bincount(cell, precision), np.unique(cell, return_index=True)[1]
    averaging = sparse.csr_array((precision * cell_noise[cell], (cell, np.arange(len(xy)))))
    centres, ranges = averaging @ xy, size * _RANGES[:, None, None]

    def covariance(these: np.ndarray, those: np.ndarray) -> np.ndarray:
        reach = np.abs(np.subtract.outer(these @ [1, 1j], those @ [1, 1j])) / ranges
        return (1 + reach) * np.exp(-reach)

    found = np.empty((len(ranges), len(wanted), values.shape[2]))
    for number, of_fold in pd.Series(wanted).groupby(fold[wanted]):
        known, means = np.flatnonzero(fold[first] != number), averaging @ values[:, number]
        tree, ranks = KDTree(centres[known]), 1 + np.arange(min(_NEAREST_CELLS, len(known)))
        for _, block in of_fold.groupby(squares(xy[of_fold], size)):
            points = xy[block]
            near = known[tree.query(points.mean(axis=0), ranks)[1]]
            among = covariance(centres[near], centres[near]) + np.diag(cell_noise[near])
            solved = np.linalg.solve(among, means[None, near])
            found[:, block.index] = covariance(points, centres[near]) @ solved
    return found
