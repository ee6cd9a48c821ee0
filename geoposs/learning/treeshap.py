"""Exact SHAP values of a booster, through small tables.

A leaf's part in a row's SHAP values depends only on which way the row goes at the splits above it.
Leaves that hang from at most eight splits, such as a whole tree of depth 3, thus share one table
with 256 entries per feature, and a row costs one look-up per feature. The values are TreeSHAP's.
"""

import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import xgboost as xgb

_MOST_SPLITS = 8
# For fewer rows, XGBoost's own routine is done before the tables are built.
_FEWEST_ROWS = 500
_BLOCK_ROWS = 32_768
# Row i tells, for each of the 256 patterns, whether it leaves split i the way missing values do.
_GOES_DEFAULT = (np.arange(2**_MOST_SPLITS) >> np.arange(_MOST_SPLITS)[:, None]) & 1 == 0
# Gauss-Legendre on [0, 1], exact up to degree 7.
_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(_MOST_SPLITS // 2)
_POINTS, _WEIGHTS = (_POINTS[:, None, None] + 1) / 2, _WEIGHTS[:, None, None] / 2

Tree = dict[str, Any]
Path = tuple[int, ...]  # the nodes from the root to a leaf


class _Bundle(NamedTuple):
    """Some leaves of a tree: their splits, and each feature's SHAP value by pattern of turns."""

    splits: list[tuple[int, Any, Any]]  # feature, test that NaN fails, threshold
    tables: dict[int, np.ndarray]
    mean: float


def shap_values(booster: xgb.Booster, matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """Return each row's contribution per feature, and the baseline that they are added to."""
    if len(matrix) < _FEWEST_ROWS:
        return _by_xgboost(booster, matrix)
    learner = json.loads(booster.save_raw("json"))["learner"]
    trees = learner["gradient_booster"]["model"]["trees"]
    paths = [list(_paths(tree)) for tree in trees]
    depth = max(len(path) - 1 for of_tree in paths for path in of_tree)
    if depth > _MOST_SPLITS or any(tree["categories"] for tree in trees):
        return _by_xgboost(booster, matrix)

    bundles = [
        _tabulate(tree, splits, leaves)
        for tree, of_tree in zip(trees, paths, strict=True)
        for splits, leaves in _bundled(of_tree)
    ]
    values = np.zeros(matrix.shape[::-1], np.float32)
    for start in range(0, len(matrix), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        _look_up(bundles, np.ascontiguousarray(matrix[rows].T, np.float32), values[:, rows])
    intercept = float(learner["learner_model_param"]["base_score"].strip("[]"))
    return values.T, intercept + sum(bundle.mean for bundle in bundles)


def _by_xgboost(booster: xgb.Booster, matrix: np.ndarray) -> tuple[np.ndarray, float]:
    # One more row gives the baseline even if there are none.
    rows = np.vstack([matrix, np.zeros((1, matrix.shape[1]), matrix.dtype)])
    data = xgb.DMatrix(rows, feature_types=booster.feature_types, enable_categorical=True)
    contributions = booster.predict(data, pred_contribs=True)
    return contributions[:-1, :-1], float(contributions[-1, -1])


def _paths(tree: Tree, above: Path = (0,)) -> Iterator[Path]:
    if tree["left_children"][above[-1]] < 0:
        yield above
    else:
        for side in ("left_children", "right_children"):
            yield from _paths(tree, (*above, tree[side][above[-1]]))


def _bundled(paths: list[Path]) -> Iterator[tuple[list[int], list[Path]]]:
    """Gather neighbouring leaves for as long as the splits above them fit in one pattern."""
    splits: set[int] = set()
    leaves: list[Path] = []
    for path in paths:
        if len(splits.union(path[:-1])) > _MOST_SPLITS:
            yield sorted(splits), leaves
            splits, leaves = set(), []
        splits.update(path[:-1])
        leaves.append(path)
    yield sorted(splits), leaves


def _tabulate(tree: Tree, splits: list[int], leaves: list[Path]) -> _Bundle:
    feature, threshold = tree["split_indices"], tree["split_conditions"]
    default_left, cover = tree["default_left"], tree["sum_hessian"]
    features = sorted({feature[node] for node in splits})
    tables, mean = np.zeros((len(features), 2 ** len(splits))), 0.0
    for path in leaves:
        # Per feature: the patterns that follow the path, and the share of training that did.
        met, share = np.ones(tables.shape), np.ones((len(features), 1))
        for node, child in pairwise(path):
            is_default = (child == tree["left_children"][node]) == default_left[node]
            at = features.index(feature[node])
            met[at] *= _GOES_DEFAULT[splits.index(node), : len(met[at])] == is_default
            share[at] *= cover[child] / cover[node]
        value = threshold[path[-1]]  # a leaf's value is stored in place of a threshold
        tables += value * _shapley(met, share)
        mean += value * share.prod()
    tests = [
        (feature[n], np.greater_equal if default_left[n] else np.less, np.float32(threshold[n]))
        for n in splits
    ]
    return _Bundle(tests, dict(zip(features, tables.astype(np.float32), strict=True)), mean)


def _shapley(met: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Each feature's part in a leaf of value 1, by pattern.

    Shapley's weighted sum over coalitions equals the integral over t in [0, 1] of the product,
    over the other features, of ``t * met + (1 - t) * share``.
    """
    gain = met - share
    factors = share + _POINTS * gain
    return gain * (_WEIGHTS * factors.prod(axis=1, keepdims=True) / factors).sum(axis=0)


def _look_up(bundles: list[_Bundle], by_feature: np.ndarray, values: np.ndarray) -> None:
    for splits, tables, _ in bundles:
        pattern = np.zeros(by_feature.shape[1], np.uint8)
        for feature, test, threshold in reversed(splits):
            pattern += pattern
            pattern += test(by_feature[feature], threshold).view(np.uint8)
        entries = pattern.astype(np.intp)
        for feature, table in tables.items():
            values[feature] += table.take(entries, mode="wrap")
