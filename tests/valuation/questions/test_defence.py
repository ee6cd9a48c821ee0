"""The reasons, the grid and the sheet of one home."""

import numpy as np
import pandas as pd
import pytest

import geoposs
from geoposs import GeopossWarning, InputError

pytestmark = pytest.mark.filterwarnings("ignore:.*homes are flagged")


@pytest.fixture(scope="module")
def homes(town):
    return town.sales.head(40).drop(columns=["date", "year", "price"], errors="ignore")


def test_the_reasons_add_up_to_each_homes_value(valuation, town):
    homes = town.sales.head(40).set_axis(range(140, 100, -1))
    homes = homes.assign(area=homes["area"].where(homes.index != 120, 0))
    found, values = valuation.reasons(homes=homes), valuation.homes(homes)["value"]
    pd.testing.assert_series_equal(found["value"], values, rtol=1e-6)
    assert found.loc[120].isna().all()
    np.testing.assert_allclose(found.drop(columns="value").sum(axis=1, min_count=1), values, 1e-6)


def test_a_trait_gets_what_changing_it_by_hand_shows_and_no_other_does(valuation, homes):
    usual = homes.assign(**valuation.home)
    assert (valuation.reasons(homes=usual)[["area", "built", "date"]] == 0).all(axis=None)
    unsold = usual.set_geometry(usual.translate(6, 6))
    larger = unsold.assign(area=90)
    by_hand = valuation.homes(larger)["value"] - valuation.homes(unsold)["value"]
    found = valuation.reasons(homes=larger)
    assert found["area"].mean() == pytest.approx(by_hand.mean(), rel=0.05)
    assert (found[["built", "own_sale"]] == 0).all(axis=None)
    assert (valuation.reasons(homes=unsold, date="2020-06-30")["date"] < 0).all()


def test_a_dear_earlier_sale_is_credited_to_the_home_that_had_it(attached, town):
    rng, first = np.random.default_rng(0), town.sales[:400]
    luck = rng.normal(0, 0.2, len(first))
    sales = pd.concat(
        [
            first.assign(price=first["true_value"] * np.exp(luck + rng.normal(0, 0.03, 400)))
            for _ in "ab"
        ],
        ignore_index=True,
    )
    found = attached.poss.value(sales).reasons(homes=first)
    assert np.corrcoef(found["own_sale"] / found["value"], luck)[0, 1] > 0.75


def test_a_row_of_the_grid_adds_up_and_is_the_ratio_of_two_values(valuation, homes):
    grid = valuation.comparables(homes, count=4)
    steps = grid.filter(like="for_")
    names = ["date", "area", "dwelling_type", "built", "location", "building"]
    assert list(steps) == [f"for_{name}" for name in names]
    np.testing.assert_allclose(grid["price"] + steps.sum(axis=1), grid["adjusted"])
    np.testing.assert_allclose(grid["net"], 100 * (grid["adjusted"] / grid["price"] - 1))
    assert (grid["gross"] >= grid["net"].abs() - 1e-9).all()
    home, sale = (grid.index.get_level_values(level) for level in ("home", "sale"))
    ours, theirs = valuation.homes(homes.loc[home]), valuation.homes(valuation.sales.loc[sale])
    ratio = ours["value"].to_numpy() / theirs["value"].to_numpy()
    np.testing.assert_allclose(grid["adjusted"] / grid["price"], ratio, rtol=1e-5)
    larger = grid["area"].to_numpy() - homes.loc[home, "area"].to_numpy()
    assert (np.sign(grid["for_area"]) == -np.sign(larger)).mean() > 0.97
    is_alike = grid["dwelling_type"].to_numpy() == homes.loc[home, "dwelling_type"].to_numpy()
    assert (grid["for_dwelling_type"] == 0).tolist() == is_alike.tolist()


def test_a_homes_own_sale_stands_apart(valuation, homes):
    grid = valuation.comparables(homes, count=3)
    own = grid[grid["own"]]
    assert own.index.tolist() == [(label, label) for label in homes.index]
    assert (own["weight"] == 0).all() and (own[["for_area", "for_location"]].abs() < 1).all(
        axis=None
    )
    assert grid["own"].groupby("home").agg(list).tolist() == [[False] * 3 + [True]] * len(homes)


def test_no_sale_comes_from_after_the_day_or_from_beyond_the_limits(valuation, homes, town):
    past = valuation.comparables(homes, date="2021-06-30")
    assert past["date"].max() <= pd.Timestamp("2021-06-30")
    assert (past.query("not own").groupby("home").size() == 10).all()
    dated = valuation.comparables(town.sales.head(40))
    days = town.sales["date"][dated.index.get_level_values("home")]
    assert (dated["date"].to_numpy() <= days.to_numpy()).all()
    near = valuation.comparables(homes, since=2022, within=400, same_type=True).query("not own")
    assert near["date"].min() >= pd.Timestamp("2022-01-01") and near["distance"].max() <= 400
    assert near["date"].min() < pd.Timestamp("2022-06-01")
    kinds = homes["dwelling_type"][near.index.get_level_values("home")]
    assert near["dwelling_type"].tolist() == kinds.tolist()
    with pytest.warns(GeopossWarning, match="40 homes have no comparable"):
        assert valuation.comparables(homes, since="2031-01-01", until="2032-01-01")["own"].all()


def test_a_sheet_is_one_page_whose_figures_are_the_answers(valuation, homes, tmp_path):
    import matplotlib as mpl

    home = homes[:1].assign(address="$1 <b> & $2 High Street")
    with mpl.rc_context({"svg.fonttype": "none"}):
        valuation.to_sheet(tmp_path / "home.svg", home)
    page = (tmp_path / "home.svg").read_text(encoding="utf-8")
    for figure in valuation.homes(home)[["value", "lower", "upper"]].iloc[0]:
        assert f"{round(figure, -3):,.0f}" in page
    for price in valuation.comparables(home, count=5)["price"]:
        assert f"{price:,.0f}" in page
    assert "$1 &lt;b&gt; &amp; $2 High Street" in page
    valuation.to_sheet(tmp_path / "homes.pdf", homes[:2], since="2031-01-01")
    assert b"/Count 2" in (tmp_path / "homes.pdf").read_bytes()
    with pytest.raises(InputError, match="area is zero"):
        valuation.to_sheet(tmp_path / "none.pdf", home.assign(area=0))
    with pytest.raises(geoposs.OutputError, match="for one home"):
        valuation.to_sheet(tmp_path / "homes.png", homes)
    assert valuation.plot(valuation.reasons(homes=homes).iloc[3]).get_title("left")
