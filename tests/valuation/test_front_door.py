"""`value` on the simulated town, whose truth is known."""

import warnings

import numpy as np
import pandas as pd
import pytest
from geopandas.testing import assert_geodataframe_equal
from hypothesis import given, settings
from hypothesis import strategies as st

import geoposs
from geoposs import GeopossWarning, InputError, LimitError
from geoposs.datasets.town import DRIVERS
from geoposs.streets import layout

pytestmark = pytest.mark.filterwarnings("ignore:Only .* segments have 10")
HOME = {"area": 60, "built": 1970}
MONEY = ["value_money", "lower_money", "upper_money"]


def log_error(streets):
    return np.log(streets["value_money"] / streets["true_value"])


@pytest.fixture(scope="module")
def small():
    town = geoposs.simulate_town(size=200, sales=300)
    return town.streets.poss.measure(**town.layers, metrics=list(DRIVERS)), town.sales


def test_streets_recover_their_true_values_and_ranges_hold_them():
    found = []
    for seed in range(3):
        town = geoposs.simulate_town(size=1200, seed=seed)
        streets = town.streets.poss.measure(**town.layers, metrics=list(DRIVERS))
        found.append(streets.poss.value(town.sales, traits=["built"], home=HOME).streets)
    streets = pd.concat(found)
    assert (
        np.sqrt(np.mean(log_error(streets) ** 2)) < 0.06 < np.log(streets["true_value"]).std() / 3
    )
    held = streets.eval("lower_money <= true_value <= upper_money")
    assert held.mean() == pytest.approx(0.9, abs=0.05)
    assert held[streets["own_sales"] == 0].mean() > 0.85


def test_a_street_of_large_homes_is_not_dear_for_that(attached, town):
    is_east = town.sales.geometry.x > town.sales.geometry.x.median()
    sales = town.sales.assign(
        area=town.sales["area"] * (1 + is_east), price=town.sales["price"] * (1 + is_east) ** 0.85
    )

    streets = attached.poss.value(sales).streets
    lies_east = streets.centroid.x > town.sales.geometry.x.median()
    assert abs(log_error(streets).groupby(lies_east).mean().diff().iloc[1]) < 0.03
    raw = attached.poss.attach(sales).eval("median - true_median")
    assert raw.groupby(lies_east).mean().diff().iloc[1] > 4


def test_the_streets_are_in_money_and_shap_adds_up_to_the_predicted_class(valuation):
    streets = valuation.streets
    assert not {"value", "lower", "upper", "driver"} & set(streets)
    total = valuation.shap.sum(axis=1) + valuation.summary["shap_baseline"]
    assert total.to_numpy() == pytest.approx(streets["predicted"], rel=1e-4)


@pytest.fixture(scope="module")
def in_order(small):
    streets, sales = small
    return streets.poss.value(sales, traits=["built"]).streets


@settings(derandomize=True, max_examples=3, deadline=None)
@given(st.integers(0, 99), st.sampled_from([4326, 3857]), st.sampled_from([1e-3, 7.5, 1e4]))
def test_results_ignore_the_order_of_rows_and_columns_the_crs_and_the_currency(
    small, in_order, seed, crs, rate
):
    streets, sales = small
    shuffled = streets.sample(frac=1, random_state=seed).to_crs(crs).iloc[:, ::-1]
    before = shuffled.copy()
    sales = sales.sample(frac=1, random_state=seed).to_crs(crs).eval("price = price * @rate")
    found = shuffled.poss.value(sales, traits=["built"]).streets
    assert_geodataframe_equal(shuffled, before)
    assert_geodataframe_equal(found[before.columns], before)
    assert found[MONEY].sort_index().to_numpy() / rate == pytest.approx(in_order[MONEY], rel=1e-4)


def test_price_and_place_alone_will_do_and_it_says_what_is_missing(town):
    valuation = town.streets.poss.value(town.sales[["price", "geometry"]].head(100))
    assert valuation.summary["not_adjusted_for"] == ["date", "area", "dwelling_type"]
    assert "the date, floor area, dwelling type" in repr(valuation)
    assert valuation.streets["value_money"].corr(town.streets["true_value"]) > 0.3
    assert "network_reach_300" in valuation.streets
    with pytest.raises(InputError, match="no dates"):
        valuation.at("2024")


@pytest.mark.parametrize(
    ("ours", "theirs"), [("date", "Sale Date"), ("area", "GLA"), ("dwelling_type", "home_type")]
)
def test_a_column_under_its_files_own_name_is_not_ignored(attached, town, ours, theirs):
    sales = town.sales.drop(columns="year").rename(columns={ours: theirs})
    with pytest.raises(InputError, match=f"no column '{ours}', but '{theirs}'.*read_sales"):
        attached.poss.value(sales)


