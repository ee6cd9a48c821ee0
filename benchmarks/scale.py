"""`geoposs run` on simulated towns of growing size, from files to the GeoPackage.

python benchmarks/scale.py 9000 90000 910000 [--workers 2] [--keep FOLDER] [--release]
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
from contextlib import nullcontext
from pathlib import Path

from distributed import Client
from harness import REPOSITORY, released
from pyarrow import parquet

from geoposs import simulate_town

LAYERS = ("streets", "buildings", "places", "landscape", "sales")


def write_town(size: int, folder: Path) -> None:
    town = simulate_town(size=size)
    for name in LAYERS:
        getattr(town, name).to_parquet(folder / f"{name}.parquet", row_group_size=100_000)


def seconds_and_gigabytes(usage: resource.struct_rusage | None = None) -> tuple[float, float]:
    """Processor time and peak memory, by default of this process."""
    usage = usage or resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def timed_run(size: int, folder: Path, client: Client | None, source: Path) -> str:
    # In a process of its own, so that the simulation's memory is not counted.
    if not (folder / "sales.parquet").exists():
        with ProcessPoolExecutor(1) as process:
            process.submit(write_town, size, folder).result()
    buildings = parquet.read_metadata(folder / "buildings.parquet").num_rows
    files = [word for name in LAYERS for word in (f"--{name}", f"{name}.parquet")]
    command = [sys.executable, "-m", "geoposs", "run", *files, "--json"]
    command += ["--scheduler", client.scheduler.address] if client else []
    start, environment = time.perf_counter(), os.environ | {"PYTHONPATH": str(source)}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE) as run:
        found = json.loads(run.stdout.read())
        seconds, gigabytes = seconds_and_gigabytes(os.wait4(run.pid, 0)[2])
    memory = f"{gigabytes:.1f} GB"
    if client:
        their_seconds, their_memory = zip(*client.run(seconds_and_gigabytes).values(), strict=True)
        seconds += sum(their_seconds)
        memory += f", and {max(their_memory):.1f} GB a worker"
    return (
        f"| {found['segments']:,} | {buildings:,} | {found['sales_used']:,} | {seconds:,.0f} s "
        f"| {1e3 * seconds / found['segments']:.2f} ms "
        f"| {time.perf_counter() - start:,.0f} s | {memory} |"
    )


def cluster_of(workers: int | None) -> Client | nullcontext:
    if not workers:
        return nullcontext()
    return Client(n_workers=workers, threads_per_worker=1, dashboard_address=None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--workers", type=int, help="run on a local Dask cluster of so many")
    parser.add_argument("--keep", type=Path, help="keep each town and its GeoPackage here")
    parser.add_argument("--release", action="store_true", help="then run the latest release too")
    options = parser.parse_args()
    print("| segments | buildings | sales | processor time | per segment | wall | peak memory |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as scratch, cluster_of(options.workers) as client:
            folder = (options.keep or Path(scratch)) / str(size)
            folder.mkdir(parents=True, exist_ok=True)
            print(timed_run(size, folder, client, REPOSITORY), flush=True)
            if options.release:
                for written in folder.glob("*.gpkg"):
                    written.unlink()
                with released() as source:
                    print(timed_run(size, folder, None, source), "the release", flush=True)
