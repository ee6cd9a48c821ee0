import momepy
import numpy as np
import pandas as pd
import pytest
from shapely import LineString, box
from shapely.affinity import rotate

from geoposs.metrics import measure


def test_segment_form_equals_momepy(bubenec):
    streets = bubenec.streets
    result = measure(streets, metrics="fabric")
    np.testing.assert_allclose(result["fabric_length"], streets.length)
    np.testing.assert_allclose(
        result["fabric_windingness"], 1 - momepy.linearity(streets), atol=1e-12
    )
    degree = momepy.gdf_to_nx(streets).degree
    ends = np.array([[degree[line.coords[end]] for end in (0, -1)] for line in streets.geometry])
    for name, degrees in [("dead_ends", [1]), ("crossroads", [4]), ("forks", [3, 5, 6])]:
        np.testing.assert_allclose(result[f"fabric_{name}"], np.isin(ends, degrees).mean(axis=1))


def test_building_form_equals_momepy(bubenec):
    streets = bubenec.streets
    buildings = bubenec.buildings.assign(levels=lambda b: b["height"] // 3)
    street = momepy.get_nearest_street(buildings.centroid, streets, max_distance=100)
    gaps = [buildings.drop(row).distance(shape).min() for row, shape in buildings.geometry.items()]
    expected = {
        "footprint": ("median", buildings.area),
        "volume": ("median", momepy.volume(buildings.area, buildings["height"])),
        "floor_area": ("median", momepy.floor_area(buildings.area, buildings["height"])),
        "elongation": ("median", momepy.elongation(buildings)),
        "compactness": ("median", momepy.circular_compactness(buildings)),
        "convexity": ("median", momepy.convexity(buildings)),
        "rectangularity": ("median", momepy.rectangularity(buildings)),
        "contiguity": ("mean", momepy.shared_walls(buildings) / buildings.length),
        "building_gap": ("mean", pd.Series(gaps)),
    }
    result = measure(streets, buildings=bubenec.buildings, metrics="fabric")
    for name, (statistic, values) in expected.items():
        by_street = momepy.describe_agg(values, street, statistics=[statistic])[statistic]
        np.testing.assert_allclose(
            result[f"fabric_{name}"], by_street.reindex(streets.index), atol=1e-3, err_msg=name
        )


@pytest.mark.parametrize(
    ("street_angle", "turned", "expected"), [(0, 20, 20), (40, 10, 10), (0, 70, 20)]
)
def test_alignment_is_the_angle_between_building_and_street(layer, street_angle, turned, expected):
    line = rotate(LineString([(-50, 0), (50, 0)]), street_angle)
    buildings = layer([rotate(box(-5, 20, 5, 26), street_angle + turned)])
    result = measure(layer([line]), buildings=buildings, metrics="fabric_alignment")
    assert result["fabric_alignment"][0] == pytest.approx(expected, abs=1e-5)


def test_a_party_wall_drawn_with_a_small_gap_is_shared(street, layer):
    buildings = layer([box(40, 10, 50, 20), box(50.03, 10, 60.03, 20)])
    result = measure(street, buildings=buildings, metrics="fabric").iloc[0]
    assert result[["fabric_contiguity", "fabric_building_gap"]].tolist() == pytest.approx([0.25, 0])


def test_gaps_equal_brute_force_among_buildings_of_all_sizes(layer):
    rng = np.random.default_rng(0)
    corner = rng.uniform(0, 900, (60, 2))
    buildings = layer(box(*corner.T, *(corner + rng.lognormal(2.5, 1, (60, 2))).T))
    # A short street at each centroid, so that every building has a segment to itself.
    centres = buildings.centroid
    streets = centres.shortest_line(centres.translate(0.1)).to_frame("geometry")
    gaps = np.array([buildings.drop(n).distance(b).min() for n, b in buildings.geometry.items()])
    result = measure(streets, buildings=buildings, metrics="fabric_building_gap")
    np.testing.assert_allclose(result["fabric_building_gap"], np.where(gaps <= 100, gaps, np.nan))


def test_a_lone_building_has_no_gap(street, layer):
    result = measure(street, buildings=layer([box(40, 10, 50, 20)]), metrics="fabric").iloc[0]
    assert result["fabric_contiguity"] == 0
    assert np.isnan(result["fabric_building_gap"])
