"""Files that an earlier geoposs wrote must keep their meaning. Add new ones; never renew these.

They hold a simulated town.
"""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import geoposs

STORED = Path(__file__).with_name("0.1.0")


def opened(name, folder):
    path = folder / f"{name}.gpkg"
    path.write_bytes(gzip.decompress((STORED / f"{name}-v1.gpkg.gz").read_bytes()))
    return geoposs.read_gpkg(path)


@pytest.fixture(scope="module")
def version_1(tmp_path_factory):
    return opened("town", tmp_path_factory.mktemp("stored"))


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Ten classes, prices per area, the paper's method, 80% bounds and columns of every type."""
    return opened("awkward", tmp_path_factory.mktemp("stored"))


def test_a_version_1_geopackage_opens_whole(version_1):
    streets, summary = version_1.streets, version_1.summary
    assert len(streets) == summary["segments"]
    assert (version_1.sales["status"] == "used").sum() == summary["sales_used"]
    total = version_1.shap.sum(axis=1) + summary["shap_baseline"]
    assert total.to_numpy() == pytest.approx(streets["predicted"], rel=1e-4)


def test_a_version_1_model_gives_the_values_it_gave(version_1):
    columns = ["predicted", "value", "lower", "upper"]
    for model in (version_1.model, geoposs.load_model(STORED / "model-v1.json")):
        again = version_1.streets.drop(columns=columns).poss.predict(model)
        assert again[columns].to_numpy() == pytest.approx(version_1.streets[columns], rel=1e-5)


def test_version_1_columns_come_back_with_their_names_types_and_index(awkward):
    streets, row = awkward.streets, np.arange(len(awkward.streets))
    start = pd.Timestamp("2020-01-01 10:30", tz="Europe/Paris")
    assert list(streets.index) == [(k // 10, f"s{k}") for k in row]
    assert streets.index.names == ["u", "key"]
    assert streets["H"].tolist() == list(row * 1.5)
    assert streets["h"].tolist() == list(row) and streets["h"].dtype == "int16"
    assert streets["fid"].tolist() == list(row * 7)
    assert streets["osmid"].tolist() == [[k, k + 1] if k % 3 == 0 else k for k in row]
    assert streets["kind"].dtype == pd.CategoricalDtype(["odd", "even"], ordered=True)
    assert streets["paved"].iloc[:3].tolist() == [pd.NA, True, False]
    assert streets["big"].iloc[:2].tolist() == [pd.NA, 2**60 + 1]
    assert streets["opened"].iloc[31] == pd.Timestamp("2020-02-01")
    assert streets["seen"].iloc[2] == start + pd.Timedelta(hours=2)
    assert streets["middle"].geom_equals_exact(streets.centroid, 1e-6).all()
    assert streets.crs == awkward.sales.crs == 32629
    assert awkward.sales["segment"].isin(streets.index).all()
    assert streets.attrs["money"] == {"year": 2024, "dwelling_type": "flat", "per_area": True}


def test_a_version_1_model_of_prices_per_area_gives_the_money_it_gave(awkward):
    columns = ["predicted", "value", "lower", "upper", "value_money", "lower_money", "upper_money"]
    again = awkward.streets.drop(columns=columns).poss.predict(awkward.model, level=0.8)
    again = again.poss.in_money(awkward.sales)
    assert again[columns].to_numpy() == pytest.approx(awkward.streets[columns], rel=1e-5)


def test_a_version_1_network_answers_as_its_table_does():
    network = geoposs.graphs.Network.load(STORED / "network-v1.json")
    answer = network.query("price", {"park": "near"})
    assert answer.to_dict() == pytest.approx({"high": 0.75, "low": 0.25})
