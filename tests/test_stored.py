"""Files that an earlier geoposs wrote must keep their meaning. Add new ones; never renew these.

They hold a simulated town.
"""

import gzip
from pathlib import Path

import pytest

import geoposs

STORED = Path(__file__).with_name("stored")


@pytest.fixture(scope="module")
def version_1(tmp_path_factory):
    path = tmp_path_factory.mktemp("stored") / "town.gpkg"
    path.write_bytes(gzip.decompress((STORED / "town-v1.gpkg.gz").read_bytes()))
    return geoposs.read_gpkg(path)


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


def test_a_version_1_network_answers_as_its_table_does():
    network = geoposs.graphs.Network.load(STORED / "network-v1.json")
    answer = network.query("price", {"park": "near"})
    assert answer.to_dict() == pytest.approx({"high": 0.75, "low": 0.25})
