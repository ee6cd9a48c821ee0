"""Building plots in the Nord, in five folds, beside least squares on the nearest sales.

python benchmarks/land.py DATA
"""

import resource
import sys
import time
import warnings
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
from harness import markdown
from scipy.spatial import KDTree

import geoposs
from geoposs.learning.threads import plain_algebra
from geoposs.market.land import fit_land, map_of_homes
from geoposs.sales import prepare
from geoposs.steps.adjusting import market_sales

FOLDS = 5
BASELINES = {
    "lot and year": [],
    "+ 10 nearest plots": ["plots"],
    "+ 30 nearest houses": ["houses"],
    "+ both": ["plots", "houses"],
}


def points(sales: gpd.GeoDataFrame) -> np.ndarray:
    return sales.get_coordinates().to_numpy()


def design(sales: gpd.GeoDataFrame, *sizes: str) -> np.ndarray:
    years = sales["year"].to_numpy()[:, None] == np.arange(2020, 2026)
    return np.column_stack([np.log(sales[list(sizes)]), years])


def residuals(sales: gpd.GeoDataFrame, *sizes: str) -> np.ndarray:
    matrix, price = design(sales, *sizes), np.log(sales["price"].to_numpy())
    return price - matrix @ np.linalg.lstsq(matrix, price)[0]


def baselines(seen: gpd.GeoDataFrame, hidden: gpd.GeoDataFrame) -> pd.DataFrame:
    left, tree = residuals(seen, "lot"), KDTree(points(seen))
    nearest = tree.query(points(seen), 11)[1]
    is_other = nearest != np.arange(len(seen))[:, None]
    is_other[is_other.all(axis=1), -1] = False
    seen = seen.assign(plots=left[nearest[is_other].reshape(-1, 10)].mean(axis=1))
    hidden = hidden.assign(plots=left[tree.query(points(hidden), 10)[1]].mean(axis=1))
    found = {}
    for name, terms in BASELINES.items():
        known, asked = (np.c_[design(each, "lot"), each[terms]] for each in (seen, hidden))
        found[name] = asked @ np.linalg.lstsq(known, np.log(seen["price"]))[0]
    return pd.DataFrame(found, hidden.index)


@plain_algebra()
def main(data: Path) -> None:
    sales = geoposs.read_sales(data / "land" / "sales.parquet", plots=True).to_crs(2154)
    start = time.process_time()
    model = geoposs.MarketRegressor().fit(sales, sales["price"])
    whole, megabytes = time.process_time() - start, resource.getrusage(0).ru_maxrss / 1024
    is_plot = sales["dwelling_type"] == "plot"
    plots, houses = sales[is_plot].dropna(subset="lot"), sales[~is_plot].dropna(subset="lot")
    houses = houses[(houses["area"] >= 20) & houses["price"].between(1e4, 5e6)]
    near = KDTree(points(houses)).query(points(plots), 30)[1]
    plots = plots.assign(houses=residuals(houses, "area", "lot")[near].mean(axis=1))
    is_ordinary = plots["lot"].between(100, 5000) & plots["price"].between(5e3, 1e6)

    # Plots do not move the homes' market, so one fit of that serves every fold.
    homes = map_of_homes(model.market_, market_sales(prepare(sales)))
    split = model.land(houses)
    share, larger = split["land"] / split["total"], model.land(houses.eval("lot = 1.2 * lot"))
    print(
        f"{len(sales):,} sales, with {is_ordinary.sum():,} ordinary plots: {whole:.0f} s and "
        f"{megabytes:,.0f} MB. Land is a median {share.median():.0%} of a house, and more than the "
        f"whole for {(share > 1).mean():.1%}. With a fifth more land, "
        f"{(larger['land'] < 0.99 * split['land']).mean():.1%} lose over 1% of its value."
    )

    rng, commune = np.random.default_rng(0), pd.factorize(plots["code_commune"], sort=True)[0]
    ways = {
        "random folds": rng.permutation(len(plots)) % FOLDS,
        "whole communes": rng.permutation(commune.max() + 1)[commune] % FOLDS,
    }
    table: dict[str, dict[str, str]] = {}
    for way, fold in ways.items():
        found, held = [], []
        for number in range(FOLDS):
            seen, hidden = plots[fold != number], plots[(fold == number) & is_ordinary]
            ordinary = seen[is_ordinary[seen.index]]
            guesses, within = baselines(ordinary, hidden), {}
            for name, given in (("geoposs", ordinary), ("geoposs, given every plot", seen)):
                model.land_ = fit_land(market_sales(prepare(given)), homes)[0]
                valued = model.homes(hidden)
                guesses[name] = np.log(valued["value"])
                within[name] = hidden["price"].between(valued["lower"], valued["upper"])
            found.append(guesses.sub(np.log(hidden["price"]), axis=0))
            held.append(pd.DataFrame(within))
        errors, coverage = pd.concat(found), pd.concat(held).mean()
        assert errors.notna().all(axis=None)
        for name, error in errors.items():
            table.setdefault(str(name), {}).update(
                {
                    way: f"{np.sqrt(np.mean(error**2)):.3f} ({error.abs().median():.3f})",
                    f"{way}, held": f"{coverage[name]:.1%}" if name in coverage else "",
                }
            )
    print(markdown(pd.DataFrame(table).T.rename_axis("method")))


if __name__ == "__main__":
    warnings.simplefilter("ignore", geoposs.GeopossWarning)
    main(Path(sys.argv[1]))
