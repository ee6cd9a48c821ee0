import base64
import gc
import gzip
import json
import os
import re
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import shapely

import geoposs

# Test processes run side by side, and OpenMP threads that compete for a core spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")

# Numba and the libraries make so many objects that collecting them as usual slows every test.
gc.set_threshold(50_000)

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets, which is not part of the repository."""
    if not REAL_DATA.is_dir():
        pytest.skip("the real data sets are not on this machine")
    return REAL_DATA


@pytest.fixture(scope="session")
def sketch():
    """Build a layer from WKT in metres, moved to a real place in UTM zone 31."""

    def build(*wkt, index=None, **columns):
        geometry = gpd.GeoSeries(shapely.from_wkt(wkt), index=index, crs=32631)
        return gpd.GeoDataFrame(columns, index, geometry=geometry.translate(450_000, 5_400_000))

    return build


@pytest.fixture(scope="session")
def town():
    return geoposs.simulate_town(size=600)


@pytest.fixture(scope="session")
def attached(town):
    """The town's streets with a few metrics and their sales. Shared: do not change it."""
    from geoposs.datasets.town import DRIVERS

    metrics = [*DRIVERS, "fabric_length", "fabric_setback", "function_shop_distance"]
    return town.streets.poss.measure(**town.layers, metrics=metrics).poss.attach(town.sales)


@pytest.fixture(scope="session")
def model(attached):
    return attached.poss.fit(seed=0)


@pytest.fixture(scope="session")
def tables(attached, model, town):
    """What the paper's steps find in the town."""
    from geoposs.steps.diagnostics import gathered
    from geoposs.storage.geopackage import Tables

    return Tables(**gathered(attached, model, town.sales, 0))


@pytest.fixture(scope="session")
def valuation(attached, town):
    """The town through the front door, for the home whose true values it knows."""
    return attached.poss.value(town.sales, traits=["built"], home={"area": 60, "built": 1970})


@pytest.fixture(scope="session")
def halves(town):
    """Build the town's western and eastern halves, as polygons with these columns or this index."""
    west, south, east, north = town.streets.total_bounds
    middle = (west + east) / 2
    boxes = [shapely.box(west, south, middle, north), shapely.box(middle, south, east, north)]
    return partial(gpd.GeoDataFrame, geometry=boxes, crs=town.streets.crs)


@pytest.fixture(scope="session")
def unpack():
    """The data that a page carries, as anyone who has the file can read it."""

    def data_in(html):
        packed = re.search(r'id="data"[^>]*>([^<]+)', html)[1]
        text, _, blocks = gzip.decompress(base64.b64decode(packed)).partition(b"\n")

        def array(found):
            if "dtype" not in found:
                return found
            size = np.dtype(found["dtype"]).itemsize
            planes = np.frombuffer(blocks, np.uint8, size * found["length"], found["start"])
            return planes.reshape(size, -1).T.copy().view(found["dtype"]).ravel()

        return json.loads(text, object_hook=array)

    return data_in
