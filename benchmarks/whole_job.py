"""`value` beside the latest release: python benchmarks/whole_job.py DATA

The release is taken from this repository's history, and runs on the same libraries.
"""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from cities import CITIES
from harness import RELEASE, REPOSITORY, markdown, released
from lucas import TRAITS, lucas

import geoposs

JOB = """
import json, sys, time, warnings
import geopandas as gpd, geoposs
warnings.simplefilter("ignore")
town = geoposs.simulate_town(size=200)
town.streets.poss.value(town.sales)
streets, sales = map(gpd.read_parquet, ["streets.parquet", "sales.parquet"])
start = time.process_time(), time.perf_counter()
streets.poss.value(sales, traits=sys.argv[1:])
print(json.dumps([time.process_time() - start[0], time.perf_counter() - start[1]]))
"""
Job = tuple[str, gpd.GeoDataFrame, gpd.GeoDataFrame, list[str], int]


def grid(bounds: np.ndarray, crs: object) -> gpd.GeoDataFrame:
    """Segments of 100 m in place of streets."""
    west, south, east, north = bounds
    corners = np.mgrid[west:east:100, south:north:100].reshape(2, -1).T
    lines = [
        shapely.linestrings(np.stack([corners, corners + step], 1)) for step in np.eye(2) * 100
    ]
    return gpd.GeoDataFrame(
        {"fabric_length": 100.0}, range(2 * len(corners)), geometry=np.concatenate(lines), crs=crs
    )


def jobs(data: Path) -> Iterator[Job]:
    """Each one's name, measured streets, sales, traits and number of runs."""
    paris, town = CITIES["paris"](data / "paris"), geoposs.simulate_town(size=300, sales=900)
    yield "Paris", paris.streets, paris.sales, paris.traits, 3
    yield "a small town", town.streets.poss.measure(**town.layers), town.sales, ["built"], 5
    sales = lucas(data).query("split == 'train'")[["price", "area", "date", *TRAITS, "geometry"]]
    streets = grid(sales.total_bounds, sales.crs)
    is_near = sales.sindex.query(streets.geometry, "dwithin", distance=100)[0]
    yield "Lucas, streets near a sale", streets.iloc[np.unique(is_near)], sales, TRAITS, 1
    yield "Lucas, streets everywhere", streets, sales, TRAITS, 1


def beside_the_release(job: Job, release: Path) -> dict[str, str]:
    """The least processor time and time by the clock, in seconds."""
    _, streets, sales, traits, runs = job
    times: dict[Path, list] = {REPOSITORY: [], release: []}
    with tempfile.TemporaryDirectory() as folder:
        streets.to_parquet(f"{folder}/streets.parquet")
        sales.to_parquet(f"{folder}/sales.parquet")
        for source in [*times] * runs:
            environment = os.environ | {"PYTHONPATH": str(source)}
            command = [sys.executable, "-c", JOB, *traits]
            times[source].append(
                json.loads(subprocess.check_output(command, cwd=folder, env=environment))
            )
    row = {"segments": f"{len(streets):,}", "sales": f"{len(sales):,}"}
    ours, theirs = (np.min(each, axis=0) for each in times.values())
    for name, now, then in zip(("processor time", "by the clock"), ours, theirs, strict=True):
        row[name] = f"{now:.3g} s, or {now / then:.0%} of {then:.3g} s"
    return row


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with released() as release:
        rows = {job[0]: beside_the_release(job, release) for job in jobs(Path(sys.argv[1]))}
    print(markdown(pd.DataFrame(rows).T.rename_axis(f"beside {RELEASE}")))
