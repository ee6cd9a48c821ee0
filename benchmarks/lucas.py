"""Lucas County, from points alone: python benchmarks/lucas.py DATA

The split and the published predictions are those of Rambelli and Sigrist, whose exact Gaussian
process has the same traits. No method is given the level of the test sales.
"""

import sys
import time
import warnings
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import peers
from harness import markdown
from scipy.special import ndtri

import geoposs

TRAITS, TESTS = ["age", "rooms", "lotsize"], ("interpolation", "extrapolation")


def lucas(data: Path) -> gpd.GeoDataFrame:
    sales = gpd.read_parquet(data / "lucas" / "sales.parquet").to_crs(32617)
    return sales.assign(area=sales["TLA"] * 0.09290304, date=sales["sale_date"])


def gpboost(train: gpd.GeoDataFrame, test: gpd.GeoDataFrame) -> tuple[np.ndarray, float]:
    """Its log prices, and the processor seconds of the last fit, without its tuning."""
    train, test = (each.assign(dwelling_type="house") for each in (train, test))
    problem, few = (peers.Problem(each, test, TRAITS) for each in (train, train[::4]))
    problem.table.loc[~problem.train, "day"] = (test["date"] - train["date"].min()).dt.days.array
    settings, start = peers.tuned_gpboost(few), time.process_time()
    return peers.gpboost(problem, **settings), time.process_time() - start


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sales = lucas(Path(sys.argv[1]))
    train, test = sales.query("split == 'train'"), sales.query("split != 'train'")
    known = ["area", "date", *TRAITS, "geometry"]
    geoposs.MarketRegressor(TRAITS).fit(train[known][:500], train["price"][:500])
    start = time.process_time()
    ours = geoposs.MarketRegressor(TRAITS).fit(train[known], train["price"]).homes(test[known])
    seconds, (theirs, their_seconds) = time.process_time() - start, gpboost(train, test)

    actual = np.log(test["price"])
    missed = actual - test["published_log_price"]
    squares = {
        "published": missed,
        "GPBoost": actual - theirs,
        "geoposs": actual - np.log(ours["value"]),
    }
    held = {
        "published held": missed.abs() <= ndtri(0.95) * test["published_sd"],
        "geoposs held": test["price"].between(ours["lower"], ours["upper"]),
    }
    errors = (pd.DataFrame(squares) ** 2).groupby(test["split"]).mean(skipna=False) ** 0.5
    shares = pd.DataFrame(held).groupby(test["split"]).mean()
    table = errors.map("{:.4f}".format).join(shares.map("{:.1%}".format))
    print(markdown(table.loc[list(TESTS)]))
    print(
        f"\ngeoposs {seconds:.1f} s, GPBoost {their_seconds:.0f} s: {their_seconds / seconds:.1f}"
    )
