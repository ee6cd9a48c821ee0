"""The market is steady, counts a deal once, and knows a home's own building and earlier sale."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import geoposs

pytestmark = pytest.mark.filterwarnings("ignore::geoposs.GeopossWarning")
HOME = {"area": 60, "built": 1970}


def value(streets, sales, **options):
    return streets.poss.value(sales, traits=["built"], home=HOME, **options)


def log_values(valuation, homes):
    return np.log(valuation.homes(homes)["value"].to_numpy())


@pytest.fixture(scope="module")
def unsold():
    return geoposs.simulate_town(size=600, sales=3000).sales


def test_a_new_seed_and_one_sale_fewer_move_hardly_any_home(valuation, attached, town, unsold):
    homes = unsold[unsold.distance(town.sales.geometry[0]) > 300]
    other = value(attached, town.sales[1:], seed=1)
    moved = np.abs(log_values(other, homes) - log_values(valuation, homes))
    assert np.quantile(moved, 0.99) < 0.01


def test_a_new_seed_moves_no_home_where_trees_are_used(real_data):
    folder = real_data / "singapore"
    sales = geoposs.read_sales(folder / "sales.parquet")[::10]
    traits = ["remaining_lease_years", "dwelling_type"]
    sales = sales[["price", "date", "area", *traits, "geometry"]]
    streets = gpd.read_parquet(folder / "streets.parquet").poss.segments()
    streets = streets.poss.measure(metrics=["fabric_length"])
    first, second = (streets.poss.value(sales, traits=traits, seed=seed) for seed in (0, 1))
    assert first.market.estimator.corrections.trees
    homes = first.used_sales[sales.columns].drop(columns="date")
    np.testing.assert_array_equal(log_values(first, homes), log_values(second, homes))


def test_copies_of_one_sale_count_once(valuation, attached, town, unsold):
    copies = town.sales.iloc[[5] * 300]
    copies["price"] *= np.linspace(0.99, 1.01, 300)
    found = value(attached, pd.concat([town.sales, copies], ignore_index=True)).homes(unsold)
    usual = valuation.homes(unsold)
    assert (found["upper"] / found["lower"]).median() == pytest.approx(
        (usual["upper"] / usual["lower"]).median(), rel=0.03
    )
    assert 0.86 < unsold["price"].between(found["lower"], found["upper"]).mean() < 0.94


def test_a_homes_own_earlier_sale_counts_and_its_neighbours_does_not(attached, town):
    rng, flats = np.random.default_rng(0), town.sales.head(900)
    flats = flats.set_geometry(flats.geometry.iloc[np.arange(900) // 3].array)  # three to a house
    luck = rng.normal(0, 0.15, len(flats))
    sales = pd.concat(
        flats.assign(
            price=flats["area"] * 4e3 * np.exp(luck + rng.normal(0, 0.03, 900)),
            date=day,
            year=day.year,
        )
        for day in pd.to_datetime(["2021-03-01", "2024-03-01"])
    ).reset_index(drop=True)
    found = value(attached, sales.drop(range(900, 1200)))
    resold = flats.head(300).drop(columns=["date", "year"])
    error = log_values(found, resold) - np.log(4e3 * resold["area"]) - luck[:300]
    assert error.std() < 0.05


def test_a_homes_own_building_counts_for_it_and_not_for_its_street(attached, town, tmp_path):
    rng, buildings = np.random.default_rng(0), town.buildings.sample(frac=1, random_state=0)
    buildings["height"] = rng.choice([6.0, 24.0], len(buildings))
    streets = attached.sindex.nearest(buildings.centroid, return_all=False)[1]
    truth = np.log(attached["true_value"].to_numpy()[streets]) + 0.1 * np.sign(
        buildings["height"] - 9
    )
    price = np.exp(truth + rng.normal(0, 0.1, len(truth)))
    homes = gpd.GeoDataFrame({"price": price}, geometry=buildings.centroid)
    plain, found = (
        attached.poss.value(homes[500:], **each) for each in ({}, {"buildings": buildings})
    )
    errors = [np.std(log_values(each, homes[:500]) - truth[:500]) for each in (plain, found)]
    assert errors[1] < 0.7 * errors[0]
    ratio = found.streets["value_money"] / plain.streets["value_money"]
    assert np.abs(np.log(ratio)).max() < 0.01

    found.to_gpkg(tmp_path / "value.gpkg")
    assert geoposs.read_gpkg(tmp_path / "value.gpkg").homes(homes).equals(found.homes(homes))


def test_value_measures_bare_streets_with_its_layers(town):
    part = town.streets.head(150)
    sales = town.sales[town.sales.distance(part.union_all()) < 20]
    assert "landscape_green_distance" in part.poss.value(sales, landscape=town.landscape).streets
    with pytest.raises(TypeError, match="bildings"):
        part.poss.value(sales, bildings=town.buildings)


def east_of(frame):
    x = frame.centroid.x
    return (x - x.mean()) / x.std()


def test_houses_have_a_map_of_their_own(attached, town):
    rng, sales = np.random.default_rng(0), town.sales.drop(columns=["date", "year", "area"])
    is_house = rng.random(len(sales)) < 0.25
    log_price = 12 + np.where(is_house, -0.2, 0.2) * east_of(sales) + rng.normal(0, 0.1, len(sales))
    sales = sales.assign(price=np.exp(log_price), dwelling_type=np.where(is_house, "house", "flat"))
    found, x = attached.poss.value(sales), attached.centroid.x
    east = (x - sales.geometry.x.mean()) / sales.geometry.x.std()
    for kind, slope in (("flat", 0.2), ("house", -0.2)):
        streets, truth = found.at(home={"dwelling_type": kind}).streets, np.exp(12 + slope * east)
        assert np.log(streets["value_money"] / truth).std() < 0.03
        assert truth.between(streets["lower_money"], streets["upper_money"]).mean() > 0.86


def test_a_trait_of_the_place_counts_for_homes_and_stays_in_their_streets(attached, town, tmp_path):
    rng, sales = np.random.default_rng(0), town.sales[["geometry"]]
    shore = (sales.geometry.x - sales.geometry.x.min()).round()
    price = np.exp(13 - shore / 2000 + rng.normal(0, 0.1, len(sales)))
    sales, is_east = sales.assign(price=price, shore=shore), shore > shore.quantile(0.6)
    found = attached.poss.value(sales[~is_east], traits=["shore"])
    assert found.market.setting.names == ["shore"] and "shore" not in found.home
    sold = found.streets[found.streets["own_sales"] > 0]
    assert np.corrcoef(np.log(sold["value_money"]), sold.centroid.x)[0, 1] < -0.95
    nearer = sales[~is_east].assign(shore=shore - 300).query("shore > 0")
    gain = log_values(found, nearer) - log_values(found, sales.loc[nearer.index])
    assert gain.mean() > 0.05
    found.to_gpkg(tmp_path / "value.gpkg")
    assert geoposs.read_gpkg(tmp_path / "value.gpkg").homes(nearer).equals(found.homes(nearer))


def test_form_counts_where_it_sets_prices_and_not_where_it_is_noise(valuation, attached, town):
    assert valuation.market.estimator.explained.std() > 0.1
    metrics = valuation.model.features
    shuffled = attached[metrics].sample(frac=1, random_state=0).set_axis(attached.index)
    assert not value(attached.assign(**shuffled), town.sales).market.estimator.explained.any()


def test_unsold_streets_far_around_a_town_leave_its_figures_as_they_are(town):
    streets = town.streets[["geometry"]].assign(fabric_x=1.0)
    beyond = [streets.set_geometry(streets.translate(east, 0)) for east in (-4000, 4000)]
    alone, among = (
        each.poss.value(town.sales)
        for each in (streets, pd.concat([streets, *beyond], ignore_index=True))
    )
    for name in ("typical_value", "cheap_value", "dear_value", "typical_range"):
        assert among.summary[name] == pytest.approx(alone.summary[name], rel=0.003, abs=0.011)
    cities = [each.change("2020-06-30")["city"].iloc[0] for each in (alone, among)]
    assert cities[1] == pytest.approx(cities[0], abs=0.1)
    assert among.index()["index"].to_numpy() == pytest.approx(alone.index()["index"], abs=0.1)
