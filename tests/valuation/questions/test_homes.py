import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geoposs
from geoposs import GeopossWarning, InputError

pytestmark = pytest.mark.filterwarnings("ignore:.*homes are flagged")


@pytest.fixture(scope="module")
def halves():
    """A valuation from some of a town's sales, and the rest of them."""
    town = geoposs.simulate_town(size=600, sales=8000, seed=1)
    streets = town.streets.poss.measure(
        **town.layers, metrics=["fabric_height", "landscape_green_distance"]
    )
    return streets.poss.value(town.sales[:2000], traits=["built"]), town.sales[2000:]


def width(valued):
    return np.log(valued["upper"] / valued["lower"])


def held(valued, sales):
    return sales["price"].between(valued["lower"], valued["upper"])


@pytest.mark.parametrize("level", [0.5, 0.9, 0.98])
def test_ranges_hold_unseen_sales_at_every_level(halves, level):
    valuation, unseen = halves
    valued = valuation.homes(unseen.drop(columns="price"), level=level)
    assert held(valued, unseen).mean() == pytest.approx(level, abs=0.035)
    assert np.log(valued["value"] / unseen["true_value"]).std() < 0.06


def test_missing_traits_are_assumed_and_paid_for_in_width(halves):
    valuation, unseen = halves
    with pytest.warns(GeopossWarning, match="no area"):
        blind = valuation.homes(unseen.drop(columns="area"))
    assert (blind["assumed"] == "area").all()
    assert width(blind).mean() > 1.6 * width(valuation.homes(unseen)).mean()
    assert held(blind, unseen).mean() == pytest.approx(0.9, abs=0.04)


def test_the_doubt_about_a_missing_area_does_not_lean_as_bargains_do():
    town = geoposs.simulate_town(size=600, sales=8000, seed=2)
    bargain = np.exp(-np.random.default_rng(0).exponential(0.15, len(town.sales)))
    sales = town.sales.assign(price=town.sales["true_value"] * bargain)
    model = geoposs.MarketRegressor(["built"]).fit(sales[:2000], sales["price"][:2000])
    with pytest.warns(GeopossWarning, match="no area"):
        blind = model.homes(sales[2000:].drop(columns="area"))
    assert (sales["price"][2000:] > blind["upper"]).mean() < 0.07


def test_dates_move_values_within_the_data_and_widen_ranges_beyond(halves):
    valuation, unseen = halves
    homes = unseen.head(300).drop(columns="date")
    early, now, soon, late = (
        valuation.homes(homes, date=d) for d in ("2020-06-30", None, 2026, 2030)
    )
    assert (now["date"] == valuation.date).all()
    assert np.log(now["value"] / early["value"]).mean() == pytest.approx(0.2, abs=0.035)
    assert late["value"].equals(now["value"])
    assert (width(now) < width(soon)).all() and (width(soon) < width(late)).all()
    assert valuation.homes(homes.assign(date="2020-06-30")).equals(early)
    with pytest.raises(InputError, match="begin in January 2020"):
        valuation.homes(homes, date=2010)


def test_the_reference_home_mid_street_is_worth_the_street_with_a_wider_range(valuation):
    streets = valuation.streets[valuation.streets.count_coordinates() == 2].query("fronted")
    valued = valuation.homes(
        gpd.GeoDataFrame(valuation.home, streets.index, geometry=streets.centroid)
    )
    assert valued["value"].to_numpy() == pytest.approx(streets["value_money"], rel=1e-3)
    assert (valued["segment"] == streets.index).all()
    assert (valued["upper"] > streets["upper_money"]).all()


def test_odd_homes_are_flagged_and_keep_their_rows(valuation, town):
    spot, edge = town.sales.geometry[0], shapely.Point(town.streets.total_bounds[:2] - 300)
    homes = (
        gpd.GeoDataFrame(
            {
                "area": [60, 1.9 * valuation.market.dwellings.traits[0].high, 60, 60, 60, 60],
                "dwelling_type": ["FLAT ", "flat", "castle", *["flat"] * 3],
            },
            index=list("ffedcb"),
            geometry=[spot, spot, spot, edge, shapely.Point(spot.x + 9e3, spot.y), None],
            crs=town.sales.crs,
        )
        .assign(built=1970)
        .to_crs(4326)
    )
    with pytest.warns(GeopossWarning, match="5 of 6 homes are flagged"):
        valued = valuation.homes(homes)
    assert (list(valued.index), valued.crs) == (list("ffedcb"), homes.crs)
    assert valued["value"].notna().tolist() == [True] * 4 + [False] * 2
    assert valued["value"].iloc[1] > 4 * valued["value"].iloc[0]
    assert pd.isna(valued["flag"].iloc[0])
    for flag, cause in zip(
        valued["flag"][1:], ["area", "dwelling_type", "50 m", "1 km", "no location"], strict=True
    ):
        assert cause in flag
    assert valuation.homes(homes[:0]).empty


def test_a_homes_bounds_are_the_cuts_of_its_distribution(valuation, town):
    home = town.sales.head(1)
    bounds = valuation.homes(home, level=0.7)[["lower", "value", "upper"]].iloc[0].to_numpy(float)
    assert valuation.possibility(bounds, homes=home).iloc[0].tolist() == pytest.approx(
        [0.3, 1, 0.3]
    )


def test_comparables_are_near_alike_and_point_to_the_value(halves):
    valuation, unseen = halves
    homes = unseen.head(200)
    found = valuation.comparables(homes, count=15, until=valuation.date).query("not own")
    assert (
        found["price"].tolist()
        == valuation.sales["price"][found.index.get_level_values("sale")].tolist()
    )
    assert found["weight"].groupby("home").sum().to_numpy() == pytest.approx(1)
    suggested = np.exp((np.log(found["adjusted"]) * found["weight"]).groupby("home").sum())
    assert np.log(suggested / homes["true_value"]).std() < 0.07
    assert found["distance"].median() < 200
    same_type = found["dwelling_type"].to_numpy() == np.repeat(
        homes["dwelling_type"].to_numpy(), 15
    )
    assert same_type.mean() > 0.8


def test_a_stored_valuation_gives_the_same_answers(valuation, town, tmp_path):
    valuation.to_gpkg(tmp_path / "value.gpkg")
    back, homes = geoposs.read_gpkg(tmp_path / "value.gpkg"), town.sales.head(50)
    for ask in (
        lambda v: v.homes(homes.drop(columns="built")),
        lambda v: v.comparables(homes),
        lambda v: v.under(300_000, home={"area": 80}),
        lambda v: v.summarise(),
        lambda v: v.index(by="highway"),
        lambda v: v.drivers(by="metric"),
        lambda v: v.what_if(v.streets.assign(fabric_height=12.0)),
    ):
        pd.testing.assert_frame_equal(ask(back), ask(valuation))
