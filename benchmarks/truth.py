"""Ranges and drivers against a known truth: python benchmarks/truth.py"""

import warnings

import numpy as np
import pandas as pd
from harness import markdown

import geoposs
from geoposs.datasets.town import DRIVERS

SEEDS = range(100, 110)
HOME = {"area": 60, "built": 1970}


def planted(seed: int, size: int, sales: int) -> dict[str, float]:
    town = geoposs.simulate_town(size=size, sales=sales, seed=seed)
    streets = town.streets.poss.measure(**town.layers)
    valuation = streets.poss.value(town.sales, traits=["built"], home=HOME)
    streets, drivers = valuation.streets, valuation.drivers(by="metric")
    change = valuation.change("2020-01-01", "2024-12-31")
    found = drivers.query("supported and effect < 0").index.intersection(list(DRIVERS))
    return {
        "error": np.sqrt(np.mean(np.log(streets["value_money"] / streets["true_value"]) ** 2)),
        "values held": streets.eval("lower_money <= true_value <= upper_money").mean(),
        "changes held": (100 * np.expm1(5 * streets["true_rise"]))
        .between(change["low"], change["high"])
        .mean(),
        "drivers found": len(found) / len(DRIVERS),
        "false drivers": drivers["supported"].sum() - len(found),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    towns = {
        f"{size:,} and {sales:,}": pd.DataFrame(
            [planted(seed, size, sales) for seed in SEEDS]
        ).mean()
        for size, sales in [(4000, 12_000), (4000, 1500), (600, 1800), (600, 150)]
    }
    print(markdown(pd.DataFrame(towns).T.round(3).rename_axis("segments and sales")))
