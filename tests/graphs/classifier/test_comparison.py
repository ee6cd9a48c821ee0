import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import CategoricalNB

from geoposs.errors import InputError
from geoposs.graphs import NaivePossibilisticClassifier, compare_classifiers
from geoposs.graphs.classifier.rivals import Cases, naive_bayes


@pytest.fixture(scope="module")
def simulated():
    rng = np.random.default_rng(0)
    y = rng.choice(3, 300, p=[0.2, 0.5, 0.3])
    copies = rng.random((300, 6)) < [0.3, 0.7, 0, 0.5, 0, 0]
    return pd.DataFrame(np.where(copies, y[:, None], rng.integers(0, 3, (300, 6)))), pd.Series(y)


def bayes(y):
    return CategoricalNB(class_prior=(np.bincount(y) + 1) / (len(y) + 3))


def test_errors_are_those_of_scikit_learns_cross_validation(simulated):
    X, y = simulated
    folds = list(KFold(2).split(X))
    found = compare_classifiers(X, y, cv=folds)
    peers = {"possibilistic, add": NaivePossibilisticClassifier(), "naive Bayes, all": bayes(y)}
    for name, model in peers.items():
        errors = 1 - cross_val_score(model, X, y, cv=folds)
        assert found.loc[name, "test"] == pytest.approx(errors.mean(), abs=0.004)
    pruned, whole = found.loc["decision tree, pruned"], found.loc["decision tree, unpruned"]
    assert pruned["train"] > whole["train"]
    assert pruned["test"] < whole["test"]


def test_naive_bayes_selects_by_its_definition(simulated):
    X, y = simulated

    def predicted(columns):
        return bayes(y).fit(X[columns], y).predict(X[columns]) if columns else y.mode()[0]

    def errors(columns):
        return (predicted(columns) != y).sum()

    added, kept = [], list(X)
    while (best := min([added, *([*added, c] for c in X if c not in added)], key=errors)) != added:
        added = best
    while (best := min([*([c for c in kept if c != k] for k in kept), kept], key=errors)) != kept:
        kept = best
    for selection, columns in [("add", added), ("remove", kept)]:
        classes, used = naive_bayes(Cases(X, y, np.ones(300), "?"), X.index, selection=selection)
        assert used == len(columns) < 6
        assert (classes == predicted(columns)).all()


def test_naive_bayes_skips_an_unknown(simulated):
    X, y = simulated
    blanked = pd.concat([X, X.assign(**{"extra": None})], ignore_index=True)
    blanked.loc[:299, "extra"] = y
    cases = Cases(blanked, pd.concat([y, y]), np.ones(600), "?")
    classes, _ = naive_bayes(cases, np.arange(300), selection="all")
    assert (classes[300:] == bayes(y).fit(X, y).predict(X)).all()


def test_too_few_rows_are_explained():
    with pytest.raises(InputError, match="5 folds of the 2 rows"):
        compare_classifiers(pd.DataFrame({"x": list("aba")}), ["u", "v", "?"])
