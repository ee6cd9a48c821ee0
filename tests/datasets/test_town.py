"""What must hold on the simulated town, where the drivers and the true medians are known."""

import numpy as np
import pytest

import geoposs
from geoposs.datasets.town import DRIVERS
from geoposs.steps.diagnostics import gathered
from geoposs.steps.training import rmsd
from geoposs.storage.geopackage import Tables


@pytest.fixture(scope="module")
def demo():
    town = geoposs.simulate_town()
    return town.streets.poss.measure(**town.layers).poss.attach(town.sales)


@pytest.fixture(scope="module")
def found(demo):
    return Tables(**gathered(demo, demo.poss.fit(), None, 0))


def test_the_true_median_is_what_many_sales_show():
    town = geoposs.simulate_town(size=300, sales=60_000)
    streets = town.streets.poss.attach(town.sales).query("n_sales > 500")
    assert (streets["median"] - streets["true_median"]).abs().mean() < 0.35


def test_shap_ranks_the_planted_drivers_first_with_their_signs(found):
    top = found.summary["importance"][: len(DRIVERS)]
    assert {d["metric"]: np.sign(d["trend"]) for d in top} == {
        name: np.sign(effect) for name, effect in DRIVERS.items()
    }


def test_the_model_is_nearer_the_truth_than_the_sales_alone(found):
    streets = found.streets.dropna(subset="median")
    errors = {c: rmsd(streets[c], streets["true_median"]) for c in ("predicted", "median")}
    assert errors["predicted"] < errors["median"]


def test_pooling_inflates_morans_i(found):
    assert found.summary["moran_i"] > found.summary["moran_chance_i"] > 0.2
