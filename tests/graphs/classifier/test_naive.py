import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from geoposs.errors import GeopossWarning, InputError
from geoposs.graphs import ImpreciseTable, NaivePossibilisticClassifier


@parametrize_with_checks([NaivePossibilisticClassifier()])
def test_the_estimator_contract(estimator, check):
    check(estimator)


def simulated(seed, rows=80):
    rng = np.random.default_rng(seed)
    y = pd.Series(rng.choice(3, rows, p=[0.2, 0.5, 0.3]), name="y")
    X = pd.DataFrame(
        {
            name: np.where(rng.random(rows) < reliability, y, rng.integers(0, 3, rows))
            for name, reliability in zip("abcde", [0.3, 0.7, 0, 0.6, 0.4], strict=True)
        }
    )
    return X.mask(rng.random(X.shape) < 0.1), y


def test_degrees_by_hand():
    X = pd.DataFrame({"sky": ["blue", "blue", "grey", "?", "grey"], "wind": list("nyyyn")})
    y = ["dry", "dry", "wet", "wet", "?"]
    model = NaivePossibilisticClassifier(selection=None).fit(X, y)
    assert_allclose(5 * model.tables_["sky"], [[2, 1], [1, 3]])
    assert_allclose(5 * model.tables_["wind"], [[2, 1], [1, 2]])
    new = pd.DataFrame({"sky": ["grey", {"blue", "grey"}], "wind": ["y", "n"]}, index=[7, 3])
    degrees = 5 * model.predict_possibility(new)
    assert degrees.to_dict("index") == {7: {"dry": 1, "wet": 2}, 3: {"dry": 2, "wet": 1}}
    assert model.predict(new).tolist() == ["wet", "dry"]


def test_max_tables_are_the_whole_tables_projections():
    X, y = simulated(0)
    model = NaivePossibilisticClassifier(selection=None, projection="max").fit(X, y)
    table = ImpreciseTable(X.assign(y=y))
    for name in X:
        assert_allclose(model.tables_[name], table.factor([name, "y"]).values)


@pytest.mark.parametrize("seed", range(3))
def test_selections_equal_their_definitions(seed):
    X, y = simulated(seed)

    def errors(columns):
        if not columns:
            return (y != y.mode()[0]).sum()
        model = NaivePossibilisticClassifier(selection=None).fit(X[columns], y)
        return (model.predict(X[columns]) != y).sum()

    added = []
    while (best := min([added, *([*added, c] for c in X if c not in added)], key=errors)) != added:
        added = best
    kept = list(X)
    while (best := min([*([c for c in kept if c != k] for k in kept), kept], key=errors)) != kept:
        kept = best
    assert NaivePossibilisticClassifier(selection="add").fit(X, y).selected_ == added
    assert NaivePossibilisticClassifier(selection="remove").fit(X, y).selected_ == kept


@pytest.mark.parametrize("selection", ["add", "remove", None])
@pytest.mark.parametrize("cell", ["same", "?"])
def test_without_information_the_most_frequent_class_wins(selection, cell):
    X = pd.DataFrame({"x": [cell] * 3})
    model = NaivePossibilisticClassifier(selection=selection).fit(X, ["a", "b", "b"])
    assert model.predict(X).tolist() == ["b"] * 3


def test_a_new_value_is_named_and_counts_as_unknown():
    X, y = simulated(0)
    model = NaivePossibilisticClassifier().fit(X, y)
    with pytest.warns(GeopossWarning, match="'b' holds values not met in training.*'other'"):
        predicted = model.predict(X.assign(b="other"))
    assert (predicted == model.predict(X.assign(b=None))).all()


def test_bad_options_and_labels_are_explained():
    X, y = simulated(0)
    with pytest.raises(InputError, match="Unknown selection: 'forward'"):
        NaivePossibilisticClassifier(selection="forward").fit(X, y)
    with pytest.raises(InputError, match="class is unknown in every row"):
        NaivePossibilisticClassifier().fit(X, ["?"] * len(X))


def test_votes_tell_the_party(real_data):
    X = pd.read_csv(real_data / "uci" / "vote.csv")
    y = X.pop("class")
    # Borgelt and Gebhardt report a test error of 8.2% on their one split.
    assert cross_val_score(NaivePossibilisticClassifier(), X, y).mean() > 1 - 0.082
