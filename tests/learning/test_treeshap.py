import numpy as np
import pytest
import shap
import xgboost as xgb

from geoposs.learning import treeshap
from geoposs.learning.treeshap import shap_values


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, 5)).round(1).astype(np.float32)
    y = 10 + X[:, 0] * X[:, 1] + np.sin(3 * X[:, 2]) + rng.normal(size=700)
    X[rng.random(X.shape) < 0.15] = np.nan
    return X, y


@pytest.mark.parametrize(
    "settings",
    [
        {"max_depth": 1},
        {"max_depth": 3},
        {"max_depth": 8},
        {"max_depth": 11},
        {"max_depth": 5, "gamma": 1e9},
        {"max_depth": 5, "gamma": 9, "tree_method": "exact"},
    ],
    ids=["stumps", "one table a tree", "deep", "too deep for tables", "no split", "pruned"],
)
def test_values_equal_tree_explainers(data, settings, monkeypatch):
    monkeypatch.setattr(treeshap, "_BLOCK_ROWS", 256)
    X, y = data
    booster = xgb.train(settings, xgb.DMatrix(X, y, weight=1 + np.arange(len(y)) % 3), 12)
    values, baseline = shap_values(booster, X)
    assert values == pytest.approx(shap.TreeExplainer(booster).shap_values(X), abs=1e-5)
    assert values.sum(axis=1) + baseline == pytest.approx(booster.inplace_predict(X), abs=1e-4)


@pytest.mark.parametrize("rows", [0, 3])
def test_a_few_rows_get_what_they_get_among_many(data, rows):
    X, y = data
    booster = xgb.train({"max_depth": 3}, xgb.DMatrix(X, y), 12)
    (few, baseline), (many, expected) = shap_values(booster, X[:rows]), shap_values(booster, X)
    assert few == pytest.approx(many[:rows], abs=1e-5)
    assert baseline == pytest.approx(expected, abs=1e-5)
