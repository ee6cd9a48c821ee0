import numpy as np
import pytest

from geoposs.errors import InputError
from geoposs.metrics import measure


@pytest.mark.parametrize(("east", "north", "steep"), [(-0.1, 0.2, 0), (0.2, -0.25, 1)])
def test_a_tilted_plane(street, raster, tmp_path, east, north, steep):
    path = raster(tmp_path / "dem.tif", lambda x, y: 200 + east * x + north * y)
    result = measure(street, elevation=path, metrics="landscape").iloc[0]
    assert result["landscape_gradient"] == pytest.approx(100 * abs(east))
    assert result["landscape_southness"] == pytest.approx(100 * north)
    assert result["landscape_elevation"] == pytest.approx(200 + 50 * east)
    assert result["landscape_steep_land"] == steep
    assert result["landscape_prominence"] == pytest.approx(0, abs=1)


def test_a_ridge_stands_above_its_surroundings(street, raster, tmp_path):
    path = raster(tmp_path / "dem.tif", lambda x, y: 100 - y**2 / 1000)
    result = measure(street, elevation=path, metrics="landscape").iloc[0]
    # The mean of y² over a disc is a quarter of its squared radius.
    assert result["landscape_prominence"] == pytest.approx(300**2 / 4 / 1000, rel=0.03)


def test_a_raster_in_degrees_gives_the_same_heights(street, raster, tmp_path):
    from rasterio import open as open_raster
    from rasterio.shutil import copy
    from rasterio.vrt import WarpedVRT

    path = raster(tmp_path / "dem.tif", lambda x, y: 200 + 0.1 * x)
    with open_raster(path) as source, WarpedVRT(source, crs="EPSG:4326", resampling=1) as warped:
        copy(warped, tmp_path / "degrees.tif", driver="GTiff")
    result = measure(street, elevation=tmp_path / "degrees.tif", metrics="landscape").iloc[0]
    assert result["landscape_elevation"] == pytest.approx(205, abs=0.1)
    assert result["landscape_gradient"] == pytest.approx(10, abs=0.2)


def test_streets_off_the_raster_or_on_its_gaps_are_missing(layer, raster, tmp_path):
    path = raster(tmp_path / "dem.tif", lambda x, y: np.where(x > 400, -9999, 7))
    streets = layer([[(x, 0), (x + 100, 0)] for x in (0, 600, 3000)])
    found = measure(streets, elevation=path, metrics="landscape")["landscape_elevation"]
    np.testing.assert_allclose(found, [7, np.nan, np.nan])


def test_a_hill_hides_the_sea(layer, raster, tmp_path):
    def height(x, y):
        return np.where((x > 300) & (x < 350) & (y > 0), 80, np.maximum(x + 400, 0) / 20)

    path = raster(tmp_path / "dem.tif", height)
    streets = layer([[(100, 100), (200, 100)], [(700, 100), (800, 100)], [(700, -100), (700, 100)]])
    coast = layer([[(-400, -900), (-400, 900)]], kind=["coast"])
    hidden = raster(tmp_path / "flat.tif", lambda x, y: np.where(np.abs(x) < 50, 80, 1))
    for dem, expected in [(path, [1, 0, 0.5]), (hidden, [0, 0, 0])]:
        result = measure(streets, elevation=dem, landscape=coast, metrics="landscape_sea_view")
        assert result["landscape_sea_view"].tolist() == expected


def test_unusable_rasters_are_named(street, raster, tmp_path):
    (tmp_path / "text.tif").write_text("not a raster")
    for path in (tmp_path / "absent.tif", tmp_path / "text.tif"):
        with pytest.raises(InputError, match=rf"elevation raster.*{path.name}"):
            measure(street, elevation=path)
    far = raster(tmp_path / "far.tif", lambda x, y: 1, extent=(90_000, 0, 90_100, 100))
    with pytest.raises(InputError, match="elevation layer does not overlap"):
        measure(street, elevation=far)
