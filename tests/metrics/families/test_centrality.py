import itertools
import math
from collections import Counter

import momepy
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shapely

from geoposs.metrics import measure


def ends(line):
    return line.coords[0], line.coords[-1]


def on_segments(streets, at_junction):
    return [(at_junction[a] + at_junction[b]) / 2 for a, b in map(ends, streets.geometry)]


def degrees_turned(points):
    bearings = [math.atan2(b[1] - a[1], b[0] - a[0]) for a, b in itertools.pairwise(points)]
    turns = (math.remainder(b - a, math.tau) for a, b in itertools.pairwise(bearings))
    return math.degrees(sum(map(abs, turns)))


def brute_force(streets, radius, by_angle):
    """List every route between every pair, and keep the best: (betweenness, mean cost)."""
    graph = nx.MultiGraph()
    for row, line in enumerate(streets.geometry):
        graph.add_edge(*ends(line), key=row, metres=line.length)
    lines = streets.geometry.tolist()

    def routes(points, used, inside):
        yield points, used
        for _, far, row in graph.edges(points[-1], keys=True):
            if far in inside and row not in used and (by_angle or far not in points):
                path = list(lines[row].coords)
                path = path if path[0] == points[-1] else path[::-1]
                yield from routes(points + path[1:], [*used, row], inside)

    through, mean_cost = Counter(), {}
    for origin in graph:
        inside = nx.single_source_dijkstra_path_length(graph, origin, radius + 1e-6, "metres")
        options = {goal: [] for goal in inside if goal != origin}
        for points, used in routes([origin], [], inside):
            metres = sum(lines[row].length for row in used)
            cost = degrees_turned(points) + metres / 1000 if by_angle else metres
            options.get(points[-1], []).append((cost, used))
        least = {goal: min(found)[0] for goal, found in options.items()}
        for goal, found in options.items():
            best = [used for cost, used in found if cost < least[goal] + 1e-6]
            for row in itertools.chain(*best):
                through[row] += 0.5 / len(best)
        mean_cost[origin] = np.mean(list(least.values())) if least else np.nan
    return [through[row] for row in range(len(streets))], mean_cost


@pytest.fixture(params=["tied", "bent", "parallel streets and an island"])
def network(request, grid, layer):
    if request.param == "tied":
        return grid(3)
    if request.param == "bent":
        return grid(4, jitter=15, keep=0.75, seed=2)
    extras = [[(0, 0), (50, -30), (100, 0)], [(0, 0), (50, 30), (100, 0)], [(0, 900), (80, 900)]]
    return pd.concat([grid(3, keep=0.9, seed=4).iloc[1:], layer(extras)], ignore_index=True)


@pytest.mark.parametrize("radius", [200, 450])
def test_shortest_paths_equal_brute_force(network, radius):
    result = measure(
        network, metrics=["network_betweenness", "network_closeness"], radii=[200, 450]
    )
    through, metres = brute_force(network, radius, by_angle=False)
    closeness = {junction: 1000 / mean for junction, mean in metres.items()}
    np.testing.assert_allclose(result[f"network_betweenness_{radius}"], through)
    np.testing.assert_allclose(
        result[f"network_closeness_{radius}"], on_segments(network, closeness)
    )


@pytest.mark.parametrize("radius", [200, 320])
def test_least_angle_routes_equal_brute_force(network, radius):
    names = ["network_angular_betweenness", "network_angular_closeness"]
    result = measure(network, metrics=names, radii=[200, 320, 999])
    through, degrees = brute_force(network, radius, by_angle=True)
    closeness = {junction: 1 / (1 + mean / 90) for junction, mean in degrees.items()}
    np.testing.assert_allclose(result[f"{names[0]}_{radius}"], through)
    np.testing.assert_allclose(
        result[f"{names[1]}_{radius}"], on_segments(network, closeness), rtol=1e-5
    )


def test_unlimited_betweenness_equals_networkx(bubenec):
    graph = nx.Graph()
    for line in bubenec.streets.geometry:
        graph.add_edge(*ends(line), metres=line.length)
    found = nx.edge_betweenness_centrality(graph, weight="metres", normalized=False)
    expected = [
        found.get((a, b), found.get((b, a))) for a, b in map(ends, bubenec.streets.geometry)
    ]
    result = measure(bubenec.streets, metrics="network_betweenness_9000")
    np.testing.assert_allclose(result["network_betweenness_9000"], expected)


def test_closeness_and_straightness_equal_momepy(bubenec):
    graph = momepy.gdf_to_nx(bubenec.streets)
    options = {"radius": 300, "distance": "mm_len", "verbose": False}
    graph = momepy.closeness_centrality(graph, weight="mm_len", **options)
    graph = momepy.straightness_centrality(graph, **options)
    # momepy scales closeness by the share of the whole network that is reached.
    closeness = {
        node: 1000
        * value
        * (len(graph) - 1)
        / (len(nx.ego_graph(graph, node, 300, distance="mm_len")) - 1)
        for node, value in graph.nodes(data="closeness")
    }
    result = measure(bubenec.streets, metrics="network", radii=[300])
    for name, values in [
        ("closeness", closeness),
        ("straightness", graph.nodes(data="straightness")),
    ]:
        np.testing.assert_allclose(
            result[f"network_{name}_300"], on_segments(bubenec.streets, values)
        )


def test_reach_counts_the_parts_of_streets_within_the_radius(grid, layer):
    streets = grid(7)
    result = measure(streets, metrics="network_reach", radii=[150, 200])
    central = streets.centroid.distance(streets.union_all().centroid).idxmin()
    assert result.loc[central, "network_reach_150"] == pytest.approx(4 * 100 + 12 * 50)
    assert result.loc[central, "network_reach_200"] == pytest.approx(16 * 100)

    ring = layer([shapely.box(0, 0, 100, 100).exterior.coords[:]])
    result = measure(ring, metrics="network_reach", radii=[150, 300])
    assert result[["network_reach_150", "network_reach_300"]].iloc[0].tolist() == [300, 400]


def test_a_distant_street_changes_nothing(grid, layer, assert_same):
    streets = grid(5, jitter=10)
    more = pd.concat([streets, layer([[(9000, 0), (9100, 0)]])], ignore_index=True)
    assert_same(measure(streets), measure(more).iloc[:-1])
