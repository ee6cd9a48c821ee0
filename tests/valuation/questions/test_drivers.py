"""Drivers and scenarios where the truth is known, and placebos on a real city."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from scipy.special import stdtrit

import geoposs
from geoposs import GeopossWarning, InputError
from geoposs.datasets.town import DRIVERS
from geoposs.market.effects.effects import find_effects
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


def test_drivers_are_found_and_bounded_beside_a_smooth_hidden_confounder(town):
    xy, rng, rows = Layout(town.streets).centres, np.random.default_rng(0), []
    for _ in range(20):
        hidden = noise_map(xy, 800, rng)
        metrics = pd.DataFrame(
            {
                (kind, metres): 0.7 * hidden
                + noise_map(xy, metres, rng)
                + rng.normal(0, 0.3, len(xy))
                for kind in ("true", "idle")
                for metres in (100, 300, 800)
            }
        )
        price = 0.06 * metrics["true"].sum(axis=1) + 0.1 * hidden + rng.normal(0, 0.1, len(xy))
        for effect in find_effects(
            metrics, xy, price.to_numpy(), np.full(len(xy), 0.01), {}, 0
        ).metrics:
            ends = metrics[effect.name].quantile([0.1, 0.9]).to_numpy()
            step, truth = np.diff(effect.shaped(ends))[0], 0.06 * np.diff(ends)[0]
            holds = abs(step * effect.slope - truth) < step * effect.error * stdtrit(
                effect.freedom, 0.95
            )
            rows.append((effect.name[0], effect.supported and effect.slope > 0, holds))
    shares = pd.DataFrame(rows, columns=["kind", "supported", "holds"]).groupby("kind").mean()
    assert shares.loc["true"].min() >= 0.8
    assert shares.loc["idle", "supported"] <= 0.1


def test_noise_maps_on_a_real_city_are_not_supported(real_data):
    sales = gpd.read_parquet(real_data / "paris" / "sales.parquet").dropna().to_crs(2154)
    cells = np.log(sales["prix_m2"]).groupby([sales.geometry.x // 80, sales.geometry.y // 80])
    xy, rng = 80 * np.array(list(cells.size().index)), np.random.default_rng(0)
    noise = pd.DataFrame(
        {(m, k): noise_map(xy, m, rng) for m in (300, 1000, 3000) for k in range(10)}
    )
    found = find_effects(
        noise, xy, cells.mean().to_numpy(), 0.06 / cells.size().to_numpy() + 0.002, {}, 0
    )
    assert len(found.supported) <= 1


def test_a_supported_driver_that_is_as_smooth_as_location_is_marked(town):
    xy, rng = Layout(town.streets).centres, np.random.default_rng(0)
    streets = town.streets.assign(
        landscape_smooth=noise_map(xy, 400, rng), landscape_rough=rng.normal(size=len(xy))
    )
    level = 0.3 * streets["landscape_smooth"] + 0.1 * streets["landscape_rough"]
    street = streets.sindex.nearest(town.sales.geometry, return_all=False)[1]
    sales = town.sales[["geometry"]].assign(price=rng.lognormal(12 + level.iloc[street], 0.1))
    valuation = streets.poss.value(sales)
    verdicts = valuation.drivers(by="metric")["verdict"]
    assert verdicts["landscape_smooth"] == "supported, but smooth"
    assert verdicts["landscape_rough"] == "supported"
    assert " ".join(repr(valuation).split()).count("a hidden cause may be behind it") == 1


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
