"""Test errors on four UCI tables: python benchmarks/graph_classifiers.py DATA

Twenty seeded splits have the sizes of Borgelt and Gebhardt's one split. Naive Bayes and the trees
know which values occur in the whole file, and rows of unknown class are not scored.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from geoposs.graphs import compare_classifiers

SPLITS = 20
TRAINING_ROWS = {"audiology": 113, "bridges": 54, "soybean": 342, "vote": 300}


def errors(data: Path, name: str) -> pd.Series:
    frame = pd.read_csv(data / "uci" / f"{name}.csv", dtype=str, keep_default_na=False)
    X = frame.drop(columns=["IDENTIF", "LOCATION"], errors="ignore")
    y = X.pop(X.columns[-1])
    orders = (np.random.default_rng(seed).permutation(len(X)) for seed in range(SPLITS))
    splits = [np.split(order, [TRAINING_ROWS[name]]) for order in orders]
    by_maxima = compare_classifiers(X, y, cv=splits, projection="max").filter(like="poss", axis=0)
    found = pd.concat([compare_classifiers(X, y, cv=splits), by_maxima.add_suffix(", max", axis=0)])
    return found.apply(
        lambda row: f"{100 * row.test:.1f} ± {100 * row.spread:.1f} ({row.attributes:.0f})", axis=1
    )


if __name__ == "__main__":
    table = pd.DataFrame({name: errors(Path(sys.argv[1]), name) for name in TRAINING_ROWS})
    print(f"| classifier | {' | '.join(table)} |\n|---|{'--:|' * table.shape[1]}")
    for label, *cells in table.itertuples():
        print(f"| {label} | {' | '.join(cells)} |")
