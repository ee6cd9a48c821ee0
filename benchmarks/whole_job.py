"""Valuing real cities: python benchmarks/whole_job.py DATA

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


def reseeded(name: str, data: Path) -> dict[str, float]:
    """How many homes keep their value with a new seed."""
    city = CITIES[name](data / name)
    sales, options = city.sales, {"traits": city.traits, **city.layers}
    fresh, other = (city.streets.poss.value(sales, seed=seed, **options) for seed in (0, 1))
    homes = sales.sample(2_000, random_state=0).drop(columns="date")
    luck = np.log(other.homes(homes)["value"] / fresh.homes(homes)["value"]).abs()
    found = {"homes within 1%, with a new seed": (luck < 0.01).mean()}
    for count in ROLL * (name == "paris"):
        roll = homes.sample(count, replace=True, random_state=0, ignore_index=True)
        found[f"seconds, {count:,} homes"] = timed(lambda roll=roll: fresh.homes(roll))[1]
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    data = Path(sys.argv[1])
    print(beside_the_release(data).to_string(), flush=True)
    seeds = {name: reseeded(name, data) for name in ("paris", "nice", "cambridge")}
    print(markdown(pd.DataFrame(seeds).round(3)))
