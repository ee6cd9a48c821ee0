import json
import socket
import subprocess
import sys

import geopandas as gpd
import pyrosm
import pytest
from typer.testing import CliRunner

import geoposs
from geoposs.cli import app

FEW_METRICS = ["--metric", "fabric_height", "--metric", "landscape_green_distance"]


def invoke(*words):
    return CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)


def figures(*words):
    outcome = invoke(*words, "--json")
    assert outcome.exit_code == 0, outcome.stderr
    return json.loads(outcome.stdout)


@pytest.fixture(scope="module")
def files(town, tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    town.streets.to_crs(4326).to_file(folder / "streets.gpkg")
    town.buildings.to_parquet(folder / "buildings.parquet")
    town.landscape.query("kind == 'green'")[["geometry"]].to_file(folder / "parks.geojson")
    sales = town.sales.to_crs(4326)
    table = sales.drop(columns="geometry").assign(lon=sales.geometry.x, lat=sales.geometry.y)
    table.rename(columns={"price": "paid"}).to_csv(folder / "sales.csv", index=False)
    table.assign(price="ask").to_csv(folder / "text.csv", index=False)
    table.assign(price=0).to_csv(folder / "free.csv", index=False)
    table.head(12).to_csv(folder / "dozen.csv", index=False)
    table.assign(lon=table["lat"], lat=table["lon"]).to_csv(folder / "swapped.csv", index=False)
    table.assign(lon=table["lon"] + 9).to_csv(folder / "elsewhere.csv", index=False)
    with pytest.warns(UserWarning, match="crs"):
        town.streets.set_crs(None, allow_override=True).to_file(folder / "no_crs.gpkg")
    return folder


@pytest.fixture
def layers(files):
    return [
        *("--streets", files / "streets.gpkg", "--buildings", files / "buildings.parquet"),
        *("--green", files / "parks.geojson", *FEW_METRICS),
    ]


@pytest.fixture
def sales(files):
    return ["--sales", files / "sales.csv", "--price", "paid"]


def test_run_then_predict_from_its_files(town, layers, sales, tmp_path):
    value, model = tmp_path / "value.gpkg", tmp_path / "model.json"
    found = figures("run", *layers, *sales, "-o", value, "--save-model", model, "--dependencies")
    streets = gpd.read_file(value, layer="streets")
    assert found["segments"] == len(streets) == len(town.streets)
    aside = [*found["rows_set_aside"].values(), *found["sales_set_aside"].values()]
    assert found["sales_used"] + sum(aside) == len(town.sales)
    assert found["rmsd"] < found["baseline_rmsd"]
    assert found["moran_i"] > 0
    assert any("price" in edge for edge in found["dependencies"])

    for source in (model, value):
        figures("predict", "--model", source, *layers, "-o", tmp_path / "plan.gpkg")
        plan = gpd.read_file(tmp_path / "plan.gpkg", layer="streets")
        assert plan["predicted"].tolist() == streets["predicted"].tolist()
    again = figures("predict", "--model", model, *layers, *sales, "-o", tmp_path / "plan.gpkg")
    assert again["typical_value"] == pytest.approx(found["typical_value"], rel=0.01)


def test_the_papers_method_writes_its_steps_and_answers_no_question(layers, sales, tmp_path):
    words = ["run", *layers, *sales, "--method", "paper", "-o", path := tmp_path / "steps.gpkg"]
    assert "--report cannot be followed" in invoke(*words, "--report", tmp_path / "r.html").stderr
    figures(*words)
    found = geoposs.read_gpkg(path)
    model = found.streets.poss.attach(found.sales).poss.fit(method="paper")
    assert found.streets["predicted"].to_numpy() == pytest.approx(model.predict(found.streets))
    assert "value_money" not in found.streets
    assert "holds no market" in invoke("under", path, "300k").stderr


def test_a_run_stores_the_columns_in_use_and_publish_stores_no_sale(layers, sales, tmp_path):
    figures("run", *layers, *sales, "--store", "built", "-o", tmp_path / "v.gpkg")
    assert {"built", "true_value"} & set(geoposs.read_gpkg(tmp_path / "v.gpkg").sales) == {"built"}
    assert invoke("publish", tmp_path / "v.gpkg", tmp_path / "public.gpkg").exit_code == 0
    assert geoposs.read_gpkg(tmp_path / "public.gpkg").sales is None
    refused = invoke("run", *layers, *sales, "--method", "paper", "-o", tmp_path / "v.gpkg").stderr
    assert "valuation would be lost" in refused
    assert "Measuring" not in refused


def test_by_type_measures_once_and_writes_a_file_each(town, layers, sales, tmp_path):
    outcome = invoke("run", *layers, *sales, "--by-type", "--json", "-o", tmp_path / "value.gpkg")
    used = {kind: found["sales_used"] for kind, found in json.loads(outcome.stdout).items()}
    assert used == town.sales["dwelling_type"].value_counts().to_dict()
    assert outcome.stderr.count("Measuring 2 metrics") == 1
    assert sorted(p.name for p in tmp_path.iterdir()) == ["value-flat.gpkg", "value-house.gpkg"]


def test_new_sales_reuse_the_work_folder(layers, sales, tmp_path):
    words = ["run", *layers, *sales, "--work-dir", tmp_path / "work", "-o", tmp_path / "v.gpkg"]
    figures(*words, "--only-type", "flat", "--method", "paper")
    figures(*words, "--only-type", "house", "--method", "paper")
    assert geoposs.read_gpkg(tmp_path / "v.gpkg").parameters["measure"]["tiles"]["measured"] == 0


def test_the_demo_ends_with_a_summary(tmp_path):
    outcome = invoke(
        "demo", "--size", 300, "-o", tmp_path / "d.gpkg", "--report", tmp_path / "d.html"
    )
    for words in ("simulated", "Sales used", "predicting the mean", "Moran's I", "Top drivers"):
        assert words in outcome.stdout
    assert "true_value" not in outcome.stdout
    assert "simulated" in (tmp_path / "d.html").read_text().lower()


def test_the_flags_of_the_report_and_the_geopackage(town, layers, sales, tmp_path):
    whole = gpd.GeoSeries([town.streets.union_all().envelope], crs=town.streets.crs)
    gpd.GeoDataFrame({"name": ["Old Town"]}, geometry=whole).to_file(tmp_path / "wards.geojson")
    words = ["run", *layers, *sales, "-o", tmp_path / "v.gpkg", "--to-crs", "EPSG:3857"]
    words += ["--title", "Our town", "--districts", tmp_path / "wards.geojson"]
    words += ["--backtest"]
    assert "Name its file with --report" in invoke(*words).stderr
    figures(*words, "--report", tmp_path / "v.html")
    html = (tmp_path / "v.html").read_text(encoding="utf-8")
    for expected in ("<h1>Our town</h1>", "The back-test", "No single sale is in this page"):
        assert expected in html
    assert "District by district" in html
    assert gpd.read_file(tmp_path / "v.gpkg", layer="streets", rows=1).crs == 3857


def test_one_osm_extract_gives_every_layer(tmp_path):
    extract = pyrosm.get_data("test_pbf")
    spots = geoposs.read_osm(extract)["streets"].sample_points(2, rng=0).explode()
    simulated = gpd.GeoDataFrame({"price": 1e7 * (spots.x - 26.9), "year": 2024}, geometry=spots)
    simulated.to_parquet(tmp_path / "sales.parquet", index=False)
    files = ["-o", tmp_path / "v.gpkg", "--report", tmp_path / "v.html", "--credit", "Our survey"]
    figures("run", "--osm", extract, "--sales", tmp_path / "sales.parquet", *files)
    credits = "Our survey; © OpenStreetMap contributors"
    assert credits in (tmp_path / "v.html").read_text(encoding="utf-8")
    streets = gpd.read_file(tmp_path / "v.gpkg", layer="streets")
    assert (
        streets[["fabric_coverage", "landscape_green_distance", "value_money"]].notna().any().all()
    )


@pytest.mark.parametrize(
    ("streets", "sold", "output", "cause"),
    [
        ("no_crs.gpkg", "dozen.csv", "v.gpkg", "no coordinate system"),
        ("streets.gpkg", "swapped.csv", "v.gpkg", "swapped"),
        ("streets.gpkg", "elsewhere.csv", "v.gpkg", "does not overlap"),
        ("streets.gpkg", "text.csv", "v.gpkg", "price"),
        ("streets.gpkg", "free.csv", "v.gpkg", "price"),
        ("streets.gpkg", "dozen.csv", "v.gpkg", "fewer than 20 sales"),
        ("streets.gpkg", "absent.csv", "v.gpkg", "absent.csv"),
        ("streets.gpkg", "dozen.csv", "no/folder/v.gpkg", "Cannot write"),
    ],
)
def test_bad_input_gets_one_paragraph(files, tmp_path, streets, sold, output, cause):
    outcome = invoke(
        "run", "--streets", files / streets, "--sales", files / sold, "-o", tmp_path / output
    )
    last_line = outcome.stderr.splitlines()[-1]
    assert outcome.exit_code == 1
    assert last_line.startswith("Error: ")
    assert cause in last_line
    assert not list(tmp_path.iterdir())


def test_help_loads_nothing_heavy():
    script = "import sys, geoposs.cli; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    heavy = {"esda", "matplotlib", "momepy", "numba", "pandera", "shap", "sklearn", "xgboost"}
    assert not heavy & set(loaded.stdout.split())


def test_a_scheduler_that_does_not_answer_is_named(layers, sales, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("geoposs.cli.inputs._CONNECT_SECONDS", 1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        outcome = invoke("run", *layers, *sales, "--scheduler", address, "-o", tmp_path / "v.gpkg")
    assert outcome.exit_code == 1
    assert f"No Dask scheduler answers at {address}" in outcome.stderr
