import numpy as np
import pandas as pd
import pytest

from geoposs import InputError, PossibilisticRegressor
from geoposs.learning.cross_validation import cross_validate, folds_of
from geoposs.learning.encoding import Encoding
from geoposs.learning.labels import make_labels

FOLD = np.arange(600) % 3


def problem(signal):
    rng = np.random.default_rng(0)
    # With so few values, every subset of the rows is binned alike.
    X = rng.integers(0, 12, (len(FOLD), 4)).astype(np.float32)
    sales = rng.normal(10 + signal * (X[:, :1] - X[:, 1:2]), 3, (len(X), 4)).round().clip(1, 20)
    return X, make_labels(np.eye(20, dtype=int)[sales.astype(int) - 1].sum(axis=1), "tempered")


def in_step(regressor, X, labels):
    folds = folds_of(FOLD, np.tile(np.arange(len(X))[:, None], 3), labels, smooth=True)
    return cross_validate(regressor, X, Encoding.from_frame(pd.DataFrame(X)), folds)


def test_each_fold_gets_the_trees_that_training_it_alone_gives():
    X, (pi, weight) = X_and_labels = problem(signal=0.8)
    regressor = PossibilisticRegressor(n_estimators=8, max_depth=2, early_stopping_rounds=None)
    found = in_step(regressor, *X_and_labels)
    assert found.rounds == 8
    for fold in range(3):
        rows = fold != FOLD
        alone = regressor.fit(X[rows], pi[rows], weight[rows]).predict(X)
        assert found.predicted[:, fold] == pytest.approx(alone, abs=1e-3)


def test_boosting_stops_at_once_where_there_is_nothing_to_learn():
    regressor = PossibilisticRegressor(learning_rate=0.3)
    assert in_step(regressor, *problem(signal=0)).rounds <= 3
    assert in_step(regressor, *problem(signal=0.8)).rounds > 5


def test_repeated_feature_names_are_named():
    X, (pi, _) = problem(signal=1)
    repeated = pd.DataFrame(X, columns=["a", "b", "a", "c"])
    with pytest.raises(InputError, match=r"repeat: \['a'\]"):
        PossibilisticRegressor().fit(repeated, pi)
    fitted = PossibilisticRegressor(n_estimators=2).fit(repeated.iloc[:, :2], pi)
    with pytest.raises(InputError, match=r"repeat: \['a'\]"):
        fitted.predict(repeated)
