"""Files that an earlier geoposs wrote must keep their meaning. Add new ones; never renew these.

They hold a simulated town.
"""

import gzip
import json
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import geoposs

FIRST, SECOND, THIRD = (Path(__file__).with_name(f"0.{minor}.0") for minor in (1, 2, 3))
WITH_SALES = [FIRST / "town-v1.gpkg.gz", SECOND / "town-v2.gpkg.gz", THIRD / "points-v3.gpkg.gz"]
# The first figures of each answer are kept as the valuation gave them before it was written.
QUESTIONS = {
    "at": lambda found: found.at("2022-03-31", home={"area": 90}).streets["upper_money"],
    "homes": lambda found: found.homes(found.sales.head(8))["lower"],
    "under": lambda found: found.under(found.summary["typical_value"])["necessity"],
    "summarise": lambda found: found.summarise()["upper"],
    "index": lambda found: found.index()["lower"],
    "change": lambda found: found.change("2021-06-30")["high"],
    "drivers": lambda found: found.drivers()["effect"],
    "reasons": lambda found: found.reasons()["location"],
}


def unzipped(stored, folder):
    path = folder / stored.stem
    path.write_bytes(gzip.decompress(stored.read_bytes()))
    return path


def opened(stored, folders):
    return geoposs.read_gpkg(unzipped(stored, folders.mktemp("stored")))


@pytest.fixture(scope="module")
def version_3(tmp_path_factory):
    return opened(THIRD / "points-v3.gpkg.gz", tmp_path_factory)


@pytest.fixture(scope="module")
def version_2(tmp_path_factory):
    return opened(SECOND / "town-v2.gpkg.gz", tmp_path_factory)


@pytest.fixture(scope="module")
def version_1(tmp_path_factory):
    return opened(FIRST / "town-v1.gpkg.gz", tmp_path_factory)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Ten classes, prices per area, the paper's method, 80% bounds and columns of every type."""
    return opened(FIRST / "awkward-v1.gpkg.gz", tmp_path_factory)


@pytest.mark.parametrize("version", ["version_1", "version_2", "version_3"])
def test_a_geopackage_opens_whole(version, request):
    stored = request.getfixturevalue(version)
    streets, summary = stored.streets, stored.summary
    assert len(streets) == summary["segments"]
    assert (stored.sales["status"] == "used").sum() == summary["sales_used"]
    total = stored.shap.sum(axis=1) + summary["shap_baseline"]
    assert total.to_numpy() == pytest.approx(streets["predicted"], rel=1e-4)


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_version_2_valuation_gives_the_answers_it_gave(version_2, question):
    expected = json.loads((SECOND / "answers-v2.json").read_text())[question]
    found = QUESTIONS[question](version_2).iloc[:8].tolist()
    assert found == pytest.approx(expected, rel=1e-4, abs=1e-6)


def test_version_2_slopes_became_curves_with_the_same_figures(version_2):
    expected = json.loads((SECOND / "effects-v2.json").read_text())
    found, streets = version_2.drivers(by="metric"), version_2.streets
    for name, (*figures, verdict) in expected["metrics"].items():
        assert found.loc[name, ["effect", "low", "high"]].tolist() == pytest.approx(
            figures, abs=2e-3
        )
        assert found.loc[name, "verdict"] == verdict
    changed = streets.assign(
        fabric_height=streets["fabric_height"] * 0.9,
        landscape_green_distance=streets["landscape_green_distance"] / 2,
    )
    change, *bounds = version_2.what_if(changed)[["change", "low", "high"]].head(4).to_numpy().T
    assert change == pytest.approx(np.array(expected["what_if"])[:, 0], rel=1e-4)
    # The bounds come from 400 random draws.
    assert np.transpose(bounds) == pytest.approx(np.array(expected["what_if"])[:, 1:], rel=0.03)


@pytest.mark.parametrize(
    ("version", "path"),
    [("version_2", SECOND / "model-v2.json"), ("version_3", THIRD / "model-v3.json")],
)
def test_a_stored_model_gives_the_predictions_it_gave(version, path, request):
    stored = request.getfixturevalue(version)
    for model in (stored.model, geoposs.load_model(path)):
        again = stored.streets.drop(columns="predicted").poss.predict(model)["predicted"]
        assert again.to_numpy() == pytest.approx(stored.streets["predicted"], rel=1e-5)


def test_a_version_3_file_to_hand_over_opens_as_its_tables(version_3, tmp_path_factory):
    public = opened(THIRD / "public-v3.gpkg.gz", tmp_path_factory)
    assert public.sales is None and not isinstance(public, geoposs.Valuation)
    exact = version_3.streets["value_money"]
    assert public.streets["value_money"].to_numpy() == pytest.approx(exact, rel=0.005)


@pytest.mark.parametrize("stored", WITH_SALES, ids=lambda path: path.name)
def test_every_stored_column_and_parameter_is_still_there(stored, tmp_path):
    found = geoposs.read_gpkg(path := unzipped(stored, tmp_path))
    for layer in ("streets", "sales", "shap"):
        fields, frame = gpd.read_file(path, layer=layer).iloc[:, 1:], getattr(found, layer)
        assert set(fields) == set(frame)
        numbers = fields.select_dtypes("number")
        np.testing.assert_array_equal(frame[list(numbers)].astype(float), numbers.astype(float))
    record = gpd.read_file(path, layer="geoposs_run").set_index("item")["json"]
    assert json.loads(record["parameters"]).items() <= found.parameters.items()
    summary = json.loads(record["summary"])
    assert summary.pop("drivers") == found.summary["importance"]
    # The p-value that held is kept, in place of the one that did not.
    assert summary.pop("moran_p") and summary.pop("moran_shuffled_p", None) == found.summary.get(
        "moran_p"
    )
    assert summary.items() <= found.summary.items()


@pytest.mark.parametrize("stored", WITH_SALES, ids=lambda path: path.name)
def test_writing_over_an_older_file_leaves_none_of_its_layers(stored, valuation, tmp_path):
    for path in (unzipped(stored, tmp_path), tmp_path / "new.gpkg"):
        valuation.to_gpkg(path)
    assert len({frozenset(gpd.list_layers(path)["name"]) for path in tmp_path.iterdir()}) == 1


def test_a_version_2_valuation_is_written_in_todays_format_with_its_answers(version_2, tmp_path):
    version_2.to_gpkg(tmp_path / "value.gpkg")
    again = geoposs.read_gpkg(tmp_path / "value.gpkg")
    for ask in QUESTIONS.values():
        assert ask(again).equals(ask(version_2))


def test_a_version_1_model_gives_the_classes_it_gave(version_1, awkward):
    in_a_file = geoposs.load_model(FIRST / "model-v1.json")
    for stored, model in [
        (version_1, version_1.model),
        (version_1, in_a_file),
        (awkward, awkward.model),
    ]:
        again = stored.streets.drop(columns="predicted").poss.predict(model)["predicted"]
        assert again.to_numpy() == pytest.approx(stored.streets["predicted"], rel=1e-5)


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


def test_a_version_1_network_answers_as_its_table_does():
    network = geoposs.graphs.Network.load(FIRST / "network-v1.json")
    answer = network.query("price", {"park": "near"})
    assert answer.to_dict() == pytest.approx({"high": 0.75, "low": 0.25})
