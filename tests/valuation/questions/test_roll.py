"""Homes valued as if they had never sold."""

from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.sparse.linalg import splu

import geoposs
from geoposs.market.field import regression
from geoposs.market.field.terms import design
from geoposs.market.leaving_out import field_without
from geoposs.sales.identifiers import units_of

pytestmark = pytest.mark.filterwarnings("ignore::geoposs.GeopossWarning")


@pytest.fixture(scope="module")
def sales(town):
    """Each home has a lasting quality that no trait shows, and a third of them sold twice.

    Large new homes and small old ones are dearer, which leaves the trees something to learn.
    """
    rng, first = np.random.default_rng(0), town.sales[:1_200].copy()
    first["true_value"] *= rng.lognormal(0, 0.12, len(first))
    first["true_value"] *= np.where((first["built"] > 1970) == (first["area"] > 65), 1.4, 1)
    again = first[::3].assign(date=first["date"][::3] + pd.Timedelta(days=20))
    both = pd.concat([first, again], ignore_index=True).drop(columns="year")
    return both.assign(price=both["true_value"] * rng.lognormal(0, 0.05, len(both)))


@pytest.fixture(scope="module")
def value(attached, town):
    return lambda sales: attached.poss.value(sales, traits=["built"], buildings=town.buildings)


@pytest.fixture(scope="module")
def whole(value, sales):
    return value(sales)


@pytest.fixture(scope="module")
def homes(sales):
    """Some sold homes whose doors no other home shares."""
    some = sales[:1_200:40].drop(columns=["date", "price"])
    return some[[sales.distance(point).between(1e-6, 4).sum() == 0 for point in some.geometry]]


def is_of(sales, homes):
    return sales.geometry.isin(homes.geometry)


def width(valued):
    return np.log(valued["upper"] / valued["lower"]).mean()


def gaps(one, other, column="value"):
    return np.log(one[column] / other[column])


@pytest.mark.parametrize("most_solves", [0, 600], ids=["selected inverse", "solves"])
def test_the_field_without_some_sales_is_that_of_solving_again(whole, monkeypatch, most_solves):
    monkeypatch.setattr(regression, "_MOST_SOLVES", most_solves)
    resolved, groups = whole.resolved, np.array([[3, 900, 17], [40, -1, -1], [-1, -1, -1]])
    solved, case = resolved.solved(0), np.array([0, 1, 2, 0, 1])
    rows = resolved.sales.iloc[[3, 40, 7, 500, 41]].assign(time=0.0)
    parts, variance = field_without(resolved, rows, case, groups)

    posterior, fit = solved.posterior, solved.posterior.regression
    prior = fit.root.T @ sparse.diags_array(1 / posterior.variances[fit.term_of]) @ fit.root
    asked = design(fit.terms, rows).toarray()
    shared = asked * (1 - fit.roles[:, 2])

    def again(group):
        weight = posterior.precision * ~np.isin(solved.rows, group)
        normal = sparse.csc_array(fit.design.T @ sparse.diags_array(weight) @ fit.design + prior)
        factor = splu(normal, "MMD_AT_PLUS_A", diag_pivot_thresh=0)
        found = factor.solve(np.c_[fit.design.T @ (weight * solved.price), shared.T])
        return asked * found[:, 0] @ fit.roles, np.diag(shared @ found[:, 1:])

    found = list(map(again, groups))
    for row, number in enumerate(case):
        assert parts.iloc[row].tolist() == pytest.approx(found[number][0][row], abs=1e-6)
        assert variance[row] == pytest.approx(found[number][1][row] - found[2][1][row], abs=1e-9)


def test_the_ridges_that_are_fitted_again_are_the_stored_ones(whole):
    stored, again = whole.market.estimator.corrections, whole.resolved.ridges
    for one, other in (stored.interactions, again[0]), (stored.buildings.effect, again[1]):
        assert np.corrcoef(one.coefficients, other.ridge.coefficients)[0, 1] > 0.9999


