"""Ranges against simulated truths that the model does not assume: python benchmarks/truth.py [DATA]

With DATA, prices are also simulated on Cambridge's real streets, at its real points of sale.
"""

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
from cities import cambridge
from harness import markdown
from scipy.spatial import KDTree

import geoposs
from geoposs.datasets.town import DRIVERS

SEEDS, LEVELS, YEARS = range(100, 110), (0.5, 0.8, 0.9), 5
LAST_DAY, HOME = pd.Timestamp("2024-12-31"), {"area": 60}
METRICS = [*DRIVERS, "fabric_length", "fabric_setback", "function_shop_distance"]
# In years before the last day: spans that end there, and spans that do not.
SPANS = [(-0.25, 0), (-1, 0), (-2, 0), (-4.5, 0), (-3, -2.5), (-3.5, -1.5)]
DISTRICT_METRES = 450


@dataclass(frozen=True)
class Case:
    sales: int = 1800
    borders: bool = False
    crash: bool = False
    take_off: bool = False
    heavy_tails: bool = False


CASES = {
    "20 sales": Case(20),
    "50 sales": Case(50),
    "150 sales": Case(150),
    "1,800 sales": Case(),
    "sharp borders": Case(borders=True),
    "a fall of 40%": Case(crash=True),
    "one district takes off": Case(take_off=True),
    "heavy tails": Case(heavy_tails=True),
}


def surface(xy: np.ndarray, metres: float, rng: np.random.Generator) -> np.ndarray:
    waves = np.cos(xy @ rng.normal(0, 1 / metres, (2, 40)) + rng.uniform(0, 7, 40))
    return waves.sum(axis=1) / np.sqrt(20)


def truth_of(
    case: Case, xy: np.ndarray, level: np.ndarray, rng: np.random.Generator
) -> Callable[[np.ndarray | float, np.ndarray | slice], np.ndarray]:
    """The log price of the reference home, at some years before the last day, on some segments."""
    district = KDTree(rng.choice(xy, 8, replace=False)).query(xy)[1]
    level = level + case.borders * rng.normal(0, 0.2, 8)[district]
    level = level + case.heavy_tails * 0.03 * rng.standard_t(3, len(xy))
    rise = 0.04 + 0.012 * surface(xy, 900, rng)
    boom, phases = case.take_off * 0.3 * (district == 0), rng.uniform(0, 7, 2)
    season = rng.uniform(0, 0.015)

    def log_price(time: np.ndarray | float, at: np.ndarray | slice = slice(None)) -> np.ndarray:
        lately = np.clip(1 + time / 1.5, 0, 1)
        city = 0.03 * np.sin(1.3 * time + phases[0]) + season * np.sin(2 * np.pi * time + phases[1])
        return level[at] + rise[at] * time + (boom[at] + case.crash * np.log(0.6)) * lately + city

    return log_price


