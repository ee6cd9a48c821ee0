"""The first call of `measure` in a new process, with nothing compiled, beside an earlier release.

python benchmarks/metrics_first_run.py DATA [PYTHON_WITH_THE_OTHER_RELEASE]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import geopandas as gpd

from geoposs import simulate_town

JOB = """
import pathlib, time, geopandas, geoposs
layers = {file.stem: geopandas.read_parquet(file) for file in pathlib.Path().glob("*.parquet")}
streets, start = layers.pop("streets"), time.process_time()
streets.poss.measure(**layers, threads=1)
print(time.process_time() - start)
"""
REPEATS = 3


def first_and_later(python: str, folder: str) -> list[float]:
    """Time two processes. The second finds the machine code that the first one kept."""
    with tempfile.TemporaryDirectory() as cache:
        env = os.environ | {"NUMBA_CACHE_DIR": cache}
        if python != sys.executable:
            env.pop("PYTHONPATH", None)
        command = [python, "-c", JOB]
        return [float(subprocess.check_output(command, cwd=folder, env=env)) for _ in range(2)]


if __name__ == "__main__":
    paris, pythons = Path(sys.argv[1]) / "paris", [sys.executable, *sys.argv[2:]]
    town = simulate_town()
    cities = {
        "simulated town": {"streets": town.streets, **town.layers},
        "Paris": {
            "streets": gpd.read_parquet(paris / "segments.parquet"),
            "buildings": gpd.read_parquet(paris / "buildings_11e.parquet"),
        },
    }
    for city, layers in cities.items():
        with tempfile.TemporaryDirectory() as folder:
            for name, layer in layers.items():
                layer.to_parquet(Path(folder) / f"{name}.parquet")
            runs = [[first_and_later(python, folder) for python in pythons] for _ in range(REPEATS)]
        for python, times in zip(pythons, zip(*runs, strict=True), strict=True):
            first, later = map(min, zip(*times, strict=True))
            print(f"{city}, {python}: first run {first:.1f} s, later runs {later:.1f} s")