def test_a_roll_is_what_fitting_without_those_sales_gives(whole, value, sales, homes):
    assert whole.market.estimator.corrections.trees
    refitted = value(sales[~is_of(sales, homes)]).homes(homes)
    roll, leaning = whole.homes(homes, own_sales=False), whole.homes(homes)
    # Trees that are grown again differ by a few per cent, for any home.
    assert gaps(roll, refitted).std() < 0.35 * gaps(leaning, refitted).std()
    assert abs(gaps(roll, refitted).mean()) < 0.015
    assert width(roll) == pytest.approx(width(refitted), rel=0.1)
    assert width(leaning) < 0.75 * width(refitted)


def test_doubling_a_homes_own_price_does_not_move_its_value(whole, value, sales, homes):
    doubled = value(sales.assign(price=sales["price"] * (1 + is_of(sales, homes))))
    # Each of these homes still sees the other doubled prices, which lift the whole town by 1 or 2%.
    rest = sales[~is_of(sales, homes)].drop(columns=["date", "price"])
    own, of_town = (
        gaps(doubled.homes(each, own_sales=False), whole.homes(each, own_sales=False)).mean()
        for each in (homes, rest)
    )
    assert abs(own - of_town) < 0.01  # of the 0.69 by which the prices moved
    assert gaps(doubled.homes(homes), whole.homes(homes)).mean() > 0.1


def test_sold_and_unsold_homes_are_treated_alike(whole, sales):
    sold = sales[:1_200]
    unsold = sold.set_geometry(sold.translate(3, 3))
    unsold = unsold[whole.homes(unsold)["own_sales"] == 0]
    roll, beside = (whole.homes(each, own_sales=False) for each in (sold, unsold))
    pd.testing.assert_frame_equal(beside, whole.homes(unsold))
    assert (roll["upper"] / roll["lower"]).median() == pytest.approx(
        (beside["upper"] / beside["lower"]).median(), rel=0.03
    )
    assert 0.87 < sold["price"].between(roll["lower"], roll["upper"]).mean() < 0.96


def test_homes_says_which_values_lean_on_their_own_sales(whole, sales):
    assert whole.homes(sales[:6])["own_sales"].tolist() == [2, 1, 1, 2, 1, 1]
    assert whole.homes(sales[:6], own_sales=False)["own_sales"].tolist() == [0] * 6
    extended = sales[:6].drop(columns="price").eval("area = area + 25")
    assert whole.homes(extended)["own_sales"].tolist() == [2, 1, 1, 2, 1, 1]


def test_like_flats_are_told_apart_by_their_unit_or_their_sale(attached, town, tmp_path):
    flat = town.sales.query("dwelling_type != 'house'")[:1]
    tower = pd.concat([flat] * 7 + [flat.assign(area=41.0)] * 2).drop(columns="year")
    tower["unit"] = ["1A", "1A", "2A", "3A", "4A", "5A", "6A", "1B", "2B"]
    tower["price"] *= np.linspace(0.95, 1.05, 9)
    tower["date"] = pd.date_range("2022-01-15", periods=9, freq="45D")
    sales = pd.concat([tower, town.sales[:400].drop(flat.index)], ignore_index=True)
    attached.poss.value(sales).to_gpkg(tmp_path / "value.gpkg")
    stored = geoposs.read_gpkg(tmp_path / "value.gpkg")
    winged = replace(stored, sales=stored.sales.assign(unit="E" + stored.sales["unit"]))
    flats = tower[:2].drop(columns="price").assign(unit=["E1A", "W1A"])
    assert winged.homes(flats)["own_sales"].tolist() == [2, 0]

    def counts(homes):
        return stored.homes(homes)["own_sales"].tolist()

    known = tower.drop(columns=["price", "date"])
    assert counts(known) == counts(known.assign(unit="Apt 0" + known["unit"].str.lower()))
    assert counts(known) == [2, 2, 1, 1, 1, 1, 1, 1, 1]
    assert counts(known.assign(unit="9Z")) == [0] * 9
    assert counts(known.drop(columns="unit")) == [0] * 7 + [2, 2]
    assert counts(tower.drop(columns="unit")) == [1] * 7 + [2, 2]
    for word in ("#7/", "Apt. "):
        addressed = known.assign(address=f"7 Elm St {word}" + known["unit"]).drop(columns="unit")
        assert counts(addressed) == counts(known)

    with pytest.warns(geoposs.GeopossWarning, match="9 homes have no unit.*'unit' column"):
        stored.comparables(known.drop(columns="unit"))
    with (
        mpl.rc_context({"svg.fonttype": "none"}),
        pytest.warns(geoposs.GeopossWarning, match="cannot identify its sales.*--store"),
    ):
        stored.to_sheet(tmp_path / "home.svg", known[-1:].drop(columns="unit"))
    page = (tmp_path / "home.svg").read_text(encoding="utf-8")
    assert "is a guess" in page and "Its own sale" not in page


