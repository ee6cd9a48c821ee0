"""How closely each search fits two UCI tables: python benchmarks/graph_searches.py DATA"""

import sys
import warnings
from pathlib import Path

import pandas as pd

from geoposs.graphs import ImpreciseTable, compare_searches

SEEDS = 5
SEARCHES = ["tree", "greedy", "annealing", "genetic"]
MEASURES = ["S_gain", "d_chi2", "info_gain"]


def fits(table: ImpreciseTable) -> pd.DataFrame:
    """Average over splits, with Q as a share of the training Q of the graph without edges."""
    runs = []
    for seed in range(SEEDS):
        run = compare_searches(table, searches=SEARCHES, measures=MEASURES, seed=seed)
        run[["train", "test"]] /= run["train"][0]
        runs.append(run.drop(columns="note"))
    return pd.concat(runs).groupby(["search", "measure"], sort=False).mean()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in ("vote", "soybean"):
        table = ImpreciseTable.from_csv(Path(sys.argv[1]) / "uci" / f"{name}.csv")
        print(name, fits(table).round(3).to_string(), sep="\n")
