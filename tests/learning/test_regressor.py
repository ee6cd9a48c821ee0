import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from geoposs import GeopossWarning, InputError, PossibilisticRegressor
from geoposs.learning.boosting import BINS
from geoposs.learning.objective import Objective
from geoposs.possibility import estimate, from_intervals, gradient, loss
from geoposs.possibility.error_functions import as_error_function


@pytest.fixture(scope="module")
def problem():
    """Features, the true class, and an interval around it that is never centred on it."""
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (600, 3))
    truth = (10.5 + 6 * X[:, 0] + 2 * X[:, 1]).round()
    upwards = rng.random(600) < 0.8
    return X, truth, from_intervals(truth - 5 * ~upwards, truth + 5 * upwards)


def error_of(regressor, X, truth):
    return np.sqrt(np.mean((regressor.predict(X) - truth) ** 2))


@pytest.mark.parametrize("error", ["squared", "absolute", "huber"])
def test_the_objective_is_the_weighted_loss(error):
    rng = np.random.default_rng(1)
    pi, weight = estimate(rng.poisson(0.2, (50, 20))), rng.random(50)
    rows, points = rng.permutation(50)[:30], rng.uniform(-1, 22, 30)
    function = as_error_function(error)
    objective = Objective(pi, weight, function, smooth=False)
    expected = np.average(loss(points, pi[rows], error=error), weights=weight[rows])
    assert objective.loss(points, rows) == pytest.approx(expected, rel=1e-5)
    assert objective.step(points, rows) * function.curvature == pytest.approx(
        gradient(points, pi[rows], error=error), abs=1e-4
    )
    above, below = (loss(points + side, pi[rows], error=error) for side in (0.5, -0.5))
    wide = Objective(pi, weight, function, smooth=True).step(points, rows)
    assert wide * function.curvature == pytest.approx(above - below, abs=1e-3)


@pytest.mark.parametrize("smooth", [True, False])
def test_a_memo_changes_no_step(smooth):
    rng = np.random.default_rng(2)
    pi, rows, memo = estimate(rng.poisson(0.2, (50, 20))), rng.permutation(50)[:30], {}
    objective = Objective(pi, np.ones(50), as_error_function("squared"), smooth=smooth)
    for points in 10 + rng.normal(0, 0.4, (20, 30)).cumsum(axis=0):
        assert (objective.step(points, rows, memo) == objective.step(points, rows)).all()


def test_certain_labels_give_xgboosts_own_squared_error(problem):
    X, truth, _ = problem
    weight = np.random.default_rng(0).uniform(0.5, 2, len(X))
    settings = {"n_estimators": 20, "learning_rate": 0.3, "max_depth": 3}
    ours = PossibilisticRegressor(early_stopping_rounds=None, **settings).fit(X, truth, weight)
    mean = np.average(truth, weights=weight)
    theirs = xgb.train(
        {"base_score": mean, "eta": 0.3, "max_depth": 3, "max_bin": BINS},
        xgb.QuantileDMatrix(
            X, truth, max_bin=BINS, weight=weight, ref=xgb.QuantileDMatrix(X, max_bin=BINS)
        ),
        20,
    )
    assert ours.predict(X) == pytest.approx(theirs.inplace_predict(X), abs=1e-3)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"error": "absolute"},
        {"error": "huber"},
        {"estimator": LinearRegression()},
        {"estimator": LinearRegression(), "error": "huber"},
    ],
    ids=str,
)
def test_the_loss_beats_interval_midpoints(problem, options):
    X, truth, pi = problem
    midpoints = LinearRegression().fit(X, pi @ np.arange(1, 21) / pi.sum(axis=1))
    fitted = PossibilisticRegressor(**options).fit(X, pi)
    assert error_of(fitted, X, truth) < 0.75 * error_of(midpoints, X, truth)


def test_early_stopping_keeps_the_trees_with_the_lowest_weighted_loss(problem):
    X, truth, _ = problem
    rng = np.random.default_rng(0)
    noisy = (truth + rng.integers(-6, 7, len(X))).clip(1, 20)
    weight, halves = rng.random(len(X)), np.arange(len(X)) % 2
    fitted = PossibilisticRegressor(validation_fraction=0.5).fit(X, noisy, weight, groups=halves)
    assert fitted.n_iter_ < 100
    squares = (fitted.predict(X) - noisy) ** 2
    by_half = [
        np.average(squares[halves == half], weights=weight[halves == half]) for half in (0, 1)
    ]
    assert fitted.validation_loss_ == pytest.approx(max(by_half), rel=1e-4)


def test_weightless_and_unknown_rows_change_nothing(problem):
    X, _, pi = problem
    regressor = PossibilisticRegressor(n_estimators=10, early_stopping_rounds=None)
    plain = clone(regressor).fit(X, pi).predict(X)
    labels = np.vstack([pi, pi[::-1], np.ones_like(pi)])
    weight = np.repeat([1, 0, 1], len(X))
    assert regressor.fit(np.tile(X, (3, 1)), labels, weight).predict(X) == pytest.approx(plain)


def test_pipelines_and_grid_search(problem):
    X, _, pi = problem
    pipeline = make_pipeline(StandardScaler(), PossibilisticRegressor())
    grid = {"possibilisticregressor__n_estimators": [1, 40]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(X, pi)
    assert search.best_params_ == {"possibilisticregressor__n_estimators": 40}
    assert search.score(X, pi) == pytest.approx(-loss(search.predict(X), pi).mean())


def test_other_learners_are_seeded_and_weighted(problem):
    X, truth, pi = problem
    forest = PossibilisticRegressor(RandomForestRegressor(3), max_iter=2)
    assert (forest.fit(X, pi).predict(X) == clone(forest).fit(X, pi).predict(X)).all()

    linear, weight = make_pipeline(StandardScaler(), LinearRegression()), np.exp(3 * X[:, 2])
    expected = LinearRegression().fit(X, truth, weight).predict(X)
    fitted = PossibilisticRegressor(linear).fit(X, truth, weight)
    assert fitted.predict(X) == pytest.approx(expected, abs=1e-3)
    with pytest.warns(GeopossWarning, match="no sample weights"):
        PossibilisticRegressor(KNeighborsRegressor(), max_iter=1).fit(X, truth, weight)


def test_columns_go_by_name_and_categories_keep_their_meaning():
    frame = pd.DataFrame({"road": ["a", "b", "c", None] * 25, "area[0]": 1.0})
    fitted = PossibilisticRegressor(early_stopping_rounds=None, n_estimators=90)
    fitted.fit(frame, [2, 8, 14, 19] * 25)
    elsewhere = pd.DataFrame({"extra": 0, "area[0]": np.inf, "road": ["c", "b", "new"]})
    assert fitted.predict(elsewhere) == pytest.approx([14, 8, 19], abs=0.05)
    with pytest.raises(InputError, match="road"):
        fitted.predict(frame.drop(columns="road"))


def test_misuse_is_named(problem):
    X, _, pi = problem
    with pytest.raises(NotFittedError):
        PossibilisticRegressor().predict(X)
    with pytest.raises(InputError, match="No label says anything"):
        PossibilisticRegressor().fit(X, np.ones_like(pi))
    with pytest.raises(InputError, match="600 rows"):
        PossibilisticRegressor().fit(X, pi[:9])
    with pytest.warns(GeopossWarning, match="No tree found a split"):
        PossibilisticRegressor().fit(np.zeros_like(X), pi)