def test_a_unit_is_read_with_its_wing_from_a_column_or_an_address():
    units = ["286. 4", "W904", "Apt 04", "104", "1-A", "LD", None]
    ends = ["Elm St #286/4", "Elm St Unit W904", "Elm St, Apt. 04", "Elm #104", "Elm #1A"]
    addresses = [f"2 {end}" for end in (*ends, "Elm #LD", "Flat Rd")]
    for table in ({"unit": units}, {"address": addresses}):
        found = units_of(pd.DataFrame(table)).fillna("")
        assert found["unit"].tolist() == ["4", "904", "4", "104", "1a", "ld", ""]
        assert found["wing"].tolist() == ["286", "w", "", "", "", "", ""]


@pytest.mark.parametrize("name", ["parcel", "address"])
def test_a_home_whose_point_has_moved_keeps_its_sales_by_its_name(whole, homes, name):
    def named(table):
        return table.assign(**{name: [f"{1 + label} Elm" for label in table.index]})

    once = homes[whole.homes(homes)["own_sales"] == 1]
    moved = named(once).set_geometry(once.translate(12, 11))
    known = replace(whole, sales=named(whole.sales))
    grid = known.comparables(moved)
    assert grid.index[grid["own"]].tolist() == list(zip(once.index, once.index, strict=True))
    far = moved.set_geometry(moved.translate(0, 600))
    assert not known.homes(far)["own_sales"].any()
    with pytest.warns(geoposs.GeopossWarning, match=f"{len(once)} homes have no sale at their"):
        whole.homes(moved, own_sales=False)


def test_an_update_revises_sold_homes_no_more_than_unsold_ones(whole, value, sales):
    is_new = sales["date"] >= "2024"
    earlier, sold = value(sales[~is_new]), sales[is_new & ~is_of(sales, sales[~is_new])]
    unsold = sales[~is_of(sales, sales[is_new])].drop_duplicates("geometry")
    both = pd.concat({"sold": sold, "unsold": unsold})

    def revised(**options):
        found = whole.compare(earlier, homes=both, **options)
        return found["revised"].abs().groupby(level=0).median(), found

    (chased, _), (alike, found) = revised(), revised(own_sales=False, large=1)
    assert chased["sold"] > 3 * chased["unsold"] and alike["sold"] < 1.3 * alike["unsold"]
    named = found.loc["sold", "sales"].dropna()
    assert len(named) and all(str(home) not in each.split(", ") for home, each in named.items())
    with pytest.raises(geoposs.InputError, match="Give homes"):
        whole.compare(earlier, own_sales=False)


@pytest.mark.parametrize("own_sales", [True, False])
def test_with_trees_the_reasons_add_up_and_a_trait_gets_what_it_adds(whole, homes, own_sales):
    found = whole.reasons(homes=homes, own_sales=own_sales)
    assert gaps(found, whole.homes(homes, own_sales=own_sales)).abs().max() < 1e-5
    assert found["own_sale"].any() == own_sales
    usual = homes.set_geometry(homes.translate(6, 6)).assign(**whole.home)
    larger = usual.assign(area=90)
    by_hand = whole.homes(larger)["value"] - whole.homes(usual)["value"]
    found = whole.reasons(homes=larger, own_sales=own_sales)
    assert found["area"].mean() == pytest.approx(by_hand.mean(), rel=0.1)


def test_with_trees_no_adjustment_follows_the_sales_own_surprise(whole, homes):
    grid = whole.comparables(homes).query("not own")
    surprise = whole.sales["fit_residual"][grid.index.droplevel(0)].to_numpy()
    assert np.corrcoef(np.log(grid["adjusted"] / grid["price"]), surprise)[0, 1] > -0.2
