"""Drivers and scenarios where the truth is known."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from shapely import box

import geoposs
from geoposs import GeopossWarning, InputError
from geoposs.datasets.town import DRIVERS
from geoposs.streets.layout import Layout

PARK = "landscape_green_distance"
METRICS = [
    *DRIVERS,
    "landscape_green_300",
    "fabric_setback",
    "fabric_length",
    "function_shop_distance",
]


def noise_map(xy, metres, rng):
    waves = np.cos(
        (xy - xy.mean(axis=0)) @ rng.normal(0, 1 / metres, (2, 200)) + rng.uniform(0, 7, 200)
    )
    return (waves.sum(axis=1) - waves.sum(axis=1).mean()) / waves.sum(axis=1).std()


@pytest.fixture(scope="module")
def town():
    return geoposs.simulate_town()


@pytest.fixture(scope="module")
def valuation(town):
    streets = town.streets.poss.measure(**town.layers, metrics=METRICS)
    return streets.poss.value(town.sales, traits=["built"], home={"area": 60, "built": 1970})


def true_park_slope(streets):
    return DRIVERS[PARK] / np.sqrt(streets[PARK]).std(ddof=0)


def test_the_planted_drivers_and_no_others_are_supported_with_their_signs(valuation):
    found = valuation.drivers(by="metric")
    assert np.sign(found.query("supported")["effect"]).to_dict() == dict.fromkeys(DRIVERS, -1)
    park = found.loc[PARK]
    truth = true_park_slope(valuation.streets) * (np.sqrt(park["to"]) - np.sqrt(park["from"]))
    assert park["effect"] == pytest.approx(100 * np.expm1(truth), abs=2)
    assert park["effect_money"] == pytest.approx(
        park["effect"] * valuation.summary["typical_value"] / 100
    )

    themes = valuation.drivers()
    assert set(themes.query("supported").index) == {"greenery", "building height", "water"}
    assert themes["share"].sum() == pytest.approx(1)
    assert themes.eval("low <= effect <= high").all()


def test_when_nothing_is_supported_it_says_so_and_all_is_location(town):
    rng = np.random.default_rng(0)
    streets = town.streets.assign(
        landscape_noise=noise_map(Layout(town.streets).centres, 1000, rng)
    )
    valuation = streets.poss.value(town.sales[:3000])
    assert "None of the 1 themes" in repr(valuation)
    assert valuation.drivers().loc["location", "share"] == 1
    assert valuation.drivers(by="metric")["verdict"].item() == "indistinguishable from location"
    assert list(valuation.reasons()) == ["typical", "location", "value"]


def test_reasons_add_up_and_read_the_right_way(valuation):
    streets, reasons = valuation.streets, valuation.reasons()
    assert reasons.drop(columns="value").sum(axis=1).to_numpy() == pytest.approx(
        streets["value_money"]
    )
    assert (reasons["greenery"][streets[PARK] < 30] > 0).all()
    assert (reasons["greenery"][streets[PARK] > 300] < 0).all()
    assert valuation.reasons(7).equals(reasons.loc[7])


def test_a_new_park_raises_its_streets_by_what_the_town_pays_for_one(town, valuation):
    streets = valuation.streets
    spot = streets.centroid[(streets[PARK] - 300).abs().idxmin()]
    park = gpd.GeoDataFrame({"kind": ["green"]}, geometry=[spot.buffer(40)], crs=streets.crs)
    layers = town.layers | {"landscape": pd.concat([town.landscape, park])}
    changed = town.streets.poss.measure(**layers, metrics=METRICS)
    found = valuation.what_if(changed)
    nearer = changed[PARK] < streets[PARK]
    truth = streets["value_money"] * np.expm1(
        true_park_slope(streets) * (np.sqrt(changed[PARK]) - np.sqrt(streets[PARK]))
    )
    assert (found["change"][nearer] > 0).all() and (found["change"][~nearer] == 0).all()
    assert found["change"].to_numpy() == pytest.approx(truth, rel=0.15, abs=500)
    total = found.attrs["total"]
    assert total["low"] < total["change"] < total["high"]
    assert total["change"] == pytest.approx(truth.sum(), rel=0.08)
    many = valuation.what_if(changed.assign(homes=10), dwellings="homes").attrs["total"]
    assert many["change"] == pytest.approx(10 * total["change"])


def test_unproven_changes_are_undetectable_unless_a_direction_is_stated(valuation):
    streets = valuation.streets
    changed = streets.assign(function_shop_distance=streets["function_shop_distance"] / 2)
    found = valuation.what_if(changed)
    assert set(found["outcome"]) <= {"undetectable", "unchanged"}
    assert found.attrs["total"]["low"] < 0 < found.attrs["total"]["high"]
    stated = valuation.what_if(changed, directions={"function_shop_distance": -1})
    assert (stated["low"] >= 0).all() and stated["change"].max() > 0


def test_new_links_and_changes_beyond_the_city_are_marked(valuation):
    streets = valuation.streets
    link = (
        streets.iloc[[100]].set_geometry(streets.iloc[[100]].translate(20, 20)).set_axis(["link"])
    )
    changed = pd.concat([streets.iloc[:50], link]).to_crs(4326)
    changed.loc[3, "fabric_height"] = 300
    with pytest.warns(GeopossWarning, match="beyond anything"):
        found = valuation.what_if(changed)
    assert found["beyond"].dropna().to_dict() == {3: "fabric_height"}
    assert found.index[found["new"]].tolist() == ["link"]
    assert (found["outcome"].drop([3, "link"]) == "unchanged").all()
    with pytest.raises(InputError, match=PARK):
        valuation.what_if(streets.drop(columns=PARK))


def test_shares_are_the_fall_in_the_variance_of_the_sold_streets_log_values(valuation):
    streets, weight = valuation.streets, valuation.frontage
    found = valuation.drivers(by="metric").query("supported")
    rest = np.log(streets["value_money"])
    for name in found.index:
        rest = rest - np.log1p(valuation.curve(name, at=streets[name])["effect"].to_numpy() / 100)
    seen = rest.notna() & (streets["own_sales"] > 0)
    left, whole = (
        np.cov(each[seen], aweights=weight[seen]) for each in (rest, np.log(streets["value_money"]))
    )
    assert found["share"].sum() == pytest.approx(1 - left / whole, abs=0.01)
    assert valuation.summary["location_share"] == pytest.approx(left / whole, abs=0.01)


def test_the_values_of_unsold_streets_do_not_move_the_shares(valuation):
    streets = valuation.streets
    flat = streets["value_money"].where(streets["own_sales"] > 0, streets["value_money"].median())
    flattened = replace(valuation, streets=streets.assign(value_money=flat))
    expected = valuation.drivers()["share"]
    assert flattened.drivers()["share"].to_dict() == pytest.approx(expected.to_dict(), abs=1e-6)


@pytest.fixture(scope="module")
def mixed(town):
    """Houses pay for a view and flats do not. Two nuisances cost all alike, and one has a copy."""
    rng, count = np.random.default_rng(0), len(town.streets)
    rail, road, view, taste = rng.uniform(size=(4, count))
    streets = town.streets.assign(
        landscape_railway_distance=1000 * rail,
        landscape_major_road_distance=1000 * road,
        landscape_view=view,
        landscape_taste=taste,
        landscape_copy=rail + rng.normal(0, 0.1, count),
    )
    sales = town.sales[["geometry", "date"]].assign(
        dwelling_type=rng.choice(["house", "House ", "flat", "flat"], len(town.sales))
    )
    at = streets.sindex.nearest(sales.geometry, return_all=False)[1]
    is_house = sales["dwelling_type"] != "flat"
    level = 0.2 * rail[at] + 0.1 * road[at] + 0.2 * view[at] * is_house
    level += 0.1 * (taste[at] - 0.5) * np.where(is_house, 1, -1)
    return streets.poss.value(sales.assign(price=rng.lognormal(12 + level, 0.1)))


def test_a_theme_quotes_its_leading_metric_and_the_summary_names_every_driver(mixed):
    theme, metrics = mixed.drivers().loc["nuisance"], mixed.drivers(by="metric")
    assert theme["metric"] == "landscape_railway_distance"
    assert theme["effect"] == metrics.loc[theme["metric"], "effect"]
    assert theme["effect"] == pytest.approx(100 * np.expm1(0.2 * 0.8), abs=1.5)
    assert theme["share"] == pytest.approx(metrics.query("theme == 'nuisance'")["share"].sum())
    text = " ".join(repr(mixed).split())
    for row in metrics.query("supported").itertuples():
        size = f"{abs(row.effect):.1f}% {'more' if row.effect > 0 else 'less'}"
        ends = f"(range {row.low:+.1f}% to {row.high:+.1f}%)".replace("-", "\N{MINUS SIGN}")
        said = text.partition(f"{row.label}: the same home is worth {size} with ")[2]
        assert said[said.index("(") :].startswith(ends)


def test_a_metric_that_acts_through_a_driver_is_said_to(mixed):
    copy = mixed.drivers(by="metric").loc["landscape_copy"]
    assert copy["verdict"] == "explained by a relative"
    assert copy["relative"] == "landscape_railway_distance"
    edges = set(mixed.dependencies().edges)
    assert ("landscape_copy", "landscape_railway_distance") in edges
    linked = {metric for metric, other in edges if other == "price"}
    assert linked == set(mixed.drivers(by="metric").query("supported").index)


def test_groups_differ_where_they_were_made_to_even_if_the_effects_cancel(mixed):
    found = mixed.drivers(by="metric", among="dwelling_type")
    assert set(found.query("differs").index.unique("metric")) == {
        "landscape_view",
        "landscape_taste",
    }
    view, taste = found.loc["landscape_view"], found.loc["landscape_taste", "effect"]
    assert view["effect"].to_dict() == pytest.approx({"flat": 0, "house": 17.4}, abs=2)
    assert view["supported"].to_dict() == {"flat": False, "house": True}
    assert taste.to_dict() == pytest.approx({"flat": -7.7, "house": 8.3}, abs=2)
    assert view["sales"].sum() == mixed.summary["sales_used"]
    labels = [label.get_text() for label in mixed.plot(found).get_yticklabels()]
    assert sum(label.endswith("*") for label in labels) == 2


def test_years_districts_and_kinds_that_are_alike_do_not_differ(mixed):
    west, south, east, north = mixed.streets.total_bounds
    middle = (west + east) / 2
    areas = gpd.GeoDataFrame(
        geometry=[
            box(west, south, middle, north),
            box(middle, south, east, north),
            box(0, 0, 1, 1),
        ],
        index=["west", "east", "no sales"],
        crs=mixed.streets.crs,
    )
    kinds = mixed.streets.poss.types(2)
    for among, groups in [("year", 5), (areas, 2), (kinds, 2)]:
        found = mixed.drivers(among=among).loc["nuisance"]
        assert len(found) == groups and found["supported"].all() and not found["differs"].any()


def test_a_verdict_that_rests_on_one_corner_or_one_year_is_unstable(town):
    rng, count = np.random.default_rng(0), len(town.streets)
    firm, corner, once = rng.normal(size=(3, count))
    x, y = Layout(town.streets).centres.T
    corner *= (x < np.quantile(x, 0.15)) & (y < np.quantile(y, 0.15))
    streets = town.streets.assign(landscape_firm=firm, landscape_corner=corner, landscape_once=once)
    sales = town.sales[["geometry", "date"]]
    at, is_early = (
        streets.sindex.nearest(sales.geometry, return_all=False)[1],
        sales["date"] < "2021",
    )
    level = 0.05 * firm[at] + 0.1 * corner[at] + 0.1 * once[at] * is_early
    valuation = streets.poss.value(sales.assign(price=rng.lognormal(12 + level, 0.1)))
    found = valuation.drivers(by="metric", stability=True).filter(like="stable").T
    assert found.to_dict("list") == {
        "landscape_firm": [1, 1],
        "landscape_corner": [7 / 8, 1],
        "landscape_once": [1, 3 / 4],
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"among": "ward"}, "Neither the sales nor the streets"),
        ({"among": "price"}, "limit is 40"),
        ({"among": "status"}, "two or more groups"),
        ({"among": "year", "stability": True}, "without `among`"),
    ],
)
def test_bad_groups_are_explained(mixed, options, message):
    with pytest.raises(InputError, match=message):
        mixed.drivers(**options)


@pytest.mark.parametrize("among", ["dwelling_type", "year"])
def test_the_citys_effect_lies_among_the_groups_and_their_curves_give_their_effects(mixed, among):
    city, found = mixed.drivers(by="metric"), mixed.drivers(by="metric", among=among)
    effects = found["effect"].unstack()
    assert (effects.min(axis=1) - 1e-9 <= city["effect"][effects.index]).all()
    assert (effects.max(axis=1) + 1e-9 >= city["effect"][effects.index]).all()
    for name in ("landscape_view", "landscape_taste"):
        row, figures = city.loc[name], ["effect", "low", "high"]
        curves = mixed.curve(name, at=row["to"], against=row["from"], among=among)
        assert curves[figures].to_numpy() == pytest.approx(
            found.loc[name, figures].to_numpy(), abs=1e-3
        )
        assert curves.attrs["p_differs"] == pytest.approx(found.loc[name, "p_differs"].iloc[0])


@pytest.fixture(scope="module")
def uneven(town):
    """Each type has its own shape of one metric. Another only draws dear new homes to a street."""
    rng = np.random.default_rng(0)
    shaped, drawing = rng.uniform(size=(2, len(town.streets)))
    streets = town.streets.assign(landscape_shaped=shaped, landscape_drawing=drawing)
    sales = town.sales[["geometry"]]
    at = streets.sindex.nearest(sales.geometry, return_all=False)[1]
    is_house, is_new = rng.random(len(at)) < 0.5, rng.random(len(at)) < drawing[at]
    level = 0.2 * np.where(is_house, shaped[at] > 0.75, shaped[at] > 0.25) + 0.15 * is_new
    sales = sales.assign(
        dwelling_type=np.where(is_house, "house", "flat"), price=rng.lognormal(12 + level, 0.1)
    )
    valuation = streets.poss.value(sales)
    return replace(valuation, sales=valuation.sales.assign(new=is_new))


def test_each_group_gets_its_own_shape(uneven):
    found = uneven.curve("landscape_shaped", at=[0.5, 0.95], against=0.1, among="dwelling_type")
    expected = {("flat", 0.5): 22, ("flat", 0.95): 22, ("house", 0.5): 0, ("house", 0.95): 22}
    assert found["effect"].to_dict() == pytest.approx(expected, abs=3)
    assert [line.get_label() for line in uneven.plot(found).lines[:2]] == ["flat", "house"]


def test_an_effect_that_lies_between_the_groups_is_not_forced_into_them(uneven):
    assert uneven.drivers(by="metric").loc["landscape_drawing", "effect"] > 10
    with pytest.warns(GeopossWarning, match="landscape_drawing is not the average of the groups"):
        found = uneven.drivers(by="metric", among="new")
    assert found.loc["landscape_drawing", "effect"].abs().max() < 3


def test_a_driver_that_evens_prices_out_explains_none_of_their_variance(valuation):
    curve, streets = valuation.effects.curves[PARK], valuation.streets
    evened = streets["value_money"] / np.exp(1.5 * (curve.weights(streets[PARK]) @ curve.heights))
    found = replace(valuation, streets=streets.assign(value_money=evened)).drivers()["share"]
    assert found["greenery"] == 0 and found.between(0, 1).all() and found.sum() == pytest.approx(1)


def test_an_unstable_driver_says_so_wherever_it_is_shown(town, tmp_path):
    """The weaker of two metrics is given the least effect with which it passes."""
    rng, streets = np.random.default_rng(0), town.streets.cx[:331_500, :5_001_500]
    firm, weak = rng.normal(size=(2, len(streets)))
    streets = streets.assign(landscape_green_distance=firm, fabric_height=weak)
    sales = town.sales[["geometry", "date"]].cx[:331_500, :5_001_500]
    at, noise = (
        streets.sindex.nearest(sales.geometry, return_all=False)[1],
        rng.normal(0, 0.1, len(sales)),
    )

    def valued(size):
        return streets.poss.value(
            sales.assign(price=np.exp(12 + 0.08 * firm[at] + size * weak[at] + noise))
        )

    too_small, enough = 0.0, 0.016
    for _ in range(4):
        if "fabric_height" in (tried := valued(size := (too_small + enough) / 2)).effects.supported:
            found, enough = tried, size
        else:
            too_small = size
    table, said = found.drivers(by="metric", stability=True), "supported, but unstable"
    assert table["verdict"].to_dict() == {PARK: "supported", "fabric_height": said}
    assert table.loc["fabric_height"].filter(like="stable_in").min() < 0.75
    assert found.drivers().loc["building height", "verdict"] == said
    assert found.curve("fabric_height").attrs["verdict"] == said
    found.to_gpkg(path := tmp_path / "town.gpkg")
    found.to_report(page := tmp_path / "town.html")
    stored = geoposs.read_gpkg(path)
    for text in (repr(stored), stored.methods(), page.read_text(encoding="utf-8")):
        assert "unstable" in text
    with pytest.warns(GeopossWarning, match="fabric_height, which is unstable"):
        scenario = stored.what_if(streets.assign(fabric_height=weak / 2))
    answers = [
        stored.drivers(),
        stored.drivers(among="year"),
        stored.curve("fabric_height"),
        scenario,
    ]
    answers += [stored.reasons(streets.index[0])]
    network = stored.dependencies()
    assert [edge for edge in network.edges if "price" in edge] == [(PARK, "price")]
    mapped = stored.plot(stored.reasons(), column="building height")
    for ax in [*map(stored.plot, answers), mapped, network.draw()]:
        assert any("unstable" in each.get_text() for each in ax.findobj(Text))
