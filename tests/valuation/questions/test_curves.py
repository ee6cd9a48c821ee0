"""Curves of metrics and traits, the methods and kinds of street, in the simulated town."""

import re
from dataclasses import replace

import numpy as np
import pytest

import geoposs
from geoposs import InputError
from geoposs.datasets.town import DRIVERS

PARK = "landscape_green_distance"


def test_a_metrics_curve_follows_the_planted_one(valuation):
    slope = DRIVERS[PARK] / np.sqrt(valuation.streets[PARK]).std(ddof=0)
    found = valuation.curve(PARK, at=[10, 40, 90, 160], against=40)
    truth = 100 * np.expm1(slope * (np.sqrt(found.index) - np.sqrt(40)))
    assert found["effect"].to_numpy() == pytest.approx(truth, rel=0.25)
    assert found.loc[40].tolist() == [0] * 6


def test_drivers_reasons_and_scenarios_read_the_same_curve(valuation):
    row, streets = valuation.drivers(by="metric").loc[PARK], valuation.streets
    figures = ["effect", "low", "high", "effect_money"]
    step = valuation.curve(PARK, at=row["to"], against=row["from"]).iloc[0]
    assert step[figures].tolist() == pytest.approx(row[figures].tolist(), rel=1e-5)

    street = streets.index[streets[PARK].between(100, 150)][0]
    moved = valuation.what_if(streets.assign(**{PARK: 20.0})).loc[street]
    step = valuation.curve(PARK, at=20, against=streets.loc[street, PARK]).iloc[0]
    assert moved["change_percent"] == pytest.approx(step["effect"])
    assert moved["low"] / moved["change"] == pytest.approx(step["low"] / step["effect"], abs=0.03)

    parts = valuation.reasons(street)
    per_log = (parts["value"] - parts["typical"]) / np.log(parts["value"] / parts["typical"])
    effect = valuation.curve(PARK, at=streets.loc[street, PARK])["effect"].item()
    assert parts["greenery"] == pytest.approx(per_log * np.log1p(effect / 100))


@pytest.mark.parametrize(
    ("name", "value"), [("area", 90), ("built", 2000), ("dwelling_type", "house")]
)
@pytest.mark.filterwarnings("ignore:This home is unusual")
def test_a_traits_curve_is_what_valuing_that_home_gives(valuation, name, value):
    found = valuation.curve(name, at=[value]).iloc[0]
    other = valuation.at(home=valuation.home | {name: value})
    assert found["effect_money"] == pytest.approx(
        other.summary["typical_value"] - valuation.summary["typical_value"], rel=0.03
    )
    assert found["low"] < found["effect"] < found["high"]


def test_a_curve_of_prices_per_area_is_per_area(valuation):
    whole, each = (
        v.curve("area", at=90)["effect"].item()
        for v in (valuation, replace(valuation, per_area=True))
    )
    assert 100 + each == pytest.approx((100 + whole) * 60 / 90)


@pytest.mark.parametrize(("name", "unseen"), [(PARK, 1e5), ("area", -3), ("dwelling_type", "boat")])
def test_no_figure_is_given_beyond_the_sales(valuation, name, unseen):
    assert valuation.curve(name).notna().all(axis=None)
    assert valuation.curve(name, at=[unseen]).isna().all(axis=None)
    with pytest.raises(InputError, match="ompare"):
        valuation.curve(name, against=unseen)


def test_bad_curves_are_explained(valuation):
    with pytest.raises(InputError, match=f"Did you mean '{PARK}'"):
        valuation.curve("landscape_green_distanse")
    with pytest.raises(InputError, match="take numbers"):
        valuation.curve(PARK, at=["near"])


def test_sales_known_only_by_their_zone_support_no_driver(town, attached, halves):
    zones = halves({"zone": ["west", "east"]})
    sales = town.sales.sjoin(zones).filter(["price", "date", "area", "zone"])
    found = attached.poss.value(sales, zones=zones)
    assert set(found.drivers(by="metric")["verdict"]) == {"too little variation to test"}
    assert found.drivers(stability=True)["stable_in_space"].isna().all()
    assert "Too few streets had sales" in found.methods()


def test_curves_are_stored_and_drawn(valuation, tmp_path):
    valuation.to_gpkg(path := tmp_path / "town.gpkg")
    stored = geoposs.read_gpkg(path)
    for name in (PARK, "fabric_length", "area"):
        curve = valuation.curve(name)
        assert stored.curve(name).equals(curve)
        assert stored.plot(curve).lines[0].get_ydata() == pytest.approx(curve["effect"].to_numpy())


def test_the_methods_give_this_valuations_facts(valuation):
    text = valuation.methods()
    assert (
        f"from {valuation.summary['sales_used']:,} sales from January 2020 to December 2024" in text
    )
    for words in ("distance to green space", "Simulated data", f"numpy {np.__version__}"):
        assert words in text
    older = replace(valuation, parameters=valuation.parameters | {"versions": {"geoposs": "0.1.0"}})
    with pytest.raises(InputError, match=r"made by geoposs 0\.1\.0"):
        older.methods()


