"""The later-sales contest: python benchmarks/contest.py DATA [--keep FOLDER] [--only WHO]

Each method learns from all years but the last, and values the last year's sales at the date of the
latest one that it saw. The peers take hours, so --keep stores their answers for the next run.
--only takes "peers" or "geoposs".
"""

import argparse
import json
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import peers
from cities import CITIES, City
from harness import markdown
from stack import stack

import geoposs

#: The share of the earlier sales that is used, and the seeds that draw it.
ROUNDS = {1.0: [0], 0.05: [0, 1, 2]}
# GPBoost is tuned on no more sales than this, since one fit of a whole city takes many minutes.
GPBOOST_TUNING_SALES = 4_600


def kept(folder: Path | None, name: str, job: Callable[[], object]) -> dict:
    """The job's answer and its processor time."""
    if folder and (folder / f"{name}.json").exists():
        return json.loads((folder / f"{name}.json").read_text())
    start, answer = time.process_time(), job()
    answer = answer.tolist() if isinstance(answer, np.ndarray) else answer
    found = {"answer": answer, "seconds": time.process_time() - start}
    if folder:
        (folder / f"{name}.json").write_text(json.dumps(found))
    return found


def their_answers(city: City, share: float, seed: int, folder: Path | None) -> dict[str, dict]:
    train, test = city.split(share, seed)
    problem, name = peers.Problem(train, test, city.traits), f"{city.name}-{share}"
    few = city.split(share)[0][:GPBOOST_TUNING_SALES]

    def gpboost() -> np.ndarray:
        small = peers.Problem(few, test, city.traits)
        return peers.gpboost(
            problem, **kept(folder, name, lambda: peers.tuned_gpboost(small))["answer"]
        )

    jobs = {
        "comparables": lambda: peers.comparables(problem),
        "XGBoost": lambda: peers.xgboost(problem),
        "conformal": lambda: peers.conformal_xgboost(problem),
        "GPBoost": gpboost,
        "the stack": lambda: stack(problem, city),
    }
    return {peer: kept(folder, f"{name}-{seed}-{peer}", job) for peer, job in jobs.items()}


def one_round(city: City, share: float, seed: int, theirs: dict[str, dict]) -> dict[str, float]:
    train, test = city.split(share, seed)
    start = time.process_time()
    valuation = city.streets.poss.value(train, traits=city.traits, **city.layers)
    seconds = time.process_time() - start
    ours, dated = valuation.homes(test.drop(columns="date")), valuation.homes(test)
    actual = np.log(test["price"].to_numpy(float))

    def holds(lower: np.ndarray, middle: np.ndarray, upper: np.ndarray) -> np.ndarray:
        levelled = actual - np.median(actual - middle)
        return (lower <= levelled) & (levelled <= upper)

    bounds = np.log(ours[["lower", "value", "upper"]].to_numpy(float).T)
    # A home that we refuse is given the median value, with no range around it.
    bounds = np.where(np.isnan(bounds), np.nanmedian(bounds[1]), bounds)
    held = pd.Series(holds(*bounds))
    is_unsold = ours["segment"].map(valuation.streets["own_sales"]).to_numpy(float) == 0
    errors = {
        p: peers.error(actual, np.array(theirs[p]["answer"])) for p in theirs if p != "conformal"
    }
    study = geoposs.ratio_study(np.exp(bounds[1]), test["price"].to_numpy()).iloc[0]
    of_peers = {}
    if theirs:
        conformal = np.array(theirs["conformal"]["answer"])
        of_peers = {
            "XGBoost held": holds(*conformal).mean(),
            "XGBoost width": np.mean(conformal[2] - conformal[0]),
            "GPBoost seconds": theirs["GPBoost"]["seconds"],
        }
    return {
        **errors,
        **of_peers,
        "geoposs": peers.error(actual, bounds[1]),
        "held": held.mean(),
        "worst fifth": held.groupby(pd.qcut(bounds[1], 5, labels=False)).mean().min(),
        "unsold streets": held[is_unsold].mean(),
        "level not given": test["price"].between(dated["lower"], dated["upper"]).mean(),
        "width": np.mean(bounds[2] - bounds[0]),
        "not valued": ours["value"].isna().mean(),
        **{name.upper(): study[name] for name in ("cod", "prd", "prb")},
        "seconds": seconds,
    }


def report(rounds: pd.DataFrame) -> str:
    means = rounds.groupby(level=0, sort=False).mean().rename_axis("sales")
    errors = means.reindex(columns=["comparables", "XGBoost", "GPBoost", "the stack", "geoposs"])
    lead = 1 - errors["geoposs"] / errors.drop(columns="geoposs").min(axis=1)
    cover = means.loc[:, "held":"not valued"].join(means.filter(like="XGBoost "))
    times = means.reindex(columns=["seconds", "GPBoost seconds"])
    tables = [
        errors.map("{:.4f}".format).assign(**{"under the best peer": lead.map("{:.1%}".format)}),
        cover.apply(lambda each: each.map(("{:.3f}" if "width" in each.name else "{:.1%}").format)),
        means[["COD", "PRD", "PRB"]].round({"COD": 1, "PRD": 3, "PRB": 3}),
        times.map("{:,.0f}".format).assign(ratio=(times.iloc[:, 1] / times["seconds"]).round(1)),
    ]
    return "\n\n".join(map(markdown, tables))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--city", choices=list(CITIES), action="append")
    parser.add_argument("--only", choices=["peers", "geoposs"])
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    found = {}
    for name in options.city or CITIES:
        city = CITIES[name](options.data / name)
        for share, seeds in reversed(ROUNDS.items()):
            for seed in seeds:
                theirs = {}
                if options.only != "geoposs":
                    theirs = their_answers(city, share, seed, options.keep)
                if options.only != "peers":
                    found[f"{city.name}, {share:.0%}", seed] = one_round(city, share, seed, theirs)
    if found:
        print(report(pd.DataFrame(found).T))
