"""The sea and the lengths of streets, on maps that can be worked out by hand."""

import numpy as np
import pytest
import shapely

from geoposs import Layout
from geoposs.display.page.lengths import single_lengths
from geoposs.display.page.sea import sea_beyond


def test_a_dual_carriageway_counts_once_and_a_hairpin_in_full(sketch):
    streets = sketch(
        "LINESTRING (0 0, 1000 0)",
        "LINESTRING (0 20, 400 20)",
        "LINESTRING (400 20, 1000 20)",
        "LINESTRING (0 500, 300 500)",
        "LINESTRING (300 500, 300 530)",
        "LINESTRING (300 530, 0 530)",
        "LINESTRING (0 40, 1000 40)",
    )
    street = np.array([0, 0, 0, 1, 1, 1, -1])
    metres = single_lengths(Layout(streets), street)
    assert np.bincount(street + 1, metres) == pytest.approx([1000, 1000, 630])


@pytest.mark.parametrize("way", [1, -1])
def test_the_sea_lies_beyond_the_coast_whichever_way_that_runs_and_an_island_is_land(way):
    centres = np.random.default_rng(0).uniform(0, 3000, (200, 2))
    shore = [[(-500, -100), (1500, -300)][::way], [(1520, -300), (3500, -100)]]
    coast = np.array(
        [*map(shapely.LineString, shore), shapely.Point(1500, -1500).buffer(200).exterior]
    )
    sea = sea_beyond(coast, centres)
    assert shapely.contains_xy(sea, [1510, 0, 3000], [-400, -2500, -2500]).all()
    assert not shapely.contains_xy(sea, [1500, 1510, -2000], [-1500, -200, 2000]).any()
    assert not shapely.contains_xy(sea, *centres.T).any()
