"""The reasons, the grid and the sheet of one home."""

import warnings
from contextlib import nullcontext

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.text import Text

import geoposs
from geoposs import GeopossWarning, InputError
from geoposs.display.figures.answer_charts import waterfall
from geoposs.display.sheet import sharing_labels
from geoposs.display.wording import Naming, number

pytestmark = pytest.mark.filterwarnings("ignore:.*homes are flagged|The sheet cannot identify")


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


def test_a_house_is_explained_from_a_typical_house(valuation, homes):
    houses = valuation.at(home={"dwelling_type": "house"})
    found = valuation.reasons(homes=homes.assign(**houses.home))
    assert found["typical"].tolist() == pytest.approx([houses.summary["typical_value"]] * 40)
    assert (found[["area", "dwelling_type", "built"]] == 0).all(axis=None)
    texts = [" ".join(t.get_text().split()) for t in texts_of(valuation.plot(found.iloc[0]))]
    assert any("on a typical street: house of" in text for text in texts)


def texts_of(ax):
    return ax.figure.findobj(Text)


def test_a_row_of_the_grid_adds_up_and_finds_the_planted_ratio(valuation, homes, town):
    grid = valuation.comparables(homes, count=4)
    steps = grid.filter(like="for_")
    names = ["date", "area", "dwelling_type", "built", "location"]
    assert list(steps) == [f"for_{name}" for name in names]
    np.testing.assert_allclose(grid["price"] + steps.sum(axis=1), grid["adjusted"])
    np.testing.assert_allclose(grid["net"], 100 * (grid["adjusted"] / grid["price"] - 1))
    assert (grid["gross"] >= grid["net"].abs() - 1e-9).all()
    larger = grid["area"].to_numpy() - homes.loc[grid.index.droplevel(1), "area"].to_numpy()
    assert (np.sign(grid["for_area"]) == -np.sign(larger)).mean() > 0.97
    assert (grid["for_dwelling_type"] == 0).all()

    grid = valuation.comparables(town.sales.head(40), sales=range(100, 110)).query("not own")
    ours, theirs = (town.sales["true_value"][grid.index.droplevel(n)].to_numpy() for n in (1, 0))
    planted = np.log(ours / theirs)
    assert (np.log(grid["adjusted"] / grid["price"]) - planted).std() < 0.2 * planted.std()


def test_a_sale_that_was_a_tenth_dearer_shows_as_a_tenth_dearer(attached, town, homes):
    sales = town.sales[:600]
    first = attached.poss.value(sales).comparables(homes[:3], count=3).query("not own")
    dearer = sales.index.isin(first.groupby("home").head(1).index.droplevel(0))
    again = attached.poss.value(sales.assign(price=sales["price"] * (1 + 0.1 * dearer)))
    ratio = again.comparables(homes[:3])["adjusted"][first.index] / first["adjusted"]
    assert ratio.tolist() == pytest.approx([1.1, 1, 1] * 3, abs=0.012)
    assert ratio[::3].tolist() == pytest.approx([1.1] * 3, abs=0.003)


def test_the_reasons_and_the_grid_use_the_same_rates(valuation, town):
    sale = town.sales.query("dwelling_type == 'house'")[:1]
    twin = sale.set_geometry(sale.translate(6, 6))
    pair = pd.concat([twin, twin.assign(area=1.4 * sale["area"])], ignore_index=True)
    row = valuation.comparables(pair[1:], sales=sale).iloc[0]
    reasons = valuation.reasons(homes=pair)
    growth = np.log(reasons["value"] / reasons["typical"])
    in_logs = reasons["area"] / (reasons["value"] - reasons["typical"]) * growth
    assert np.log1p(row["for_area"] / row["price"]) == pytest.approx(in_logs.diff()[1], rel=0.03)


def test_the_sales_are_of_the_homes_type_and_bracket_its_size(valuation, homes):
    grid = valuation.comparables(homes, count=3).query("not own")
    asked = homes.loc[grid.index.droplevel(1)].set_axis(grid.index)
    assert (grid["dwelling_type"] == asked["dwelling_type"]).all()
    larger = (grid["area"] - asked["area"]).groupby("home")
    assert ((larger.min() <= 0) & (larger.max() >= 0)).mean() >= 0.9
    others = valuation.comparables(homes, count=60).query("not own").groupby("home").tail(30)
    assert grid["gross"].median() < 0.6 * others["gross"].median()


def test_sales_are_chosen_by_hand(valuation, homes):
    usual = valuation.comparables(homes[:2], count=3).query("not own")
    labels = usual.loc[0].index.tolist()
    by_hand = valuation.comparables(homes[:2], sales={0: labels, 1: [500]}).query("not own")
    np.testing.assert_allclose(by_hand.loc[0, "adjusted"], usual.loc[0, "adjusted"], rtol=1e-5)
    assert by_hand.loc[1, "weight"].to_dict() == {500: 1.0}
    for same in (valuation.sales.loc[labels], list(map(str, labels))):
        assert valuation.comparables(homes[:1], sales=same).loc[0].index[:3].tolist() == labels
    with pytest.raises(InputError, match="label or sale_id 'x7'"):
        valuation.comparables(homes, sales=["x7"])
    with pytest.raises(InputError, match="no limits"):
        valuation.comparables(homes, sales=labels, within=100)


