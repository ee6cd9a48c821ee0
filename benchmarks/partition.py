"""What form foretells in five cities, and how often the ranges hold.

python benchmarks/partition.py DATA [cities] [towns] [noise]
"""

import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from cities import CITIES
from effects import distance_map, noise_map
from harness import markdown

import geoposs
from geoposs.learning.threads import plain_algebra
from geoposs.steps.partition.foretelling import partition_of
from geoposs.steps.partition.parts import BEYOND, FORM
from geoposs.steps.partition.shares import ranges
from geoposs.steps.partition.trial import Settings, Trial
from geoposs.valuation.questions.refits import observed

TOWNS, NOISES, SIZES = 100, 60, (600, 2000)
#: The ranges of each design's metrics in metres (0 for independent values), and their effects.
DESIGNS = {
    "rough form": ([0, 0, 0, 0], [0.12, 0.08]),
    "smooth form": ([100, 200, 100, 400, 1000, 0], [0.1, 0.08]),
    "no effect": ([100, 200, 100, 400, 1000, 0], [0, 0]),
}


def timed(job: Callable[[], object]) -> tuple[object, float]:
    start = time.process_time()
    return job(), time.process_time() - start


def in_words(row: pd.Series) -> str:
    return "{:z.0f} ({:z.0f} to {:z.0f})".format(*100 * row[["share", "low", "high"]])


def valued(folder: Path) -> dict[str, tuple[geoposs.Valuation, float]]:
    """Each city's valuation, and the processor seconds that it took."""
    town = geoposs.simulate_town(size=300, sales=900)
    town.streets.poss.value(town.sales).partition()  # so that no city pays for imports
    found = {}
    for name, read in CITIES.items():
        city = read(folder / name)
        found[city.name] = timed(lambda c=city: c.streets.poss.value(c.sales, traits=c.traits))
    return found


def of_cities(cities: dict[str, tuple[geoposs.Valuation, float]]) -> list[pd.DataFrame]:
    shares, others = {}, {}
    for name, (valuation, seconds) in cities.items():
        found, own_seconds = timed(valuation.partition)
        plain, scales = valuation.partition(loss="squared"), valuation.partition("scale")
        shares[name] = {"blocks": f"{found.attrs['block_size']:,.0f} m"}
        shares[name] |= {part: in_words(row) for part, row in found.iterrows()}
        others[name] = {
            "form, possibilistic loss": f"{100 * found.loc[FORM, 'share']:.1f}",
            "form, squared error": f"{100 * plain.loc[FORM, 'share']:.1f}",
            "beyond placebo, within neighbourhoods": in_words(scales.loc["streets", BEYOND]),
            "Moran's I after form": f"{found.loc[FORM, 'moran_i']:.2f}",
            "after both": f"{found.loc['both', 'moran_i']:.2f}",
            "time over that of value": f"{own_seconds / seconds:.2f}",
        }
    return [pd.DataFrame(each).T.rename_axis("city") for each in (shares, others)]


@plain_algebra()
def partition_on(
    valuation: geoposs.Valuation, maps: list[np.ndarray], sales: pd.DataFrame, seed: int
) -> pd.DataFrame:
    """On the valuation's streets, with other metrics and prices."""
    layout, order = valuation.layout, valuation.layout.order
    xy, metrics = layout.centres[order], pd.DataFrame(np.transpose(maps))
    trial = Trial.of(xy, sales, Settings(seed=seed))
    return ranges(partition_of(trial, metrics, xy, layout.adjacency[order][:, order]).whole, 0.9)


def of_towns() -> list[pd.DataFrame]:
    """A row's truth is its mean over the towns, except that an idle form's excess is nil."""
    rows = {}
    for size in SIZES:
        town = geoposs.simulate_town(size=size, seed=size)
        valuation = town.streets.poss.value(town.sales)
        xy, sales = valuation.layout.centres[valuation.layout.order], observed(valuation)
        for name, (metres, effects) in DESIGNS.items():
            found, planted = [], []
            for seed in range(TOWNS):
                rng = np.random.default_rng([size, len(rows), seed])
                maps = [noise_map(xy, m, rng) if m else rng.normal(size=len(xy)) for m in metres]
                form = np.dot(effects, maps[:2])
                level = form + 0.12 * noise_map(xy, 300, rng) + rng.normal(0, 0.05, len(xy))
                price = rng.normal(level[sales["segment"]], 0.12)
                found.append(partition_on(valuation, maps, sales.assign(price=price), seed))
                sold = sales["segment"].unique()
                planted.append(form[sold].var() / level[sold].var())
            table = pd.concat(found)
            truth = table.groupby("part")["share"].mean()
            truth[BEYOND] *= any(effects)
            table["holds"] = truth[table.index].between(table["low"], table["high"])
            beyond = table.loc[BEYOND].assign(planted=planted)
            rows[f"{size:,} segments, {name}"] = {
                **table.groupby("part", sort=False)["holds"].mean(),
                "planted share": np.mean(planted),
                "mean beyond placebo": beyond["share"].mean(),
                "its range holds the planted": beyond.eval("low <= planted <= high").mean(),
            }
    table = pd.DataFrame(rows).T
    table.loc["all"] = table.mean().mask(table.columns.isin(table.columns[-3:-1]))
    return [table.map("{:z.0%}".format, na_action="ignore").rename_axis("towns")]


def of_noise(cities: dict[str, tuple[geoposs.Valuation, float]]) -> list[pd.DataFrame]:
    """Real sales, with six maps of noise in place of the metrics."""
    found = []
    for number, (name, (valuation, _)) in enumerate(cities.items()):
        xy, sales = valuation.layout.centres[valuation.layout.order], observed(valuation)
        for seed in range(NOISES):
            rng = np.random.default_rng([number, seed, 1])
            maps = [noise_map(xy, metres, rng) for metres in (100, 300, 1000, 3000)]
            maps += [distance_map(xy, np.zeros(len(xy)), rng), rng.normal(size=len(xy))]
            shares = partition_on(valuation, maps, sales, seed)
            _, low, high = shares.loc[BEYOND, ["share", "low", "high"]]
            figures = *shares["share"][:2], low <= 0 <= high, low > 0
            found += [(name, *figures), ("all", *figures)]
    columns = ["city", "form", "placebo", "the range of their difference holds 0", "lies above it"]
    table = pd.DataFrame(found, columns=columns).groupby("city").mean().loc[[*cities, "all"]]
    return [table.map("{:.0%}".format)]


if __name__ == "__main__":
    warnings.simplefilter("ignore", geoposs.GeopossWarning)
    parts = sys.argv[2:] or ["cities", "towns", "noise"]
    cities = valued(Path(sys.argv[1])) if {"cities", "noise"} & set(parts) else {}
    jobs = {
        "cities": lambda: of_cities(cities),
        "towns": of_towns,
        "noise": lambda: of_noise(cities),
    }
    for part in parts:
        print(*map(markdown, jobs[part]()), sep="\n\n", end="\n\n", flush=True)
