"""Numba's machine code stays out of the package, and a run needs no place to keep it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import geoposs

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="folders are set as on Linux")

KERNELS = """
import sys, geopandas as gpd, pandas as pd, shapely, geoposs
assert geoposs.__file__.startswith(sys.argv[1])
streets = gpd.GeoDataFrame(geometry=[shapely.LineString([(0, 0), (90, 0)])], crs=32631)
buildings = gpd.GeoDataFrame(geometry=[shapely.box(9, 5, 20, 9)], crs=32631)
found = streets.poss.measure(buildings=buildings, metrics="fabric_convexity")
assert found["fabric_convexity"][0] == 1 and "momepy" not in sys.modules
assert geoposs.graphs.ImpreciseTable(pd.DataFrame({"era": [1, 1]})).project("era")[1] == 1
"""
DEMO = """
from geoposs.cli import app
app(["demo", "--size", "200", "-o", "demo.gpkg"])
"""


@pytest.fixture
def site(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(geoposs.__file__).parent, tmp_path / "site" / "geoposs", ignore=ignored)
    return tmp_path / "site"


def run(code, site, home):
    env = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA_CACHE", "XDG_"))}
    env |= {"HOME": str(home), "PYTHONPATH": str(site)}
    before = set(site.rglob("*"))
    subprocess.run([sys.executable, "-B", "-c", code, site], cwd=site.parent, env=env, check=True)
    assert set(site.rglob("*")) == before


def test_machine_code_is_kept_in_the_home_folder(site, tmp_path):
    run(KERNELS, site, tmp_path / "home")
    kept = (tmp_path / "home" / ".cache" / "geoposs").rglob("*.nbc")
    assert {file.name.partition(".")[0] for file in kept} == {"walls", "boxes"}


def test_a_run_needs_neither_the_package_nor_the_home_folder_to_be_writable(site, tmp_path):
    # Files in the way of the folders stop even a superuser.
    (tmp_path / "home").touch()
    for module in list(site.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    run(KERNELS + DEMO, site, tmp_path / "home")
    assert (tmp_path / "demo.gpkg").exists()
    assert not list(tmp_path.rglob("*.nb[ci]"))
