"""Valuing and updating real cities: python benchmarks/whole_job.py DATA

The release is taken from this repository's history, and runs on the same libraries.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from cities import CITIES
from harness import RELEASE, REPOSITORY, markdown, released

import geoposs

REPEATS, ROLL = 3, (100_000, 1_000_000)
JOBS = """
import json, sys, time, warnings
import geopandas as gpd, geoposs
warnings.simplefilter("ignore")
def timed(job):
    start = time.process_time(), time.perf_counter()
    return job(), [time.process_time() - start[0], time.perf_counter() - start[1]]
town = geoposs.simulate_town(size=200)
town.streets.poss.value(town.sales)
streets, sales = map(gpd.read_parquet, ["streets.parquet", "sales.parquet"])
valuation, value = timed(lambda: streets.poss.value(sales, traits=sys.argv[2:]))
valuation.to_gpkg(sys.argv[1])
home = timed(lambda: geoposs.read_gpkg(sys.argv[1]).homes(sales[:1]))[1]
print(json.dumps({"value": value, "one home, from the stored file": home}))
"""


def beside_the_release(data: Path) -> pd.DataFrame:
    """The least processor time and wall time of each job, in seconds."""
    city, runs = CITIES["paris"](data / "paris"), []
    with tempfile.TemporaryDirectory() as folder, released() as release:
        city.streets.to_parquet(f"{folder}/streets.parquet")
        city.sales.to_parquet(f"{folder}/sales.parquet")
        for name, source in [("now", REPOSITORY), (RELEASE, release)] * REPEATS:
            command = [sys.executable, "-c", JOBS, f"{name}.gpkg", *city.traits]
            environment = os.environ | {"PYTHONPATH": str(source)}
            found = json.loads(subprocess.check_output(command, cwd=folder, env=environment))
            runs.append(pd.DataFrame(found, [[name] * 2, ["processor", "wall"]]))
    return pd.concat(runs).groupby(level=[0, 1]).min().unstack(0).T.unstack().round(2)


def timed(job: Callable[[], geoposs.Valuation]) -> tuple[geoposs.Valuation, float]:
    start = time.process_time()
    return job(), time.process_time() - start


def update(name: str, data: Path) -> dict[str, float]:
    """The last quarter, in a download of the last year, beside a fresh valuation."""
    city = CITIES[name](data / name)
    sales, options = city.sales, {"traits": city.traits, **city.layers}
    months = (sales["date"].max() - sales["date"]).dt.days / 30.4
    earlier = city.streets.poss.value(sales[months > 3], **options)
    updated, ours = timed(lambda: earlier.update(sales[months <= 12]))
    fresh, theirs = timed(lambda: city.streets.poss.value(sales, home=earlier.home, **options))
    reseeded = city.streets.poss.value(sales, home=earlier.home, seed=1, **options)
    homes = sales.sample(2_000, random_state=0).drop(columns="date")
    values = [np.log(each.homes(homes)["value"]) for each in (fresh, updated, reseeded)]
    gap, luck = (100 * (each - values[0]).abs() for each in values[1:])
    found = {"time, update / fresh": ours / theirs, "median gap, %": gap.median()}
    found |= {"homes within 1%": (gap < 1).mean(), "with a new seed": (luck < 1).mean()}
    for count in ROLL * (name == "paris"):
        roll = homes.sample(count, replace=True, random_state=0, ignore_index=True)
        found[f"seconds, {count:,} homes"] = timed(lambda roll=roll: fresh.homes(roll))[1]
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    data = Path(sys.argv[1])
    print(beside_the_release(data).to_string(), flush=True)
    updates = {name: update(name, data) for name in ("paris", "nice", "cambridge")}
    print(markdown(pd.DataFrame(updates).round(3)))
