"""The field against the definition of a Gaussian posterior, worked out with dense matrices."""

import numpy as np
import pytest
from scipy import linalg, sparse

import geoposs
from geoposs.market.field import patches
from geoposs.market.field.bases import Lattice
from geoposs.market.field.fitting import Fitting
from geoposs.market.field.solving import Problem, Variances
from geoposs.market.field.terms import terms_for
from geoposs.market.ground import Ground
from geoposs.sales import prepare, street_map
from geoposs.steps.ranking import first_fit
from geoposs.streets.layout import Layout

START = Variances({}, 0.1**2)


@pytest.fixture(scope="module")
def ground():
    return Ground.of(Layout(geoposs.simulate_town(size=200).streets))


def sales_on(ground, count, rng):
    spots = ground.spots(rng.integers(len(ground), size=count), rng.random(count))
    return spots.assign(time=-3 * rng.random(count), size=rng.normal(0, 0.3, count))


def problem_on(ground, sales, weights):
    terms = terms_for(ground, np.arange(len(ground)), sales, [])
    return Problem(terms, sales, START, weights, np.random.default_rng(0))


def posterior(problem, weights):
    design = problem.design.toarray()
    prior = linalg.block_diag(*(t.precision().toarray() / t.usual**2 for t in problem.terms))
    covariance = np.linalg.inv(design.T * weights @ design / START.noise + prior)
    return design, covariance, covariance @ design.T * weights / START.noise


def test_estimates_errors_and_trials_equal_the_dense_posterior(ground):
    rng = np.random.default_rng(0)
    weights, observed, hidden = (
        rng.uniform(0.2, 1, 300),
        rng.normal(size=300),
        rng.random(300) < 0.2,
    )
    problem = problem_on(ground, sales_on(ground, 300, rng), weights)
    design, covariance, smoother = posterior(problem, weights)
    assert problem.solve(observed) == pytest.approx(smoother @ observed, abs=1e-7)
    drawn = np.mean((design @ problem.errors(3000)) ** 2, axis=1)
    assert drawn == pytest.approx(np.diag(design @ covariance @ design.T), rel=0.12)

    without = design @ posterior(problem, weights * ~hidden)[2] @ observed
    assert design @ problem.solve_without(hidden, observed) == pytest.approx(without, abs=5e-3)
    assert design @ problem.refit_without(hidden, observed)[0] == pytest.approx(without, abs=1e-5)


def test_planted_variances_are_learned_and_wild_prices_count_for_nothing(ground):
    rng = np.random.default_rng(1)
    sales = sales_on(ground, 4000, rng)
    truth = rng.normal(0, 0.15, len(ground))[sales["segment"]]
    is_wild = rng.random(len(sales)) < 0.01
    observed = truth + rng.normal(0, 0.05, len(sales)) - 5 * is_wild
    fitting = Fitting(ground, sales, START, 0)
    field = fitting.learn(observed, [True] * 8)
    assert fitting.variances.terms["segment"] ** 0.5 == pytest.approx(0.15, rel=0.15)
    assert fitting.variances.noise**0.5 == pytest.approx(0.05, rel=0.15)
    assert fitting.weights[is_wild].max() < 0.01
    assert np.std(field.estimate(sales) - truth) < 0.02


def test_the_lattice_has_a_matern_variance_and_reach():
    lattice = Lattice.covering(np.mgrid[:4000:100, :4000:100].reshape(2, -1).T, 100, 800)
    centre, away = (np.flatnonzero(lattice.nodes == node)[0] for node in (20 + 20j, 28 + 20j))
    covariance = np.linalg.inv(lattice.precision().toarray())[centre]
    assert covariance[centre] == pytest.approx(1, abs=0.1)
    assert covariance[away] == pytest.approx(0.14, abs=0.02)  # Lindgren, Rue and Lindström, 2011


def test_prices_travel_along_streets_and_not_across_a_gap(sketch):
    """Two rows of streets lie 30 m apart and never meet. Only the eastern ends are unsold."""
    lines = [f"LINESTRING ({x} {y}, {x + 50} {y})" for y in (0, 30) for x in range(0, 1000, 50)]
    ground = Ground.of(Layout(sketch(*lines)))
    x, y = (ground.middle - ground.middle.min(axis=0)).T
    segment = np.repeat(np.flatnonzero(x < 900), 10)
    observed = np.where(y[segment] > 0, 0.3, -0.3) + np.random.default_rng(0).normal(
        0, 0.05, len(segment)
    )
    field = Fitting(ground, ground.spots(segment), START, 0).learn(observed, [False] * 6)
    south, north = field.estimate(ground.spots(np.flatnonzero(x == 900)))
    assert north - south > 0.4


def test_a_region_in_patches_agrees_with_one_solve(monkeypatch):
    town = geoposs.simulate_town(size=4000)
    layout, rng = Layout(town.streets), np.random.default_rng(0)
    ground, truth = Ground.of(layout), np.log(town.streets["true_value"].to_numpy()[layout.order])
    sales, spots = (
        ground.spots(rng.integers(len(ground), size=9000)),
        ground.spots(np.arange(len(ground))),
    )
    observed = (truth - truth.mean())[sales["segment"]] + rng.normal(0, 0.1, len(sales))
    whole, _ = Fitting(ground, sales, START, 0).finish(observed)
    monkeypatch.setattr(patches, "_MOST_SEGMENTS", 3000)
    split, _ = Fitting(ground, sales, START, 0).finish(observed)
    assert (len(whole.patches), len(split.patches)) == (1, 2)
    assert np.abs(split.estimate(spots) - whole.estimate(spots)).max() < 0.005

    weights = sparse.csr_array((rng.random((3, len(ground))) - 0.99).clip(0) * 100)
    estimate, draws = split.combined(spots, weights)
    assert estimate == pytest.approx(weights @ split.estimate(spots))
    assert draws == pytest.approx(weights @ split.draws(spots), abs=1e-4)


def test_freedom_that_the_sales_leave_to_the_variances_widens_the_draws(ground):
    def widening(count):
        rng = np.random.default_rng(0)
        problem = problem_on(ground, sales_on(ground, count, rng), np.ones(count))
        rows = problem.design[:20]
        plain = np.mean((rows @ problem.errors(1500)) ** 2)
        problem.doubt_variances()
        return np.mean((rows @ problem.errors(1500)) ** 2) / plain

    assert widening(20) > 1.2 * widening(3000) > 1.2


def test_a_cluster_fits_the_patches_to_the_same_numbers(monkeypatch, caplog):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(patches, "_MOST_SEGMENTS", 400)
    monkeypatch.setattr(patches, "_FEWEST_TO_SPLIT", 400)
    town = geoposs.simulate_town(size=600)
    streets = town.streets.assign(fabric_x=town.streets.length)
    with caplog.at_level("INFO", "geoposs"):
        here = streets.poss.value(town.sales)
    assert "Fitting patches: 2 of 2" in caplog.text
    on = street_map(streets)
    prepared = prepare(town.sales, on)
    with distributed.Client(processes=False, n_workers=2, dashboard_address=None) as client:
        fits = [first_fit(prepared, on.layout, 0, client=each)[0] for each in (None, client)]
        markets = [fit.market(*np.zeros((3, len(streets)))) for fit in fits]
        asked = np.arange(len(streets)), here.market.dwellings.one(here.home), 0.0
        local, spread = markets[0].streets(*asked), markets[1].streets(*asked, client)
    np.testing.assert_allclose(spread.bounds(0.9), local.bounds(0.9), rtol=1e-6)
