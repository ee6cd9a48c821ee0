"""`geoposs run` on simulated towns of growing size, from files to the GeoPackage.

python benchmarks/scale.py 9000 90000 910000 [--workers 2] [--keep FOLDER]
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from distributed import Client
from pyarrow import parquet

from geoposs import simulate_town

LAYERS = ("streets", "buildings", "places", "landscape", "sales")


def write_town(size: int, folder: Path) -> None:
    town = simulate_town(size=size)
    for name in LAYERS:
        getattr(town, name).to_parquet(folder / f"{name}.parquet", row_group_size=100_000)


def peak_kilobytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def timed_run(size: int, folder: Path, client: Client | None) -> str:
    # In a process of its own, so that the simulation's memory is not counted.
    if not (folder / "sales.parquet").exists():
        with ProcessPoolExecutor(1) as process:
            process.submit(write_town, size, folder).result()
    buildings = parquet.read_metadata(folder / "buildings.parquet").num_rows
    files = [word for name in LAYERS for word in (f"--{name}", f"{name}.parquet")]
    command = [sys.executable, "-m", "geoposs", "run", *files, "--json"]
    command += ["--scheduler", client.scheduler.address] if client else []
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as run:
        printed = run.stdout.read()
        kilobytes = os.wait4(run.pid, 0)[2].ru_maxrss
    elapsed, found = time.perf_counter() - start, json.loads(printed)
    memory = f"{kilobytes * 1024 / 1e9:.1f} GB"
    if client:
        memory += f", and {max(client.run(peak_kilobytes).values()) * 1024 / 1e9:.1f} GB a worker"
    return (
        f"| {found['segments']:,} | {buildings:,} | {found['sales_used']:,} | {elapsed:,.0f} s "
        f"| {1e3 * elapsed / found['segments']:.2f} ms | {memory} |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--workers", type=int, help="run on a local Dask cluster of so many")
    parser.add_argument("--keep", type=Path, help="keep each town and its GeoPackage here")
    options = parser.parse_args()
    client = options.workers and Client(
        n_workers=options.workers, threads_per_worker=1, dashboard_address=None
    )
    print("| segments | buildings | sales | time | per segment | peak memory |")
    print("|--:|--:|--:|--:|--:|--:|")
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)) / str(size)
            folder.mkdir(parents=True, exist_ok=True)
            print(timed_run(size, folder, client), flush=True)