def test_gaps_kinds_and_wild_prices_do_little_harm(attached, town, valuation):
    rng, sales = np.random.default_rng(0), town.sales
    lift = rng.choice(["Yes", "no", None], len(sales))
    wild = np.where(rng.random(len(sales)) < 0.03, rng.choice([1e-4, 100], len(sales)), 1)
    sales = sales.assign(
        price=sales["price"] * np.where(lift == "Yes", 1.2, 1) * wild,
        area=sales["area"].mask(rng.random(len(sales)) < 0.1),
        built=sales["built"].mask(rng.random(len(sales)) < 0.5),
        lift=lift,
    )
    found = attached.poss.value(sales, traits=["built", "lift"], home=HOME | {"lift": "NO"})
    assert log_error(found.streets).std() < 1.3 * log_error(valuation.streets).std()
    premium = (
        found.at(home=HOME | {"lift": "yes"}).streets["value_money"] / found.streets["value_money"]
    )
    assert premium.median() == pytest.approx(1.2, abs=0.025)


def test_every_sale_is_used_or_counted_and_a_mistyped_year_moves_nothing(small):
    streets, sales = small
    odd = sales.head(4).assign(price=[1, 0, 9e4, 9e4], year=[2171, 2022, 2022, 2022])
    odd.geometry = [*odd.geometry[:2], None, odd.translate(0, 3000).iloc[0]]
    with pytest.warns(GeopossWarning, match="4 of 304 sales"):
        summary = streets.poss.value(pd.concat([sales, odd])).summary
    assert summary["sales_used"] == 300
    assert summary["date"].startswith("2024")
    assert list(summary["sales_set_aside"].values()) == [1, 1, 1, 1]


def test_the_distance_limit_follows_how_far_back_homes_stand(sketch):
    streets = sketch(*(f"LINESTRING ({x} 0, {x + 100} 0)" for x in range(0, 3000, 100)))
    rng = np.random.default_rng(0)
    points = [f"POINT ({rng.uniform(0, 3000)} {rng.uniform(40, 100)})" for _ in range(200)]
    sales = sketch(*points, "POINT (0 450)", price=rng.lognormal(12, 0.1, 201))
    with warnings.catch_warnings(action="ignore"):
        valuation = streets.assign(fabric_x=rng.random(30)).poss.value(sales)
    assert valuation.summary["sales_set_aside"] == {"more than 300 m from a street": 1}
    assert "within 300 m" in repr(valuation)


def test_per_area_is_the_same_home_by_the_square_metre(small):
    streets, sales = small
    whole, by_metre = (
        streets.poss.value(sales, home={"area": 80}, per_area=p) for p in (False, True)
    )
    assert by_metre.streets[MONEY].to_numpy() == pytest.approx(whole.streets[MONEY] / 80)
    assert by_metre.homes(sales.head()).equals(whole.homes(sales.head()))
    assert by_metre.under(3e5).equals(whole.under(3e5))


def test_a_model_from_another_town_can_be_given(valuation, attached):
    dealt_out = attached.filter(regex=r"^own_\d").sample(frac=1, random_state=0)
    ignorant = attached.assign(**dealt_out.set_axis(attached.index)).poss.fit()
    errors, spreads, ranks = [], [], []
    for seed in range(3):
        town = geoposs.simulate_town(size=200, sales=300, seed=seed)
        streets = town.streets.poss.measure(**town.layers, metrics=valuation.model.features)
        found = streets.poss.value(town.sales, traits=["built"], home=HOME, model=valuation.model)
        assert (found.streets["predicted"] == valuation.model.predict(streets)).all()
        truth = np.log(streets["true_value"])
        errors.append(log_error(found.streets).std())
        spreads.append(truth.std())
        ranks.append(
            [np.corrcoef(m.predict(streets), truth)[0, 1] for m in (found.model, ignorant)]
        )
    assert np.mean(errors) < np.mean(spreads) / 2
    # The given model ranks towns that it never saw, which one of shuffled sales cannot.
    assert np.min(ranks, axis=0)[0] > 0.7 > np.abs(ranks).mean(axis=0)[1]


def test_attach_adjusts_as_the_front_door_does_but_only_when_asked(small, in_order):
    streets, sales = small
    own = in_order.filter(regex=r"^own_\d")
    assert streets.poss.attach(sales, adjust=True, traits=["built"])[own.columns].equals(own)
    assert not streets.poss.attach(sales)[own.columns].equals(own)


def test_a_run_lays_out_the_streets_once(small, monkeypatch):
    calls, real = [], layout.metric_crs
    monkeypatch.setattr(layout, "metric_crs", lambda lines: calls.append(lines) or real(lines))
    streets, sales = small
    streets.to_crs(4326).poss.value(sales).summarise()
    assert len(calls) == 1


