import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from geoposs import GeopossWarning, InputError
from geoposs.cli import app


@pytest.fixture(scope="module")
def budgets(valuation):
    typical = valuation.summary["typical_value"]
    return {"West": round(0.9 * typical), "East": round(1.1 * typical)}


@pytest.fixture(scope="module")
def districts(halves, budgets):
    return halves({"name": list(budgets), "Budget": list(budgets.values())})


@pytest.fixture(scope="module")
def local(valuation, districts):
    return valuation.under("budget", by=districts)


def test_each_district_gets_the_answer_of_its_own_budget(valuation, districts, local, budgets):
    middles = valuation.streets.interpolate(0.5, normalized=True)
    assert (
        local["district"] == np.where(middles.within(districts.geometry[0]), "West", "East")
    ).all()
    for name, budget in budgets.items():
        alone, inside = valuation.under(budget), local["district"] == name
        assert local.loc[inside, alone.columns].equals(alone[inside])
        assert local["ratio"][inside].equals(alone["value"][inside] / budget)
        assert alone["verdict"][inside].nunique() == 3


def test_every_way_to_give_the_budgets_agrees(valuation, districts, local, budgets):
    codes = local["district"].map({"West": 75001, "East": 75002})
    ways = [
        valuation.under(budgets, by=districts),
        valuation.under(districts["Budget"], by=districts),
        valuation.under(districts["Budget"][::-1], by=districts),
        valuation.under(pd.Series(budgets)[::-1], by=local["district"]),
        valuation.under({"75002": budgets["East"], "75001": budgets["West"]}, by=codes),
        valuation.under(local["budget"][::-1]),
    ]
    assert all(each["necessity"].equals(local["necessity"]) for each in ways)


def test_a_segment_without_a_budget_has_no_verdict(valuation, districts, local, budgets):
    with pytest.warns(GeopossWarning) as caught:
        found = valuation.under({"West": budgets["West"], "Eest": 1}, by=districts)
    assert "that of Eest" in str(caught[0].message) and "no budget" in str(caught[1].message)
    assert found["verdict"].isna().equals(local["district"].eq("East").astype(bool))
    assert found["necessity"].isna().equals(found["verdict"].isna())


def test_where_districts_overlap_the_lowest_budget_counts(valuation, districts):
    whole = districts.assign(geometry=districts.union_all())
    for each in (whole, whole[::-1]):
        assert set(valuation.under("Budget", by=each)["district"]) == {"West"}


@pytest.mark.parametrize(
    ("budget", "has_districts", "message"),
    [
        ({"North": 1}, True, "labels are such as West, East"),
        ({"West": 0, "East": 1}, True, "budget of West is 0"),
        ({"West": "much", "East": 1}, True, "budget of West is 'much'"),
        (pd.Series([1, 2], ["West", "west"]), True, "two budgets"),
        ({"West": np.nan}, True, "No segment has a budget"),
        ("income", True, "name a column"),
        ({"West": 1}, False, "give by= too"),
        (pd.Series([1, 2]), False, "give by= too"),
    ],
)
def test_wrong_budgets_are_named(valuation, districts, budget, has_districts, message):
    with pytest.raises(InputError, match=message):
        valuation.under(budget, by=districts if has_districts else None)


@pytest.mark.parametrize("more", ["", "--budgets budgets.csv"])
def test_the_command_takes_them_from_the_polygons_or_a_table(
    valuation, districts, local, budgets, more, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    valuation.to_gpkg("value.gpkg")
    districts.drop(columns=["Budget"] if more else []).to_file("districts.gpkg")
    rows = [f"{name.upper()};{budget:,.2f}" for name, budget in reversed(budgets.items())]
    (tmp_path / "budgets.csv").write_text("\n".join(["Ward;BUDGET", *rows]))
    line = f"under value.gpkg budget --by districts.gpkg {more} -o out.gpkg --plot out.png"
    outcome = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert "under the local budget" in outcome.stdout and f"{budgets['West']:,}" in outcome.stdout
    layer = gpd.read_file("out.gpkg", layer="out")
    for column in ("verdict", "budget", "district"):
        assert layer[column].tolist() == local[column].tolist()
