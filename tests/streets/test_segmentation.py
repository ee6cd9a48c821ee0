import geopandas as gpd
import networkx as nx
import numpy as np
import osmnx
import pandas as pd
import pytest
import shapely
from geopandas.testing import assert_geodataframe_equal

from geoposs import GeopossWarning, InputError, LimitError, read_gpkg
from geoposs.streets.layout import Layout

CROSS = ("LINESTRING (0 0, 50 0, 100 0)", "LINESTRING (50 -20, 50 0, 50 30)")


def lengths(streets):
    return sorted(streets.poss.segments().length.round(1))


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        pytest.param(CROSS, [20, 30, 50, 50], id="shared vertex"),
        pytest.param(
            ["LINESTRING (0 0, 100 0)", "LINESTRING (50 -20, 50 30)"], [50, 100], id="bridge"
        ),
        pytest.param(["LINESTRING (0 0, 100 0)", "LINESTRING (40 0, 40 30)"], [30, 40, 60], id="T"),
        pytest.param(
            ["LINESTRING (0 0, 100 0)", "LINESTRING (40 0.02, 40 30)"], [30, 40, 60], id="near T"
        ),
        pytest.param(["LINESTRING (0 0, 30 0)", "LINESTRING (90 0, 30.01 0)"], [90], id="cut"),
        pytest.param(
            ["LINESTRING (0 0, 9 0, 30 0)", "LINESTRING (30 0, 9 0, 0 0)"], [30], id="two ways"
        ),
        pytest.param(["LINESTRING (0 0, 60 0)", "LINESTRING (40 0, 100 0)"], [100], id="overlap"),
        pytest.param(
            ["MULTILINESTRING ((0 0, 10 0), (10 0, 25 0), (0 9, 5 9))"], [5, 25], id="parts"
        ),
        pytest.param(["LINESTRING (0 0, 30 0, 30 40, 0 0)"], [120], id="ring"),
        pytest.param(["LINESTRING (0 0, 0 0, 10 0, 10 0)"], [10], id="repeated vertex"),
        pytest.param(
            ["GEOMETRYCOLLECTION (POINT (0 0), MULTILINESTRING ((0 0, 7 0)))"], [7], id="collection"
        ),
        pytest.param(
            ["LINESTRING (-9 0, 0 0, 60 0, 69 0)", "LINESTRING (0 0, 30 40, 60 0)"],
            [9, 9, 60, 100],
            id="two streets between the same junctions",
        ),
        pytest.param(
            ["LINESTRING Z (0 0 0, 50 0 0, 100 0 0)", "LINESTRING Z (50 -20 8, 50 0 8, 50 30 8)"],
            [50, 100],
            id="flyover by Z",
        ),
    ],
)
def test_awkward_lines(sketch, lines, expected):
    assert lengths(sketch(*lines)) == expected


def test_a_tagged_bridge_stays_unjoined_even_at_a_shared_vertex(sketch):
    found = sketch(*CROSS, Bridge=[None, "yes"]).poss.segments()
    assert Layout(found).adjacency.sum() == 0
    assert found.attrs["segments"]["components"] == 2


def test_a_loop_starts_at_its_junction(sketch):
    found = sketch(
        "LINESTRING (0 0, 30 0, 30 40, 0 0)", "LINESTRING (30 40, 30 90)"
    ).poss.segments()
    assert Layout(found).adjacency.toarray().tolist() == [[0, 1], [1, 0]]


def test_attributes_come_from_the_longest_part_and_the_input_is_untouched(sketch):
    streets = sketch("LINESTRING (0 0, 10 0)", "LINESTRING (10 0, 99 0)", name=["Short", "Long"])
    before = streets.copy()
    assert streets.poss.segments()[["name", "source_row"]].values.tolist() == [["Long", 1]]
    assert_geodataframe_equal(streets, before)


def test_longitude_and_latitude_come_back_as_given(sketch):
    streets = sketch(*CROSS).to_crs(4326).rename_geometry("shape")
    found = streets.poss.segments()
    assert (found.crs, found.geometry.name, len(found)) == (streets.crs, "shape", 4)
    assert found.union_all().equals(streets.union_all())


def test_rows_without_a_line_are_counted(sketch):
    streets = sketch("LINESTRING (0 0, 10 0)", None, "LINESTRING EMPTY", "POINT (1 1)")
    with pytest.warns(GeopossWarning, match="3 of 4"):
        assert len(streets.poss.segments()) == 1


