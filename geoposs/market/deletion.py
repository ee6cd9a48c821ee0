"""What a penalised least-squares fit would have been without a few of its rows (Cook, 1977).

Rows and residuals are multiplied by the roots of their weights. With A the normal matrix, X and r
the deleted rows and their residuals, and H = X A⁻¹ X', the estimate at a row x falls by
x' A⁻¹ X' (I - H)⁻¹ r, and its variance grows by x' A⁻¹ X' (I - H)⁻¹ X A⁻¹ x.

Many groups of rows are deleted, each by itself. A group is a row of positions, filled up with -1.
"""

import numpy as np


def inflated(hat: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """(I - H)⁻¹ v, for each group's block H of the hat matrix and its vector v."""
    return np.linalg.solve(np.eye(hat.shape[-1]) - hat, vectors[..., None])[..., 0]


def members(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The `values` of each group's rows, and zero where it has no more."""
    found = values[groups]
    found[groups < 0] = 0
    return found


def as_groups(group: np.ndarray, row: np.ndarray, count: int) -> np.ndarray:
    """So many groups, from pairs of a group and a row. A pair may be repeated."""
    size = row.max(initial=0) + 1
    group, row = np.divmod(np.unique(group.astype(np.int64) * size + row), size)
    slot = np.arange(len(group)) - np.searchsorted(group, group)
    groups = np.full((count, slot.max(initial=0) + 1), -1)
    groups[group, slot] = row
    return groups


def packed(groups: np.ndarray) -> np.ndarray:
    """The same groups, with no row twice and no gap."""
    return as_groups(np.nonzero(groups >= 0)[0], groups[groups >= 0], len(groups))