def shares_held(
    case: Case, streets: gpd.GeoDataFrame, level: np.ndarray, points: gpd.GeoSeries, seed: int
) -> pd.Series:
    """Simulate sales at some of `points`, value them, and compare each range with the truth."""
    rng, xy = np.random.default_rng(seed), streets.centroid.get_coordinates().to_numpy()
    truth = truth_of(case, xy, level, rng)
    segment = streets.sindex.nearest(points, return_all=False)[1]
    address = pd.factorize(points.to_wkb())[0]
    of_address = rng.normal(0, 0.05, len(points))[address]

    def sold(rows: np.ndarray, days: np.ndarray) -> gpd.GeoDataFrame:
        area = (60 * rng.lognormal(0, 0.3, len(rows))).round()
        luck = rng.standard_t(3 if case.heavy_tails else 1e3, len(rows)) * 0.11
        price = truth(days / 365.25, segment[rows]) + 0.85 * np.log(area / 60) + of_address[rows]
        table = {"price": np.exp(price + luck), "area": area}
        table["date"] = LAST_DAY + pd.to_timedelta(days, "D")
        return gpd.GeoDataFrame(table, geometry=points.array[rows])

    rows = rng.permutation(len(points))
    days = np.append(0, -rng.integers(YEARS * 365, size=case.sales - 1))
    valuation = streets.poss.value(sold(rows[: case.sales], days), home=HOME)
    homes, frontage = sold(rows[-1000:], np.zeros(1000)), valuation.frontage
    districts = pd.Series(pd.factorize(xy // DISTRICT_METRES @ [1, 1j])[0], streets.index)

    def by_district(values: np.ndarray) -> np.ndarray:
        return np.bincount(districts, values * frontage) / np.bincount(districts, frontage)

    def day(years: float) -> pd.Timestamp:
        return LAST_DAY + pd.Timedelta(days=round(365.25 * years))

    def city(period: pd.Period) -> float:
        middle = period.start_time + (period.end_time - period.start_time) / 2
        return np.average(truth((middle - LAST_DAY).days / 365.25), weights=valuation.city)

    def held(actual: np.ndarray, bounds: pd.DataFrame) -> float:
        low, high = bounds.to_numpy(float).T
        return np.mean(((low <= actual) & (actual <= high))[np.isfinite(low)])

    def changes(level: float, by: pd.Series | None, pooled: Callable) -> float:
        return np.mean(
            [
                held(
                    100 * np.expm1(pooled(truth(end) - truth(start))),
                    valuation.change(day(start), day(end), by=by, level=level)[["low", "high"]],
                )
                for start, end in SPANS
            ]
        )

    found, now, ends = {}, truth(0), ["lower", "upper"]
    for level in LEVELS:
        index, priced = valuation.index(level=level), valuation.at(level=level)
        course = np.array([city(period) for period in index.index])
        found |= {
            (level, "homes"): held(homes["price"], priced.homes(homes)[ends]),
            (level, "streets"): held(np.exp(now), priced.streets[["lower_money", "upper_money"]]),
            (level, "districts"): held(np.exp(by_district(now)), priced.summarise(districts)[ends]),
            (level, "index"): held(100 * np.exp(course - course[-1])[:-1], index[ends][:-1]),
            (level, "change of streets"): changes(level, None, np.asarray),
            (level, "change of districts"): changes(level, districts, by_district),
        }
    return pd.Series(found)


def in_a_town(seed: int) -> dict[tuple[str, int], pd.Series]:
    town = geoposs.simulate_town(size=600, sales=2800, seed=seed)
    streets = town.streets.poss.measure(**town.layers, metrics=METRICS)
    level = np.log(streets["true_value"].to_numpy())
    return {
        (name, seed): shares_held(case, streets, level, town.sales.geometry, 10 * seed + number)
        for number, (name, case) in enumerate(CASES.items())
    }


def on_real_streets(streets: gpd.GeoDataFrame, points: gpd.GeoSeries, seed: int) -> pd.Series:
    rng, xy = np.random.default_rng([seed, 1]), streets.centroid.get_coordinates().to_numpy()
    level = 13 + 0.15 * surface(xy, 900, rng) + 0.06 * surface(xy, 200, rng)
    level += rng.normal(0, 0.04, len(xy))
    return shares_held(Case(4000, borders=True), streets, level, points, seed)


def report(runs: pd.DataFrame) -> str:
    cases = runs.groupby(level=0, sort=False).mean()
    levels = cases.mean().unstack(sort=False).rename_axis("level")
    tables = cases[0.9].rename_axis("at the level 0.9"), levels
    return "\n\n".join(markdown(table.map("{:.0%}".format)) for table in tables)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    found = {key: held for seed in SEEDS for key, held in in_a_town(seed).items()}
    if len(sys.argv) > 1:
        city = cambridge(Path(sys.argv[1]) / "cambridge")
        for seed in SEEDS:
            found["real streets", seed] = on_real_streets(city.streets, city.sales.geometry, seed)
    print(report(pd.DataFrame(found).T))