def test_odd_markets_are_survived(small):
    streets, sales = small
    with warnings.catch_warnings(action="ignore", category=GeopossWarning):
        flat = streets.poss.value(sales.assign(price=1000.0))
        tower = streets.poss.value(
            sales.set_geometry([sales.geometry[0]] * len(sales), crs=sales.crs),
            keep="vague-locations",
        )
    assert flat.streets["value_money"].to_numpy() == pytest.approx(1000)
    width = tower.streets.eval("upper_money / lower_money")
    assert width[tower.streets["own_sales"] > 0].item() < width.median()


def test_bad_options_are_named(small):
    streets, sales = small
    for options, cause in [
        ({"traits": ["floors"]}, "floors.*built"),
        ({"traits": ["price"]}, "cannot be a trait"),
        ({"home": {"rooms": 3}}, "not adjusted for 'rooms'"),
        ({"home": {"dwelling_type": "castle"}}, "flat, house"),
        ({"home": {"dwelling_type": "flat"}, "dwelling_type": "house"}, "Give: house"),
        ({"home": {"area": 1500}}, "in m²"),
        ({"level": 90}, "such as 0.9"),
        ({"directions": {"fabric_height": "down"}}, "more is dearer"),
        ({"method": "paper"}, "price classes, not money"),
        ({"date": "soon"}, "2024-03-31"),
    ]:
        with pytest.raises(InputError, match=cause), warnings.catch_warnings(action="ignore"):
            streets.poss.value(sales, **options)
    with pytest.raises(InputError, match="identifier"):
        streets.poss.value(sales.assign(deed=sales.index.astype(str)), traits=["deed"])
    with pytest.raises(InputError, match="fewer than 20 sales"):
        streets.poss.value(sales.head(19))
    for call in (streets.poss.value, streets.poss.attach):
        with pytest.raises(LimitError, match="1,000"):
            call(sales, classes=100_000)


def test_a_district_without_sales_has_prices_and_so_have_its_homes(sketch):
    streets = sketch(*(f"LINESTRING ({x} 0, {x + 100} 0)" for x in range(0, 5000, 100)))
    rng = np.random.default_rng(0)
    sales = sketch(
        *(f"POINT ({x} 20)" for x in range(0, 1500, 10)), price=rng.lognormal(12, 0.1, 150)
    )
    homes = sketch("POINT (2250 20)", "POINT (4950 20)")
    found = streets.poss.value(sales)
    assert found.streets["fronted"].all()
    with pytest.warns(GeopossWarning, match="no sale within 1 km"):
        valued = found.homes(homes)
    assert valued["segment"].tolist() == [22, 49]
    assert valued["value"].to_numpy() == pytest.approx(np.exp(12), rel=0.1)

    # Whatever was thought of a street, a home that stands on it gets a value.
    barren = streets.assign(fronted=np.arange(50) < 15).poss.value(sales)
    with pytest.warns(GeopossWarning, match="no other home is known on its street"):
        assert barren.homes(homes)["segment"].tolist() == [22, 49]


def test_a_layer_is_measured_even_if_the_streets_have_other_metrics():
    town = geoposs.simulate_town(size=200, sales=300)
    measured = town.streets.poss.measure()
    late = measured.poss.value(town.sales, landscape=town.landscape)
    early = town.streets.poss.value(town.sales, landscape=town.landscape)
    assert "landscape_green_distance" in late.model.features
    assert late.model.features == early.model.features
    assert late.streets[MONEY].to_numpy() == pytest.approx(early.streets[MONEY])

    named = measured.poss.value(town.sales, features="fabric_height", buildings=town.buildings)
    assert named.model.features == ["fabric_height"]


def test_a_layer_that_would_be_ignored_is_refused(small):
    streets, sales = small
    town = geoposs.simulate_town(size=200, sales=300)
    for options, cause in [
        ({"landscape": town.landscape[1:]}, "were measured with .* rows of landscape"),
        ({"places": town.places, "features": ["fabric_height"]}, "none of the features needs"),
        ({"places": town.places.assign(kind="lamp post")}, "places would be ignored"),
    ]:
        with pytest.raises(InputError, match=cause), warnings.catch_warnings(action="ignore"):
            streets.poss.value(sales, **options)


def test_a_back_test_counts_the_sales_that_it_cannot_value(small):
    streets, sales = small
    sales = sales.sort_values("date", ignore_index=True)
    sales.loc[299, ["area", "price"]] *= 20
    valuation = streets.poss.value(sales, keep="all")
    with pytest.warns(GeopossWarning, match="leaves out 1 of"):
        study = valuation.backtest()
    later = (sales["date"] > sales["date"].max() - pd.DateOffset(years=1)).sum()
    assert study.loc[("all", "all"), "sales"].tolist() == [later - 1] * 2
    assert study.attrs["unvalued"] == 1 and study["rmse"].notna().all()