@pytest.mark.parametrize("seed", range(5))
def test_random_networks_agree_with_geos(sketch, seed):
    """On a lattice every crossing is a shared vertex, so noding and merging is the truth."""
    rng = np.random.default_rng(seed)
    moves = rng.choice([[10, 0], [0, 10], [-10, 0], [0, -10]], (12, 9))
    walks = moves.cumsum(axis=1) + 10 * rng.integers(0, 7, (12, 1, 2))
    streets = sketch(*shapely.to_wkt(shapely.linestrings(walks)))
    truth = shapely.get_parts(shapely.line_merge(streets.union_all()))
    assert lengths(streets) == sorted(shapely.length(truth))
    assert lengths(streets.iloc[::-1]) == lengths(streets.poss.segments()) == lengths(streets)


def test_bad_layers_are_named(sketch):
    streets = sketch(*CROSS)
    with pytest.raises(InputError, match="no coordinate system"):
        streets.set_crs(None, allow_override=True).poss.segments()
    with pytest.raises(InputError, match="claims longitude and latitude"):
        streets.set_crs(4326, allow_override=True).poss.segments()
    with pytest.raises(InputError, match="centre lines"):
        sketch("POLYGON ((0 0, 1 0, 1 1, 0 0))").poss.segments()
    assert not hasattr(pd.DataFrame({"a": [1]}), "poss")


def test_paris_keeps_its_length_and_joins_up(real_data):
    streets = gpd.read_parquet(real_data / "paris" / "streets.parquet").to_crs(2154)
    found = streets.poss.segments()
    assert found.length.sum() == pytest.approx(streets.union_all().length, rel=1e-4)
    assert found.attrs["segments"]["components"] <= 34  # as by shared vertices alone


def test_osmnx_edges_work_as_they_come(tmp_path):
    graph = nx.MultiDiGraph(crs="EPSG:4326")
    for node, (x, y) in enumerate([(0, 0), (1, 0), (2, 0), (1, 1)]):
        graph.add_node(node, x=2.35 + x / 1000, y=48.85 + y / 1000)
    for u, v in [(0, 1), (1, 2), (1, 3)]:
        tags = {"osmid": [u, v], "highway": ["residential", "service"], "bridge": ["yes", "no"]}
        graph.add_edges_from([(u, v), (v, u)], **tags)
    edges = osmnx.graph_to_gdfs(graph, nodes=False)
    found = edges.poss.segments().poss.measure(metrics="network_road_class")
    assert sorted(map(sorted, found[["u", "v"]].values.tolist())) == [[0, 1], [1, 2], [1, 3]]
    assert found["network_road_class"].notna().all()
    found.poss.to_gpkg(tmp_path / "edges.gpkg")
    assert read_gpkg(tmp_path / "edges.gpkg").streets["osmid"].tolist() == found["osmid"].tolist()


def test_openstreetmap_ways_that_share_a_node_meet_whatever_their_layer(sketch):
    assert lengths(sketch(*CROSS, layer=[0, 1], osm_id=[7, 8])) == [20, 30, 50, 50]
    passing = (CROSS[0], "LINESTRING (50 -20, 50.05 0, 50 30)")
    assert lengths(sketch(*passing, layer=[0, 1], osm_id=[7, 8])) == [50, 100]


@pytest.mark.parametrize("crs", [32631, 4326])
def test_a_dropped_digit_does_not_pass(sketch, crs):
    def with_third(line):
        return sketch(*CROSS, line, index=["a", "b", "c"]).to_crs(crs).poss.segments()

    with pytest.raises(LimitError, match=r"Row c .* 4,500 km apart"):
        with_third("LINESTRING (0 0, 0 -4500000, 0 90)")
    with pytest.raises(LimitError, match=r"Row c .* 3,000 km"):
        with_third("LINESTRING (0 -4500000, 9 -4500000)")
    with pytest.warns(GeopossWarning, match="Row c .* 45 km apart"):
        with_third("LINESTRING (0 0, 0 -45000)")


def test_a_local_grid_in_feet_is_not_taken_for_metres(sketch):
    feet = sketch(*CROSS).set_crs('LOCAL_CS["site",UNIT["foot",0.3048]]', allow_override=True)
    with pytest.raises(InputError, match="unit is the foot") as refusal:
        feet.poss.segments()
    remedy = eval(str(refusal.value).partition("in metres: ")[2], {"layer": feet})
    assert lengths(remedy) == [6.1, 9.1, 15.2, 15.2]