def test_kinds_are_mapped_and_summarised(valuation):
    kinds = valuation.streets.poss.types(3)
    table = valuation.summarise(kinds)
    assert table["segments"].to_dict() == kinds["kind"].value_counts().to_dict()
    legend = [text.get_text() for text in valuation.plot(kinds).get_legend().get_texts()]
    assert legend == list(kinds["kind"].cat.categories)


def test_a_trait_that_the_reference_type_lacks_is_drawn_for_a_type_that_has_it(attached, town):
    rng, is_house = np.random.default_rng(0), town.sales["dwelling_type"] == "house"
    lot = np.where(
        is_house | (rng.random(len(is_house)) < 0.005), rng.uniform(100, 900, len(is_house)), 0
    )
    sales = town.sales.assign(lot=lot, price=town.sales["price"] * np.exp(lot / 2000))
    valuation = attached.poss.value(sales, traits=["lot"])
    found = valuation.curve("lot")
    assert (valuation.home["dwelling_type"], found.attrs["home"]["dwelling_type"]) == (
        "flat",
        "house",
    )
    assert len(found) > 20
    step = valuation.curve("lot", at=700, against=300)["effect"].item()
    assert step == pytest.approx(100 * np.expm1(0.2), abs=7)
    assert "For this home: house" in " ".join(valuation.plot(found).texts[0].get_text().split())


def test_a_traits_curve_is_given_for_each_type_or_district(valuation, halves):
    by_type = valuation.curve("area", at=[50, 90], among="dwelling_type")
    house = valuation.at(home={"dwelling_type": "house"}).curve("area", at=[50, 90])
    assert by_type.loc["house"].to_numpy() == pytest.approx(house.to_numpy())
    by_district = valuation.curve("area", at=90, among=halves({"name": ["West", "East"]}))
    assert by_district.index.tolist() == [("West", 90), ("East", 90)]
    assert by_district["effect"].to_numpy() == pytest.approx(100 * (1.5**0.85 - 1), abs=5)
    assert len(valuation.plot(valuation.curve("dwelling_type", among=halves())).get_yticks()) == 2
    with pytest.raises(InputError, match="cannot be split"):
        valuation.curve("dwelling_type", among="dwelling_type")


@pytest.mark.parametrize(
    ("columns", "labels"),
    [
        ({"name": ["West", "East"]}, ["West", "East"]),
        ({"size": [1, 2], "quartier": ["Ouest", "Est"]}, ["Ouest", "Est"]),
        ({"name": ["Centre", "Centre"]}, ["Centre", "Centre (2)"]),
        ({"name": ["West", None]}, ["West", "1"]),
        ({"size": [1, 2]}, [0, 1]),
    ],
)
def test_polygons_keep_their_names_in_every_answer(valuation, halves, columns, labels):
    districts = halves(columns)
    found = [
        valuation.summarise(districts).index,
        valuation.change("2021-06-30", by=districts).index,
        valuation.index(districts).index.unique(0),
        valuation.drivers(among=districts).index.unique(1),
        valuation.curve(PARK, among=districts).index.unique(0),
    ]
    assert [each.tolist() for each in found] == [labels] * 5


@pytest.mark.parametrize("budget", [[150_000, 180_000], "150k", None, np.nan, -1, np.ones(2)])
def test_a_budget_is_one_number(valuation, budget):
    with pytest.raises(InputError, match="one number above 0"):
        valuation.under(budget)


def test_the_methods_describe_each_answer_and_list_just_the_works_that_they_cite(valuation):
    answers = {
        "k-means": valuation.streets.poss.types(3),
        "nested analysis of variance": valuation.partition("scale"),
        "for each dwelling type": valuation.curve(PARK, among="dwelling_type"),
        "possibilistic network": valuation.dependencies(),
    }
    plain, whole = valuation.methods(), valuation.methods(*answers.values())
    assert all(words in whole and words not in plain for words in answers)
    text, references = whole.split("\n\nReferences\n")
    cited = {
        (name, year)
        for name, year in re.findall(
            r"([A-Z]\w+)(?: et al\.| and \w+)?(?:, | \()((?:19|20)\d\d)\)", text
        )
    }
    assert {
        (line.split()[0], re.search(r"\d{4}", line)[0]) for line in references.splitlines()
    } == cited
    with pytest.raises(InputError, match="none of them"):
        valuation.methods(valuation.streets)


def test_a_valuations_distributions_keep_the_median_of_streets_with_two_markets(town, attached):
    rng, sales = np.random.default_rng(0), town.sales[["geometry"]]
    price = rng.lognormal(12 + rng.choice([0, 0.7], len(sales)), 0.05)
    streets = attached.poss.value(sales.assign(price=price), keep="all").streets
    busy = streets[streets["n_sales"] >= 30]
    assert len(busy) > 50 and (busy[["pi_10", "pi_11"]].max(axis=1) >= 0.1).mean() >= 0.9
