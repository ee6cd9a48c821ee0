"""Curves of metrics and traits, the methods and kinds of street, in the simulated town."""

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
