import networkx as nx
import numpy as np
import pytest
import shapely
from scipy.stats import entropy
from shapely import Point, box

from geoposs.metrics import measure

KINDS = ["shop", "school", "health", "leisure", "stop", "station"]


def walks(streets, places):
    """Distance from the middle of every street to every place, by networkx."""
    graph = nx.MultiGraph()
    for line in streets.geometry:
        graph.add_edge(line.coords[0], line.coords[-1], weight=line.length)
    between = dict(nx.all_pairs_dijkstra_path_length(graph))
    lines = streets.geometry.tolist()
    distance = np.full((len(streets), len(places)), np.inf)
    for column, place in enumerate(places.geometry):
        gaps = shapely.distance(lines, place)
        for near in np.flatnonzero(gaps < gaps.min() + 1e-6):
            along = lines[near].project(place)
            doors = {
                lines[near].coords[0]: along,
                lines[near].coords[-1]: lines[near].length - along,
            }
            for row, line in enumerate(lines):
                routes = [
                    line.length / 2 + between[line.coords[end]].get(door, np.inf) + rest
                    for end in (0, -1)
                    for door, rest in doors.items()
                ]
                walk = abs(along - line.length / 2) if row == near else min(routes)
                distance[row, column] = min(distance[row, column], walk + gaps[near])
    return distance


def test_access_equals_networkx(grid, layer):
    rng = np.random.default_rng(0)
    streets = grid(6, block=200, jitter=25, keep=0.7)
    kinds = np.array([*KINDS * 5, "centre", "motorway_junction"])
    places = layer(shapely.points(rng.uniform(50, 950, (len(kinds), 2))), kind=kinds)
    distance = walks(streets, places)
    result = measure(streets, places=places, metrics="function")

    for kind in np.unique(kinds):
        nearest = distance[:, kinds == kind].min(axis=1)
        expected = np.where(nearest < (2000 if kind in KINDS else np.inf), nearest, np.nan)
        np.testing.assert_allclose(result[f"function_{kind}_distance"], expected, atol=1e-3)
    counts = np.array([(distance[:, kinds == kind] <= 600).sum(axis=1) for kind in KINDS]).T
    np.testing.assert_array_equal(result[[f"function_{kind}_count" for kind in KINDS]], counts)
    some = counts.any(axis=1)
    np.testing.assert_allclose(result["function_mix"][some], entropy(counts[some], axis=1))
    assert result["function_mix"][~some].isna().all()


def test_a_shop_on_a_corner_is_shared_by_both_streets(layer):
    streets = layer([[(0, 0), (100, 0)], [(0, 0), (0, 50)]])
    shops = layer([Point(-5, -5), box(40, -9, 50, -3)], kind=["shop", "shop"])
    result = measure(streets, places=shops, metrics="function")
    assert result["function_active_frontage"].tolist() == pytest.approx([1.5, 1.0])
    assert result["function_shop_count"].tolist() == [2, 2]


def test_specialisation_weighs_buildings_of_known_use_by_footprint(street, layer):
    buildings = layer(
        [box(0, 5, 30, 15), box(40, 5, 50, 15), box(60, 5, 99, 15)],
        building=["Apartments", "retail", "yes"],
    )
    result = measure(street, buildings=buildings, metrics="function_specialisation")
    assert result["function_specialisation"][0] == pytest.approx(0.25)
