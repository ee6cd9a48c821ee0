import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from geoposs import GeopossWarning, InputError, PossibilisticRegressor


@pytest.fixture(scope="module")
def crossed():
    """A label that no sum of stumps can follow."""
    frame = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (300, 2)), columns=["a", "b"])
    return frame, 5 * frame["a"] * frame["b"] + frame["a"]


def predictions(crossed, **settings):
    return PossibilisticRegressor(n_estimators=15, **settings).fit(*crossed).predict(crossed[0])


def test_no_patience_means_no_early_stopping(crossed):
    expected = predictions(crossed, early_stopping_rounds=None)
    assert (predictions(crossed, early_stopping_rounds=0) == expected).all()


def test_a_depth_is_chosen_without_early_stopping_too(crossed):
    expected = predictions(crossed, max_depth=6, early_stopping_rounds=None)
    assert (predictions(crossed, max_depth=(1, 6), early_stopping_rounds=None) == expected).all()


def test_having_nothing_to_hold_back_is_told(crossed):
    with pytest.warns(GeopossWarning, match="from 1 group.*all 5 trees"):
        PossibilisticRegressor(n_estimators=5).fit(*crossed, groups=np.zeros(300))
    with pytest.warns(GeopossWarning, match="at depth 1"):
        predictions(crossed, max_depth=(1, 6), validation_fraction=0)


def test_a_monotone_feature_only_ever_raises_or_lowers(crossed):
    a, b = np.meshgrid(np.linspace(-1, 1, 30), np.linspace(-1, 1, 30))
    grid = pd.DataFrame({"b": b.ravel(), "a": a.ravel()})

    def surface(constraints):
        fitted = PossibilisticRegressor(n_estimators=20, monotone_constraints=constraints)
        return fitted.fit(*crossed).predict(grid).reshape(a.shape)

    assert np.diff(surface(None), axis=1).min() < 0
    bound = surface({"b": -1, "a": 1})
    assert np.diff(bound, axis=1).min() == 0 < np.diff(bound, axis=1).max()
    assert np.diff(bound, axis=0).max() == 0


@pytest.mark.parametrize(
    "settings",
    [
        {"estimator": "forest"},
        {"estimator": Ridge},
        {"estimator": LogisticRegression()},
        {"error": ["squared"]},
        {"temper": np.nan},
        {"smooth": "no"},
        {"max_iter": 0, "estimator": Ridge()},
        {"n_estimators": 0},
        {"n_estimators": 2.5},
        {"learning_rate": 0},
        {"max_depth": ()},
        {"max_depth": (2, -1)},
        {"min_child_weight": -1},
        {"subsample": 0},
        {"colsample_bytree": 50},
        {"reg_lambda": "1"},
        {"monotone_constraints": (1, 0)},
        {"monotone_constraints": {"a": 2}},
        {"monotone_constraints": {"c": 1}},
        {"monotone_constraints": {"a": 1}, "estimator": Ridge()},
        {"validation_fraction": 20},
        {"validation_fraction": -0.2},
        {"early_stopping_rounds": -1},
        {"n_jobs": 0.5},
        {"random_state": -1},
    ],
    ids=str,
)
def test_an_invalid_setting_is_named(crossed, settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        PossibilisticRegressor(**settings).fit(*crossed)


def test_settings_of_the_other_learner_are_not_ignored_silently(crossed):
    with pytest.warns(GeopossWarning, match="Ridge.*ignored: max_depth, client"):
        PossibilisticRegressor(Ridge(), max_depth=(2, 4)).fit(*crossed, client=object())
    with pytest.warns(GeopossWarning, match="XGBoost.*ignored: max_iter"):
        predictions(crossed, max_iter=3)
