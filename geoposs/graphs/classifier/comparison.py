"""Cross-validating the possibilistic classifier and its rivals on the same splits."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import KFold

from geoposs.errors import GeopossWarning, InputError
from geoposs.graphs.classifier import rivals
from geoposs.graphs.classifier.naive import NaivePossibilisticClassifier
from geoposs.graphs.classifier.rivals import Cases, Outcome
from geoposs.graphs.classifier.selection import SELECTIONS
from geoposs.graphs.data.table import read_weights

Classifier = Callable[[Cases, np.ndarray], Outcome]
Splits = Iterable[tuple[np.ndarray, np.ndarray]]


def compare_classifiers(
    X: pd.DataFrame,
    y: ArrayLike,
    *,
    cv: int | Splits = 5,
    sample_weight: ArrayLike | None = None,
    projection: str = "pair",
    unknown: Any = "?",
    seed: int = 0,
) -> pd.DataFrame:
    """Measure the errors of the possibilistic classifier, naive Bayes and decision trees.

    Only rows of one known class are scored. The others still help to train the possibilistic
    classifier, which alone can use them.

    Parameters
    ----------
    X, y, sample_weight, projection, unknown
        As for `NaivePossibilisticClassifier`.
    cv
        The number of folds, or pairs of positions: training rows and test rows.
    seed
        Of the folds and the trees.

    Returns
    -------
    A row for each classifier: its share of errors in `train` and in `test`, the standard
    deviation of the test error over the splits (`spread`), and the mean number of `attributes`
    that it used.

    Examples
    --------
    >>> import pandas as pd
    >>> from geoposs import graphs
    >>> X = pd.DataFrame({"era": ["old", "new", "old", "?"] * 5})
    >>> errors = graphs.compare_classifiers(X, ["cold", "warm", "cold", "cold"] * 5, cv=2)
    >>> errors.loc[["most frequent class", "naive Bayes, add"], "test"].tolist()
    [0.25, 0.0]
    """
    # Fitting once checks the input, and gives its warnings once.
    model = NaivePossibilisticClassifier(selection="all", projection=projection, unknown=unknown)
    model.fit(X, y, sample_weight)
    frame = model._frame(X, reset=False)
    weights = read_weights(frame.index, None if sample_weight is None else np.ravel(sample_weight))
    cases = Cases(frame, model._labels(y, len(frame)), weights, unknown)
    splits = folds(cases, cv, seed) if isinstance(cv, int) else cv
    return errors(classifiers(projection, seed), cases, splits)


def classifiers(projection: str, seed: int) -> dict[str, Classifier]:
    named: dict[str, Classifier] = {"most frequent class": rivals.most_frequent}
    naives: dict[str, Callable[..., Outcome]] = {
        "possibilistic": partial(possibilistic, projection=projection),
        "naive Bayes": rivals.naive_bayes,
    }
    for name, naive in naives.items():
        named |= {f"{name}, {way}": partial(naive, selection=way) for way in SELECTIONS}
    for name, pruned in [("decision tree, unpruned", False), ("decision tree, pruned", True)]:
        named[name] = partial(rivals.decision_tree, pruned=pruned, seed=seed)
    return named


def possibilistic(cases: Cases, train: np.ndarray, **options: str) -> Outcome:
    model = NaivePossibilisticClassifier(unknown=cases.unknown, **options)
    with warnings.catch_warnings():
        # A rare value is often absent from the training rows; that is part of the test.
        warnings.simplefilter("ignore", GeopossWarning)
        model.fit(cases.X.iloc[train], cases.y.iloc[train], cases.weights[train])
        predicted = model.predict(cases.X)
    return pd.Index(cases.label.domain).get_indexer(predicted), len(model.selected_)


def folds(cases: Cases, count: int, seed: int) -> Splits:
    rows = np.arange(len(cases.X))
    scored = cases.known(rows)
    if not 2 <= count <= len(scored):
        raise InputError(
            f"Cannot make {count} folds of the {len(scored):,} rows that have one known class. "
            "There must be at least two folds, and a row for each."
        )
    splits = KFold(count, shuffle=True, random_state=seed).split(scored)
    return [(np.setdiff1d(rows, scored[held]), scored[held]) for _, held in splits]


def errors(classifiers: Mapping[str, Classifier], cases: Cases, splits: Splits) -> pd.DataFrame:
    """Train each classifier on each split, and pool its errors by weight."""
    parts = [(np.asarray(train), cases.known(np.asarray(test))) for train, test in splits]
    if not parts or not all(len(cases.known(train)) and len(test) for train, test in parts):
        raise InputError("Every split needs training rows and test rows of one known class.")
    table = {}
    for name, classifier in classifiers.items():
        found = []
        for train, test in parts:
            predicted, used = classifier(cases, train)
            wrong = predicted != cases.truth
            scored = (cases.known(train), test)
            rates = [np.average(wrong[rows], weights=cases.weights[rows]) for rows in scored]
            found.append([*rates, used])
        trained, tested, attributes = np.transpose(found)
        pooled = np.average(tested, weights=[cases.weights[test].sum() for _, test in parts])
        table[name] = [trained.mean(), pooled, pd.Series(tested).std(), attributes.mean()]
    columns = ["train", "test", "spread", "attributes"]
    return pd.DataFrame.from_dict(table, "index", columns=columns).rename_axis("classifier")
