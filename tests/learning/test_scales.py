"""Numbers and intervals on any scale, and scikit-learn's own checks."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

from geoposs import InputError, PossibilisticRegressor
from geoposs.learning.explanation import contributions
from geoposs.possibility import from_intervals, huber

QUICK = {"n_estimators": 30, "learning_rate": 0.3, "max_depth": 2}


def expected_failures(regressor):
    check = "check_sample_weight_equivalence_on_dense_data"
    if regressor.estimator is None and regressor.early_stopping_rounds:
        return {check: "a row's copies are held back one by one, and a weighted row as a whole"}
    return {}


@pytest.mark.filterwarnings("ignore::geoposs.GeopossWarning")
@parametrize_with_checks(
    [
        PossibilisticRegressor(n_estimators=5),
        PossibilisticRegressor(n_estimators=5, early_stopping_rounds=None),
        PossibilisticRegressor(Ridge(), max_iter=2),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def problem():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (400, 2))
    return X, 3 * X[:, 0] + X[:, 1] + rng.normal(0, 0.1, 400)


def test_plain_numbers_are_ordinary_regression():
    X, y = load_diabetes(return_X_y=True)
    fitted = PossibilisticRegressor(LinearRegression()).fit(X, np.log(y))
    expected = LinearRegression().fit(X, np.log(y)).predict(X)
    assert fitted.predict(X) == pytest.approx(expected, rel=1e-4)
    assert fitted.score(X, np.log(y)) == pytest.approx(-np.mean((expected - np.log(y)) ** 2), 1e-4)
    assert r2_score(y, cross_val_predict(PossibilisticRegressor(**QUICK), X, y)) > 0.35


@pytest.mark.parametrize("error", ["squared", "absolute", "huber"])
@pytest.mark.parametrize(("shift", "factor"), [(0, 1e-9), (1e12, 1e3)])
def test_the_unit_and_the_origin_do_not_matter(problem, error, shift, factor):
    X, y = problem
    regressor = PossibilisticRegressor(error=error, **QUICK)
    plain = regressor.fit(X, y).predict(X)
    assert r2_score(y, plain) > 0.95
    moved = regressor.fit(X, shift + factor * y).predict(X)
    assert (moved - shift) / factor == pytest.approx(plain, abs=1e-3)


def test_whole_prices_are_numbers_and_errors_are_in_their_unit(problem):
    X, y = problem
    price = (500_000 + 100_000 * y).astype(int)
    regressor = PossibilisticRegressor(error=huber(50_000), validation_fraction=0.5, **QUICK)
    regressor.fit(X, price, groups=np.arange(400) % 2)
    assert regressor.n_classes_ is None
    assert r2_score(price, regressor.predict(X)) > 0.95
    halves = [-regressor.score(X[half::2], price[half::2]) for half in (0, 1)]
    assert regressor.validation_loss_ == pytest.approx(max(halves), rel=1e-4)
    explained = contributions(regressor, pd.DataFrame(X))
    total = explained.values.sum(axis=1) + explained.baseline
    assert total.to_numpy() == pytest.approx(regressor.predict(X), abs=1)


@pytest.mark.parametrize("smooth", [True, False])
@pytest.mark.parametrize("error", ["squared", "absolute", "huber"])
def test_whole_classes_give_what_their_table_of_degrees_gives(problem, error, smooth):
    X, y = problem
    classes = (10 + 2 * y).round()
    regressor = PossibilisticRegressor(error=error, smooth=smooth, **QUICK)
    by_table = regressor.fit(X, from_intervals(classes, classes)).predict(X)
    assert regressor.fit(X, classes).predict(X).tolist() == by_table.tolist()
    assert regressor.n_classes_ == classes.max()


@pytest.mark.parametrize("options", [QUICK, {"estimator": LinearRegression()}], ids=str)
def test_lopsided_and_open_intervals_beat_their_midpoints(problem, options):
    X, y = problem
    side = np.random.default_rng(1).random(len(y))
    ends = np.column_stack([y - 3 * (side > 0.7), y + 3 * (side <= 0.7)])
    midpoints = PossibilisticRegressor(**options).fit(X, ends.mean(axis=1)).predict(X)
    ends[side < 0.2, 1], ends[side > 0.95] = np.nan, [-np.inf, np.inf]
    predicted = PossibilisticRegressor(**options).fit(X, ends).predict(X)
    assert np.abs(predicted - y).mean() < 0.75 * np.abs(midpoints - y).mean()


def test_intervals_come_as_columns_or_from_pandas(problem):
    X, y = problem
    bands = pd.Series(pd.cut(y, [-np.inf, -2, 0, 1, 3]))
    assert bands.hasnans
    index = pd.IntervalIndex(bands)
    ends = pd.DataFrame({"from": index.left, "to": index.right})
    regressor = PossibilisticRegressor(**QUICK)
    expected = regressor.fit(X, ends.to_numpy()).predict(X).tolist()
    for labels in (bands, index, ends, ends.astype("Float64")):
        assert regressor.fit(X, labels).predict(X).tolist() == expected


def test_two_columns_of_degrees_are_still_two_classes(problem):
    X, y = problem
    fitted = PossibilisticRegressor(**QUICK).fit(X, np.column_stack([y < 0, y >= 0]))
    assert fitted.n_classes_ == 2
    assert np.mean(fitted.predict(X).round() == 1 + (y >= 0)) > 0.95


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([[1, 2], [5, 4], [1, 1]], "row 1.*lower end first"),
        ([1.5, 2, np.nan], "row 2"),
        (["cheap", "dear", "dear"], "must be numbers"),
        ([[np.nan, np.inf]] * 3, "No label says anything"),
    ],
)
def test_unusable_labels_are_named(labels, cause):
    with pytest.raises(InputError, match=cause):
        PossibilisticRegressor().fit([[1], [2], [3]], labels)
