"""Estimation, training and SHAP on simulated counts and features, in CPU time."""

import time
import timeit
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import shap
import xgboost as xgb
from harness import Row, table
from scipy import stats

from geoposs import PossibilisticRegressor
from geoposs.learning.boosting import BINS
from geoposs.learning.treeshap import shap_values
from geoposs.possibility import decile_family, estimate
from geoposs.possibility.samples import quantile_class

DECILES = (0.1, 0.5, 0.9)


def measure(data: Path | None = None) -> list[Row]:
    rng = np.random.default_rng(0)
    return [*estimation(rng), *training_and_shap(rng)]


def seconds(job, repeats: int = 1) -> float:
    return min(timeit.repeat(job, timer=time.process_time, number=1, repeat=repeats))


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
        Row(job, seconds(ours, repeats=3), peer, seconds(bare, repeats=3)),
        Row("its peak memory", peak_megabytes(ours), peer, peak_megabytes(bare), unit="MB"),
        Row(
            "d1, median and d9 in one pass",
            seconds(lambda: estimate(counts, quantile=DECILES), repeats=3),
            "three calls",
            seconds(lambda: [estimate(counts, quantile=level) for level in DECILES], repeats=3),
        ),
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
    medians, rows = np.median(sales, axis=1), []
    for depth, explained in ((3, (4_000, 50_000)), (6, (10_000,))):
        settings = {"n_estimators": 300, "max_depth": depth, "learning_rate": 0.05, "n_jobs": 1}
        ours = PossibilisticRegressor(early_stopping_rounds=None, **settings)
        job = f"fit, 50,000 x 100, 300 trees of depth {depth}"
        fitting = seconds(partial(ours.fit, X, pi), repeats=3)
        for name, bins in {f"the same {BINS} bins": BINS, "its default bins": None}.items():
            peer = partial(xgb.XGBRegressor(**settings, max_bin=bins).fit, X, medians)
            rows.append(Row(job, fitting, f"XGBoost's squared error, {name}", seconds(peer, 3)))
        rows += [explanation(ours.booster_, X[:size]) for size in explained]
        if depth == 3:
            million = partial(shap_values, ours.booster_, np.tile(X, (20, 1)))
            rows.append(Row("SHAP of 1,000,000 rows of it", seconds(million)))
    return rows


def explanation(booster: xgb.Booster, X: np.ndarray) -> Row:
    explainer, found = shap.TreeExplainer(booster), []
    ours = seconds(lambda: found.append(shap_values(booster, X)[0]))
    theirs = seconds(lambda: found.append(explainer.shap_values(X, check_additivity=False)))
    job = f"SHAP of {len(X):,} rows of it (values within {np.abs(found[0] - found[1]).max():.0e})"
    return Row(job, ours, "`shap.TreeExplainer`", theirs)


def coverage() -> str:
    """How often the classes with a degree of 0.1 or more hold the true median, and their number."""
    labels = np.arange(1, 21)
    cheap, dear = stats.norm(4, 1.5).pdf(labels), stats.norm(16, 2).pdf(labels)
    populations = {
        "one hump": stats.norm(9, 4).pdf(labels),
        "two humps, 52:48": 0.52 * cheap + 0.48 * dear,
        "two humps, 65:35": 0.65 * cheap + 0.35 * dear,
    }
    ways = [{"family": "deciles"}, {"family": "two-humped"}, {"family": "any"}, {"method": "sign"}]
    lines = [
        "| population | sales | deciles | two-humped | any | sign test |",
        "|---" + "|--:" * 5 + "|",
    ]
    for name, density in populations.items():
        masses = density / density.sum()
        median = quantile_class(masses, 0.5) - 1
        for size in (3, 10, 100):
            counts = np.random.default_rng(0).multinomial(size, masses, 2_000)
            cuts = [estimate(counts, **way) >= 0.1 for way in ways]
            cells = [f"{cut[:, median].mean():.0%} ({cut.sum(axis=1).mean():.1f})" for cut in cuts]
            lines.append(f"| {name} | {size} | {' | '.join(cells)} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(table(measure()), coverage(), sep="\n\n")
