import numpy as np
import pytest
import shapely
from shapely import Point, box

from geoposs.metrics import measure


def test_distances(street, layer):
    landscape = layer(
        [
            box(0, -50, 100, 50),
            box(-500, -500, 500, 500) - box(-400, -120, 400, 400),
            [(3050, -9000), (3050, 9000)],
            [(0, 70), (100, 70)],
            Point(50, 5001),
        ],
        kind=["green", "water", "coast", "railway", "industry"],
    )
    result = measure(street, landscape=landscape, metrics="landscape").iloc[0]
    found = [result[f"landscape_{kind}_distance"] for kind in landscape["kind"]]
    np.testing.assert_allclose(found, [0, 120, 3000, 70, np.nan])


def test_distance_to_a_major_road(layer):
    streets = layer(
        [[(0, y), (100, y)] for y in (0, 300, 400, 2500)],
        highway=["primary", "secondary", "residential", "residential"],
    )
    found = measure(streets, metrics="landscape")["landscape_major_road_distance"]
    np.testing.assert_allclose(found, [0, 300, 400, np.nan])


@pytest.mark.parametrize(
    ("parks", "band", "disc"),
    [
        ([box(-900, 0, 900, 900)], 0.5, 0.5),
        ([box(-900, -900, 900, 900), box(0, -50, 100, 50)], 1, 1),
        ([box(-900, -900, 900, -60)], 0, 0.3735),
        ([box(0, 1000, 100, 1100)], 0, 0),
    ],
)
def test_greenness(street, layer, parks, band, disc):
    result = measure(street, landscape=layer(parks, kind=["park"] * len(parks))).iloc[0]
    assert result["landscape_green_50"] == pytest.approx(band, abs=1e-5)
    assert result["landscape_green_300"] == pytest.approx(disc, abs=0.005)


def test_greenness_is_close_to_the_exact_overlay(town):
    streets, layers = town
    found = measure(
        streets, landscape=layers["landscape"], metrics="landscape", correct_edges=False
    )
    green = layers["landscape"].query("kind == 'green'").union_all()
    middles = streets.interpolate(0.5, normalized=True)
    for name, land in [
        ("landscape_green_50", streets.buffer(50, cap_style="flat")),
        ("landscape_green_300", middles.buffer(300)),
    ]:
        exact = shapely.area(land.intersection(green)) / land.area
        assert exact.max() > 0.2
        assert (found[name] - exact).abs().mean() < 0.005


def test_a_layer_of_ones_own_is_measured_by_distance_and_count(street, layer):
    trees = layer([Point(50, 30), Point(50, -290), Point(50, 310)])
    result = measure(street, layers={"trees": trees}, metrics="landscape").iloc[0]
    assert result.filter(like="trees").to_dict() == {
        "landscape_layer_trees_distance": 30,
        "landscape_layer_trees_count": 2,
    }
