"""Exact SHAP values of a booster, through one small table per leaf.

A leaf's share in a row's SHAP values depends only on which of the leaf's conditions the row meets,
one condition per feature on the path. With d features that is 2**d patterns, tabulated once, so a
row costs d look-ups per leaf where TreeSHAP spends about d**2 steps. The values are TreeSHAP's.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np
import xgboost as xgb

# Past this depth the tables cost more than they save.
_MAX_DEPTH = 8
_BLOCK_ROWS = 512
_CHUNK_LEAVES = 2048


class _Leaves(NamedTuple):
    """Each leaf's conditions, one per feature on its path. Unused slots are always met."""

    value: np.ndarray
    feature: np.ndarray
    low: np.ndarray  # a row meets a condition if low <= x < high...
    high: np.ndarray
    takes_missing: np.ndarray  # ...or if x is missing and this is set
    share: np.ndarray  # of the training weight that met it


def shap_values(booster: xgb.Booster, matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """Return each row's contribution per feature, and the baseline that they are added to."""
    learner = json.loads(booster.save_raw("json"))["learner"]
    trees = learner["gradient_booster"]["model"]["trees"]
    leaves = None if any(tree["categories"] for tree in trees) else _leaves(trees)
    if leaves is None:
        data = xgb.DMatrix(matrix, feature_types=booster.feature_types, enable_categorical=True)
        contributions = booster.predict(data, pred_contribs=True)
        return contributions[:, :-1], float(contributions[0, -1])

    chunks = [slice(at, at + _CHUNK_LEAVES) for at in range(0, len(leaves.value), _CHUNK_LEAVES)]
    tables = np.concatenate([_tables(leaves.value[c], leaves.share[c]) for c in chunks])
    values = np.empty(matrix.shape, np.float32)

    def explain_block(start: int) -> None:
        by_feature = np.ascontiguousarray(matrix[start : start + _BLOCK_ROWS].T, np.float32)
        values[start : start + _BLOCK_ROWS] = _look_up(by_feature, *leaves[1:5], tables).T

    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as threads:
        list(threads.map(explain_block, range(0, len(matrix), _BLOCK_ROWS)))
    intercept = float(learner["learner_model_param"]["base_score"].strip("[]"))
    return values, intercept + float(leaves.value @ leaves.share.prod(axis=1))


def _leaves(trees: list[dict]) -> _Leaves | None:
    """Climb from all leaves to their roots at once; None if the trees are too deep."""

    def joined(field: str, dtype: type) -> np.ndarray:
        return np.concatenate([tree[field] for tree in trees]).astype(dtype)

    sizes = [len(tree["parents"]) for tree in trees]
    root = np.repeat(np.cumsum(sizes) - sizes, sizes)
    left_child, parent = joined("left_children", int), joined("parents", int) + root
    split, threshold = joined("split_indices", int), joined("split_conditions", np.float32)
    missing_goes_left, cover = joined("default_left", bool), joined("sum_hessian", float)

    # Pruning leaves nodes in the arrays that no parent leads to; they have this split index.
    node = np.flatnonzero((left_child < 0) & (split != np.iinfo(np.int32).max))
    shape = (len(node), _MAX_DEPTH)
    leaves = _Leaves(
        value=threshold[node].astype(float),  # a leaf's value is stored in place of a threshold
        feature=np.full(shape, -1),
        low=np.full(shape, -np.inf, np.float32),
        high=np.full(shape, np.inf, np.float32),
        takes_missing=np.ones(shape, bool),
        share=np.ones(shape),
    )
    for _ in range(_MAX_DEPTH):
        leaf = np.flatnonzero(node != root[node])
        child, above = node[leaf], parent[node[leaf]]
        slots = leaves.feature[leaf]
        at = leaf, ((slots == split[above, None]) | (slots < 0)).argmax(axis=1)
        went_left = left_child[above] + root[above] == child
        leaves.feature[at] = split[above]
        leaves.low[at] = np.maximum(leaves.low[at], np.where(went_left, -np.inf, threshold[above]))
        leaves.high[at] = np.minimum(leaves.high[at], np.where(went_left, threshold[above], np.inf))
        leaves.takes_missing[at] &= missing_goes_left[above] == went_left
        leaves.share[at] *= cover[child] / cover[above]
        node[leaf] = above
    if (node != root[node]).any():
        return None
    used = max(1, (leaves.feature >= 0).sum(axis=1).max())
    return _Leaves(leaves.value, *(np.ascontiguousarray(part[:, :used]) for part in leaves[1:]))


def _tables(value: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Contributions by leaf, condition and pattern of conditions met.

    Shapley's weighted sum over coalitions equals the integral over t in [0, 1] of the product,
    over the other conditions, of ``t * met + (1 - t) * share``: a polynomial that Gauss-Legendre
    integrates exactly.
    """
    depth = share.shape[1]
    met = (np.arange(2**depth) >> np.arange(depth)[:, None]) & 1
    gain = met - share[:, :, None]
    integral = np.zeros_like(gain)
    for point, weight in zip(*np.polynomial.legendre.leggauss((depth + 1) // 2), strict=True):
        factors = share[:, :, None] + gain * (point + 1) / 2
        integral += weight / 2 * factors.prod(axis=1, keepdims=True) / factors
    return (value[:, None, None] * gain * integral).astype(np.float32)


@numba.njit(nogil=True, cache=True)
def _look_up(
    by_feature: np.ndarray,
    feature: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    takes_missing: np.ndarray,
    tables: np.ndarray,
) -> np.ndarray:
    rows = by_feature.shape[1]
    values = np.zeros(by_feature.shape)
    pattern = np.empty(rows, np.uint32)
    for leaf in range(len(feature)):
        pattern[:] = 0
        for slot in range(feature.shape[1]):
            x = by_feature[max(feature[leaf, slot], 0)]
            lo, hi, missing = low[leaf, slot], high[leaf, slot], takes_missing[leaf, slot]
            bit = np.uint32(1 << slot)
            for row in range(rows):
                met = ((lo <= x[row]) & (x[row] < hi)) | (missing & (x[row] != x[row]))
                pattern[row] |= bit if met else np.uint32(0)
        for slot in range(feature.shape[1]):
            if feature[leaf, slot] >= 0:
                total, table = values[feature[leaf, slot]], tables[leaf, slot]
                for row in range(rows):
                    total[row] += table[pattern[row]]
    return values
