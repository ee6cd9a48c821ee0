import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from shapely import Point, box

from geoposs import simulate_town
from geoposs.errors import GeopossWarning, InputError
from geoposs.metrics import Metric, catalogue, measure
from geoposs.metrics.kernels.graph import StreetGraph


def test_every_metric_is_measured_and_none_repeats_another(measured_town):
    values = measured_town[catalogue().index]
    assert (values.dtypes == "float64").all()
    assert not np.isinf(values).any(axis=None)
    assert values.columns[values.nunique() < 2].tolist() == []
    assert not values.T.duplicated().any()
    assert measured_town.attrs["measure"]["left_out"] == {}


def test_row_order_direction_and_crs_change_nothing(town, measured_town, assert_same):
    streets, layers = town
    shuffled = streets.sample(frac=1, random_state=0).to_crs(4326)
    shuffled.geometry = shuffled.reverse().where(shuffled.index % 2 == 0, shuffled.geometry)
    others = {
        name: layer.sample(frac=1, random_state=1).to_crs(2154) if name != "elevation" else layer
        for name, layer in layers.items()
    }
    result = measure(shuffled, **others)
    assert result.index.equals(shuffled.index)
    assert_same(result.loc[streets.index], measured_town, tolerance=1e-4)


def test_exact_ties_survive_a_change_of_crs(grid, layer, assert_same):
    streets = grid(5)
    buildings = layer(
        [box(x + 9.5, y + 9.5, x + 90.5, y + 90.5) for x in (0, 100) for y in (0, 100)]
    )
    moved = measure(streets.to_crs(3857)[::-1], buildings=buildings.to_crs(4326)[::-1])
    assert_same(moved[::-1], measure(streets, buildings=buildings))


def test_the_input_comes_back_as_given(grid):
    streets = grid(2).assign(name=list("abcd"), fabric_length=-1).to_crs(4326)
    streets = streets.set_axis(pd.Index([30, 10, 10, 20], name="id")).rename_geometry("shape")
    streets.attrs["source"] = "survey"
    before = streets.copy()
    with pytest.warns(GeopossWarning, match="replaced these columns.*: fabric_length. "):
        result = measure(streets)
    pd.testing.assert_frame_equal(streets, before)
    assert streets.attrs == {"source": "survey"}
    pd.testing.assert_frame_equal(result[["shape", "name"]], streets[["shape", "name"]])
    assert (result.crs, result.active_geometry_name) == (streets.crs, "shape")
    assert result.attrs["source"] == "survey"
    assert result["fabric_length"].tolist() == pytest.approx([100] * 4)
    assert result["near_edge"].dtype == bool


def test_what_is_left_out_is_reported(street, layer):
    result = measure(street, buildings=layer([box(0, 10, 90, 20)]))
    report = json.loads(json.dumps(result.attrs["measure"]))
    assert "fabric_height" in report["left_out"]["buildings (height)"]
    assert "function_shop_count" in report["left_out"]["places"]
    left_out = [name for names in report["left_out"].values() for name in names]
    assert sorted([*left_out, *result.columns[1:-2]]) == sorted(catalogue().index)


def count_trees(scene):
    street, tree = scene.layers["trees"].sindex.query(
        scene.streets.geometry, "dwithin", distance=15
    )
    return np.bincount(street, scene.layers["trees"]["crowns"][tree], len(scene.streets))


def test_a_metric_of_ones_own(layer):
    streets = layer([[(0, y), (100, y)] for y in (9000, 0, 200)], lanes=[1, 2, 3])
    trees = layer([Point(5, 5), Point(50, -9), Point(5, 9010)], crowns=[1, 2, 5]).to_crs(4326)
    own = [
        Metric("landscape_trees", count_trees, needs=("trees",), reach=15),
        Metric("network_lanes", lambda scene: scene.network["lanes"][::-1]),
        Metric("stock_unmet", count_trees, needs="absent"),
    ]
    result = measure(streets, layers={"trees": trees}, metrics=["all", *own], tile_size=1)
    assert result["landscape_trees"].tolist() == [5, 3, 0]
    assert result["network_lanes"].tolist() == [1, 2, 3]
    assert "landscape_layer_trees_count" not in result
    assert result.attrs["measure"]["left_out"]["absent"] == ["stock_unmet"]


def test_mistakes_in_own_metrics_are_explained(street, layer):
    with pytest.raises(InputError, match="must start with its family"):
        Metric("trees", count_trees)
    with pytest.raises(InputError, match="one number for each of the 1 rows"):
        measure(street, metrics=Metric("fabric_two", lambda scene: [1, 2]))
    with pytest.raises(InputError, match="Two different metrics are named fabric_length"):
        measure(street, metrics=["fabric", Metric("fabric_length", lambda scene: [1])])
    with pytest.raises(InputError, match="cannot name a layer"):
        measure(street, layers={"buildings": street})


def test_paris_as_published(real_data):
    def read(name):
        return gpd.read_parquet(real_data / "paris" / f"{name}.parquet")

    streets = read("segments").cx[652_500:656_500, 6_861_000:6_864_000]
    result = measure(
        streets,
        buildings=read("buildings_11e"),
        places=read("amenities"),
        landscape=read("parks"),
        radii=[300],
    )
    district = read("arrondissements").query("INSEE_COM == '75111'").union_all()
    assert result["fabric_height"][streets.within(district)].between(5, 45).mean() > 0.9
    assert result["fabric_openness"][streets.distance(district) > 400].isna().all()
    assert result["function_shop_distance"].median() < 150
    assert result["landscape_green_distance"].median() < 300


def test_the_street_graph_is_built_once(grid, layer, monkeypatch):
    built, build = [], StreetGraph.__init__
    monkeypatch.setattr(StreetGraph, "__init__", lambda *given: built.append(build(*given)))
    places = layer([Point(5, 5), Point(9, 9)], kind=["shop", "centre"])
    measure(grid(3), buildings=layer([box(9, 9, 50, 50)]), places=places)
    assert len(built) == 1


@pytest.mark.filterwarnings("error")
def test_measuring_again_replaces_only_what_was_measured(grid):
    streets = grid(9)
    first = measure(streets, metrics=["network_reach_300", "fabric_length"])
    again = measure(first, metrics=["network_closeness_300", "fabric_length"])
    assert again["network_reach_300"].equals(first["network_reach_300"])
    assert set(again["edge_metrics"]) == {"", "network_reach_300, network_closeness_300"}
    for name in ("near_edge", "edge_metrics"):
        with pytest.warns(GeopossWarning, match=name):
            measure(streets.assign(**{name: "mine"}), metrics="fabric_length")


def test_measuring_again_drops_the_values_and_keeps_the_sales():
    town = simulate_town(size=200)
    streets = measure(town.streets.assign(note="mine"), metrics="network_reach")
    valued = streets.poss.value(town.sales).streets
    again = measure(valued, metrics="fabric_length")
    outdated = {"predicted", "value_money", "lower_money", "yearly_change"}
    assert outdated <= set(valued)
    assert not outdated & set(again)
    assert {"n_sales", "pi_01", "note", "network_reach_300"} <= set(again)
    assert "predict" not in again.attrs


def test_a_users_own_value_column_outlives_measuring(street):
    assert measure(street.assign(value=3), metrics="fabric_length")["value"].tolist() == [3]
