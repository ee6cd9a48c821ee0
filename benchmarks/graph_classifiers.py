"""Test errors of the naive possibilistic classifier on four UCI tables, for docs/graphs.md.

Twenty seeded splits have the sizes of Borgelt and Gebhardt's one split. Every classifier knows the
values that occur in the whole file, and rows of unknown class are not scored.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, main
from sklearn.tree import DecisionTreeClassifier

from geoposs.graphs import NaivePossibilisticClassifier

SPLITS = 20
TRAINING_ROWS = {"audiology": 113, "bridges": 54, "soybean": 342, "vote": 300}
Predictor = Callable[[pd.DataFrame, pd.Series, pd.DataFrame], np.ndarray]


def possibilistic(X: pd.DataFrame, y: pd.Series, new: pd.DataFrame, **options: str) -> np.ndarray:
    return NaivePossibilisticClassifier(**options).fit(X, y).predict(new)


def naive_bayes(X: pd.DataFrame, y: pd.Series, new: pd.DataFrame) -> np.ndarray:
    """With add-one smoothing. Unlike scikit-learn's CategoricalNB, it can skip an unknown."""
    classes = pd.get_dummies(y).to_numpy(float)
    scores = np.log(classes.sum(axis=0) + 1)
    for name in X:
        counts = pd.get_dummies(X[name]).to_numpy(float).T @ classes + 1
        scores = scores + pd.get_dummies(new[name]).to_numpy() @ np.log(counts / counts.sum(axis=0))
    return y.cat.categories[scores.argmax(axis=1)].to_numpy()


def decision_tree(X: pd.DataFrame, y: pd.Series, new: pd.DataFrame) -> np.ndarray:
    """Unpruned, on one-hot columns, where an unknown is all zeros."""
    tree = DecisionTreeClassifier(criterion="entropy", random_state=0)
    return tree.fit(pd.get_dummies(X[y.notna()]), y.dropna()).predict(pd.get_dummies(new))


PREDICTORS: dict[str, Predictor] = {
    **{
        f"{projection}, {selection}": partial(
            possibilistic, projection=projection, selection=selection
        )
        for projection in ("pair", "max")
        for selection in ("add", "remove", "all")
    },
    "naive Bayes": naive_bayes,
    "decision tree": decision_tree,
}


def errors(data: Path, name: str) -> pd.DataFrame:
    """Return the test error, in percent, of each classifier (columns) on each split."""
    path = data / "uci" / f"{name}.csv"
    frame = pd.read_csv(path, dtype=str, na_values="?", keep_default_na=False)
    X = frame.drop(columns=["IDENTIF", "LOCATION"], errors="ignore").astype("category")
    y = X.pop(X.columns[-1])
    splits = []
    for seed in range(SPLITS):
        train, test = np.split(
            np.random.default_rng(seed).permutation(len(X)), [TRAINING_ROWS[name]]
        )
        truth = y[test].dropna()
        given = X.loc[train], y[train], X.loc[truth.index]
        splits.append({k: np.mean(f(*given) != truth.to_numpy()) for k, f in PREDICTORS.items()})
    return 100 * pd.DataFrame(splits)


def measure(data: Path) -> list[Row]:
    """Print the whole table, and return the default classifier's mean errors beside its peers'."""
    results = {name: errors(data, name) for name in TRAINING_ROWS}
    print(f"| classifier | {' | '.join(results)} |\n|---|{'--:|' * len(results)}")
    for label in PREDICTORS:
        cells = [f"{each[label].mean():.1f} ± {each[label].std():.1f}" for each in results.values()]
        print(f"| {label} | {' | '.join(cells)} |")
    print()
    return [
        Row(f"{name}: test error", each["pair, add"].mean(), peer, each[peer].mean(), unit="%")
        for name, each in results.items()
        for peer in ("naive Bayes", "decision tree")
    ]


if __name__ == "__main__":
    main(measure)