def test_identifiers_come_back(valuation, homes):
    named = homes[:2].assign(Parcel=["007-1", "007-2"], address="7 High Street", colour="red")
    assert list(valuation.homes(named))[-3:] == ["Parcel", "address", "geometry"]
    found = valuation.comparables(named, count=1).query("not own")
    assert found["home_Parcel"].tolist() == ["007-1", "007-2"]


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
    home = homes[:1].assign(address="$1 <b> & $2 High Street", parcel="012-7", unit=4)
    with mpl.rc_context({"svg.fonttype": "none"}):
        valuation.to_sheet(tmp_path / "home.svg", home, prepared_by="The assessor")
    page = (tmp_path / "home.svg").read_text(encoding="utf-8")
    for figure in valuation.homes(home)[["value", "lower", "upper"]].iloc[0]:
        assert f"{round(figure, -3):,.0f}" in page
    for price in valuation.comparables(home, count=5)["price"]:
        assert f"{price:,.0f}" in page
    assert "$1 &lt;b&gt; &amp; $2 High Street" in page
    assert "Parcel 012-7. Unit 4." in page and "Prepared by The assessor" in page
    grid = valuation.comparables(home, count=5)
    assert f"{round(grid['adjusted'] @ grid['weight'], -3):,.0f}" in page
    valuation.to_sheet(tmp_path / "homes.pdf", homes[:2], since="2031-01-01")
    assert b"/Count 2" in (tmp_path / "homes.pdf").read_bytes()
    with pytest.raises(InputError, match="area is zero"):
        valuation.to_sheet(tmp_path / "none.pdf", home.assign(area=0))
    with pytest.raises(geoposs.OutputError, match="for one home"):
        valuation.to_sheet(tmp_path / "homes.png", homes)
    assert valuation.plot(valuation.reasons(homes=homes).iloc[3]).get_title("left")


def test_nothing_on_a_sheet_overprints_and_other_scripts_have_their_letters(
    attached, town, tmp_path, monkeypatch
):
    has_han = any("CJK" in font.name for font in fontManager.ttflist)
    long = "Λεωφόρος Βασιλίσσης Σοφίας " + "東京都渋谷区" * has_han
    sales = town.sales[:400].assign(address=long, parcel="0123456789" * 3)
    pages = []
    monkeypatch.setattr(Figure, "savefig", lambda page, *_, **__: pages.append(page))
    monkeypatch.setattr("geoposs.display.sheet.replacing", nullcontext)
    home = sales[:1].drop(columns="date").assign(address=4 * long)
    attached.poss.value(sales).to_sheet(tmp_path / "home.png", home)
    with warnings.catch_warnings(action="error"):  # a missing letter is warned of
        boxes = [text.get_window_extent() for text in pages[0].texts if text.get_text()]
    assert len(boxes) > 100 and all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(pages[0].bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_rounding_does_not_misstate_a_reason():
    parts = pd.Series({"typical": 1_504_000, "location": 34_007, "value": 1_538_007})
    ax = waterfall(parts, None, title="Reasons", x_label="Value")
    assert "Location: +34,000" in [label.get_text() for label in ax.get_yticklabels()]


def test_only_a_sale_that_is_not_ordinary_is_named():
    assert Naming().others({"kind_of_sale": "ordinary"}) == []
    assert Naming().others({"kind_of_sale": "new"}) == ["kind of sale new"]


def test_a_wide_label_on_the_map_takes_in_the_sale_that_it_would_cover():
    xy = np.array([[0, 0]] * 4 + [[25, 0], [60, 0]], float)
    assert [rows.tolist() for rows in sharing_labels(xy)] == [[0, 1, 2, 3, 4], [5]]


def test_a_sheet_has_the_land_where_it_is_known(attached, town, tmp_path):
    sales = town.sales[:500].assign(lot=4 * town.sales["area"])
    plots = sales[::4].eval("price = price / 3").assign(dwelling_type="plot", area=None)
    valuation = attached.poss.value(pd.concat([sales, plots], ignore_index=True))
    home = sales.query("dwelling_type == 'house'")[:1].drop(columns="date")
    with mpl.rc_context({"svg.fonttype": "none"}):
        valuation.to_sheet(tmp_path / "home.svg", home)
    land = number(valuation.land(home)["land"].iloc[0])
    assert f"land is worth {land}" in (tmp_path / "home.svg").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="has no value"):
        valuation.to_sheet(tmp_path / "plot.svg", plots[:1])
