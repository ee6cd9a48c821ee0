"""What must hold on the simulated town, where the drivers and the true medians are known."""

import numpy as np
import pytest

import geoposs
from geoposs.datasets.town import DRIVERS
from geoposs.steps.training import rmsd
from geoposs.streets.blocks import block_folds, spatial_blocks
from geoposs.streets.columns import class_columns
from geoposs.streets.layout import layout_of
from geoposs.streets.pooling import samples_of
from geoposs.valuation.findings import findings


@pytest.fixture(scope="module")
def demo():
    town = geoposs.simulate_town()
    return town.streets.poss.measure(**town.layers).poss.attach(town.sales)


@pytest.fixture(scope="module")
def found(demo):
    return findings(demo, demo.poss.fit())


def test_the_true_median_is_what_many_sales_show():
    town = geoposs.simulate_town(size=300, sales=60_000)
    streets = town.streets.poss.attach(town.sales).query("n_sales > 500")
    assert (streets["median"] - streets["true_median"]).abs().mean() < 0.35


def test_shap_ranks_the_planted_drivers_first_with_their_signs(found):
    top = found.summary["drivers"][: len(DRIVERS)]
    assert {d["metric"]: np.sign(d["trend"]) for d in top} == {
        name: np.sign(effect) for name, effect in DRIVERS.items()
    }


def test_value_is_nearer_the_truth_than_the_model_or_the_sales_alone(found):
    streets = found.streets.dropna(subset="median")
    errors = {c: rmsd(streets[c], streets["true_median"]) for c in ("value", "predicted", "median")}
    assert errors["value"] < errors["predicted"] < errors["median"]


def test_bounds_hold_the_truth_and_narrow_with_sales(found):
    streets = found.streets
    for level, at_most in [(0.5, 0.75), (0.9, 0.99)]:
        bounded = streets.poss.predict(found.model, level=level)
        assert level < bounded.eval("lower <= true_median <= upper").mean() < at_most
    width = streets["upper"] - streets["lower"]
    assert width[streets["n_sales"] > 50].mean() < 0.8 * width[streets["n_sales"] < 3].mean()


def test_bounds_hold_the_medians_of_blocks_that_were_never_seen(demo):
    samples, own = samples_of(demo), class_columns(demo, "own")
    blocks, _ = spatial_blocks(layout_of(demo).centres, samples.size > 0)
    fold = block_folds(blocks, samples.size > 0, 3, np.random.default_rng(0))
    held = []
    for number in range(3):
        streets = demo[["geometry", "median", *DRIVERS, *own]].copy()
        streets[own] = samples.without(fold == number).own
        valued = streets.poss.predict(streets.poss.fit())[(fold == number) & (samples.size >= 10)]
        held += valued.eval("lower <= median <= upper").tolist()
    assert 0.87 < np.mean(held) < 0.95


def test_bounds_from_half_the_sales_hold_the_medians_of_all(demo):
    samples, own = samples_of(demo), class_columns(demo, "own")
    streets = demo[["geometry", "median", *DRIVERS, *own]].copy()
    streets[own] = samples.thinned(0.5, np.random.default_rng(0)).own
    valued = streets.poss.predict(streets.poss.fit())[samples.size >= 10]
    assert valued.eval("lower <= median <= upper").mean() == pytest.approx(0.9, abs=0.05)


def test_pooling_inflates_morans_i(found):
    assert found.summary["moran_i"] > found.summary["own_moran_i"] + 0.2
