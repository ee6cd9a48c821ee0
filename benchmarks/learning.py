"""Estimation, training and SHAP on simulated counts and features."""

import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import shap
import xgboost as xgb
from harness import Row, main, seconds

from geoposs import PossibilisticRegressor
from geoposs.learning.boosting import BINS
from geoposs.learning.treeshap import shap_values
from geoposs.possibility import decile_family, estimate
from geoposs.possibility.samples import quantile_class


def measure(data: Path) -> list[Row]:
    rng = np.random.default_rng(0)
    return [*estimation(rng), *training_and_shap(rng)]


def estimation(rng: np.random.Generator) -> list[Row]:
    counts = rng.poisson(0.4, (200_000, 20)).astype(float)
    family = decile_family()
    medians = quantile_class(family, 0.5)
    order = np.argsort(medians)
    log_masses = np.log(np.maximum(family[order], 1e-300)).T
    starts = np.unique(medians[order], return_index=True)[1]

    def bare() -> None:
        np.maximum.reduceat(counts @ log_masses, starts, axis=1)

    def ours() -> None:
        estimate(counts)

    job, peer = "`estimate`, 200,000 segments", "bare product and grouped maximum"
    return [
        Row(job, seconds(ours, repeats=3), peer, seconds(bare, repeats=3), "0.5"),
        Row("its peak memory", peak_megabytes(ours), peer, peak_megabytes(bare), unit="MB"),
    ]


def peak_megabytes(job) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def training_and_shap(rng: np.random.Generator) -> list[Row]:
    X = rng.normal(size=(50_000, 100)).astype(np.float32)
    centre = 10.5 + 3 * X[:, 0] + 2 * X[:, 1] * X[:, 2] + X[:, 3:20].sum(axis=1) / 3
    sales = rng.normal(centre[:, None], 4, (len(X), 5)).round().clip(1, 20).astype(int)
    pi = estimate(np.eye(20, dtype=int)[sales - 1].sum(axis=1))
    settings = {"n_estimators": 300, "max_depth": 6, "learning_rate": 0.05}
    ours = PossibilisticRegressor(early_stopping_rounds=None, **settings)
    time, medians = seconds(lambda: ours.fit(X, pi), repeats=5), np.median(sales, axis=1)
    peers = {f"the same {BINS} bins": {"max_bin": BINS}, "its default bins": {}}
    fits = [
        Row(
            "fit, 50,000 x 100, 300 trees of depth 6",
            time,
            f"XGBoost's squared error, {name}",
            seconds(partial(xgb.XGBRegressor(**settings, **bins).fit, X, medians), repeats=5),
            "0.77",
        )
        for name, bins in peers.items()
    ]

    rows, explainer = X[:10_000], shap.TreeExplainer(ours.booster_)
    gap = np.abs(shap_values(ours.booster_, rows[:200])[0] - explainer.shap_values(rows[:200]))
    explanation = Row(
        f"SHAP of 10,000 rows of it (values within {gap.max():.0e})",
        seconds(lambda: shap_values(ours.booster_, rows)),
        "`shap.TreeExplainer`",
        seconds(lambda: explainer.shap_values(rows, check_additivity=False)),
        "5",
    )
    return [*fits, explanation]


if __name__ == "__main__":
    main(measure)
