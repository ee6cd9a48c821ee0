"""`geoposs run` on simulated towns of growing size, from files to the GeoPackage.

python benchmarks/scale.py 9000 90000 910000
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from geoposs import simulate_town

LAYERS = ("streets", "buildings", "places", "landscape", "sales")


def write_town(size: int, folder: Path) -> int:
    town = simulate_town(size=size)
    for name in LAYERS:
        getattr(town, name).to_parquet(folder / f"{name}.parquet", row_group_size=100_000)
    return len(town.buildings)


def timed_run(size: int, folder: Path) -> str:
    # In a process of its own, so that the simulation's memory is not counted.
    with ProcessPoolExecutor(1) as process:
        buildings = process.submit(write_town, size, folder).result()
    files = [word for name in LAYERS for word in (f"--{name}", f"{name}.parquet")]
    command = [sys.executable, "-m", "geoposs", "run", *files, "--json"]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as run:
        printed = run.stdout.read()
        kilobytes = os.wait4(run.pid, 0)[2].ru_maxrss
    elapsed, found = time.perf_counter() - start, json.loads(printed)
    return (
        f"| {found['segments']:,} | {buildings:,} | {found['sales_used']:,} | {elapsed:,.0f} s "
        f"| {1e3 * elapsed / found['segments']:.2f} ms | {kilobytes * 1024 / 1e9:.1f} GB |"
    )


if __name__ == "__main__":
    print("| segments | buildings | sales | time | per segment | peak memory |")
    print("|--:|--:|--:|--:|--:|--:|")
    for size in map(int, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as folder:
            print(timed_run(size, Path(folder)), flush=True)
