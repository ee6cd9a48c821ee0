"""Naive Bayes and decision trees from scikit-learn, made to read imprecise cases.

Each function learns from the rows `train`, and returns a class for every row (as a position in
the label's domain) and the number of attributes that it used.
"""

from functools import reduce

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.tree import DecisionTreeClassifier

from geoposs.graphs.classifier.selection import SELECTIONS, BayesTraining
from geoposs.graphs.data.cells import Column, read_column

PRUNINGS, PRUNING_FOLDS = 10, 5
Outcome = tuple[np.ndarray, int]


class Cases:
    """A table and its classes, read once for all classifiers and all splits."""

    def __init__(self, X: pd.DataFrame, y: pd.Series, weights: np.ndarray, unknown: str) -> None:
        self.X, self.y, self.weights, self.unknown = X, y, weights, unknown
        columns = (read_column(name, cells, unknown) for name, cells in X.items())
        self.columns = [column for column in columns if column.domain]
        self.label = read_column(y.name or "y", y, unknown)
        self.truth = np.where(weights > 0, self.label.single_values(), -1)

    def known(self, rows: np.ndarray) -> np.ndarray:
        """Keep the rows that have one known class, and some weight."""
        return rows[self.truth[rows] >= 0]


def most_frequent(cases: Cases, train: np.ndarray) -> Outcome:
    rows = cases.known(train)
    return np.full(len(cases.X), np.bincount(cases.truth[rows], cases.weights[rows]).argmax()), 0


def naive_bayes(cases: Cases, train: np.ndarray, *, selection: str) -> Outcome:
    """With add-one smoothing. An unknown is skipped, and a set shares its weight among values."""
    rows = cases.known(train)
    classes, truth = np.unique(cases.truth[rows], return_inverse=True)
    weights = cases.weights[rows]
    scores = []
    for column in cases.columns:
        # One model for each attribute, since CategoricalNB cannot skip a cell or share one.
        shares = _indicators(column) / column.members().sum(axis=1, keepdims=True)
        model = MultinomialNB().fit(shares[column.codes[rows]], truth, weights)
        scores.append(np.log(column.members() @ np.exp(model.feature_log_prob_).T))
    prior = np.log(np.bincount(truth, weights) + 1)
    codes = [column.codes[rows] for column in cases.columns]
    start = np.tile(prior, (len(rows), 1))
    chosen = SELECTIONS[selection](BayesTraining(scores, codes, truth, weights, start))
    terms = (scores[i][cases.columns[i].codes] for i in chosen)
    total = reduce(np.add, terms, np.tile(prior, (len(cases.X), 1)))
    return classes[total.argmax(axis=1)], len(chosen)


def decision_tree(cases: Cases, train: np.ndarray, *, pruned: bool, seed: int) -> Outcome:
    """By entropy. How hard to prune (by cost and complexity) is cross-validated within `train`."""
    if not cases.columns:
        return most_frequent(cases, train)
    rows = cases.known(train)
    flags = np.hstack([_indicators(column)[column.codes] for column in cases.columns])
    X, y, weights = flags[rows], cases.truth[rows], cases.weights[rows]
    tree = DecisionTreeClassifier(criterion="entropy", random_state=seed)
    if pruned and len(rows) >= PRUNING_FOLDS:
        path = tree.cost_complexity_pruning_path(X, y, weights).ccp_alphas.clip(0)
        # Hardest first, so that the smaller tree wins a tie.
        alphas = np.unique(np.quantile(path, np.linspace(0, 1, PRUNINGS)))[::-1]
        folds = KFold(PRUNING_FOLDS, shuffle=True, random_state=seed)
        search = GridSearchCV(tree, {"ccp_alpha": alphas}, cv=folds, refit=False)
        tree.set_params(**search.fit(X, y, sample_weight=weights).best_params_)
    tested = tree.fit(X, y, weights).tree_.feature
    owners = np.repeat(range(len(cases.columns)), [len(each.domain) for each in cases.columns])
    return tree.predict(flags), len(set(owners[tested[tested >= 0]]))


def _indicators(column: Column) -> np.ndarray:
    """For each distinct cell, the values that it allows; none if it allows them all."""
    members = column.members()
    return members & ~members.all(axis=1, keepdims=True)
