import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import geoposs
from geoposs.cli import app

pytestmark = pytest.mark.filterwarnings("ignore::geoposs.GeopossWarning")
SQUARE_FEET = 1 / 0.3048**2


@pytest.fixture(scope="module")
def roll(town):
    """An assessor's layout: sizes in square feet with no unit, and a zone that is called area."""
    sales = town.sales
    return sales[["price", "date", "geometry"]].assign(
        tla=sales["area"] * SQUARE_FEET,
        kind=sales["dwelling_type"],
        area=(30 + sales.geometry.x // 400 % 9).astype(int),
        east=sales.geometry.x,
        north=sales.geometry.y,
    )


@pytest.fixture(scope="module")
def from_roll(attached, roll):
    named = {"area": "tla", "dwelling_type": "kind", "x": "east", "y": "north", "crs": roll.crs}
    return attached.poss.value(
        geoposs.read_sales(pd.DataFrame(roll.drop(columns="geometry")), **named)
    )


@pytest.mark.parametrize("count", [1, 40])
def test_homes_are_read_as_the_sales_were(from_roll, roll, town, tmp_path, count):
    right = from_roll.homes(town.sales.drop(columns="date")[:count])["value"].to_numpy()
    homes = roll.drop(columns=["price", "date"])[:count]
    assert from_roll.homes(homes)["value"].to_numpy() == pytest.approx(right)
    assert from_roll.homes(homes.drop(columns="tla"))["assumed"].eq("area").all()
    assert from_roll.homes(homes.assign(tla="big"))["value"].isna().all()

    stored, given, valued = (str(tmp_path / name) for name in ("v.gpkg", "h.csv", "out.csv"))
    from_roll.to_gpkg(stored)
    homes.drop(columns="geometry").to_csv(given, index=False)
    assert CliRunner().invoke(app, ["homes", stored, given, "-o", valued]).exit_code == 0
    assert pd.read_csv(valued)["value"].to_numpy() == pytest.approx(right, rel=1e-4)


def test_a_column_called_area_keeps_the_unit_that_the_sales_had(attached, town):
    in_feet = town.sales.assign(area=town.sales["area"] * SQUARE_FEET)
    valuation = attached.poss.value(geoposs.read_sales(in_feet[:400], area_unit="sqft"))
    right = valuation.homes(town.sales[:9])["value"]
    assert valuation.homes(in_feet[:9])["value"].to_numpy() == pytest.approx(right)
    assert (right / town.sales["true_value"][:9]).median() == pytest.approx(1, abs=0.1)


def test_homes_in_another_unit_get_no_value(valuation, town):
    homes = town.sales[:50]
    valued = valuation.homes(homes.assign(area=homes["area"] * SQUARE_FEET))
    assert valued["value"].isna().all() and valued["flag"].str.contains("m²").all()


@pytest.mark.parametrize(
    ("column", "cell", "flag", "is_valued"),
    [
        ("area", 0, "zero", False),
        ("area", 1500, "m²", False),
        ("area", "big", "no number", False),
        ("date", "soon", "cannot be read", False),
        ("date", "2009-01-31", "before the first sale", False),
        ("built", "old", "built is no number", True),
    ],
)
def test_one_bad_cell_costs_one_row(valuation, town, column, cell, flag, is_valued):
    homes = town.sales[:5].astype({"date": str})
    spoiled = homes.astype({column: object})
    spoiled.loc[2, column] = cell
    valued, right = valuation.homes(spoiled), valuation.homes(homes)
    assert valued["value"].drop(2).to_numpy() == pytest.approx(right["value"].drop(2))
    assert flag in valued["flag"][2] and np.isfinite(valued["value"][2]) == is_valued


@pytest.mark.parametrize("others", [0, 40])
@pytest.mark.parametrize("villas", [1, 3])
def test_a_large_villa_is_no_mistake_of_units(valuation, town, villas, others):
    """In Nice, three villas are up to 2.7 times as large as 999 in 1,000 of the homes sold."""
    homes = town.sales[: villas + others].assign(dwelling_type="house")
    large = town.sales["area"].quantile(0.999, interpolation="nearest")
    homes.loc[: villas - 1, "area"] = 2.7 * large
    valued, usual = valuation.homes(homes), valuation.homes(homes.assign(area=large))
    gain = valued["value"][:villas] / usual["value"][:villas]
    assert gain.to_numpy() == pytest.approx(2.7**0.85, rel=0.25)
    assert valued["flag"][:villas].eq("area unlike any sale's").all()


def test_a_few_homes_in_square_feet_get_no_value(valuation, town):
    homes = town.sales[:4]
    assert valuation.homes(homes.assign(area=homes["area"] * SQUARE_FEET))["value"].isna().all()
