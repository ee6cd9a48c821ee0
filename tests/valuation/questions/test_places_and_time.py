import warnings
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geoposs
from geoposs import InputError
from geoposs.valuation.questions.groups import whole_streets


@pytest.fixture(scope="module")
def city():
    town = geoposs.simulate_town(size=2500, sales=15_000)
    streets = town.streets.poss.measure(
        **town.layers, metrics=["landscape_green_distance", "fabric_height"]
    )
    return streets.poss.value(town.sales, traits=["built"], home={"area": 60, "built": 1970})


def true_mean(streets, by):
    weighted = (np.log(streets["true_value"]) * streets.length).groupby(by).sum()
    return np.exp(weighted / streets.length.groupby(by).sum())


def test_verdicts_on_a_budget_agree_with_the_ranges_and_with_the_truth(city):
    streets, budget = city.streets, 300_000
    found = city.under(budget)
    assert found["verdict"].eq("surely").equals(streets["upper_money"] <= budget)
    assert found["verdict"].eq("surely not").equals(streets["lower_money"] >= budget)
    assert ((found["necessity"] == 0) | (found["possibility"] == 1)).all()
    affordable = (streets["true_value"] < budget).groupby(found["verdict"], observed=True).mean()
    assert affordable["surely"] > 0.99 > affordable["possibly"] > 0.01 > affordable["surely not"]
    larger = city.under(budget, home={"area": 120, "built": 1970})
    assert (larger["value"] / found["value"]).median() == pytest.approx(2**0.85, rel=0.03)


def test_a_group_of_one_segment_is_that_segment(valuation):
    streets = valuation.streets
    found = valuation.summarise(by=pd.Series(streets.index, streets.index))
    expected = streets[["value_money", "lower_money", "upper_money", "own_sales", "yearly_change"]]
    assert found[["value", "lower", "upper", "sales", "change"]].to_numpy() == pytest.approx(
        expected, rel=1e-4
    )


def test_whole_streets_allow_for_the_errors_that_their_segments_share(city):
    streets, found = city.streets, city.summarise(by="name")
    truth = true_mean(streets, whole_streets(streets, geoposs.Layout(streets)))
    assert truth.between(found["lower"], found["upper"]).mean() > 0.85
    assert found["sales"].sum() == city.summary["sales_used"]
    each = np.log(streets["upper_money"] / streets["lower_money"]).mean()
    as_if_independent = each / np.sqrt(found["segments"])
    assert (
        1.3 * as_if_independent.median()
        < np.log(found["upper"] / found["lower"]).median()
        < each / 2
    )


def test_polygons_keep_their_index_and_an_empty_one_has_no_value(city):
    x0, y0, x1, y1 = city.streets.total_bounds
    boxes = [shapely.box(x0, y0, (x0 + x1) / 2, y1), shapely.box(x0 - 900, y0, x0 - 800, y1)]
    areas = gpd.GeoDataFrame(geometry=boxes, index=["west", "sea"], crs=city.streets.crs).to_crs(
        4326
    )
    found = city.summarise(by=areas)
    assert (list(found.index), found.crs) == (["west", "sea"], areas.crs)
    truth = true_mean(city.streets, city.streets.centroid.x < (x0 + x1) / 2)[True]
    assert found.loc["west", "value"] == pytest.approx(truth, rel=0.025)
    assert np.isnan(found.loc["sea", "value"]) and found.loc["sea", "segments"] == 0


def test_namesakes_in_different_towns_stay_apart(sketch):
    lines = ["0 0, 100 0", "130 0, 900 0", "5000 0, 5100 0", "0 0, 0 100", "0 100, 0 200"]
    streets = sketch(
        *(f"LINESTRING ({line})" for line in lines), NAME=["High St"] * 3 + ["Mill Lane", None]
    )
    assert whole_streets(streets, geoposs.Layout(streets)).fillna("").tolist() == [
        "High St",
        "High St",
        "High St (2)",
        "Mill Lane",
        "",
    ]


def true_index(streets, periods):
    middles = periods.start_time + (periods.end_time - periods.start_time) / 2
    years = (middles - pd.Timestamp("2020-01-01")).days.to_numpy() / 365.25 - 2.5
    rise = np.average(streets["true_rise"], weights=streets.length * streets["fronted"])
    level = rise * years + 0.03 * np.sin(years * np.pi / 2.5)
    return pd.Series(100 * np.exp(level - level[-1]), periods)


def test_the_index_follows_the_simulated_market(city):
    found = city.index()
    truth = true_index(city.streets, found.index)
    assert found["index"].to_numpy() == pytest.approx(truth, rel=0.025)
    assert found["sales"].sum() == city.summary["sales_used"]


@pytest.fixture(scope="module")
def towns():
    """Every period and street of a town shares one error, so each town is about one draw."""
    simulated = (geoposs.simulate_town(size=200, sales=600, seed=seed) for seed in range(12))
    with warnings.catch_warnings(action="ignore", category=geoposs.GeopossWarning):
        return [
            town.streets.assign(fabric_x=1.0).poss.value(town.sales, traits=["built"])
            for town in simulated
        ]


