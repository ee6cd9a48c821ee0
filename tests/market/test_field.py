"""The field against the definition of a Gaussian posterior, worked out with dense matrices."""

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, optimize, sparse, stats

import geoposs
from geoposs.market.field import fitting, patches, reml
from geoposs.market.field.bases import Constant, Lattice, Levels, Mesh
from geoposs.market.field.fitting import finish_field, fit_field
from geoposs.market.field.likelihood import Observed, as_gaussian
from geoposs.market.field.regression import Regression, Variances
from geoposs.market.field.terms import ROLES, Term, terms_for
from geoposs.market.fitting import fit_market
from geoposs.market.ground import Ground
from geoposs.sales import prepare, street_map
from geoposs.steps.adjusting import market_sales
from geoposs.streets.layout import Layout


@pytest.fixture(scope="module")
def ground():
    return Ground.of(Layout(geoposs.simulate_town(size=200).streets))


def sales_on(ground, count, rng):
    spots = ground.spots(rng.integers(len(ground), size=count), rng.random(count))
    return spots.assign(time=-3 * rng.random(count), size=rng.normal(0, 0.3, count))


def priced(sales, price, **more):
    return sales.assign(price=price, added=0.0, low=-np.inf, high=np.inf, later=False).assign(
        **more
    )


def finished(ground, sales):
    return finish_field(fit_field(ground, sales), sales, np.zeros(len(ground)), None, 0)


def test_estimates_errors_and_left_out_parts_equal_the_dense_posterior(ground):
    rng = np.random.default_rng(0)
    precision, observed = rng.uniform(20, 100, 300), rng.normal(size=300)
    terms = terms_for(sales := sales_on(ground, 300, rng), ground.middle, [])
    regression = Regression.of(terms, sales)
    posterior = regression.posterior(precision, np.array([term.usual**2 for term in terms]))
    design, root = regression.design.toarray(), [t.root().toarray() / t.usual for t in terms]
    prior = linalg.block_diag(*(each.T @ each for each in root))

    def dense(precision):
        covariance = np.linalg.inv(design.T * precision @ design + prior)
        return covariance, covariance @ design.T * precision

    covariance, smoother = dense(precision)
    coefficients = posterior.mean(observed)
    assert coefficients == pytest.approx(smoother @ observed, abs=1e-7)
    assert posterior.leverage == pytest.approx(np.diag(design @ smoother))
    assert posterior.freedom == pytest.approx(regression.by_term(np.diag(smoother @ design)))
    drawn = np.mean((design @ posterior.errors(3000, np.ones(len(terms) + 1), rng)) ** 2, axis=1)
    assert drawn == pytest.approx(np.diag(design @ covariance @ design.T), rel=0.12)

    errors = (observed - design @ coefficients) / (1 - posterior.leverage)
    role = np.array([ROLES.index(term.role) for term in terms])[regression.term_of]
    for row, parts in enumerate(posterior.left_out_parts(coefficients, errors)[:3]):
        without = dense(precision * (np.arange(300) != row))[1] @ observed
        assert parts == pytest.approx(np.bincount(role, design[row] * without), abs=1e-7)


def test_the_variances_maximise_the_likelihood_of_the_dense_covariance(monkeypatch):
    monkeypatch.setattr(reml, "robust_weights", lambda errors, *_: np.ones(len(errors)))
    monkeypatch.setattr(reml, "KEPT_VARIANCE", 1.0)
    monkeypatch.setattr(reml, "_LEAST_GAIN", 1e-9)
    monkeypatch.setattr(reml, "_LEAST_GAIN_PER_SALE", 0)
    rng = np.random.default_rng(0)
    sales = pd.DataFrame({"a": rng.integers(40, size=400), "b": rng.integers(150, size=400)})
    price = rng.normal(0, 0.3, 40)[sales["a"]] + rng.normal(0, 0.1, 150)[sales["b"]]
    price += rng.normal(0, 0.2, 400)
    terms = [Term("level", "home", 1.0, [Constant()])]
    terms += [Term(name, "home", 0.05, [Levels(name, np.unique(sales[name]))]) for name in "ab"]
    observed = Observed(price, np.zeros(400), *np.outer([-1, 1], np.full(400, np.inf)))
    start = reml.Estimate(Variances({}, 0.01), np.ones(400), observed)
    regression = Regression.of(terms, sales.assign(x=0.0, y=0.0))
    found = reml.solved(regression, observed, start).estimate.variances

    kernels = [(term.design(sales) @ term.design(sales).T).toarray() for term in terms]
    usual = np.array([term.usual**2 for term in terms])

    def cost(logs):
        covariance = np.tensordot(np.exp(logs), [*kernels, np.eye(400)], 1)
        prior = np.sum(logs[:-1] + usual / np.exp(logs[:-1])) / 2
        return prior - stats.multivariate_normal.logpdf(
            price, cov=stats.Covariance.from_cholesky(np.linalg.cholesky(covariance))
        )

    best = np.exp(optimize.minimize(cost, np.full(4, -3.0), tol=1e-3).x)
    assert [*found.terms.values(), found.noise] == pytest.approx(best, rel=0.01)


def test_planted_variances_are_learned_and_wild_prices_count_for_nothing(ground):
    rng = np.random.default_rng(1)
    sales = sales_on(ground, 4000, rng)
    truth = rng.normal(0, 0.15, len(ground))[sales["segment"]]
    is_wild = rng.random(len(sales)) < 0.01
    observed = truth + rng.normal(0, 0.05, len(sales)) - 5 * is_wild
    fitted = fit_field(ground, priced(sales, observed))
    assert fitted.variances.terms["segment"] ** 0.5 == pytest.approx(0.15, rel=0.15)
    assert fitted.variances.noise**0.5 == pytest.approx(0.05, rel=0.15)
    assert fitted.sales["weight"][is_wild].max() < 0.01
    assert np.std(fitted.field.estimate(sales) - truth) < 0.02


