"""Ranges and drivers against a known truth, and placebos: python benchmarks/truth.py DATA"""

import sys
import warnings
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
from cities import CITIES, City
from harness import markdown

import geoposs
from geoposs.datasets.town import DRIVERS

SEEDS = range(100, 110)
HOME = {"area": 60, "built": 1970}


def noise_map(streets: gpd.GeoDataFrame, metres: float, rng: np.random.Generator) -> np.ndarray:
    xy = streets.centroid.get_coordinates().to_numpy()
    phases = (xy - xy.mean(axis=0)) @ rng.normal(0, 1 / metres, (2, 200)) + rng.uniform(0, 7, 200)
    waves = np.cos(phases).sum(axis=1)
    return (waves - waves.mean()) / waves.std()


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


def confounded(seed: int, roughness: float) -> pd.DataFrame:
    """Three true and three idle metrics, which all follow a hidden map that moves prices."""
    town, rng = geoposs.simulate_town(seed=seed), np.random.default_rng(seed)
    streets, hidden = town.streets.copy(), noise_map(town.streets, 800, rng)
    for kind in ("true", "idle"):
        for metres in (100, 300, 800):
            own = noise_map(streets, metres, rng) + rng.normal(0, roughness, len(streets))
            streets[f"landscape_{kind}_{metres}"] = 0.7 * hidden + own
    level = 0.06 * streets.filter(like="landscape_true").sum(axis=1).to_numpy() + 0.1 * hidden
    street = streets.sindex.nearest(town.sales.geometry, return_all=False)[1]
    sales = town.sales[["geometry"]].assign(price=rng.lognormal(12 + level[street], 0.15))
    found = streets.poss.value(sales).drivers(by="metric")
    is_true = found.index.str.contains("true")
    truth = 100 * np.expm1(0.06 * is_true * (found["to"] - found["from"]))
    return pd.DataFrame(
        {
            "metrics": np.where(is_true, "true", "idle") + f", roughness {roughness}",
            "supported": found["supported"] & ((found["effect"] > 0) | ~is_true),
            "range holds the effect": truth.between(found["low"], found["high"]),
        }
    )


def placebos(city: City) -> dict[str, object]:
    rng, row, verdicts = np.random.default_rng(0), {}, []
    for seed, metres in enumerate((300, 1000, 3000)):
        noise = {f"landscape_noise_{k}": noise_map(city.streets, metres, rng) for k in range(10)}
        streets = city.streets.assign(**noise).sample(frac=1, axis=1, random_state=seed)
        valuation = streets.poss.value(city.sales, traits=city.traits, seed=seed)
        supported, credit = (
            valuation.drivers(by="metric").query("supported"),
            valuation.shap.abs().mean(),
        )
        share = credit[list(noise)].sum() / credit.sum()
        row[f"{metres:,} m"] = f"{supported.index.isin(noise).sum()} ({share:.0%})"
        verdicts += [
            f"{each.label} {'+' if each.effect > 0 else '-'}" for each in supported.itertuples()
        ]
    counts = pd.Series(verdicts, dtype=object).value_counts()
    return row | {
        "supported, in how many of 3 runs": "; ".join(f"{k} ({n})" for k, n in counts.items())
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    towns = {
        f"{size:,} and {sales:,}": pd.DataFrame(
            [planted(seed, size, sales) for seed in SEEDS]
        ).mean()
        for size, sales in [(4000, 12_000), (4000, 1500), (600, 1800), (600, 150)]
    }
    print(markdown(pd.DataFrame(towns).T.round(3).rename_axis("segments and sales")), end="\n\n")
    rows = pd.concat(confounded(seed, roughness) for roughness in (0.3, 0) for seed in SEEDS)
    print(markdown(rows.groupby("metrics", sort=False).mean().map("{:.0%}".format)), end="\n\n")
    real = {name.title(): placebos(read(Path(sys.argv[1]) / name)) for name, read in CITIES.items()}
    print(markdown(pd.DataFrame(real).T.rename_axis("city")))
