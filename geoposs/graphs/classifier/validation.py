"""Cross-validating the classifier where some training labels are themselves imprecise."""

import warnings

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import KFold

from geoposs.errors import GeopossWarning
from geoposs.graphs.classifier.naive import NaivePossibilisticClassifier
from geoposs.graphs.data.cells import read_column


def cross_validated_errors(
    model: NaivePossibilisticClassifier,
    X: pd.DataFrame,
    y: pd.Series,
    weights: np.ndarray,
    *,
    folds: int,
    seed: int,
) -> tuple[float, float] | tuple[None, None]:
    """Return the error of `model` and that of naming the most frequent class, if rows suffice.

    Only rows of one known class are scored; the others always help to train.
    """
    label = read_column(y.name, y, model.unknown)
    truth = label.single_values()
    scored = np.flatnonzero((truth >= 0) & (weights > 0))
    if len(scored) < folds:
        return None, None
    wrong = majority_wrong = 0.0
    for others, held in KFold(folds, shuffle=True, random_state=seed).split(scored):
        test, known = scored[held], scored[others]
        train = np.setdiff1d(np.arange(len(X)), test)
        with warnings.catch_warnings():
            # A rare value is often absent from a fold's training rows; that is part of the test.
            warnings.simplefilter("ignore", GeopossWarning)
            fitted = clone(model).fit(X.iloc[train], y.iloc[train], weights[train])
            predicted = pd.Index(label.domain).get_indexer(fitted.predict(X.iloc[test]))
        wrong += weights[test] @ (predicted != truth[test])
        majority = np.bincount(truth[known], weights[known]).argmax()
        majority_wrong += weights[test] @ (majority != truth[test])
    total = weights[scored].sum()
    return float(wrong / total), float(majority_wrong / total)
