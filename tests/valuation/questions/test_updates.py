from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import geoposs
from geoposs import GeopossWarning, InputError
from geoposs.cli import app

HOME = {"area": 60, "built": 1970}


@pytest.fixture(scope="module")
def sales(town):
    return town.sales.assign(sale_id="S" + town.sales.index.astype(str))


@pytest.fixture(scope="module")
def earlier(attached, sales):
    return attached.poss.value(sales[sales["date"] < "2024-10"], traits=["built"], home=HOME)


@pytest.fixture(scope="module")
def download(sales):
    """It overlaps by nine months, in another order and system, and under other labels."""
    return sales[sales["date"] >= "2024"][::-1].to_crs(4326).reset_index(drop=True)


@pytest.fixture(scope="module")
def later(earlier, download):
    return earlier.update(download)


def test_an_update_counts_no_sale_twice_and_equals_a_fresh_valuation(later, valuation, sales):
    assert sorted(later.sales["sale_id"]) == sorted(sales["sale_id"])
    assert later.summary["update"]["added"] == (sales["date"] >= "2024-10").sum()
    assert later.date == valuation.date and later.sales.index.is_unique
    money = ["value_money", "lower_money", "upper_money"]
    np.testing.assert_allclose(later.streets[money], valuation.streets[money], rtol=0, atol=1)
    assert later.drivers().index.tolist() == valuation.drivers().index.tolist()


def test_the_same_download_again_changes_nothing(later, download, tmp_path):
    later.to_gpkg(tmp_path / "value.gpkg")
    stored = geoposs.read_gpkg(tmp_path / "value.gpkg")
    with pytest.warns(GeopossWarning, match="known already"):
        assert stored.update(download.drop(columns="sale_id")) is stored


def test_new_sales_of_another_kind_are_refused(earlier, download):
    with pytest.raises(InputError, match="lack built"):
        earlier.update(download.drop(columns="built"))
    with pytest.raises(InputError, match="median area"):
        earlier.update(download.assign(area=download["area"] * 10.76))


def test_a_stored_valuation_keeps_its_filter_and_its_units(attached, sales, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = sales[:600].assign(code=np.where(np.arange(600) % 4, "Q1", "U"), status="closed")
    rows = rows.assign(living=rows["area"] * 10.7639).drop(columns="area")
    read = geoposs.read_sales(rows[:500], area="living", area_unit="sqft", where="code=Q1")
    attached.poss.value(read).to_gpkg("old.gpkg")
    rows.assign(status=rows["status"].mask(np.arange(600) == 1, "cancelled")).to_file("new.gpkg")
    outcome = CliRunner().invoke(app, ["update", "old.gpkg", "new.gpkg", "-o", "value.gpkg"])
    assert outcome.exit_code == 0, outcome.output
    later, wanted = geoposs.read_gpkg("value.gpkg"), rows[rows["code"] == "Q1"][1:]
    assert later.summary["update"] == {"added": 75, "corrected": 0, "withdrawn": 1, "known": 374}
    assert sorted(later.sales["sale_id"]) == sorted(wanted["sale_id"])
    assert later.sales["area"].sum() == pytest.approx(wanted["living"].sum() / 10.7639, rel=1e-4)

    forgetful = replace(later, reading=replace(later.reading, where=None))
    with pytest.raises(InputError, match="Give it again with the where option"):
        forgetful.update("new.gpkg")
    with pytest.warns(GeopossWarning, match="known already"):
        forgetful.update("new.gpkg", where="code=Q1")


def test_a_rise_everywhere_is_the_markets_and_a_dear_corner_is_a_revision(earlier, sales):
    new = sales[sales["date"] >= "2024-10"]
    risen = earlier.update(new.assign(price=new["price"] * 1.2)).compare(earlier)
    np.testing.assert_allclose(
        risen["before"] + risen["market"] + risen["revision"], risen["value"]
    )
    np.testing.assert_allclose(risen["before"], earlier.streets["value_money"])
    assert (risen["market"] / risen["before"]).median() > 0.12 > 0.06 > risen["revised"].median()

    corner = sales[sales["date"] < "2024-10"]
    corner = corner.loc[corner.distance(corner.geometry.iloc[0]).nsmallest(25).index]
    late = corner.assign(price=corner["price"] * 1.3, sale_id="late" + corner["sale_id"])
    revised = earlier.update(late.set_geometry(late.translate(4)))
    found = revised.compare(earlier)
    assert (found["market"].abs() < 1).all() and found["large"].any()
    assert found[found["large"]].distance(corner.geometry.iloc[0]).max() < 400
    assert found.loc[found["large"], "sales"].str.startswith("lateS").all()
    of_homes = revised.compare(earlier, homes=corner[:3])
    assert of_homes.index.equals(corner.index[:3]) and (of_homes["revised"] > 3).all()
    with pytest.raises(InputError, match="Ask the later"):
        earlier.at("2022-01-01").compare(earlier)


def test_the_commands_give_what_python_gives(earlier, later, download, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    earlier.to_gpkg("old.gpkg")
    download.to_file("new.gpkg")
    for line in (
        "update old.gpkg new.gpkg -o value.gpkg",
        "compare value.gpkg old.gpkg --large 1 -o found.xlsx --plot found.png",
        "compare value.gpkg old.gpkg --homes new.gpkg -o found.gpkg",
    ):
        outcome = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert outcome.exit_code == 0, outcome.stderr
    expected = later.compare(earlier)["value"]
    np.testing.assert_allclose(pd.read_excel("found.xlsx")["value"], expected, rtol=2e-3)
