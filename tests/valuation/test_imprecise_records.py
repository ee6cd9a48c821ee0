"""Against the simulated town's truth, with its points or its exact numbers taken away."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geoposs
from geoposs.errors import GeopossWarning, InputError

HOME = {"area": 60, "built": 1970}


@pytest.fixture(scope="module")
def register(town):
    """The sales by address. Numbers rise along each street, by 2 every 30 m."""
    street = town.streets["name"].to_numpy()[
        town.streets.sindex.nearest(town.sales.geometry, False)[1]
    ]
    xy = town.sales.get_coordinates().to_numpy() - town.streets.total_bounds[:2]
    along = np.where(pd.Series(street).str.startswith("Street"), *xy.T)
    number = (2 * (along // 30) + 3).astype(int)
    lines = [
        f"{n} {name.upper().replace('AVENUE', 'AVE')}"
        for n, name in zip(number, street, strict=True)
    ]
    return pd.DataFrame(town.sales.drop(columns="geometry")).assign(address=lines)


@pytest.fixture(scope="module")
def by_address(attached, register):
    return attached.poss.value(register[300:], traits=["built"], home=HOME)


def held(truth, answer, low="lower", high="upper"):
    return truth.between(answer[low], answer[high]).mean()


def streets_held(valuation):
    return held(valuation.streets["true_value"], valuation.streets, "lower_money", "upper_money")


def width(answer, low="lower", high="upper"):
    return np.log(answer[high] / answer[low]).median()


def error(values, truth):
    return np.sqrt(np.mean(np.log(values / truth) ** 2))


def test_addresses_alone_give_ranges_that_hold(by_address, register, town):
    homes, truth = by_address.homes(register[:300]), register[:300]
    assert set(homes["placed_by"]) == {"street"} and homes.geometry.notna().all()
    assert 0.85 <= held(truth["price"], homes) <= 0.96
    assert streets_held(by_address) >= 0.83
    spread = np.log(town.streets["true_value"]).std()
    assert error(homes["value"], truth["true_value"]) < 0.85 * spread
    assert by_address.summary["placed_by"] == {"street": len(register) - 300}
    assert f"{len(register) - 300:,} by their street" in repr(by_address)


def test_a_stored_valuation_places_homes_alike(by_address, register, tmp_path):
    by_address.to_gpkg(tmp_path / "v.gpkg")
    stored, homes = geoposs.read_gpkg(tmp_path / "v.gpkg"), register[:20]
    pd.testing.assert_frame_equal(stored.homes(homes), by_address.homes(homes))
    adjusted = [each.comparables(homes)["adjusted"] for each in (stored, by_address)]
    pd.testing.assert_series_equal(*adjusted)
    assert 0.8 < stored.backtest().loc[("all", "all", "geoposs"), "coverage_given_level"] < 0.97


def test_comparables_claim_a_distance_only_within_one_building(by_address, register):
    found = by_address.comparables(register[:150])
    homes, sales = (register["address"][found.index.get_level_values(n)].to_numpy() for n in (0, 1))
    assert (found["distance"].notna() == (homes == sales)).all()
    assert found["distance"].max() == 0 and (homes == sales).sum() > 50


def test_the_order_of_the_rows_changes_nothing(attached, register):
    one, other = (
        attached.poss.attach(sales, adjust=True) for sales in (register[:400], register[:400][::-1])
    )
    pd.testing.assert_frame_equal(one, other)


def test_zones_alone_say_little_of_single_streets(attached, register, town, valuation, tmp_path):
    x, y = (
        np.linspace(*ends, 3)
        for ends in town.sales.total_bounds.reshape(2, 2).T + np.array([-1, 1])
    )
    boxes = [shapely.box(x[i], y[j], x[i + 1], y[j + 1]) for i in (0, 1) for j in (0, 1)]
    zones = gpd.GeoDataFrame({"zone": list("abcd")}, geometry=boxes, crs=town.sales.crs)
    sales = register.drop(columns="address").assign(zone=town.sales.sjoin(zones)["zone"])
    by_zone = attached.poss.value(sales[300:], zones=zones, traits=["built"], home=HOME)
    ends = ("lower_money", "upper_money")
    assert width(by_zone.streets, *ends) > 2 * width(valuation.streets, *ends)
    assert streets_held(by_zone) >= 0.85 and by_zone.streets["own_sales"].sum() == 0
    assert by_zone.streets.filter(like="pi_").sum(axis=1).median() > 5
    by_zone.to_gpkg(tmp_path / "v.gpkg")
    stored = geoposs.read_gpkg(tmp_path / "v.gpkg")
    for homes in (sales[:300], town.sales[:300]):
        assert 0.85 <= held(homes["price"], stored.homes(homes)) <= 0.98
    # A point within a zone is no reason for a range far narrower than the zone's own.
    of_zone, of_point = (stored.homes(homes) for homes in (sales[:300], town.sales[:300]))
    narrowest = np.log(of_point["upper"] / of_point["lower"]).min()
    assert narrowest > np.log(of_zone["upper"] / of_zone["lower"]).median() / 2


def test_a_vague_home_gets_a_wider_range_that_holds(valuation, register, town):
    exact = town.sales[:500]
    low = np.where(exact["area"] < 70, np.nan, 70)
    banded = exact.drop(columns="area").assign(
        area_low=low, area_high=np.where(low > 0, np.nan, 70)
    )
    written = exact.assign(area=np.where(low > 0, "70 or more", "under 70"))
    pd.testing.assert_frame_equal(valuation.homes(written), valuation.homes(banded))
    for homes in (banded, register[:500]):
        answer = valuation.homes(homes)
        assert width(answer) > 1.2 * width(valuation.homes(exact))
        assert 0.85 <= held(exact["price"], answer) <= 0.97
    with pytest.raises(InputError, match="'area_low' is above 'area_high'"):
        valuation.homes(banded.assign(area_low=80, area_high=70))


def test_prices_cut_off_at_a_ceiling_do_not_flatten_the_dear_streets(attached, town):
    ceiling = town.sales["price"].quantile(0.7).round(-3)
    sales = town.sales.assign(price=town.sales["price"].clip(upper=ceiling))
    with pytest.warns(GeopossWarning, match="or more"):
        capped = attached.poss.value(sales, traits=["built"], home=HOME)
    dear = town.sales[town.sales["true_value"] > ceiling]
    ratio = capped.homes(dear)["value"] / dear["true_value"]
    assert 0.92 < ratio.median() < 1.05 and np.median(ceiling / dear["true_value"]) < 0.85
    assert streets_held(capped) >= 0.8


def test_banded_traits_keep_their_worth(attached, town, valuation):
    low = town.sales["area"] // 20 * 20
    built = (town.sales["built"] // 30 * 30).astype(int)
    sales = town.sales.drop(columns="area").assign(
        area_low=low,
        area_high=low + 19,
        built=np.where(
            built < 1950, "before 1950", built.astype(str) + "-" + (built + 29).astype(str)
        ),
    )
    banded, homes = attached.poss.value(sales, traits=["built"]), town.sales[:500]
    errors = [
        error(each.homes(homes)["value"], homes["true_value"]) for each in (banded, valuation)
    ]
    assert errors[0] < 1.25 * errors[1]
