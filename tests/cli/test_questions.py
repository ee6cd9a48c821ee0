import shutil
import subprocess
import sys
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from geoposs.cli import app

AWKWARD = '=1+1\x1b[2J"$\\x$'


@pytest.fixture(scope="module")
def homes(town):
    points = town.sales.head(12).to_crs(4326)
    table = pd.DataFrame(points[["area", "dwelling_type", "built"]])
    table = table.assign(lon=points.geometry.x, lat=points.geometry.y)
    table.insert(0, "address", [f"{number} High Street" for number in range(1, 13)])
    return table


@pytest.fixture(scope="module")
def districts(halves):
    return halves({"name": ["West", AWKWARD]})


@pytest.fixture(scope="module")
def files(valuation, homes, districts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("questions")
    valuation.to_gpkg(folder / "value.gpkg")
    homes.to_csv(folder / "homes.csv", index=False)
    districts.to_file(folder / "districts.gpkg")
    return folder


@pytest.fixture
def ask(files, tmp_path, monkeypatch):
    """Put a question to the stored valuation, in a folder of its own."""
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def invoke(line, exit_code=0):
        command, *words = line.split()
        outcome = CliRunner().invoke(app, [command, "value.gpkg", *words], catch_exceptions=False)
        assert outcome.exit_code == exit_code, outcome.stderr
        return outcome

    return invoke


@pytest.mark.parametrize(
    ("line", "column", "in_python"),
    [
        (
            "under 250k --home area=45 --at 2023-01-31",
            "necessity",
            lambda found: found.at("2023-01-31").under(250_000, home={"area": 45}),
        ),
        ("summarise --level 0.5", "lower", lambda found: found.summarise(level=0.5)),
        (
            "change 2021-06-30 --end 2023-06-30",
            "low",
            lambda v: v.change("2021-06-30", "2023-06-30"),
        ),
        ("index --period year", "index", lambda found: found.index(period="year")),
        ("drivers --by metric", "effect", lambda found: found.drivers("metric")),
        ("drivers --among year", "low", lambda found: found.drivers(among="year")),
        ("drivers --stability", "stable_in_time", lambda found: found.drivers(stability=True)),
        ("curve area --against 50", "high", lambda found: found.curve("area", against=50)),
    ],
    ids=["under", "summarise", "change", "index", "drivers", "among", "stability", "curve"],
)
def test_a_command_writes_and_draws_the_methods_answer(ask, valuation, line, column, in_python):
    printed = ask(f"{line} -o answer.csv --plot answer.png").stdout
    expected = in_python(valuation)[column].to_numpy()
    np.testing.assert_allclose(pd.read_csv("answer.csv")[column], expected, 1e-5, 1e-12)
    assert np.asarray(Image.open("answer.png").convert("L")).std() > 10
    assert len(printed.splitlines()) < 50
    assert "Written: answer.csv\nWritten: answer.png" in printed


def test_an_answer_for_each_segment_names_it_and_says_if_it_has_homes(ask, valuation):
    ask("under 250k -o answer.csv")
    answer, columns = pd.read_csv("answer.csv", index_col="segment"), ["name", "fronted"]
    assert answer[columns].to_dict() == valuation.streets[columns].to_dict()


def test_the_backtest_has_a_row_for_each_district(ask):
    assert "West" in ask("backtest --by districts.gpkg -o test.csv --plot test.svg").stdout
    ours = pd.read_csv("test.csv").query("method == 'geoposs'")
    sales = ours.groupby("by")["sales"].sum()
    assert sales["area"] == sales["all"] == sales["value group"]


def test_homes_keep_their_columns_and_gain_values_and_comparables(ask, valuation, town, homes):
    printed = ask("homes homes.csv -o valued.csv --comparables like.csv --plot homes.pdf").stdout
    valued, like = pd.read_csv("valued.csv"), pd.read_csv("like.csv")
    expected = valuation.homes(town.sales.head(12), date=valuation.date)
    np.testing.assert_allclose(valued["value"], expected["value"], 1e-5)
    pd.testing.assert_frame_equal(valued[list(homes)], homes, check_dtype=False)
    assert like.query("own")["price"].tolist() == pytest.approx(town.sales["price"][:12].tolist())
    assert like.query("not own")["home"].value_counts().to_dict() == dict.fromkeys(
        valued["home"], 10
    )
    assert "12 High Street" in printed
    assert f"{round(valued['value'][0], -3):,.0f}" in printed


def test_a_users_own_cells_come_back_as_they_were_typed(ask, homes):
    typed = {"lot": "12.10", "code": "007", "fee": "1,200", "ref": "1e5", "share": "5%", "n": "3"}
    homes.assign(**typed).to_csv("typed.csv", index=False)
    ask("homes typed.csv -o valued.csv")
    assert pd.read_csv("valued.csv", dtype=str)[list(typed)].iloc[0].to_dict() == typed


@pytest.mark.parametrize(
    "saved",
    [
        lambda homes: homes.to_csv(index=False, sep=";", decimal=","),
        lambda homes: homes.rename(columns={"built": "BUILT"}).to_csv(index=False, sep="\t"),
        lambda homes: "Our homes,,,,,\n" + homes.to_csv(index=False).replace("\n", "\n,,,,,\n"),
        lambda homes: homes.to_csv(index=False) + f"Total,{homes['area'].sum()},,,,\n",
    ],
    ids=["semicolons", "tabs and capitals", "a title and empty rows", "totals"],
)
def test_a_homes_file_as_a_spreadsheet_saves_it_gives_the_same(ask, homes, saved, tmp_path):
    (tmp_path / "sheet.csv").write_text(saved(homes))
    assert ask("homes sheet.csv").stdout == ask("homes homes.csv").stdout


@pytest.mark.parametrize("ending", ["gpkg", "geojson", "parquet"])
def test_an_answer_keeps_its_shapes_and_names_in_each_format(ask, districts, ending):
    ask(f"summarise --by districts.gpkg -o answer.{ending}")
    read = gpd.read_parquet if ending == "parquet" else partial(gpd.read_file, layer="answer")
    answer = read(f"answer.{ending}")
    assert answer["name"].tolist() == ["West", AWKWARD]
    assert answer.to_crs(districts.crs).area.to_numpy() == pytest.approx(districts.area)


def test_a_name_stays_text_in_the_terminal_a_spreadsheet_and_a_picture(ask):
    printed = ask("summarise --by districts.gpkg -o answer.csv --plot answer.png").stdout
    assert "=1+1 [2J" in printed
    assert pd.read_csv("answer.csv")["name"][1] == f"'{AWKWARD}"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("under 1 -o value.gpkg", "value.gpkg"),
        ("homes homes.csv -o homes.csv", "homes.csv"),
        ("under 1 -o districts.gpkg", "other layers would be lost"),
        ("index -o index.geojson", "ends in .csv, .xlsx, .gpkg or .parquet"),
        ("under 1 --plot map.gif", "ends in .png, .svg or .pdf"),
        ("summarise --by ward", "no column 'ward'"),
        ("change 1990-01-01", "The sales begin in"),
        ("change 01/02/2022", "Write a date as 2021-06-30"),
        ("homes homes.csv --x lat --y lon --plot homes.png", "No home can be valued"),
        ("under 1 --home garden=1", "garden"),
    ],
)
def test_a_mistake_gets_a_sentence_and_harms_no_file(ask, districts, tmp_path, line, message):
    districts.to_file("districts.gpkg", layer="wards")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in ask(line, exit_code=1).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_budget_is_read_as_people_write_it_unless_it_could_mean_two_things(ask):
    for spelling in ("1,250,000", "1.25M"):
        assert "under 1,250,000" in ask(f"under {spelling}").stdout
    for spelling in ("400.000", "1,2m"):
        assert "400k" in ask(f"under {spelling}", exit_code=2).stderr


def test_a_question_about_streets_imports_no_learner(files, tmp_path):
    script = (
        "import sys; from geoposs.cli import app\n"
        "app(sys.argv[1:], standalone_mode=False); print(*sys.modules)"
    )
    line = ["under", files / "value.gpkg", "300k", "-o", tmp_path / "under.csv"]
    loaded = subprocess.check_output([sys.executable, "-c", script, *line], text=True).split()
    assert (tmp_path / "under.csv").exists()
    assert not {"matplotlib", "numba", "sklearn", "xgboost"} & set(loaded)