@pytest.mark.parametrize(("level", "slack"), [(0.5, 0.17), (0.9, 0.08)])
def test_the_ranges_of_the_index_and_of_change_hold_as_often_as_they_say(towns, level, slack):
    index, change = [], []
    for town in towns:
        found = town.index(level=level)
        index += (
            true_index(town.streets, found.index)
            .between(found["lower"], found["upper"])[:-1]
            .tolist()
        )
        for start in (2020, 2022):
            found = town.change(f"{start}-07-01", "2024-07-01", level=level)
            years = np.array([start, 2024]) - 2022.0
            rise = town.streets["true_rise"] * np.ptp(years) + np.diff(
                0.03 * np.sin(years * np.pi / 2.5)
            )
            change += (100 * np.expm1(rise)).between(found["low"], found["high"]).tolist()
    assert [np.mean(index), np.mean(change)] == pytest.approx([level] * 2, abs=slack)


def test_change_finds_where_prices_rose_faster_and_agrees_with_values_at_dates(city):
    streets, found = city.streets, city.change("2020-06-30", "2024-06-30")
    ratio = (
        city.at("2024-06-30").streets["value_money"] / city.at("2020-06-30").streets["value_money"]
    )
    assert found["change"].to_numpy() == pytest.approx(100 * (ratio - 1), abs=1e-6)
    is_faster = streets["true_rise"] > streets["true_rise"].mean()
    right = is_faster.groupby(found["pace"], observed=True).mean()
    assert right["ahead of the city"] > 0.9 and right["behind the city"] < 0.1
    by_area = city.index(by=is_faster.rename("faster"), period="year")["index"]
    assert by_area[True].iloc[0] < by_area[False].iloc[0] - 3
    with pytest.raises(InputError, match="must come before"):
        city.change("2024-06-30", "2020-06-30")


def test_a_backtest_sees_no_later_sale_and_beats_plain_comparables(valuation, attached, town):
    found = valuation.backtest(by="highway")
    is_later = town.sales["date"] > valuation.date - pd.DateOffset(years=1)
    ours, plain = (found.loc[("all", "all", method)] for method in ("geoposs", "comparables"))
    assert ours["sales"] == is_later.sum() == found.loc["area", "sales"].sum() / 2
    assert ours["cod"] < plain["cod"]
    assert ours["cod_low"] < ours["cod"] < ours["cod_high"]
    groups = found.loc["value group"].xs("geoposs", level="method")
    assert groups["median_ratio"].to_numpy() == pytest.approx(ours["median_ratio"], abs=0.06)
    assert groups["prb"].isna().all()
    assert ours["coverage_given_level"] == pytest.approx(0.9, abs=0.05)

    doubled = town.sales.assign(price=town.sales["price"] * (1 + is_later))
    boom = attached.poss.value(doubled, traits=["built"]).backtest().loc[("all", "all", "geoposs")]
    assert boom["median_ratio"] == pytest.approx(ours["median_ratio"] / 2, rel=1e-3)
    assert boom["coverage"] < 0.05


def test_eight_streets_in_ten_are_whole_streets_where_they_have_names(valuation):
    def deciles(valued):
        return [valued.summary[key] for key in ("cheap_value", "dear_value")]

    whole = valuation.summarise().query("fronted")["value"]
    assert deciles(valuation) == pytest.approx(whole.quantile([0.1, 0.9]).tolist())
    assert "Eight streets in ten" in repr(valuation)
    nameless = replace(valuation, streets=valuation.streets.drop(columns="name")).at()
    segments = nameless.streets.query("fronted")["value_money"]
    assert deciles(nameless) == pytest.approx(segments.quantile([0.1, 0.9]).tolist())
    assert "Eight segments in ten" in repr(nameless)


def test_the_sales_own_columns_group_the_streets_or_the_homes(attached, town):
    sales, rng = town.sales, np.random.default_rng(0)
    middle = sales.geometry.x.median()
    is_house = sales["dwelling_type"] == "house"
    years = (sales["date"] - sales["date"].max()).dt.days / 365
    found = attached.poss.value(
        sales.assign(
            ward=np.where(sales.geometry.x < middle, "west", "east"),
            agent=rng.choice(["a", "b"], len(sales)),
            price=sales["price"] * np.exp(0.05 * years * is_house),
        )
    )
    sides = pd.Series(np.where(attached.centroid.x < middle, "west", "east"), attached.index)
    wards = found.summarise("ward")
    np.testing.assert_allclose(wards["value"], found.summarise(sides)["value"], rtol=0.02)
    assert found.index("ward").index.names == ["ward", "period"]

    kinds, first = found.summarise("dwelling_type"), found.index("dwelling_type", period="year")
    assert kinds["sales"].to_dict() == found.used_sales["dwelling_type"].value_counts().to_dict()
    house = found.at(home={"dwelling_type": "house"})
    assert kinds.loc["house", "value"] == pytest.approx(house.summary["typical_value"])
    first = first["index"].groupby("dwelling_type").first()
    assert np.log(first["flat"] / first["house"]) == pytest.approx(0.2, abs=0.06)
    with pytest.raises(geoposs.InputError, match="marks out no areas"):
        found.summarise("agent")
