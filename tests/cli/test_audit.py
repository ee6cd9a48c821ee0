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


def test_a_valuation_is_tested_only_on_sales_that_it_did_not_see(sales, valuation):
    valuation.to_gpkg("value.gpkg")
    outcome = audit("--values assessed --beside value.gpkg --by dwelling_type --ratios r.csv")
    each = pd.read_csv("r.csv", parse_dates=["date"])
    assert "too early to test" in outcome.stderr
    later = (sales["date"] > valuation.date).sum()
    assert each["roll"].value_counts().to_dict() == {"assessed": later, "geoposs": later}


def test_it_asks_for_values_and_spares_its_input(sales):
    assert "--values" in audit("", 1).stderr
    assert "cod=5:20" in audit("--values assessed --limits cod=low", 1).stderr
    audit("--values assessed --ratios sales.parquet", 1)
    assert len(pd.read_parquet("sales.parquet")) == len(sales)
