import numpy as np
import pandas as pd
import shapely
from shapely import box

from geoposs.metrics import measure


def test_metrics_are_missing_between_the_districts_that_buildings_cover(layer):
    streets = layer([[(x, 0), (x + 100, 0)] for x in (0, 400, 800, 4000, 8000, 8300)])
    buildings = layer([box(x, 10, x + 100, 20) for x in (0, 800, 8000)])
    result = measure(streets, buildings=buildings, metrics="fabric")
    # The second street is unbuilt but within a district, so there zero is the truth.
    np.testing.assert_allclose(result["fabric_building_frequency"], [1, 0, 1, np.nan, 1, np.nan])
    assert result.attrs["measure"]["not_covered"] == {"buildings": 2}


def test_each_kind_of_place_has_its_own_coverage(layer):
    streets = layer([[(x, 0), (x + 100, 0)] for x in range(0, 5000, 100)])
    shops = layer(shapely.points(np.linspace(0, 1000, 100), 10), kind=["shop"] * 100)
    school = layer([shapely.Point(0, 10)], kind=["school"])
    result = measure(streets, places=pd.concat([shops, school]), metrics="function")
    for name in ("function_shop_count", "function_shop_distance", "function_active_frontage"):
        assert result[name].notna().tolist() == [True] * 16 + [False] * 34
    assert result["function_school_count"].tolist() == [1] * 6 + [0] * 44
