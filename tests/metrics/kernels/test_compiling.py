import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import geoposs

MEASURE = """
import sys, geopandas as gpd, shapely, geoposs
streets = gpd.GeoDataFrame(geometry=[shapely.LineString([(0, 0), (90, 0)])], crs=32631)
buildings = gpd.GeoDataFrame(geometry=[shapely.box(9, 5, 20, 9)], crs=32631)
found = streets.poss.measure(buildings=buildings, metrics="fabric_convexity")
assert found["fabric_convexity"][0] == 1 and "momepy" not in sys.modules
print(geoposs.__file__)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cache folder is set as on Linux")
@pytest.mark.parametrize("has_home", [True, False])
def test_machine_code_is_kept_in_the_home_folder_or_nowhere(tmp_path, has_home):
    site, home = tmp_path / "site", tmp_path / "home"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(geoposs.__file__).parent, site / "geoposs", ignore=ignored)
    if not has_home:
        # Files in the way of the folders stop even a superuser.
        home.touch()
        (site / "geoposs" / "metrics" / "kernels" / "__pycache__").touch()
    env = {k: v for k, v in os.environ.items() if k not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
    env |= {"HOME": str(home), "PYTHONPATH": str(site)}
    printed = subprocess.check_output([sys.executable, "-c", MEASURE], cwd=site, env=env, text=True)
    assert printed.startswith(str(site))
    folders = {file.relative_to(tmp_path).parts[0] for file in tmp_path.rglob("*.nbc")}
    assert folders == ({"home"} if has_home else set())
