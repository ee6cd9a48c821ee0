from types import SimpleNamespace

import geopandas as gpd
import numpy as np
import pytest
import shapely

UTM = "EPSG:32631"
ORIGIN = np.array([500_000.0, 5_400_000.0])


def _layer(shapes, **columns):
    """A layer from shapes drawn in metres about the origin; a list of points is a line."""
    shapes = [shapely.LineString(s) if isinstance(s, list) else s for s in shapes]
    placed = shapely.transform(np.array(shapes, dtype=object), lambda xy: xy + ORIGIN)
    return gpd.GeoDataFrame(columns, geometry=placed, crs=UTM)


def _grid(side, *, block=100.0, jitter=0.0, keep=1.0, seed=0):
    """A grid of streets; with jitter, its junctions move and its streets bend."""
    rng = np.random.default_rng(seed)
    row, column = np.divmod(np.arange(side * side), side)
    xy = np.column_stack([column, row]) * block + rng.normal(0, jitter, (side * side, 2))
    east, north = np.flatnonzero(column < side - 1), np.flatnonzero(row < side - 1)
    start, end = xy[np.append(east, north)], xy[np.append(east + 1, north + side)]
    middle = (start + end) / 2 + rng.normal(0, jitter / 2, start.shape)
    lines = shapely.linestrings(np.stack([start, middle, end], axis=1))
    return _layer(lines[rng.random(len(lines)) < keep])


def _notched(shape):
    west, south, *_ = shape.bounds
    return shape - shapely.box(west, south, west + 3, south + 4)


def _raster(path, height, *, extent=(-500, -500, 1000, 500), cell=5.0):
    """Write height(x, y), in metres about the origin, as a GeoTIFF."""
    rasterio = pytest.importorskip("rasterio")
    west, south, east, north = extent
    x, y = np.meshgrid(np.arange(west, east, cell), np.arange(north, south, -cell))
    values = height(x + cell / 2, y - cell / 2) + 0 * x
    transform = rasterio.Affine(cell, 0, west + ORIGIN[0], 0, -cell, north + ORIGIN[1])
    profile = {"driver": "GTiff", "count": 1, "dtype": "float64", "nodata": -9999}
    with rasterio.open(
        path, "w", width=x.shape[1], height=x.shape[0], crs=UTM, transform=transform, **profile
    ) as file:
        file.write(values, 1)
    return path


@pytest.fixture(scope="session")
def layer():
    return _layer


@pytest.fixture(scope="session")
def grid():
    return _grid


@pytest.fixture(scope="session")
def raster():
    return _raster


@pytest.fixture
def street():
    """One street, 100 m long, running east from the origin."""
    return _layer([[(0, 0), (100, 0)]])


@pytest.fixture(scope="session")
def bubenec():
    """momepy's own data, in metres, with streets drawn in the direction geoposs gives them."""
    import momepy

    def read(name):
        return gpd.read_file(momepy.datasets.get_path("bubenec"), layer=name).to_crs(32633)

    streets, buildings = read("streets"), read("buildings")
    streets.geometry = streets.normalize()
    buildings["height"] = np.random.default_rng(0).uniform(6, 30, len(buildings))
    return SimpleNamespace(streets=streets, buildings=buildings, plots=read("plots"))


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    """A simulated town, 7 km long and narrow, with every layer: (streets, layers)."""
    rng = np.random.default_rng(1)
    streets = _grid(48, block=150, jitter=15, keep=0.85).cx[:, : ORIGIN[1] + 450]
    streets = streets.assign(
        highway=rng.choice(["residential", "primary"], len(streets), p=[0.95, 0.05])
    )

    def scattered(count):
        return rng.uniform([-50, -50], [7100, 620], (count, 2))

    def boxes(count, low, high):
        corner = scattered(count)
        return shapely.box(*corner.T, *(corner + rng.uniform(low, high, (count, 2))).T)

    kinds = ["shop", "school", "health", "leisure", "stop", "station"]
    cells = np.array([(x, y) for x in range(-200, 7400, 400) for y in range(-200, 800, 400)])
    shares = "built_before_1919 built_1919_1945 built_1946_1990 built_after_1990 "
    shares += "owner_occupied social second_homes vacant"
    layers = {
        "buildings": _layer(
            [*map(_notched, boxes(1500, 8, 45)), shapely.box(2000, 200, 2900, 230)],
            height=rng.uniform(3, 30, 1501),
            use=rng.choice(["residential", "retail"], 1501),
        ),
        "places": _layer(
            shapely.points(scattered(202)),
            kind=[*rng.choice(kinds, 200), "centre", "motorway_junction"],
        ),
        "landscape": _layer(
            [*boxes(14, 50, 300), [(0, 300), (7000, 350)], [(-300, -900), (-250, 1500)]],
            kind=["green"] * 10 + ["water", "industry"] * 2 + ["railway", "coast"],
        ),
        "dwellings": _layer(
            shapely.points(scattered(900)),
            count=rng.integers(1, 9, 900),
            dwelling_type=rng.choice(["house", "flat"], 900),
            area=rng.uniform(20, 200, 900),
            rooms=rng.integers(1, 7, 900),
            year_built=rng.integers(1850, 2020, 900),
        ),
        "census": _layer(
            shapely.box(*cells.T, *(cells + 400).T),
            **{name: rng.random(len(cells)) for name in shares.split()},
        ),
        "parcels": _layer(boxes(600, 20, 90)),
        "elevation": _raster(
            tmp_path_factory.mktemp("town") / "dem.tif",
            lambda x, y: 40 + 35 * np.sin(x / 130) * np.cos(y / 90),
            extent=(-600, -500, 7600, 1100),
            cell=20.0,
        ),
    }
    return streets, layers


@pytest.fixture(scope="session")
def measured_town(town):
    from geoposs.metrics import measure

    streets, layers = town
    return measure(streets, **layers)


@pytest.fixture(scope="session")
def assert_same():
    def check(left, right, *, tolerance=1e-9):
        assert list(left.columns) == list(right.columns)
        for name in left.select_dtypes([float, bool]):
            np.testing.assert_allclose(
                left[name], right[name], rtol=tolerance, atol=tolerance, err_msg=name
            )

    return check
