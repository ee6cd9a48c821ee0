import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from geoposs.cli import app

SALES = (
    "Sold,Price (€),size,note,lon,lat\n"
    "01/02/2021,250000,900,,2.1,48.1\n"
    "03/04/2021,1,900,=gift,2.2,48.1\n"
)
OPTIONS = ["--date", "Sold", "--date-format", "%d/%m/%Y", "--area", "size", "--area-unit", "sqft"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.csv").write_text(SALES, encoding="utf-8")
    return tmp_path


def check(*arguments):
    return CliRunner().invoke(app, ["check", *arguments])


def test_check_shows_the_reading_and_writes_the_other_rows():
    result = check("s.csv", *OPTIONS, "--set-aside", "aside.csv")
    assert result.exit_code == 0
    for words in ("'Sold', 2021-02", "sq ft", "(EUR)", "1  token price", "--keep token-prices"):
        assert words in result.stdout
    aside = pd.read_csv("aside.csv")
    assert aside[["file", "line", "note"]].to_numpy().tolist() == [["s.csv", 3, "'=gift"]]


def test_json_and_keep():
    read = json.loads(check("--sales", "s.csv", *OPTIONS, "--keep", "all", "--json").stdout)
    assert (read["sales"], read["set_aside"]) == (2, {})


def test_failures_exit_with_an_error_and_leave_the_file(folder):
    assert check().exit_code == 1
    nothing = check("s.csv", "--where", "price>1e9")
    assert nothing.exit_code == 1 and "2  left out" in nothing.stdout
    assert "would replace the input" in check("s.csv", "--set-aside", "./s.csv").stderr
    assert (folder / "s.csv").read_text(encoding="utf-8") == SALES


def test_a_letter_that_the_pipe_lacks_stops_nothing(folder):
    (folder / "s.csv").write_text("price,type,year,lon,lat\n9000,Łódź,2021,2,48", encoding="utf-8")
    result = CliRunner(charset="cp1252").invoke(app, ["check", "s.csv"])
    assert result.exit_code == 0 and "?ód?" in result.stdout


def test_check_shows_what_a_run_would_find(town):
    sales = town.sales.to_crs(4326).assign(per_metre=town.sales["price"] / town.sales["area"])
    sales.loc[3, "date"] = pd.Timestamp("2026-06-01")
    sales.to_parquet("town.parquet")
    result = check("town.parquet", "--trait", "per_metre")
    assert result.exit_code == 1
    assert "1  a date far from" in result.stdout and "'per_metre' gives the price" in result.stdout
