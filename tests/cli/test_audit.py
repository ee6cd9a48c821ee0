import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import geoposs
from geoposs.cli import app


@pytest.fixture
def sales(town, tmp_path, monkeypatch):
    """A roll that is too kind to dear homes, with the sales that came a year after the town's."""
    monkeypatch.chdir(tmp_path)
    noise = np.random.default_rng(0).lognormal(0, 0.1, len(town.sales))
    sales = town.sales.assign(
        assessed=(noise * 2e5 * (town.sales["price"] / 2e5) ** 0.7).round(),
        date=town.sales["date"] + pd.DateOffset(years=1),
    ).drop(columns="year", errors="ignore")
    sales.to_parquet("sales.parquet")
    return sales


def audit(line, exit_code=0):
    outcome = CliRunner().invoke(app, ["audit", "sales.parquet", *line.split()])
    assert outcome.exit_code == exit_code, outcome.output
    return outcome


def test_the_command_gives_the_functions_study(sales):
    line = "--values assessed --start 2023 --at 2024-01-01 -o a.csv --ratios r.gpkg --plot a.png"
    assert "! fails the standard" in " ".join(audit(line).stdout.split())
    found = pd.read_csv("a.csv").query("group == 'all' and not trimmed").iloc[0]
    expected = geoposs.ratio_study("assessed", "price", sales=sales, start=2023, date="2024-01-01")
    figures = ["sales", "median_ratio_low", "cod", "vei_high"]
    assert found[figures].tolist() == pytest.approx(expected.loc["all", figures].tolist(), 1e-5)
    assert found["prb_verdict"] == "fails"


def test_a_valuation_is_tested_on_its_own_sales_as_if_they_were_unseen(sales, valuation):
    valuation.to_gpkg("value.gpkg")
    own = valuation.used_sales[:300].filter(
        ["price", "date", "area", "dwelling_type", "built", "geometry"]
    )
    own.assign(parcel=[f"0{n}" for n in range(300)]).to_parquet("sales.parquet")
    said = " ".join(audit("--beside value.gpkg --ratios r.csv").stdout.split())
    assert "only partly tested" in said and "needs --at" in said and "needs --earlier" in said
    each = pd.read_csv("r.csv", dtype={"parcel": str})
    roll = valuation.homes(own, own_sales=False)["value"]
    assert each["value"].tolist() == pytest.approx(roll.tolist(), rel=1e-4)
    assert each["parcel"][7] == "07"


def test_a_plain_table_with_no_location_is_read_as_people_save_it(sales):
    table = pd.DataFrame({"Price (k€)": sales["price"] / 1e3, "Sold": sales["date"]})
    table["ASSESSED (k€)"] = (0.95 * table["Price (k€)"]).round(1).astype(object)
    table["before"] = sales["assessed"]
    table.loc[3, "ASSESSED (k€)"] = "exempt"
    table.to_csv("roll.csv", index=False)
    pd.DataFrame(
        {"Assessed (k€)": range(200, 300), "before": range(200_000, 300_000, 1_000)}
    ).to_csv("unsold.csv")
    line = (
        "audit roll.csv --date Sold --values assessed --earlier before --unsold unsold.csv -o a.csv"
    )
    outcome = CliRunner().invoke(app, line.split())
    assert "1: no value" in outcome.stderr and "Sold homes were" in " ".join(outcome.stdout.split())
    assert pd.read_csv("a.csv")["median_ratio"][0] == pytest.approx(0.95, abs=1e-3)


def test_it_asks_for_values_and_spares_its_input(sales):
    assert "--values" in audit("", 1).stderr
    assert "cod=5:20" in audit("--values assessed --limits cod=low", 1).stderr
    audit("--values assessed --ratios sales.parquet", 1)
    assert len(pd.read_parquet("sales.parquet")) == len(sales)


def test_an_appeal_on_the_roll_has_its_value_its_parcel_and_the_chosen_sales(sales, valuation):
    valuation.to_gpkg("value.gpkg")
    valuation.used_sales[:2].assign(parcel=["01-1", "01-2"]).to_parquet("homes.parquet")
    line = "homes value.gpkg homes.parquet --no-own-sales -o v.csv --reasons r.csv"
    line += " --comparables g.csv --chosen 7,8 --sheet s.pdf --prepared-by Assessor"
    outcome = CliRunner().invoke(app, line.split())
    assert outcome.exit_code == 0, outcome.output
    values, reasons, grid = (pd.read_csv(f"{name}.csv") for name in "vrg")
    assert reasons["value"].tolist() == pytest.approx(values["value"].tolist(), rel=1e-4)
    assert reasons["parcel"].tolist() == ["01-1", "01-2"] == grid["home_parcel"].unique().tolist()
    assert set(grid.query("not own")["sale"]) == {7, 8}
