import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import geoposs
from geoposs import GeopossWarning, InputError
from geoposs.cli import app
from geoposs.sales.merging import overlap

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


def test_an_update_counts_no_sale_twice_and_is_near_a_fresh_valuation(later, valuation, sales):
    assert sorted(later.sales["sale_id"]) == sorted(sales["sale_id"])
    assert later.summary["update"]["added"] == (sales["date"] >= "2024-10").sum()
    assert later.date == valuation.date and later.sales.index.is_unique
    gap = np.log(later.streets["value_money"] / valuation.streets["value_money"]).abs()
    assert gap.quantile(0.95) < 0.01
    width = [
        np.log(v.streets["upper_money"] / v.streets["lower_money"]) for v in (later, valuation)
    ]
    assert width[0].mean() == pytest.approx(width[1].mean(), rel=0.1)


def test_the_same_download_again_changes_nothing(later, download, tmp_path):
    later.to_gpkg(tmp_path / "value.gpkg")
    stored = geoposs.read_gpkg(tmp_path / "value.gpkg")
    with pytest.warns(GeopossWarning, match="known already"):
        assert stored.update(download.drop(columns="sale_id")) is stored


def test_twins_corrections_and_row_numbers_are_told_apart(sales):
    old = sales[:6]
    new = pd.concat([old[:4], old[:1], sales[6:7].assign(sale_id="S5")], ignore_index=True)
    new.loc[1, "price"] += 1000
    new.loc[2, "geometry"] = new.geometry.translate(10)[2]
    new.loc[3, ["geometry", "sale_id"]] = new.geometry.translate(500)[3], "other"
    found = overlap(old, new, old.crs)
    assert found.known.tolist() == [True, False, True, False, False, False]
    assert found.corrected.tolist() == [False, True, False, False, False, False]


def test_many_new_sales_renew_the_drivers(attached, sales, valuation):
    few = attached.poss.value(sales[sales["date"] < "2021"], traits=["built"], home=HOME)
    whole = few.update(sales)
    assert whole.drivers().index.tolist() == valuation.drivers().index.tolist()
    np.testing.assert_allclose(whole.streets["value_money"], valuation.streets["value_money"], 0.01)


def test_new_sales_of_another_kind_are_refused(earlier, download):
    with pytest.raises(InputError, match="lack built"):
        earlier.update(download.drop(columns="built"))
    with pytest.raises(InputError, match="median area"):
        earlier.update(download.assign(area=download["area"] * 10.76))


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
