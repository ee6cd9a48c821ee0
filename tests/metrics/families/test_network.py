import momepy
import numpy as np
import pytest

from geoposs.metrics import measure


def test_texture_equals_momepy(bubenec):
    options = {"radius": 600, "distance": "mm_len", "verbose": False}
    graph = momepy.node_degree(momepy.gdf_to_nx(bubenec.streets))
    for step in (
        momepy.meshedness,
        momepy.node_density,
        momepy.cds_length,
        momepy.mean_node_degree,
    ):
        graph = step(graph, **options)
    result = measure(bubenec.streets, metrics="network")
    for ours, theirs, scale in [
        ("network_meshedness", "meshedness", 1),
        ("network_junction_density", "node_density", 1000),
        ("network_dead_end_length", "cds_len", 1),
        ("network_mean_degree", "mean_nd", 1),
    ]:
        at = graph.nodes(data=theirs)
        expected = [(at[g.coords[0]] + at[g.coords[-1]]) / 2 for g in bubenec.streets.geometry]
        np.testing.assert_allclose(result[ours], scale * np.array(expected), err_msg=ours)


def test_strokes_equal_momepy(bubenec):
    coins = momepy.COINS(bubenec.streets.copy(), angle_threshold=120, flow_mode=True)
    strokes = momepy.stroke_spacing(momepy.coins_to_nx(coins))
    result = measure(bubenec.streets, metrics="network")
    for ours, theirs in [("length",) * 2, ("connections", "connectivity"), ("spacing",) * 2]:
        expected = [strokes.nodes[s][f"stroke_{theirs}"] for s in coins.stroke_attribute()]
        np.testing.assert_allclose(result[f"network_stroke_{ours}"], expected, err_msg=ours)


def test_a_lone_street_has_no_spacing_of_side_streets(street):
    result = measure(street).iloc[0]
    assert result["network_stroke_length"] == 100
    assert result["network_stroke_connections"] == 0
    assert np.isnan(result["network_stroke_spacing"])


@pytest.mark.parametrize(
    ("highway", "rank"),
    [
        ("Primary", 5),
        ("motorway_link", 7),
        (["residential", "tertiary"], 3),
        (np.array(["footway", "service"]), 1),
        ("['unclassified', 'secondary']", 4),
        ("proposed", np.nan),
        (None, np.nan),
    ],
)
def test_road_class(layer, highway, rank):
    streets = layer([[(0, 0), (9, 0)], [(9, 0), (20, 0)]], highway=[highway, "path"])
    np.testing.assert_equal(measure(streets)["network_road_class"].tolist(), [rank, 0])
