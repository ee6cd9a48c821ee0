"""Areas in the user's unit, and traits and types under the user's labels."""

import pytest

import geoposs
from geoposs.cli.options import in_their_unit

SQ_FT = 0.09290304


@pytest.fixture(scope="module")
def in_feet(attached, town):
    sales = town.sales.drop(columns="area").assign(sqft=town.sales["area"] / SQ_FT)
    sales = geoposs.read_sales(sales.rename(columns={"built": "yr_blt"}))
    labels = {"yr_blt": "built in", "FLAT": "apartment"}
    return attached.poss.value(sales, traits=["yr_blt"], labels=labels, per_area=True)


def test_words_and_figures_have_the_users_unit_and_labels(in_feet):
    feet = round(in_feet.home["area"] / SQ_FT, 6)
    assert feet % 10 == 0
    home = f"apartment of {feet:.0f} sq ft (built in {in_feet.home['yr_blt']})"
    assert home in repr(in_feet) and home in in_feet.methods()
    assert "per sq ft" in in_feet.plot().get_title("left")
    assert in_feet.plot(in_feet.curve("area")).get_xlabel().startswith("Floor area (sq ft)")
    assert in_feet.plot(in_feet.curve("yr_blt")).get_title("left") == "Built in"


def test_prices_per_area_and_tables_are_in_that_unit(in_feet, tmp_path):
    in_feet.to_gpkg(tmp_path / "value.gpkg")
    other = geoposs.read_gpkg(tmp_path / "value.gpkg").at(home={"area": "1,000 sq ft"})
    assert other.home["area"] == pytest.approx(1000 * SQ_FT)
    whole = other.under(1e6)["value"]
    assert other.streets["value_money"].to_numpy() == pytest.approx(whole / 1000)
    curve = other.curve("area")
    assert curve["area_sqft"].to_numpy() == pytest.approx(curve.index / SQ_FT, abs=0.01)
    typed = in_their_unit({"area": 1000.0}, "sq ft")
    assert in_feet.at(home=typed).home == other.home


def test_a_mistyped_label_or_unit_is_refused(attached, town, valuation):
    with pytest.raises(geoposs.InputError, match="'bilt', which is no trait"):
        attached.poss.value(town.sales, traits=["built"], labels={"bilt": "year"})
    with pytest.raises(geoposs.InputError, match="area_unit"):
        attached.poss.value(town.sales, area_unit="acres")
    with pytest.raises(geoposs.InputError, match="900 sq ft"):
        valuation.at(home={"area": "large"})