def test_a_bound_becomes_the_normal_observation_with_the_same_posterior():
    mean, of_fit, noise = np.array([0.0, 0.3, -0.5]), 0.04, 0.01
    low, high = np.array([0.1, -np.inf, 0.0]), np.array([np.inf, 0.0, 0.8])
    variance = np.full(3, of_fit + noise)
    seen = as_gaussian(Observed(np.zeros(3), np.zeros(3), low, high), mean, variance)
    gain = of_fit / (variance + seen.added)

    grid = np.linspace(-3, 3, 20_001)[:, None]
    inside = np.subtract(*(stats.norm.cdf(end, grid, noise**0.5) for end in (high, low)))
    density = stats.norm.pdf(grid, mean, of_fit**0.5) * inside
    first, second = (np.sum(grid**power * density, 0) / density.sum(0) for power in (1, 2))
    assert mean + gain * (seen.price - mean) == pytest.approx(first, abs=1e-6)
    assert of_fit * (1 - gain) == pytest.approx(second - first**2, abs=1e-6)


def variance_of(basis, xy):
    term = Term("place", "place", 1.0, [basis])
    design, root = term.design(pd.DataFrame(xy, columns=["x", "y"])), term.root().toarray()
    return design @ np.linalg.inv(root.T @ root) @ design.T


def test_the_lattice_has_a_matern_variance_and_reach_and_keeps_it_beyond_its_nodes():
    lattice = Lattice.covering(np.mgrid[:4000:100, :4000:100].reshape(2, -1).T, 100, 800)
    covariance = variance_of(lattice, [(2000, 2000), (2800, 2000), (9000, 2000), (4000, 2000)])
    assert np.diag(covariance)[[0, 2]] == pytest.approx([1, 1], abs=0.1)
    assert covariance[0, 1] == pytest.approx(0.14, abs=0.02)  # Lindgren, Rue and Lindström, 2011
    assert covariance[2, 3] == pytest.approx(0, abs=0.001)


@pytest.mark.parametrize("cells", [1, 4, 20])
def test_a_village_and_a_citys_edge_vary_as_much_as_its_middle(cells):
    xy = 1200 * (np.mgrid[:cells, :cells].reshape(2, -1).T + 0.5)
    variance = np.diag(variance_of(Lattice.covering(xy, 1200, 10_000), xy))
    assert variance == pytest.approx(1, abs=0.15)


def test_a_mesh_varies_alike_at_its_nodes_between_them_and_where_nothing_sold():
    xy = np.random.default_rng(0).uniform(-900, 900, (200, 2))
    assert np.diag(variance_of(Mesh.around(xy[:20], 150), xy)) == pytest.approx(1)


def test_streets_without_sales_add_no_unknowns_once_they_lie_beyond_reach(ground):
    sales = sales_on(ground, 300, np.random.default_rng(0))
    far = np.mgrid[:9000:100, :9000:100].reshape(2, -1).T + ground.middle.max(axis=0) + 10_000
    town, county = (terms_for(sales, xy, []) for xy in (ground.middle, np.r_[ground.middle, far]))
    assert sum(map(len, county)) == sum(map(len, town))


def test_a_region_in_patches_agrees_with_one_solve(monkeypatch):
    def start(sales, observed):
        return reml.Estimate(Variances({}, 0.01), np.ones(len(sales)), observed)

    monkeypatch.setattr(fitting, "_start", start)
    monkeypatch.setattr(reml, "_LEAST_GAIN", np.inf)  # so that all have the same variances
    monkeypatch.setattr(reml, "_LEAST_MOVE", np.inf)
    town = geoposs.simulate_town(size=4000)
    layout, rng = Layout(town.streets), np.random.default_rng(0)
    ground, truth = Ground.of(layout), np.log(town.streets["true_value"].to_numpy()[layout.order])
    sales = ground.spots(rng.integers(len(ground), size=9000))
    sales = priced(sales, (truth - truth.mean())[sales["segment"]] + rng.normal(0, 0.1, 9000))
    whole, spots = finished(ground, sales).field, ground.spots(np.arange(len(ground)))
    monkeypatch.setattr(patches, "_MOST_SALES", 6000)
    split = finished(ground, sales).field
    assert (len(whole.patches), len(split.patches)) == (1, 2)
    assert np.abs(split.estimate(spots) - whole.estimate(spots)).max() < 0.005

    weights = sparse.csr_array((rng.random((3, len(ground))) - 0.99).clip(0) * 100)
    estimate, draws = split.combined(spots, weights)
    assert estimate == pytest.approx(weights @ split.estimate(spots))
    assert draws == pytest.approx(weights @ split.draws(spots), abs=1e-4)


def test_a_cluster_fits_the_patches_to_the_same_numbers(monkeypatch, caplog):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(patches, "_MOST_SALES", 1500)
    monkeypatch.setattr(patches, "_FEWEST_TO_SPLIT", 400)
    town = geoposs.simulate_town(size=600)
    sales = market_sales(prepare(town.sales, street_map(town.streets)))
    with caplog.at_level("INFO", "geoposs"):
        here, _ = fit_market(sales)
    assert "Fitting patches: 2 of 2" in caplog.text
    asked = np.arange(len(town.streets)), here.dwellings.one({"area": 60}), 0.0
    with distributed.Client(processes=False, n_workers=2, dashboard_address=None) as client:
        spread = fit_market(sales, client=client)[0].streets(*asked, client)
    np.testing.assert_allclose(spread.bounds(0.9), here.streets(*asked).bounds(0.9), rtol=1e-6)
